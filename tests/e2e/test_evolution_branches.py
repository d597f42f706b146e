"""Schemas that change while branches are open, and merges across them."""

import pytest
from outcomes import brief, committed, fork, merge, poll, refused, rows
from support import Graph

BIG = 2**53 + 1


def schema(members="a: I64? b: I32?", more="node Other { k: String @key v: I32? }"):
    return f"node P {{ k: String @key {members} }} {more}"


@pytest.fixture
def graph(tmp_path):
    graph = Graph(tmp_path, schema())
    graph.mutate('insert P { k: "p", a: 1, b: 1 } insert P { k: "q" } insert Other { k: "o" }')
    fork(graph, "old", "new")
    return graph


def edit(graph, branch, statements):
    return committed(graph.mutate(statements, "--branch", branch))


def change(graph, source, branch="new"):
    return committed(graph.apply_schema(source, "--branch", branch))


def test_only_a_branch_with_the_newest_schema_may_change_it(graph):
    change(graph, schema("a: I64? b: I32? c: Bool?"))
    assert "c" not in rows(graph)["p"]
    text = refused(graph, "schema", "apply", "--schema", "-", input=schema(""))
    assert "branch 'new' has a newer one" in text and "branch merge new --into main" in text
    merge(graph, "new")
    change(graph, schema(""), "main")
    refused(graph, "schema", "apply", "--schema", "-", "--branch", "new", input=schema())


@pytest.mark.parametrize("source, target, kinds, changed", [
    ("new", "old", ["rename_property", "change_property_type"], "update P p"),
    ("old", "new", [], "update P q")])
def test_a_merge_takes_the_newer_schema_and_converts(graph, source, target, kinds, changed):
    newer = schema('z: String? @rename_from("a") b: I32?')
    change(graph, newer)
    edit(graph, "new", 'update P set { z: "one" } where k = "p" insert P { k: "n", z: "3" }')
    edit(graph, "old", 'update P set { a: 2 } where k = "q" insert P { k: "n", a: 3 }')
    merge(graph, source, target)
    assert graph.json("schema", "show", "--branch", target) == {"schema_source": newer}
    assert [row["z"] for row in rows(graph, "--branch", target, "--type", "P").values()] == [
        "3", "one", "2"]
    block = graph.json("commit", "changes", target, "--schema-changes")
    assert [step["kind"] for step in block.get("schema_changes", [])] == kinds
    assert brief(block["changes"]) == [changed]
    graph.run("commit", "changes", target, code=5 if kinds else 0)


@pytest.mark.parametrize("members, statement, kind", [
    ("a: I64? @unique b: I32?", 'insert P { k: "n", a: 1 }', "unique_violation"),
    ("a: I64? b: I32? @range(b, ..5)", 'insert P { k: "n", b: 6 }', "value_constraint_violation"),
    ("a: I64 b: I32?", 'insert P { k: "n" }', "value_constraint_violation")])
def test_the_other_side_must_fit_the_newer_schema(graph, members, statement, kind):
    edit(graph, "new", 'delete P where k = "q"')
    change(graph, schema(members))
    edit(graph, "old", statement)
    for source, target in (("old", "new"), ("new", "old")):
        body = merge(graph, source, target, "--resolve", "theirs", code=5)
        assert [conflict["kind"] for conflict in body["merge_conflicts"]] == [kind]


@pytest.mark.parametrize("source, statement, id", [
    (schema("a: I64?"), 'update P set { b: 2 } where k = "p"', "p"),
    (schema("a: I64?"), 'update P set { b: null } where k = "p"', "p"),
    (schema("a: I64?"), 'insert P { k: "n", b: 2 }', "n"),
    (schema(more=""), 'update Other set { v: 2 } where k = "o"', "o"),
    (schema(more=""), 'insert Other { k: "n" }', "n"),
    (schema(more="node Other { k: String @key v: Date? }"), 'insert Other { k: "o", v: 2 }', "o"),
])
def test_an_edit_of_what_was_dropped_conflicts_and_cannot_win(graph, source, statement, id):
    change(graph, source)
    edit(graph, "old", statement + ' update P set { a: 7 } where k = "q"')
    fork(graph, "copy", base="old")
    for source, target, editor, dropper in (("new", "copy", "ours", "theirs"),
                                            ("old", "new", "theirs", "ours")):
        for flags in ([], ["--by-property"], ["--resolve", editor]):
            [conflict] = merge(graph, source, target, *flags, code=5)["merge_conflicts"]
            assert conflict["entity_id"] == id and f"--resolve {dropper}" in conflict["message"]
        merge(graph, source, target, "--resolve", dropper)
    assert graph.export("--branch", "copy") == graph.export("--branch", "new")
    assert rows(graph, "--branch", "new")["q"]["a"] == 7


def test_other_edits_and_deletes_do_not_conflict_with_a_drop(graph):
    change(graph, schema("a: I64?", more=""))
    edit(graph, "old", 'update P set { a: 2 } where k = "p" delete Other where k = "o"')
    merge(graph, "old", "new")
    assert rows(graph, "--branch", "new") == {"p": {"a": 2, "k": "p"}, "q": {"a": None, "k": "q"}}


def test_a_merge_never_rounds(graph):
    change(graph, schema("a: F64? b: I32?"))
    edit(graph, "old", f'update P set {{ a: {BIG} }} where k = "q"')
    for source, target in (("old", "new"), ("new", "old")):
        text = refused(graph, "branch", "merge", source, "--into", target)
        assert f"{BIG} would be rounded" in text


def test_a_value_that_only_the_merge_base_still_has_stops_no_merge(graph):
    edit(graph, "old", f'update P set {{ a: {BIG} }} where k = "q"')
    merge(graph, "old", "new")
    edit(graph, "new", 'update P set { a: 2 } where k = "q"')
    change(graph, schema("a: F64? b: I32?"))
    edit(graph, "old", 'update P set { a: 2, b: 3 } where k = "q"')
    [conflict] = merge(graph, "old", "new", code=5)["merge_conflicts"]
    assert conflict["entity_id"] == "q"
    merge(graph, "old", "new", "--by-property")
    assert rows(graph, "--branch", "new")["q"] == {"a": 2.0, "b": 3, "k": "q"}


@pytest.mark.parametrize("old, value, later", [
    ("Date", '"1970-01-02"', ["String"]), ("I64", 10**18, ["F64", "String"])])
def test_a_merge_changes_no_id(tmp_path, old, value, later):
    graph = Graph(tmp_path, f"node A {{ p: {old} @key }}")
    fork(graph, "new")
    for type in later:
        change(graph, f"node A {{ p: {type} @key }}")
    graph.load(f'{{"type":"A","data":{{"p":{value}}}}}')
    for source, target in (("main", "new"), ("new", "main")):
        assert "an id cannot change" in merge(graph, source, target, code=5)["error"]


def test_a_name_that_another_branch_gives_away_changes_no_feed_before_the_merge(graph):
    def names(first, second):
        return (f"node {first} {{ k: String @key a: I64? b: I32? }}"
                f"node {second} {{ k: String @key v: I32? }}")

    cursor = poll(graph, "--type", "P")["cursor"]
    change(graph, names('Q @rename_from("P")', "Other"))
    change(graph, names("Q", 'P @rename_from("Other")'))
    change(graph, names("Q", 'Other @rename_from("P")'))
    edit(graph, "main", 'update Other set { v: 1 } where k = "o"')
    page = poll(graph, "--cursor", cursor, "--type", "P")
    assert [block["changes"] for block in page["blocks"]] == [[]]
    # No net step shows that the name now selects the other type too.
    merge(graph, "new")
    for flags in ([], ["--schema-changes"]):
        poll(graph, "--cursor", page["cursor"], "--type", "P", *flags, code=5)
    assert len(poll(graph, "--start", "after:HEAD~1", "--schema-changes")["blocks"]) == 1


def test_a_conversion_on_another_branch_stops_no_alert(graph):
    change(graph, schema("a: F64? b: I32?"))
    edit(graph, "main", f'update P set {{ a: {BIG} }} where k = "q"')
    [block] = poll(graph, "--start", "after:HEAD~1", "--where", "a > 5")["blocks"]
    assert brief(block["changes"]) == ["update P q"]
    assert graph.changes("HEAD", "--where", f"a = {BIG}") == block["changes"]
    assert graph.json("diff", "HEAD~1", "--where", f"a = {BIG}")["changes"] == block["changes"]


def test_schemas_that_have_parted_are_neither_merged_compared_nor_reverted(graph):
    change(graph, schema("a: I64? b: I32? c: Bool?"))
    lost = edit(graph, "new", 'update P set { c: true } where k = "p"')
    graph.run("branch", "delete", "new")
    change(graph, schema("a: I64? b: I32? d: String?"), "main")
    graph.run("branch", "create", "found", "--from-commit", lost)
    for command in (("branch", "merge", "found"), ("diff", lost, "--schema-changes"),
                    ("commit", "revert", lost)):
        assert "neither descends from the other" in refused(graph, *command, code=5)
    assert rows(graph, "--at", lost)["p"] == {"a": 1, "b": 1, "c": True, "k": "p"}
    assert rows(graph)["p"] == {"a": 1, "b": 1, "d": None, "k": "p"}


def test_a_hard_drop_needs_main_alone_and_no_tags(graph):
    graph.run("tag", "create", "v1")
    graph.apply_schema(schema("a: I64? b: I32? c: Bool?"), "--allow-data-loss")
    drop = ("schema", "apply", "--schema", "-", "--allow-data-loss")
    for blocker in (("branch", "new"), ("branch", "old"), ("tag", "v1")):
        assert "{} '{}'".format(*blocker) in refused(graph, *drop, input=schema())
        graph.run(blocker[0], "delete", blocker[1])
    graph.run(*drop, input=schema())
