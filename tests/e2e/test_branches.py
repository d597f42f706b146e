"""Branches, three-way merges and their conflicts."""

import shlex
from fnmatch import fnmatch

import pytest
from outcomes import brief, committed, fork, merge, rate, refused, rows
from support import Graph, shop

SCHEMA = """
node P { k: String @key a: I32? b: I32? code: String? @unique }
edge Owns: P -> P @card(0..1)
edge Needs: P -> P @card(1..)
edge Knows: P -> P { @key(@src, @dst) }
"""


@pytest.fixture
def parts(tmp_path):
    graph = Graph(tmp_path, SCHEMA)
    graph.mutate('insert P { k: "p" } insert P { k: "q" } insert P { k: "r" } insert P { k: "s" }'
                 'insert Needs { from: "s", to: "q" } insert Needs { from: "s", to: "r" }')
    fork(graph, "x", "y")
    return graph


def edit(graph, branch, statements):
    return committed(graph.mutate(statements, "--branch", branch))


def set_a(graph, branch, value, key="p"):
    return edit(graph, branch, f'update P set {{ a: {value} }} where k = "{key}"')


def test_create_list_and_delete(market):
    head, uri = market.head(), str(market.path)
    assert list(market.json("branch", "create", " b ", "--as", "editor").items()) == [
        ("uri", uri), ("from", "main"), ("name", "b"), ("actor_id", "editor")]
    assert market.run("branch", "create", "Z", "--from", "b").stdout == "created branch Z from b\n"
    fork(market, "équipe/店-1.x_y", "हिन्दी")
    names = ["Z", "b", "main", "équipe/店-1.x_y", "हिन्दी"]
    assert market.run("branch", "list").stdout.splitlines() == names
    assert [market.head(name) for name in names] == [head] * 5
    assert "'Z'" in refused(market, "branch", "delete", "b")
    unmerged = rate(market, "mill", 1, "--branch", "Z")
    assert market.run("branch", "delete", "Z").stdout.startswith(
        f"deleted branch Z\nits head {unmerged} ")
    assert list(market.json("branch", "delete", "b").items()) == [
        ("uri", uri), ("name", "b"), ("actor_id", None), ("head", head)]
    assert market.json("branch", "list") == {"branches": names[2:]}
    assert market.json("commit", "show", unmerged)["graph_branch"] == "Z"
    fork(market, "Z")
    assert market.export("--branch", "Z") == market.export()


def test_refused_names_and_requests(graph):
    fork(graph, "a", "b/c")
    for name in ["main", "HEAD", "a", "a/x", "b", "main/x", "", " ", "x y", "x..y", "x/./y", ".",
                 "/x", "x/", "x//y", "x.lock", "x~1", "x^", "x@y", "x:y", "x\ny", "😀"]:
        refused(graph, "branch", "create", name)
    refused(graph, "branch", "delete", "main")
    refused(graph, "branch", "merge", "a", "--into", "a")
    for command in ("create new --from z", "delete z", "merge z", "merge a --into z"):
        assert "branch 'z' not found" in refused(graph, "branch", *command.split())


def test_the_three_outcomes(parts):
    assert list(merge(parts, "x").items()) == [
        ("source", "x"), ("target", "main"), ("outcome", "already_up_to_date"), ("actor_id", None),
        ("commit", None)]
    for source, key, outcome in [("x", "p", "fast_forward"), ("y", "q", "merged")]:
        old, tip = parts.json("commit", "show", "HEAD"), set_a(parts, source, 1, key)
        receipt = merge(parts, source, "main", "--as", "editor")
        assert receipt["outcome"] == outcome
        assert list(receipt["commit"].values())[:6] == [
            parts.head(), None, old["graph_manifest_version"] + 1, old["graph_commit_id"], tip,
            "editor"]
        assert brief(parts.changes()) == [f"update P {key}"]
        assert tip not in parts.run("commit", "list").stdout
        assert merge(parts, source)["outcome"] == "already_up_to_date"


def test_equal_changes_agree_and_the_merge_still_commits(parts):
    for branch in ("main", "x"):
        edit(parts, branch, 'insert P { k: "n" a: 1 } update P set { a: 1 } where k = "q"'
                            'delete P where k = "p"')
    assert parts.run("branch", "merge", "x", "--delete-branch").stdout.splitlines() == [
        "merged x into main: merged", "deleted branch x", f"commit {parts.head()}: +0 ~0 -0"]
    assert parts.json("commit", "show", "HEAD^2")["graph_branch"] == "x"


def test_a_change_that_was_undone_is_no_change(parts):
    set_a(parts, "x", 1)
    set_a(parts, "x", "null")
    set_a(parts, "main", 2)
    merge(parts, "x")
    assert rows(parts)["p"]["a"] == 2


def test_the_merge_stands_when_its_source_cannot_be_deleted(parts):
    fork(parts, "child", base="x")
    set_a(parts, "x", 1)
    receipt = merge(parts, "x", "main", "--delete-branch")
    assert receipt["branch_deleted"] is False and "child" in receipt["branch_delete_error"]
    assert rows(parts)["p"]["a"] == 1
    assert parts.run("branch", "merge", "x", "--delete-branch").stderr.startswith("warning: ")
    assert merge(parts, "y", "main", "--delete-branch")["branch_deleted"] is True


@pytest.mark.parametrize("one, other, kind, type_name, message", [
    ('insert P { k: "n" a: 1 }', 'insert P { k: "n" a: 2 }',
     "divergent_insert", "P", "divergent insert for id 'n'"),
    ('insert P { k: "p" a: 1 }', 'insert P { k: "p" b: 1 }',
     "divergent_update", "P", "divergent update for id 'p'"),
    ('delete P where k = "p"', 'insert P { k: "p" a: 1 }',
     "delete_vs_update", "P", "delete/update conflict for id 'p'"),
    ('delete P where k = "p"', 'insert Owns { from: "q", to: "p" }',
     "orphan_edge", "Owns", "dst 'p' not found in P"),
    ('delete P where k = "p"', 'insert Knows { from: "p", to: "q" }',
     "orphan_edge", "Knows", "src 'p' not found in P"),
    ('insert P { k: "p" code: "c" }', 'insert P { k: "q" code: "c" }',
     "unique_violation", "P", "@unique violation on P.code: value 'c' held by '[pq]' and '[pq]'"),
    ('insert Owns { from: "p", to: "q" }', 'insert Owns { from: "p", to: "r" }',
     "cardinality_violation", "Owns",
     "@card violation on edge Owns: source 'p' has 2 edges (max 1)"),
    ('delete Needs where to = "q"', 'delete Needs where to = "r"',
     "cardinality_violation", "Needs",
     "@card violation on edge Needs: source 's' has 0 edges (min 1)"),
])
def test_a_swallowed_conflict_happens_in_neither_direction(parts, one, other, kind, type_name,
                                                           message):
    heads = edit(parts, "x", one), edit(parts, "y", other)
    for source, target in ("xy", "yx"):
        body = merge(parts, source, target, "--delete-branch", code=5)
        assert (body["status"], body["code"]) == (409, "conflict")
        [conflict] = body["merge_conflicts"]
        assert (conflict["kind"], conflict["type_name"]) == (kind, type_name)
        assert fnmatch(conflict["message"], message)
        assert conflict["entity_kind"] == ("node" if type_name == "P" else "edge")
        assert ("entity_id" in conflict) == (kind != "cardinality_violation")
    assert (parts.head("x"), parts.head("y")) == heads


def test_every_conflict_is_in_the_message(parts):
    for branch, value in [("main", 1), ("x", 2)]:
        edit(parts, branch, f'update P set {{ a: {value} }} where k <= "q"')
    assert merge(parts, "x", code=5)["error"] == "merge conflicts: " + "; ".join(
        f"node type 'P', entity id '{id}' (divergent_update): divergent update for id '{id}'"
        for id in "pq")


def test_unstable_edge_identity_does_not_come_from_two_branches(parts):
    for branch in "xy":
        edit(parts, branch, 'insert Knows { from: "p", to: "q" }')
        merge(parts, branch)
    assert list(rows(parts, "--type", "Knows")) == ['["p","q"]']


def test_the_wrong_merge_base_does_not_undo_an_undo_after_a_criss_cross(parts):
    set_a(parts, "x", 1, "p")
    set_a(parts, "y", 1, "q")
    fork(parts, "old-x", base="x")
    merge(parts, "y", "x")
    merge(parts, "old-x", "y")
    set_a(parts, "x", "null", "p")
    for source, target in ("xy", "yx"):
        [conflict] = merge(parts, source, target, code=5)["merge_conflicts"]
        assert conflict["entity_id"] == "p"
    set_a(parts, "y", "null", "p")
    set_a(parts, "y", 7, "r")
    merge(parts, "y", "x")
    assert [rows(parts, "--branch", "x")[key]["a"] for key in "pqr"] == [None, 1, 7]


@pytest.mark.parametrize("flags", [[], ["--delete-branch"]])
def test_the_wrong_merge_base_is_not_taken_through_a_third_branch(parts, flags):
    set_a(parts, "x", 1)
    merge(parts, "x", "y")
    merge(parts, "y", "main", *flags)
    set_a(parts, "x", 2)
    assert merge(parts, "x")["outcome"] == "merged"
    assert rows(parts)["p"]["a"] == 2


def test_no_way_back_is_not_the_end_for_a_sub_branch(market):
    fork(market, "feature")
    rate(market, "mill", 1, "--branch", "feature")
    fork(market, "detail", base="feature")
    rate(market, "mill", 2, "--branch", "detail")
    market.load([shop("inn")], "--branch", "feature")
    merge(market, "feature")
    merge(market, "detail")
    assert merge(market, "main", "detail")["outcome"] == "fast_forward"
    assert market.export("--branch", "detail") == market.export()
    assert rows(market)["mill"]["rating"] == 2 and "inn" in rows(market)


def test_a_constraint_sees_only_its_own_branch(parts):
    edit(parts, "x", 'insert P { k: "p" code: "c" } insert Owns { from: "p", to: "q" }')
    edit(parts, "main", 'insert P { k: "q" code: "c" } insert P { k: "late" }')
    assert parts.mutate('delete P where k = "p"', "--branch", "y")["affected_edges"] == 0
    assert "dst 'late' not found" in refused(
        parts, "mutate", "-e", 'insert Knows { from: "p", to: "late" }', "--branch", "x")


def test_deleting_unmerged_work_prints_the_command_that_restores_it(parts):
    head = set_a(parts, "x", 1)
    *_, command = parts.run("branch", "delete", "x").stdout.splitlines()
    parts.run(*shlex.split(command)[1:])
    assert parts.head("x") == head
    merge(parts, "x")
    assert parts.run("branch", "delete", "x").stdout == "deleted branch x\n"
    assert parts.json("branch", "delete", "y")["head"] == parts.head("main~1")


def test_a_revert_takes_several_ids_and_each_must_match(parts):
    edit(parts, "main", 'update P set { a: 1 } where k != "s"')
    assert "'s'" in refused(parts, "commit", "revert", "HEAD", "--id", "p", "--id", "s")
    parts.run("commit", "revert", "HEAD", "--id", "p", "--id", "r")
    assert brief(parts.changes()) == ["update P p", "update P r"]
