"""`changes consume --to-sqlite`: the replica's tables, and the user's own beside them."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing

import pytest
from faults import assert_one_error, running
from sinks import RENAMED, Replica, add_shops, reclaim
from support import BINARY, MARKET, SANITIZED, SCHEMA, Graph, environment, shop, wait_until


@pytest.fixture
def replica(market):
    sink = Replica(market)
    sink.consume()
    return sink


def test_a_type_is_a_table_with_a_key_and_indexed_ends(replica):
    assert replica.tables() == {"Shop", "Supplies"}
    assert sorted(replica.columns("Shop")) == ["_id", "name", "opened", "rating"]
    assert sorted(replica.columns("Supplies")) == ["_from", "_id", "_to", "price"]
    assert replica.sql("SELECT name FROM pragma_table_info('Shop') WHERE pk") == [("_id",)]
    for end in ("_from", "_to"):
        [plan] = replica.sql(f"EXPLAIN QUERY PLAN SELECT * FROM Supplies WHERE {end} = 'mill'")
        assert "USING INDEX" in plan[-1]


def test_each_property_has_a_typed_column(tmp_path):
    cases = {
        "String": ("12", "12"), "Bool": (True, 1), "I32": (-7, -7), "I64": (2**62, 2**62),
        "U32": (2**32 - 1, 2**32 - 1), "U64": (2**64 - 1, str(2**64 - 1)), "F32": (0.1, 0.1),
        "F64": (7, 7.0), "Date": ("2026-3-1", "2026-03-01"), "Blob": ("base64:AP8=", b"\0\xff"),
        "DateTime": ("2026-03-01 09:00:00.25+01:00", "2026-03-01T08:00:00.250Z"),
        "enum(1, 2)": ("2", "2"), "[String]": (["a", "é"], '["a","é"]'), "[Bool]": ([], "[]"),
        "[U64]": ([2**64 - 1], f"[{2**64 - 1}]"), "Vector(2)": ([1, 0.5], "[1.0,0.5]"),
        "[Date]": (["2026-3-1"], '["2026-03-01"]'), " Blob": ("base64:", b""), " String": ("", ""),
    }
    declared = " ".join(f"p{n}: {type}?" for n, type in enumerate(cases))
    graph = Graph(tmp_path, f"node Shop {{ name: String @key {declared} }}")
    graph.load([shop("full", **{f"p{n}": case[0] for n, case in enumerate(cases.values())}),
                shop("unset")])
    replica = Replica(graph)
    replica.consume()
    selected = ", ".join(f"p{n}" for n in range(len(cases)))
    full, unset = replica.sql(f"SELECT {selected} FROM Shop ORDER BY _id")
    assert repr(full) == repr(tuple(case[1] for case in cases.values()))
    assert set(unset) == {None}


def test_names_are_quoted_and_told_apart(tmp_path):
    graph = Graph(tmp_path, """
        node Order { select: String @key  aB: I32  ab: I32  ab_2: I32  _ID: I32  rowid: I32 }
        node ORDER { group: String @key }
        node Sqlite_master { index: String @key }
        edge Order: Order -> ORDER""")
    numbers = {"aB": 1, "ab": 2, "ab_2": 3, "_ID": 4, "rowid": 5}
    replica = Replica(graph)
    replica.consume()
    graph.load([{"type": "Order", "data": {"select": "one", **numbers}},
                {"type": "ORDER", "data": {"group": "two"}},
                {"type": "Sqlite_master", "data": {"index": "three"}},
                {"edge": "Order", "id": "four", "from": "one", "to": "two"}])
    replica.consume()
    rows = {id: (table, image) for (_, table, id), image in replica.state().items()}
    assert len({table.lower() for table, _ in rows.values()}) == 4
    assert set(rows["one"][1]["properties"].values()) == {"one", 1, 2, 3, 4, 5}
    assert rows["one"][1]["properties"]["ab_2"] == 3


def test_a_new_type_gets_a_table_with_no_rebuild(market, replica):
    market.apply_schema(SCHEMA + "node Fair { name: String @key } edge Visits: Shop -> Fair")
    assert replica.consume("--on-gap", "fail")["baselines"] == 0
    assert replica.tables() == {"Shop", "Supplies", "Fair", "Visits"}
    market.mutate('insert Fair { name: "may" } insert Visits { from: "mill", to: "may" }')
    replica.consume("--on-gap", "fail")
    assert replica.state() == market.state()


@pytest.mark.parametrize("rows", [False, True])
def test_a_dropped_type_loses_its_table_and_may_come_back_changed(market, replica, rows):
    market.apply_schema(SCHEMA + "node Fair { name: String @key }")
    if rows:
        market.mutate('insert Fair { name: "may" }')
    replica.consume()
    market.apply_schema(SCHEMA)
    replica.consume()
    assert replica.tables() == {"Shop", "Supplies"}
    market.apply_schema(SCHEMA + "node Fair { year: I32 @key }")
    market.mutate("insert Fair { year: 2026 }")
    replica.consume()
    assert replica.state() == market.state()


@pytest.mark.parametrize("flags, tables", [(["--type", "Shop"], {"Shop"}),
                                           (["--kind", "edge"], {"Supplies"})])
def test_filters_choose_the_tables(market, flags, tables):
    Replica(market).consume(*flags)
    assert Replica(market).tables() == tables


@pytest.mark.parametrize("obstacle, table", [
    (reclaim, "Shop"),
    (lambda graph: graph.apply_schema(RENAMED), "Stall"),
], ids=["gap", "rename"])
def test_a_rebuild_keeps_the_users_tables_and_views(market, replica, obstacle, table):
    replica.sql("CREATE TABLE notes AS SELECT 'mine' AS note")
    replica.sql(f"CREATE VIEW counted AS SELECT count(*) FROM {table}")
    market.mutate('delete Shop where name = "cafe"')
    obstacle(market)
    assert replica.consume()["baselines"] == 1
    assert replica.tables() == {table, "Supplies", "notes"}
    assert replica.sql("SELECT * FROM notes, counted") == [("mine", 2)]


@pytest.mark.parametrize("statement", ["CREATE TABLE Shop (note)", "CREATE TABLE shop (note)",
                                       "CREATE VIEW Supplies AS SELECT 1"])
@pytest.mark.parametrize("flags", [[], ["--rebaseline"]])
def test_it_takes_over_no_table_that_it_did_not_make(market, statement, flags):
    replica = Replica(market)
    replica.sql(statement)
    assert_one_error(replica.run(*flags, code=1))
    assert replica.sql("SELECT sql FROM sqlite_schema") == [(statement,)]


def test_a_clash_with_a_new_type_stops_just_before_it(market, replica):
    replica.sql("CREATE TABLE Fair (note)")
    add_shops(market, "forge")
    before = market.state(), market.json("changes", "poll")["cursor"]
    market.apply_schema(SCHEMA + "node Fair { name: String @key }")
    assert "Fair" in replica.run(code=1).stderr
    assert (replica.state(), replica.cursor()) == before
    replica.sql("DROP TABLE Fair")
    assert replica.consume()["commits"] == 1


def test_a_block_that_fails_to_apply_stops_just_before_it(market, replica):
    replica.sql("CREATE TRIGGER picky BEFORE INSERT ON Shop WHEN new.name = 'inn'"
                " BEGIN SELECT RAISE(ABORT, 'no inns'); END")
    add_shops(market, "forge")
    before = market.state(), market.json("changes", "poll")["cursor"]
    market.load([shop("dairy"), shop("inn")])
    add_shops(market, "smithy")
    assert "no inns" in replica.run(code=1).stderr
    assert (replica.state(), replica.cursor()) == before


@pytest.mark.parametrize("statement", [
    "DROP TABLE Shop", "DELETE FROM _omnigraph_position", "DROP TABLE _omnigraph_position",
])
def test_a_damaged_replica_is_an_error_until_a_rebaseline(market, replica, statement):
    replica.sql(statement)
    assert_one_error(replica.run(code=3))
    replica.consume("--rebaseline")
    assert replica.state() == market.state()


def test_a_file_that_is_no_replica_is_left_alone(market):
    replica = Replica(market)
    market.run("backup", "--out", "copy.omni")
    for contents in (b"notes\n" * 100, (market.folder / "copy.omni").read_bytes()):
        replica.path.write_bytes(contents)
        assert_one_error(replica.run(code=1))
        assert replica.path.read_bytes() == contents


def test_an_open_query_neither_blocks_the_consumer_nor_sees_its_work(market, replica):
    count = "SELECT count(*) FROM Shop"
    with closing(sqlite3.connect(replica.path)) as db:
        db.execute("BEGIN")
        assert db.execute(count).fetchall() == [(3,)]
        add_shops(market, "forge")
        replica.consume("--busy-timeout", "0")
        assert (db.execute(count).fetchall(), replica.sql(count)) == ([(3,)], [(4,)])


def test_another_writer_of_the_replica_makes_it_busy(market, replica):
    add_shops(market, "forge")
    with closing(sqlite3.connect(replica.path)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert_one_error(replica.run("--busy-timeout", "0", code=75))
    assert replica.consume()["commits"] == 1


def test_a_reader_sees_only_whole_commits(graph):
    def rate_all(rating):
        graph.load([shop(f"shop-{n}", rating=rating) for n in range(size)])

    def has_arrived(rating):
        [(seen, count)] = replica.sql("SELECT rating, count(*) FROM Shop GROUP BY rating")
        assert count == size
        return seen == rating

    size, replica = 2000 if SANITIZED else 10_000, Replica(graph)
    rate_all(1)
    replica.consume()
    with running(graph, *replica.command, "--follow"):
        for rating in (2, 3, 4):
            rate_all(rating)
            wait_until(lambda: has_arrived(rating))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
def test_another_user_reads_the_replica_and_does_no_harm():
    def as_user(number, *command, code=0):
        done = subprocess.run(command, user=number, group=number, extra_groups=[], cwd=folder,
                              env=environment(OMNIGRAPH_STORE="graph.omni"), umask=0o022,
                              capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done.stdout

    def deliver(name):
        as_user(owner, binary, "mutate", "-e", f'insert Shop {{ name: "{name}" }}')
        as_user(owner, binary, *Replica.command)

    owner, guest, count = 65533, 65534, ("sqlite3", Replica.name, "SELECT count(*) FROM Shop")
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        binary = shutil.copy(BINARY, folder)
        as_user(owner, binary, "init", "--schema", shutil.copy(MARKET / "schema.pg", folder),
                "graph.omni")
        for number, mode in enumerate([0o777, 0o755], 1):
            os.chown(folder, owner, owner)
            os.chmod(folder, mode)
            deliver(f"shop-{number}")
            assert as_user(guest, *count) == f"{number}\n"
            assert "0 commits behind" in as_user(guest, binary, "changes", "status", Replica.name)
        # The owner's own shell removes the side files, and the guest's then makes them anew.
        os.chmod(folder, 0o777)
        for user in (owner, guest):
            as_user(user, *count)
        assert os.stat(f"{folder}/{Replica.name}-shm").st_uid == guest
        deliver("last")
        assert as_user(guest, *count) == "3\n"
