"""One suite for both replicas: schema steps, the user's own objects, and history tables."""

import json
import random
import time

import pytest
from faults import assert_one_error, running
from postgres import Postgres, cluster  # noqa: F401
from servers import Server
from sinks import (
    RENAMED, WIDER, Replica, add_shops, assert_has_history, assert_replicates, reclaim, versions
)
from support import SANITIZED, SCHEMA, Graph, shop, wait_until


@pytest.fixture(params=["sqlite", "postgres"])
def make(request):
    if request.param == "sqlite":
        return Replica
    server = request.getfixturevalue("cluster")
    return lambda graph: Postgres(graph, server)


def shops(properties, notes=""):
    return f"node Shop {notes} {{ name: String @key {properties} }}"


def started(folder, make, properties, lines, *flags):
    graph = Graph(folder, shops(properties))
    graph.load(lines)
    replica = make(graph)
    replica.consume(*flags)
    return graph, replica


def follow_steps(replica, *flags):
    done = replica.run("--json", *flags)
    assert (json.loads(done.stdout)["baselines"], done.stderr) == (0, "")


def test_it_applies_the_net_effect_of_many_commits(market, make):
    replica = make(market)
    replica.consume()
    assert_replicates(replica, market)
    for statement in ('insert Shop { name: "inn" }', 'delete Shop where name = "inn"',
                      'delete Shop where name = "cafe"', 'insert Shop { name: "cafe", rating: 2 }',
                      'update Shop set { rating: 1 } where name = "cafe"'):
        market.mutate(statement)
    assert replica.consume()["commits"] == 5
    assert_replicates(replica, market)
    assert replica.cursor() == market.json("changes", "poll")["cursor"]


def test_steps_alter_the_table_and_keep_the_users_objects(tmp_path, make):
    graph, replica = started(tmp_path, make, "a: I32? b: String? c: Bool?",
                             [shop("mill", a=5, b="x", c=True), shop("inn")])
    replica.execute("CREATE INDEX mine ON shop (a); CREATE VIEW names AS SELECT name FROM shop")
    graph.apply_schema(shops('n: I32? @rename_from("a") b: String? d: I64?'))
    graph.load([shop("forge", n=1, d=2**40)])
    graph.apply_schema(shops("n: String? b: String? d: I64?"))
    graph.apply_schema(shops("n: String? b: String? d: I64?", '@rename_from("Shop")')
                       .replace("node Shop", "node Stall"))
    follow_steps(replica)
    assert_replicates(replica, graph)
    assert replica.rows("SELECT _id FROM stall WHERE n = '5'") == [{"_id": "mill"}]
    assert "mine" in replica.indexes() and len(replica.rows("SELECT * FROM names")) == 3


def test_a_column_is_converted_as_export_converts(tmp_path, make):
    cases = {
        "whole": ("F64", 5.0, "String"), "tiny": ("F64", 0.1 + 0.2, "String"),
        "single": ("F32", 0.1, "F64"), "flag": ("Bool", True, "String"),
        "big": ("U64", 2**64 - 1, "String"), "count": ("I32", -7, "F64"),
        "small": ("U32", 7, "U64"), "day": ("Date", "0000-02-29", "String"),
        "moment": ("DateTime", "0000-03-01T08:00:00.250Z", "String"),
        "word": ("String", 'a"\\\n\té', "Json"), "list": ("[F64]", [2.0, 1e300], "Json"),
        "counts": ("[I32]", [1, 2], "[String]"), "spot": ("Vector(2)", [1, 0.1], "Json"),
        "days": ("[Date]", ["2026-03-01"], "Json"), "chain": ("I32", 5, "F64"),
    }

    def declared(index):
        return " ".join(f"{name}: {case[index]}?" for name, case in cases.items())

    values = {name: case[1] for name, case in cases.items()}
    graph, replica = started(tmp_path, make, declared(0), [shop("a", **values), shop("b")],
                             "--history")
    graph.apply_schema(shops(declared(2)))
    follow_steps(replica)
    graph.apply_schema(shops(declared(2).replace("chain: F64", "chain: String")))
    graph.apply_schema(shops(declared(2).replace("chain: F64", "chain: Json")))
    follow_steps(replica)
    for table in ("shop", "shop_history"):
        rows = replica.rows(f"SELECT {', '.join(cases)}, name FROM {table} ORDER BY _id")
        if make is Replica:
            for name in ("word", "list", "counts", "spot", "days", "chain"):
                rows[0][name] = json.loads(rows[0][name])
        # PostgreSQL spells a whole number without a point or an exponent.
        held, wanted = (json.loads(json.dumps(each), parse_int=float)
                        for each in (rows, [line["data"] for line in graph.export()]))
        assert held == wanted


def test_a_merge_brings_many_steps_at_once(tmp_path, make):
    graph, replica = started(tmp_path, make, "a: I32? b: String? c: I32? d: I32? e: I32?",
                             [shop("mill", a=1, b="two", c=3, d=4, e=5)], "--history")
    first = graph.head()
    graph.run("branch", "create", "work")
    work = ["--branch", "work"]
    for properties in ('t: I32? @rename_from("a") b: String? d: I32? e: I64?',
                       't: I32? a: String? @rename_from("b") c: String? d: I32? e: F64?'):
        graph.apply_schema(shops(properties), *work)
    graph.mutate('update Shop set { d: null } where name = "mill"', *work)
    graph.apply_schema(shops('b: I32? @rename_from("t") a: String? c: String? d: Date? e: String?'),
                       *work)
    add_shops(graph, "inn")
    graph.run("branch", "merge", "work")
    follow_steps(replica)
    assert_replicates(replica, graph)
    assert versions(replica, "shop_history", "a", "b", "c", "c_2", "d", "d_2", "e")[1] == (
        "mill", first, None, "two", 1, 3, None, 4, None, "5")


def test_a_property_with_no_values_takes_any_type_in_its_column(tmp_path, make):
    graph, replica = started(tmp_path, make, "a: String?", [shop("mill")], "--history")
    replica.execute("CREATE INDEX mine ON shop (a)")
    graph.apply_schema(shops("a: I64?"))
    graph.load([shop("mill", a=5), shop("inn", a=10)])
    follow_steps(replica)
    for table in ("shop", "shop_history"):
        assert replica.rows(f"SELECT max(a) AS most FROM {table}") == [{"most": 10}]
    assert "mine" in replica.indexes()


def test_types_swap_names_and_come_back(tmp_path, make):
    def types(*names):
        return " ".join(f"node {name} {{ k: String @key }}" for name in names)

    graph = Graph(tmp_path, types("Cat", "Dog", "Elk"))
    graph.load([{"type": name, "data": {"k": name}} for name in ("Cat", "Dog", "Elk")])
    first, replica = graph.head(), make(graph)
    replica.consume("--history")
    graph.run("branch", "create", "work")
    for schema in (types('Tmp @rename_from("Cat")', "Dog"), types("Tmp", 'Cat @rename_from("Dog")'),
                   types('Dog @rename_from("Tmp")', "Cat", "Elk")):
        graph.apply_schema(schema, "--branch", "work")
    graph.load([{"type": "Elk", "data": {"k": "calf"}}], "--branch", "work")
    graph.load([{"type": "Cat", "data": {"k": "kitten"}}])
    graph.run("branch", "merge", "work")
    follow_steps(replica)
    assert_replicates(replica, graph)
    assert versions(replica, "cat_history") == [("Dog", first, None)]
    assert versions(replica, "elk_history") == [("Elk", first, graph.head())]
    assert versions(replica, "elk_history_2") == [("calf", graph.head(), None)]


def test_a_column_keeps_its_name_for_as_long_as_its_property_does(tmp_path, make):
    graph, replica = started(tmp_path, make, "siteUrl: String?", [shop("mill", siteUrl="old")])
    [old] = set(replica.columns("shop")) - {"_id", "name"}
    graph.apply_schema(shops("siteUrl: String? siteURL: String?"))
    graph.load([shop("mill", siteUrl="old", siteURL="new")])
    for flags in ([], ["--rebaseline"]):
        replica.consume(*flags)
        assert replica.rows(f"SELECT {old} AS a, {old}_2 AS b FROM shop") == [
            {"a": "old", "b": "new"}]
    graph.apply_schema(shops("siteURL: String?"))
    replica.consume()
    assert replica.rows(f"SELECT {old}_2 AS b FROM shop") == [{"b": "new"}]


def test_a_name_stays_text(tmp_path, make):
    name = """a"); DROP TABLE shop; -- '{0}\\"""
    graph, replica = started(tmp_path, make, f"{json.dumps(name)}: I32?",
                             [shop("mill", **{name: 1})], "--history")
    graph.apply_schema(
        shops(f"{json.dumps(name + '?1')}: String? @rename_from({json.dumps(name)})"))
    graph.load([shop("inn", **{name + "?1": "2"})], "-m", "'); --\\")
    follow_steps(replica)
    assert [set(row.values()) for row in replica.rows("SELECT * FROM shop ORDER BY _id")] == [
        {"inn", "2"}, {"mill", "1"}]


@pytest.mark.parametrize("schema", [WIDER, RENAMED], ids=["boundary", "rename"])
def test_on_gap_fail_stops_at_a_step_unless_it_is_asked_for(market, make, schema):
    replica = make(market)
    replica.consume()
    market.apply_schema(schema)
    market.run("changes", "status", *replica.place)
    assert "--schema-changes" in replica.run("--on-gap", "fail", code=5).stderr
    market.run("changes", "status", *replica.place, code=5)
    follow_steps(replica, "--on-gap", "fail", "--schema-changes")
    assert_replicates(replica, market)


def test_an_evolving_type_needs_no_flag(tmp_path, make):
    graph = Graph(tmp_path, shops("", "@evolving"))
    replica = make(graph)
    replica.consume()
    graph.apply_schema(shops("a: I32?", "@evolving"))
    follow_steps(replica, "--on-gap", "fail")
    assert "a" in replica.columns("shop")


@pytest.mark.parametrize("statement", ["CREATE VIEW mine AS SELECT a FROM shop",
                                       'CREATE UNIQUE INDEX mine ON shop ("a")'])
def test_what_stands_in_the_way_of_a_step_is_named(tmp_path, make, statement):
    graph, replica = started(tmp_path, make, "a: I32?", [shop("mill", a=1)])
    replica.execute(statement + "; CREATE INDEX other ON shop (name)")
    add_shops(graph, "inn")
    before = graph.json("changes", "poll")["cursor"]
    graph.apply_schema(shops(""))
    add_shops(graph, "forge")
    done = replica.run("--on-gap", "fail", "--schema-changes", code=5)
    assert_one_error(done)
    assert "mine" in done.stderr and replica.cursor() == before
    if make is Replica:
        done = replica.run("--json")
        assert "mine" in done.stderr and json.loads(done.stdout)["baselines"] == 1
    else:
        assert "mine" in replica.run(code=5).stderr and replica.cursor() == before
        replica.execute(f"DROP {'VIEW' if 'VIEW' in statement else 'INDEX'} mine")
        follow_steps(replica)
    assert_replicates(replica, graph)
    assert replica.indexes() & {"mine", "other"} == {"other"}


def test_values_move_under_a_unique_index_of_the_users(tmp_path, make):
    def rank(names, *flags):
        graph.load([shop(name, a=n) for n, name in enumerate(names)], mode="overwrite")
        replica.consume(*flags)
        assert_replicates(replica, graph)

    graph, replica = started(tmp_path, make, "a: I32?", [shop("z")])
    replica.execute("CREATE UNIQUE INDEX mine ON shop (a)")
    for names in ("xyz", "yxz", "zyx", "ayx"):
        rank(names)
    rank("xay", "--rebaseline")

    add_shops(graph, "b", "c", "d")
    before = graph.json("changes", "poll")["cursor"]
    graph.load([shop("e", a=0)])
    add_shops(graph, "f", "g")
    assert "unique" in replica.run(code=1).stderr.lower()
    assert replica.cursor() == before


def test_a_table_of_the_users_is_never_taken_or_overlooked(market, make):
    replica = make(market)
    replica.consume()
    replica.execute("CREATE TABLE stall (note text)")
    market.apply_schema(RENAMED)
    assert "did not make" in replica.run(code=1).stderr
    replica.execute("DROP TABLE stall; DROP TABLE supplies")
    assert_one_error(replica.run(code=3))
    replica.consume("--rebaseline")
    assert_replicates(replica, market)


def test_a_store_made_anew_keeps_the_users_indexes(tmp_path, make):
    _, replica = started(tmp_path, make, "a: I32? b: I32?", [shop("mill", a=1, b=2)])
    replica.execute("CREATE INDEX mine ON shop (b)")
    replica.graph = Graph(tmp_path, shops("b: String? c: I32?"), name="other.omni")
    replica.graph.load([shop("inn", b="x", c=3)])
    replica.consume("--rebaseline")
    assert_replicates(replica, replica.graph)
    assert "mine" in replica.indexes()


def test_too_many_properties_name_the_type_and_the_limit(tmp_path, make):
    graph = Graph(tmp_path, shops(" ".join(f"p{n}: Bool?" for n in range(1999))))
    replica = make(graph)
    done = replica.run(code=1)
    assert_one_error(done)
    assert "'Shop'" in done.stderr and ("1999" if make is Replica else "1595") in done.stderr
    assert replica.cursor() is None


@pytest.mark.parametrize("history", [[], ["--history"]], ids=["plain", "history"])
def test_the_most_properties_fit(tmp_path, make, history):
    count = (1999 if make is Replica else 1595) - 4 * len(history) - 1
    graph, replica = started(tmp_path, make, " ".join(f"p{n}: I32?" for n in range(count)),
                             [shop("mill", p0=1)], *history)
    for value, flags in enumerate([[], ["--rebaseline"]]):
        graph.load([shop("mill", p999=value)])
        replica.consume(*flags)
        assert replica.rows("SELECT p0, p999 FROM shop") == [{"p0": None, "p999": value}]


def test_it_follows_a_server_through_steps(market, make):
    replica = make(market)
    with Server(f"market={market.path}") as server:
        replica.consume("--history", *server.arguments())
        market.apply_schema(WIDER)
        market.load([shop("inn", phone="12")])
        follow_steps(replica, *server.arguments())
    assert_replicates(replica, market)
    assert len(versions(replica, "shop_history")) == 6


@pytest.mark.parametrize("at_once", [True, False])
def test_history_has_each_version_once(graph, make, at_once):
    chance, replica, wanted, open_ = random.Random(7), make(graph), [], {}
    commits = [graph.head()]
    for turn in range(6):
        ratings = {name: chance.randint(1, 2) for name in chance.sample("abcde", 3)}
        commits.append(graph.load([shop(n, rating=r) for n, r in ratings.items()], "--as", "ed",
                                  "-m", f"turn {turn}", mode="overwrite"))
        for name in "abcde":
            if name in open_ and open_[name][3] != ratings.get(name):
                open_.pop(name)[2] = commits[-1]
            if name in ratings and name not in open_:
                open_[name] = [name, commits[-1], None, ratings[name]]
                wanted.append(open_[name])
        if turn == 5 or (turn % 2 and not at_once):
            assert replica.run(*(["--history"] if at_once or turn == 1 else [])).stderr == ""
    assert versions(replica, "shop_history", "rating") == sorted(map(tuple, wanted),
                                                                 key=lambda row: row[0])
    log = replica.rows("SELECT * FROM _omnigraph_commits ORDER BY position")
    assert [row["commit_id"] for row in log] == commits
    assert (log[0]["actor"], log[-1]["actor"], log[-1]["message"]) == (None, "ed", "turn 5")
    then = f"'{log[3]['committed_at']}'"
    assert replica.rows(
        f"SELECT name, rating FROM shop_history WHERE _valid_from <= {then}"
        f" AND (_valid_to IS NULL OR _valid_to > {then}) ORDER BY name") == [
        {"name": line["id"], "rating": line["data"]["rating"]}
        for line in graph.export("--at", commits[3])]


def test_history_starts_at_the_oldest_readable_commit_and_crosses_a_gap(graph, make):
    _, oldest, second = add_shops(graph, "a", "b", "c")
    reclaim(graph, keep=1)
    replica = make(graph)
    assert replica.run("--history", "--on-gap", "fail").stderr == ""
    graph.mutate('update Shop set { rating: 1 } where name = "a"')
    graph.mutate('delete Shop where name = "b"')
    resume, last = add_shops(graph, "d", "e")
    reclaim(graph, keep=1)
    assert f"closed at commit '{resume}'" in replica.run("--history").stderr
    assert versions(replica, "shop_history", "rating") == [
        ("a", oldest, resume, None), ("a", resume, None, 1), ("b", oldest, resume, None),
        ("c", second, None, None), ("d", resume, None, None), ("e", last, None, None)]


def test_history_keeps_what_a_step_would_lose(tmp_path, make):
    graph, replica = started(tmp_path, make, "a: I64? b: I32? _valid_to: I32?",
                             [shop("mill", a=2**53 + 1, b=1)], "--history")
    first, second = graph.head(), graph.load([shop("mill", a=5, b=2)])
    graph.apply_schema(shops("a: F64?"))
    graph.apply_schema(shops("a: F64? b: String?"))
    third = graph.load([shop("mill", a=0.5, b="x")])
    assert "would be rounded" in replica.run().stderr
    assert_replicates(replica, graph)
    assert versions(replica, "shop_history", "a", "a_2", "b", "b_2") == [
        ("mill", first, second, 2**53 + 1, None, 1, None), ("mill", second, third, 5, 5, 2, None),
        ("mill", third, None, None, 0.5, None, "x")]


def test_history_is_added_to_a_replica_by_a_rebaseline(market, make):
    market.apply_schema(SCHEMA.replace("rating", 'stars').replace(
        "stars: I32?", 'stars: I32? @rename_from("rating")'))
    replica = make(market)
    cursor = replica.consume()["cursor"]
    assert "--rebaseline" in replica.run("--history", code=1).stderr
    assert replica.cursor() == cursor
    assert replica.consume("--history", "--rebaseline")["commits"] == 3
    assert_replicates(replica, market)
    assert len(versions(replica, "shop_history", "stars")) == 5


def test_kills_at_random_moments_leave_each_version_once(graph, make):
    chance, replica = random.Random(3), make(graph)
    began = time.monotonic()
    replica.consume("--history")
    one_run = time.monotonic() - began
    for turn in range(4 if SANITIZED else 10):
        graph.load([shop(f"shop-{n}", rating=chance.randint(1, 5))
                    for n in chance.sample(range(300), 200)], mode="overwrite")
        if turn == 2:
            graph.apply_schema(WIDER)
        with running(graph, *replica.command):
            time.sleep(chance.uniform(0, one_run))
    assert replica.consume()["baselines"] == 0
    assert_replicates(replica, graph)
    assert_has_history(replica, graph)


def test_of_two_consumers_at_once_one_works_and_the_other_is_busy(market, make):
    replica = make(market)
    command = (*replica.command, "--history", "--follow", "--busy-timeout", "1h")
    with running(market, *command) as one, running(market, *command) as other:
        [loser] = wait_until(lambda: [p for p in (one, other) if p.poll() is not None])
        assert loser.returncode == 75 and "in use" in loser.stderr.read()
        add_shops(market, "forge")
        head = market.json("changes", "poll")["cursor"]
        wait_until(lambda: replica.cursor() == head)
        market.run("changes", "status", *replica.place, "--max-behind", 0)
    assert_replicates(replica, market)
    assert_has_history(replica, market)


@pytest.mark.parametrize("remote", [False, True], ids=["local", "server"])
def test_a_type_that_comes_back_has_its_new_columns(tmp_path, make, remote):
    graph, replica = started(tmp_path, make, "", [shop("mill")])
    graph.apply_schema(shops("") + "node X { a: String? }")
    replica.consume()
    add_shops(graph, "inn")
    graph.apply_schema(shops(""))
    graph.apply_schema(shops("") + "node X { a: I64? }")
    graph.load([{"type": "X", "id": str(n), "data": {"a": n}} for n in (5, 10)])
    with Server(f"market={graph.path}") as server:
        follow_steps(replica, *(server.arguments() if remote else []))
    assert replica.rows("SELECT max(a) AS most FROM x") == [{"most": 10}]


def test_every_kind_of_step_arrives_from_a_server(tmp_path, make):
    graph, replica = started(tmp_path, make, "a: I32? b: I32? c: String?",
                             [shop("mill", a=1, b=2, c="x")], "--history")
    graph.apply_schema(shops('a: String? "Nº b": I32? @rename_from("b") d: Json?'))
    graph.load([shop("inn", d={"z": [1.5, None], "y": 2**70})])
    graph.apply_schema(shops('a: Json? "Nº b": F64? d: Json?', '@rename_from("Shop")')
                       .replace("node Shop", "node Stall"))
    with Server(f"market={graph.path}") as server:
        follow_steps(replica, *server.arguments())
    column, read = ('"Nº b"', json.loads) if make is Replica else ("nº_b", lambda value: value)
    inn, mill = replica.rows(f"SELECT a, {column} AS b, d FROM stall ORDER BY _id")
    assert (read(mill["a"]), mill["b"], read(inn["d"])) == ("1", 2, {"y": 2**70, "z": [1.5, None]})
    assert "c" not in replica.columns("stall")
    assert [row[3] for row in versions(replica, "stall_history", "c")] == [None, "x"]


def test_adding_renaming_or_dropping_a_property_touches_no_row(tmp_path, make):
    graph, replica = started(tmp_path, make, "a: I32? b: I32?", [shop("mill", a=1, b=2)])
    if make is Replica:
        replica.execute("CREATE TABLE touched (op);" + "".join(
            f"CREATE TRIGGER on_{op} AFTER {op} ON shop BEGIN INSERT INTO touched VALUES (1); END;"
            for op in ("insert", "update", "delete")))
        marks = "SELECT rootpage, (SELECT count(*) FROM touched) FROM sqlite_schema LIMIT 1"
    else:
        marks = "SELECT xmin, ctid, pg_relation_filenode('shop') FROM shop"
    before = replica.rows(marks)
    graph.apply_schema(shops('n: I32? @rename_from("a") c: String?'))
    follow_steps(replica)
    assert replica.rows(marks) == before
    assert replica.rows("SELECT * FROM shop") == [
        {"_id": "mill", "name": "mill", "n": 1, "c": None}]


def test_status_and_protect_read_its_position(market, make):
    replica = make(market)
    replica.consume()
    add_shops(market, "forge", "inn")
    [row] = market.json("changes", "status", *replica.place, "--max-behind", 1, code=7)["consumers"]
    assert (row["path"], row["commits_behind"]) == (replica.place[0], 2)
    assert reclaim(market, "--protect", *replica.place)["protected"] == [
        {"path": replica.place[0], "commits_held_back": 2}]
    assert replica.consume("--on-gap", "fail")["commits"] == 2
