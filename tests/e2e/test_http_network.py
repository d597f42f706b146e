"""The client on its way to a server: certificates, proxies, IPv6, silence and outages."""

import json
import select
import socket
import subprocess
import threading
from contextlib import contextmanager

import pytest
from faults import running
from servers import Mock, Nginx, Server, in_turn, relayed
from support import Graph, json_lines, run, shop, wait_until

NO_COMMITS = (200, {"commits": []})
IMPATIENT = {"OMNIGRAPH_HTTP_TIMEOUT": "1s"}


def list_commits(url, code=0, **env):
    return run("commit", "list", "--server", url, "--graph", "market", code=code,
               env={"OMNIGRAPH_BEARER_TOKEN": "secret", "CURL_CA_BUNDLE": "", **env})


def certificate(folder, name, others):
    files = folder / f"{name}.pem", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                    "-addext", f"subjectAltName={others}", "-out", files[0], "-keyout", files[1]],
                   check=True, capture_output=True)
    return files


@pytest.mark.parametrize("host, name, others, code", [
    ("127.0.0.1", "served", "IP:127.0.0.1", 0),
    ("LocalHost", "served", "DNS:localhost", 0),
    ("127.0.0.1", "served", "DNS:feeds.invalid", 1),
    ("localhost", "localhost", "DNS:feeds.invalid", 1),
    ("127.0.0.1", "127.0.0.1", "IP:127.0.0.2", 1),
    ("127.0.0.1", "served", "DNS:*.*.*.*", 1),
])
def test_the_certificate_must_name_the_host_before_a_token_goes(tmp_path, host, name, others, code):
    files = certificate(tmp_path, name, others)
    with Mock(in_turn(NO_COMMITS), files) as mock:
        done = list_commits(f"https://{host}:{mock.port}", code, SSL_CERT_FILE=files[0])
    assert len(mock.requests) == 1 - code
    assert ("certificate" in done.stderr) == (code == 1)


def test_the_certificate_must_be_trusted(tmp_path):
    other, _ = certificate(tmp_path, "other", "IP:127.0.0.1")
    (folder := tmp_path / "trusted").mkdir()
    with Mock(in_turn(NO_COMMITS), certificate(folder, "served", "IP:127.0.0.1")) as mock:
        for env in ({}, {"SSL_CERT_FILE": other}, {"SSL_CERT_FILE": tmp_path / "missing"}):
            assert "SSL_CERT_FILE" in list_commits(mock.url, 1, **env).stderr
        assert mock.requests == []
        subprocess.run(["openssl", "rehash", folder], check=True)
        list_commits(mock.url, SSL_CERT_FILE=other, SSL_CERT_DIR=folder)


def test_curl_s_own_bundle_wins_and_the_client_names_itself(tmp_path):
    other, _ = certificate(tmp_path, "other", "IP:127.0.0.1")
    served = certificate(tmp_path, "served", "IP:127.0.0.1")
    with Mock(in_turn(NO_COMMITS), served) as mock:
        refused = list_commits(mock.url, 1, CURL_CA_BUNDLE=other, SSL_CERT_FILE=served[0])
        list_commits(mock.url, CURL_CA_BUNDLE=served[0], SSL_CERT_FILE=other)
    assert "set CURL_CA_BUNDLE" in refused.stderr
    version = run("version").stdout.split()[1]
    assert [request.headers["User-Agent"] for request in mock.requests] == [f"omnigraph/{version}"]


def test_the_client_works_through_nginx_with_a_path_prefix(market):
    for name in ("feature/x", "feature/changes"):
        market.run("branch", "create", name)
        market.load([shop(name)], "--branch", name)
    with Server(f"market={market.path}") as server, Nginx(server) as proxy:
        for command in ("commit changes feature/x", "commit show feature/x~1 --json",
                        "commit changes feature/changes", "commit show feature/changes --json",
                        "commit changes feature/x^ --limit 1",
                        "diff main feature/x", "changes poll --start beginning --branch feature/x",
                        f"changes baseline --out {market.folder / 'out'} --branch feature/x"):
            assert proxy.client(*command.split()).stdout == market.run(*command.split()).stdout


def test_http_goes_through_its_proxy_unless_the_host_is_excepted():
    with Mock(in_turn(NO_COMMITS)) as server, Mock(in_turn(NO_COMMITS)) as proxy:
        list_commits(server.url, http_proxy=proxy.url)
        assert [request.headers["Host"] for request in proxy.requests] == [
            f"127.0.0.1:{server.port}"]
        list_commits(server.url, http_proxy=proxy.url, no_proxy="127.0.0.1")
        list_commits(server.url, https_proxy=proxy.url)
    assert (len(proxy.requests), len(server.requests)) == (1, 2)


@contextmanager
def one_connection(converse):
    """Yields the port of a listener that gives its first client to `converse`, and closes."""
    def serve():
        with listener:
            client = listener.accept()[0]
        with client:
            converse(client)

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(60)
    thread = threading.Thread(target=serve)
    port = listener.getsockname()[1]
    thread.start()
    yield port
    thread.join()


def test_https_goes_through_a_tunnel_that_cannot_read_the_token(tmp_path):
    seen = []

    def tunnel(client):
        seen.append(client.recv(4096))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(("127.0.0.1", mock.port)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65_536):
                seen.append(data)
                (server if source is client else client).sendall(data)

    files = certificate(tmp_path, "served", "IP:127.0.0.1")
    with Mock(in_turn(NO_COMMITS), files) as mock, one_connection(tunnel) as port:
        list_commits(mock.url, https_proxy=f"http://127.0.0.1:{port}", SSL_CERT_FILE=files[0])
    assert seen[0].startswith(b"CONNECT 127.0.0.1:%d " % mock.port)
    assert b"secret" not in b"".join(seen) and len(mock.requests) == 1


@pytest.mark.parametrize("status, code, attempts", [(407, 1, 1), (502, 75, 4)])
def test_a_refused_tunnel_names_its_status_and_no_password(status, code, attempts):
    with Mock(in_turn((status, ""))) as proxy:
        errors = list_commits(f"https://127.0.0.1:{proxy.port}", code,
                              https_proxy=proxy.url.replace("//", "//me:secret@")).stderr
    assert str(status) in errors and "secret" not in errors and len(proxy.requests) == attempts


def test_both_ends_speak_ipv6(market):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    listed = market.run("commit", "list").stdout
    with Server(f"market={market.path}", host="[::1]") as server:
        assert list_commits(server.url).stdout == listed
    with Server(f"market={market.path}") as server:
        assert list_commits(f"http://[::ffff:7f00:1]:{server.port}").stdout == listed


def until_it_leaves(client):
    while client.recv(4096):
        pass


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_silence_ends_an_attempt_before_the_answer_or_the_handshake(scheme):
    """The listener waits for the client to leave, and is gone for the later attempts."""
    with one_connection(until_it_leaves) as port:
        assert "no answer" in list_commits(f"{scheme}://127.0.0.1:{port}", 75, **IMPATIENT).stderr


def test_silence_in_a_baseline_cuts_it_off(tmp_path):
    def stall(client):
        client.recv(4096)
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{}\n")
        until_it_leaves(client)

    with one_connection(stall) as port:
        done = run("changes", "baseline", "--out", tmp_path / "out", "--graph", "market",
                   "--server", f"http://127.0.0.1:{port}", env=IMPATIENT, code=75)
    assert "cut off: Timeout" in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize("value", ["0", "soon", "2d"])
def test_a_timeout_that_is_no_age_is_refused(value):
    with Mock(in_turn(NO_COMMITS)) as mock:
        done = list_commits(mock.url, 2, OMNIGRAPH_HTTP_TIMEOUT=value)
    assert "OMNIGRAPH_HTTP_TIMEOUT" in done.stderr and mock.requests == []


def following(graph, endpoint, *flags):
    """A follower that runs in the graph's folder, and knows nothing of its store."""
    return running(Graph(graph.folder, schema=None, name="none"), "changes", "poll", "--follow",
                   "--start", "beginning", "--format", "jsonl", "--cursor-out", "cursor", *flags,
                   *endpoint.arguments())


def test_a_follower_waits_for_a_restarted_server_and_stops_cleanly_without_one(graph):
    first = graph.load([shop("before")])
    with Server(f"market={graph.path}") as server, following(graph, server) as follower:
        assert json.loads(follower.stdout.readline())["cause"]["graph_commit_id"] == first
        server.process.terminate()
        assert follower.stderr.readline().startswith("warning: no answer from")
        graph.load([shop("meanwhile")])
        with Server(f"market={graph.path}", port=server.port):
            assert json.loads(follower.stdout.readline())["id"] == "meanwhile"
        server.client("changes", "poll", code=75)
        follower.terminate()
        assert follower.wait(60) == 0
    assert (graph.folder / "cursor").read_text().strip() == graph.json("changes", "poll")["cursor"]


def test_an_outage_inside_a_commit_repeats_nothing(graph):
    graph.load([shop(name) for name in "abc"])
    outage = [(502, ""), (504, ""), None, (503, "")]

    def flaky(request):
        inside = "page_token" in request.query
        return outage.pop() if outage and inside else relayed(server, request)

    with Server(f"market={graph.path}") as server, Mock(flaky) as proxy:
        with following(graph, proxy, "--limit", 2) as follower:
            wait_until((graph.folder / "cursor").exists)
            follower.terminate()
            output, errors = follower.communicate(timeout=60)
    assert [line.get("id") for line in json_lines(output)] == ["a", "b", "c", None]
    assert errors == "warning: the server answered with status 502; trying again\n"
