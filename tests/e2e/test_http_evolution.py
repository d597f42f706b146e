"""Schemas that change behind a server: steps, catalogs, quoted names and Json values."""

import json
import sqlite3
from contextlib import closing

import pytest
from servers import GRAPH, Mock, Server, commits_in, relayed
from support import Graph, json_lines

BEFORE = ('node Firm @evolving { name: String @key  staff: I32?  geo: Json?'
          '  "Head \\"office\\"": String? }')
AFTER = ('node Firm @evolving { name: String @key  staff: F64?  geo: Json?  "Nº, 2": Bool?'
         '  seat: String? @rename_from("Head \\"office\\"") }')
GEO = {"at": {"lat": 1.5, "tags": [[], {}, None, "é\n"]}, "big": 10 ** 30, "": False}


def firm(name, **properties):
    return {"type": "Firm", "data": {"name": name, **properties}}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("firms"), BEFORE + " node Gone { a: String @key }",
                  "market.omni")
    graph.ids = {"first": graph.load([firm("a", staff=5, geo=GEO, **{'Head "office"': "Oslo"}),
                                      firm("b", geo="text"), {"type": "Gone", "data": {"a": "g"}}])}
    graph.apply_schema(AFTER + " node Gone { a: String @key }", "--as", "editor", "-m", "Reshape")
    graph.ids["step"] = graph.head()
    graph.ids["after"] = graph.load([firm("a", geo={**GEO, "big": 1}, **{"Nº, 2": True}),
                                     firm("c")])
    graph.apply_schema(AFTER)
    graph.ids["drop"] = graph.head()
    return graph


@pytest.fixture(scope="module")
def server(store):
    with Server(store.path) as started:
        yield started


def test_a_reader_is_stopped_by_what_it_has_not_asked_to_follow(server, store):
    ids = list(store.ids.values())
    for followed, count in [([], 1), (["evolving"], 3), (["all"], 4)]:
        asked = {"schema_changes": followed}
        page = server.get("/changes", start="beginning", **asked)
        assert commits_in(page) == ids[:count]
        if count < 4:
            refusal = server.get("/changes", 409, cursor=page["cursor"], **asked)
            assert refusal["change_diff_refusal"]["graph_commit_id"] == ids[count]
            assert server.get("/changes", cursor=page["cursor"], schema_changes="all")["caught_up"]
    server.get("/changes", 400, schema_changes="none")


def test_each_block_names_the_commit_that_set_its_catalog(server, store):
    blocks = server.get("/changes", start="beginning", schema_changes="all")["blocks"]
    root = blocks[0]["cause"]["parent_commit_id"]
    named = [block["catalog_commit_id"] for block in blocks]
    assert named == [root, store.ids["step"], store.ids["step"], store.ids["drop"]]
    assert named == [server.get("/catalog", commit=id)["catalog_commit_id"]
                     for id in store.ids.values()]


def test_another_actor_s_steps_come_without_its_name_or_message(server, store):
    page = server.get("/changes", start="beginning", schema_changes="evolving", principal="other")
    block = page["blocks"][1]
    assert block["schema_changes"] and not {"actor_id", "message"} & set(block["cause"])
    assert server.get("/catalog", commit=store.ids["step"], principal="other")


@pytest.mark.parametrize("command", [
    *[f"changes poll --start beginning --limit 1 --schema-changes --format {name}"
      for name in ("text", "json", "jsonl", "csv", "debezium")],
    "changes poll --start beginning --format jsonl",
    "changes poll --start beginning --principal other --json",
    "changes poll --start beginning --schema-changes --where seat=\"Oslo\" --json",
    "commit changes {step}",
    "commit changes {after} --format markdown",
    "commit changes {after} --format dot",
    "commit list --json",
    "diff {first} {after} --limit 1 --json",
    "diff {first} {drop} --schema-changes",
    "diff {drop} {first} --schema-changes --format jsonl",
    "changes consume --exec cat --cursor-file cursor --format csv --type Firm",
])
def test_the_client_prints_what_the_store_does(server, store, tmp_path, command):
    words = command.format(**store.ids).split()
    (store.folder / "cursor").unlink(missing_ok=True)
    local, remote = store.run(*words), server.client(*words, cwd=tmp_path)
    assert (remote.stdout, remote.stderr.split("\nhint")[0]) == (local.stdout,
                                                                 local.stderr.split("\nhint")[0])


@pytest.fixture
def served(tmp_path):
    """A store with the types Keep and X, and its server behind a mock that keeps the requests."""
    graph = Graph(tmp_path, KEEP + "node X { k: String @key  a: String? }", "market.omni")
    with Server(graph.path) as server, Mock(lambda request: relayed(server, request)) as mock:
        yield graph, mock


KEEP = "node Keep { k: String @key  n: I32?  m: I32? } "


def keep(name, **properties):
    return {"type": "Keep", "data": {"k": name, **properties}}


def replace_x(graph, *flags):
    graph.load([keep("first")])
    graph.apply_schema(KEEP, *flags)
    graph.apply_schema(KEEP + "node X { k: String @key  a: I64? }", *flags)
    graph.load([{"type": "X", "data": {"k": str(a), "a": a}} for a in (5, 10)])


def test_a_replica_gets_each_block_in_its_own_schema(served):
    graph, mock = served
    consume = ("changes", "consume", "--to-sqlite", graph.folder / "replica.db")
    mock.client(*consume)
    replace_x(graph)
    mock.client(*consume)
    with closing(sqlite3.connect(graph.folder / "replica.db")) as replica:
        assert replica.execute("SELECT max(a), typeof(a) FROM X").fetchall() == [(10, "integer")]


def test_a_schema_change_that_a_principal_is_not_shown_still_counts(served):
    graph, mock = served
    replace_x(graph, "--as", "ops")
    done = mock.client("changes", "consume", "--exec", "cat", "--cursor-file", graph.folder / "c",
                       "--start", "beginning", "--principal", "alice")
    images = [line["after"]["properties"] for line in json_lines(done.stdout)]
    assert [image.get("a") for image in images] == [None, 10, 5]


def test_blocks_in_one_schema_cost_no_request_each(served):
    graph, mock = served
    for number in range(6):
        graph.load([keep(str(number))])
    mock.client("changes", "consume", "--to-dir", graph.folder / "exports", "--start", "beginning",
                "--type", "X")
    assert sum(request.path == GRAPH + "/catalog" for request in mock.requests) <= 2


def test_ignored_updates_are_left_out_of_every_page(served):
    graph, mock = served
    graph.load([keep("a"), keep("b")])
    graph.load([keep("a", n=1), keep("b", n=1, m=1)])
    done = mock.client("commit", "changes", "HEAD", "--ignore", "n", "--limit", 1, "--json")
    assert [change["id"] for change in json.loads(done.stdout)["changes"]] == ["b"]


@pytest.mark.parametrize("rows", [1, 1001], ids=["page with a cursor", "page with a token"])
def test_a_first_block_that_fails_is_still_owed_through_a_server(served, rows):
    graph, mock = served
    graph.load([keep(f"a{number}") for number in range(rows)])
    owed = graph.head()
    consume = ["changes", "consume", "--cursor-file", graph.folder / "c", "--type", "Keep",
               "--start", "after:HEAD~1", "--exec"]
    mock.client(*consume, "false", code=8)
    later = graph.load([keep("b")])
    done = mock.client(*consume, "cat >/dev/null; echo $OMNIGRAPH_COMMIT_ID")
    assert done.stdout.split() == [owed, later]
