"""What `init` takes as a schema, and what each declaration then enforces."""

import re

import pytest
from outcomes import refused_load, rows
from support import Graph, run

NODE = "node A { k: String @key }\n"


def node(**data):
    return {"type": "A", "data": data}


def edge(source, target, id=None, **data):
    return {"edge": "E", "from": source, "to": target, "data": data, **({"id": id} if id else {})}


@pytest.mark.parametrize("source", [
    "node A{}",
    "edge E:A->A node A{k:String@key n:I32?}",
    "/* a */ node /* b // */ A // c /*\n { k /**/ : String }",
    "node A { a: String b: Bool c: I32 d: I64 e: U32 f: U64 g: F32 h: F64 i: Date j: DateTime\n"
    "  k: Blob l: [Date]? m: Vector(3)? n: enum(a-b, 1st, X_y)? }",
    "node A { id: String @key }",
    "node A { node: String edge: String type: String interface: I32 implements: I32 _x: I32 }",
    "node A { src: String dst: String from: String to: String }",
    "node A { a: String b: I32 @key(a, b) @unique(b) @index(a, b) }",
    "node A { v: Vector(2) @index }",
    "node A { n: F64 @range(n, -1.5..2.5) m: I32 @range(m, 0..) o: U64 @range(o, ..9) }",
    'node A { s: String @check(s, "^\\\\pL+\\t\\"$") }',
    'node A { s: String v: Vector(2)? @embed("s") w: Vector(2)? @embed("s", model="m") }',
    'node A @description("d") @instruction("i") { s: String @description("d") }',
    'node A @owner("x") @tier(2) @flag { s: String @pii @ttl(1.5, unit="d") @on(true) @k(name) }',
    'node A @rename_from("Gone") { s: String @rename_from("gone") }',
    "interface I { a: I32 } interface J { b: I32 } node A implements I, J { a: I32 }",
    NODE + "edge A: A -> A",
    NODE + 'edge E: A -> A @card(0..) @description("d") {}',
    NODE + "edge E: A -> A { p: I32 @key(@src, @dst, p) }",
    NODE + "edge E: A -> A { p: I32 @unique(@src, p) @unique(dst) @index(src, @dst) }",
])
def test_accepted_and_shown_as_written(tmp_path, source):
    assert Graph(tmp_path, source).run("schema", "show").stdout == source + "\n"


@pytest.mark.parametrize("line", [
    "node b {}",
    "node B { Name: String }",
    "node B { a: String, b: String }",
    "node B { a: Text }",
    "node B { a: String",
    "node B",
    "/* open",
    "/* a /* b */ c */",
    "node A {}",
    "interface I {} interface I {}",
    "edge E: A -> A edge E: A -> A",
    "edge Likes: A -> A edge LIKES: A -> A",
    "edge E: A -> Missing",
    "interface I {} edge E: I -> A",
    "node B { a: I32 a: I32 }",
    "node B { a: enum(x, x) }",
    "node B { a: enum() }",
    "node B { a: [Blob] }",
    "node B { a: [[I32]] }",
    "node B { a: Vector(0) }",
    "node B { a: Vector(99999999999999999999) }",
    "node B { _id: I32 }",
    "edge E: A -> A { _from: I32 }",
    "edge E: A -> A { _to: I32 }",
    "edge E: A -> A { src: I32 }",
    "edge E: A -> A { dst: I32 }",
    "node B { a: I32 @key b: I32 @key }",
    "node B { a: I32 @key b: I32 @key(b) }",
    "node B { a: I32? @key }",
    "node B { a: I32? @key(a) }",
    "node B { a: I32 @key(b) }",
    *[f"node B @{note} {{ a: I32 }}" for note in ("key", "unique", "index")],
    *[f"node B {{ a: {kind} @{note} }}" for kind in ("[I32]", "Blob")
      for note in ("key", "unique", "index", "key(a)", "unique(a)")],
    *[f"node B {{ a: Vector(2) @{note} }}" for note in ("key", "unique", "key(a)", "unique(a)")],
    "node B { a: I32 @unique(src) }",
    "node B { a: I32 @index(b) }",
    "edge E: A -> A { p: I32 @key }",
    "edge E: A -> A { p: I32 @key(@src, p) }",
    "node B { a: String @range(a, 1..2) }",
    "node B { a: [I32] @range(a, 1..2) }",
    "node B { a: I32 @range(a, ..) }",
    "node B { a: I32 @range(b, 1..2) }",
    "edge E: A -> A { p: I32 @range(p, 1..2) }",
    'node B { a: I32 @check(a, "x") }',
    'node B { a: [String] @check(a, "x") }',
    'node B { a: String @check(a, "(") }',
    'node B { a: String @check(a, "\\d") }',
    'edge E: A -> A { p: String @check(p, "x") }',
    *[f"edge E: A -> A @card({limits})" for limits in ("2..1", "1", "..2", "-1..2", "many")],
    'node B { s: String a: I32 @embed("s") }',
    'node B { s: I32 a: Vector(2) @embed("s") }',
    'node B { a: Vector(2) @embed("s") }',
    'edge E: A -> A { s: String v: Vector(2) @embed("s") }',
    'node B @description(" ") {}',
    "node B @description {}",
    'node B @description("a") @description("b") {}',
    'node B { a: I32 @instruction("a") }',
    "node B implements Missing {}",
    "interface I { a: I32 } node B implements I { a: I64 }",
    "interface I { a: I32 } node B implements I { a: I32? }",
])
def test_refused_with_its_place(tmp_path, line):
    (tmp_path / "bad.pg").write_text(NODE + line)
    done = run("init", "--schema", "bad.pg", "new.omni", cwd=tmp_path, code=1)
    assert re.match(r"error: .*bad\.pg:2:\d+", done.stderr), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pg"]


def test_an_error_points_at_the_word(tmp_path):
    (tmp_path / "bad.pg").write_text("// first\nnode A {\n  size: Huge\n}\n")
    assert "bad.pg:3:9" in run("init", "--schema", "bad.pg", "x", cwd=tmp_path, code=1).stderr


@pytest.mark.parametrize("members, good, bad, message", [
    ("n: I32? @range(n, 1..5)", [1, 5, None], 6, "@range violation on A.n: value 6 > max 5"),
    ("n: I32? @range(n, -1..)", [-1, 99], -2, "@range violation on A.n: value -2 < min -1"),
    ("n: I32? @range(n, ..5)", [-9, 5], 6, "value 6 > max 5"),
    ("n: F64? @range(n, 0.5..1.5)", [0.5, 1.5], 1.75, "value 1.75 > max 1.5"),
    ("n: F32? @range(n, 0..0.1)", [0.1], 0.2, "value 0.2 > max 0.1"),
    ("n: I64? @range(n, ..9007199254740992)", [2**53], 2**53 + 1, "value 9007199254740993 > max"),
    ('n: String? @check(n, "b+")', ["abc", None], "x",
     "@check violation on A.n: value 'x' does not match pattern 'b+'"),
    ('n: String? @check(n, "^\\\\w+$")', ["a_1"], "é", "@check violation"),
    ('n: String? @check(n, "^\\\\pL+$")', ["é", "店"], "1", "@check violation"),
    ("n: enum(small, big)?", ["big", None], "Big",
     "invalid enum value 'Big' for A.n (expected: big, small)"),
    ("n: String? @unique", ["x", None, None], "x",
     "@unique violation on A.n: value 'x' held by '0' and 'bad'"),
])
def test_a_property_rule(tmp_path, members, good, bad, message):
    graph = Graph(tmp_path, f"node A {{ k: String @key {members} }}")
    graph.load([node(k=str(index), n=value) for index, value in enumerate(good)])
    assert message in refused_load(graph, [node(k="bad", n=bad)])


def test_a_unique_tuple_with_a_null_is_exempt(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key a: I32 b: I32? @unique(a, b) }")
    graph.load([node(k="p", a=1), node(k="q", a=1), node(k="r", a=1, b=1), node(k="s", a=2, b=1)])
    assert "@unique violation" in refused_load(graph, [node(k="t", a=1, b=1)])


def test_unique_values_may_be_swapped_in_one_commit(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key n: I32 @unique }")
    graph.load([node(k="p", n=1), node(k="q", n=2)])
    graph.load([node(k="p", n=2), node(k="q", n=1)])
    assert [row["n"] for row in rows(graph).values()] == [2, 1]


def test_cardinality_binds_only_sources_that_gain_or_lose_an_edge(tmp_path):
    graph = Graph(tmp_path, NODE + "edge E: A -> A @card(1..2)")
    graph.load([node(k=k) for k in "abc"])
    graph.load([edge("a", "b", "1"), edge("a", "c", "2"), edge("b", "c", "3")])
    assert ("@card violation on edge E: source 'a' has 3 edges (max 2)"
            in refused_load(graph, [edge("a", "a")]))
    assert "source 'b' has 0 edges (min 1)" in refused_load(graph, [edge("c", "a", "3")])
    assert "source 'b' has 0 edges" in graph.mutate('delete A where k = "c"', code=1)["error"]
    graph.mutate('delete A where k = "b"')
    graph.load([edge("c", "a", "4")], mode="overwrite")
    assert list(rows(graph, "--type", "E")) == ["4"]


def test_an_interface_lends_its_properties_and_their_notes(tmp_path):
    graph = Graph(tmp_path, """
        node A implements Named { n: I32? }
        node B implements Named { code: String }
        interface Named { k: String @key code: String @unique }""")
    graph.load([node(k="p", code="x")])
    assert rows(graph) == {"p": {"code": "x", "k": "p", "n": None}}
    assert "@unique violation on A.code" in refused_load(graph, [node(k="q", code="x")])
    graph.load([{"type": "B", "data": {"k": k, "code": "x"}} for k in "pq"])
    assert list(rows(graph, "--type", "B")) == ["p", "q"]
