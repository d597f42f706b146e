"""Files that an earlier release wrote still open, give the same answers, and carry on."""

import subprocess

import pytest
from faults import FORMAT_1, saved_graph
from sinks import Folder, Handler, Replica, reclaim, sql
from support import Graph, environment, shop


@pytest.fixture
def saved(tmp_path):
    return saved_graph(tmp_path)[0]


def test_the_store_gives_its_saved_answers(tmp_path):
    graph, answers = saved_graph(tmp_path)
    assert {command: graph.run(*command).stdout for command in answers} == answers


def test_the_store_takes_new_history(saved):
    anchor = saved.json("journal", "verify")["head"]
    assert "@unique" in saved.load([shop("copycat", licence=7)], code=1)["error"]
    assert saved.json("branch", "merge", "trial")["outcome"] == "merged"
    assert [(change["op"], change["id"]) for change in saved.changes()] == [("insert", "forge")]
    assert saved.mutate('delete Shop where name = "mill"')["affected_edges"] == 1
    before = saved.export()
    assert reclaim(saved)["commits_reclaimed"] > 0
    assert saved.export() == before
    assert saved.json("journal", "verify", "--anchor", anchor)["ok"]


def test_a_cursor_behind_the_cleanup_is_still_a_gap(saved):
    cursor = (saved.folder / "reclaimed.cursor").read_text()
    body = saved.json("changes", "poll", "--cursor", cursor, code=6)
    assert body["change_feed_gap"]["first_unreadable_commit_id"] == saved.head("HEAD~4")


@pytest.mark.parametrize("make", [Handler, Folder, Replica])
def test_a_consumer_resumes(saved, make):
    assert saved.json("changes", "status", make.name)["consumers"][0]["commits_behind"] == 2
    report = make(saved).consume("--on-gap", "fail")
    assert (report["commits"], report["changes"], report["baselines"]) == (2, 3, 0)


def test_the_folder_replays_to_the_graph(saved):
    folder = Folder(saved)
    before = folder.manifest()
    folder.consume()
    assert folder.manifest()["files"][:-1] == before["files"]
    assert folder.manifest()["superseded"] == before["superseded"]
    assert folder.state() == saved.state()


def test_the_replica_equals_a_new_one(saved):
    replica = Replica(saved)
    replica.consume()
    resumed = replica.state()
    replica.path.unlink()
    replica.consume()
    assert resumed == replica.state() and resumed.keys() == saved.state().keys()


def test_a_newer_format_is_refused_untouched(saved):
    sql(saved.path, "PRAGMA user_version = 99")
    before = saved.path.read_bytes()
    for command in (["export"], ["branch", "create", "new"]):
        assert "format 99" in saved.run(*command, code=1).stderr
    assert saved.path.read_bytes() == before


def test_the_script_that_made_the_files_still_runs(tmp_path, saved):
    subprocess.run([FORMAT_1 / "make.sh", tmp_path / "new"], env=environment(), check=True,
                   capture_output=True)
    assert Graph(tmp_path / "new", schema=None).export() == saved.export()
