"""`changes consume --exec`: what a handler gets, and what its failure does."""

import fcntl
import json
import os
import pty
import signal
import termios
from pathlib import Path

import pytest
from faults import assert_one_error, running
from servers import Server
from sinks import Handler, add_shops, reclaim, sql
from support import Graph, json_lines, shop, wait_until

PAUSE = "echo $$ >pid; until [ -e resume ]; do sleep 0.01; done; "


@pytest.fixture
def handler(market):
    """A handler at the market's head."""
    sink = Handler(market)
    sink.consume("--start", "now")
    return sink


def pid_in(path):
    return int(wait_until(lambda: path.exists() and path.read_text()))


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_a_baseline_event_is_the_snapshot_as_inserts(market):
    sink = Handler(market)
    cursor = sink.consume()["cursor"]
    [event] = sink.events()
    assert event[:4] == ("baseline", market.head(), "main", cursor)
    assert {change["op"] for change in json_lines(event.text)} == {"insert"}
    assert sink.state() == market.state()


def test_an_empty_graph_still_has_a_baseline_event(graph):
    sink = Handler(graph)
    sink.consume()
    assert [(event.kind, event.text) for event in sink.events()] == [("baseline", "")]


def test_each_block_with_changes_is_one_call(market):
    market.run("branch", "create", "trial")
    sink, trial = Handler(market), ["--branch", "trial"]
    sink.consume("--start", "now", *trial)
    first, empty, last = add_shops(market, "forge", "forge", "inn", flags=trial)
    sink.consume(*trial, env={"OMNIGRAPH_EVENT": "stale", "OMNIGRAPH_CURSOR": "stale"})
    assert sink.commits() == [first, last]
    for event, unread in zip(sink.events(), [[empty, last], []]):
        block = market.json("commit", "changes", event.commit)
        assert json_lines(event.text) == [{**c, "cause": block["cause"]} for c in block["changes"]]
        rest = market.json("changes", "poll", "--cursor", event.cursor, *trial)["blocks"]
        assert [block["cause"]["graph_commit_id"] for block in rest] == unread
        assert event.branch == "trial"


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "debezium", "dot"])
def test_a_block_comes_in_the_format_asked_for(market, format):
    sink = Handler(market)
    sink.consume("--start", "after:HEAD~1", "--format", format)
    [event] = sink.events()
    assert event.text == market.run("commit", "changes", "HEAD", "--format", format).stdout


def test_debezium_marks_a_baseline_as_read(market):
    sink = Handler(market)
    sink.consume("--format", "debezium")
    values = [json.loads(line.split("\t")[1]) for line in sink.events()[0].text.splitlines()]
    assert [value["op"] for value in values] == ["r"] * 5


def test_the_cursor_file_serves_a_poll(market, handler):
    commits = add_shops(market, "forge")
    blocks = market.json("changes", "poll", "--cursor", handler.path.read_text())["blocks"]
    assert [block["cause"]["graph_commit_id"] for block in blocks] == commits


def test_a_handler_takes_over_from_a_baseline_file(market):
    market.run("changes", "baseline", "--out", "snapshot.jsonl", "--cursor-out", Handler.name)
    commits = add_shops(market, "forge")
    assert Handler(market).consume()["baselines"] == 0
    assert Handler(market).commits() == commits


def test_stdin_is_the_whole_block_in_an_unlinked_file(market, handler):
    market.load([shop(f"shop-{n}") for n in range(3000)])
    done = handler.running("stat -Lc '%F %h %s' /dev/stdin; wc -c").run()
    size = len(market.run("commit", "changes", "HEAD", "--format", "jsonl").stdout)
    assert done.stdout == f"regular file 0 {size}\n{size}\n"


def test_a_handler_need_not_read_its_input(market, handler):
    market.load([shop(f"shop-{n}") for n in range(3000)])
    assert handler.running("true").consume()["changes"] == 3000


def test_what_a_handler_prints_stays_out_of_json(market, handler):
    add_shops(market, "forge")
    done = handler.running("echo chatter").run("--json")
    assert (json.loads(done.stdout)["commits"], done.stderr) == (1, "chatter\n")


def test_data_is_never_run_by_the_shell(market, handler):
    name = "$(touch ran) `touch ran` '; touch ran; '"
    add_shops(market, name)
    handler.consume()
    assert json_lines(handler.events()[0].text)[0]["id"] == name
    assert not (market.folder / "ran").exists()


@pytest.mark.parametrize("failure", ["exit 1", "exit 75", "kill -9 $$", "exec ./missing 2>&-"])
def test_acknowledged_before_it_is_durable_when_a_handler_fails(market, handler, failure):
    commits = add_shops(market, *"abcde")
    script = f"if [ $OMNIGRAPH_COMMIT_ID = {commits[2]} ]; then {failure}; fi; {Handler.record}"
    done = Handler(market).running(script).run("--json", code=8)
    assert_one_error(done)
    assert commits[2] in done.stderr and json.loads(done.stdout)["graph_commit_id"] == commits[2]
    assert handler.cursor() == handler.events()[1].cursor
    assert handler.consume()["commits"] == 3
    assert handler.commits() == commits


def test_the_position_is_saved_after_each_block(market, handler):
    start = handler.cursor()
    add_shops(market, *"abc")
    handler.running(f"cat {Handler.name} >>positions; {Handler.record}").consume()
    cursors = [start] + [event.cursor for event in handler.events()]
    assert (market.folder / "positions").read_text().split() == cursors[:-1]


def test_a_failure_stops_just_before_its_block(market, handler):
    add_shops(market, "forge")
    handler.consume()
    *_, failing = add_shops(market, "forge", "forge", "inn")
    handler.running("false").run(code=8)
    blocks = market.json("changes", "poll", "--cursor", handler.cursor())["blocks"]
    assert [block["cause"]["graph_commit_id"] for block in blocks] == [failing]


def test_a_failed_baseline_saves_no_position(market):
    Handler(market).running("false").run(code=8)
    assert Handler(market).cursor() is None
    assert Handler(market).consume()["baselines"] == 1


def test_a_timeout_kills_the_process_group(market, handler):
    cursor = handler.cursor()
    add_shops(market, "forge")
    done = handler.running("trap '' TERM; sleep 600 & echo $! >pid; wait").run(
        "--timeout", "1s", code=8)
    assert "timeout" in done.stderr and handler.cursor() == cursor
    wait_until(lambda: has_ended(pid_in(market.folder / "pid")))


def test_no_room_to_spool_is_an_error(market, handler):
    cursor = handler.cursor()
    add_shops(market, "forge")
    assert_one_error(handler.run(env={"TMPDIR": market.folder / "missing"}, code=1))
    assert (handler.cursor(), handler.events()) == (cursor, [])


def test_a_child_that_a_handler_leaves_behind_holds_no_lock(market, handler):
    add_shops(market, "forge")
    handler.running("sleep 60 >&- 2>&- & echo $! >pid").consume()
    try:
        assert handler.consume()["caught_up"]
    finally:
        os.kill(pid_in(market.folder / "pid"), signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_handler_ends_with_its_consumer(market, handler, number):
    cursor = handler.cursor()
    add_shops(market, "forge")
    with running(market, *handler.running(PAUSE).command) as consumer:
        pid = pid_in(market.folder / "pid")
        consumer.send_signal(number)
        assert consumer.wait(60) == -number
    wait_until(lambda: has_ended(pid))
    assert handler.cursor() == cursor


def test_what_a_handler_has_started_ends_with_a_killed_consumer(market, handler):
    add_shops(market, "forge")
    with running(market, *handler.running(f"sh -c '{PAUSE}'; true").command) as consumer:
        pid = pid_in(market.folder / "pid")
        consumer.kill()
    wait_until(lambda: has_ended(pid))
    assert Handler(market).consume()["commits"] == 1


def test_what_has_left_a_killed_run_s_process_group_keeps_the_next_run_out(market, handler):
    add_shops(market, "forge")
    with running(market, *handler.running(f"setsid sh -c '{PAUSE}' >&- 2>&-; true").command):
        pid = pid_in(market.folder / "pid")
    try:
        assert "still at work" in Handler(market).run(code=75).stderr
        assert handler.events() == []
    finally:
        (market.folder / "resume").touch()
    wait_until(lambda: has_ended(pid))
    assert Handler(market).consume()["commits"] == 1


@pytest.mark.parametrize("script, code", [("true", 0), ("false", 8)])
def test_a_parent_that_ignores_sigchld_hides_no_exit_status(market, handler, script, code):
    add_shops(market, "forge")
    handler.running(script).run(
        code=code, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


def test_a_handler_that_reads_the_terminal_fails_at_once(market, handler):
    add_shops(market, "forge")
    screen, device = pty.openpty()
    with open(screen), open(device):
        done = handler.running("cat /dev/tty").run(
            code=8, stdin=device, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    assert "terminal" in done.stderr


@pytest.mark.parametrize("retries, code", [(1, 8), (2, 0)])
def test_retry_gives_a_failed_handler_the_whole_block_again(market, handler, retries, code):
    cursor = handler.cursor()
    [commit] = add_shops(market, "forge")
    done = handler.running(f"{Handler.record}; [ $(wc -l <seen) = 3 ]").run(
        "--retry", retries, code=code)
    assert handler.commits() == [commit] * (retries + 1)
    assert {len(json_lines(event.text)) for event in handler.events()} == {1}
    assert done.stderr.count("warning: ") == retries and f"of {retries} in 0.25s" in done.stderr
    assert (handler.cursor() == cursor) == (code == 8)


@pytest.mark.parametrize("remote", [False, True], ids=["local", "server"])
@pytest.mark.parametrize("flags, seen", [
    (["--where", "rating = 4"], [["bakery", "mill"], ["mill"], ["bakery"], []]),
    (["--where", "rating = 4", "--op", "delete"], [["bakery", "mill"], ["bakery"], []]),
    (["--id", "cafe", "--id", "cakes"], [["cafe", "cakes"], ["cafe"], ["cakes"], ["cafe"]]),
    (["--type", "Shop", "--property", "rating"],
     [["bakery", "cafe", "mill"], ["mill"], ["bakery"], ["cafe", "mill"]]),
    (["--type", "Shop", "--ignore", "rating"],
     [["bakery", "cafe", "mill"], ["cafe"], ["bakery"], ["cafe", "mill"]]),
], ids=lambda value: " ".join(value) if isinstance(value[0], str) else "")
def test_filters_narrow_the_blocks_and_every_baseline(market, flags, seen, remote):
    sink = Handler(market)
    with Server(f"market={market.path}") as server:
        source = server.arguments() if remote else []
        sink.consume(*flags, *source)
        market.mutate('update Shop set { rating: 5 } where name = "mill"')
        market.mutate('update Shop set { opened: null } where name = "cafe"')
        market.mutate('delete Shop where name = "bakery"')
        sink.consume(*flags, *source)
        sink.run(*source, code=3)
        market.load([shop("cafe", rating=1)])
        reclaim(market)
        sink.consume(*flags, *source, "--on-gap", "baseline")
    assert [sorted(line["id"] for line in json_lines(e.text)) for e in sink.events()] == seen


def test_follow_ends_at_a_block_boundary(market, handler):
    commits = add_shops(market, "forge", "inn")
    with running(market, *handler.running(PAUSE + Handler.record).command, "--follow") as follower:
        pid_in(market.folder / "pid")
        follower.terminate()
        (market.folder / "resume").touch()
        assert follower.wait(60) == 0
    assert handler.commits() == commits[:1]
    assert handler.cursor() == handler.events()[0].cursor


def test_follow_holds_no_read_transaction_in_a_handler_or_when_idle(market, handler):
    def assert_no_reader_pins_the_log(name):
        add_shops(market, name, flags=["--branch", "aside", "--from", "main"])
        assert sql(market.path, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]

    with running(market, *handler.running(PAUSE + Handler.record).command, "--follow"):
        add_shops(market, "forge")
        pid_in(market.folder / "pid")
        assert_no_reader_pins_the_log("inn")
        (market.folder / "resume").touch()
        wait_until(handler.events)
        assert_no_reader_pins_the_log("dairy")


def test_a_pipeline_fails_if_any_part_does(market):
    sink = Handler(market).running("jq '.id + 1' | cat >>out")
    assert "set +o pipefail;" in sink.run(code=8).stderr and sink.cursor() is None
    done = sink.running(r"set +o pipefail; false | cat; echo 'a\tb'").run()
    assert done.stdout == "a\tb\n" and sink.cursor()


def test_the_graph_id_tells_two_graphs_apart(market):
    def graph_id(graph, *flags):
        return Handler(graph).running("echo $OMNIGRAPH_GRAPH_ID").run(*flags).stdout.strip()

    first = graph_id(market)
    add_shops(market, "forge")
    assert first == graph_id(market) == graph_id(market, "--rebaseline")
    assert graph_id(Graph(market.folder, name="other.omni"), "--rebaseline") not in ("", first)
