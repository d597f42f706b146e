"""Real servers and mock ones on free loopback ports, and stores with a history to serve."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from support import BINARY, BUILD, MARKET, SCHEMA, Graph, environment, run, shop, wait_until

NETWORK = (BUILD / "omnigraph-http").exists()
needs_network = pytest.mark.skipif(not NETWORK, reason="this build has no omnigraph-http")

GRAPH = "/graphs/market"
CURL = ["curl", "-q", "--silent", "--noproxy", "*", "--globoff", "--max-time", "100"]
UNKNOWN_COMMIT = "01" + "Z" * 24
RENAMED_SCHEMA = SCHEMA.replace("Supplies:", "Delivers:").replace(
    "Shop -> Shop", 'Shop -> Shop @rename_from("Supplies")')


def require_network():
    if not NETWORK:
        pytest.skip("this build has no omnigraph-http")


def town(folder):
    """The market, with commits by two actors and by none, a merge, and a branch `draft`.

    `ids` names the commits. Main's chain is root, week1, week2, anonymous, edit, merge.
    """
    graph = Graph(folder, name="market.omni")
    ids = graph.ids = {"root": graph.head()}
    for week in (1, 2):
        lines = (MARKET / f"week-{week}.jsonl").read_text()
        ids[f"week{week}"] = graph.load(lines, "--as", "importer", mode="overwrite")
    ids["anonymous"] = graph.load([shop('caf\u00e9 "\U0001f950"\n\\', rating=2)])
    graph.run("branch", "create", "side")
    ids["side"] = graph.load([shop("stall")], "--branch", "side", "--as", "editor")
    ids["edit"] = graph.load([shop("deli")], "--as", "editor", "-m", "Open the deli")
    graph.run("branch", "merge", "side", "--delete-branch", "--as", "importer")
    ids["merge"] = graph.head()
    graph.run("branch", "create", "draft")
    ids["draft"] = graph.load([shop("popup"), shop("cart")], "--branch", "draft", "--as", "editor")
    return graph


def ruins(folder):
    """A store whose `ids` lead through a gap, a rename and a schema boundary."""
    graph = Graph(folder, name="ruins.omni")
    ids = graph.ids = {"root": graph.head(), "reclaimed": graph.load([shop("mill")])}
    graph.load([shop("kiosk")])
    ids["kept"] = graph.load([shop("cafe")])
    graph.run("cleanup", "--keep", "1", "--confirm")
    ids["before_rename"] = graph.load([shop("deli")])
    graph.apply_schema(RENAMED_SCHEMA)
    ids["rename"] = graph.head()
    graph.apply_schema(RENAMED_SCHEMA.replace("  opened:", "  phone: String?\n  opened:"))
    ids["boundary"] = graph.head()
    ids["last"] = graph.load([shop("forge", phone="12")])
    return graph


def commits_in(page):
    return [block["cause"]["graph_commit_id"] for block in page["blocks"]]


def as_printed(page):
    """A page less the one key that the command line leaves out."""
    for block in page.get("blocks", [page]):
        block.pop("catalog_commit_id", None)
    return page


class Answer(namedtuple("Answer", "status headers text")):
    """An HTTP response. Header names are in lower case, and `date` is left out."""

    @classmethod
    def parse(cls, raw):
        head, _, body = raw.partition(b"\r\n\r\n")
        first, *lines = head.decode().split("\r\n")
        headers = {name.lower(): value for name, value in (x.split(": ", 1) for x in lines)}
        headers.pop("date", None)
        return cls(int(first.split()[1]), headers, body.decode())

    @property
    def json(self):
        return json.loads(self.text)


class Endpoint:
    """Something at `url` that the client can be pointed at."""

    def arguments(self, graph="market"):
        return ["--server", self.url, "--graph", graph]

    def client(self, *args, graph="market", token=None, env=None, **options):
        env = {**({"OMNIGRAPH_BEARER_TOKEN": token} if token else {}), **(env or {})}
        return run(*args, *self.arguments(graph), env=env, **options)


class Server(Endpoint):
    """`omnigraph serve`. Leaving the `with` block asserts that it was well and stops cleanly."""

    def __init__(self, *stores, flags=("--unauthenticated",), env=None, host="127.0.0.1", port=0,
                 program=BINARY, wrapper=()):
        require_network()
        command = [*wrapper, program, "serve", "--bind", f"{host}:{port}", *flags]
        for store in stores:
            command += ["--store", store]
        self._log = tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(command, env=environment(**(env or {})), text=True,
                                        stdout=subprocess.PIPE, stderr=self._log)
        line = self.process.stdout.readline()
        found = re.fullmatch(rf"listening on (http://{re.escape(host)}:([1-9]\d*))\n", line)
        assert found, (line, self.log())
        self.url, self.port = found[1], int(found[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            assert self.process.wait(60) == 0, self.log()
        finally:
            self.process.kill()
            self.process.stdout.close()
            self._log.close()

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def curl(self, path, token=None, body=None, headers=(), method=None, **query):
        """A GET, or a POST of `body`. A list in `query` repeats its parameter."""
        command = [*CURL, "--include", "--header", "Expect:"]
        for header in [*headers, *([f"Authorization: Bearer {token}"] if token else [])]:
            command += ["--header", header]
        if body is not None:
            command += ["--header", "Content-Type: application/json", "--data-binary", "@-"]
        command += ["--request", method] if method else []
        url = self.url + path + ("?&"["?" in path] + urlencode(query, doseq=True) if query else "")
        text = body if isinstance(body, str) else json.dumps(body)
        done = subprocess.run([*command, url], input=text.encode(), stdout=subprocess.PIPE,
                              check=True)
        return Answer.parse(done.stdout)

    def get(self, route, status=200, **options):
        """The JSON at a route of the graph `market`, with its status asserted."""
        answer = self.curl(GRAPH + route, **options)
        assert answer.status == status, (route, options, answer)
        assert answer.headers["content-type"] == "application/json"
        return answer.json

    def pages(self, **query):
        """Follows tokens and cursors until the feed is caught up."""
        pages = [self.get("/changes", start="beginning", **query)]
        while not (last := pages[-1]).get("caught_up"):
            position = {"cursor": last["cursor"]} if "cursor" in last else {
                "page_token": last["next_page_token"]}
            pages.append(self.get("/changes", **position, **query))
        return pages

    def connect(self, data=b""):
        """A socket that has sent `data`. Its small buffer makes a long answer wait for it."""
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        connection.settimeout(100)
        connection.connect(("127.0.0.1", self.port))
        connection.sendall(data)
        return connection

    def begin(self, route, method="GET"):
        head = f"{method} {GRAPH}{route} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"
        return self.connect(head.encode())

    def threads(self):
        return len(list(Path(f"/proc/{self.process.pid}/task").iterdir()))

    def peak_kib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    def sockets(self):
        return sum(path.is_socket() for path in Path(f"/proc/{self.process.pid}/fd").iterdir())


class Nginx(Endpoint):
    """Debian's nginx, which offers a server under the path prefix `/data`."""

    CONFIG = """daemon off; master_process off; pid pid; events {}
        http { access_log off; %s
               server { listen 127.0.0.1:%d; location /data/ { proxy_pass %s/; } } }"""

    def __init__(self, server):
        program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
        if not program:
            pytest.skip("nginx is not installed")
        self._folder = tempfile.TemporaryDirectory()
        folder = Path(self._folder.name)
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            port = placeholder.getsockname()[1]
        spools = "".join(f"{name}_temp_path .; "
                         for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(self.CONFIG % (spools, port, server.url))
        self.process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        self.url = f"http://127.0.0.1:{port}/data"
        wait_until((folder / "pid").exists)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self._folder.cleanup()


def rest_of(connection):
    """All that a socket receives until its peer closes it."""
    with connection, connection.makefile("rb") as stream:
        return stream.read()


Request = namedtuple("Request", "method path query headers body")


def in_turn(*replies):
    """For a Mock: gives each reply once, and then the last for ever."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def relayed(server, request):
    """For a Mock: the server's own reply to a request."""
    answer = server.curl(request.path, body=request.body.decode() or None, **request.query)
    return answer.status, answer.text, {name: value for name, value in answer.headers.items()
                                        if name.startswith("x-")}


class Mock(Endpoint):
    """A server that answers with `reply(request)`, and keeps the `requests`.

    A reply is (status, body) or (status, body, headers). None hangs up without a word.
    """

    def __init__(self, reply, certificate=None):
        require_network()
        requests = self.requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                target = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, target.path, parse_qs(target.query),
                                  self.headers, body)
                requests.append(request)
                if answer := reply(request):
                    self.answer(*answer)

            do_POST = do_CONNECT = do_GET

            def answer(self, status, body, headers=None):
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                usual = {"Content-Length": len(data), "Connection": "close"}
                for name, value in {**usual, **(headers or {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
