"""`changes poll`: where it starts, what a cursor binds, and where it must stop."""

import json
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from outcomes import brief, clean, commit_ids, committed, fork, merge, poll, rate, refused
from support import SANITIZED, SCHEMA, Graph, apply_changes, json_lines, shop, wait_until

WIDER = SCHEMA.replace("opened: Date?", "opened: Date? owner: String?")


def rejection(graph, cursor, *flags):
    done = graph.run("changes", "poll", "--cursor", cursor, *flags, "--json", code=3)
    body = json.loads(done.stdout)
    assert (list(body), body["status"]) == (["error", "status", "code"], 400)
    assert body["error"].startswith("change cursor rejected: ")
    return body["error"]


def restore(graph, copy):
    for suffix in ("-wal", "-shm"):
        graph.path.with_name(graph.path.name + suffix).unlink(missing_ok=True)
    shutil.copy(copy, graph.path)


def test_each_start(market):
    first, second = market.head("main~1"), market.head()
    for start, wanted in [("now", []), ("beginning", [first, second]), (f"after:{first}", [second]),
                          ("after:HEAD", []), ("after:HEAD~2", [first, second])]:
        answer = poll(market, "--start", start)
        assert list(answer) == ["blocks", "cursor", "caught_up"] and answer["caught_up"] is True
        assert commit_ids(answer) == wanted
        assert answer["cursor"] == poll(market)["cursor"]


def test_a_block_is_what_commit_changes_prints(market):
    command = ["changes", "poll", "--start", "beginning"]
    text = market.run(*command, "--json").stdout
    answer = json.loads(text)
    assert text == json.dumps(answer, indent=2) + "\n"
    assert answer["blocks"] == [market.json("commit", "changes", c) for c in ("HEAD~1", "HEAD")]
    end = f"\ncursor: {answer['cursor']}\ncaught_up: true\n"
    assert market.run(*command).stdout == "\n".join(
        market.run("commit", "changes", c).stdout for c in ("HEAD~1", "HEAD")) + end
    assert market.run("changes", "poll").stdout == "(no new commits)\n" + end


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "debezium"])
def test_the_page_size_does_not_show(market, format):
    market.load([])
    command = ["changes", "poll", "--start", "beginning", "--format", format]
    whole = market.run(*command).stdout
    for limit in (1, 2, 5, 11):
        assert market.run(*command, "--limit", limit).stdout == whole


def test_a_cursor_resumes_and_can_be_read_twice(graph):
    cursor = poll(graph)["cursor"]
    commits = [graph.load([shop("x" * 4000 + str(n))]) for n in range(2)]
    answer = poll(graph, "--cursor", cursor)
    assert commit_ids(answer) == commits
    assert poll(graph, "--cursor", f" {cursor}\r\n") == answer
    assert re.fullmatch(r"\w[\w-]{0,1022}", answer["cursor"], re.ASCII)
    assert poll(graph, "--cursor", answer["cursor"]) == {**answer, "blocks": []}


def test_max_commits(market):
    first = poll(market, "--start", "beginning", "--max-commits", 1)
    assert (commit_ids(first), first["caught_up"]) == ([market.head("main~1")], False)
    second = poll(market, "--cursor", first["cursor"], "--max-commits", 1)
    assert (commit_ids(second), second["caught_up"]) == ([market.head()], True)


def test_a_branch_has_its_inherited_history_and_main_sees_only_the_merge(market):
    inherited = commit_ids(poll(market, "--start", "beginning"))
    fork(market, "side")
    cursor = poll(market)["cursor"]
    own = [rate(market, "mill", n, "--branch", "side") for n in (1, 2)]
    answer = poll(market, "--branch", "side", "--start", "beginning")
    assert commit_ids(answer) == inherited + own
    assert [b["cause"]["authored_branch"] for b in answer["blocks"]] == ["main"] * 2 + ["side"] * 2
    merged = committed(merge(market, "side"))
    answer = poll(market, "--cursor", cursor)
    assert commit_ids(answer) == [merged]
    [change] = answer["blocks"][0]["changes"]
    assert [change[side]["properties"]["rating"] for side in ("before", "after")] == [4, 2]
    for stranger in (own[0], "0" * 26):
        assert poll(market, "--start", f"after:{stranger}", code=3)["status"] == 400


def test_a_poll_ends_at_the_head_that_it_began_with(graph):
    first = graph.load([shop(f"shop-{n}") for n in range(5000)])
    with graph.start("changes", "poll", "--start", "beginning", "--json", "--limit", 10,
                     stdout=subprocess.PIPE) as reader:
        start = reader.stdout.read(1)
        second = graph.load([shop("late")])
        answer = json.loads(start + reader.stdout.read())
    assert (commit_ids(answer), answer["caught_up"]) == ([first], True)
    assert commit_ids(poll(graph, "--cursor", answer["cursor"])) == [second]


def test_a_cursor_binds_its_filters_however_they_are_spelt(market):
    cursor = poll(market, *"--type Shop --type Supplies --op insert".split())["cursor"]
    same = "--op insert --type Supplies --type Shop --type Shop --kind edge --kind node"
    assert poll(market, "--cursor", cursor, *same.split())["cursor"] == cursor
    for flags, differing in [("--type Shop --op insert", "--type"),
                             ("--type Shop --type Supplies", "--op"),
                             ("--type Shop --type Supplies --op insert --kind node", "--kind")]:
        assert re.findall(r"--\w+", rejection(market, cursor, *flags.split())) == [differing]
    every_op = poll(market, *"--op insert --op update --op delete".split())
    assert poll(market, "--cursor", every_op["cursor"]) == every_op


def test_a_cursor_binds_its_branch_and_follows_a_moved_store(market):
    fork(market, "side")
    cursor = poll(market)["cursor"]
    assert "another branch" in rejection(market, cursor, "--branch", "side")
    commit = rate(market, "mill", 1)
    moved = Graph(market.folder, None, "moved.omni")
    market.path.rename(moved.path)
    assert commit_ids(poll(moved, "--cursor", cursor)) == [commit]


def test_a_position_outlives_its_history_in_a_restored_copy(market):
    copy = shutil.copy(market.path, market.folder / "copy")
    rate(market, "mill", 1)
    cursor = poll(market)["cursor"]
    restore(market, copy)
    for rating in (1, 2, 3):
        assert "older copy" in rejection(market, cursor)
        rate(market, "mill", rating)


def test_a_position_outlives_its_history_in_a_store_made_anew(graph):
    cursor = poll(graph)["cursor"]
    graph.path.unlink()
    assert "another graph" in rejection(Graph(graph.folder), cursor)


def test_a_position_outlives_its_history_on_a_branch_made_anew(market):
    fork(market, "side")
    cursor = poll(market, "--branch", "side")["cursor"]
    market.run("branch", "delete", "side")
    assert poll(market, "--branch", "side", "--cursor", cursor, code=1)["status"] == 404
    fork(market, "side")
    assert "deleted and made again" in rejection(market, cursor, "--branch", "side")


def test_a_bad_position_never_becomes_a_default(market):
    cursor = poll(market)["cursor"]
    flipped = [cursor[:n] + "AB"[cursor[n] == "A"] + cursor[n + 1:]
               for n in (0, 10, len(cursor) // 2, len(cursor) - 1)]
    for bad in ["", "\n", "now", "null", cursor[:len(cursor) // 2], cursor[:-1], cursor + "A",
                cursor * 2, cursor.lower(), *flipped]:
        assert re.search("damaged|empty", rejection(market, bad))
    refused(market, "changes", "poll", "--cursor=", code=3)
    for start in ("", "after:", "later"):
        done = market.run("changes", "poll", "--start", start, code=None)
        assert done.returncode in (1, 2, 3) and done.stdout == ""


def test_a_bad_position_never_becomes_a_default_in_a_cursor_file(market):
    (market.folder / "position").touch()
    market.run("changes", "consume", "--exec", "touch ran", "--cursor-file", "position", code=3)
    assert not (market.folder / "ran").exists()


def test_a_schema_boundary_ends_a_poll_and_then_is_its_error(market):
    boundary = committed(market.apply_schema(WIDER))
    later = rate(market, "mill", 1)
    scope = ["--type", "Supplies"]
    done = market.run("changes", "poll", "--start", "beginning", *scope, "--json")
    answer = json.loads(done.stdout)
    assert (len(answer["blocks"]), answer["caught_up"]) == (2, False)
    assert done.stderr.startswith("warning: ") and boundary in done.stderr
    for _ in range(2):
        body = poll(market, "--cursor", answer["cursor"], *scope, code=5)
        assert body["change_diff_refusal"] == {
            "reason": "schema_boundary", "graph_commit_id": boundary, "type_name": "Shop"}
    assert commit_ids(poll(market, "--start", f"after:{boundary}")) == [later]


def test_a_gap_names_its_commit_and_its_hint_is_the_way_on(market):
    fork(market, "side")
    scope = ["--branch", "side", "--type", "Shop", "--op", "update"]
    cursor = poll(market, *scope)["cursor"]
    lost, kept = [rate(market, "mill", n, "--branch", "side") for n in (1, 2)]
    clean(market, 1)
    assert poll(market, "--cursor", cursor, *scope, code=6) == {
        "error": f"change feed gap at commit '{lost}'", "code": "gone", "status": 410,
        "change_feed_gap": {"cursor": cursor, "first_unreadable_commit_id": lost},
        "resume_commit_id": lost}
    assert commit_ids(poll(market, "--start", f"after:{lost}", *scope)) == [kept]
    hint = refused(market, "changes", "poll", "--cursor", cursor, *scope, code=6).splitlines()[1]
    resume = market.json(*shlex.split(hint.partition("omnigraph ")[2]))["resume_cursor"]
    assert commit_ids(poll(market, "--cursor", resume, *scope)) == [kept]


def test_a_silent_gap_cannot_pass_a_paused_follower(market):
    out, position = market.folder / "out", market.folder / "position"
    with out.open("w") as file, market.start(
            "changes", "poll", "--follow", "--format", "jsonl", "--cursor-out", position,
            stdout=file, stderr=subprocess.PIPE, text=True) as follower:
        try:
            wait_until(position.exists)
            cursor = position.read_text()
            follower.send_signal(signal.SIGSTOP)
            # A pause inside a read would keep its snapshot, but that ends at the old head.
            lost = rate(market, "mill", 1)
            rate(market, "mill", 2)
            clean(market, 1)
            follower.send_signal(signal.SIGCONT)
            error = follower.communicate(timeout=60)[1]
        finally:
            follower.kill()
    assert follower.returncode == 6 and lost in error
    assert (out.read_text(), position.read_text()) == ("", cursor)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_follow_prints_commits_as_they_land(market, stop):
    out = market.folder / "out"
    with out.open("w") as file, market.start("changes", "poll", "--follow", "--format", "jsonl",
                                             "--start", "after:" + market.head(),
                                             stdout=file) as follower:
        try:
            commits = []
            for rating in (1, 2):
                commits.append(rate(market, "mill", rating))
                wait_until(lambda: commits[-1] in out.read_text())
            follower.send_signal(stop)
            assert follower.wait(60) == 0
        finally:
            follower.kill()
    *changes, end = json_lines(out.read_text())
    assert [change["cause"]["graph_commit_id"] for change in changes] == commits
    assert end["cursor"] == poll(market)["cursor"]


def test_an_idle_cursor_does_not_age_out(graph):
    scope = ["--type", "Supplies"]
    cursor = poll(graph, *scope)["cursor"]
    count = 130 if SANITIZED else 1000
    for n in range(count):
        graph.load([shop(str(n))])
    answer = poll(graph, "--cursor", cursor, *scope)
    assert [block["changes"] for block in answer["blocks"]] == [[]] * count
    assert clean(graph, 0)["commits_reclaimed"] >= count
    assert poll(graph, "--cursor", answer["cursor"], *scope) == {**answer, "blocks": []}
    graph.mutate('insert Supplies { from: "0", to: "1" }')
    [block] = poll(graph, "--cursor", answer["cursor"], *scope)["blocks"]
    assert len(block["changes"]) == 1


def test_a_feed_that_a_reload_does_not_break(graph):
    graph.load([shop("b"), shop("c")])
    state, cursor = graph.state(), poll(graph)["cursor"]
    graph.load([shop("a"), shop("b"), shop("c", rating=1), shop("d")], mode="overwrite")
    graph.load([shop("c", rating=1)], mode="overwrite")
    grown, shrunk = [block["changes"] for block in poll(graph, "--cursor", cursor)["blocks"]]
    assert brief(grown) == ["insert Shop a", "update Shop c", "insert Shop d"]
    assert brief(shrunk) == ["delete Shop a", "delete Shop b", "delete Shop d"]
    assert apply_changes(state, grown + shrunk) == graph.state()


def test_cursor_out_resumes_unless_a_start_is_given(market):
    def poll(*flags):
        body = market.json("changes", "poll", "--cursor-out", "c", *flags)
        return [block["cause"]["graph_commit_id"] for block in body["blocks"]]

    assert poll() == []
    unread = [market.load([shop(name)]) for name in ("forge", "inn")]
    assert (poll(), poll()) == (unread, [])
    assert poll("--start", "after:HEAD~1") == unread[1:]
    for text in ("", "damaged"):
        (market.folder / "c").write_text(text)
        market.run("changes", "poll", "--cursor-out", "c", code=3)
        assert (market.folder / "c").read_text() == text


@pytest.mark.parametrize("command", [("poll", "--start", "beginning", "--cursor-out"),
                                     ("consume", "--exec", "cat", "--cursor-file")])
def test_a_cursor_never_replaces_another_store(market, command):
    other = Graph(market.folder, name="other.omni")
    done = market.run("changes", *command, other.path, code=1)
    assert done.stdout == "" and "a store" in done.stderr and other.export() == []
