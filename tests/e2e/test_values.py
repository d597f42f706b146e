"""Every value type on its way in and out, and the ids that keys give."""

import json

import pytest
from outcomes import ULID, brief, refused_load, rows
from support import Graph

TYPES = {
    "text": "String", "flag": "Bool", "i32": "I32", "i64": "I64", "u32": "U32", "u64": "U64",
    "f32": "F32", "f64": "F64", "day": "Date", "time": "DateTime", "blob": "Blob",
    "vector": "Vector(2)", "texts": "[String]", "days": "[Date]", "f32s": "[F32]",
    "size": "enum(big, small)",
}
SCHEMA = "node V { k: String @key " + " ".join(f"{n}: {t}?" for n, t in TYPES.items()) + " }"


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    return Graph(tmp_path_factory.mktemp("values"), SCHEMA)


def line(name, text, key="k"):
    return f'{{"type":"V","data":{{"k":"{key}","{name}":{text}}}}}\n'


SPELLINGS = {
    "text": [('"\\u00e9\\/\\ud83d\\ude00"', '"é/😀"'), ('""', '""'), ('"null"', '"null"'),
             ('"\\u0000\\u001F\\u007f\\u2028"', '"\\u0000\\u001f\x7f\u2028"'),
             ('"\\u0022\\u005c\\u000a\\u0009"', '"\\"\\\\\\n\\t"')],
    "flag": [("true", "true"), ("false", "false"), ("null", "null")],
    "i32": [("-2147483648", "-2147483648"), ("2147483647", "2147483647"), ("7.0", "7"),
            ("7e0", "7"), ("1.2e2", "120"), ("-0", "0")],
    "i64": [("-9223372036854775808",) * 2, ("9223372036854775807",) * 2,
            ("9007199254740992.0", "9007199254740992")],
    "u32": [("4294967295",) * 2, ("0", "0")],
    "u64": [("18446744073709551615",) * 2],
    "f64": [("7", "7.0"), ("1.50", "1.5"), ("1e-5", "0.00001"), ("0.000001", "1e-6"),
            ("15e19", "1.5e+20"), ("1e16", "1e+16"), ("1e15", "1000000000000000.0"),
            ("-0.0", "-0.0"), ("0.30000000000000004",) * 2, ("5e-324",) * 2,
            ("100000000000000000000000", "1e+23"), ("1.7976931348623157E308",
                                                    "1.7976931348623157e+308")],
    "f32": [("0.1", "0.1"), ("0.10000000149", "0.1"), ("16777217", "16777216.0"),
            ("3.4028235e38", "3.4028235e+38")],
    "day": [(text, '"2024-02-09"') for text in (
        '"2024-02-09"', '"2024-2-9"', '"20240209"', "19762", '"2024-02-09T23:59:59Z"',
        '"2024-02-10T01:00:00+02:00"')]
    + [("-1", '"1969-12-31"'), ('"0000-01-01"',) * 2, ('"9999-12-31"',) * 2,
       ('"1969-12-31T23:00:00Z"', '"1969-12-31"')],
    "time": [(text, '"2024-02-09T10:00:00Z"') for text in (
        "1707472800000", '"2024-02-09T10:00:00"', '"2024-02-09 10:00:00 UTC"',
        '"2024-02-09t10:00:00z"', '"2024-02-09T10:00:00utc"', '"2024-02-09T10:00:00.0004Z"',
        '"2024-02-09T15:30:00+05:30"', '"2024-02-09T04:30:00 -0530"', '"2024-02-09 12:00:00+02"')]
    + [('"2024-02-09"', '"2024-02-09T00:00:00Z"'), ("-1", '"1969-12-31T23:59:59.999Z"'),
       ('"2024-02-09T10:00:00.5Z"', '"2024-02-09T10:00:00.500Z"'),
       ('"9999-12-31T23:59:59.999999999Z"', '"9999-12-31T23:59:59.999Z"')],
    "blob": [('"base64:+/8="',) * 2, ('"base64:"',) * 2],
    "vector": [("[1, 0.1]", "[1.0,0.1]")],
    "texts": [("[]", "[]"), ('[ "a" , "" ]', '["a",""]')],
    "days": [('[0, "1970-1-2"]', '["1970-01-01","1970-01-02"]')],
    "f32s": [("[0.1, 2]", "[0.1,2.0]")],
    "size": [('"b\\u0069g"', '"big"')],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_prints_in_the_one_form(values, name):
    cases = SPELLINGS[name]
    values.load("".join(line(name, given, f"{n:02}") for n, (given, _) in enumerate(cases)),
                mode="overwrite")
    exported = values.run("export").stdout
    for row, (given, printed) in zip(exported.split("\n")[:-1], cases, strict=True):
        assert f'"{name}":{printed},' in row.replace("}}", ","), given
    assert values.changes(values.load(exported, mode="overwrite")) == []


REFUSED = {
    "text": ["7", "true", '["a"]', "{}"],
    "flag": ["1", '"true"'],
    "i32": ["2147483648", "-2147483649", '"7"', "7.5", "true"],
    "i64": ["9223372036854775808", "-9223372036854775809", "9007199254740993.0", "1e18",
            "1.00000000000000000001"],
    "u32": ["-1", "4294967296"],
    "u64": ["-1", "18446744073709551616"],
    "f32": ["3.5e38", '"1"'],
    "f64": ['"1.5"', "1e999", '"NaN"'],
    "day": ['"2023-02-29"', '"2024-13-01"', '"01/02/2024"', '""', "1.5", "3000000",
            '"10000-01-01"', '"9999-12-31T23:00:00-02:00"'],
    "time": ['"2024-02-09T25:00:00Z"', '"2024-02-09 10:00:00 CET"',
             '"2024-02-09T10:00:00Zx"', "253402300800000", "true"],
    "blob": ['"aGk="', '"base64:aGk"', '"base64:-_8="', '"file:///picture.png"'],
    "vector": ["[1]", "[1,2,3]", "[1,null]", '[1,"2"]', "[1,1e39]"],
    "texts": ['"a"', "[null]", "[1]", '[["a"]]'],
    "size": ['"BIG"', "0"],
}


@pytest.mark.parametrize("name", REFUSED)
def test_each_wrong_value_is_named_with_its_line_and_property(values, name):
    cases = REFUSED[name]
    text = refused_load(values, "".join(line(name, given, n) for n, given in enumerate(cases)))
    errors = [error for error in text.splitlines() if error.startswith("error: ")]
    for number, given in enumerate(cases, 1):
        assert any(f"line {number}:" in e and f"V.{name}" in e for e in errors), (given, text)


@pytest.mark.parametrize("name, old, new", [
    ("text", "null", '""'), ("text", "null", '"null"'), ("texts", "null", "[]"),
    ("f64", "0.0", "-0.0"), ("i64", "9007199254740992", "9007199254740993"),
    ("text", '"\\u00e9"', '"e\\u0301"'), ("texts", '["a","b"]', '["b","a"]'), ("time", "0", "1"),
])
def test_values_that_look_alike_still_differ(values, name, old, new):
    values.load(line(name, old), mode="overwrite")
    assert brief(values.changes(values.load(line(name, new)))) == ["update V k"]


def test_phantom_changes_do_not_come_from_another_spelling(values):
    values.load('{"type":"V","data":{"k":"a","f64":1.5,"text":"é","time":"2024-02-09T10:00:00Z"}}\n'
                '{"type":"V","data":{"k":"b","i32":7}}\n', mode="overwrite")
    again = ('{ "data": {"text":null, "i32":7.0, "k":"b"}, "id":"b", "type":"V" }\n'
             '{"data":{"time":1707472800000,"text":"\\u00e9","f64":1.50,"k":"\\u0061"},"type":"V"}')
    for mode in ("merge", "overwrite"):
        commit = values.load(again, mode=mode)
        blocks = values.json("changes", "poll", "--start", "after:HEAD~1")["blocks"]
        assert [(b["cause"]["graph_commit_id"], b["changes"]) for b in blocks] == [(commit, [])]


def test_an_image_is_an_export_line_with_every_property_in_order(values):
    [change] = values.changes(values.load(line("flag", "true", "image")))
    assert list(change["after"]["properties"]) == sorted([*TYPES, "k"])
    assert change["after"]["properties"] == rows(values)["image"]


@pytest.mark.parametrize("members, data, id", [
    ("k: String @key", {"k": ' a"\n'}, ' a"\n'),
    ("k: I64 @key", {"k": -42}, "-42"),
    ("k: Bool @key", {"k": True}, "true"),
    ("k: Date @key", {"k": "1970-01-11"}, "10"),
    ("k: DateTime @key", {"k": "1970-01-01T00:00:01.5Z"}, "1500"),
    ("k: F64 @key", {"k": 2.0}, "2"),
    ("k: F64 @key", {"k": -0.0}, "0"),
    ("k: F64 @key", {"k": 1e21}, "1" + "0" * 21),
    ("k: F64 @key", {"k": 1e23}, "1" + "0" * 23),
    ("k: F64 @key", {"k": 1e-7}, "0.0000001"),
    ("k: F32 @key", {"k": 0.1}, "0.1"),
    ("k: enum(a, b) @key", {"k": "b"}, "b"),
    ("id: I32 @key", {"id": 5}, "5"),
    ("z: I32 a: String @key(z, a)", {"z": 1, "a": 'é"'}, '["é\\"","1"]'),
])
def test_a_key_gives_the_id(tmp_path, members, data, id):
    graph = Graph(tmp_path, f"node V {{ {members} }}")
    graph.load([{"type": "V", "data": data}])
    assert list(rows(graph)) == [id]
    assert graph.changes(graph.load([{"type": "V", "id": id, "data": data}])) == []


def test_a_keyed_edge_is_named_by_its_ends_and_then_its_other_members(tmp_path):
    graph = Graph(tmp_path, "node V {} edge E: V -> V { z: I32 a: I32 @key(z, @dst, a, @src) }")
    graph.load([{"type": "V", "id": "s"}, {"type": "V", "id": "d"},
                {"edge": "E", "from": "s", "to": "d", "data": {"z": 1, "a": 2}}])
    assert json.loads(graph.export()[0]["id"]) == ["s", "d", "2", "1"]


def test_where_a_line_gives_its_id(tmp_path):
    graph = Graph(tmp_path, "node A { n: I32? } node B { id: String }")
    graph.load([{"type": "A", "id": "top"}, {"type": "A", "data": {"id": "inner"}},
                {"type": "B", "data": {"id": "a property"}}])
    inner, top, fresh = graph.export()
    assert (inner["id"], inner["data"], top["id"]) == ("inner", {"n": None}, "top")
    assert ULID.fullmatch(fresh["id"]) and fresh["data"] == {"id": "a property"}
    assert "line 1" in refused_load(graph, [{"type": "A", "id": "x", "data": {"id": "y"}}])
    assert "empty" in refused_load(graph, [{"type": "A", "id": ""}])


def test_an_id_must_agree_with_its_key_and_is_never_empty(values):
    assert "'other'" in refused_load(values, [{"type": "V", "id": "other", "data": {"k": "k"}}])
    assert "empty" in refused_load(values, [{"type": "V", "data": {"k": ""}}])
