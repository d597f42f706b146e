"""One suite for both feed sources: the local store, and the same store behind --server."""

import json
import shlex
import sqlite3
import subprocess
from contextlib import closing

import pytest
from servers import RENAMED_SCHEMA, UNKNOWN_COMMIT, Server, commits_in, ruins, town
from support import (
    BINARY, SCHEMA, Graph, apply_changes, entities, environment, json_lines, run, shop, wait_until
)

SINKS = {
    "exec": ["--exec", 'echo "$OMNIGRAPH_EVENT $OMNIGRAPH_COMMIT_ID $OMNIGRAPH_CURSOR" >>seen; '
                       "cat >>seen", "--cursor-file", "cursor"],
    "dir": ["--to-dir", "exports"],
    "sqlite": ["--to-sqlite", "replica.db"],
}


def contents(folder):
    found = {}
    for path in folder.rglob("*"):
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                found[path.name] = list(database.iterdump())
        elif path.is_file() and ".db-" not in path.name:
            found[path.name] = path.read_text()
    return found


class Sources:
    """Runs a command on each source, in a folder of its own, and asserts that nothing differs."""

    def __init__(self, graph, server, folder):
        self.graph = graph
        self.flags = {folder / "local": ["--store", str(graph.path)],
                      folder / "remote": server.arguments()}
        for side in self.flags:
            side.mkdir()

    def run(self, *args, code=0):
        """Returns stdout. `files` is then what the command left in its folder."""
        results = []
        for side, flags in self.flags.items():
            done = run(*args, *flags, cwd=side, code=code)
            errors = done.stderr.replace(shlex.join(flags), "SOURCE").replace(str(side), ".")
            results.append((done.stdout.replace(str(side), "."), errors, contents(side)))
        assert results[1] == results[0]
        stdout, self.errors, self.files = results[0]
        return stdout

    def consume(self, sink, *flags, code=0):
        return json.loads(self.run("changes", "consume", *SINKS[sink], *flags, "--json", code=code)
                          or "null")


def served(build):
    @pytest.fixture(scope="module")
    def fixture(tmp_path_factory):
        graph = build(tmp_path_factory.mktemp("store"))
        with Server(f"market={graph.path}") as server:
            yield graph, server
    return fixture


served_town, served_ruins = served(town), served(ruins)


@pytest.fixture
def both(market, tmp_path):
    """Sources on a store that the test may write to."""
    with Server(f"market={market.path}") as server:
        yield Sources(market, server, tmp_path)


@pytest.mark.parametrize("command, code", [
    ("commit list", 0),
    ("commit list --branch draft --json", 0),
    ("commit list -n 2 --actor importer --since 1d --json", 0),
    ("commit list --range HEAD~2..HEAD", 0),
    ("commit list --branch nowhere --json", 1),
    ("commit list --since whenever --json", 1),
    ("commit show HEAD", 0),
    ("commit show {edit} --json", 0),
    ("commit show {side} --json", 0),
    ("commit show HEAD --branch draft", 0),
    (f"commit show {UNKNOWN_COMMIT} --json", 1),
    ("commit show no/such?branch#1 --json", 1),
    ("commit changes HEAD", 0),
    ("commit changes {week2} --limit 1", 0),
    ("commit changes {week2} --limit 2 --json", 0),
    ("commit changes {week2} --limit 2 --one-page --json", 0),
    ("commit changes {week2} --limit 2 --one-page", 0),
    ("commit changes {week2} --stat", 0),
    ("commit changes {week2} --color always", 0),
    *[(f"commit changes {{week2}} --format {name}", 0)
      for name in ("jsonl", "csv", "debezium", "dot")],
    ("commit changes {anonymous}", 0),
    ("commit changes {week2} --type Shop --op update --op delete --json", 0),
    ("commit changes {week2} --principal importer", 0),
    ("commit changes {week2} --principal editor --json", 1),
    ("commit changes {week2} --type Shops --json", 1),
    ("commit changes {week2} --page-token nonsense --json", 3),
    ("commit changes {root} --json", 5),
    ("changes poll", 0),
    ("changes poll --start beginning", 0),
    ("changes poll --start beginning --branch draft --limit 1 --json", 0),
    *[(f"changes poll --start beginning --limit 3 --format {name} --cursor-out cursor", 0)
      for name in ("jsonl", "debezium")],
    ("changes poll --start beginning --format csv", 0),
    ("changes poll --start beginning --format csv --type Shop", 0),
    ("changes poll --start after:{week1} --kind edge --json", 0),
    ("changes poll --start beginning --max-commits 2 --limit 2 --json", 0),
    ("changes poll --start beginning --max-commits 5 --limit 1 --json", 0),
    ("changes poll --start beginning --principal editor --json", 0),
    ("changes poll --start beginning --principal editor --max-commits 1 --json", 0),
    ("changes poll --start after:{draft} --json", 3),
    ("changes poll --cursor '' --json", 3),
    ("changes poll --cursor 'a&b=c' --json", 3),
    ("changes poll --max-commits 0 --json", 1),
    ("changes poll --limit 0 --json", 1),
    ("changes poll --limit 8193 --json", 1),
    ("changes poll --branch nowhere --json", 1),
    ("changes baseline --out snapshot", 0),
    ("changes baseline --out snapshot --cursor-out cursor --branch draft --op insert --json", 0),
    ("changes baseline --out snapshot --kind node --type Supplies --json", 0),
    ("changes baseline --out snapshot --branch nowhere --json", 1),
    ("changes consume --exec cat --cursor-file cursor --format csv --type Shop", 0),
    ("changes consume --exec cat --cursor-file cursor --format debezium --branch draft", 0),
    ("changes consume --exec cat --cursor-file cursor --format json --start beginning", 0),
    ("changes consume --exec false --cursor-file cursor --start beginning", 8),
    ("changes consume --to-dir exports --start beginning --max-commits 2 --json", 0),
    ("changes consume --to-dir exports --start beginning --principal editor --json", 0),
    ("changes consume --to-dir exports --principal editor --json", 1),
    ("changes consume --to-sqlite replica.db --type Shop --json", 0),
])
def test_a_command_gives_the_same_on_both(served_town, tmp_path, command, code):
    sources = Sources(*served_town, tmp_path)
    assert sources.run(*shlex.split(command.format(**sources.graph.ids)),
                       code=code) or sources.errors


@pytest.mark.parametrize("command, code", [
    ("commit changes {reclaimed} --json", 6),
    ("commit changes {boundary} --json", 5),
    ("commit changes {rename}", 0),
    ("changes poll --start beginning --type Shop --json", 6),
    ("changes poll --start after:{rename} --json", 5),
    ("changes poll --start after:{kept} --json", 0),
    ("changes poll --start after:{kept} --limit 1", 0),
    ("changes consume --to-dir exports --start after:{kept} --on-gap fail --json", 5),
    ("changes consume --to-dir exports --start beginning --json", 0),
])
def test_gaps_and_boundaries_give_the_same_on_both(served_ruins, tmp_path, command, code):
    sources = Sources(*served_ruins, tmp_path)
    assert sources.run(*shlex.split(command.format(**sources.graph.ids)), code=code)


def test_the_one_line_list_has_the_same_counts(served_town):
    graph, server = served_town
    local, remote = (runner("commit", "list", "--oneline").stdout.splitlines()
                     for runner in (graph.run, server.client))
    # The ages in the middle may differ by a second.
    assert [line.split(" ago")[-1].split() for line in remote] == [
        line.split(" ago")[-1].split() for line in local]


def test_positions_from_one_source_work_on_the_other(both):
    cursor = json.loads(both.run("changes", "poll", "--json"))["cursor"]
    commit = both.graph.load([shop("a"), shop("b"), shop("c")])
    assert commits_in(json.loads(both.run("changes", "poll", "--cursor", cursor, "--json"))) == [
        commit]
    page = ["commit", "changes", commit, "--limit", "1", "--json"]
    token = json.loads(both.run(*page, "--one-page"))["next_page_token"]
    assert json.loads(both.run(*page, "--page-token", token))["changes"][0]["id"] == "b"
    both.run("changes", "poll", "--cursor", cursor, "--kind", "node", code=3)


def test_every_value_arrives_exactly(tmp_path):
    graph = Graph(tmp_path, """node Shop { name: String @key  big: U64?  low: I64?  near: F32?
        far: F64?  on: Bool?  day: Date?  at: DateTime?  tags: [String]?  spot: Vector(2)? }""")
    graph.load([
        shop("edge", big=2**64 - 1, low=-2**63, near=0.1, far=1e300, on=False, tags=[]),
        shop("null\x00\x1b\x7f\u2028/", big=2**53 + 1, far=-5e-324, day="0001-01-01",
             at="2026-03-01T08:00:00.250Z", tags=["", "[", "null", '"]'], spot=[0.1, 2]),
    ])
    with Server(f"market={graph.path}") as server:
        both = Sources(graph, server, tmp_path)
        for name in ("text", "json", "jsonl", "csv", "debezium"):
            assert str(2**64 - 1) in both.run("commit", "changes", "HEAD", "--format", name)
        for sink in SINKS:
            both.consume(sink)
        graph.load([shop("edge", near=16777216, far=2, tags=["a"])])
        for sink in SINKS:
            assert both.consume(sink)["changes"] == 1


@pytest.mark.parametrize("sink", SINKS)
def test_a_sink_lives_through_the_same_history_on_both(both, sink):
    graph = both.graph

    def counts(*flags):
        totals = both.consume(sink, *flags)
        assert totals["caught_up"]
        return totals["commits"], totals["changes"], totals["baselines"]

    assert counts()[2] == 1
    assert counts() == (0, 0, 0)
    graph.load([shop("deli")], "--as", "editor")
    graph.mutate('delete Shop where name = "cafe"')
    assert counts() == (2, 3, 0)

    extra = "node Stall { name: String @key }\nnode Empty { name: String @key }\n"
    graph.apply_schema(SCHEMA + extra)
    graph.load([{"type": "Stall", "data": {"name": "fish"}}])
    assert counts() == (2, 1, 0)

    wider = RENAMED_SCHEMA.replace("  opened:", "  phone: String?\n  opened:")
    for step, (upset, code) in enumerate([
        (lambda: graph.apply_schema(RENAMED_SCHEMA + extra), 5),
        (lambda: graph.apply_schema(wider + extra), 5),
        (lambda: graph.run("cleanup", "--keep", "0", "--confirm", "--ignore-consumers"), 6),
    ]):
        graph.load([shop(f"before {step}")])
        upset()
        graph.load([shop(f"after {step}")])
        both.consume(sink, "--on-gap", "fail", code=code)
        assert (f"before {step}" in str(both.files)) == (code == 5)
        carried = sink == "sqlite" and code == 5
        commits, _, baselines = counts("--on-gap", "baseline")
        assert (commits, baselines) == ((2, 0) if carried else (1, 1))
        assert f"after {step}" in str(both.files) and ("warning" in both.errors) != carried
    if sink == "dir":
        baseline, changes = (json_lines(both.files[entry["name"]])
                             for entry in json.loads(both.files["manifest.json"])["files"])
        assert apply_changes(entities(baseline), changes) == graph.state()


def test_a_failed_handler_keeps_the_same_place_on_both(both):
    both.consume("exec")
    commits = [both.graph.load([shop(name)]) for name in "abc"]
    handler = f'[ "$OMNIGRAPH_COMMIT_ID" != {commits[1]} ]'
    both.run("changes", "consume", "--exec", handler, "--cursor-file", "cursor", code=8)
    assert commits_in(both.graph.json("changes", "poll", "--cursor",
                                      both.files["cursor"])) == commits[1:]


@pytest.mark.parametrize("side", [0, 1], ids=["local", "remote"])
@pytest.mark.parametrize("command", [
    "changes poll --format jsonl --cursor-out cursor",
    "changes consume --exec cat --cursor-file cursor --start now",
])
def test_a_follower_gets_each_commit_and_stops_on_sigterm(both, side, command):
    folder, flags = list(both.flags.items())[side]
    with subprocess.Popen([BINARY, *command.split(), "--follow", *flags], cwd=folder, text=True,
                          env=environment(), stdout=subprocess.PIPE) as follower:
        try:
            wait_until((folder / "cursor").exists)
            for name in "ab":
                both.graph.load([shop(name)])
                assert json.loads(follower.stdout.readline())["id"] == name
        finally:
            follower.terminate()
            follower.wait(60)
    assert follower.returncode == 0
    assert (folder / "cursor").read_text().strip() == both.graph.json("changes", "poll")["cursor"]


@pytest.mark.parametrize("command", [
    "export", "journal list", "branch create draft2", "load --data - --mode merge",
    "commit list --store market.omni",
])
def test_what_needs_a_local_store_refuses_a_server(served_town, command):
    assert "--server" in served_town[1].client(*command.split(), code=2).stderr
