"""Each stated limit refuses under a memory cap, and input that is just within it works."""

import json
import resource
import subprocess

import pytest
from faults import assert_one_error
from sinks import SINKS, Handler
from support import BINARY, SANITIZED, SCHEMA, Graph, environment, run, shop

KIB, MIB = 1 << 10, 1 << 20
INSERT = 'query add() { insert Shop { name: "forge" } }'


def cap():
    # The sanitizers reserve terabytes of addresses.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def assert_refused(graph, limit, *args, **options):
    head = graph.head()
    done = graph.run(*args, "--json", code=1, preexec_fn=cap, **options)
    body = json.loads(done.stdout)
    assert_one_error(done)
    assert (body["status"], body["code"]) == (413, "bad_request")
    assert list(body["resource_limit"]) == ["resource", "limit", "actual"]
    assert body["resource_limit"]["actual"] > body["resource_limit"]["limit"] == limit
    assert len(done.stderr) < KIB and graph.head() == head


@pytest.fixture
def huge(tmp_path):
    """Three GiB with no newline, which take no room on the disk."""
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(3 << 30)
    return "huge"


@pytest.mark.parametrize("limit, command", [
    (64 * MIB, ["load", "--mode", "merge", "--data"]),
    (4 * MIB, ["schema", "plan", "--schema"]),
    (4 * MIB, ["schema", "apply", "--schema"]),
    (4 * MIB, ["mutate", "--query"]),
    (64 * MIB, ["mutate", "-e", INSERT, "--params-file"]),
], ids=["data", "plan", "apply", "query", "params"])
def test_a_file_larger_than_memory_is_refused(graph, huge, limit, command):
    assert_refused(graph, limit, *command, huge)


def test_a_line_of_64_mib(tmp_path):
    graph = Graph(tmp_path, "node Shop { name: String @key  sign: String }")
    room = 64 * MIB - len('{"type":"Shop","id":"forge","data":{"name":"forge","sign":""}}')
    # Both fit the limit as they are read, but the export of the longer one would not.
    line, longer = (json.dumps(shop("forge", sign="x" * size)) for size in (room, room + 1))
    assert_refused(graph, 64 * MIB, "load", "--mode", "merge", "--data", "-", input=longer)
    graph.load(f"\n{line}\n", preexec_fn=cap)
    [exported] = graph.run("export", preexec_fn=cap).stdout.splitlines()
    assert json.loads(exported)["data"]["sign"].count("x") == room
    graph.load(exported, preexec_fn=cap)
    assert graph.changes() == []


@pytest.mark.parametrize("limit, name, make", [
    (32 * MIB, "t.csv", lambda size: 'id,a\n1,"' + "x" * (size - 5) + '"\n'),
    (32 * MIB, "t.json", lambda size: '[{"id":1,"a":"' + "x" * (size - 15) + '"}]'),
    (16384, "t.csv", lambda size: 2 * (",".join(f"c{n}" for n in range(size)) + "\n")),
    (16384, "t.json", lambda size: json.dumps([{f"c{n}": n for n in range(size)}])),
    (200, "t.json", lambda size: '[{"id":1,"a":' + "[" * size + "]" * size + "}]"),
], ids=["csv row", "json row", "csv columns", "json columns", "levels"])
def test_the_rows_of_an_import(graph, limit, name, make):
    (graph.folder / name).write_text(make(limit + 2))
    assert_refused(graph, limit, "import", f"T={name}")
    (graph.folder / name).write_text(make(limit))
    graph.run("import", f"T={name}", preexec_fn=cap)


@pytest.mark.parametrize("line", [
    lambda id: shop(id),
    lambda id: {"edge": "Supplies", "id": id, "from": "mill", "to": "cafe"},
], ids=["key", "given"])
def test_an_id_of_4_kib(market, line):
    longest = "é" * (2 * KIB)
    assert_refused(market, 4 * KIB, "load", "--mode", "merge", "--data", "-",
                   input=json.dumps(line(longest + "x")))
    market.load([line(longest), shop("🥐")], preexec_fn=cap)
    assert longest in [change["id"] for change in market.changes()]
    page = market.json("commit", "changes", "HEAD", "--one-page", "--limit", 1)
    assert len(page["next_page_token"]) < KIB


def test_an_id_of_4_kib_in_a_mutation(graph):
    assert_refused(graph, 4 * KIB, "mutate", "-e", f'insert Shop {{ name: "{"x" * 4097}" }}')
    assert graph.mutate(f'insert Shop {{ name: "{"x" * 4096}" }}')["affected_nodes"] == 1


def test_a_schema_of_4_mib(tmp_path):
    path, source = tmp_path / "graph.omni", SCHEMA.ljust(4 * MIB)
    done = run("init", "--schema", "-", path, input=source + " ", code=1, preexec_fn=cap)
    assert str(4 * MIB) in done.stderr and not path.exists()
    graph = Graph(tmp_path, source)
    assert graph.json("schema", "show", preexec_fn=cap)["schema_source"] == source


def test_a_query_of_4_mib(graph):
    source = INSERT.ljust(4 * MIB)
    assert_refused(graph, 4 * MIB, "mutate", "--query", "-", input=source + " ")
    assert graph.json("mutate", "--query", "-", input=source, preexec_fn=cap)["affected_nodes"] == 1


def test_interfaces_cannot_multiply_a_small_schema_past_memory(graph):
    source = "interface Wide {" + " ".join(f"p{n}: I32?" for n in range(20_000)) + "}"
    source += "".join(f"node N{n} implements Wide {{}}" for n in range(20_000))
    assert_refused(graph, 1_000_000, "schema", "plan", "--schema", "-", input=source)


@pytest.mark.parametrize("command", [["commit", "changes", "HEAD"],
                                     ["changes", "poll", "--start", "beginning"]], ids=" ".join)
def test_a_page_of_8192_changes(market, command):
    assert_refused(market, 8192, *command, "--limit", 8193)
    assert market.json(*command, "--limit", 8192) == market.json(*command)


def test_a_position_larger_than_memory_is_refused(graph, huge):
    assert_one_error(graph.run("changes", "status", huge, code=3, preexec_fn=cap))


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_deep_nesting_is_an_error(graph, opening):
    deep = opening * 200_000
    for command, text in [
            (["load", "--mode", "merge", "--data"], '{"type":"Shop","data":{"name":' + deep),
            (["mutate", "-e", INSERT, "--params-file"], deep),
            (["mutate", "--query"], "insert Shop { name: " + deep),
            (["schema", "plan", "--schema"], "node Shop { name: " + deep)]:
        done = graph.run(*command, "-", input=text, code=1, preexec_fn=cap)
        assert done.stderr.startswith("error: ") and len(done.stderr) < KIB


def peak_kib(graph, *command, **options):
    done = subprocess.run(["time", "-f", "%M", BINARY, *command], cwd=graph.folder, check=True,
                          env=environment(OMNIGRAPH_STORE=graph.path), capture_output=True,
                          **options)
    return int(done.stderr)


measures_memory = pytest.mark.skipif(SANITIZED, reason="the sanitizers' own memory would count")


@measures_memory
def test_an_import_from_a_pipe_takes_less_memory_than_its_input(new):
    rows = 'BEGIN { print "id,a"; for (n = 0; n < 150000; n++) printf "%d,x%4000d\\n", n, n }'
    with subprocess.Popen(["awk", rows], stdout=subprocess.PIPE) as producer:
        assert peak_kib(new, "import", "T=-", stdin=producer.stdout) < 512 * KIB
    assert "+150000 " in new.run("commit", "changes", "HEAD", "--stat").stdout


@measures_memory
def test_a_sinks_memory_does_not_grow_with_a_block(tmp_path):
    graph = Graph(tmp_path, "node Shop { name: String @key  sign: String }")
    commands = [make.command for make in SINKS if make is not Handler]
    commands.append(Handler(graph).running("true").command)
    for command in commands:
        graph.run(*command)
    # A block of 80 MB.
    line = json.dumps(shop("%d", sign="x" * 1000)) + "\n"
    graph.load("".join(line % n for n in range(80_000)))
    peaks = [peak_kib(graph, *command) for command in commands]
    assert max(peaks) < 48 * KIB
    assert graph.json("changes", "status", *(make.name for make in SINKS), "--max-behind", 0)["ok"]
