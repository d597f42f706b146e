"""A damaged store never crashes or hangs a command. The checked-in store keeps this repeatable."""

import random
import sqlite3
from contextlib import closing

import pytest
from faults import assert_one_error, copy_of
from saved import agrees, saved_graph
from sinks import Folder, Replica, sql
from support import SANITIZED

PAGE = 16384
WRITES = [("branch", "merge", "trial"), ("cleanup", "--keep", "0", "--confirm")]
VERIFY = ("journal", "verify", "--json")
CHECKSUMMED = ["log", "catalogs", "commits"]


@pytest.fixture
def saved(tmp_path):
    return saved_graph(tmp_path)


def try_everything(graph, answers):
    """Returns the commands that failed, and those that succeeded with a wrong answer."""
    failed, wrong = [], []
    for command in [*answers, *WRITES]:
        done = graph.run(*command, code=None, errors="replace")
        assert done.returncode in (0, 1, 3, 5, 6, 7), (command, done.stderr)
        if done.returncode != 0:
            assert_one_error(done)
            failed.append(command)
        elif not agrees(done.stdout, answers.get(command, done.stdout)):
            wrong.append(command)
    return failed, wrong


@pytest.mark.parametrize("size", [0, 15, 99, 100, PAGE, 5 * PAGE + 7, -PAGE, -1])
def test_a_truncated_store_is_an_error(saved, size):
    graph, answers = saved
    graph.path.write_bytes(graph.path.read_bytes()[:size])
    failed, wrong = try_everything(graph, answers)
    assert VERIFY in failed and wrong == []


@pytest.mark.parametrize("table", [*CHECKSUMMED, "versions", "lookups", "branches", "journal",
                                   "commits_by_lane", "sqlite_schema"])
def test_a_flipped_bit_is_harmless_or_found(saved, table):
    graph, answers = saved
    whole, chance = graph.path.read_bytes(), random.Random(table)
    with closing(sqlite3.connect(f"file:{graph.path}?immutable=1", uri=True)) as db:
        [(page,)] = db.execute("SELECT pageno FROM dbstat WHERE name = ?", [table])
    # Most of a page is unused, and zero.
    used = [at for at in range((page - 1) * PAGE, page * PAGE) if whole[at]]
    for at in chance.sample(used, 1 if SANITIZED else 5):
        damaged = bytearray(whole)
        damaged[at] ^= 1 << chance.randrange(8)
        with copy_of(graph) as copy:
            copy.path.write_bytes(damaged)
            failed, wrong = try_everything(copy, answers)
        # Only verification is sure to find damage in a table that has no checksums.
        assert wrong == [] or (table not in CHECKSUMMED and VERIFY in failed), at


@pytest.mark.parametrize("optimized", [False, True])
def test_a_damaged_store_replaces_no_backup_and_gets_no_checksums(saved, optimized):
    graph, _ = saved
    if optimized:
        graph.run("optimize")
    graph.run("backup", "--out", "copy.omni")
    good = (graph.folder / "copy.omni").read_bytes()
    sql(graph.path, "UPDATE versions SET id = CAST('milk' AS BLOB) WHERE id = CAST('mill' AS BLOB)")
    for command in (["backup", "--out", "copy.omni"], ["optimize"]):
        assert "damaged" in graph.run(*command, code=1).stderr
    assert (graph.folder / "copy.omni").read_bytes() == good


def test_optimize_gives_a_format_1_store_a_checksum_in_every_page(saved):
    graph, answers = saved
    graph.run("optimize")
    whole = graph.path.read_bytes()
    # The first page is shared with other programs, so a change where it holds nothing is harmless.
    for page in range(PAGE, len(whole), PAGE * (5 if SANITIZED else 1)):
        damaged = bytearray(whole)
        damaged[page + PAGE // 2] ^= 1
        graph.path.write_bytes(damaged)
        assert "checksum" in graph.run("backup", "--out", "copy.omni", code=1).stderr
    graph.path.write_bytes(whole)
    assert try_everything(graph, answers) == ([], [])


def test_a_damaged_id_is_not_printed_as_a_parent(saved):
    graph, answers = saved
    sql(graph.path, "UPDATE commits SET id = lower(id) WHERE seq IN (SELECT merged FROM commits)")
    assert try_everything(graph, answers)[1] == []


@pytest.mark.parametrize("tampering", [
    "UPDATE commits SET parent = seq",
    "UPDATE commits SET merged = seq + 1",
    "UPDATE commits SET catalog = 99",
    "UPDATE commits SET runs = x'ffffffffffffffffffff'",
    "UPDATE branches SET fork = head",
    "UPDATE branches SET head = 99",
    "UPDATE versions SET ordinal = 4000000000",
    "UPDATE versions SET type = type + 99",
    "UPDATE log SET changes = x''",
    "DELETE FROM catalogs",
    "DROP TABLE log",
])
def test_impossible_rows_are_an_error(saved, tampering):
    graph, answers = saved
    sql(graph.path, tampering)
    assert VERIFY in try_everything(graph, answers)[0]


@pytest.mark.parametrize("make", [Folder, Replica])
def test_a_consumer_stops_just_before_a_damaged_commit(saved, make):
    graph, _ = saved
    readable = graph.state("--at", "HEAD~1")
    sql(graph.path, "UPDATE log SET changes = zeroblob(20)"
                    " WHERE last = (SELECT max(last) FROM log)")
    for _ in range(2):
        assert_one_error(make(graph).run(code=1))
        assert make(graph).state().keys() == readable.keys()


@pytest.mark.parametrize("suffix", ["-wal", "-shm"])
def test_noise_in_a_side_file_is_ignored(saved, suffix):
    graph, answers = saved
    graph.path.with_name(graph.path.name + suffix).write_bytes(random.Random(1).randbytes(40_000))
    assert try_everything(graph, answers) == ([], [])
