"""Merging and reverting by property, conflicts with their values, and `--resolve`."""

import pytest
from outcomes import brief, committed, fork, merge, refused, rows
from support import Graph

SCHEMA = """
node P { k: String @key a: I32? b: F64? "c d": Json? @unique(a, b) }
node Pair { x: I32 y: String a: I32? @key(x, y) }
edge E: P -> P { w: I32? }
"""


@pytest.fixture
def graph(tmp_path):
    graph = Graph(tmp_path, SCHEMA)
    graph.load([{"type": "P", "data": {"k": k}} for k in "pqr"] + [edge("p", "p")])
    fork(graph, "side")
    return graph


def edge(source, target, **data):
    return {"edge": "E", "id": "e", "from": source, "to": target, "data": data}


def update(graph, branch, values, keys="p"):
    statements = " ".join(f'update P set {{ {values} }} where k = "{key}"' for key in keys)
    return committed(graph.mutate(statements, "--branch", branch))


def values(graph, key="p"):
    return [rows(graph)[key][name] for name in ("a", "b", "c d")]


def conflicts(graph, *flags):
    return merge(graph, "side", "main", *flags, code=5)["merge_conflicts"]


def test_different_properties_and_equal_edits_combine_and_blame_follows_each(graph):
    ours = update(graph, "main", 'a: 1, "c d": [1]')
    theirs = update(graph, "side", 'b: 2, "c d": [1]')
    assert [conflict["kind"] for conflict in conflicts(graph)] == ["divergent_update"]
    merge(graph, "side", "main", "--by-property")
    assert values(graph) == [1, 2.0, [1]] and brief(graph.changes()) == ["update P p"]
    blame = graph.json("history", "P", "p", "--blame")["properties"]
    assert [line["cause"]["graph_commit_id"] for line in blame][:3] == [ours, theirs, ours]


def test_a_conflict_lists_its_values_and_the_ways_on(graph):
    update(graph, "main", "a: 1, b: 1")
    update(graph, "side", 'b: 2, "c d": {x: "y"}')
    assert conflicts(graph, "--by-property")[0]["properties"] == [
        {"name": "b", "base": None, "ours": 1.0, "theirs": 2.0}]
    *lines, hint = refused(graph, "branch", "merge", "side", code=5).splitlines()
    assert lines == [
        "error: merge conflicts: node type 'P', entity id 'p' (divergent_update): "
        "divergent update for id 'p'",
        "  P:p a: base null, ours 1, theirs null",
        "  P:p b: base null, ours 1.0, theirs 2.0",
        '  P:p c d: base null, ours null, theirs {"x":"y"}']
    assert all(way in hint for way in ("--by-property", "--resolve ours|theirs", "TYPE:ID="))


@pytest.mark.parametrize("flags, expected", [
    ("--resolve ours", [1, 1.0, None]), ("--resolve theirs", [None, 2.0, 2]),
    ("--by-property --resolve ours", [1, 1.0, 2]), ("--by-property --resolve theirs", [1, 2.0, 2]),
    ("--resolve ours --resolve P:p=theirs", [None, 2.0, 2])])
def test_a_side_wins_the_entity_or_only_what_clashes(graph, flags, expected):
    update(graph, "main", "a: 1, b: 1")
    update(graph, "side", 'b: 2, "c d": 2')
    update(graph, "side", "a: 9", "q")
    merge(graph, "side", "main", *flags.split())
    assert (values(graph), values(graph, "q")[0]) == (expected, 9)
    assert merge(graph, "side")["outcome"] == "already_up_to_date"


def test_each_entity_can_have_its_own_winner_and_no_attempt_is_remembered(graph):
    update(graph, "main", "a: 1", "pq")
    update(graph, "side", "a: 2", "pq")
    for resolved, left in ("pq", "qp"):
        [conflict] = conflicts(graph, "--resolve", f"P:{resolved}=ours")
        assert conflict["entity_id"] == left
    done = graph.run("branch", "merge", "side", "--resolve", "P:p=ours", "--resolve", "P:q=theirs",
                     "--resolve", "P:r=ours")
    assert done.stderr == "warning: --resolve names P:r, which has no conflict\n"
    assert [values(graph, key)[0] for key in "pq"] == [1, 2]


def test_an_id_may_be_composite_and_hold_the_separators(graph):
    for branch, a in (("main", 1), ("side", 2)):
        graph.mutate(f'insert Pair {{ x: 7, y: "a:b=ours", a: {a} }}', "--branch", branch)
    assert conflicts(graph, "--by-property")[0]["kind"] == "divergent_insert"
    merge(graph, "side", "main", "--resolve", 'Pair:[7, "a:b=ours"]=theirs')
    assert [row["a"] for row in rows(graph, "--type", "Pair").values()] == [2]


@pytest.mark.parametrize("words, code", [
    ("mine", 2), ("P:p", 2), ("p=ours", 2), (":p=ours", 2), ("P:p=both", 2), ("ours theirs", 2),
    ("P:p=ours P:p=theirs", 2), ("Nothing:p=ours", 1)])
def test_a_resolution_that_makes_no_sense(graph, words, code):
    update(graph, "side", "a: 1")
    flags = [part for word in words.split() for part in ("--resolve", word)]
    refused(graph, "branch", "merge", "side", *flags, code=code)


def test_an_edge_s_ends_are_one_value(graph):
    graph.load([edge("q", "p", w=1)])
    graph.load([edge("p", "r")], "--branch", "side")
    assert conflicts(graph, "--by-property")[0]["properties"] == [
        {"name": "@from", "base": "p", "ours": "q", "theirs": "p"},
        {"name": "@to", "base": "p", "ours": "p", "theirs": "r"}]
    merge(graph, "side", "main", "--by-property", "--resolve", "theirs")
    assert graph.export("--type", "E") == [edge("p", "r", w=1)]


@pytest.mark.parametrize("side, kept", [("ours", False), ("theirs", True)])
def test_a_delete_and_an_update_do_not_combine(graph, side, kept):
    graph.mutate('delete P where k = "q"')
    update(graph, "side", "a: 1", "q")
    assert conflicts(graph, "--by-property")[0]["kind"] == "delete_vs_update"
    text = refused(graph, "branch", "merge", "side", code=5)
    assert "P:q a: base null, ours (no entity), theirs 1" in text
    merge(graph, "side", "main", "--by-property", "--resolve", side)
    assert ("q" in rows(graph)) == kept


def test_the_result_is_validated_and_no_side_can_win_against_a_constraint(graph):
    update(graph, "main", "a: 1, b: 2", "q")
    update(graph, "main", "a: 1")
    update(graph, "side", "b: 2")
    flags = ("--by-property", "--resolve", "theirs")
    assert [conflict["kind"] for conflict in conflicts(graph, *flags)] == ["unique_violation"]
    assert "--resolve" not in refused(graph, "branch", "merge", "side", *flags, code=5)


def test_a_revert_by_property_keeps_later_edits(graph):
    first = update(graph, "main", "a: 1, b: 1")
    update(graph, "main", '"c d": 3')
    assert "--by-property" in refused(graph, "commit", "revert", first, code=5)
    graph.run("commit", "revert", first, "--by-property")
    assert values(graph) == [None, None, 3]
    update(graph, "main", "a: 1, b: 5")
    [conflict] = graph.json("commit", "revert", first, "--by-property", code=5)["merge_conflicts"]
    assert conflict["properties"] == [{"name": "b", "base": 1.0, "ours": 5.0, "theirs": None}]
    graph.run("commit", "revert", first, "--by-property", "--resolve", "ours")
    assert values(graph) == [None, 5.0, 3]


def test_a_dry_run_shows_the_combined_change(graph):
    head = update(graph, "main", "a: 1")
    update(graph, "side", "b: 2")
    [change] = merge(graph, "side", "main", "--by-property", "--dry-run")["changes"]
    assert change["after"]["properties"] == {"a": 1, "b": 2.0, "c d": None, "k": "p"}
    assert graph.head() == head
