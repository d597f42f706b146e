"""What `changes consume` does for every sink: resuming, gaps, overlapping runs and following."""

import json
import signal

import pytest
from faults import assert_one_error, running
from outcomes import head_cursor
from sinks import RENAMED, SINKS, WIDER, Folder, Handler, Replica, add_shops, reclaim
from support import Graph, shop, wait_until


@pytest.fixture(params=SINKS)
def sink(request, market):
    return request.param(market)


def totals(report):
    return report["commits"], report["changes"], report["baselines"], report["caught_up"]


def test_it_starts_from_a_baseline_and_resumes(market, sink):
    first = sink.consume()
    assert list(first) == ["commits", "changes", "baselines", "cursor", "caught_up"]
    assert totals(first) == (0, 0, 1, True)
    assert (sink.state(), sink.cursor()) == (market.state(), first["cursor"])
    market.mutate('delete Shop where name = "bakery"')
    add_shops(market, "forge")
    assert totals(sink.consume()) == (2, 4, 0, True)
    assert (sink.state(), sink.cursor()) == (market.state(), head_cursor(market))
    assert totals(sink.consume()) == (0, 0, 0, True)


def test_a_good_run_is_silent(market, sink):
    for name in ("forge", "inn"):
        add_shops(market, name)
        done = sink.run()
        assert (done.stdout, done.stderr) == ("", "")


@pytest.mark.parametrize("kind", [Handler, Folder])
@pytest.mark.parametrize("start, commits", [("now", 0), ("beginning", 2), ("after:HEAD~1", 1)])
def test_start_counts_only_without_a_position(market, kind, start, commits):
    sink = kind(market)
    report = sink.consume("--start", start)
    assert (report["commits"], report["baselines"]) == (commits, 0)
    assert sink.cursor() == head_cursor(market)
    add_shops(market, "forge")
    assert totals(sink.consume("--start", start)) == (1, 1, 0, True)


def test_the_position_moves_past_empty_blocks(market, sink):
    sink.consume("--kind", "edge")
    add_shops(market, "forge", "inn")
    assert sink.consume("--kind", "edge")["changes"] == 0
    assert sink.cursor() == head_cursor(market, "--kind", "edge")
    reclaim(market)
    assert totals(sink.consume("--kind", "edge", "--on-gap", "fail")) == (0, 0, 0, True)


def test_max_commits_bounds_a_run(market, sink):
    sink.consume()
    commits = add_shops(market, "forge", "inn", "dairy")
    assert totals(sink.consume("--max-commits", 2)) == (2, 2, 0, False)
    assert sink.state() == market.state("--at", commits[1])
    assert totals(sink.consume("--max-commits", 1)) == (1, 1, 0, True)


def test_it_follows_the_branch_that_it_is_given(market, sink):
    market.run("branch", "create", "trial")
    sink.consume("--branch", "trial")
    add_shops(market, "forge", flags=["--branch", "trial"])
    add_shops(market, "inn")
    market.run("branch", "merge", "main", "--into", "trial")
    add_shops(market, "dairy")
    assert totals(sink.consume("--branch", "trial")) == (2, 2, 0, True)
    assert sink.state() == market.state("--branch", "trial")


@pytest.mark.parametrize("damage", [lambda cursor: "", lambda cursor: cursor[:40]],
                         ids=["empty", "cut"])
def test_a_bad_position_is_no_fresh_start(market, sink, damage):
    sink.set_cursor(damaged := damage(sink.consume()["cursor"]))
    before = sink.state()
    add_shops(market, "forge")
    assert_one_error(sink.run("--on-gap", "baseline", code=3))
    assert (sink.cursor(), sink.state()) == (damaged, before)
    assert totals(sink.consume("--rebaseline")) == (0, 0, 1, True)
    assert sink.state() == market.state()


def test_a_sink_belongs_to_one_graph_and_scope(market, sink):
    cursor = sink.consume()["cursor"]
    market.run("branch", "create", "trial")
    other = Graph(market.folder, name="other.omni")
    for flags, cause in [(["--store", other.path], "graph"), (["--branch", "trial"], "branch"),
                         (["--type", "Shop"], "type"), (["--kind", "node"], "kind")]:
        error = sink.consume(*flags, code=3)["error"]
        assert error.startswith("change cursor rejected:") and cause in error
        assert (sink.cursor(), sink.state()) == (cursor, market.state())


def test_a_failed_rebaseline_keeps_the_position(market, sink):
    cursor = sink.consume()["cursor"]
    assert sink.consume("--rebaseline", "--branch", "nowhere", code=1)["status"] == 404
    assert (sink.cursor(), sink.state()) == (cursor, market.state())


def test_a_gap_stops_the_run_every_time(market, sink):
    cursor = sink.consume()["cursor"]
    lost, _ = add_shops(market, "forge", "inn")
    reclaim(market, keep=1)
    for _ in range(2):
        body = sink.consume("--on-gap", "fail", code=6)
        assert body["change_feed_gap"]["first_unreadable_commit_id"] == lost
        assert sink.cursor() == cursor


def test_what_precedes_a_gap_is_delivered(market, sink):
    sink.consume()
    add_shops(market, "forge")
    before = market.state(), head_cursor(market)
    market.run("branch", "create", "keeps-forge")
    add_shops(market, "inn", "dairy")
    reclaim(market, keep=1)
    sink.run("--on-gap", "fail", code=6)
    assert (sink.state(), sink.cursor()) == before


@pytest.mark.parametrize("schema", [WIDER, RENAMED], ids=["boundary", "rename"])
def test_what_precedes_a_schema_change_is_delivered(market, sink, schema):
    sink.consume()
    add_shops(market, "forge", "inn")
    before = market.state(), head_cursor(market)
    market.apply_schema(schema)
    for _ in range(2):
        body = sink.consume("--on-gap", "fail", code=5)
        assert body["change_diff_refusal"]["graph_commit_id"] == market.head()
        assert (sink.state(), sink.cursor()) == before


@pytest.mark.parametrize("obstacle, code", [
    (reclaim, 6),
    (lambda graph: graph.apply_schema(WIDER), 5),
    (lambda graph: graph.apply_schema(RENAMED), 5),
], ids=["gap", "boundary", "rename"])
def test_a_new_baseline_is_announced(market, sink, obstacle, code):
    sink.consume()
    add_shops(market, "forge")
    obstacle(market)
    flags = []
    if isinstance(sink, Replica) and code == 5:
        assert sink.consume()["baselines"] == 0
        assert sink.state() == market.state()
        return
    if isinstance(sink, Handler):
        sink.run(code=code)
        flags = ["--on-gap", "baseline"]
    done = sink.run("--json", "--quiet", *flags)
    assert json.loads(done.stdout)["baselines"] == 1
    assert "baseline" in done.stderr and market.head() in done.stderr
    assert (sink.state(), sink.cursor()) == (market.state(), head_cursor(market))


@pytest.mark.parametrize("flags", [[], ["--type", "Shop"]])
def test_a_rename_splits_a_type_in_no_sink(market, sink, flags):
    sink.consume(*flags)
    market.apply_schema(RENAMED)
    for rating in (1, 2):
        market.mutate(f'update Stall set {{ rating: {rating} }} where name = "mill"')
        sink.consume(*flags, "--on-gap", "baseline")
        assert sink.state() == market.state(*(["--type", "Stall"] if flags else []))


def test_a_rename_splits_a_type_under_no_cursor(market):
    cursor = head_cursor(market, "--type", "Shop")
    market.apply_schema(RENAMED)
    market.mutate('update Stall set { rating: 1 } where name = "mill"')
    rename, update = market.json("changes", "poll", "--type", "Shop", "--cursor", cursor)["blocks"]
    [change] = update["changes"]
    assert rename["changes"] == []
    assert rename["renamed_types"] == [{"id": change["type"]["id"], "from": "Shop", "to": "Stall"}]
    assert (change["op"], change["type"]["name"], change["id"]) == ("update", "Stall", "mill")


def test_a_rename_out_of_scope_stops_nothing(market, sink):
    sink.consume("--kind", "edge")
    market.apply_schema(RENAMED)
    assert sink.consume("--kind", "edge", "--on-gap", "fail")["caught_up"]


@pytest.mark.parametrize("kind", SINKS)
def test_a_value_altered_on_the_way(tmp_path, kind):
    graph = Graph(tmp_path, "node Shop { name: String @key  i: I64?  u: U64?  s: String? f: F64? }")
    values = [(2**53, 2**53, "", 0.1), (2**53 + 1, 2**53 + 1, "null", 5e-324),
              (-2**63, 2**64 - 1, None, 1.7976931348623157e308), (2**63 - 1, 2**63, "007", 1e16),
              (None, 2**63 - 1, "a\0b\n\x1f\"\\ é 🥐", None)]
    sink = kind(graph)
    for shift in range(2):
        rows = {str(n): dict(zip("iusf", values[n - shift])) for n in range(len(values))}
        graph.load([shop(name, **row) for name, row in rows.items()])
        sink.consume()
        for name, row in rows.items():
            if kind is Replica and row["u"] >= 2**63:
                row["u"] = str(row["u"])
            assert sink.state()["node", "Shop", name]["properties"] == {"name": name, **row}


def test_overlapping_cron_runs(market, sink):
    with running(market, *sink.command, "--follow") as first:
        wait_until(sink.cursor)
        # Were the second run to wait its turn, this test would outlast its deadline.
        assert_one_error(sink.run("--busy-timeout", "1h", code=75))
        first.kill()
    add_shops(market, "forge")
    assert totals(sink.consume()) == (1, 1, 0, True)
    assert sink.state() == market.state()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_follow_delivers_until_a_signal(market, sink, number):
    with running(market, *sink.command, "--follow", "--json") as follower:
        wait_until(sink.cursor)
        for name in ("forge", "inn"):
            add_shops(market, name)
            cursor = head_cursor(market)
            wait_until(lambda: sink.cursor() == cursor)
        follower.send_signal(number)
        report, errors = follower.communicate(timeout=60)
    assert (follower.returncode, errors) == (0, "")
    assert totals(json.loads(report)) == (2, 2, 1, True)
    assert sink.state() == market.state()


def test_follow_saves_its_way_past_empty_blocks(market, sink):
    with running(market, *sink.command, "--follow", "--kind", "edge"):
        wait_until(sink.cursor)
        add_shops(market, "forge")
        cursor = head_cursor(market, "--kind", "edge")
        assert wait_until(lambda: sink.cursor() == cursor)


def test_follow_ends_when_its_branch_is_deleted(market, sink):
    market.run("branch", "create", "trial")
    with running(market, *sink.command, "--follow", "--branch", "trial") as follower:
        wait_until(sink.cursor)
        market.run("branch", "delete", "trial")
        assert "'trial' not found" in follower.communicate(timeout=60)[1]
    assert follower.returncode == 1


@pytest.mark.parametrize("flags", [
    [], ["--exec", "true"], ["--cursor-file", "f"], ["--exec", "", "--cursor-file", "f"],
    ["--to-dir", "d", "--to-sqlite", "f"], ["--to-dir", "d", "--cursor-file", "f"],
    ["--to-dir", "d", "--format", "csv"], ["--to-dir", "d", "--on-gap", "skip"],
    ["--to-sqlite", "f", "--op", "insert"], ["--to-sqlite", "f", "--start", "now"],
    ["--to-sqlite", "f", "--start", "beginning"], ["--to-sqlite", "f", "--principal", "editor"],
    ["--to-sqlite", "f", "--id", "mill"], ["--to-dir", "d", "--where", "rating > 1"],
    ["--to-dir", "d", "--property", "rating"], ["--to-sqlite", "f", "--ignore", "rating"],
    ["--to-dir", "d", "--history"], ["--to-dir", "d", "--retry", "1"], ["--to-postgres", ""],
    ["--to-sqlite", "f", "--pg-schema", "s"], ["--to-sqlite", "f", "--replace-nul"],
    ["--to-sqlite", "f", "--format", "rows"], ["--to-sqlite", "f", "--to-postgres", "db"],
], ids=" ".join)
def test_bad_usage_makes_nothing(graph, flags):
    before = sorted(graph.folder.iterdir())
    assert_one_error(graph.run("changes", "consume", *flags, env={"PGHOST": graph.folder}, code=2))
    assert sorted(graph.folder.iterdir()) == before


@pytest.mark.parametrize("flags", [["--to-dir"], ["--to-sqlite"],
                                   ["--rebaseline", "--exec", "true", "--cursor-file"]])
@pytest.mark.parametrize("path", ["graph.omni", "graph.omni-wal"])
def test_the_store_is_no_sink(market, flags, path):
    before = market.path.read_bytes()
    assert_one_error(market.run("changes", "consume", *flags, path, code=1))
    assert market.path.read_bytes() == before
