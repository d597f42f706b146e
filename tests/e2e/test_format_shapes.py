"""Schema steps, quoted names and Json in each format; flat rows; and Kafka's keys."""

import csv
import io
import json

import pytest
from outcomes import poll, refused
from servers import Server
from support import Graph, json_lines

NAMES = ['a"b', "back\\", "x, y", "=sum", "Nº &amp; \u202e", 'a long name with " in its middle']
BEFORE = "node A @evolving { k: String @key a: I32? } node Plain { k: String @key }"
AFTER = BEFORE.replace("a: I32?", 'b: I32? @rename_from("a")')


def output(graph, format, *command):
    return graph.run(*(command or ("commit", "changes", "HEAD")), "--format", format,
                     encoding=None).stdout.decode()


def csv_table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def keys_of(text):
    return [line.split("\t")[0] for line in text.splitlines()]


@pytest.fixture(scope="module")
def renamed(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("renamed"), BEFORE)
    graph.apply_schema(AFTER)
    graph.mutate('insert A { k: "x", b: 1 }')
    return graph


READS = [("diff", "HEAD~2"), ("changes", "poll", "--start", "beginning")]


@pytest.mark.parametrize("command", READS)
def test_steps_stand_before_the_changes(renamed, command):
    for format in ("text", "markdown"):
        done = renamed.run(*command, "--format", format)
        assert done.stdout.index("rename property A.a -> b") < done.stdout.index("insert")
        assert done.stderr == ""
    answer = renamed.json(*command)
    block = answer.get("blocks", [answer])[0]
    assert list(block)[-2:] == ["schema_changes", "changes"]
    assert [(step["kind"], step["to"]) for step in block["schema_changes"]] == [
        ("rename_property", "b")]
    done = renamed.run(*command, "--format", "jsonl")
    assert json_lines(done.stdout)[0] == {key: block[key] for key in block if key != "changes"}
    assert done.stderr == ""


@pytest.mark.parametrize("format", ["csv", "rows", "debezium", "dot"])
def test_a_format_with_no_place_for_steps_warns(renamed, format):
    for command in READS[:1 if format == "dot" else 2]:
        done = renamed.run(*command, "--format", format)
        [warning] = done.stderr.splitlines()
        assert warning.startswith("warning: ") and warning.endswith("rename property A.a -> b")
        assert "rename" not in done.stdout


def test_a_step_is_a_change_and_marks_its_commit(renamed):
    stat = renamed.run("commit", "changes", "HEAD~1", "--stat", "--exit-code", code=7).stdout
    assert "schema: rename property A.a -> b\n" in stat
    renamed.run("commit", "changes", "HEAD~1", "--type", "Plain", "--exit-code")
    assert [line.endswith(" schema") for line in renamed.run("log").stdout.splitlines()] == [
        False, True, False]
    assert [commit.get("changes_schema") for commit in renamed.json("log")["commits"]] == [
        None, True, None]


def test_each_boundary_error_names_the_flag_that_crosses_it(tmp_path):
    graph = Graph(tmp_path, BEFORE)
    graph.mutate('insert A { k: "x" }')
    graph.apply_schema(BEFORE.replace("@key }", "@key n: I32? }"))
    for command in ("commit changes HEAD", "diff HEAD~1", "changes poll --start after:HEAD~1"):
        assert "--schema-changes" in refused(graph, *command.split(), code=5)
        assert "schema: add property Plain.n" in graph.run(*command.split(),
                                                           "--schema-changes").stdout
    assert "--schema-changes" in graph.run("changes", "poll", "--start", "beginning").stderr


def test_a_quoted_name_stays_text(tmp_path):
    declared = " ".join(f"{json.dumps(name, ensure_ascii=False)}: I32?" for name in NAMES)
    graph = Graph(tmp_path, f"node A {{ {declared} }}")
    for value in (1, 2):
        data = dict.fromkeys(NAMES, value)
        graph.load([{"type": "A", "id": "a", "data": data}])
    assert graph.export()[0]["data"] == graph.changes()[0]["after"]["properties"] == data
    assert json.loads(output(graph, "debezium").split("\t")[1])["after"] == {"_id": "a", **data}
    assert json.loads(output(graph, "rows")).items() >= data.items()
    assert json.loads(output(graph, "rows", "export")) == {"_id": "a", **data}
    assert {row[5] for row in csv_table(output(graph, "csv"))[1:]} == {*NAMES, "'=sum"} - {"=sum"}
    assert csv_table(output(graph, "csv", "export", "--raw"))[0] == ["_id", *NAMES]
    assert '\\na\\"b: 1 -> 2\\nback\\\\: 1 -> 2' in output(graph, "dot")
    for text in (output(graph, "text"), output(graph, "dot"),
                 graph.run("history", "A", "a", "--blame").stdout):
        assert "\u202e" not in text and "u202e" in text


def test_an_update_of_json_shows_the_paths_that_changed(tmp_path):
    graph = Graph(tmp_path, "node A { geo: Json? word: Json? fresh: Json? }")
    deep = json.loads("[" * 30 + "1" + "]" * 30)
    old = {"geo": {"lat": 1, "same": deep, "a.b": '",:{', "tags": [1, {"x": None}], "gone": {}},
           "word": "5"}
    new = {"geo": {"lat": 2, "same": deep, "a.b": '",:}', "tags": [1, {"x": 0}, 3]}, "word": 5,
           "fresh": {"a": 1}}
    for data in (old, new):
        graph.load([{"type": "A", "id": "a", "data": data}])
    assert output(graph, "text").split("update node A a\n")[1].splitlines() == [
        '  fresh: <null> -> {"a":1}', '  geo["a.b"]: "\\",:{" -> "\\",:}"',
        "  geo.gone: {} -> <absent>", "  geo.lat: 1 -> 2", "  geo.tags[1].x: null -> 0",
        "  geo.tags[2]: <absent> -> 3", '  word: "5" -> 5']
    assert csv_table(output(graph, "csv"))[-1][5:] == ["word", '"5"', "5"]
    text = output(graph, "json")
    assert text == json.dumps(json.loads(text), indent=2) + "\n"


def test_the_word_for_null_is_not_shown_as_null(tmp_path):
    graph = Graph(tmp_path, "node A { a: String? b: String? }")
    for data in ({"b": "<null>"}, {"a": "<null>", "b": '"<null>"'}):
        graph.load([{"type": "A", "id": "a", "data": data}])
    assert output(graph, "text").splitlines()[-2:] == [
        '  a: <null> -> "<null>"', '  b: "<null>" -> "\\"<null>\\""']
    assert 'a: "<null>"' in graph.run("history", "A", "a", "--blame").stdout
    assert '<null> -> "<null>"' in graph.run("commit", "check", "HEAD", "--immutable", "A.a",
                                             code=7).stdout


def test_a_cause_has_its_commit_s_message(market):
    assert "message" not in market.json("commit", "changes", "HEAD")["cause"]
    market.mutate('delete Shop where name = "cafe"', "-m", "Closed")
    assert poll(market, "--start", "after:HEAD~1")["blocks"][0]["cause"]["message"] == "Closed"
    assert "Closed" not in output(market, "text")


def test_rows_of_changes_are_flat_and_keep_the_user_s_names_apart(tmp_path):
    graph = Graph(tmp_path, "node A { _op: I32? _op_: I32? _x: I32? } edge E: A -> A { w: I32 }")
    node = {"type": "A", "id": "a", "data": {"_op": 1, "_op_": 2, "_x": 3}}
    first = graph.load([node, {"edge": "E", "id": "e", "from": "a", "to": "a", "data": {"w": 4}}],
                       "--date", "2026-03-01T08:00:00Z")
    common = {"_op": "insert", "_commit": first, "_at": "2026-03-01T08:00:00Z"}
    assert json_lines(output(graph, "rows")) == [
        {**common, "_type": "A", "_id": "a", "_op_": 1, "_op__": 2, "_x": 3},
        {**common, "_type": "E", "_id": "e", "_from": "a", "_to": "a", "w": 4}]
    graph.mutate("delete E where w = 4")
    [row] = json_lines(output(graph, "rows", "diff", "HEAD~1"))
    assert (row["_op"], row["w"], row["_commit"], row["_at"]) == ("delete", 4, graph.head(), None)


def test_a_flat_export_is_one_type_in_declared_order(tmp_path):
    graph = Graph(tmp_path, "node A { z: String @key l: [I32]? j: Json? a: String? }"
                            "edge A: A -> A { w: F64? } node Empty { n: I32 }")
    data = [{"z": "=1", "l": [1, 2], "j": "x", "a": ""}, {"z": "a;b", "l": None, "j": {"k": 1},
                                                          "a": None}]
    graph.load([{"type": "A", "data": row} for row in data] + [
        {"edge": "A", "id": "e", "from": "=1", "to": "a;b", "data": {"w": -1}}])
    nodes = ["export", "--type", "A", "--kind", "node"]
    assert output(graph, "csv", *nodes) == (
        'z,l,j,a\r\n\'=1,"[1,2]","""x""",""\r\n"a;b",,"{""k"":1}",\r\n')
    assert output(graph, "rows", *nodes) == "".join(
        json.dumps(row, separators=(",", ":")) + "\n" for row in data)
    assert csv_table(output(graph, "csv", "export", "--kind", "edge", "--raw")) == [
        ["_id", "_from", "_to", "w"], ["e", "=1", "a;b", "-1.0"]]
    assert output(graph, "csv", "export", "--type", "Empty") == "_id,n\r\n"
    assert ",=1," in output(graph, "csv", "commit", "changes", "HEAD", "--raw")
    for flags in ("--format csv", "--format rows --type A", "--raw"):
        refused(graph, "export", *flags.split(), code=2)


def test_a_tombstone_follows_each_delete(market):
    plain = output(market, "debezium").splitlines()
    wanted = []
    for line in plain:
        wanted += [line, line.split("\t")[0] + "\t"] if '"op":"d"' in line else [line]
    assert len(wanted) == len(plain) + 2
    assert output(market, "debezium", "commit", "changes", "HEAD",
                  "--tombstones").splitlines() == wanted
    refused(market, "commit", "changes", "HEAD", "--tombstones", code=2)


def test_a_kafka_key_is_one_entity_s_for_life(tmp_path):
    graph = Graph(tmp_path, "node A { n: I32 } edge A: A -> A { n: I32 }")

    def keys_after(n, *nodes):
        graph.load([{"type": name, "id": "x", "data": {"n": n}} for name in nodes] + [
            {"edge": "A", "id": "x", "from": "x", "to": "x", "data": {"n": n}}])
        return keys_of(output(graph, "debezium"))

    node, edge = keys_after(1, "A")
    assert node == '{"type":"A","id":"x"}' != edge
    later = 'node B @rename_from("A") { n: I32 } edge A: B -> B { n: I32 }'
    graph.apply_schema(later)
    assert keys_after(2, "B") == [node, edge]
    graph.apply_schema(later.replace('@rename_from("A")', "") + " node A { n: I32 }")
    keys = keys_after(3, "A", "B")
    assert len(set(keys)) == 3 and keys[::2] == [node, edge]
    with Server(f"market={graph.path}") as server:
        assert keys_of(server.client("commit", "changes", "HEAD", "--format",
                                     "debezium").stdout) == keys
