"""A server whose store's files are removed, overwritten or left alone while it runs."""

import shutil

import pytest
from faults import running
from servers import GRAPH, Answer, Server, commits_in, rest_of
from support import Graph, entities, json_lines, shop, wait_until


@pytest.fixture
def server(market):
    with Server(f"market={market.path}") as started:
        # Requests at once leave several connections to the store open.
        for reader in [started.begin("/changes?start=beginning") for _ in range(12)]:
            assert Answer.parse(rest_of(reader)).status == 200
        yield started


def log_of(graph):
    return graph.folder / "graph.omni-wal"


def remove_side_files(graph):
    wait_until(lambda: log_of(graph).stat().st_size == 0)
    for suffix in ("wal", "shm"):
        (graph.folder / f"graph.omni-{suffix}").unlink()


def assert_serves(server, graph):
    """Asks the server first, since a local command could mend what it would get wrong."""
    *lines, last = json_lines(server.curl(GRAPH + "/changes/baseline", body={}).text)
    heads = [server.begin("/commits/HEAD") for _ in range(12)]
    ids = {Answer.parse(rest_of(head)).json["graph_commit_id"] for head in heads}
    assert ids == {last["baseline"]["snapshot_commit_id"]} == {graph.head()}
    assert entities(lines) == graph.state()


def test_a_commit_after_the_side_files_went_reaches_new_and_waiting_requests(market, server):
    for name in ("first", "second"):
        cursor = server.get("/changes")["cursor"]
        polls = [server.begin(f"/changes?wait=60&cursor={cursor}") for _ in range(4)]
        remove_side_files(market)
        commit = market.load([shop(name)])
        for answer in [Answer.parse(rest_of(poll)) for poll in polls]:
            # A read that the removal overtakes is refused, and its client asks again.
            page = server.get(f"/changes?cursor={cursor}") if answer.status == 503 else answer.json
            assert commits_in(page) == [commit]
        assert_serves(server, market)


@pytest.mark.parametrize("put_back", [shutil.copyfile, shutil.move])
def test_a_restored_backup_is_served_and_later_cursors_are_refused(market, server, put_back):
    market.run("backup", "--out", "old.omni")
    market.load([shop(f"lost-{number}") for number in range(2000)])
    assert_serves(server, market)
    cursor = server.get("/changes")["cursor"]
    remove_side_files(market)
    put_back(market.folder / "old.omni", market.path)
    assert_serves(server, market)
    market.load([shop("after")])
    assert_serves(server, market)
    assert server.get("/changes", 400, cursor=cursor)["rejected_position"]


def test_a_store_that_is_gone_is_a_500_until_it_is_back(market, server):
    market.path.rename(market.folder / "away")
    assert server.get("/changes", 500) == {"error": "internal error", "code": "internal"}
    (market.folder / "away").rename(market.path)
    assert_serves(server, market)


def test_an_idle_server_checkpoints_what_a_killed_reader_held_back(market, server):
    market.load([shop(f"filler-{number}") for number in range(5000)])
    with running(market, "export") as stalled:
        stalled.stdout.readline()
        commit = market.load([shop("late")])
        assert log_of(market).stat().st_size > 0
        stalled.kill()
    wait_until(lambda: log_of(market).stat().st_size == 0)
    shutil.copyfile(market.path, market.folder / "alone.omni")
    assert Graph(market.folder, schema=None, name="alone.omni").head() == commit
