"""After a power cut there is the old state or the new, and the new if the command had succeeded."""

import subprocess
import sys

import pytest
from faults import copy_of, state_of
from power import disk_under, each_power_cut
from saved import saved_graph
from sinks import Folder, Replica, add_shops
from support import BUILD, MARKET, Graph, entities, environment, json_lines


def test_a_cut_loses_exactly_what_was_not_synced(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "old").write_text("kept")
    script = """if True:
        import os
        open("old", "w").write("lost")
        with open("new", "w", buffering=1) as file:
            file.write("synced\\n"); os.fsync(file.fileno()); file.write("lost\\n")
        open("empty", "w").write("lost")
        os.fsync(os.open(".", os.O_RDONLY))
        os.rename("new", "renamed")
    """
    with disk_under(folder) as disk:
        env = environment(LD_PRELOAD=BUILD / "fault_shim.so", FAULT_DISK=disk.store)
        subprocess.run([sys.executable, "-c", script], cwd=folder, env=env, check=True)
        left = [{path.name: path.read_text() for path in cut.iterdir()} for cut in disk.after_cut()]
    assert left == [{"old": "kept", name: "synced\n", "empty": ""} for name in ("new", "renamed")]


def assert_all_or_nothing(graph, *command):
    with copy_of(graph) as copy:
        old = state_of(copy)
        copy.run(*command)
        new = state_of(copy)
    outcomes = set()
    for cut, succeeded in each_power_cut(graph, *command):
        outcomes.add(state := state_of(cut))
        assert state == new or not succeeded
    assert outcomes == {old, new}


@pytest.mark.parametrize("side_files", ["kept", "removed"])
@pytest.mark.parametrize("command", [
    ("load", "--data", MARKET / "week-1.jsonl", "--mode", "overwrite"),
    ("cleanup", "--keep", 0, "--confirm"),
], ids=lambda command: command[0])
def test_a_commit(market, command, side_files):
    for path in market.folder.glob("graph.omni-*") if side_files == "removed" else []:
        assert path.name.endswith("-shm") or path.stat().st_size == 0
        path.unlink()
    assert_all_or_nothing(market, *command)


def test_the_write_that_upgrades_a_store(tmp_path):
    assert_all_or_nothing(saved_graph(tmp_path)[0], "branch", "create", "upgraded")


def test_a_new_store_in_a_new_folder(tmp_path):
    empty = Graph(tmp_path, schema=None, name="graph.omni")
    command = ("init", "--schema", MARKET / "schema.pg", "new/graph.omni")
    for cut, succeeded in each_power_cut(empty, *command):
        made = Graph(cut.folder / "new", schema=None)
        assert state_of(made) == (1, "") if made.path.exists() else not succeeded


def test_a_backup(market):
    market.run("backup", "--out", "copy.omni")
    old = state_of(market)
    add_shops(market, "forge")
    new = state_of(market)
    for cut, succeeded in each_power_cut(market, "backup", "--out", "copy.omni"):
        backup = Graph(cut.folder, schema=None, name="copy.omni")
        assert state_of(backup) in ([new] if succeeded else [old, new])


def test_a_baseline_is_never_behind_its_cursor(market):
    def held(graph):
        return (entities(json_lines((graph.folder / "out" / "all.jsonl").read_text())),
                (graph.folder / "cursor").read_text().strip())

    (market.folder / "out").mkdir()
    command = ("changes", "baseline", "--out", "out/all.jsonl", "--cursor-out", "cursor")
    market.run(*command)
    old = held(market)
    add_shops(market, "forge")
    new = market.state(), market.json("changes", "poll")["cursor"]
    for cut, succeeded in each_power_cut(market, *command):
        assert held(cut) in ([new] if succeeded else [old, (new[0], old[1]), new])


@pytest.mark.parametrize("first_run", [True, False], ids=["baseline", "backlog"])
@pytest.mark.parametrize("make", [Folder, Replica])
def test_a_sink_holds_the_state_at_its_position_and_goes_on(market, make, first_run):
    states = {None: {}} if first_run else {make(market).consume()["cursor"]: market.state()}
    add_shops(market, "forge")
    head = market.json("changes", "poll")["cursor"]
    states[head] = market.state()
    for cut, succeeded in each_power_cut(market, *make.command):
        sink = make(cut)
        assert sink.cursor() == head or not succeeded
        assert sink.state() == states[sink.cursor()]
        sink.consume()
        assert (sink.cursor(), sink.state()) == (head, states[head])
