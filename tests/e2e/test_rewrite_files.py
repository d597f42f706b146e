"""Where `rewrite` may write, and what it leaves when it is stopped."""

import sqlite3
import stat
from contextlib import closing

import pytest
from faults import KINDS, each_fault, has_open, holding, running, state_of, temporary_files
from outcomes import rate, refused
from power import each_power_cut
from support import Graph, wait_until

OMIT = ("rewrite", "--omit", "Shop.opened")
IN_PLACE = (*OMIT, "--out", "graph.omni", "--confirm")


def both_states(graph):
    graph.run(*OMIT, "--out", "expected.omni")
    return state_of(graph), state_of(Graph(graph.folder, None, "expected.omni"))


def test_only_the_source_is_ever_replaced_and_only_when_confirmed(market):
    other = Graph(market.folder, name="other.omni")
    (market.folder / "notes.txt").write_text("mine")
    for out in ("other.omni", "notes.txt", "graph.omni-wal", "graph.omni.lock", "."):
        assert "already exists" in refused(market, *OMIT, "--out", out, "--confirm")
    assert "--confirm" in refused(market, *OMIT, "--out", "./graph.omni")
    assert (market.folder / "notes.txt").read_text() == "mine" and other.export() == []


def test_the_new_store_is_no_more_open_than_the_old(market):
    market.path.chmod(0o600)
    market.run(*OMIT, "--out", "deep/new.omni")
    market.run(*IN_PLACE)
    for name in ("deep/new.omni", "deep/new.omni-wal", "graph.omni", "graph.omni-shm"):
        assert stat.S_IMODE((market.folder / name).stat().st_mode) == 0o600


def test_a_damaged_history_gets_no_clean_journal(market):
    with closing(sqlite3.connect(market.path, isolation_level=None)) as database:
        database.execute("UPDATE journal SET actor = 'mallory' WHERE seq = 2")
    assert "event 2" in market.run(*OMIT, "--out", "new.omni", code=1).stderr
    assert not (market.folder / "new.omni").exists()


def test_a_reader_that_holds_the_log_prevents_the_replacement(market):
    with closing(sqlite3.connect(market.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM commits").fetchall()
        rate(market, "mill", 1)
        refused(market, *IN_PLACE, "--busy-timeout", "0", code=75)
        assert temporary_files(market.folder) == []
    market.run(*IN_PLACE)
    assert market.changes()[0]["after"]["properties"] == {"name": "mill", "rating": 1}


def test_the_replacement_waits_for_a_writer(market):
    old, new = both_states(market)
    with holding(market.folder / "graph.omni.lock"):
        refused(market, *IN_PLACE, "--busy-timeout", "0", code=75)
        process = market.start(*IN_PLACE)
        wait_until(lambda: has_open(process, "graph.omni.lock"))
        assert state_of(market) == old
    assert process.wait(60) == 0 and state_of(market) == new


def test_a_follower_that_has_the_old_file_open_is_stopped(market):
    follow = ("changes", "poll", "--start", "beginning", "--follow", "--format", "jsonl")
    with running(market, *follow) as follower:
        assert follower.stdout.readline()
        market.run(*IN_PLACE)
        rate(market, "mill", 1)
        assert follower.wait(60) == 3 and "rewritten" in follower.stderr.read()
    assert market.json("journal", "verify")["ok"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_leaves_the_old_store_or_the_new(market, kind):
    old, new = both_states(market)
    outcomes = set()
    for copy, done, _ in each_fault(market, kind, *IN_PLACE):
        outcomes.add(state := state_of(copy))
        assert state == new or done.returncode != 0
        assert kind == "kill" or temporary_files(copy.folder) == []
        if state == old and temporary_files(copy.folder):
            copy.run(*IN_PLACE)
            assert temporary_files(copy.folder) == []
    assert outcomes == {old, new}


def test_a_kill_leaves_no_half_of_a_new_store(market):
    old, new = both_states(market)
    outcomes = set()
    for copy, _, _ in each_fault(market, "kill", *OMIT, "--out", "new.omni"):
        made = Graph(copy.folder, None, "new.omni")
        outcomes.add(state_of(made) if made.path.exists() else None)
        assert copy.path.read_bytes() == market.path.read_bytes()
    assert outcomes == {None, new}


def test_a_power_cut_leaves_the_old_store_or_the_new(market):
    old, new = both_states(market)
    for left, succeeded in each_power_cut(market, *IN_PLACE):
        assert state_of(left) in ([new] if succeeded else [old, new])
