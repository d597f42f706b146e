"""The server under clients that stall, leave, crowd in or talk nonsense, and under SIGTERM."""

import json
import select
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime

import pytest
from servers import GRAPH, Answer, Endpoint, Server, commits_in, rest_of
from support import BINARY, BUILD, SANITIZED, Graph, environment, json_lines, shop, wait_until

# Either way the baseline is far more than sockets can buffer.
ENTITIES, TEXT = (10_000, "x" * 2400) if SANITIZED else (1_000_000, "")
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: test\r\n"
POST = b"POST /graphs/market/changes/baseline HTTP/1.1\r\nHost: test\r\n"


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("big"), "node Shop { name: String @key  text: String? }",
                  "market.omni")
    line = '{"type":"Shop","data":{"name":"%07d","text":"' + TEXT + '"}}\n'
    graph.load("".join(line % n for n in range(ENTITIES)))
    return graph


@pytest.fixture
def server(big):
    with Server(big.path) as started:
        started.get("/changes")
        assert_frees_everything(started, big)
        yield started


def streaming(server):
    """A baseline that has begun to arrive, and that nobody is reading."""
    connection = server.begin("/changes/baseline", "POST")
    assert connection.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) == b"HTTP/1.1 200"
    return connection


def has_no_reader(graph):
    """A checkpoint can empty the log only while no read transaction is open."""
    with closing(sqlite3.connect(graph.path, timeout=0)) as database:
        return database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0


def assert_frees_everything(server, graph, seconds=30):
    # What stays is the listening socket, and the threads that accept, keep time and tend graphs.
    wait_until(lambda: server.sockets() == 1 and server.threads() <= 3, seconds)
    assert has_no_reader(graph)


def test_a_big_baseline_streams_in_little_memory_at_both_ends(server, big, tmp_path):
    out, peak = tmp_path / "snapshot.jsonl", tmp_path / "peak"
    subprocess.run(["time", "-f", "%M", "-o", peak, BINARY, "changes", "baseline", "--out", out,
                    *server.arguments()], env=environment(), check=True)
    assert out.read_bytes() == big.run("export", encoding=None).stdout
    if not SANITIZED:
        assert max(server.peak_kib(), int(peak.read_text())) < 100_000


@pytest.mark.parametrize("address_space", [None, 2_000_000_000])
def test_slow_readers_of_long_pages_are_held_in_bounded_memory_and_then_turned_away(
        tmp_path, address_space):
    if SANITIZED and address_space:
        pytest.skip("a sanitizer reserves terabytes of address space")
    wrapper = ["prlimit", f"--as={address_space}"] if address_space else []
    graph = Graph(tmp_path, "node Shop { name: String @key  text: String }", "market.omni")
    graph.load([shop("long", text="x" * 6_000_000)])
    with Server(graph.path, wrapper=wrapper) as server:
        readers = [server.begin("/commits/HEAD/changes") for _ in range(190)]
        heads = [reader.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) for reader in readers]
        assert set(heads) == {b"HTTP/1.1 200", b"HTTP/1.1 503"}
        assert server.get("/branches") == {"branches": ["main"]}
        if not SANITIZED:
            assert server.peak_kib() < 600_000
        assert_busy(Answer.parse(rest_of(readers[heads.index(b"HTTP/1.1 503")])))
        for reader in readers:
            reader.close()
        assert_frees_everything(server, graph)
        assert server.get("/commits/HEAD/changes")["changes"] == graph.changes()
        assert server.log() == ""


def test_clients_that_stall_or_drip_are_dropped_but_not_one_that_reads_slowly(server, big):
    baseline, steady = streaming(server), streaming(server)
    page = server.begin("/commits/HEAD/changes?limit=8192")
    others = [server.connect(data) for data in (b"", HEALTH, POST + b"Content-Length: 9\r\n\r\n{")]
    dripping = [server.connect(data)
                for data in (b"GET /", HEALTH + b"X-Slow: ", sized(b" " * 9999)[:99])]
    commit = big.load([shop("during the stall")])
    assert server.get("/commits/HEAD")["graph_commit_id"] == commit

    def only_the_steady_reader_is_left():
        time.sleep(0.1)
        steady.recv(10_000)
        for connection in dripping:
            with suppress(OSError):
                connection.send(b"a")
        return server.sockets() <= 2

    wait_until(only_the_steady_reader_is_left, 90)
    assert b"resume_cursor" in rest_of(steady)
    assert_frees_everything(server, big)
    assert b"resume_cursor" not in rest_of(baseline)
    for connection in (page, *others, *dripping):
        connection.close()


def test_clients_that_leave_free_their_places(server, big):
    for _ in range(3):
        connections = [streaming(server) for _ in range(4)]
        connections += [server.begin("/changes?wait=60") for _ in range(30)]
        big.run("branch", "create", "draft")
        big.run("branch", "delete", "draft")
        for connection in connections:
            connection.close()
        assert_frees_everything(server, big)
    assert server.get("/changes", wait=1)["caught_up"]
    assert server.log() == ""


def test_a_waiting_poll_holds_no_read_transaction(server, big):
    with server.begin("/changes?wait=60") as waiting:
        server.get("/changes")
        big.run("branch", "create", "idle")
        wait_until(lambda: has_no_reader(big))
        assert select.select([waiting], [], [], 0)[0] == []


def assert_busy(answer):
    assert (answer.status, answer.headers["retry-after"]) == (503, "1")
    assert list(answer.json) == ["error"]


def test_more_long_polls_than_places_leave_room_for_quick_requests(server, big):
    cursor = server.get("/changes")["cursor"]
    polls = [server.begin(f"/changes?wait=60&cursor={cursor}") for _ in range(80)]
    wait_until(lambda: len(select.select(polls, [], [], 0)[0]) == 80 - 64)
    assert server.get("/changes", cursor=cursor)["caught_up"]
    commit = big.load([shop("awaited")])
    answers = sorted((Answer.parse(rest_of(poll)) for poll in polls), key=lambda a: a.status)
    assert [commits_in(answer.json) for answer in answers[:64]] == [[commit]] * 64
    for answer in answers[64:]:
        assert_busy(answer)


def test_more_baselines_than_places_are_told_to_come_back(server):
    running = [streaming(server) for _ in range(8)]
    assert_busy(server.curl(GRAPH + "/changes/baseline", body={}))
    assert server.get("/branches")["branches"]
    for connection in running:
        connection.close()


def test_more_connections_than_threads_are_told_to_come_back(server, big):
    crowd = [server.connect(HEALTH) for _ in range(200)]
    assert_busy(Answer.parse(rest_of(server.connect())))
    for connection in crowd:
        connection.close()
    assert_frees_everything(server, big)
    assert server.curl("/healthz").status == 200


def chunked(body):
    return POST + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


def sized(body):
    return POST + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def get(target):
    return b"GET " + target + b" HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"


NO_BRANCH = b'{"branch": "nowhere"}'
BAD_REQUESTS = {
    "unknown method": (get(b"/healthz").replace(b"GET", b"GE"), 405),
    "no host": (b"GET /healthz HTTP/1.1\r\n\r\n", 400),
    "two hosts": (HEALTH + b"Host: other\r\n\r\n", 400),
    "space in a target": (get(b"/healthz x"), 400),
    "zero in a route": (get(b"/healthz%00x"), 404),
    "zero in a commit": (get(b"/graphs/market/commits/HEAD%00x"), 404),
    "zero in a graph": (get(b"/graphs/market%00x/schema"), 404),
    "long target": (get(b"/healthz?" + b"a" * 20_000), 414),
    "many headers": (HEALTH + b"X-Filler: %s\r\n" % (b"a" * 1000) * 200 + b"\r\n", 413),
    "body at the limit": (sized(NO_BRANCH.ljust(65_536)), 404),
    "body over the limit": (sized(NO_BRANCH.ljust(65_537)), 413),
    "large body": (sized(NO_BRANCH.ljust(1_000_000)), 413),
    "small chunks": (chunked(NO_BRANCH), 404),
    "chunks over the limit": (chunked(NO_BRANCH.ljust(65_537)), 413),
    "large chunks": (chunked(NO_BRANCH.ljust(1_000_000)), 413),
    "two lengths": (POST + b"Content-Length: 2\r\nContent-Length: 0\r\n\r\n{}", 400),
    "a length and chunks": (chunked(NO_BRANCH).replace(b"Host", b"Content-Length: 0\r\nHost"), 400),
    "unknown coding": (chunked(NO_BRANCH).replace(b"chunked", b"gzip, chunked"), 400),
    "space before a colon": (POST + b"Content-Length : 2\r\n\r\n{}", 400),
    "folded header": (HEALTH + b"Transfer-Encoding:\r\n chunked\r\n\r\n", 400),
    "body not UTF-8": (sized(b'{"branch": "\xff"}'), 400),
    "name not UTF-8": (get(b"/graphs/market/changes?%ff=1"), 400),
    "branch not UTF-8": (get(b"/graphs/market/changes?branch=%ff%00"), 404),
    "graph not UTF-8": (get(b"/graphs/%c3/changes"), 404),
    "half an escape": (get(b"/graphs/market/changes?cursor=%"), 400),
    "huge number": (get(b"/graphs/market/v1/fak/events?since=" + b"9" * 30), 400),
    "a file for a graph": (get(b"/graphs/market.omni/schema"), 404),
}


@pytest.mark.parametrize("name", BAD_REQUESTS)
def test_a_malformed_or_oversized_request_is_a_4xx_and_the_server_lives(server, name):
    request, status = BAD_REQUESTS[name]
    answer = Answer.parse(rest_of(server.connect(request)))
    assert (answer.status, bool(answer.json["error"])) == (status, True)
    if status == 413 and request.startswith(POST):
        assert answer.json["resource_limit"]["limit"] == 65_536
    assert server.curl("/healthz").status == 200


@pytest.mark.parametrize("request_", [
    b"good morning\r\n\r\n", bytes(range(256)) + b"\r\n\r\n", b"GET /healthz HTTP/9.9\r\n\r\n",
    POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
    POST + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{}\r\n0\r\n\r\n",
    POST + b"Content-Length: many\r\n\r\n" + NO_BRANCH, sized(NO_BRANCH)[:-1],
], ids=["prose", "binary", "version", "chunk size", "long chunk", "length", "short body"])
def test_what_is_no_http_is_refused_in_the_library_s_own_way(server, request_):
    connection = server.connect(request_)
    connection.shutdown(socket.SHUT_WR)
    assert rest_of(connection)[:12] in (b"", b"HTTP/1.1 400", b"HTTP/1.1 505")
    assert server.curl("/healthz").status == 200


def test_a_request_at_every_limit_is_answered_with_a_date(server):
    target = b"/graphs/market/changes?" + b"id=a&" * 4000
    head = get(target[:16_384 - len(b"GET  HTTP/1.1\r\n")].rstrip(b"id=").ljust(16_369, b"&"))[:-2]
    head += b"X-Filler: ".ljust(32_768 - len(head) - 4, b"a") + b"\r\n\r\n"
    answer = rest_of(server.connect(head)).decode()
    assert answer.startswith("HTTP/1.1 200")
    assert parsedate_to_datetime(answer.split("Date: ")[1].split("\r")[0]).tzname() == "UTC"
    assert rest_of(server.connect(head.replace(b"X-", b"X--"))).startswith(b"HTTP/1.1 413")
    assert rest_of(server.connect(head.replace(b"?", b"?&"))).startswith(b"HTTP/1.1 414")


def test_one_connection_carries_many_requests(server):
    received = rest_of(server.connect((HEALTH + b"\r\n") * 20 + get(b"/healthz")))
    assert received.count(b"HTTP/1.1 200 OK") == 21


def test_the_less_usual_forms_of_a_request_are_understood(server):
    def answer_to(request):
        return Answer.parse(rest_of(server.connect(request)))

    health = answer_to(get(b"/healthz"))
    assert "omnigraph-http-api" not in health.headers
    assert answer_to(b"\r\n" + get(b"http://test/healthz")) == health
    assert answer_to(b"GET /healthz HTTP/1.0\r\n\r\n") == health
    assert answer_to(get(b"/healthz").replace(b"GET", b"HEAD")) == health._replace(text="")
    body = b'{"id": ["0000001"]}'
    unchunked = answer_to(sized(body).replace(b"1.1", b"1.0"))
    assert [next(iter(line)) for line in json_lines(unchunked.text)] == ["type", "baseline"]
    head = POST + b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
    with server.connect(head) as slow:
        assert slow.recv(25, socket.MSG_WAITALL) == b"HTTP/1.1 100 Continue\r\n\r\n"
        slow.sendall(b"A;a=b\r\n%s\r\n9\r\n%s\r\n0\r\nX-Late: 1\r\n\r\n" % (body[:10], body[10:]))
        assert unchunked.text in Answer.parse(rest_of(slow)).text


def test_a_client_that_gives_up_before_it_is_accepted_does_not_end_the_server(market, tmp_path):
    env = {"LD_PRELOAD": BUILD / "fault_shim.so", "FAULT_ACCEPTS": 3, "FAULT_LOG": tmp_path / "log"}
    with Server(market.path, env=env, program=BUILD / "omnigraph-http") as server:
        assert server.curl("/healthz").status == 200
    assert (tmp_path / "log").read_text().count("accept") == 3


def test_a_damaged_store_is_a_500_that_shows_no_path_or_sql(market):
    with Server(f"market={market.path}") as server:
        with closing(sqlite3.connect(market.path)) as database:
            database.execute("DROP TABLE journal")
        assert server.get("/v1/fak/events", 500) == {"error": "internal error", "code": "internal"}
        assert server.log().startswith("error: ")
        assert server.get("/changes")["caught_up"]


class CutLine(Endpoint):
    """Relays one request to a server, and the first megabyte of its answer."""

    def __init__(self, server):
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=self.relay, args=(listener, server), daemon=True).start()

    @staticmethod
    def relay(listener, server):
        with listener, listener.accept()[0] as client:
            request = b""
            while not request.endswith(b"}"):
                request += client.recv(4096)
            with server.connect(request) as upstream, upstream.makefile("rb") as answer:
                client.sendall(answer.read(1 << 20))


def test_a_baseline_cut_off_midway_leaves_the_old_file(server, big, tmp_path):
    out = tmp_path / "snapshot.jsonl"
    out.write_text("old\n")
    done = CutLine(server).client("changes", "baseline", "--out", out,
                                  "--cursor-out", tmp_path / "cursor", code=75)
    assert done.stdout == "" and "cut off" in done.stderr
    assert out.read_text() == "old\n"
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == [out]
    assert_frees_everything(server, big)


def test_sigterm_lets_running_requests_finish(server, big):
    cursor = server.get("/changes")["cursor"]
    poll, idle = server.begin(f"/changes?wait=60&cursor={cursor}"), server.connect()
    baseline = streaming(server)
    server.process.terminate()
    assert Answer.parse(rest_of(poll)).json == {"blocks": [], "cursor": cursor, "caught_up": True}
    assert rest_of(idle) == b""
    assert server.process.poll() is None
    record = {"snapshot_commit_id": big.head(), "resume_cursor": cursor}
    last = json.dumps({"baseline": record}, separators=(",", ":"))
    assert rest_of(baseline).endswith(last.encode() + b"\n\r\n0\r\n\r\n")
    assert server.process.wait(60) == 0
