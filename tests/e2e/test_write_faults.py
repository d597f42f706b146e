"""A writing command that is stopped at any step leaves the old state or the new."""

import json
import resource
import sqlite3
from contextlib import closing

import pytest
from faults import KINDS, assert_one_error, copy_of, each_fault, state_of, temporary_files, traced
from saved import saved_graph
from sinks import add_shops
from support import BUILD, MARKET, Graph, shop

LOAD = ("load", "--data", MARKET / "week-1.jsonl", "--mode", "overwrite")
WRITES = {
    "load": (*LOAD, "--branch", "fresh", "--from", "main"),
    "merge": ("branch", "merge", "trial"),
    "cleanup": ("cleanup", "--keep", 0, "--confirm"),
}


def assert_owns_up(done, call):
    """For a write that has happened. Only a failed sync of the log leaves that in doubt."""
    if done.returncode == 1:
        assert ("may stand" if call == "sync graph.omni-wal" else "stands") in done.stderr


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", WRITES)
def test_a_write_is_all_or_nothing(market, name, kind):
    if name == "merge":
        market.run(*LOAD, "--branch", "trial", "--from", "main")
    old = state_of(market)
    with copy_of(market) as copy:
        copy.run(*WRITES[name])
        new = state_of(copy)
    outcomes = set()
    for copy, done, call in each_fault(market, kind, *WRITES[name], "--json"):
        state = state_of(copy)
        outcomes.add(state)
        if done.returncode == 0 or (done.stdout and kind == "kill"):
            assert state == new
            if commit := json.loads(done.stdout).get("commit"):
                assert copy.head(commit["graph_branch"] or "main") == commit["graph_commit_id"]
        elif state == old:
            assert "stands" not in done.stderr
            copy.run(*WRITES[name])
        else:
            assert_owns_up(done, call)
    assert outcomes == {old, new}


def format_of(graph):
    with closing(sqlite3.connect(graph.path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", [1, 2])
def test_an_upgrade_happens_with_its_write_or_not_at_all(tmp_path, format, kind):
    graph, _ = saved_graph(tmp_path, format)
    command = ("branch", "create", "upgraded")
    events, exported = state_of(graph)
    outcomes = set()
    for copy, done, call in each_fault(graph, kind, *command):
        state = state_of(copy)
        upgraded = format_of(copy) == 3
        outcomes.add(upgraded)
        assert state == (events + upgraded, exported)
        if upgraded:
            assert_owns_up(done, call)
        else:
            assert done.returncode != 0
            copy.run(*command)
    assert outcomes == {False, True}


@pytest.mark.parametrize("name", WRITES)
def test_a_receipt_is_printed_after_its_sync(market, name):
    market.run(*LOAD, "--branch", "trial", "--from", "main")
    with open(market.folder / "receipt", "w") as receipt:
        calls = traced(market, *WRITES[name], stdout=receipt)[1]
    before = calls[:calls.index("write receipt")]
    on_the_log = [call for call in before if call in ("write graph.omni-wal",
                                                      "sync graph.omni-wal")]
    assert (on_the_log[0], on_the_log[-1]) == ("write graph.omni-wal", "sync graph.omni-wal")
    assert "write graph.omni-wal" not in calls[len(before):]


@pytest.mark.parametrize("kind", KINDS)
def test_init_makes_a_whole_store_or_none(tmp_path, kind):
    command = ("init", "--schema", MARKET / "schema.pg", "graph.omni")
    for copy, done, _ in each_fault(Graph(tmp_path, schema=None), kind, *command):
        assert kind == "kill" or temporary_files(copy.folder) == []
        if done.returncode != 0 and not copy.path.exists():
            copy.run(*command)
        assert temporary_files(copy.folder) == []
        assert copy.json("journal", "verify")["events"] == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_is_the_old_copy_or_the_new(market, kind):
    command = ("backup", "--out", "copy.omni")
    market.run(*command)
    old = (market.folder / "copy.omni").read_bytes()
    add_shops(market, "forge")
    store, new, renamed = market.path.read_bytes(), state_of(market), False
    for copy, done, call in each_fault(market, kind, *command):
        assert (done.returncode != 0, done.stdout) == (True, "")
        assert copy.path.read_bytes() == store
        assert kind == "kill" or temporary_files(copy.folder) == []
        backup = Graph(copy.folder, schema=None, name="copy.omni")
        if not renamed:
            assert backup.path.read_bytes() == old
            copy.run(*command)
        assert (state_of(backup), temporary_files(copy.folder)) == (new, [])
        renamed = renamed or call == "rename copy.omni"
    assert renamed


def test_a_file_size_limit_fails_a_load_cleanly(market):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    old = state_of(market)
    lines = "".join(json.dumps(shop(f"shop-{n}")) + "\n" for n in range(20_000))
    done = market.run("load", "--data", "-", "--mode", "merge", input=lines, preexec_fn=limit,
                      code=1)
    assert_one_error(done)
    assert state_of(market) == old


def test_a_store_on_nfs_is_refused_by_name_and_a_backup_may_go_there(market):
    (nfs := market.folder / "nfs").mkdir()
    env = {"LD_PRELOAD": BUILD / "fault_shim.so", "FAULT_NFS": nfs}
    market.run("backup", "--out", nfs / "graph.omni", env=env)
    there = Graph(nfs, schema=None)
    for command in [("export",), ("branch", "create", "draft"),
                    ("init", "--schema", MARKET / "schema.pg", "new.omni")]:
        assert "is on NFS" in there.run(*command, env=env, code=1).stderr
    assert not (nfs / "new.omni").exists() and state_of(there) == state_of(market)
