"""Steps that depend on the data: conversions, new constraints, and what does not fit them."""

import pytest
from outcomes import brief, clean, committed, refused, rows
from support import Graph

BIG = 2**53 + 1


def holding(folder, members, *values):
    """A graph whose entities 0, 1, … have these JSON texts in `p`."""
    graph = Graph(folder, f"node A {{ {members} }}")
    graph.load("".join(f'{{"type":"A","id":"{id}","data":{{"p":{value}}}}}\n'
                       for id, value in enumerate(values)))
    return graph


def spelled(graph):
    return [line.split('"p":')[1][:-2] for line in graph.run("export").stdout.splitlines()]


def refusal(graph, source):
    return refused(graph, "schema", "apply", "--schema", "-", input=source)


@pytest.mark.parametrize("types, values, expected", [
    ("I32 I32?", "5", "5"), ("I32 I64", "-5", "-5"), ("U32 I64", "4294967295", "4294967295"),
    ("U32 U64", "5", "5"), ("F32 F64", "0.1 5", "0.1 5.0"), ("enum(a,b) String", '"a"', '"a"'),
    ("I64? F64?", f"5 -0 {2**53} {10**18} null", f"5.0 0.0 {2**53}.0 1e+18 null"),
    ("U64 String", str(2**64 - 1), f'"{2**64 - 1}"'),
    ("F64 String", "5 0.5 -0.0 1e-7 1.5e20", '"5" "0.5" "-0" "1e-7" "1.5e+20"'),
    ("Bool String", "true", '"true"'), ("Date String", "1", '"1970-01-02"'),
    ("DateTime String", "250", '"1970-01-01T00:00:00.250Z"'),
    ("[I32] [F64] [String]", "[] [1,-2]", '[] ["1","-2"]'),
    ("F64 Json", "5 0.5 1e-7", "5 0.5 1e-7"), ("I64 Json", str(BIG), str(BIG)),
    ("String Json", r'"[1,\"x\"]"', r'"[1,\"x\"]"'), ("Vector(2) Json", "[1,0.5]", "[1,0.5]"),
    ("[String] Json", '["a,b"]', '["a,b"]'), ("Date Json", "1", '"1970-01-02"'),
    ("I32 F64 Json", "5", "5"), ("I32 String Json", "5", '"5"'), ("I32 F64 String", "5", '"5"'),
])
def test_a_widening_converts_every_read_and_is_no_change(tmp_path, types, values, expected):
    first, *later = types.split()
    graph = holding(tmp_path, f"p: {first}", *values.split())
    start, before = graph.head(), graph.run("export").stdout
    for type in later:
        graph.apply_schema(f"node A {{ p: {type} }}")
    assert spelled(graph) == expected.split()
    assert graph.run("export", "--at", start).stdout == before
    assert graph.json("diff", start, "--schema-changes")["changes"] == []
    assert graph.changes(graph.load(graph.run("export").stdout)) == []
    clean(graph, 0)
    assert spelled(graph) == expected.split()


@pytest.mark.parametrize("old, value, new", [
    ("I64?", "1", "I32?"), ("I32?", "1", "U64?"), ("U64?", "1", "I64?"), ("F64?", "1", "F32?"),
    ("String?", '"1"', "I32?"), ("String?", '"a"', "enum(a)?"), ("Blob?", '"base64:aGk="', "Json?"),
    ("Json?", '"a"', "String?"), ("I32?", "1", "[I32]?"), ("Date?", "1", "DateTime?"),
])
def test_any_other_type_needs_a_property_without_values(tmp_path, old, value, new):
    graph = holding(tmp_path, f"p: {old}", value)
    held, source = graph.head(), f"node A {{ p: {new} }}"
    assert "while an entity has a value there" in refusal(graph, source)
    graph.load([{"type": "A", "id": "0"}])
    [step] = graph.apply_schema(source)["steps"]
    assert step["kind"] == "change_property_type"
    graph.run("commit", "changes", "HEAD", code=5)
    # The old value must never be read as one of the new type.
    answer = graph.json("diff", held, "--schema-changes")
    assert [step["kind"] for step in answer["schema_changes"]] == ["drop_property", "add_property"]
    assert answer["changes"] == []
    graph.run("commit", "revert", "HEAD~1")
    assert spelled(graph) == ["null"]


def test_a_value_that_would_be_rounded_is_listed_here_and_in_a_later_diff_or_revert(tmp_path):
    graph = holding(tmp_path, "p: I64?", BIG, 1, -BIG)
    held, source = graph.head(), "node A { p: F64? }"
    assert refusal(graph, source).splitlines()[:2] == [
        f"error: A.p of '0': {BIG} would be rounded as F64",
        f"error: A.p of '2': {-BIG} would be rounded as F64"]
    mended = committed(graph.mutate("update A set { p: 2 } where p != 1"))
    graph.apply_schema(source)
    assert "would be rounded" in graph.run("diff", held, "--schema-changes", code=1).stderr
    assert "would be rounded" in refused(graph, "commit", "revert", mended)
    assert graph.changes(mended)[0]["before"]["properties"] == {"p": BIG}


@pytest.mark.parametrize("old, value, new, fault", [
    ("I32", 5, "String", None), ("I32", 5, "F64", None), ("F64", 2, "String", None),
    ("Bool", True, "String", None), ("I64", 10**18, "F64", None),
    ("Date", "1970-01-02", "String", "the id of A '1' would become '1970-01-02'"),
    ("F64", 1e-7, "String", "an id cannot change"), ("I32", 5, "Json", "cannot apply"),
    ("String", "5", "I32", "for a key"),
])
def test_a_key_is_converted_only_if_its_ids_stay(tmp_path, old, value, new, fault):
    graph = Graph(tmp_path, f"node A {{ p: {old} @key }}")
    graph.load([{"type": "A", "data": {"p": value}}])
    ids, source = list(rows(graph)), f"node A {{ p: {new} @key }}"
    if fault:
        assert fault in refusal(graph, source)
        return
    graph.apply_schema(source)
    without_ids = [{"type": "A", "data": row} for row in rows(graph).values()]
    assert graph.changes(graph.load(without_ids)) == []
    assert list(rows(graph)) == ids


def test_a_unique_property_is_converted_only_without_its_constraint(tmp_path):
    graph = holding(tmp_path, "p: I32? @unique", 5)
    graph.apply_schema("node A { p: I64? @unique }")
    assert "drop that constraint first" in refusal(graph, "node A { p: String? @unique }")
    graph.apply_schema("node A { p: String? }")
    graph.apply_schema("node A { p: String? @unique }")
    assert "held by '0' and" in refused(graph, "mutate", "-e", 'insert A { p: "5" }')


@pytest.mark.parametrize("old, new, values, faults", [
    ("p: I32?", "p: I32", "1 null null", ["'1' has no value", "'2' has no value"]),
    ("p: I32?", "p: I32? @unique", "1 null 1 null 2 2", ["'0' and '2'", "'4' and '5'"]),
    ("p: I32?", "p: I32? @range(p, 1..5)", "0 1 null 6", ["0 < min 1", "6 > max 5"]),
    ("p: String?", 'p: String? @check(p, "^a")', '"ab" "ba" "c"', ["'ba' does", "'c' does"]),
])
def test_a_rule_is_added_only_if_the_data_fits(tmp_path, old, new, values, faults):
    graph = holding(tmp_path, old, *values.split())
    lines, source = graph.run("export").stdout, f"node A {{ {new} }}"
    *errors, hint = refusal(graph, source).splitlines()
    assert len(errors) == len(faults) and all(any(fault in e for e in errors) for fault in faults)
    assert hint.startswith("hint: nothing was written")
    graph.mutate('delete A where @id != ""')
    graph.apply_schema(source)
    assert graph.changes() == []
    graph.load(lines, code=1)
    graph.apply_schema(f"node A {{ {old} }}")
    assert len(graph.changes(graph.load(lines))) == len(values.split())


def test_an_error_about_a_rule_names_the_entities_that_break_it(tmp_path):
    graph = holding(tmp_path, "p: I32?", 7, 1, 7)
    text = refusal(graph, "node A { p: I32? @range(p, 1..5) }")
    assert "'0'" in text and "'2'" in text and "'1'" not in text


def test_a_cardinality_is_counted_anew_each_time_it_is_added(tmp_path):
    def source(card):
        return f"node A {{ k: String @key }} edge E: A -> A {card} {{}}"

    def edges(numbers):
        return [{"edge": "E", "id": str(n), "from": "hub", "to": "leaf"} for n in numbers]

    graph = Graph(tmp_path, source("@card(0..100)"))
    graph.load([{"type": "A", "data": {"k": k}} for k in ("hub", "leaf")] + edges(range(90)))
    graph.apply_schema(source(""))
    graph.load(edges(range(90, 110)))
    assert "'hub' has 110 edges (max 100)" in refusal(graph, source("@card(0..100)"))
    assert "'hub' has 110 edges (min 200)" in refusal(graph, source("@card(200..)"))
    graph.apply_schema(source("@card(1..111)"))
    assert brief(graph.changes(graph.load(edges([110])))) == ["insert E 110"]
    graph.load(edges([111]), code=1)
