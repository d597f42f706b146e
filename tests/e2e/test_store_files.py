"""What happens to a store's files behind its back."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from faults import assert_one_error, running
from support import Graph, json_lines, shop, wait_until

FOLLOW = ("changes", "poll", "--follow", "--format", "jsonl")


def side_files(graph):
    return [Path(f"{graph.path}{suffix}") for suffix in ("-wal", "-shm")]


def many_shops(graph, rating):
    return graph.load([shop(f"shop-{n}", rating=rating) for n in range(10_000)])


def next_id(follower):
    return json.loads(follower.stdout.readline())["id"]


def test_a_follower_goes_on_after_its_side_files_are_removed(market):
    market.load([shop("first")])
    with running(market, *FOLLOW, "--start", "after:HEAD~1") as follower:
        assert next_id(follower) == "first"
        for path in side_files(market):
            path.unlink()
        market.load([shop("a")])
        assert next_id(follower) == "a"


@pytest.mark.parametrize("remove_side_files", [True, False])
def test_a_follower_fails_when_an_older_copy_is_put_over_the_store(market, remove_side_files):
    market.run("backup", "--out", "old.omni")
    market.load([shop("a")])
    with running(market, *FOLLOW, "--start", "after:HEAD~1") as follower:
        assert next_id(follower) == "a"
        for path in side_files(market) if remove_side_files else []:
            path.unlink()
        with market.path.open("r+b") as store:
            store.write((market.folder / "old.omni").read_bytes())
        assert follower.wait(60) == 3
        assert "restoring an older copy" in follower.stderr.read()


def test_an_export_fails_if_the_side_files_go_while_it_reads(graph):
    many_shops(graph, 1)
    with running(graph, "export") as reader:
        assert reader.stdout.buffer.peek(1)
        for path in side_files(graph):
            path.unlink()
        many_shops(graph, 2)
        reader.stdout.read()
        assert reader.wait(60) == 75


def test_a_store_with_two_names_takes_no_write(market):
    other = market.folder / "other.omni"
    os.link(market.path, other)
    before = market.export()
    for command in (["mutate", "-e", 'insert Shop { name: "a" }'], ["optimize"]):
        done = market.run(*command, code=1)
        assert_one_error(done)
        assert "2 hard links" in done.stderr
    assert market.export() == before
    other.unlink()
    other.symlink_to(market.path)
    Graph(market.folder, None, other.name).load([shop("a")])
    assert len(market.export()) == len(before) + 1


def test_a_reader_tells_where_a_stranded_commit_is(graph):
    many_shops(graph, 1)
    moved = graph.folder / "moved.omni"
    with running(graph, "export") as reader:
        assert reader.stdout.buffer.peek(1)
        commit = graph.load([shop("late")])
        graph.path.rename(moved)
        reader.stdout.read()
        reader.wait(60)
        assert f"only in '{graph.path}-wal'" in reader.stderr.read()
    moved.rename(graph.path)
    graph.run("snapshot")
    graph.path.rename(moved)
    assert Graph(graph.folder, None, moved.name).head() == commit


def test_an_idle_follower_takes_in_what_a_killed_reader_held_up(graph):
    many_shops(graph, 1)
    wal = side_files(graph)[0]
    with running(graph, *FOLLOW, "--start", "after:HEAD") as follower:
        with running(graph, "export") as reader:
            assert reader.stdout.buffer.peek(1)
            graph.load([shop("late")])
            assert wal.stat().st_size > 0
        wait_until(lambda: wal.stat().st_size == 0)
        assert follower.poll() is None


def test_the_timeout_holds_for_another_programs_lock(market):
    with closing(sqlite3.connect(market.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        # Far less than the ten seconds that a reader would wait.
        market.run("branch", "create", "a", "--busy-timeout", "1s", code=75, timeout=8)
        with running(market, "branch", "create", "a", "--busy-timeout", "20000w") as writer:
            with pytest.raises(subprocess.TimeoutExpired):
                writer.wait(0.5)
            other.execute("ROLLBACK")
            assert writer.wait(60) == 0


def test_a_backup_is_no_more_open_than_its_store(market):
    market.path.chmod(0o600)
    market.run("backup", "--out", "copy.omni")
    for name in ("copy.omni", "copy.omni-wal", "copy.omni-shm"):
        assert stat.S_IMODE((market.folder / name).stat().st_mode) == 0o600


@pytest.mark.parametrize("how", ["VACUUM INTO 'copy.omni'", ".backup copy.omni"])
def test_a_copy_that_sqlite_made_is_a_store(market, how):
    subprocess.run(["sqlite3", market.path, how], cwd=market.folder, check=True)
    copy = Graph(market.folder, None, "copy.omni")
    assert copy.export() == market.export()
    copy.load([shop("a")])
    copy.run("backup", "--out", "second.omni")
    assert copy.json("journal", "verify")["ok"]


def test_commits_that_sqlite_checkpoints_are_not_taken_for_damage(graph):
    many_shops(graph, 1)
    with running(graph, "export") as reader:
        assert reader.stdout.buffer.peek(1)
        many_shops(graph, 2)
    assert side_files(graph)[0].stat().st_size > 0
    subprocess.run(["sqlite3", graph.path, "PRAGMA wal_checkpoint(TRUNCATE)"], check=True,
                   capture_output=True)
    shutil.copy(graph.path, graph.folder / "copy.omni")
    copy = Graph(graph.folder, None, "copy.omni")
    assert {line["data"]["rating"] for line in json_lines(copy.run("export").stdout)} == {2}
    assert copy.json("journal", "verify")["ok"]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_a_baseline_and_its_cursor_are_no_more_open_than_their_store(market, mode):
    market.path.chmod(mode)
    market.run("changes", "baseline", "--out", "all.jsonl", "--cursor-out", "c", umask=0)
    assert [mode_of(market.folder / name) for name in ("all.jsonl", "c")] == [mode, mode]


@pytest.mark.parametrize("name", ["other.omni", "other.omni-wal", "link"])
@pytest.mark.parametrize("command", [
    "backup --out", "changes baseline --out", "changes baseline --out all.jsonl --cursor-out",
    "changes poll --start beginning --cursor-out"])
def test_no_output_replaces_another_store(market, command, name):
    other = Graph(market.folder, name="other.omni")
    other.load([shop("kept")])
    (market.folder / "link").symlink_to("other.omni")
    before = other.path.read_bytes()
    assert market.run(*command.split(), name, code=1).stderr.startswith("error: ")
    assert other.path.read_bytes() == before
    assert [line["id"] for line in other.export()] == ["kept"]
    assert not (market.folder / "all.jsonl").exists()


def test_a_backup_replaces_only_an_earlier_state_of_its_graph(market):
    market.run("backup", "--out", "old.omni")
    old = Graph(market.folder, None, "old.omni")
    head = market.load([shop("new")])
    assert "commits that this store lacks" in old.run("backup", "--out", market.path, code=1).stderr
    assert market.head() == head

    market.run("backup", "--out", "old.omni")
    assert old.head() == head
    fork = old.load([shop("only in the copy")])
    market.load([shop("only in the store")])
    market.run("backup", "--out", "old.omni", code=1)
    assert old.head() == fork


def test_every_command_finds_the_store_in_its_folder(market):
    for command in ("commit revert HEAD", "cleanup --keep 1", "optimize", "tag create t"):
        market.run(*command.split(), env={"OMNIGRAPH_STORE": ""})
    assert market.json("commit", "show", "t")["graph_commit_id"] == market.head()


def test_an_age_may_be_months_or_years(graph):
    commits = [graph.load([shop(age)], "--date", age) for age in ("2y", "400d", "2mo", "45d", "5m")]
    for age, count in (("3y", 5), ("1y", 3), ("3mo", 3), ("1mo", 1)):
        listed = graph.json("commit", "list", "--since", age)["commits"]
        assert [c["graph_commit_id"] for c in listed if c["parent_commit_id"]] == (
            commits[::-1][:count])


def test_a_password_leaves_the_command_line(market):
    with running(market, *FOLLOW, "--start", "beginning",
                 "--id", "postgresql://etl:hunter2@db/x", "--id", "bakery",
                 "--id", "host=db password=hunter2") as follower:
        assert follower.stdout.readline()
        shown = Path(f"/proc/{follower.pid}/cmdline").read_text()
    assert "hunter2" not in shown and "postgresql://etl:***@db/x" in shown
