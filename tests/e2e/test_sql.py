"""`sql`: its tables beside a SQLite replica, its refusals and its formats."""

import json
import os
import pty
import random
import shlex
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from faults import running
from support import Graph, shop


def ask(graph, query, *flags):
    return [tuple(row) for row in graph.json("sql", query, *flags)["rows"]]


class RandomHistory:
    """Random data, under a schema that is renamed, widened, added to and dropped from."""

    VALUES = {"I64": [0, 7, -3], "F64": [0.5, 7.0, 1e21], "String": ["", "7", "07", "é'\"\n"],
              "Bool": [True, False], "Date": ["2024-02-29"], "[I64]": [[], [1, 2]],
              "Json": [{"a": [1]}, 7, "x"], "U64": [1, 2**64 - 1]}
    WIDER = {"I64": "F64", "F64": "String", "Bool": "String"}

    def __init__(self, folder, seed):
        self.chance = random.Random(seed)
        self.properties = {"a": "I64", "b": "String", "c": "Bool"}
        self.has_extra = True
        self.graph = Graph(folder, self.schema())

    def schema(self, renamed=None):
        notes = {renamed[1]: f'@rename_from("{renamed[0]}")'} if renamed else {}
        body = "\n".join(f"{name}: {kind}? {notes.get(name, '')}"
                         for name, kind in self.properties.items())
        return (f"node N {{ k: String @key\n{body} }}\nedge E: N -> N {{ w: I64? }}\n"
                + ("node X { n: I64 @key }" if self.has_extra else ""))

    def change_schema(self):
        name, renamed = self.chance.choice("abcde"), None
        free = [other for other in "abcdefg" if other not in self.properties]
        if name not in self.properties:
            self.properties[name] = self.chance.choice(list(self.VALUES))
        elif self.properties[name] in self.WIDER and self.chance.random() < 0.5:
            self.properties[name] = self.WIDER[self.properties[name]]
        elif self.chance.random() < 0.5:
            renamed = name, self.chance.choice(free)
            self.properties[renamed[1]] = self.properties.pop(name)
        else:
            del self.properties[name]
        self.has_extra = self.has_extra and self.chance.random() < 0.8
        self.graph.apply_schema(self.schema(renamed))

    def change_data(self):
        pick = self.chance.choice
        keys = self.chance.sample(["7", "07", "x", "y", "z"], 4)
        lines = [{"type": "N", "data": {"k": key, **{
            name: pick([None, *self.VALUES[kind]]) for name, kind in self.properties.items()}}}
            for key in keys]
        lines += [{"edge": "E", "id": f"e{n}", "from": pick(keys), "to": pick(keys),
                   "data": {"w": pick([1, 2])}} for n in self.chance.sample(range(4), 3)]
        if self.has_extra:
            lines += [{"type": "X", "data": {"n": n}} for n in self.chance.sample(range(6, 9), 2)]
        self.graph.load(lines, mode="overwrite")


def by_name(columns, rows):
    """A replica adds a column at the end of its table, so their order does not count."""
    return sorted(repr(sorted(zip(columns, row), key=repr)) for row in rows)


def queries_for(history, commits):
    commit, time = history.chance.choice(commits)
    tables = ["N", "E", "N_history", "E_history"] + ["X"] * history.has_extra
    for table in tables:
        yield f"SELECT * FROM {table}"
        yield f"SELECT * FROM {table} WHERE _id IN ('7', 'e1', 'none') OR _id = 8"
    yield "SELECT * FROM N WHERE k IN (7, 8, 'x')"
    yield "SELECT * FROM N WHERE k = 'X' COLLATE NOCASE"
    yield "SELECT * FROM E WHERE _from = '07' OR _to = 'x'"
    yield "SELECT E._id, a.k, b.k FROM E JOIN N a ON a._id = _from JOIN N b ON b.k = _to"
    # Against an integer column, '07' equals 7.
    yield "SELECT w, k FROM (SELECT CAST(w + 6 AS INTEGER) w FROM E) CROSS JOIN N ON k = w"
    yield f"SELECT * FROM N_history WHERE _commit_from = '{commit}'"
    for test in ("=", ">", ">=", "<", "<="):
        yield f"SELECT * FROM E_history WHERE _valid_from {test} '{time}'"
    yield "SELECT commit_id, position, actor, message FROM _omnigraph_commits WHERE position > 9.5"


@pytest.mark.parametrize("seed", range(4))
def test_queries_give_the_rows_of_a_replica(tmp_path, seed):
    history = RandomHistory(tmp_path, seed)
    graph, states = history.graph, {}
    for step in range(16):
        history.change_schema() if step % 3 == 2 else history.change_data()
        if step == 4 and seed % 2:
            graph.run("cleanup", "--keep", "2", "--confirm")
        if step >= 4:
            states[graph.head()] = sorted(ask(graph, "SELECT _id, _from, _to, w FROM E"))
    graph.run("changes", "consume", "--to-sqlite", "replica.db", "--history")

    with closing(sqlite3.connect(tmp_path / "replica.db")) as replica:
        commits = replica.execute(
            "SELECT commit_id, committed_at FROM _omnigraph_commits").fetchall()
        queries = list(queries_for(history, commits))
        if replica.execute("SELECT 1 FROM sqlite_master WHERE name = 'X_history'").fetchone():
            queries.append("SELECT * FROM X_history")
        for query in queries:
            theirs = replica.execute(query)
            names = [column[0] for column in theirs.description]
            ours = graph.json("sql", query)
            assert by_name(ours["columns"], ours["rows"]) == by_name(names, theirs), query

    past = ask(graph, "SELECT commit_id, _id, _from, _to, w FROM commits, E(commit_id)"
                      " WHERE position >= 6")
    assert sorted(past) == sorted((commit, *row) for commit, rows in states.items() for row in rows)


@pytest.mark.parametrize("seed", range(2))
def test_changes_are_those_of_the_feed(tmp_path, seed):
    history = RandomHistory(tmp_path, seed)
    history.properties = {"a": "I64", "b": "String"}
    history.graph.apply_schema(history.schema())
    for _ in range(8):
        history.change_data()
    expected = []
    feed = history.graph.json("changes", "poll", "--start", "beginning", "--schema-changes")
    for position, block in enumerate(feed["blocks"], 2):
        for change in block["changes"]:
            before, after = ({**image["properties"], **{
                "_" + end: node for end, node in image.get("endpoints", {}).items()}}
                for image in (change.get(side, {"properties": {}}) for side in ("before", "after")))
            row = position, change["type"]["name"], change["id"], change["op"]
            expected += [(*row, None, None, None)] if change["op"] != "update" else [
                (*row, name, before.get(name), after.get(name))
                for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    select = ("SELECT position, type, id, op, property, iif(op = 'update', before, NULL),"
              " iif(op = 'update', after, NULL) FROM changes WHERE ")
    for condition, holds in [
            ("true", lambda row: True),
            ("id = '7'", lambda row: row[2] == "7"),
            ("id = 7 AND type = 'X'", lambda row: row[1:3] == ("X", "7")),
            ("type = 'E' AND position BETWEEN 4 AND '6'",
             lambda row: row[1] == "E" and 4 <= row[0] <= 6),
            ("position = 5 OR id = 'e1'", lambda row: row[0] == 5 or row[2] == "e1"),
            ("at > (SELECT at FROM commits WHERE position = 7)", lambda row: row[0] > 7)]:
        rows = ask(history.graph, select + condition + " ORDER BY position DESC")
        assert rows and sorted(rows, key=repr) == sorted(filter(holds, expected), key=repr)
        assert [row[0] for row in rows] == sorted((row[0] for row in rows), reverse=True)


def test_an_insert_has_its_entity_as_json(market):
    (after,), = ask(market, "SELECT after FROM changes WHERE id = 'kiosk' AND op = 'insert'")
    assert json.loads(after) == {"name": "kiosk", "rating": 2}


def test_the_past_has_todays_names_and_hides_dropped_properties(tmp_path):
    graph = Graph(tmp_path, "node T { k: String @key  old: I64?  gone: I64? }")
    first = graph.load([{"type": "T", "data": {"k": "a", "old": 1, "gone": 2}}])
    graph.load([{"type": "T", "data": {"k": "a", "old": 3, "gone": 4}}])
    graph.apply_schema('node U @rename_from("T") { k: String @key  '
                       'new: F64? @rename_from("old")  later: I64? }')
    assert graph.json("sql", "SELECT * FROM U")["columns"] == ["_id", "k", "later", "new"]
    done = graph.run("sql", "SELECT new, gone FROM U(:c)", "--param", f"c={first}")
    assert (done.stdout, done.stderr) == ("new,gone\n1.0,2\n", "")
    for name, table in (("later", f"U('{first}')"), ("gone", "U")):
        done = graph.run("sql", f"SELECT {name} FROM {table}")
        assert f"warning: U has no property '{name}' at" in done.stderr
    assert sorted(ask(graph, "SELECT type, property, after FROM changes WHERE op = 'update'")) == [
        ("U", "gone", 4), ("U", "new", 3.0)]


def test_a_branch_has_its_own_chain(market):
    market.run("branch", "create", "side")
    for name in "abc":
        market.load([shop(name)], "--branch", "side")
        market.load([shop(name.upper())])
    query = "SELECT position, id FROM changes WHERE position IN (4, 6)"
    assert ask(market, query, "--branch", "side") == [(4, "a"), (6, "c")]
    assert ask(market, query) == [(4, "A"), (6, "C")]
    assert ask(market, "SELECT name FROM Shop('side') EXCEPT SELECT name FROM Shop") == [
        ("a",), ("b",), ("c",)]
    assert ask(market, "SELECT * FROM commits WHERE commit_id = :c",
               "--param", "c=" + market.head("side")) == []


def test_reclaimed_history_is_never_left_out_in_silence(market):
    for name in "abc":
        market.load([shop(name)])
    market.run("cleanup", "--keep", "2", "--confirm")
    for condition in ("true", "id = 'a'", "position > 2"):
        done = market.run("sql", f"SELECT id FROM changes WHERE {condition}", code=6)
        assert done.stdout == ""
    bound = done.stderr.split("add the condition ")[1].strip()
    assert ask(market, f"SELECT id FROM changes WHERE {bound}")[-1] == ("c",)
    market.run("sql", f"SELECT id FROM changes WHERE {bound} - 1", code=6)

    hint = market.run("sql", "SELECT * FROM Shop('HEAD~4')", code=6).stderr
    assert ask(market, "SELECT count(*) > 0 FROM Shop('{}')".format(hint.split("'")[-2])) == [(1,)]
    assert "cleanup has shortened" in market.run("sql", "SELECT * FROM Shop_history").stderr
    assert ask(market, "SELECT count(*) FROM commits") == [(6,)]


def test_a_column_that_comes_back_is_one_column_of_the_history(new):
    for dump in ("k,f\na,1900\n", "k\na\n", "k,f\na,1901\n"):
        new.take(dump, "--type", "T", "--key", "k", "--drift", "follow")
    assert "f_2" not in new.json("sql", "SELECT * FROM T_history")["columns"]
    assert ask(new, "SELECT f FROM T_history ORDER BY _valid_from") == [(1900,), (1901,)]


def test_a_type_wins_a_clash_of_names(tmp_path):
    graph = Graph(tmp_path, "node Changes { k: String @key }  node Changes_history { n: I64 @key }")
    graph.load([{"type": "Changes", "data": {"k": "a"}}])
    assert ask(graph, "SELECT * FROM changes") == [("a", "a")]
    assert ask(graph, "SELECT type, id FROM _omnigraph_changes") == [("Changes", "a")]
    assert ask(graph, "SELECT n FROM Changes_history") == []
    assert ask(graph, "SELECT k FROM Changes_history_2") == [("a",)]


@pytest.mark.parametrize("query, said", [
    ("DELETE FROM Shop", "only reads"), ("UPDATE Shop SET rating = 1", "only reads"),
    ("CREATE TABLE t (a)", "only reads"), ("ATTACH 'made.db' AS m", "only reads"),
    ("VACUUM INTO 'made.db'", "only reads"), ("PRAGMA writable_schema = ON", "only reads"),
    ("UPDATE sqlite_master SET name = 1", "only reads"), ("BEGIN", "only reads"),
    ("SELECT load_extension('x')", "only reads"), ("SELECT 1; SELECT 2", "more than one"),
    ("-- nothing", "is empty"), ("SELECT * FROM Shops", "did you mean 'Shop'"),
    ('SELECT "nmae" FROM Shop', "no such column"), ("SELECT :x", "--param x=VALUE"),
    ("SELECT * FROM Shop('nowhere')", "not found")])
def test_refusals(market, query, said):
    done = market.run("sql", "--", query, code=1)
    assert said in done.stderr and done.stdout == ""
    assert not (market.folder / "made.db").exists()


def test_formats_parameters_and_the_exit_code(market):
    query = "SELECT :t a, :n + 0.2 a, NULL \"b\"\"\", '' c, x'00ff' d, :z e;\n-- end"
    flags = "--param", "t==1+1", "--param", "n=0.1", "--param", "z=007"
    assert market.run("sql", *flags, input=query).stdout.splitlines() == [
        'a,a,"b""",c,d,e', "'=1+1,0.30000000000000004,,\"\",base64:AP8=,007"]
    assert json.loads(market.run("sql", query, *flags, "--format", "rows").stdout) == {
        "a": "=1+1", "a_2": 0.1 + 0.2, 'b"': None, "c": "", "d": "base64:AP8=", "e": "007"}
    assert market.run("sql", "SELECT 1 AS n", "--format", "markdown").stdout.endswith("| 1 |\n")
    market.run("sql", "SELECT 1", "--exit-code", code=7)
    assert market.json("sql", "SELECT 1 AS n WHERE false", "--exit-code") == {
        "columns": ["n"], "rows": []}
    assert "no parameter 'x'" in market.run("sql", "SELECT 1", "--param", "x=1", code=1).stderr


def listing_of(graph):
    """What a terminal gets for no query, and the examples in it."""
    screen, device = pty.openpty()
    try:
        listing = graph.run("sql", stdin=device).stdout
    finally:
        os.close(screen)
        os.close(device)
    return listing, [shlex.split(line)[2] for line in listing.splitlines()
                     if "omnigraph sql" in line]


def test_a_terminal_with_no_query_gets_the_tables_and_examples_that_run(market):
    listing, examples = listing_of(market)
    assert "Supplies\n  _id, _from, _to, price\n" in listing
    assert len(examples) == 3 and all(ask(market, query) for query in examples)


def test_a_listed_name_that_is_a_keyword_stands_in_quotes(tmp_path):
    graph = Graph(tmp_path, "node Order { group: String @key }")
    graph.load([{"type": "Order", "data": {"group": "a"}}])
    listing, examples = listing_of(graph)
    assert '"Order"\n  _id, "group"\n' in listing
    assert [ask(graph, query) for query in examples[:2]] == [[("a", "a")], [(0,)]]


def test_a_query_sees_one_state_holds_up_no_writer_and_can_be_stopped(market):
    endless = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
               " SELECT (SELECT count(*) FROM Shop WHERE name = 'new' || substr(i, 1, 0))"
               " FROM n WHERE i < 600000 OR i < 0")
    with running(market, "sql", endless, stderr=subprocess.PIPE) as query:
        query.stdout.readline()
        market.load([shop("new")], "--busy-timeout", "0")
        assert {query.stdout.readline() for _ in range(300000)} == {"0\n"}
        query.send_signal(signal.SIGINT)
        assert query.wait(60) == -signal.SIGINT
