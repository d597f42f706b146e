"""The client against mock servers: retries, redirects, and answers that it must not trust."""

import json
import socket
import time

import pytest
from servers import Mock, commits_in, in_turn
from support import run

NO_COMMITS = (200, {"commits": []})
RECORD = '{"baseline":{"snapshot_commit_id":"%s","resume_cursor":"c1"}}\n' % ("1" * 26)
LINE = '{"type":"Shop","id":"mill","data":{"name":"mill"}}\n'


def block(number, *names):
    cause = {"graph_commit_id": str(number) * 26, "parent_commit_id": str(number - 1) * 26,
             "authored_branch": "main", "authored_at": number}
    return {"cause": cause, "changes": [
        {"kind": "node", "type": {"id": "t", "name": "Shop"}, "id": name, "op": "insert",
         "after": {"properties": {"name": name}}} for name in names]}


def page(*blocks, cursor=None, caught_up=False, token=None):
    end = {"next_page_token": token} if token else {"cursor": cursor, "caught_up": caught_up}
    return 200, {"blocks": list(blocks), **end}


GAP = 410, {"error": "change feed gap", "change_feed_gap": {"first_unreadable_commit_id": "3" * 26}}


def test_the_token_and_the_graph_go_under_the_url_s_own_path():
    with Mock(in_turn(NO_COMMITS)) as mock:
        run("commit", "list", "--server", mock.url + "/feeds/", "--graph", "a/b c",
            env={"OMNIGRAPH_BEARER_TOKEN": "secret\n"})
        mock.client("commit", "list")
    assert mock.requests[0].path == "/feeds/graphs/a%2Fb%20c/commits"
    assert [r.headers["Authorization"] for r in mock.requests] == ["Bearer secret", None]


@pytest.mark.parametrize("trouble", [None, (429, ""), (503, {"error": "busy"})], ids=str)
def test_passing_trouble_is_retried(trouble):
    with Mock(in_turn(trouble, trouble, NO_COMMITS)) as mock:
        done = mock.client("commit", "list", "--json")
    assert (json.loads(done.stdout), done.stderr, len(mock.requests)) == ({"commits": []}, "", 3)


def test_retry_after_is_waited_out():
    times, replies = [], in_turn((503, "", {"Retry-After": 1}), NO_COMMITS)
    with Mock(lambda request: times.append(time.monotonic()) or replies(request)) as mock:
        mock.client("commit", "list")
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("reply, code, attempts", [
    ((503, {"error": "busy"}), 75, 4),
    ((429, "", {"Retry-After": 86_400}), 75, 1),
    ((500, {"error": "internal error", "code": "internal"}), 1, 1),
    ((502, "<html>Bad gateway</html>"), 75, 4),
    ((504, {"error": "upstream timed out"}), 75, 4),
    ((410, "<html>Gone</html>"), 1, 1),
    ((409, {"error": {"nested": True}}), 1, 1),
    ((400, {"error": "change cursor rejected: damaged", "code": "bad_request"}), 3, 1),
    (GAP, 6, 1),
])
def test_a_lasting_failure_has_the_local_exit_code(reply, code, attempts):
    with Mock(in_turn(reply)) as mock:
        done = mock.client("changes", "poll", "--json", code=code)
    assert len(mock.requests) == attempts
    assert done.stderr.startswith("error: ")
    assert done.stdout == "" if code == 75 else "error" in json.loads(done.stdout)


def test_our_server_s_errors_are_told_apart_by_their_keys_and_not_their_words():
    ours = {"X-Omnigraph-Release": "9.0.0"}
    for body, code in [({"error": "put otherwise", "rejected_position": True}, 3),
                       ({"error": "change cursor rejected: is what the user typed"}, 1)]:
        with Mock(in_turn((400, body, ours))) as mock:
            mock.client("changes", "poll", code=code)
    refusal = 400, {"error": "put otherwise", "unknown_parameter": "schema_changes"}, ours
    with Mock(in_turn(refusal, page(cursor="c1", caught_up=True))) as mock:
        mock.client("changes", "poll")
    assert ["schema_changes" in request.query for request in mock.requests] == [True, False]


def test_a_server_s_words_cannot_drive_the_terminal():
    with Mock(in_turn((400, {"error": "no\x1b[2J\nhint: forged"}))) as mock:
        errors = mock.client("commit", "list", code=1).stderr
    assert "\x1b" not in errors and "\nhint: forged" not in errors


def test_a_port_where_nothing_listens_is_worth_another_try():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        assert url in run("commit", "list", "--server", url, "--graph", "g", code=75).stderr


@pytest.mark.parametrize("shape", ["ftp://{}", "{}", "http://{}/?a=b", "http://editor:secret@{}"])
def test_an_address_that_is_no_plain_url_is_refused_unsent(shape):
    with Mock(in_turn(NO_COMMITS)) as mock:
        url = shape.format(mock.url.removeprefix("http://"))
        errors = run("commit", "list", "--server", url, "--graph", "g", code=1).stderr
    assert "URL" in errors and "secret" not in errors and mock.requests == []


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(status):
    with Mock(in_turn(NO_COMMITS)) as elsewhere:
        with Mock(lambda request: (status, "", {"Location": elsewhere.url + request.path})) as mock:
            assert "redirect" in mock.client("commit", "list", token="secret", code=1).stderr
    assert (len(mock.requests), elsewhere.requests) == (1, [])


def test_polls_are_chained_until_one_is_caught_up():
    with Mock(in_turn(page(block(1, "a"), token="p1"), (503, ""),
                      page(block(1, "b"), block(2), cursor="c2"),
                      page(block(3, "c"), cursor="c3", caught_up=True))) as mock:
        done = mock.client("changes", "poll", "--start", "beginning", "--op", "insert", "--json")
    assert json.loads(done.stdout) == page(block(1, "a", "b"), block(2), block(3, "c"),
                                           cursor="c3", caught_up=True)[1]
    assert [request.query for request in mock.requests] == [
        {"op": ["insert"], "schema_changes": ["evolving"], name: [value]} for name, value in
        [("start", "beginning"), ("page_token", "p1"), ("page_token", "p1"), ("cursor", "c2")]]


def test_a_gap_after_whole_blocks_ends_the_poll_with_a_warning():
    with Mock(in_turn(page(block(1, "a"), block(2, "b"), cursor="c2"), GAP)) as mock:
        done = mock.client("changes", "poll", "--start", "beginning", "--json")
        mock.client("changes", "poll", "--cursor", "c2", code=6)
    body = json.loads(done.stdout)
    assert (len(commits_in(body)), body["cursor"], body["caught_up"]) == (2, "c2", False)
    assert done.stderr.startswith("warning: ")


@pytest.mark.parametrize("replies, code", [
    ([page(block(1, "a"), token="p1"), GAP], 6),
    ([page(block(1, "a"), token="p1")], 1),
    ([page(cursor="c1")], 1),
    ([page(block(1, "a"), token="p1"), page(block(1, "b"), cursor="c1", caught_up=True)], 0),
    ([(200, "<html>Sign in</html>")], 1),
    ([(200, "")], 1),
    ([(200, {"blocks": []})], 1),
    ([(200, {"blocks": [], "cursor": "c1", "next_page_token": "p1"})], 1),
    ([page({"changes": []}, cursor="c1", caught_up=True)], 1),
    ([page({**block(1), "schema_changes": [7]}, cursor="c1", caught_up=True)], 1),
    ([page({"cause": {}, "changes": []}, cursor="c1", caught_up=True)], 1),
    ([page({**block(1), "changes": [{"kind": "node"}]}, cursor="c1", caught_up=True)], 1),
    ([(200, json.dumps(page(block(1, "a"), cursor="c1", caught_up=True)[1])[:-1])], 1),
])
def test_a_cursor_is_saved_only_after_a_sound_answer(tmp_path, replies, code):
    with Mock(in_turn(*replies)) as mock:
        done = mock.client("changes", "poll", "--cursor-out", tmp_path / "cursor", code=code)
    assert (tmp_path / "cursor").exists() == ("cursor: " in done.stdout) == (code == 0)


@pytest.mark.parametrize("reply", [
    (200, ""), (200, LINE), (200, LINE + LINE[:20]), (200, LINE + RECORD[:-5]),
    (200, LINE + RECORD + LINE), (200, LINE + '{"baseline":{}}\n'),
    (200, LINE + RECORD, {"Content-Length": 1000}), (500, {"error": "internal error"}),
])
def test_a_baseline_with_no_terminal_record_leaves_the_old_file(tmp_path, reply):
    out = tmp_path / "snapshot.jsonl"
    out.write_text("old\n")
    with Mock(in_turn(reply)) as mock:
        code = 75 if len(reply) == 3 else 1
        assert mock.client("changes", "baseline", "--out", out, code=code).stdout == ""
    assert out.read_text() == "old\n"
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == [out]
