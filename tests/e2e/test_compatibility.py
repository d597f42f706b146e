"""Files that an earlier release wrote still open, give the same answers, and carry on."""

import json
import subprocess

import pytest
from faults import running
from saved import FIXTURES, agrees, saved_graph
from sinks import Folder, Handler, Replica, reclaim, sql, versions
from support import Graph, environment, shop, supplies


@pytest.fixture
def saved(tmp_path):
    return saved_graph(tmp_path)[0]


def format_of(graph):
    return int.from_bytes(graph.path.read_bytes()[60:64], "big")


def differing(graph, answers):
    return [command for command, text in answers.items()
            if not agrees(graph.run(*command).stdout, text)]


def test_format_1_is_read_as_it_is(tmp_path):
    graph, answers = saved_graph(tmp_path)
    before = graph.path.read_bytes()
    assert differing(graph, answers) == []
    graph.run("mutate", "-e", 'delete Shop where name = "mill"', "--dry-run")
    graph.load([shop("copycat", licence=7)], code=1)
    assert graph.json("tag", "list") == {"tags": []}
    assert graph.path.read_bytes() == before


def test_optimize_upgrades_it_and_changes_no_answer(tmp_path):
    graph, answers = saved_graph(tmp_path)
    graph.run("optimize")
    assert (format_of(graph), sql(graph.path, "SELECT * FROM lookups")) == (3, [])
    assert differing(graph, answers) == []
    assert "@unique" in graph.load([shop("copycat", licence=7)], code=1)["error"]
    assert "@unique" in graph.load([shop("copycat", licence=8)], "--branch", "trial",
                                   code=1)["error"]
    assert graph.mutate('delete Shop where name = "mill"', "--branch", "trial")[
        "affected_edges"] == 2


def test_a_value_stays_indexed_when_its_format_1_change_is_reclaimed(saved):
    saved.mutate('update Shop set { staff: 9 } where licence = 7')
    saved.run("branch", "delete", "trial")
    reclaim(saved)
    assert "@unique" in saved.load([shop("copycat", licence=7)], code=1)["error"]
    assert saved.json("journal", "verify")["ok"]


def test_a_follower_outlives_an_upgrade_and_stops_at_a_newer_format(saved):
    with running(saved, "changes", "poll", "--follow", "--start", "after:HEAD~1", "--format",
                 "jsonl", "--type", "Shop") as follower:
        assert json.loads(follower.stdout.readline())["id"] == "kiosk"
        assert format_of(saved) == 1
        saved.load([shop("long", goods=["flour"] * 1000)])
        assert json.loads(follower.stdout.readline())["id"] == "long"
        sql(saved.path, "PRAGMA user_version = 4")
        assert follower.wait(60) == 1 and "format 4" in follower.stderr.read()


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


def assert_equals_a_new_one(replica):
    def current():
        return {key: row for key, row in replica.state().items() if "_history" not in key[1]}

    resumed = current()
    replica.path.unlink()
    assert replica.consume()["baselines"] == 1
    assert resumed == current() and resumed.keys() == replica.graph.state().keys()


def test_the_replica_equals_a_new_one(saved):
    Replica(saved).consume()
    assert_equals_a_new_one(Replica(saved))


def test_the_replica_and_the_folder_follow_steps_with_no_refill(saved):
    replica, folder = Replica(saved), Folder(saved)
    # What release 0.1 does for the two commits, so that the first block of this one has the steps.
    replica.execute("""DELETE FROM Shop WHERE _id = 'kiosk';
        DELETE FROM Supplies WHERE _id = 'bran';
        INSERT INTO Fair (_id, town, year) VALUES ('["Hill","2027"]', 'Hill', 2027);
        CREATE INDEX mine ON Shop (staff)""")
    replica.set_cursor(saved.json("changes", "poll")["cursor"])
    saved.run("branch", "delete", "trial")
    schema = saved.run("schema", "show").stdout
    for old, new in [("staff: I32?", 'hands: String? @rename_from("staff") web: Json?'),
                     ("open: Bool?", ""), ("node Fair", 'node Fete @rename_from("Fair")')]:
        schema = schema.replace(old, new)
    saved.apply_schema(schema)
    saved.load([shop("inn", hands="two", web=[1])])
    for sink in (replica, folder):
        assert sink.consume("--on-gap", "fail", "--schema-changes")["baselines"] == 0
    assert len(folder.manifest()["files"][-1]["schema_changes"]) == 5
    assert "mine" in replica.indexes()
    assert_equals_a_new_one(replica)


def test_a_newer_format_is_refused_untouched(saved):
    sql(saved.path, "PRAGMA user_version = 99")
    before = saved.path.read_bytes()
    for command in (["export"], ["branch", "create", "new"]):
        assert "format 99" in saved.run(*command, code=1).stderr
    assert saved.path.read_bytes() == before


@pytest.mark.parametrize("format", [1, 2, 3])
def test_the_script_that_made_the_files_still_runs(tmp_path, format):
    subprocess.run([FIXTURES / f"format-{format}" / "make.sh", tmp_path / "new"], env=environment(),
                   check=True, capture_output=True)
    saved = saved_graph(tmp_path, format)[0]
    assert Graph(tmp_path / "new", schema=None).export() == saved.export()


@pytest.fixture
def second(tmp_path):
    return saved_graph(tmp_path, 2)[0]


def test_format_2_is_read_as_it_is_and_after_optimize(tmp_path):
    graph, answers = saved_graph(tmp_path, 2)
    before = graph.path.read_bytes()
    assert format_of(graph) == 2 and differing(graph, answers) == []
    assert graph.path.read_bytes() == before
    graph.run("optimize")
    assert format_of(graph) == 3 and differing(graph, answers) == []


def test_the_store_of_format_2_has_all_that_the_format_adds(second):
    for rows in ("log WHERE codec = 1", "catalogs WHERE length(retypings) > 8", "tags", "holders",
                 "memos", "degrees", "live_sets"):
        assert sql(second.path, f"SELECT 1 FROM {rows}"), rows


def test_format_2_takes_new_history(second):
    anchor, opening = second.json("journal", "verify")["head"], second.export("--at", "opening")
    assert "@unique" in second.load([shop("copycat", licence=7)], code=1)["error"]
    crowd = [line for n in range(31) for line in (shop(f"new-{n}"), supplies("mill", f"new-{n}"))]
    assert "@card" in second.load(crowd, code=1)["error"]
    second.load(crowd[:-2])
    assert second.json("branch", "merge", "trial")["outcome"] == "merged"
    assert second.state()["node", "Shop", "forge"]["properties"]["phone"] == "34"
    # The store remembers the file's type, its word for null and its order of dates.
    (second.folder / "roads.csv").write_text("code;opened;toll\nA1;01.03.2026;2,5\nB2;-;-\n")
    second.run("import", "roads.csv")
    assert [(change["op"], change["id"]) for change in second.changes()] == [("update", "B2")]
    assert reclaim(second)["commits_reclaimed"] > 0
    assert second.export("--at", "opening") == opening
    assert second.json("journal", "verify", "--anchor", anchor)["ok"]


@pytest.mark.parametrize("flags, changes", [
    ([*Handler.command[2:], "--where", "licence>0"], 1), (["--to-dir", "exports"], 3),
    (["--to-dir", "rows", "--type", "Shop"], 2), (["--to-sqlite", Replica.name], 3)])
def test_a_consumer_of_format_2_resumes(second, flags, changes):
    second.run("changes", "status", flags[1], "--schema-changes", "--max-behind", 3)
    report = second.json("changes", "consume", *flags, "--schema-changes", "--on-gap", "fail")
    assert (report["commits"], report["changes"], report["baselines"]) == (3, changes, 0)


def test_a_folder_of_format_2_keeps_its_files_and_its_format(second):
    folder = Folder(second)
    folder.path = second.folder / "rows"
    before = folder.manifest()["files"]
    second.run("changes", "consume", "--to-dir", "rows", "--type", "Shop", "--schema-changes")
    *old, new = folder.manifest()["files"]
    assert old == before and all(map(folder.lines, old))
    assert [(row["_op"], row["staff"]) for row in folder.lines(new)] == [
        ("update", "many"), ("delete", "1.5")]


def test_the_replica_of_format_2_goes_on_with_its_history(second):
    replica = Replica(second)
    replica.consume()
    history = versions(replica, "Shop_history", "staff", "storeys", "fax")
    assert [row[3:] for row in history if row[0] == "mill"] == [("-1", "3", "12"),
                                                                ("many", "3", None)]
    assert [row[2:4] for row in history if row[0] == "kiosk"][-1] == (second.head(), "1.5")
    assert_equals_a_new_one(replica)


def test_format_3_is_read_as_it_is_and_after_optimize(tmp_path):
    graph, answers = saved_graph(tmp_path, 3)
    assert format_of(graph) == 3 and differing(graph, answers) == []
    assert len(sql(graph.path, "SELECT 1 FROM signposts WHERE type = 0")) > 4
    graph.run("optimize")
    assert differing(graph, answers) == []


def test_format_3_takes_new_history_and_its_consumers_resume(tmp_path):
    graph = saved_graph(tmp_path, 3)[0]
    for make in (Handler, Folder, Replica):
        report = make(graph).consume("--on-gap", "fail")
        assert (report["commits"], report["changes"], report["baselines"]) == (2, 2, 0)
    assert "@unique" in graph.load([shop("copycat", licence=7)], code=1)["error"]
    graph.load([shop("stall-150"), shop("stall-298")])
    assert [change["op"] for change in graph.changes()] == ["insert", "update"]
    assert graph.json("branch", "merge", "trial")["outcome"] == "merged"
    assert reclaim(graph)["commits_reclaimed"] > 0
    assert graph.json("journal", "verify")["ok"]
