"""`mutate`: statements, parameters and preconditions."""

import datetime
import json

import pytest
from outcomes import ULID, brief, committed, fork, rate, refused, rows
from support import Graph

SCHEMA = """
node T {
  k: String @key n: I64? u: U64? f: F64? g: F32? s: String? b: Bool? d: Date? t: DateTime?
  e: enum(a, b)? l: [I32]? v: Vector(2)? x: Blob?
}
node Note { text: String }
edge Note: T -> T
edge Link: T -> T { w: I32? }
"""


@pytest.fixture
def typed(tmp_path):
    return Graph(tmp_path, SCHEMA)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Rows that its tests may rewrite, and never change."""
    graph = Graph(tmp_path_factory.mktemp("shared"), SCHEMA)
    graph.mutate("""
        insert T { k: "low", n: -2, u: 9, f: -0.5, s: "Z", b: false, d: date("1969-12-31"), e: "a",
                   t: datetime("2024-01-01T00:00:00Z"), g: 0.1 }
        insert T { k: "mid", n: 9007199254740992, u: 10, f: 2, s: "a", b: true, e: "b",
                   d: date("2024-01-01"), t: datetime("2024-01-01T00:00:00.5Z") }
        insert T { k: "top", n: 9007199254740993, u: 18446744073709551615, f: 10, s: "é" }
        insert T { k: "nil" }
        insert Link { from: "low", to: "mid", w: 1 }""")
    return graph


def set_values(graph, key):
    return {name: value for name, value in rows(graph)[key].items() if value is not None}


def test_the_receipt(market):
    query = 'query close($name: String) { delete Shop where name = $name }'
    receipt = market.mutate(query, "--params", '{"name": "cafe"}', "--as", "editor")
    assert list(receipt.items()) == [
        ("branch", "main"), ("query_name", "close"), ("affected_nodes", 1), ("affected_edges", 1),
        ("actor_id", "editor"), ("commit", market.json("commit", "show", "HEAD"))]
    (market.folder / "params").write_text('{"name": "mill"}')
    text = market.run("change", "--query-string", query, "--params-file", "params", "--as",
                      "editor").stdout
    assert text.splitlines() == ["changed main via close: 1 nodes, 1 edges", "actor_id: editor",
                                 f"commit {market.head()}: +0 ~0 -2"]


def test_a_name_picks_a_query_from_a_file(graph):
    (graph.folder / "all.gq").write_text("""
        // A read query, which is passed over.
        query find($n: String) { match { $s: Shop { name: $n } $s.rating >= 3 } return { $s.name }
                                 order { $s.name desc } limit 5 }
        query one() @description("}") @instruction("x") { insert Shop { name: "one" } }
        query two() { /* no commas */ insert Shop { name: "two" rating: 2 } }""")
    for name, word in [([], "one"), (["find"], "read"), (["tow"], "two")]:
        assert word in refused(graph, "mutate", *name, "--query", "all.gq")
    graph.run("mutate", "two", "--query", "all.gq")
    assert list(rows(graph)) == ["two"]


def test_literals(typed):
    typed.mutate('insert T { k: "k", n: -7, f: 3, g: 0.1, s: "\\"\\\\\\n", b: true, e: "b",'
                 ' u: null, d: date("2024-2-9"), t: datetime("2024-02-09 12:00:00+02"), l: [],'
                 ' v: [1, -2.5] }')
    assert set_values(typed, "k") == {
        "k": "k", "n": -7, "f": 3.0, "g": 0.1, "s": '"\\\n', "b": True, "e": "b", "d": "2024-02-09",
        "t": "2024-02-09T10:00:00Z", "l": [], "v": [1.0, -2.5]}


def test_parameters(typed):
    query = """query q($u: U64, $d: Date, $t: DateTime, $l: [I32], $v: Vector(2), $x: String,
                       $s: String?, $e: String, $f: I32, $unused: I32) {
        insert T { k: "k", u: $u, d: $d, t: $t, l: $l, v: $v, x: $x, s: $s, e: $e, f: $f } }"""
    given = {"u": "18446744073709551615", "d": "2024-02-09", "t": "2024-02-09T10:00:00Z", "l": [1],
             "v": [1, 2], "x": "base64:aGk=", "e": "a", "f": 3}
    typed.mutate(query, "--params", json.dumps({**given, "extra": {}}))
    assert set_values(typed, "k") == {**given, "u": 2**64 - 1, "k": "k"}
    for name, bad in [("d", 19762), ("t", 0), ("u", "1.5"), ("u", -1), ("u", None), ("e", "c"),
                      ("v", [1]), ("x", "hi"), ("f", 2**31)]:
        refused(typed, "mutate", "-e", query, "--params", json.dumps({**given, name: bad}))
    assert "$u" in refused(typed, "mutate", "-e", query)
    for params in ("[]", "{", ""):
        refused(typed, "mutate", "-e", 'insert T { k: "k" }', "--params", params)


def test_a_rounded_value_gives_a_warning(typed):
    done = typed.run("mutate", "--params", '{"t": "2024-01-01T00:00:00.1239Z"}', "-e",
                     'insert T { k: "a", f: 9007199254740993, g: 0.1, t: $t }\n'
                     'insert T { k: "b", f: 9007199254740995 }')
    assert [line.split(" rounded")[0] for line in done.stderr.splitlines()] == [
        "warning: -e:1:23: T.f: 2 values", "warning: -e:1:52: T.t: 1 value"]


def test_json_values_and_quoted_names(tmp_path):
    graph = Graph(tmp_path, 'node A { k: I32 @key "a b": Json? } edge E: A -> A { from: I32? }')
    graph.mutate('query q($j: Json) { insert A { k: 1, "a b": {b: [1.0, [null]], "a": true} }'
                 'insert A { k: 2, "a b": $j } insert E { from: 1, to: 2, "from": 7 } }',
                 "--params", '{"j": {"z": 1e2, "big": 123456789012345678901234567890}}')
    graph.mutate("update E set { from: 8 } where from = 7 and @src = 1")
    assert [line["data"] for line in graph.export()] == [
        {"from": 8}, {"k": 1, "a b": {"a": True, "b": [1, [None]]}},
        {"k": 2, "a b": {"big": 123456789012345678901234567890, "z": 100}}]


def test_now_is_one_instant(typed):
    typed.mutate("".join(f'insert T {{ k: "{n}", t: now() }}' for n in range(500)))
    [instant] = {row["t"] for row in rows(typed).values()}
    age = datetime.datetime.now(datetime.timezone.utc) - datetime.datetime.fromisoformat(instant)
    assert abs(age) < datetime.timedelta(hours=1)


@pytest.mark.parametrize("statement", [
    "", "query q() {}", "insert T {}", "delete T", 'insert Missing { k: "k" }',
    *[f'insert T {{ k: "k", {sets} }}' for sets in (
        'k: "k"', "nope: 1", 'd: "2024-01-01"', "n: 1.5", "n: 2.0", 'n: "1"', "s: 1", "d: now()",
        's: date("2024-01-01")', 'd: date("soon")', 'e: "c"', "l: [1, null]", "l: 1", "v: [1]",
        "u: -1", "s: $undeclared", 's: "\\x"')],
    "insert T { n: 1 }", "insert T { k: null }", 'insert T { k: "" }',
    'insert Link { from: "low" }', 'insert Link { from: "low", to: "gone" }',
    'insert link { from: "low", to: "mid" }', 'update Link set { to: "top" } where w = 1',
    'update T set { k: "other" } where k = "low"', 'update T set { n: "x" } where k = "nobody"',
    "update T set { n: 1 }", 'delete T where x = "base64:"', "delete T where l = [1]",
    "delete T where v = [1, 2]", "delete T where nope = 1", 'delete T where @src = "low"',
    'delete T where n = "1"', "delete T where n = 1 and",
    "query q($p: String) { delete T where n = $p }",
    'query q() { insert T { k: "a" } } query q() { insert T { k: "b" } }',
])
def test_refused(shared, statement):
    refused(shared, "mutate", "-e", statement, "--params", '{"p": "1"}')


@pytest.mark.parametrize("where, count", [
    ("n = 9007199254740993", 1), ("n != -2", 2), ("n < 9007199254740993", 2), ("n >= -2", 3),
    ("u > 9", 2), ("u <= 10", 2), ("f > 2", 1), ("f = 2", 1), ("f < 0.0", 1), ("g = 0.1", 1),
    ('s < "a"', 1), ('s > "z"', 1), ("b != true", 1), ('e = "b"', 1), ('k >= "n"', 2),
    ('d < date("1970-01-01")', 1), ('t > datetime("2024-01-01T00:00:00Z")', 1),
    ('t < datetime("2024-01-01T00:00:00.06Z")', 1), ('t < datetime("2024-01-01T00:00:01Z")', 2),
    ('t > datetime("0999-01-01T00:00:00Z")', 2), ('t > datetime("2024-01-01T01:00:00.4+01")', 1),
    ('@id = "nil"', 1), ('@id != "nil"', 3), ("n = null", 0), ("n != null", 0), ('k = "none"', 0),
])
def test_where(shared, where, count):
    receipt = shared.mutate(f"update T set {{ x: null }} where {where}")
    assert receipt["affected_nodes"] == count
    if count:
        assert shared.changes(committed(receipt)) == []
    else:
        assert receipt["commit"] is None


@pytest.mark.parametrize("where, left", [
    ('from = "mill"', ["cakes"]), ('to = "cafe"', ["flour"]), ('@src != "mill"', ["flour"]),
    ('@dst = "bakery"', ["cakes"]), ('@id = "cakes"', ["flour"]), ("price >= 2", [])])
def test_where_on_an_edge(market, where, left):
    market.mutate(f"delete Supplies where {where}")
    assert list(rows(market, "--type", "Supplies")) == left


def test_insert_replaces_a_keyed_row_and_update_keeps_the_rest(market):
    market.mutate('insert Shop { name: "mill" } update Shop set { rating: 1 } where name = "cafe"')
    assert set_values(market, "mill") == {"name": "mill"}
    assert set_values(market, "cafe") == {"name": "cafe", "opened": "2026-03-01", "rating": 1}


def test_without_a_key_insert_adds_and_a_shared_name_means_the_node(typed):
    typed.mutate('insert Note { text: "a" } insert Note { text: "a" }')
    assert [(line["type"], bool(ULID.fullmatch(line["id"]))) for line in typed.export()] == [
        ("Note", True)] * 2


def test_a_delete_takes_edges_both_ways_and_counts_each_once(market):
    market.mutate('insert Supplies { from: "bakery", to: "bakery" }')
    receipt = market.mutate('delete Shop where name = "bakery" delete Shop where rating = 4')
    assert (receipt["affected_nodes"], receipt["affected_edges"]) == (2, 3)
    assert [change["op"] for change in market.changes()] == ["delete"] * 5
    assert list(rows(market)) == ["cafe"]


def test_statements_see_earlier_ones_and_only_the_end_is_checked(market):
    receipt = market.mutate("""
        insert Supplies { from: "mill", to: "inn" }
        insert Shop { name: "inn", rating: 9 }
        update Shop set { rating: 2 } where rating > 5
        insert Shop { name: "stall" }
        insert Supplies { from: "stall", to: "inn" }
        delete Shop where name = "stall" """)
    assert (receipt["affected_nodes"], receipt["affected_edges"]) == (4, 3)
    node, edge = market.changes()
    assert (node["id"], node["after"]["properties"]["rating"]) == ("inn", 2)
    assert edge["after"]["endpoints"] == {"from": "mill", "to": "inn"}
    assert "@range violation" in refused(
        market, "mutate", "-e", 'delete Shop where name = "inn" insert Shop {name: "x" rating: 6}')


def test_a_node_deleted_and_inserted_again_has_lost_its_edges(market):
    market.mutate('delete Shop where name = "cafe" insert Shop { name: "cafe" }')
    assert brief(market.changes()) == ["update Shop cafe", "delete Supplies cakes"]


def test_if_commit_holds_even_for_a_no_op(market):
    fork(market, "side")
    stale = market.head()
    head = rate(market, "mill", 1, "--if-commit", stale)
    assert market.mutate('delete Shop where name = "none"', "--if-commit", stale, code=4) == {
        "error": f"precondition failed on branch 'main': expected head '{stale}' but current is "
                 f"{head}",
        "status": 412, "precondition_failure": {"expected": stale, "actual": head}}
    market.mutate('insert Shop { name: "x" }', "--if-commit", "0" * 26, code=4)
    assert rate(market, "mill", 2, "--if-commit", stale, "--branch", "side") == market.head("side")
    assert market.head() == head
