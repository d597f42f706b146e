"""`changes status` and `cleanup --protect`, which both read a consumer's position."""

import pytest
from faults import assert_one_error, running
from sinks import RENAMED, SINKS, WIDER, Folder, Handler, Replica, add_shops, reclaim, sql
from support import Graph, shop, wait_until


@pytest.fixture(params=SINKS)
def sink(request, market):
    made = request.param(market)
    made.consume()
    return made


def status(graph, *args, **options):
    rows = graph.json("changes", "status", *args, **options)["consumers"]
    return [(row["path"], row["commits_behind"], row["gap"]) for row in rows]


def test_status_counts_unread_commits(market, sink):
    [row] = market.json("changes", "status", sink.name, "--max-age", "0")["consumers"]
    assert (row["commits_behind"], row["oldest_unread_age_secs"]) == (0, None)
    add_shops(market, "forge", "inn")
    add_shops(market, "dairy", flags=["--branch", "aside", "--from", "main"])
    assert status(market, sink.name, "--max-behind", 2) == [(sink.name, 2, False)]
    assert status(market, sink.name, "--max-behind", 1, code=7) == [(sink.name, 2, False)]
    assert "2 commits behind" in market.run("changes", "status", sink.name).stdout


def test_status_gives_the_age_of_the_oldest_unread_commit(market):
    def age(*flags, **options):
        report = market.json("changes", "status", Folder.name, *flags, **options)
        return report["consumers"][0]["oldest_unread_age_secs"]

    Folder(market).consume()
    add_shops(market, "forge")
    wait_until(lambda: age("--max-age", "1h") >= 1)
    add_shops(market, "inn")
    assert age("--max-age", "1s", code=7) >= 1


def test_a_gap_outranks_lateness_and_every_consumer_is_listed(market):
    Handler(market).consume()
    add_shops(market, "forge")
    Folder(market).consume()
    add_shops(market, "inn")
    Replica(market).consume()
    reclaim(market, keep=1)
    assert status(market, Handler.name, Folder.name, Replica.name, "--max-behind", 0, code=6) == [
        (Handler.name, 2, True), (Folder.name, 1, False), (Replica.name, 0, False)]


def test_status_and_protect_work_beside_a_running_consumer(market, sink):
    with running(market, *sink.command, "--follow", "--on-gap", "fail") as follower:
        add_shops(market, "forge")
        reclaim(market, "--protect", sink.name)
        wait_until(lambda: status(market, sink.name) == [(sink.name, 0, False)])
        assert follower.poll() is None


def test_protect_keeps_exactly_what_is_unread(market, sink):
    unread = add_shops(market, "forge", "inn")
    reclaim(market, "--protect", sink.name)
    market.run("commit", "changes", "HEAD~2", code=6)
    assert sink.consume("--on-gap", "fail")["commits"] == 2
    assert sink.state() == market.state()
    assert reclaim(market, "--protect", sink.name)["commits_reclaimed"] == 2
    market.run("commit", "changes", unread[-1], code=6)


def test_protect_is_repeatable_and_follows_each_consumers_branch(market):
    Folder(market).consume("--type", "Shop")
    add_shops(market, "forge")
    trial = ["--branch", "trial"]
    market.run("branch", "create", "trial")
    Handler(market).consume(*trial, "--start", "after:HEAD~2", "--max-commits", 1)
    add_shops(market, "inn", flags=trial)
    reclaim(market, "--protect", Folder.name, "--protect", Handler.name)
    assert status(market, Folder.name, Handler.name) == [
        (Folder.name, 1, False), (Handler.name, 2, False)]
    assert Handler(market).consume(*trial)["commits"] == 2
    assert Folder(market).consume("--type", "Shop", "--on-gap", "fail")["commits"] == 1


@pytest.mark.parametrize("path, code", [
    ("missing", 1), ("", 1), ("folder", 1), ("plain.db", 1), ("graph.omni", 1),
    ("empty", 3), ("garbage", 3), ("foreign", 3),
])
def test_a_position_that_cannot_be_read_stops_both(market, path, code):
    Folder(market).consume()
    (market.folder / "folder").mkdir()
    (market.folder / "empty").touch()
    (market.folder / "garbage").write_bytes(b"\xff\0 no cursor")
    sql(market.folder / "plain.db", "CREATE TABLE notes (note)")
    other = Graph(market.folder, name="other.omni")
    (market.folder / "foreign").write_text(other.json("changes", "poll")["cursor"])
    for command in (["changes", "status", Folder.name], ["cleanup", "--keep", 0, "--confirm",
                                                         "--protect", Folder.name, "--protect"]):
        done = market.run(*command, path, code=code)
        assert_one_error(done)
        assert f"'{path}'" in done.stderr
    assert len(market.changes("HEAD~1")) == 5
    assert not (market.folder / "missing").exists()


@pytest.mark.parametrize("schema, reason", [(WIDER, "schema_boundary"), (RENAMED, "type_renamed")])
@pytest.mark.parametrize("make", [Handler, Folder])
def test_a_consumer_that_cannot_go_on_is_blocked(market, make, schema, reason):
    make(market).consume()
    add_shops(market, "forge")
    market.apply_schema(schema)
    report = market.json("changes", "status", make.name, "--max-behind", 0, code=5)
    [row] = report["consumers"]
    assert (report["ok"], row["blocked"], row["blocked_commit_id"], row["blocked_reason"]) == (
        False, True, market.head(), reason)
    text = market.run("changes", "status", make.name, code=5).stdout
    assert f"blocked at {market.head()}" in text and "--schema-changes" in text
    market.run("changes", "status", make.name, "--schema-changes")
    make(market).consume("--schema-changes", "--on-gap", "fail")
    market.run("changes", "status", make.name, "--max-behind", 0)


@pytest.mark.parametrize("flags, code", [
    (["--type", "Supplies"], 0), (["--kind", "edge"], 0), (["--type", "Shop"], 5),
    (["--type", "Shop", "--where", "rating = 4"], 5)], ids=str)
def test_status_agrees_with_a_filtered_consumer_on_what_stops_it(market, flags, code):
    Handler(market).consume(*flags)
    market.apply_schema(RENAMED)
    market.run("changes", "status", Handler.name, code=code)
    Handler(market).run(*flags, code=code)


def test_an_evolving_type_blocks_nobody(tmp_path):
    graph = Graph(tmp_path, "node A @evolving { k: I32 }")
    Handler(graph).consume()
    graph.apply_schema("node A @evolving { k: I32 more: I32? }")
    graph.run("changes", "status", Handler.name)


def test_at_a_gap_it_names_the_oldest_commit_to_resume_from(market):
    Handler(market).consume()
    lost, resume, _ = add_shops(market, "forge", "inn", "dairy")
    reclaim(market, keep=1)
    [row] = market.json("changes", "status", Handler.name, code=6)["consumers"]
    assert (row["first_unreadable_commit_id"], row["resume_commit_id"]) == (lost, resume)
    assert f"resume from {resume}" in market.run("changes", "status", Handler.name, code=6).stdout


def test_max_silence_watches_the_branch_of_each_consumer(tmp_path):
    def silent(*args, code):
        report = graph.json("changes", "status", *args, code=code)
        return {row["branch"]: row["silent"] for row in report["branches"]}

    graph = Graph(tmp_path)
    graph.run("branch", "create", "trial")
    Handler(graph).consume("--branch", "trial")
    assert silent(Handler.name, "--max-silence", "1h", code=0) == {"trial": False}
    assert silent("--max-silence", "0s", code=7) == {"main": True}
    assert silent(Handler.name, "--branch", "main", "--max-silence", "0s", code=7) == {
        "main": True, "trial": True}
    assert "silent" in graph.run("changes", "status", "--max-silence", "0s", code=7).stdout
    graph.load([shop("mill")], "--date", "2001-01-01")
    assert silent("--max-silence", "30d", code=7) == {"main": True}
    add_shops(graph, "inn")
    assert silent("--max-silence", "30d", code=0) == {"main": False}
    assert_one_error(graph.run("changes", "status", Handler.name, "--branch", "main", code=2))


def test_cleanup_names_each_consumer_that_holds_commits_back(market):
    Handler(market).consume()
    add_shops(market, "forge")
    Folder(market).consume()
    add_shops(market, "inn")
    Replica(market).consume()
    command = ["cleanup", "--keep", 0, *(f"--protect={sink.name}" for sink in SINKS)]
    told = market.run(*command).stderr
    assert f"'{Handler.name}' holds back 2 commits" in told
    assert f"'{Folder.name}' holds back 1 commit " in told and Replica.name not in told
    assert [row["commits_held_back"] for row in market.json(*command)["protected"]] == [2, 1, 0]


def test_a_principal_is_not_sent_to_a_baseline(market):
    Handler(market).consume("--principal", "editor", "--start", "now")
    _, resume, _ = add_shops(market, "forge", "inn", "dairy")
    reclaim(market, keep=1)
    text = market.run("changes", "status", Handler.name, code=6).stdout
    assert f"--start after:{resume}" in text and "--on-gap" not in text
