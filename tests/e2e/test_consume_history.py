"""Replicas whose store erases data, goes back, or changes many columns at once."""

import shutil

import pytest
from postgres import cluster  # noqa: F401
from servers import Server
from sinks import Replica, add_shops, assert_replicates, reclaim, versions
from support import Graph, shop
from test_consume_replicas import follow_steps, make, shops, started  # noqa: F401

SECRET = "erase-me-4711"


def bytes_of(replica):
    """Of a SQLite replica's files, or of the files of a PostgreSQL replica's tables and indexes."""
    if isinstance(replica, Replica):
        return b"".join(path.read_bytes() for path in replica.path.parent.glob("replica.db*"))
    replica.execute("CHECKPOINT")
    names = replica.rows("SELECT pg_relation_filepath(oid) AS name FROM pg_class"
                         f" WHERE relnamespace = '{replica.schema}'::regnamespace"
                         " AND relkind != 'v'")
    return b"".join((replica.cluster.folder / "data" / row["name"]).read_bytes() for row in names)


@pytest.mark.parametrize("way", ["step", "gap", "rebaseline", "reclaimed", "reclaimed, server"])
def test_a_hard_drop_erases_history_too(tmp_path, make, way):  # noqa: F811
    others = " node Fair { k: String @key old: I32? }"
    doomed = shops("note: String? rating: I32?") + " node Spy { k: String }"
    graph = Graph(tmp_path, doomed + others)
    graph.load([shop("mill", note=SECRET), {"type": "Spy", "id": "1", "data": {"k": SECRET}},
                {"type": "Fair", "data": {"k": "may", "old": 7}}])
    graph.load([shop("mill", note=SECRET + "!", rating=2)])
    others = others.replace("old: I32?", "")
    graph.apply_schema(doomed + others)
    replica = make(graph)
    replica.consume("--history")
    assert SECRET.encode() in bytes_of(replica)
    if way != "step":
        add_shops(graph, "inn")
    graph.apply_schema(shops("rating: I32?") + others, "--allow-data-loss")
    add_shops(graph, "forge")
    if "reclaimed" in way:
        reclaim(graph)
    if "server" in way:
        with Server(f"market={graph.path}") as server:
            replica.consume(*server.arguments())
    else:
        replica.consume(*(["--rebaseline"] if way == "rebaseline" else []))
    assert_replicates(replica, graph)
    assert SECRET.encode() not in bytes_of(replica)
    assert [row[3] for row in versions(replica, "shop_history", "rating") if row[0] == "mill"] == [
        None, 2]
    # What was dropped softly from another type is not this drop's to take.
    assert replica.rows("SELECT old FROM fair_history") == [{"old": 7}]
    graph.apply_schema(shops("") + others)
    replica.consume("--rebaseline")
    assert "rating" in replica.columns("shop_history")


@pytest.mark.parametrize("history", [[], ["--history"]], ids=["plain", "history"])
def test_a_hard_drop_in_a_gap_takes_nothing_that_went_softly_after_it(
        tmp_path, make, history):  # noqa: F811
    fair = " node Fair { k: String @key %s }"
    graph = Graph(tmp_path, shops("note: String? rating: I32?") + fair % "note: String?")
    graph.load([shop("mill", note=SECRET, rating=2),
                {"type": "Fair", "data": {"k": "may", "note": SECRET}}])
    replica = make(graph)
    replica.consume(*history)
    graph.apply_schema(shops("rating: I32?") + fair % "", "--allow-data-loss")
    graph.apply_schema(shops(""))
    add_shops(graph, "forge")
    reclaim(graph)
    replica.consume()
    assert_replicates(replica, graph)
    assert SECRET.encode() not in bytes_of(replica)
    if history:
        assert replica.rows("SELECT rating FROM shop_history WHERE _id = 'mill'") == [{"rating": 2}]
        assert replica.rows("SELECT k FROM fair_history") == [{"k": "may"}]


def test_a_first_fill_from_before_a_chosen_type_was_renamed(tmp_path, make):  # noqa: F811
    others = " node Zoo { k: String @key }"
    graph = Graph(tmp_path, shops("") + others)
    graph.load([shop("mill"), {"type": "Zoo", "data": {"k": "a"}}])
    graph.apply_schema(shops("", '@rename_from("Shop")').replace("Shop", "Stall", 1) + others)
    reclaim(graph, keep=1)
    replica = make(graph)
    replica.consume("--history", "--type", "Stall", "--type", "Zoo")
    assert_replicates(replica, graph)


def test_a_property_that_comes_back_uses_its_history_column_again(tmp_path, make):  # noqa: F811
    graph, replica = started(tmp_path, make, "a: I32?", [shop("inn", a=1), shop("mill", a=2)],
                             "--history")
    first, columns = graph.head(), replica.columns("shop_history")
    graph.apply_schema(shops(""))
    graph.apply_schema(shops("a: I32?"))
    back = graph.head()
    last = graph.load([shop("mill", a=3)])
    follow_steps(replica)
    assert replica.columns("shop_history") == columns
    assert versions(replica, "shop_history", "a") == [
        ("inn", first, back, 1), ("inn", back, None, None),
        ("mill", first, back, 2), ("mill", back, last, None), ("mill", last, None, 3)]


def test_a_history_table_out_of_columns_has_a_way_on(tmp_path, make):  # noqa: F811
    def columns(prefix):
        return " ".join(f"{prefix}{n}: Bool?" for n in range(1000))

    graph, replica = started(tmp_path, make, columns("a"), [shop("mill")], "--history")
    graph.apply_schema(shops(columns("b")))
    assert "rename table 'shop_history'" in replica.run(code=1).stderr.lower()
    replica.execute("ALTER TABLE shop_history RENAME TO kept")
    replica.consume("--rebaseline")
    assert replica.rows("SELECT name, b999 FROM shop_history") == [{"name": "mill", "b999": None}]
    assert replica.rows("SELECT name FROM kept") == [{"name": "mill"}]


def test_many_columns_are_widened_renamed_and_dropped_at_once(tmp_path, make):  # noqa: F811
    count = 30
    graph, replica = started(
        tmp_path, make, " ".join(f"w{n}: I32? r{n}: I32? d{n}: I32?" for n in range(count)),
        [shop(name, **{f"{kind}{n}": n + len(name) for kind in "wrd" for n in range(count)})
         for name in ("inn", "mill")], "--history")
    replica.execute("CREATE INDEX mine ON shop (r7, w7)")
    graph.apply_schema(shops(" ".join(f'w{n}: String? s{n}: F64? @rename_from("r{n}") a{n}: I32?'
                                      for n in range(count))))
    follow_steps(replica)
    assert_replicates(replica, graph)
    assert [row[3:] for row in versions(replica, "shop_history", "w7", "s7", "d7")] == [
        ("10", 10, 10), ("11", 11, 11)]
    assert "mine" in replica.indexes()
    if make is Replica:
        assert replica.sql("PRAGMA integrity_check") == [("ok",)]


def test_positions_only_grow_when_backups_are_restored(graph, make):  # noqa: F811
    def rate(rating):
        return graph.load([shop("mill", rating=rating)])

    def restore(name):
        for side in ("-wal", "-shm"):
            (graph.folder / f"graph.omni{side}").unlink(missing_ok=True)
        shutil.copy(graph.folder / name, graph.path)

    rate(1)
    graph.run("backup", "--out", "early.omni")
    rate(2), rate(3)
    graph.run("backup", "--out", "late.omni")
    replica = make(graph)
    replica.consume("--history")
    restore("early.omni")
    replica.run(code=3)
    for _ in range(2):
        replica.consume("--rebaseline")
    restore("late.omni")
    rate(4)
    replica.consume()
    rows = replica.rows(
        "SELECT rating, f.position AS began, t.position AS ended, _valid_from <= _valid_to AS sound"
        " FROM shop_history JOIN _omnigraph_commits AS f ON f.commit_id = _commit_from"
        " LEFT JOIN _omnigraph_commits AS t ON t.commit_id = _commit_to ORDER BY began")
    assert [row["rating"] for row in rows] == [1, 2, 3, 1, 2, 3, 4]
    assert [row["ended"] for row in rows] == [row["began"] for row in rows[1:]] + [None]
    assert all(row["sound"] for row in rows[:-1])


def rewrite(graph, *flags):
    graph.run("rewrite", "--out", graph.path, "--confirm", *flags)


@pytest.mark.parametrize("history", [[], ["--history"]], ids=["plain", "history"])
def test_a_rebaseline_after_a_rewrite_leaves_nothing_of_the_old_history(
        tmp_path, make, history):  # noqa: F811
    graph, replica = started(tmp_path, make, "a: I32?", [shop("mill", a=1), shop(SECRET, a=1)],
                             *history)
    first = graph.head()
    replica.execute("CREATE INDEX mine ON shop (a); CREATE VIEW names AS SELECT name FROM shop")
    bad = graph.load([shop("mill", a=9), shop(SECRET, a=2)])
    last = graph.load([shop("mill", a=2)])
    replica.consume()
    rewrite(graph, "--forget", f"Shop:{SECRET}", "--drop-commit", bad)
    assert graph.json("changes", "status", code=3)["consumers"][0]["state"] == "rejected"
    assert "--rebaseline" in replica.run(code=3).stderr
    assert replica.run("--rebaseline").stderr == ""
    assert_replicates(replica, graph)
    assert SECRET.encode() not in bytes_of(replica) and "mine" in replica.indexes()
    graph.run("changes", "status")
    if history:
        assert versions(replica, "shop_history", "a") == [
            ("mill", first, last, 1), ("mill", last, None, 2)]


def test_a_rebuild_names_its_columns_afresh(tmp_path, make):  # noqa: F811
    graph, replica = started(tmp_path, make, "a: I32?", [shop("mill", a=1)], "--history")
    graph.apply_schema(shops(""))
    graph.apply_schema(shops("a: String?"))
    replica.consume()
    assert "a_2" in replica.columns("shop_history")
    rewrite(graph, "--omit", "Shop.a")
    replica.consume("--rebaseline")
    assert not {"a", "a_2"} & set(replica.columns("shop_history"))


def test_a_rebuild_that_would_lose_versions_needs_leave(tmp_path, make):  # noqa: F811
    graph, replica = started(tmp_path, make, "a: I32?", [shop("mill", a=1), shop("inn")],
                             "--history")
    kept, last = (graph.load([shop("mill", a=n)]) for n in (2, 3))
    cursor = replica.consume()["cursor"]
    graph.run("cleanup", "--keep", 1, "--confirm")
    rewrite(graph, "--forget", "Shop:inn")
    assert "--allow-data-loss" in replica.run("--rebaseline", code=5).stderr
    assert replica.cursor() == cursor and len(versions(replica, "shop_history")) == 4
    replica.consume("--rebaseline", "--allow-data-loss")
    assert versions(replica, "shop_history", "a") == [
        ("mill", kept, last, 2), ("mill", last, None, 3)]
