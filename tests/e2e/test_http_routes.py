"""What each route answers: documents, pages, statuses, long polls and the journal."""

import json
import select
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest
from servers import (GRAPH, UNKNOWN_COMMIT, Answer, Server, as_printed, commits_in, rest_of, ruins,
                     town)
from support import Graph, run, shop

MIB = 1 << 20


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def server(store):
    with Server(store.path) as started:
        yield started


@pytest.fixture
def live(graph):
    """A server on the `graph` fixture, which the test may write to."""
    with Server(f"market={graph.path}") as started:
        yield started


def test_health_names_the_release_and_the_store_format(server):
    health = server.curl("/healthz").json
    assert list(health) == ["status", "version", "internal_schema_version"]
    assert health["status"] == "ok"
    assert health["version"] in run("version").stdout


@pytest.mark.parametrize("route, command", [
    ("/commits", "commit list"),
    ("/commits?branch=draft", "commit list --branch draft"),
    ("/commits?actor=importer&since=1d", "commit list --actor importer --since 1d"),
    ("/commits?range=HEAD~2..HEAD", "commit list --range HEAD~2..HEAD"),
    ("/commits/HEAD~1", "commit show HEAD~1"),
    ("/commits/HEAD?branch=draft", "commit show draft"),
    ("/branches", "branch list"),
    ("/schema", "schema show"),
    ("/commits/HEAD/changes", "commit changes HEAD"),
    ("/commits/HEAD~3/changes?limit=2", "commit changes HEAD~3 --limit 2 --one-page"),
    ("/commits/HEAD~3/changes?op=insert&op=delete&kind=node",
     "commit changes HEAD~3 --op insert --op delete --kind node"),
    ("/changes", "changes poll"),
    ("/changes?start=beginning&branch=draft", "changes poll --start beginning --branch draft"),
    ("/changes?start=after:HEAD~4&type=Supplies&type=Supplies",
     "changes poll --start after:HEAD~4 --type Supplies"),
    ("/changes?start=beginning&max_commits=2", "changes poll --start beginning --max-commits 2"),
    ("/v1/fak/events", "journal list"),
    ("/v1/fak/changes?since=2", "journal list --live --since 2"),
])
def test_a_route_answers_as_its_command_does(server, store, route, command):
    # Comparing the text holds the keys to their order too.
    assert json.dumps(as_printed(server.get(route))) == json.dumps(store.json(*command.split()))


@pytest.mark.parametrize("limit", [1, 2, 5, 7])
def test_pages_join_up_into_the_whole_feed(server, store, limit):
    blocks, inside = [], False
    for page in map(as_printed, server.pages(limit=limit)):
        assert list(page) in (["blocks", "next_page_token"], ["blocks", "cursor", "caught_up"])
        assert 0 < sum(len(block["changes"]) for block in page["blocks"]) <= limit
        if inside:
            rest = page["blocks"].pop(0)
            assert rest["cause"] == blocks[-1]["cause"] and rest["changes"]
            blocks[-1]["changes"] += rest["changes"]
        blocks += page["blocks"]
        inside = "next_page_token" in page
    assert blocks == store.json("changes", "poll", "--start", "beginning")["blocks"]


def test_a_commit_is_read_page_by_page(server, store):
    route = f"/commits/{store.ids['week1']}/changes"
    pages = [server.get(route, limit=2)]
    while token := pages[-1].get("next_page_token"):
        pages.append(server.get(route, limit=2, page_token=token))
    assert [len(page["changes"]) for page in pages] == [2, 2, 1]
    assert sum((page["changes"] for page in pages), []) == store.changes(store.ids["week1"])


def test_a_page_token_keeps_its_head_and_a_cursor_moves_on(graph, live):
    first = graph.load([shop("a"), shop("b")])
    token = live.get("/changes", start="beginning", limit=1)["next_page_token"]
    second = graph.load([shop("c")])
    page = live.get("/changes", page_token=token)
    assert commits_in(page) == [first]
    assert commits_in(live.get("/changes", cursor=page["cursor"])) == [second]


def test_pages_stop_at_128_commits_and_the_client_chains_them(graph, live):
    ids = [graph.load([shop(f"s{n}")]) for n in range(130)]
    pages = live.pages(kind="edge")
    assert [commits_in(page) for page in pages] == [ids[:128], ids[128:]]
    assert [page["caught_up"] for page in pages] == [False, True]
    assert len(live.get("/changes", start="beginning", max_commits=129)["blocks"]) == 128
    for flags in ([], ["--max-commits", "129"]):
        poll = ["changes", "poll", "--start", "beginning", *flags]
        assert live.client(*poll).stdout == graph.run(*poll).stdout


def test_pages_aim_at_4_mib_and_a_larger_change_travels_alone(tmp_path):
    graph = Graph(tmp_path, "node Shop { name: String @key  text: String }", "market.omni")
    sizes = dict.fromkeys("abcdefgh", MIB * 9 // 10) | {"f": 5 * MIB}
    graph.load([shop(name, text="x" * size) for name, size in sizes.items()])
    with Server(graph.path) as server:
        pages = ["".join(change["id"] for change in page["blocks"][0]["changes"])
                 for page in server.pages()]
        assert pages == ["abcd", "e", "f", "gh"]
        assert len(server.get("/commits/HEAD/changes")["changes"]) == 4
        assert json.loads(server.client("commit", "changes", "HEAD", "--json").stdout)[
            "changes"] == graph.changes()


@pytest.mark.parametrize("body, flags", [
    ({}, []),
    ({"branch": "draft", "kind": [], "type": [], "op": []}, ["--branch", "draft"]),
    ({"kind": ["edge"], "op": ["delete"]}, ["--kind", "edge", "--op", "delete"]),
    ({"type": ["Shop"]}, ["--type", "Shop"]),
])
def test_a_baseline_is_the_snapshot_and_then_its_record(server, store, tmp_path, body, flags):
    record = store.json("changes", "baseline", "--out", tmp_path / "local", *flags)
    answer = server.curl(GRAPH + "/changes/baseline", body=body)
    assert answer.headers["content-type"].split(";")[0] == "application/x-ndjson"
    last = json.dumps({"baseline": record}, separators=(",", ":"))
    assert answer.text == (tmp_path / "local").read_text() + last + "\n"


@pytest.mark.parametrize("route, status, words", [
    ("/changes?limit=0", 400, ""),
    ("/changes?limit=8193", 413, "8192"),
    ("/commits/HEAD/changes?limit=8193", 413, "8192"),
    *[(f"/changes?{name}={value}", 400, name)
      for name in ("limit", "wait", "max_commits") for value in ("", "-1", "1.5", "x")],
    ("/changes?max_commits=0", 400, ""),
    ("/changes?wait=61", 400, "60"),
    ("/changes?kind=vertex", 400, "vertex"),
    ("/changes?op=upsert", 400, "upsert"),
    ("/changes?type=Shops", 400, "'Shop'"),
    ("/changes?start=yesterday", 400, "yesterday"),
    ("/changes?start=", 400, ""),
    ("/changes?start=after:draft", 400, ""),
    ("/changes?cursor=", 400, "change cursor rejected:"),
    ("/changes?page_token=", 400, "change cursor rejected:"),
    ("/changes?start=now&cursor=a", 400, "at most one"),
    ("/changes?start=now&page_token=a", 400, "at most one"),
    ("/changes?cursor=a&page_token=a", 400, "at most one"),
    ("/changes?branch=main&branch=main", 400, "twice"),
    ("/changes?branch=nowhere", 404, "nowhere"),
    ("/commits?branch=nowhere", 404, "nowhere"),
    (f"/commits/{UNKNOWN_COMMIT}", 404, UNKNOWN_COMMIT),
    (f"/commits/{UNKNOWN_COMMIT}/changes", 404, UNKNOWN_COMMIT),
    ("/commits/HEAD/changes?cursor=a", 400, "cursor"),
    ("/v1/fak/events?since=999", 400, ""),
    ("/commits/HEAD/", 404, "route"),
    ("", 404, "route"),
])
def test_a_bad_request_gets_its_status(server, store, route, status, words):
    body = server.get(route, status)
    assert words in body["error"] and "status" not in body
    assert body["code"] == ("not_found" if status == 404 else "bad_request")
    assert str(store.folder) not in body["error"]


@pytest.mark.parametrize("body, status", [
    ({"branch": "nowhere"}, 404), ({"type": ["Shops"]}, 400), ({"kind": ["vertex"]}, 400),
    ({"kind": "node"}, 400), ({"branch": ["main"]}, 400), ({"op": [1]}, 400),
    ({"limit": []}, 400), ({"cursor": None}, 400), ([], 400), ("{", 400),
    ('{"branch": "main", "branch": "draft"}', 400), pytest.param("[" * 60_000, 400, id="deep"),
])
def test_a_bad_baseline_is_refused_before_it_streams(server, body, status):
    assert server.get("/changes/baseline", status, body=body)["error"]


def test_a_position_is_good_for_its_own_purpose_only(server):
    cursor = server.get("/changes")["cursor"]
    token = server.get("/changes", start="beginning", limit=1)["next_page_token"]
    commit_token = server.get("/commits/HEAD~4/changes", limit=1)["next_page_token"]
    for route, query in [
        ("/changes", {"cursor": token}),
        ("/changes", {"cursor": cursor[:-2]}),
        ("/changes", {"cursor": cursor, "branch": "draft"}),
        ("/changes", {"cursor": cursor, "principal": "editor"}),
        ("/changes", {"page_token": cursor}),
        ("/changes", {"page_token": commit_token}),
        ("/changes", {"page_token": token, "op": "insert"}),
        ("/commits/HEAD~4/changes", {"page_token": token}),
        ("/commits/HEAD~3/changes", {"page_token": commit_token}),
    ]:
        assert server.get(route, 400, **query)["error"].startswith("change cursor rejected:")
    assert server.get("/changes", cursor=f" {cursor}\n")["cursor"] == cursor


def test_gaps_and_refusals_have_the_local_bodies_less_status(tmp_path):
    graph = ruins(tmp_path)
    ids = graph.ids
    with Server(f"market={graph.path}") as server:
        for name, status, code in [("root", 409, 5), ("boundary", 409, 5), ("reclaimed", 410, 6)]:
            body = server.get(f"/commits/{ids[name]}/changes", status)
            assert {**body, "status": status} == graph.json("commit", "changes", ids[name],
                                                            code=code)
        gap = server.get("/changes", 410, start="beginning")["change_feed_gap"]
        assert gap["first_unreadable_commit_id"] == ids["reclaimed"]
        page = server.get("/changes", start="after:" + ids["kept"], wait=60)
        assert (commits_in(page), page["caught_up"]) == ([ids["before_rename"], ids["rename"]],
                                                         False)
        refusal = server.get("/changes", 409, cursor=page["cursor"], wait=60)
        assert refusal["change_diff_refusal"]["graph_commit_id"] == ids["boundary"]
        assert server.get("/v1/fak/changes", since=1)["gap"] is True
        assert "gap" not in server.get("/v1/fak/events")


@pytest.mark.parametrize("method, route, allowed", [
    ("POST", "/changes", "GET"), ("PUT", "/schema", "GET"), ("DELETE", "/branches", "GET"),
    ("GET", "/changes/baseline", "POST"),
])
def test_nothing_is_written_over_http(server, method, route, allowed):
    answer = server.curl(GRAPH + route, method=method)
    assert (answer.status, answer.headers["allow"]) == (405, allowed)


def test_a_long_poll_is_held_until_its_branch_has_a_commit(graph, live):
    graph.run("branch", "create", "draft")
    waiting = live.begin(f"/changes?wait=60&cursor={live.get('/changes')['cursor']}")
    graph.load([shop("elsewhere")], "--branch", "draft")
    assert select.select([waiting], [], [], 0.1)[0] == []
    commit = graph.load([shop("here")])
    page = Answer.parse(rest_of(waiting)).json
    assert (commits_in(page), page["caught_up"]) == ([commit], True)


def test_a_long_poll_ends_with_its_cursor_when_the_time_is_up(server):
    idle = server.get("/changes")
    assert server.get("/changes", cursor=idle["cursor"], wait=1) == idle


def test_a_long_poll_ends_when_its_branch_is_deleted(graph, live):
    graph.run("branch", "create", "draft")
    cursor = live.get("/changes", branch="draft")["cursor"]
    waiting = live.begin(f"/changes?wait=60&branch=draft&cursor={cursor}")
    graph.run("branch", "delete", "draft")
    assert Answer.parse(rest_of(waiting)).status == 404


def test_a_running_server_sees_new_types_and_branches(graph, live):
    live.get("/changes", 400, type="Stall")
    source = live.get("/schema")["schema_source"] + "node Stall { name: String @key }\n"
    graph.apply_schema(source)
    graph.run("branch", "create", "fix/prices")
    commit = graph.load([{"type": "Stall", "data": {"name": "a"}}], "--branch", "fix/prices")
    assert live.get("/schema") == {"schema_source": source}
    page = live.get(f"/commits/{quote('fix/prices', safe='')}/changes", type="Stall")
    assert (page["cause"]["graph_commit_id"], len(page["changes"])) == (commit, 1)


def test_the_journal_comes_a_thousand_events_at_a_time(graph, live):
    graph.run("branch", "create", "draft")
    total = 1002
    # Copies of one event stand in for a thousand commands. Listing does not check the chain.
    with closing(sqlite3.connect(graph.path)) as database, database:
        _, *event = database.execute("SELECT * FROM journal WHERE seq = 2").fetchone()
        database.executemany(f"INSERT INTO journal VALUES (NULL{', ?' * len(event)})",
                             [event] * (total - 2))
    for route in ("/v1/fak/events", "/v1/fak/changes"):
        first = live.curl(route).json
        assert first["cursor"] == len(first["events"]) == 1000
        rest = live.curl(route, since=first["cursor"]).json
        assert first["events"] + rest["events"] == graph.json("journal", "list")["events"]
        assert live.curl(route, since=rest["cursor"]).json == {"events": [], "cursor": total}


def test_each_store_has_an_id_and_its_own_cursors(store, graph):
    with Server(store.path, f"old town={graph.path}") as server:
        cursor = server.get("/changes")["cursor"]
        assert server.curl("/graphs/old%20town/changes", cursor=cursor).status == 400
        listed = server.client("commit", "list", "--json", graph="old town")
        assert json.loads(listed.stdout) == graph.json("commit", "list")
        assert server.curl("/graphs/graph/schema").status == 404
        assert server.curl("/v1/fak/events").status == 404


def test_a_server_that_cannot_start_says_why(store, server, tmp_path):
    for flags, code, words in [
        (["--bind", "127.0.0.1:0", "--store", tmp_path / "none.omni"], 1, "none.omni"),
        (["--bind", "127.0.0.1:0", "--store", f"market={store.path}"], 2, "market"),
        (["--bind", "127.0.0.1"], 2, "HOST:PORT"),
        (["--bind", "127.0.0.1:65536"], 2, "HOST:PORT"),
        (["--bind", f"127.0.0.1:{server.port}"], 1, "cannot listen"),
    ]:
        done = run("serve", "--unauthenticated", "--store", store.path, *flags, code=code)
        assert words in done.stderr and done.stdout == ""
    assert list(tmp_path.iterdir()) == []
