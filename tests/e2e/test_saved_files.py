"""Files as editors, exporters and other systems save them: the same graph, or the cause."""

import gzip
import json
import re

import pytest
from outcomes import refused, rows
from support import MARKET, SCHEMA, Graph, json_lines, shop

DATA = (MARKET / "week-1.jsonl").read_text()
QUERY = '// Opens a shop.\nquery open($name: String) {\n  insert Shop { name: $name }\n}\n'
HARMLESS = {
    "byte order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "both": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last newline": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\r\n\n"),
    "padding": lambda text: "\t " + text.replace("\n", " \t\n  "),
    "comments": lambda text: "\ufeff// Магазины 店\n" + text + "  // the end",
}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("loaded"))
    graph.load(DATA)
    return graph


def saved(graph, content, name="saved file"):
    (graph.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize("save", HARMLESS.values(), ids=HARMLESS)
def test_the_same_graph(loaded, tmp_path, save):
    graph = Graph(tmp_path, None)
    graph.run("init", "--schema", saved(graph, save(SCHEMA)), graph.path)
    assert graph.apply_schema(SCHEMA)["steps"] == []
    graph.run("load", "--mode", "append", "--data", saved(graph, save(DATA)))
    assert graph.export() == loaded.export()
    graph.run("mutate", "--query", saved(graph, save(QUERY)), "--params-file",
              saved(graph, '\ufeff{"name": "inn"}\r\n', "params"))
    assert "inn" in rows(graph)


@pytest.mark.parametrize("content, cause", [
    (DATA.encode("utf-16"), "UTF-8"),
    (DATA.encode("utf-16-le"), "UTF-8"),
    (DATA.replace("kiosk", "café").encode("cp1252"), "line 3.*UTF-8"),
    (gzip.compress(DATA.encode()), "UTF-8|gzip"),
    (json.dumps(json_lines(DATA)), "array"),
    (json.dumps(json_lines(DATA), indent=2), "array"),
    ("\n".join(json.dumps(line, indent=2) for line in json_lines(DATA)), "several lines"),
    (DATA.replace("\n", ",\n"), "line 1"),
    (DATA.replace('"', "'"), "line 1.*JSON"),
    ("name,rating\nmill,4\n", "line 1.*JSON"),
], ids=["utf-16", "utf-16 unmarked", "cp1252", "gzip", "array", "indented array", "indented",
        "commas", "single quotes", "csv"])
def test_data_that_is_not_json_lines_gets_its_cause(loaded, content, cause):
    assert re.search(cause, refused(loaded, "load", "--mode", "overwrite", "--data",
                                    saved(loaded, content)))


@pytest.mark.parametrize("content, cause", [
    (SCHEMA.encode("utf-16"), "UTF-8"),
    (SCHEMA.replace("small", "petité").encode("cp1252"), "UTF-8"),
    (SCHEMA.replace("->", "→"), ":9:21.*→"),
    (SCHEMA.replace("rating: ", "rating:\u00a0"), ":4:10"),
    (SCHEMA.replace("Date?", "Date? @description(“x”)"), ":5:30.*“"),
    (SCHEMA.replace("\n", "\r\n").replace("Date", "date"), ":5:11"),
], ids=["utf-16", "cp1252", "arrow", "no-break space", "curly quotes", "crlf"])
def test_a_schema_that_cannot_be_read_gets_its_cause(tmp_path, content, cause):
    graph = Graph(tmp_path, None)
    done = graph.run("init", "--schema", saved(graph, content), graph.path, code=1)
    assert re.search(cause, done.stderr) and not graph.path.exists()


def test_a_comment_ended_by_a_lone_carriage_return_swallows_nothing(tmp_path):
    graph = Graph(tmp_path, None)
    graph.run("init", "--schema", saved(graph, SCHEMA.replace("\n", "\r")), graph.path)
    assert graph.apply_schema(SCHEMA)["steps"] == []
    data = saved(graph, ("// week 1\n" + DATA).replace("\n", "\r"))
    done = graph.run("load", "--mode", "overwrite", "--data", data, code=None)
    assert (done.returncode, len(graph.export())) in [(0, 5), (1, 0)]


def test_other_scripts_are_kept_as_they_are(graph):
    names = ["пекарня", "مخبز", "パン屋", "caf\u00e9", "cafe\u0301", "a\u2028b", "a\x85b", " a ",
             "a\ufeff", "http://a//b"]
    text = "".join(json.dumps(shop(name), ensure_ascii=False) + "\n" for name in names)
    graph.run("load", "--mode", "append", "--data", saved(graph, text))
    assert list(rows(graph)) == sorted(names)


@pytest.mark.parametrize("name, value", [
    ("opened", "01/04/1998"), ("opened", "1.4.1998"), ("opened", "April 1, 1998"),
    ("opened", "98-04-01"), ("opened", "1998"), ("opened", 19980401), ("opened", 891388800),
    ("opened", ""), ("rating", "4"), ("rating", "4,0"), ("rating", "N/A"), ("rating", "")])
def test_an_ambiguous_spelling_is_shown_and_never_guessed(loaded, name, value):
    data = saved(loaded, json.dumps(shop("mill", **{name: value})))
    error = refused(loaded, "load", "--mode", "merge", "--data", data)
    assert f"line 1: Shop.{name}: expected" in error and json.dumps(value) in error


def test_times_as_other_systems_write_them(tmp_path):
    graph = Graph(tmp_path, "node A { t: DateTime }")
    spellings = ["2024-02-09 11:00:00+01", "2024-02-09T10:00:00.0000000Z", "2024-02-09T10:00",
                 "2024-02-09 10:00:00.000000 UTC", "2024-02-09 05:00:00 -0500"]
    graph.load([{"type": "A", "id": text, "data": {"t": text}} for text in spellings])
    assert list(rows(graph).values()) == [{"t": "2024-02-09T10:00:00Z"}] * len(spellings)
