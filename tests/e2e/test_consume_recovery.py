"""A consumer goes on: past a gap, through a server's outage, and when its files are replaced."""

import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
from faults import assert_one_error, running
from servers import Mock, Server
from sinks import RENAMED, SINKS, WIDER, Folder, Handler, Replica, add_shops, reclaim
from support import wait_until


def catch_up(follower, sink, name):
    """Commits a shop, and waits for the follower to have it and to be asleep again."""
    add_shops(sink.graph, name)
    head = sink.graph.json("changes", "poll")["cursor"]
    wait_until(lambda: sink.cursor() == head)
    wait_until(lambda: Path(f"/proc/{follower.pid}/stat").read_text().split()[2] == "S")


@pytest.mark.parametrize("remote", [False, True], ids=["local", "server"])
@pytest.mark.parametrize("obstacle", ["gap", "boundary", "rename"])
@pytest.mark.parametrize("make", [Handler, Folder])
def test_what_is_readable_past_an_obstacle_is_delivered(market, make, obstacle, remote):
    sink = make(market)
    sink.consume()
    add_shops(market, "forge")
    if obstacle != "gap":
        market.apply_schema(WIDER if obstacle == "boundary" else RENAMED)
    resume, type = market.head(), "Stall" if obstacle == "rename" else "Shop"
    later = [market.load([{"type": type, "data": {"name": name}}]) for name in "abc"]
    if obstacle == "gap":
        reclaim(market, keep=3)
    with Server(f"market={market.path}") as server:
        done = sink.run("--on-gap", "baseline", *(server.arguments() if remote else []))
    assert done.stderr.count("warning: ") == 1 and sink.state() == market.state()
    if make is Handler:
        assert [event[:2] for event in sink.events()[-4:]] == [
            ("baseline", resume), *(("changes", commit) for commit in later)]
    else:
        baseline, changes = sink.manifest()["files"]
        assert baseline["commit_id"] == resume
        assert [line["cause"]["graph_commit_id"] for line in sink.lines(changes)] == later


def relayed(server, request):
    """The server's answer less its headers, by which our own server is known."""
    answer = server.curl(request.path, body=request.body.decode() or None,
                         **{**request.query, "wait": []})
    return answer.status, answer.text


def test_a_source_that_has_a_baseline_only_of_its_head_tells_what_was_skipped(market):
    sink = Handler(market)
    sink.consume("--start", "now")
    lost, _, last = add_shops(market, "forge", "inn", "dairy")
    reclaim(market, keep=2)
    with Server(f"market={market.path}") as server, Mock(partial(relayed, server)) as mock:
        done = sink.run("--on-gap", "baseline", *mock.arguments())
    assert f"from '{lost}' up to '{last}' were skipped" in done.stderr
    assert [event[:2] for event in sink.events()] == [("baseline", last)]


@pytest.mark.parametrize("make, way", [(Handler, "remove the cursor file"),
                                       (Folder, "use a new folder")])
def test_a_start_that_is_ignored_at_a_gap_is_explained(market, make, way):
    make(market).consume()
    resume, _ = add_shops(market, "forge", "inn")
    reclaim(market, keep=1)
    done = make(market).run("--on-gap", "fail", "--start", f"after:{resume}", code=6)
    assert_one_error(done)
    assert "--start was ignored" in done.stderr and way in done.stderr and resume in done.stderr


@pytest.mark.parametrize("status", [502, 504, None], ids=["502", "504", "hang-up"])
def test_a_follower_outlasts_an_outage_and_a_single_run_is_busy(market, status):
    def proxy(request):
        if down:
            return status and (status, "<html>Bad gateway</html>", {"Retry-After": 0})
        return relayed(server, request)

    down, sink = False, Handler(market)
    sink.consume("--start", "now")
    with Server(f"market={market.path}") as server, Mock(proxy) as mock, running(
            market, *sink.command, "--follow", *mock.arguments()) as follower:
        catch_up(follower, sink, "forge")
        down = True
        add_shops(market, "inn")
        assert_one_error(Folder(market).run(*mock.arguments(), code=75))
        assert follower.stderr.readline().startswith("warning: ")
        down = False
        catch_up(follower, sink, "dairy")
    assert sink.commits() == [market.head(f"HEAD~{n}") for n in (2, 1, 0)]


@pytest.mark.parametrize("make", SINKS)
def test_a_follower_goes_on_from_a_copy_that_is_put_in_its_place(market, make):
    sink, copy = make(market), market.folder / "copy"
    sink.consume()
    (shutil.copytree if make is Folder else shutil.copy)(sink.path, copy)
    with running(market, *sink.command, "--follow") as follower:
        catch_up(follower, sink, "forge")
        follower.send_signal(signal.SIGSTOP)
        if make is Folder:
            shutil.rmtree(sink.path)
        os.replace(copy, sink.path)
        follower.send_signal(signal.SIGCONT)
        assert "warning: " in follower.stderr.readline()
        catch_up(follower, sink, "inn")
    if make is Handler:
        assert sink.commits() == [market.head(f"HEAD~{n}") for n in (1, 1, 0)]
    assert sink.state() == market.state()


@pytest.mark.parametrize("make", SINKS)
def test_a_follower_fails_when_its_position_is_removed(market, make):
    sink = make(market)
    sink.consume()
    with running(market, *sink.command, "--follow") as follower:
        catch_up(follower, sink, "forge")
        sink.path.rename(market.folder / "moved")
        add_shops(market, "inn")
        assert follower.wait(60) == 3 and "position was removed" in follower.stderr.read()


@pytest.mark.parametrize("make, names", [
    (Handler, ["handler.cursor.lock"]), (Folder, ["exports/manifest.json.lock"]),
    (Replica, ["replica.db.lock"]), (Replica, ["replica.db-wal", "replica.db-shm"])])
def test_a_follower_makes_its_side_files_again(market, make, names):
    sink = make(market)
    sink.consume()
    with running(market, *sink.command, "--follow") as follower:
        catch_up(follower, sink, "forge")
        for name in names:
            (market.folder / name).unlink()
        catch_up(follower, sink, "inn")
        sink.run(code=75)
    assert sink.state() == market.state()
