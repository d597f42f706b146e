"""Quoted property names and the Json type, wherever a name or a value goes."""

import csv
import io
import json

import pytest
from outcomes import brief, refused, refused_load, rows
from support import Graph, json_lines

NAMES = ["GICS Sector", "Nº", "a.b", 'say "x", \\', "where", "1", "x" * 256]
DOCUMENT = {"geo": {"lat": 1, "tags": ["a,b", None]}, 'q"': True}


def quoted(name):
    return json.dumps(name, ensure_ascii=False)


@pytest.mark.parametrize("name", NAMES, ids=lambda name: name[:12])
def test_a_quoted_name_works_wherever_a_property_is_named(tmp_path, name):
    spelled = quoted(name)
    graph = Graph(tmp_path, f'node A {{ "The key": String {spelled}: I32? other: I32? '
                            f'@key("The key") @unique({spelled}) @range({spelled}, 1..9) }}')
    graph.mutate(f'insert A {{ "The key": "x", {spelled}: 1 }} insert A {{ "The key": "y" }}')
    for value, rule in ((1, "@unique"), (10, "@range")):
        assert rule in refused_load(graph, [{"type": "A", "data": {"The key": "z", name: value}}])
    graph.mutate(f"update A set {{ {spelled}: 2 }} where {spelled} = 1")
    assert rows(graph, "--where", f"{spelled} > 1") == {
        "x": {"The key": "x", name: 2, "other": None}}
    for argument in (name, f"A.{name}", spelled, f"A.{spelled}"):
        assert graph.changes("HEAD", "--ignore", argument) == []
        assert brief(graph.changes("HEAD", "--property", argument)) == ["update A x"]
    graph.run("commit", "check", "HEAD", "--immutable", f"A.{name}", code=7)
    graph.run("commit", "check", "HEAD", "--immutable", "A.other")
    assert len(graph.json("history", "A", "x", "--property", name)["blocks"]) == 2
    graph.apply_schema(f'node A {{ "The key": String @key z: I32? @rename_from({spelled}) }}')
    assert rows(graph)["x"] == {"The key": "x", "z": 2}


@pytest.mark.parametrize("name", ['""', '"a\\tb"', '"a\u0085b"', '"_id"', quoted("é" * 129)])
def test_a_name_that_no_property_can_have(tmp_path, name):
    graph = Graph(tmp_path, "node A {}")
    assert "property name" in refused(graph, "schema", "apply", "--schema", "-",
                                      input=f"node A {{ {name}: I32? }}")


@pytest.fixture
def graph(tmp_path):
    return Graph(tmp_path, 'node A { k: String @key "my doc": Json? }')


def line(text):
    return f'{{"type":"A","data":{{"k":"x","my doc":{text}}}}}\n'


@pytest.mark.parametrize("spellings, stored", [
    (['{"b":1.0, "a":2}', '{"a":2e0,"b":1}'], '{"a":2,"b":1}'),
    (['[{"z":null,"é":[],"Z":{}}]'], '[{"Z":{},"z":null,"é":[]}]'),
    (["1" + "0" * 30 + "1"], "1" + "0" * 30 + "1"), (["0.10", "1e-1"], "0.1"),
    (["1e3", "1000.0"], "1000"), (['"\\u0041\\n"'], '"A\\n"'), (['"null"'], '"null"'),
    (["false"], "false"), (["[" * 200 + "]" * 200], "[" * 200 + "]" * 200),
], ids=lambda value: str(value)[:20])
def test_json_is_stored_in_one_spelling(graph, spellings, stored):
    graph.load(line(spellings[0]))
    assert graph.run("export").stdout.endswith(f'"my doc":{stored}}}}}\n')
    for text in [*spellings, stored]:
        assert graph.changes(graph.load(line(text))) == []


@pytest.mark.parametrize("one, other", [
    ("0.12345678901234567891", "0.12345678901234567892"), ("1e-400", "2e-400"),
    ("-1.23456789012345675e+16", "-1.23456789012345676e+16")])
def test_a_number_that_a_float_would_round_keeps_its_digits(graph, one, other):
    graph.load(line(f"[{one}]"))
    assert f'"my doc":[{one}]' in graph.run("export").stdout
    assert graph.changes(graph.load(line(f"[{one.replace('e', 'E')}]"))) == []
    assert brief(graph.changes(graph.load(line(f"[{other}]")))) == ["update A x"]


@pytest.mark.parametrize("text", ["[" * 201 + "]" * 201, '{"a":1,"a":2}', "1e999", "[1,]"],
                         ids=lambda text: text[:9])
def test_what_json_does_not_hold(graph, text):
    assert "line 1" in refused_load(graph, line(text))


def test_null_is_no_json_value(tmp_path):
    graph = Graph(tmp_path, 'node A { k: String @key "my doc": Json }')
    refused_load(graph, line("null"))


def test_json_in_mutations_filters_and_rules(graph):
    graph.mutate('insert A { k: "x", '
                 '"my doc": { geo: { tags: ["a,b", null], lat: 1.0 }, "q\\"": true } }')
    assert rows(graph)["x"]["my doc"] == DOCUMENT
    graph.mutate('query set($doc: Json) { insert A { k: "y", "my doc": $doc } }',
                 "--params", json.dumps({"doc": DOCUMENT}))
    where = '"my doc" = { "q\\"": true, geo: { lat: 1, tags: ["a,b", null] } }'
    assert list(rows(graph, "--where", where)) == ["x", "y"]
    assert graph.mutate(f'update A set {{ "my doc": 2.5 }} where {where}')["affected_nodes"] == 2
    assert len(graph.changes("HEAD", "--where", '"my doc" > 2')) == 2
    assert graph.changes("HEAD", "--where", '"my doc" = "2.5"') == []
    graph.run("commit", "check", "HEAD", "--immutable", "A.my doc", code=7)


def test_json_under_a_quoted_name_in_every_format(graph):
    def printed(format):
        return graph.run("commit", "changes", "HEAD", "--format", format).stdout

    def table(text):
        return list(csv.DictReader(io.StringIO(text)))

    graph.load(line(json.dumps(DOCUMENT)))
    properties = {"k": "x", "my doc": DOCUMENT}
    assert json.loads(printed("json"))["changes"][0]["after"]["properties"] == properties
    assert json_lines(printed("jsonl"))[0]["after"]["properties"] == properties
    assert json_lines(printed("rows"))[0]["my doc"] == DOCUMENT
    assert json.loads(printed("debezium").split("\t")[1])["after"]["my doc"] == DOCUMENT
    [cell] = [row["after"] for row in table(printed("csv")) if row["property"] == "my doc"]
    assert json.loads(cell) == DOCUMENT
    [row] = table(graph.run("export", "--type", "A", "--format", "csv").stdout)
    assert json.loads(row["my doc"]) == DOCUMENT
    assert "my doc: " + json.dumps(DOCUMENT, separators=(",", ":")) in printed("text")

    graph.load(line(json.dumps(DOCUMENT).replace('"lat": 1', '"lat": 2')))
    assert "geo.lat: 1 -> 2" in printed("text")
    for format in ("text", "markdown", "dot"):
        assert "my doc" in printed(format)
