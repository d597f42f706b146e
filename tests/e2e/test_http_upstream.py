"""The client against a mock that behaves as Omnigraph 0.10's server does, and as later ones
are documented to."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from servers import GRAPH, Mock
from support import BINARY, environment, json_lines, wait_until

SCHEMA = """node Boat { name: String @key  built: Date?  docked: DateTime?  draught: F32? }
edge Tows: Boat -> Boat { knots: F64? }
"""
# That server puts the key first, counts days and milliseconds, and widens an F32.
TUG = {"name": "tug", "built": 11_016, "docked": 86_400_500, "draught": 2.299999952316284}
TUG_AS_LOADED = {"name": "tug", "built": "2000-02-29", "docked": "1970-01-02T00:00:00.500Z",
                 "draught": 2.3}
TOWS = {"properties": {"knots": 6.0}, "endpoints": {"from": "tug", "to": "barge"}}
FILTERS = {"kind", "type", "op", "limit", "page_token"}


def commit_id(number):
    return f"01{number:024}"


def boat(name):
    return {"properties": {"name": name, "built": None, "docked": None, "draught": None}}


def insert(id, image):
    kind, name = ("edge", "Tows") if "endpoints" in image else ("node", "Boat")
    return {"kind": kind, "type": {"id": f"id-of-{name}", "name": name}, "id": id, "op": "insert",
            "after": image}


def refusal(status, message, code="bad_request"):
    return status, {"error": message, "code": code}


class Upstream:
    """Commits of inserts. A feed page holds two commits, and only `kept` onward can be read."""

    def __init__(self):
        self.kept = 1
        self.commits = [[], [insert("barge", boat("barge")), insert("tug", {"properties": TUG}),
                             insert("line", TOWS)]]

    def add(self, *names):
        self.commits += [[insert(name, boat(name))] for name in names]

    def block(self, number):
        cause = {"graph_commit_id": commit_id(number), "parent_commit_id": commit_id(number - 1),
                 "authored_branch": "main", "authored_at": number}
        return {"cause": cause, "changes": self.commits[number]}

    def record(self, number):
        return {"graph_commit_id": commit_id(number), "graph_branch": None,
                "graph_manifest_version": number + 1,
                "parent_commit_id": commit_id(number - 1) if number else None,
                "merged_parent_commit_id": None, "actor_id": None, "created_at": number}

    def snapshot(self):
        lines = []
        for change in sum(self.commits, []):
            image, key = change["after"], "edge" if change["kind"] == "edge" else "type"
            lines.append({key: change["type"]["name"], **image.get("endpoints", {}),
                          "data": {"id": change["id"], **image["properties"]}})
        return "".join(json.dumps(line) + "\n" for line in sorted(lines, key=list))

    def feed(self, query):
        head = len(self.commits) - 1
        start, = query.get("cursor") or query.get("start", ["now"])
        after = int({"now": head, "beginning": 0}.get(start, start.removeprefix("at-")))
        if after + 1 < self.kept:
            return 410, {"error": "change feed gap", "change_feed_gap": {
                "first_unreadable_commit_id": commit_id(after + 1)}}
        last = min(head, after + 2)
        return 200, {"blocks": [self.block(n) for n in range(after + 1, last + 1)],
                     "cursor": f"at-{last}", "caught_up": last == head}

    def __call__(self, request):
        route = request.path.removeprefix(GRAPH).split("/")[1:]
        head = len(self.commits) - 1
        if route[-1] == "changes":
            known = FILTERS | ({"branch", "start", "cursor"} if len(route) == 1 else set())
            for name in request.query.keys() - known:
                return refusal(400, f"unknown query parameter '{name}'")
        match route:
            case ["schema"]:
                return 200, {"schema_source": SCHEMA}
            case ["commits"]:
                return 200, {"commits": [self.record(n) for n in range(head, -1, -1)]}
            case ["commits", id]:
                return 200, self.record(int(id[2:]))
            case ["commits", id, "changes"]:
                return 200, self.block(int(id[2:]))
            case ["changes"]:
                return self.feed(request.query)
            case ["changes", "baseline"]:
                record = {"snapshot_commit_id": commit_id(head), "resume_cursor": f"at-{head}"}
                return 200, self.snapshot() + json.dumps({"baseline": record}) + "\n"
        return 404, ""


@pytest.fixture
def upstream():
    return Upstream()


@pytest.fixture
def mock(upstream):
    with Mock(upstream) as started:
        yield started


def test_reading_commands_pass_values_on_as_sent(upstream, mock, tmp_path):
    def text_of(*command):
        return json.dumps(json.loads(mock.client(*command, "--json").stdout))

    upstream.add("ferry", "yacht")
    assert text_of("commit", "show", commit_id(1)) == json.dumps(upstream.record(1))
    assert text_of("commit", "list").count("graph_commit_id") == 4
    assert text_of("commit", "changes", commit_id(1)) == json.dumps(upstream.block(1))
    assert text_of("changes", "poll", "--start", "beginning") == json.dumps(
        {"blocks": [upstream.block(n) for n in (1, 2, 3)], "cursor": "at-3", "caught_up": True})
    assert "at-3" in text_of("changes", "baseline", "--out", tmp_path / "snapshot")
    assert (tmp_path / "snapshot").read_text() == upstream.snapshot()


@pytest.mark.parametrize("start", ["baseline", "beginning"])
def test_a_handler_gets_values_as_load_would_read_them(mock, tmp_path, start):
    done = mock.client("changes", "consume", "--exec", "cat", "--cursor-file", tmp_path / "cursor",
                       "--start", start)
    images = {line["id"]: line["after"] for line in json_lines(done.stdout)}
    assert images == {"barge": boat("barge"), "tug": {"properties": TUG_AS_LOADED}, "line": TOWS}


def test_a_folder_and_a_replica_follow_it_through_a_gap(upstream, mock, tmp_path):
    def boats_after_a_run():
        for sink in (["--to-dir", "exports"], ["--to-sqlite", "replica.db"]):
            mock.client("changes", "consume", *sink, cwd=tmp_path)
        with closing(sqlite3.connect(tmp_path / "replica.db")) as database:
            database.row_factory = sqlite3.Row
            return {row["_id"]: dict(row) for row in database.execute("SELECT * FROM Boat")}

    assert boats_after_a_run()["tug"] == {"_id": "tug", **TUG_AS_LOADED}
    lines = json_lines((tmp_path / "exports" / "00000001-baseline.jsonl").read_text())
    assert {"type": "Boat", "id": "tug", "data": TUG_AS_LOADED} in lines
    upstream.add("ferry", "yacht", "skiff")
    assert len(boats_after_a_run()) == 5
    upstream.add("punt", "canoe")
    upstream.kept = 6
    assert len(boats_after_a_run()) == 7
    manifest = json.loads((tmp_path / "exports" / "manifest.json").read_text())
    assert [(file["name"], file["records"]) for file in manifest["files"]] == [
        ("00000003-baseline.jsonl", 8)]


@pytest.mark.parametrize("failing, saved", [(3, "at-2"), (4, "at-2"), (5, "at-4")])
def test_a_position_moves_a_terminal_page_at_a_time(upstream, mock, tmp_path, failing, saved):
    upstream.add("ferry", "yacht", "skiff", "punt")
    handler = f'[ "$OMNIGRAPH_COMMIT_ID" != {commit_id(failing)} ]'
    mock.client("changes", "consume", "--exec", handler, "--cursor-file", tmp_path / "cursor",
                "--start", "beginning", code=8)
    assert (tmp_path / "cursor").read_text().strip() == saved


def test_a_handler_is_never_given_a_cursor_beyond_its_block(upstream, mock, tmp_path):
    upstream.add("ferry", "yacht")
    done = mock.client("changes", "consume", "--exec", 'echo "$OMNIGRAPH_CURSOR"',
                       "--cursor-file", tmp_path / "cursor", "--start", "beginning")
    first, *later = done.stdout.splitlines()
    assert first not in ("at-2", "at-3") and later == ["at-2", "at-3"]


@pytest.mark.parametrize("command", [
    "changes poll --start beginning --max-commits 1",
    "changes poll --start beginning --principal editor",
    "changes consume --to-dir exports --start beginning --max-commits 1",
    f"commit changes {commit_id(1)} --principal editor",
    f"commit changes {commit_id(1)} --id tug",
    "changes poll --start beginning --where draught>2",
    "changes poll --start beginning --ignore draught",
    "changes poll --start beginning --schema-changes",
])
def test_a_flag_that_needs_more_than_it_offers_is_refused(mock, tmp_path, command):
    done = mock.client(*command.split(), cwd=tmp_path, code=1)
    assert done.stdout == "" and "does not offer" in done.stderr


@pytest.mark.parametrize("flags", [
    "-n 1", "--actor editor", "--since 1d", f"--range {commit_id(0)}..{commit_id(1)}",
    "--until 1d", "--type Tows", "--id tug", "--page-token t",
])
def test_a_narrowed_commit_list_is_never_silently_the_whole(upstream, mock, flags):
    """The mock ignores these parameters, which is the worst that a server could do with them."""
    upstream.add("ferry", "yacht")
    done = mock.client("commit", "list", *flags.split(), code=1)
    assert done.stdout == "" and "does not offer" in done.stderr
    assert [request.path for request in mock.requests] == [GRAPH + "/commits"]


@pytest.mark.parametrize("flags", [f"--at {commit_id(1)}", "--where built<2001-01-01", "--id tug"])
def test_a_narrowed_baseline_is_never_silently_the_whole(mock, tmp_path, flags):
    """The mock ignores these keys of the body too."""
    done = mock.client("changes", "baseline", "--out", tmp_path / "out", *flags.split(), code=1)
    assert "does not offer" in done.stderr and not (tmp_path / "out").exists()


def test_one_commit_is_narrowed_here_where_the_server_cannot(mock):
    done = mock.client("commit", "changes", commit_id(1), "--where", "draught > 2", "--json")
    assert [change["after"] for change in json.loads(done.stdout)["changes"]] == [
        {"properties": TUG_AS_LOADED}]


@pytest.mark.parametrize("version, warned", [("0.12", False), ("0.15", False), ("0.16", True),
                                             ("1.0", True), ("0.100", True), ("next", True)])
def test_the_contract_that_a_newer_server_names_is_sent_back(upstream, version, warned):
    def newer(request):
        named = {"Omnigraph-Http-Api": version}
        if request.headers["Omnigraph-Http-Api"] != version:
            return *refusal(400, "another contract", "api_contract_mismatch"), named
        return *upstream(request), named

    upstream.add("ferry", "yacht")
    with Mock(newer) as mock:
        done = mock.client("changes", "poll", "--start", "beginning", "--json")
    assert len(json.loads(done.stdout)["blocks"]) == 3
    first, *later = [request.headers["Omnigraph-Http-Api"] for request in mock.requests]
    assert (first, set(later)) == (None, {version})
    assert [version in line for line in done.stderr.splitlines()] == [True] * warned


def test_a_contract_that_never_fits_is_an_error():
    versions = iter(range(100))
    mismatch = refusal(400, "another contract", "api_contract_mismatch")
    with Mock(lambda _: (*mismatch, {"Omnigraph-Http-Api": f"0.{next(versions)}"})) as mock:
        assert "another contract" in mock.client("commit", "list", code=1).stderr
    assert len(mock.requests) == 2


def test_diffs_are_asked_for_as_a_newer_server_takes_them(upstream):
    ends = {"from_commit_id": commit_id(0), "to_commit_id": commit_id(1)}

    def newer(request):
        route = request.path.removeprefix(GRAPH)
        if route == "/branches":
            return 200, {"branches": ["draft", "main"]}
        for name in request.query.keys() - FILTERS - {"from", "to", "source", "target"}:
            return refusal(400, f"unknown query parameter '{name}'")
        return 200, {**ends, "base_commit_id": commit_id(0), "changes": upstream.commits[1]}

    for command, route, query in [
        ("diff a..b", "/diff", {"from": ["a"], "to": ["b"]}),
        ("branch diff draft", "/branches/diff", {"source": ["draft"], "target": ["main"]}),
    ]:
        with Mock(newer) as mock:
            body = json.loads(mock.client(*command.split(), "--json").stdout)
        assert body.items() >= {**ends, "changes": upstream.commits[1]}.items()
        assert (mock.requests[-1].path, mock.requests[-1].query) == (GRAPH + route, query)


def test_a_follower_does_without_long_polls(upstream, mock, tmp_path):
    command = [BINARY, "changes", "consume", "--exec", "cat", "--cursor-file", "cursor",
               "--start", "now", "--follow", *mock.arguments()]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(),
                          stdout=subprocess.PIPE) as follower:
        try:
            wait_until(lambda: any("wait" in request.query for request in mock.requests))
            upstream.add("ferry")
            assert json.loads(follower.stdout.readline())["id"] == "ferry"
        finally:
            follower.terminate()
    assert follower.returncode == 0
    wishes = [request.query.keys() & {"wait", "max_commits", "schema_changes"}
              for request in mock.requests]
    assert len(set().union(*wishes)) == sum(map(bool, wishes)) == 3, "each is refused once"
