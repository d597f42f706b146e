"""`init`, `load` in its three modes, and the commands that read back what was loaded."""

import json
import time

import pytest
from outcomes import ULID, brief, fork, refused, refused_load, rows
from support import MARKET, SCHEMA, Graph, json_lines, run, shop, supplies

LOOSE = "node N { n: I32? } edge Link: N -> N { w: I32? }"
ENDS = [{"type": "N", "id": id} for id in ("1", "2")]
COMMIT_KEYS = ["graph_commit_id", "graph_branch", "graph_manifest_version", "parent_commit_id",
               "merged_parent_commit_id", "actor_id", "created_at"]


@pytest.fixture
def loose(tmp_path):
    """Two nodes, in a schema with no key and no constraint."""
    graph = Graph(tmp_path, LOOSE)
    graph.load(ENDS)
    return graph


def link(w=None, **more):
    return {"edge": "Link", "from": "1", "to": "2", "data": {"w": w}, **more}


def test_init_makes_folders_and_a_root_commit_and_never_replaces_a_store(tmp_path):
    init = ["init", "--schema", MARKET / "schema.pg", "a/b/new.omni", "--as", "editor"]
    assert run(*init, cwd=tmp_path).stdout == "initialized a/b/new.omni\n"
    graph = Graph(tmp_path, None, "a/b/new.omni")
    [root] = graph.json("commit", "list")["commits"]
    assert list(root) == COMMIT_KEYS and ULID.fullmatch(root["graph_commit_id"])
    assert list(root.values())[1:6] == [None, 1, None, None, None]
    assert abs(root["created_at"] / 1e6 - time.time()) < 3600
    for flags in ([], ["--force"]):
        run(*init, *flags, cwd=tmp_path, code=1)
    assert graph.head() == root["graph_commit_id"]


def test_the_receipt(graph):
    load = ["load", "--data", MARKET / "week-1.jsonl", "--mode", "merge", "--from", "main"]
    receipt = graph.json(*load, "--branch", "a", "--as", "importer")
    assert list(receipt.items()) == [
        ("uri", str(graph.path)), ("branch", "a"), ("mode", "merge"), ("base_branch", "main"),
        ("branch_created", True), ("nodes", [{"name": "Shop", "entities_loaded": 3}]),
        ("edges", [{"name": "Supplies", "entities_loaded": 2}]), ("total_entities", 5),
        ("commit", graph.json("commit", "show", "a"))]
    assert list(receipt["commit"].values())[1:6] == ["a", 2, graph.head(), None, "importer"]
    assert graph.json(*load, "--branch", "a")["branch_created"] is False
    assert "base_branch" not in graph.json(*load[:-2], "--branch", "a")
    assert graph.run(*load, "--branch", "b").stdout.splitlines() == [
        f"loaded {graph.path} on branch b with merge: 5 entities across 1 node types and 1 edge "
        "types", "branch b created from main", f"commit {graph.head('b')}: +5 ~0 -0"]
    assert graph.export() == []


def test_a_failed_load_leaves_no_branch(graph):
    refused_load(graph, [supplies("a", "b")], "--branch", "new", "--from", "main")
    assert "branch 'new' not found" in refused_load(graph, [], "--branch", "new")
    assert "branch 'x' not found" in refused_load(graph, [], "--branch", "new", "--from", "x")
    assert graph.json("branch", "list") == {"branches": ["main"]}


@pytest.mark.parametrize("mode", ["append", "merge", "overwrite"])
def test_an_empty_file_commits_and_changes_nothing(market, mode):
    before = market.head()
    assert market.changes(market.load("", mode=mode)) == []
    assert market.json("commit", "show", "HEAD")["parent_commit_id"] == before


def test_append_refuses_a_stored_id(market):
    body = market.load([shop("new"), shop("mill")], mode="append", code=5)
    assert "node type 'Shop' already has this id" in body["error"]
    assert (body["status"], body["code"]) == (409, "conflict")
    assert body["key_conflict"] == {"entity_kind": "node", "type_name": "Shop", "entity_id": "mill"}
    assert "new" not in rows(market)


def test_merge_replaces_the_whole_row(market):
    node, edge = market.changes(market.load([supplies("cafe", "mill", "flour"), shop("mill")]))
    assert node["after"]["properties"] == {"name": "mill", "opened": None, "rating": None}
    assert edge["after"] == {"properties": {"price": None},
                             "endpoints": {"from": "cafe", "to": "mill"}}


def test_overwrite_replaces_only_the_types_in_the_file(market):
    commit = market.load([supplies("mill", "cafe", "beans")], mode="overwrite")
    assert brief(market.changes(commit)) == [
        "insert Supplies beans", "delete Supplies cakes", "delete Supplies flour"]
    assert "dst 'cafe' not found in Shop" in refused_load(market, [shop("mill")], mode="overwrite")
    assert "src 'mill' not found in Shop" in refused_load(market, [shop("cafe")], mode="overwrite")
    market.load([shop("mill")], "--all-types", mode="overwrite")
    assert list(rows(market)) == ["mill"]


@pytest.mark.parametrize("mode", ["append", "merge", "overwrite"])
def test_ambiguous_input_is_not_accepted_with_one_key_twice(graph, mode):
    error = refused_load(graph, [shop("a", rating=1), shop("b"), shop("a", rating=2)], mode=mode)
    assert "line 1" in error and "line 3" in error


def test_ambiguous_input_is_not_accepted_with_its_last_line_cut_off(graph):
    whole = json.dumps(shop("a")) + "\n" + json.dumps(shop("b", rating=3))
    for missing in (1, 2, 3, 9, 20, 45):
        assert "line 2" in refused_load(graph, whole[:-missing])


def test_without_a_key_the_last_line_wins_in_a_merge_only(loose):
    twice = [link(1, id="e"), link(2, id="e")]
    for mode in ("append", "overwrite"):
        assert "line 2" in refused_load(loose, twice, mode=mode)
    text = "".join(json.dumps(line) + "\n" for line in twice)
    assert loose.json("load", "--data", "-", "--mode", "merge", input=text)["total_entities"] == 2
    assert rows(loose)["e"] == {"w": 2}


@pytest.mark.parametrize("line, word", [
    ('{"type":"Shop","type":"Shop","data":{"name":"a"}}', "type"),
    ('{"type":"Shop","data":{"name":"a","name":"a"}}', "name"),
    ('{"type":"Shop","data":{"name":"a","rating":null,"r\\u0061ting":1}}', "rating"),
    ('{"type":"Shop","edge":"Supplies","data":{"name":"a"}}', "edge"),
    ('{"data":{"name":"a"}}', "type"),
    ('{"type":"shop","data":{"name":"a"}}', "'Shop'"),
    ('{"type":"Supplies"}', "Supplies"),
    ('{"type":"Shop","extra":1,"data":{"name":"a"}}', "extra"),
    ('{"type":"Shop","from":"ok","data":{"name":"a"}}', "from"),
    ('{"type":"Shop","data":{"name":"a","ratng":1}}', "ratng"),
    ('{"type":"Shop","data":[]}', "data"),
    ('{"type":"Shop","id":7,"data":{"name":"7"}}', "id"),
    ('{"type":"Shop"}', "Shop.name"),
    ('{"type":"Shop","data":{"name":null}}', "Shop.name"),
    ('{"type":"Shop","data":{"name":"a","rating":"3"}}', "I32"),
    ('{"type":"Shop","data":{"name":"\\ud800"}}', ""),
    ('{"type":"Shop","data":{"name":"a","rating":03}}', ""),
    ('{"type":"Shop","data":{"name":"a","rating":nul}}', ""),
    ('{"type":"Shop","data":{"name":"a",}}', ""),
    ('{"type":"Shop","data":{"name":"a"}} {"type":"Shop","data":{"name":"b"}}', ""),
    ('{"edge":"Supplies","from":"ok"}', "to"),
    ('{"edge":"Supplies","from":"ok","to":1.5}', "to"),
    ('{"edge":"Supplies","from":"ok","to":"gone"}', "dst 'gone' not found in Shop"),
    ("7", "object"),
])
def test_a_bad_line_is_named(graph, line, word):
    error = refused_load(graph, json.dumps(shop("ok")) + "\n\n" + line + "\n")
    assert "line 3" in error and word in error


def test_the_first_twenty_errors_come_in_one_run_and_equal_ones_once(graph):
    error = refused_load(graph, [shop(f"s{99 - n}", rating=f"x{n}") for n in range(30)])
    assert [n for n in range(1, 31) if f"line {n}:" in error] == list(range(1, 21))
    error = refused_load(graph, [shop(f"s{n}", colour="red") for n in range(30)])
    assert error.count("colour") == 1 and "30 times" in error


def test_digits_that_are_dropped_are_counted(tmp_path):
    graph = Graph(tmp_path, "node T { k: I32 @key  at: DateTime?  x: F64? }")
    values = [{"x": 0.1, "at": "2026-03-01T08:00:00.123000Z"}, {"x": 2**53 + 1},
              {"at": "2026-03-01T08:00:00.123100Z"}, {"at": "2026-03-01T08:00:00.123900Z"}]
    lines = "".join(json.dumps({"type": "T", "data": {"k": k, **data}}) + "\n"
                    for k, data in enumerate(values))
    done = graph.run("load", "--data", "-", "--mode", "insert", input=lines)
    assert done.stderr.splitlines() == [
        "warning: T.at: rounded 2 values to fit DateTime; the first is on line 3",
        "warning: T.x: rounded 1 value to fit F64; the first is on line 2"]


def test_an_overwrite_with_no_line_says_so(market):
    empty = ("load", "--data", "/dev/null", "--mode", "overwrite")
    assert "--empty-type" in market.run(*empty).stderr and market.changes() == []
    assert "empty" in refused_load(market, "", "--max-deletes", 5, mode="overwrite", code=7)
    assert market.run(*empty, "--empty-type", "Supplies").stderr == ""
    assert {line.get("type") for line in market.export()} == {"Shop"}


def test_a_guarded_dry_run_prints_its_stat_and_then_refuses(market):
    done = market.run("load", "--data", MARKET / "week-1.jsonl", "--mode", "overwrite",
                      "--max-deletes", 1, "--dry-run", "--stat", code=7)
    assert "+2 ~2 -2" in done.stdout and "--dry-run" not in done.stderr
    assert "--max-changes 1" in refused_load(market, [shop("a"), shop("b")], "--max-changes", 1,
                                             code=7)


def test_rejected_lines_leave_their_entities_as_they_are(market):
    flags = ("--rejects", "bad.jsonl", "--max-rejects", 2)
    lines = [shop("mill", rating="x"), shop("bakery", rating=9), shop("cafe", rating=1)]
    market.load(lines, *flags, mode="overwrite")
    assert [change["id"] for change in market.changes()] == ["cafe"]
    rejects = json_lines((market.folder / "bad.jsonl").read_text())
    assert [(one["line"], json.loads(one["row"])) for one in rejects] == [(1, lines[0]),
                                                                          (2, lines[1])]
    market.load([shop("forge")])
    cut = "".join(json.dumps(shop(name)) + "\n" for name in ("mill", "bakery", "cafe")) + '{"ty'
    assert "line 4 is not JSON" in refused_load(market, cut, *flags, mode="overwrite")


def test_an_edge_may_come_first_in_any_case_and_with_integer_ends(tmp_path):
    graph = Graph(tmp_path, LOOSE)
    graph.load([{"edge": "lINK", "id": "e", "from": 1, "to": 2}, *ENDS])
    assert graph.export()[0] == link(id="e")


def test_an_id_may_have_four_kibibytes(graph):
    graph.load([shop("é" * 2048)])
    body = graph.load([shop("é" * 2048 + "x")], code=1)
    assert (body["status"], body["code"]) == (413, "bad_request")
    assert (body["resource_limit"]["limit"], body["resource_limit"]["actual"]) == (4096, 4097)


@pytest.mark.parametrize("mode", ["merge", "overwrite"])
def test_unstable_edge_identity_does_not_come_from_a_reload(loose, mode):
    edges = [link(1), link(2), link(1), link()]
    loose.load(edges, mode=mode)
    assert len(loose.export("--type", "Link")) == 4
    assert loose.changes(loose.load(edges[::-1], mode=mode)) == []


def test_a_line_without_an_id_takes_the_lowest_one_that_the_file_does_not_name(loose):
    loose.load([link(1, id=id) for id in "abc"])
    commit = loose.load([link(1), link(5, id="a")], mode="overwrite")
    assert brief(loose.changes(commit)) == ["update Link a", "delete Link c"]


def test_append_always_adds_an_entity_without_a_key(loose):
    for _ in range(2):
        loose.load([link(1)], mode="append")
    assert len(loose.export("--type", "Link")) == 2


def test_unique_ends_make_a_new_price_an_update(market):
    commit = market.load([supplies("mill", "bakery", price=9)])
    assert brief(market.changes(commit)) == ["update Supplies flour"]
    assert "@unique violation" in refused_load(market, [supplies("mill", "bakery")], mode="append")


@pytest.mark.parametrize("limit, code", [("2", 7), ("3", 0), ("29%", 7), ("30%", 0), ("0", 7)])
def test_max_deletes_guards_against_a_truncated_dump(tmp_path, limit, code):
    graph = Graph(tmp_path, SCHEMA + LOOSE)
    shops = [shop(str(n)) for n in range(10)]
    others = [{"type": "N", "id": str(n)} for n in range(90)]
    graph.load(shops + others)
    graph.load(shops[:7] + others, "--max-deletes", limit, mode="overwrite", code=code)
    assert len(graph.export()) == (100 if code else 97)


def test_export_and_snapshot_put_edges_first_and_sort_by_bytes(tmp_path):
    graph = Graph(tmp_path, "node Z {} node Aa {} node AB {} edge Z: Z -> Z")
    ids = ["10", "9", "B", "a", "é", "\uff5e", "😀"]
    graph.load([{"type": "Z", "id": id} for id in ids[::-1]]
               + [{"type": "AB", "id": "x"}, {"edge": "Z", "id": "e", "from": "a", "to": "B"}])
    lines = ['{"edge":"Z","id":"e","from":"a","to":"B","data":{}}',
             '{"type":"AB","id":"x","data":{}}',
             *[f'{{"type":"Z","id":"{id}","data":{{}}}}' for id in ids]]
    assert graph.run("export", "--jsonl").stdout.splitlines() == lines
    assert graph.run("export", "--type", "Z").stdout.splitlines() == lines[:1] + lines[2:]
    assert "unknown export type 'z'" in refused(graph, "export", "--type", "z")
    counts = [("edge", "Z", 1), ("node", "AB", 1), ("node", "Aa", 0), ("node", "Z", 7)]
    snapshot = graph.json("snapshot")
    store_format = int(graph.run("version").stdout.split()[-1])
    assert list(snapshot.items()) == [
        ("graph_branch", "main"), ("graph_manifest_version", 2),
        ("internal_schema_version", store_format),
        ("datasets", [{"entity_kind": k, "type_name": t, "entity_count": n} for k, t, n in counts])]
    assert graph.run("snapshot").stdout.splitlines() == [
        *[f"{key}: {value}" for key, value in list(snapshot.items())[:3]],
        *[f"{kind} type '{name}' entities={count}" for kind, name, count in counts]]


def test_commit_list_and_show(graph):
    root, first = graph.head(), graph.load([], env={"OMNIGRAPH_ACTOR": "importer"})
    fork(graph, "side")
    second = graph.load([], "--branch", "side", "--as", "editor", env={"OMNIGRAPH_ACTOR": "other"})
    assert graph.run("commit", "list", "--branch", "side").stdout.splitlines() == [
        f"{second} graph_branch=side graph_manifest_version=3 actor=editor",
        f"{first} graph_branch=main graph_manifest_version=2 actor=importer",
        f"{root} graph_branch=main graph_manifest_version=1"]
    assert graph.run("commit", "show", first).stdout.splitlines() == [
        f"graph_commit_id: {first}", "graph_branch: main", "graph_manifest_version: 2",
        f"parent_commit_id: {root}", "actor_id: importer",
        f"created_at: {graph.json('commit', 'show', first)['created_at']}"]
