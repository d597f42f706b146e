"""`schema plan` and `schema apply`, and what each step does to the feed."""

import pytest
from outcomes import brief, clean, committed, fork, poll, refused, rows
from support import Graph

BASE = """interface Named { k: String @key }
node A implements Named { n: I32? size: enum(m, s)? code: String? @unique note: String? @pii }
node Full { s: String? }
node Bare { s: String? v: Vector(2)? @embed("s") }
edge E: A -> A @card(0..5) { w: I32? }
"""


def filled(folder):
    graph = Graph(folder, BASE)
    graph.load([{"type": "A", "data": {"k": "a", "n": 1, "size": "s"}},
                {"type": "Full", "id": "f", "data": {"s": "private words"}},
                {"edge": "E", "id": "e", "from": "a", "to": "a", "data": {"w": 1}}])
    return graph


@pytest.fixture
def graph(tmp_path):
    return filled(tmp_path)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("shared"))


def edited(old, new):
    assert BASE.count(old) == 1
    return BASE.replace(old, new)


def plan(graph, source, *flags):
    return graph.run("schema", "plan", "--schema", "-", *flags, input=source).stdout


def added(name, scalar, list=False, enum_values=None):
    return {"type_name": "Bare", "property_name": name, "property_type": {
        "scalar": scalar, "nullable": True, "list": list, "enum_values": enum_values}}


def retyped(scalar, nullable):
    def spelled(scalar, nullable):
        return {"scalar": scalar, "nullable": nullable, "list": False, "enum_values": None}
    return {"type_name": "A", "property_name": "n", "from": spelled("I32", True),
            "to": spelled(scalar, nullable)}


RENAMED = edited("node Full", 'node Filled @rename_from("Full")')
WITHOUT_FULL = edited("node Full { s: String? }", "")
STEPS = [
    (BASE + "node New { x: I32 }", "add_type", {"name": "New"}, "add node type 'New'", False),
    (RENAMED, "rename_type", {"from": "Full", "to": "Filled"},
     "rename node type 'Full' -> 'Filled'", False),
    (WITHOUT_FULL, "drop_type", {"name": "Full", "mode": "soft"},
     "drop node type 'Full' (soft mode)", True),
    (edited("node Bare", "//"), "drop_type", {"name": "Bare", "mode": "soft"},
     "drop node type 'Bare' (soft mode)", False),
    (edited("Bare {", "Bare { p: [I32]?"), "add_property", added("p", "I32", list=True),
     "add property 'Bare.p' ([I32]?) on node 'Bare'", True),
    (edited("Bare {", "Bare { p: Vector(3)?"), "add_property", added("p", {"Vector": 3}),
     "add property 'Bare.p' (Vector(3)?) on node 'Bare'", True),
    (edited("Bare {", "Bare { p: enum(b, a)?"), "add_property",
     added("p", "String", enum_values=["a", "b"]),
     "add property 'Bare.p' (Enum(a|b)?) on node 'Bare'", True),
    (edited("n: I32?", 'm: I32? @rename_from("n")'), "rename_property",
     {"type_name": "A", "from": "n", "to": "m"}, "rename property 'A.n' -> 'A.m' on node 'A'",
     True),
    (edited("n: I32?", ""), "drop_property",
     {"type_name": "A", "property_name": "n", "mode": "soft"},
     "drop property 'A.n' of node 'A' (soft mode)", True),
    (edited("n: I32?", "n: I32? @index"), "add_constraint",
     {"type_name": "A", "constraint": {"Index": ["n"]}}, "add constraint @index(n) on node 'A'",
     False),
    (edited("n: I32?", "n: I32? @range(n, 0..)"), "add_constraint",
     {"type_name": "A", "constraint": {"Range": {"property": "n", "min": "0", "max": None}}},
     "add constraint @range(n, 0..) on node 'A'", False),
    (edited(" @unique", ""), "drop_constraint",
     {"type_name": "A", "constraint": {"Unique": ["code"]}},
     "drop constraint @unique(code) on node 'A'", False),
    (edited("n: I32?", "n: I64?"), "change_property_type", retyped("I64", True),
     "change type of property 'A.n' from I32? to I64? on node 'A'", True),
    (edited("n: I32?", "n: I32"), "change_property_type", retyped("I32", False),
     "change type of property 'A.n' from I32? to I32 on node 'A'", False),
    (edited("(m, s)", "(xl, s, m, l)"), "extend_enum",
     {"type_name": "A", "property_name": "size", "added_values": ["l", "xl"]},
     "extend enum 'A.size' (+l, +xl) on node 'A'", False),
    (edited("node Full", 'node Full @description("x")'), "update_type_metadata",
     {"name": "Full", "annotations": [{"name": "description", "value": "x"}]},
     "update metadata on node 'Full' (@description(\"x\"))", False),
    (edited("n: I32?", 'n: I32? @description("x")'), "update_property_metadata",
     {"type_name": "A", "property_name": "n",
      "annotations": [{"name": "description", "value": "x"}]},
     "update metadata on property 'A.n' of node 'A' (@description(\"x\"))", False),
]


@pytest.mark.parametrize("source, kind, fields, text, boundary", STEPS, ids=[s[3] for s in STEPS])
def test_a_step(graph, source, kind, fields, text, boundary):
    assert plan(graph, source) == f"schema plan for {graph.path}\nsupported: yes\n- {text}\n"
    receipt = graph.apply_schema(source)
    assert list(receipt.items()) == [
        ("uri", str(graph.path)), ("supported", True), ("applied", True), ("step_count", 1),
        ("graph_manifest_version", 3), ("steps", [{"kind": kind, "type_kind": "node", **fields}]),
        ("commit", graph.json("commit", "show", "HEAD"))]
    assert graph.json("schema", "get") == {"schema_source": source}
    answer = graph.json("commit", "changes", "HEAD", "--kind", "edge", code=5 if boundary else 0)
    if boundary:
        assert answer["change_diff_refusal"]["reason"] == "schema_boundary"
    else:
        assert answer["changes"] == []
    assert graph.apply_schema(source)["applied"] is False


@pytest.mark.parametrize("old, new, entity, code", [
    ("n: I32?", "n: I32? p: I32", "node:A.p", "OG-MF-103"),
    ("n: I32?", "n: U32?", "node:A.n", "OG-MF-106"),
    ("n: I32?", "n: F32?", "node:A.n", "OG-MF-106"),
    ("w: I32?", "w: [I32]?", "edge:E.w", "OG-MF-106"),
    ("(m, s)", "(m, l)", "node:A.size", "OG-MF-106"),
    ("Full { s: String? }", "Full { s: String @key }", "node:Full", None),
    ("A -> A", "A -> Full", "edge:E", None),
    ("implements Named {", "{ k: String @key", "node:A", None),
    (' @embed("s")', "", "node:Bare.v", None),
    (" @pii", "", "node:A.note", None),
    ("interface Named { k: String @key }\nnode A implements Named {", "node A { k: String @key",
     "interface:Named", None),
])
def test_an_unsupported_change_is_planned_and_never_applied(shared, old, new, entity, code):
    source = edited(old, new)
    answer = shared.json("schema", "plan", "--schema", "-", input=source)
    assert list(answer) == ["uri", "supported", "step_count", "steps"] and not answer["supported"]
    step = next(step for step in answer["steps"] if step["kind"] == "unsupported_change")
    assert step["entity"].startswith(entity) and step.get("code") == code
    tier = {None: "", "OG-MF-103": " [OG-MF-103, validated]",
            "OG-MF-106": " [OG-MF-106, destructive]"}[code]
    line = f"- unsupported change on {step['entity']}{tier}: {step['reason']}"
    assert line in plan(shared, source).splitlines()
    assert step["reason"] in refused(shared, "schema", "apply", "--schema", "-",
                                     "--allow-data-loss", input=source)


def test_a_rename_needs_its_old_name_in_the_same_kind(shared):
    for source in (BASE + 'node New @rename_from("E") {}',
                   edited("n: I32?", 'n: I32? p: I32? @rename_from("w")')):
        refused(shared, "schema", "apply", "--schema", "-", input=source)


def test_comments_and_order_are_no_change(shared):
    source = "// new\n" + "\n".join(edited("(m, s)", "(s, m)").splitlines()[::-1])
    assert shared.run("schema", "apply", "--schema", "-", input=source).stdout.splitlines() == [
        f"schema apply for {shared.path}", "supported: yes", "applied: no",
        "graph_manifest_version: 2", "no schema changes"]
    assert shared.run("schema", "show").stdout == BASE + "\n"


def test_the_order_of_steps(shared):
    source = edited("node Bare", "//") + "edge B: A -> A node Z {} node Y {} interface X {}"
    assert plan(shared, source).splitlines()[2:] == [
        "- add interface type 'X'", "- add node type 'Y'", "- add node type 'Z'",
        "- drop node type 'Bare' (soft mode)", "- add edge type 'B'"]


def test_an_open_branch_keeps_its_schema(graph):
    fork(graph, "side")
    graph.apply_schema(RENAMED)
    assert graph.json("schema", "show", "--branch", "side") == {"schema_source": BASE}
    assert list(rows(graph, "--branch", "side", "--type", "Full")) == ["f"]


def test_a_renamed_type_keeps_its_id_its_cursors_and_its_past(graph):
    [old] = graph.changes("HEAD", "--type", "Full")
    cursor = poll(graph, "--type", "Full")["cursor"]
    rename = committed(graph.apply_schema(RENAMED))
    graph.load([{"type": "Filled", "id": "f"}])
    first, second = poll(graph, "--cursor", cursor, "--type", "Full")["blocks"]
    assert list(first.items())[1:] == [
        ("renamed_types", [{"id": old["type"]["id"], "from": "Full", "to": "Filled"}]),
        ("changes", [])]
    assert second["changes"][0]["type"] == {"id": old["type"]["id"], "name": "Filled"}
    assert graph.changes("HEAD~2", "--type", "Filled") == [old]
    assert graph.run("commit", "changes", rename).stdout.endswith("\nrenamed: Full -> Filled\n")
    assert "renamed_types" not in graph.json("commit", "changes", rename, "--type", "A")


def test_edges_and_constraints_follow_a_renamed_node(graph):
    graph.mutate('update A set { code: "c" } where k = "a"')
    graph.apply_schema(edited("node A", 'node Z @rename_from("A")').replace("A -> A", "Z -> Z"))
    assert "Z.code" in refused(graph, "mutate", "-e", 'insert Z { k: "b", code: "c" }')
    graph.mutate('delete Z where k = "a"')
    assert brief(graph.changes()) == ["delete Z a", "delete E e"]


def test_a_type_dropped_and_added_again_is_new(graph):
    [old] = graph.changes("HEAD", "--type", "Full")
    graph.apply_schema(WITHOUT_FULL)
    graph.apply_schema(BASE)
    assert graph.export("--type", "Full") == []
    [new] = graph.changes(graph.load([{"type": "Full", "id": "f"}]), "--type", "Full")
    assert new["op"] == "insert" and new["type"]["id"] != old["type"]["id"]


def test_taking_a_name_that_another_type_had_is_a_boundary(graph):
    graph.apply_schema(edited("node Bare", "//"))
    graph.apply_schema(edited("node Bare", "//").replace("Full", 'Bare @rename_from("Full")'))
    graph.run("commit", "changes", "HEAD", code=5)
    assert brief(graph.changes("HEAD~2", "--type", "Bare")) == ["insert Full f"]


def test_a_property_keeps_its_value_through_a_rename_and_loses_it_in_a_drop(graph):
    loaded = graph.head()
    past = graph.changes(loaded)
    graph.apply_schema(edited("n: I32?", 'z: I32? @rename_from("n")'))
    assert rows(graph)["a"] == {"code": None, "k": "a", "note": None, "size": "s", "z": 1}
    graph.apply_schema(edited("n: I32?", ""))
    assert graph.changes(graph.load(graph.export(), mode="overwrite")) == []
    graph.apply_schema(edited("n: I32?", "z: String?"))
    assert rows(graph)["a"]["z"] is None
    assert graph.changes(loaded) == past


def test_a_composite_key_keeps_its_order_through_a_rename(tmp_path):
    graph = Graph(tmp_path, "node A { a: I32 b: I32 @key(a, b) }")
    graph.load([{"type": "A", "data": {"a": 1, "b": 2}}])
    graph.apply_schema('node A { z: I32 @rename_from("a") b: I32 @key(z, b) }')
    assert graph.changes(graph.load([{"type": "A", "data": {"z": 1, "b": 2}}])) == []


@pytest.mark.parametrize("source", [WITHOUT_FULL, edited("Full { s: String? }", "Full {}")])
def test_a_hard_drop_reclaims_the_past_and_erases_the_values(graph, source):
    assert graph.apply_schema(source, "--allow-data-loss")["steps"][0]["mode"] == "hard"
    graph.run("commit", "changes", "HEAD~1", code=6)
    graph.run("commit", "changes", "HEAD", code=5)
    assert rows(graph)["a"]["n"] == 1
    graph.run("journal", "verify")
    graph.run("optimize")
    assert b"private words" not in graph.path.read_bytes()


def test_a_reclaimed_boundary_is_a_gap(graph):
    boundary = committed(graph.apply_schema(WITHOUT_FULL))
    clean(graph, 0)
    body = graph.json("commit", "changes", boundary, code=6)
    assert body["change_feed_gap"] == {"first_unreadable_commit_id": boundary}


def test_a_commit_from_before_a_boundary_is_reverted_in_the_new_shape(graph):
    commit = committed(graph.mutate('update A set { n: 2, size: "m" } where k = "a"'))
    boundary = committed(graph.apply_schema(edited("n: I32?", "p: I32?")))
    graph.run("commit", "revert", commit)
    assert rows(graph)["a"] == {"code": None, "k": "a", "note": None, "p": None, "size": "s"}
    refused(graph, "commit", "revert", boundary, code=5)


@pytest.mark.parametrize("renames", [
    'node A { k: String @key a: I32? @rename_from("b") } node B { k: String @key }',
    'node A { k: String @key c: I32? @rename_from("a") a: I32? @rename_from("b") } '
    'node B { k: String @key }',
    'node A { k: String @key b: I32? @rename_from("a") a: I32? @rename_from("b") } '
    'node B { k: String @key }',
    'node A @rename_from("B") { k: String @key a: I32? b: I32? }'])
def test_a_rename_to_a_name_that_is_taken_is_refused(tmp_path, renames):
    graph = Graph(tmp_path, "node A { k: String @key a: I32? b: I32? } node B { k: String @key }")
    assert "that name is taken" in refused(graph, "schema", "apply", "--schema", "-", input=renames)


def test_a_rename_that_is_done_may_stay_while_its_old_name_comes_and_goes(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key old: I32? }")
    graph.mutate('insert A { k: "a", old: 1 }')
    for other in ("", "old: String?", ""):
        graph.apply_schema(f'node A {{ k: String @key new: I32? @rename_from("old") {other} }}')
    assert [one["data"] for one in graph.export()] == [{"k": "a", "new": 1}]
