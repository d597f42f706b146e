"""A store stays whole and readable beside other SQLite programs."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from saved import agrees, saved_graph
from sinks import reclaim, sql
from support import Graph, shop

PAGE = 16384


@pytest.fixture
def market(tmp_path):
    """The store that the release wrote, upgraded."""
    graph = saved_graph(tmp_path, 2)[0]
    graph.run("branch", "delete", "trial")
    return graph


def noise(seed, size=40_000):
    return random.Random(seed).randbytes(size // 2).hex()


def leave_free_pages(graph):
    graph.load([shop("large", goods=[noise(0, 200_000)])])
    graph.mutate('delete Shop where name = "large"')
    reclaim(graph)
    assert sql(graph.path, "PRAGMA freelist_count") > [(3,)]


def analyze(graph):
    sql(graph.path, "ANALYZE")


def analyze_again(graph):
    """The second run edits statistics that have been given a checksum."""
    analyze(graph)
    graph.run("optimize")
    analyze(graph)


def vacuum(graph):
    sql(graph.path, "VACUUM")


def add_and_drop_tables(graph):
    """So many that the schema outgrows its page."""
    with closing(sqlite3.connect(graph.path)) as db:
        db.executescript("".join(f"CREATE VIEW mine_{n} AS SELECT '{'x' * 900}';"
                                 for n in range(30))
                         + "CREATE TABLE notes AS SELECT zeroblob(50000); DROP TABLE notes")


def attach_litestream(path):
    """What Litestream does to a database: two tables, and a connection that stays."""
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("""
        PRAGMA wal_autocheckpoint = 0;
        CREATE TABLE IF NOT EXISTS _litestream_seq (id INTEGER PRIMARY KEY, seq INTEGER);
        CREATE TABLE IF NOT EXISTS _litestream_lock (id INTEGER);
        INSERT INTO _litestream_seq VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET seq = seq + 1;""")
    return db


def litestream(graph):
    attach_litestream(graph.path).close()


TOOLS = [analyze, analyze_again, vacuum, add_and_drop_tables, litestream]


def assert_takes_writes(graph):
    for seed in range(2):
        graph.load([shop(f"new-{seed}", goods=[noise(seed)])])
    assert graph.state()["node", "Shop", "new-1"]["properties"]["goods"] == [noise(1)]
    graph.run("backup", "--out", "copy.omni")
    assert graph.json("journal", "verify")["ok"]
    assert graph.run("optimize").stderr == ""


@pytest.mark.parametrize("tool", TOOLS)
def test_a_store_of_format_2_gives_the_same_answers(tmp_path, tool):
    graph, answers = saved_graph(tmp_path, 2)
    tool(graph)
    assert [command for command, text in answers.items()
            if not agrees(graph.run(*command).stdout, text)] == []
    assert_takes_writes(graph)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_store_with_free_pages_goes_on(market, tool):
    leave_free_pages(market)
    before = market.export()
    tool(market)
    assert market.export() == before
    assert market.json("journal", "verify")["ok"]
    assert_takes_writes(market)


def test_litestream_checkpoints_our_writes_and_its_copy_is_a_store(market, tmp_path):
    leave_free_pages(market)
    with closing(attach_litestream(market.path)) as db:
        # Its read holds back our checkpoints, so the last free page is taken from the WAL.
        db.execute("BEGIN").execute("SELECT * FROM _litestream_seq").fetchall()
        for seed in range(6):
            market.load([shop(f"beside-{seed}", goods=[noise(seed, 80_000)])])
        assert db.execute("COMMIT").execute("PRAGMA freelist_count").fetchall() == [(0,)]
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (tmp_path / "restored").mkdir()
    copy = Graph(tmp_path / "restored", schema=None)
    shutil.copy(market.path, copy.path)
    assert copy.export() == market.export()
    assert_takes_writes(copy)


def test_a_damaged_free_list_takes_no_write(market):
    leave_free_pages(market)
    before, whole = market.export(), bytearray(market.path.read_bytes())
    trunk = (int.from_bytes(whole[32:36], "big") - 1) * PAGE
    [(in_use,)] = sql(market.path, "SELECT rootpage FROM sqlite_schema WHERE name = 'tags'")
    whole[trunk + 8:trunk + 12] = in_use.to_bytes(4, "big")
    market.path.write_bytes(whole)
    assert "damaged" in market.load([shop("new", goods=[noise(1, 100_000)])], code=1)["error"]
    assert market.export() == before


def test_a_rebuilt_index_is_mended_and_no_error_speaks_of_a_backup(market):
    for name in ("a", "z"):
        market.run("branch", "create", name)
    before = market.export()
    sql(market.path, "REINDEX")
    for command, code in [(["export"], 1), (["journal", "verify"], 7),
                          (["backup", "--out", "copy.omni"], 1)]:
        said = market.run(*command, code=code).stderr
        assert "omnigraph optimize" in said and "restore" not in said
    assert "history is whole" in market.run("optimize").stderr
    assert market.export() == before and market.json("journal", "verify")["ok"]


def test_optimize_checks_a_store_that_has_lost_its_checksums(market):
    vacuum(market)
    sql(market.path, "DELETE FROM holders")
    assert "damaged" in market.run("optimize", code=1).stderr


def test_a_schema_that_ends_in_the_middle_of_a_page_is_read(tmp_path):
    """From 3.45 on SQLite reads just the used part, which these names make 8,192 bytes."""
    columns = "".join(f"column_number_{n:05}: I64?\n" for n in range(369))
    source = f"node {'N' * 20} {{\n{columns}}}\n// {'x' * 20_000}\n"
    graph = Graph(tmp_path, schema=None)
    graph.run("init", "--schema", "-", "graph.omni", input=source)
    assert graph.run("schema", "show").stdout.strip() == source.strip()
