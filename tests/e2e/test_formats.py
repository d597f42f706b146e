"""Each output format, read by the program that it is meant for."""

import json
import re
import socket
import subprocess

import pytest
from outcomes import brief, poll, rate, refused
from support import Graph, json_lines, shop, supplies, wait_until

AWKWARD = ['say "hi", twice', "two\r\nlines", "tab\there", "back\\slash\\", "é店😀", "<b>&amp;\\N"]
OLD = {"big": 9007199254740992, "empty": None, "most": None, "none": "null", "word": ""}
NEW = {"big": 9007199254740993, "empty": "", "most": 2**64 - 1, "none": None, "word": "null"}


def tool(*args, text=""):
    done = subprocess.run(args, input=text.encode(), capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def output(graph, format, *command):
    command = command or ("commit", "changes", "HEAD")
    return graph.run(*command, "--format", format, encoding=None).stdout.decode()


def csv_rows(graph, *command):
    path = graph.folder / "changes.csv"
    path.write_bytes(output(graph, "csv", *command).encode())
    return json.loads(tool("sqlite3", "-json", ":memory:", f".import --csv '{path}' changes",
                           "SELECT * FROM changes"))


def messages(text):
    return [tuple(map(json.loads, line.split("\t"))) for line in text.split("\n")[:-1]]


def drawing(graph):
    return json.loads(tool("dot", "-Tjson", text=output(graph, "dot")))


def drawn_text(item):
    return [step["text"] for step in item["_ldraw_"] if step["op"] == "T"]


def test_jq_reads_jsonl_as_the_changes_with_their_cause(market):
    market.load([shop(name) for name in AWKWARD])
    command = ["changes", "poll", "--start", "beginning"]
    flattened = tool("jq", "-c", "(.blocks[] | .changes[] + {cause}), {cursor, caught_up}",
                     text=output(market, "json", *command))
    assert tool("jq", "-c", ".", text=output(market, "jsonl", *command)) == flattened
    assert len(flattened.splitlines()) == 5 + 6 + len(AWKWARD) + 1
    assert output(market, "jsonl", "diff", "HEAD~1", "HEAD") == "".join(
        json.dumps(change, separators=(",", ":"), ensure_ascii=False) + "\n"
        for change in market.changes())


def test_sqlite_imports_csv_as_a_row_per_changed_property(market):
    table = csv_rows(market)
    assert list(table[0]) == "commit,op,kind,type,id,property,before,after".split(",")
    assert {row["commit"] for row in table} == {market.head()}
    assert ["|".join(list(row.values())[1:]) for row in table
            if row["id"] in ("bakery", "flour", "rolls")] == [
        "update|node|Shop|bakery|rating|3|4", "update|edge|Supplies|flour|price|3.0|3.5",
        "delete|edge|Supplies|rolls|@from|bakery|", "delete|edge|Supplies|rolls|@to|kiosk|",
        "delete|edge|Supplies|rolls|price|0.5|"]
    market.load([shop(name) for name in AWKWARD] + [supplies("mill", "cafe", "flour", price=3.5)])
    table = csv_rows(market, "diff", "HEAD~1", "HEAD")
    assert [(r["id"], r["after"]) for r in table if r["property"] == "name"] == [
        (name, name) for name in sorted(AWKWARD)]
    assert [list(r.values())[5:] for r in table if r["kind"] == "edge"] == [
        ["@to", "bakery", "cafe"]]


def test_csv_defuses_formulas_and_leaves_numbers_alone(tmp_path):
    graph = Graph(tmp_path, "node A { s: String n: I32 l: [String] } node Bare {}")
    formulas = sorted(["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", '=A1&","'])
    graph.load([{"type": "A", "id": text, "data": {"s": text, "n": -1, "l": ["a", "b"]}}
                for text in formulas] + [{"type": "Bare", "id": "bare"}])
    cells = {(row["id"], row["property"]): row["after"] for row in csv_rows(graph)}
    assert cells == {("bare", ""): "", **{
        (f"'{text}", name): cell for text in formulas
        for name, cell in [("s", f"'{text}"), ("n", "-1"), ("l", '["a","b"]')]}}


def test_debezium_envelopes(market):
    cause = market.json("commit", "changes", "HEAD")["cause"]
    for (key, value), change in zip(messages(output(market, "debezium")), market.changes(),
                                    strict=True):
        assert key == {"type": change["type"]["name"], "id": change["id"]}
        assert list(value) == ["before", "after", "source", "op", "ts_ms"]
        assert value["op"] == {"insert": "c", "update": "u", "delete": "d"}[change["op"]]
        assert value["ts_ms"] == cause["authored_at"] // 1000
        assert value["source"]["graph_commit_id"] == cause["graph_commit_id"]
        for side in ("before", "after"):
            image = change.get(side)
            assert value[side] == (image and {
                "_id": change["id"], **image["properties"],
                **{f"_{end}": id for end, id in image.get("endpoints", {}).items()}})


@pytest.fixture
def broker(tmp_path):
    """The address of a one-broker Kafka mock on the loopback interface."""
    log = tmp_path / "kcat.log"
    # kcat insists on an address, which the mock then replaces.
    with socket.create_server(("127.0.0.1", 0)) as placeholder, log.open("w") as file, \
            subprocess.Popen(["kcat", "-P", "-t", "idle", "-X", "test.mock.num.brokers=1",
                              "-b", f"127.0.0.1:{placeholder.getsockname()[1]}"],
                             stdin=subprocess.PIPE, stderr=file) as cluster:
        try:
            yield wait_until(lambda: re.search(r"replaced with (127\.0\.0\.1:\d+)\s",
                                               log.read_text()))[1]
        finally:
            cluster.kill()


def test_kcat_carries_debezium_onto_kafka_and_back(market, broker):
    consume = ["changes", "consume", "--format", "debezium", "--cursor-file", "position",
               "--exec", f"kcat -P -b {broker} -t market -p 0 -K '\t'"]
    market.run(*consume)
    snapshot = sorted(line["id"] for line in market.export())
    market.load([shop(name) for name in AWKWARD] + [shop("mill")])
    market.run(*consume)
    received = messages(tool("kcat", "-C", "-b", broker, "-t", "market", "-p", "0", "-e", "-q",
                             "-o", "beginning", "-f", "%k\\t%s\\n"))
    assert sorted((key["id"], value["op"]) for key, value in received[:5]) == [
        (id, "r") for id in snapshot]
    assert received[5:] == messages(output(market, "debezium"))


def test_graphviz_draws_the_changes_in_a_colour_per_operation(market):
    picture = drawing(market)
    nodes = {drawn_text(node)[1]: node for node in picture["objects"]}
    names = {node["_gvid"]: id for id, node in nodes.items()}
    edges = {(names[edge["tail"]], names[edge["head"]]): edge["color"] for edge in picture["edges"]}
    assert edges == {("bakery", "cafe"): nodes["cafe"]["color"],
                     ("mill", "bakery"): nodes["bakery"]["color"],
                     ("bakery", "kiosk"): nodes["kiosk"]["color"]}
    assert len({node["color"] for node in nodes.values()}) == 4


def test_graphviz_keeps_awkward_ids_apart(graph):
    names = [*AWKWARD, "x" * 4000 + "1", "x" * 4000 + "2", "a\nb", "a\\nb", "店" * 99]
    graph.load([shop(name) for name in names] + [supplies(name, names[0]) for name in names])
    picture = drawing(graph)
    assert len(picture["objects"]) == len(picture["edges"]) == len(names)
    assert {AWKWARD[0], *AWKWARD[3:]} <= {drawn_text(node)[1] for node in picture["objects"]}
    graph.load([])
    assert "objects" not in drawing(graph)


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "debezium"])
def test_cursor_out_goes_with_any_format(market, format):
    output(market, format, "changes", "poll", "--start", "beginning", "--cursor-out", "position")
    rate(market, "mill", 1)
    [block] = poll(market, "--cursor", (market.folder / "position").read_text())["blocks"]
    assert brief(block["changes"]) == ["update Shop mill"]


def test_a_summary_has_no_line_format(market):
    refused(market, "commit", "changes", "HEAD", "--stat", "--format", "csv", code=2)


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("exact"),
                  "node A { big: I64 most: U64? empty: String? none: String? word: String? }")
    for data in (OLD, NEW):
        graph.load([{"type": "A", "id": "a", "data": data}])
    return graph


def test_a_value_is_not_altered_on_the_way_into_json(exact):
    images = {"before": {"properties": OLD}, "after": {"properties": NEW}}
    for change in (exact.changes()[0], json_lines(output(exact, "jsonl"))[0],
                   exact.json("diff", "HEAD~1", "HEAD")["changes"][0],
                   poll(exact, "--start", "beginning")["blocks"][1]["changes"][0],
                   exact.json("history", "A", "a")["blocks"][0]["changes"][0]):
        assert {side: change[side] for side in images} == images
    [(_, value)] = messages(output(exact, "debezium"))
    assert (value["before"], value["after"]) == ({"_id": "a", **OLD}, {"_id": "a", **NEW})
    exact.run("changes", "baseline", "--out", "snapshot")
    assert json_lines((exact.folder / "snapshot").read_text()) == exact.export() == [
        {"type": "A", "id": "a", "data": NEW}]


def test_a_value_is_not_altered_on_the_way_into_csv(exact):
    assert [line.split(",", 5)[5] for line in output(exact, "csv").split("\r\n")[1:-1]] == [
        "big,9007199254740992,9007199254740993", 'empty,,""', "most,,18446744073709551615",
        "none,null,", 'word,"",null']


def test_a_value_is_not_altered_on_the_way_into_text_or_a_picture(exact):
    lines = ["big: 9007199254740992 -> 9007199254740993", "empty: <null> -> ",
             "most: <null> -> 18446744073709551615", "none: null -> <null>", "word:  -> null"]
    assert output(exact, "text").splitlines()[-5:] == [f"  {line}" for line in lines]
    assert drawn_text(drawing(exact)["objects"][0])[-5:] == lines
