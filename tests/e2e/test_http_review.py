"""Filters, diffs, tags, earlier baselines and pages of commits over HTTP, and under a policy."""

import base64
import hashlib
import json
import shlex

import pytest
from servers import GRAPH, Server, commits_in, town
from support import SCHEMA, Graph, json_lines, shop

RULES = [
    {"actors": ["backup"], "actions": ["read", "export"]},
    {"actors": ["viewer"], "actions": ["read", "export"], "branches": ["main"]},
    {"actors": ["drafter"], "actions": ["read"], "branches": ["draft"]},
    {"actors": ["editor"], "actions": ["read"], "own_commits_only": True},
]
ALL, VIEWER, DRAFTER, EDITOR = ({"token": rule["actors"][0]} for rule in RULES)
DIFFS = ["/diff?from=main&to=draft", "/branches/diff?source=draft",
         "/branches/merge-base?source=draft"]


def serving(graph):
    policy = graph.folder / "policy.json"
    policy.write_text(json.dumps({"rules": RULES}))
    tokens = json.dumps({rule["actors"][0]: rule["actors"][0] for rule in RULES})
    return Server(f"market={graph.path}", flags=["--policy", policy],
                  env={"OMNIGRAPH_SERVER_BEARER_TOKENS_JSON": tokens})


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    graph = town(tmp_path_factory.mktemp("town"))
    graph.run("tag", "create", "spring", graph.ids["week1"])
    graph.run("tag", "create", "unreleased", "draft")
    return graph


@pytest.fixture(scope="module")
def server(store):
    with serving(store) as started:
        yield started


@pytest.mark.parametrize("command, code", [
    ("""commit changes {week2} --where 'rating >= 4 and not name = "a&b=c"' --json""", 0),
    ("commit changes {week2} --id bakery --id cakes --limit 1", 0),
    ("commit changes {week2} --property price --format csv", 0),
    ("commit changes {week2} --ignore Shop.rating --stat", 0),
    ("commit changes {week2} --where 'ratin > 1' --json", 1),
    ("commit changes spring --json", 0),
    ("changes poll --start after:spring --where 'rating > 1' --ignore opened --limit 1 --json", 0),
    ("changes baseline --out {out} --at spring --where 'rating > 1' --property rating --json", 0),
    ("changes baseline --out {out} --at draft --json", 3),
    ("diff spring", 0),
    ("diff spring..HEAD~1 --kind node --json", 0),
    ("diff --from spring --to HEAD --branch draft --where 'rating is null' --limit 1 --json", 0),
    ("diff spring...draft --format jsonl", 0),
    ("diff spring nowhere --json", 1),
    ("branch diff draft --json", 0),
    ("branch diff main --into draft --stat", 0),
    ("branch merge-base draft --json", 0),
    ("branch merge-base nowhere --json", 1),
    ("commit list --type Supplies --until 0s --json", 0),
    ("commit list --id deli --id mill", 0),
    ("commit list --limit 2 --range spring..draft --json", 0),
])
def test_the_client_prints_what_the_store_does(server, store, tmp_path, command, code):
    out = tmp_path / "out"
    words = shlex.split(command.format(out=out, **store.ids))
    local = store.run(*words, code=code).stdout, out.exists() and out.read_text()
    out.unlink(missing_ok=True)
    remote = server.client(*words, code=code, **ALL).stdout, out.exists() and out.read_text()
    assert remote == local and local[0]


def pages(server, route, **options):
    found = [server.get(route, **options)]
    while token := found[-1].get("next_page_token"):
        found.append(server.get(route, page_token=token, **options))
    return found


def test_pages_keep_the_commits_of_the_first(market):
    with serving(market) as server:
        listed, changed = market.json("commit", "list"), market.json("diff", "HEAD~2")
        for route, key, whole in [("/commits", "commits", listed),
                                  ("/diff?from=HEAD~2", "changes", changed)]:
            market.run("branch", "create", key)
            first = server.get(route, limit=2, branch=key, **ALL)
            market.load([shop("later")], "--branch", key)
            rest = server.get(route, page_token=first["next_page_token"], branch=key, **ALL)
            assert first[key] + rest[key] == whole[key] and "next_page_token" not in rest


@pytest.mark.parametrize("route", DIFFS)
def test_a_diff_needs_both_sides_and_no_principal(server, route):
    server.get(route, **ALL)
    server.get(route, 404 if route.startswith("/diff") else 403, **VIEWER)
    server.get(route.replace("draft", "main"), **VIEWER)
    assert "principal" in server.get(route, 403, **EDITOR)["error"]
    server.get(route, 403, principal="backup", **ALL)
    if not route.startswith("/diff"):
        server.get(route, 403, **DRAFTER)
        server.get(route.replace("draft", "nowhere"), 403, **VIEWER)
        server.get(route.replace("draft", "spring"), 404, **ALL)


def test_a_restricted_actor_pages_through_what_it_may_read(server, store):
    for route, key in [("/diff?from=spring", "changes"), ("/diff?from=spring...main", "changes"),
                       ("/commits?range=spring..main", "commits")]:
        paged = sum((page[key] for page in pages(server, route, limit=1, **VIEWER)), [])
        assert paged == server.get(route, **VIEWER)[key] and len(paged) > 2


def rewritten(token, old, new):
    """A token has a checksum and no secret, so any client can make this one."""
    payload = base64.urlsafe_b64decode(token.removeprefix("og1_") + "==")[:-8]
    assert old.encode() in payload
    payload = payload.replace(old.encode(), new.encode())
    sealed = base64.urlsafe_b64encode(payload + hashlib.sha256(payload).digest()[:8])
    return "og1_" + sealed.decode().rstrip("=")


@pytest.mark.parametrize("route", ["/diff?from=spring", "/diff?from=spring...main",
                                   "/commits?range=spring..main"])
@pytest.mark.parametrize("side", ["week1", "merge"])
def test_a_token_opens_no_hidden_commit(server, store, route, side):
    token = server.get(route, limit=1, **VIEWER)["next_page_token"]
    token = rewritten(token, store.ids[side], store.ids["draft"])
    server.get(route, page_token=token, **ALL)
    assert server.get(route, 400, page_token=token, **VIEWER)["rejected_position"]


def test_a_tag_on_a_hidden_commit_is_like_no_tag(server, store):
    def answers(name):
        asked = [server.curl(GRAPH + route.format(name), **VIEWER) for route in (
            "/commits/{}", "/diff?from={}", "/changes?start=after:{}", "/commits?range={}..main")]
        asked.append(server.curl(GRAPH + "/changes/baseline", body={"at": name}, **VIEWER))
        return [(answer.status, str(answer).replace(name, "NAME")) for answer in asked]

    assert answers("unreleased") == answers("unheard-of")
    assert {status for status, _ in answers("spring")} == {200}
    assert "unreleased" not in json.dumps(server.get("/v1/fak/events", **VIEWER))


def test_a_hidden_branch_s_schema_lends_no_name(market):
    market.run("branch", "create", "draft")
    market.apply_schema(SCHEMA.replace("opened:", "bribe: I32?  opened:")
                        + "node Secret { name: String @key }", "--branch", "draft")
    with serving(market) as server:
        for route in ("/changes", "/commits/HEAD/changes", "/diff?from=HEAD~1", "/commits"):
            server.get(route, type="Secret", **ALL)
            server.get(route, 400, type="Secret", **VIEWER)
            assert "Secret'" not in server.get(route, 400, type="Secrets", **VIEWER)["error"]
        server.get("/changes", 400, where="bribe > 1", **VIEWER)
        server.get("/changes/baseline", 400, body={"ignore": ["bribe"]}, **VIEWER)
        for route in ("/schema", "/catalog"):
            assert "Secret" not in server.get(route, **VIEWER)["schema_source"]
            assert "Secret" in server.get(route, **DRAFTER)["schema_source"]


def test_an_earlier_baseline_s_cursor_goes_on_with_the_same_filters(server, store):
    scope = {"where": "rating > 1", "property": ["rating"]}
    answer = server.curl(GRAPH + "/changes/baseline", body={"at": "spring", **scope}, **ALL)
    *lines, last = json_lines(answer.text)
    assert lines == store.export("--at", "spring", "--where", "rating > 1") and lines
    cursor = last["baseline"]["resume_cursor"]
    page = server.get("/changes", cursor=cursor, **scope, **ALL)
    assert commits_in(page)[0] == store.ids["week2"]
    server.get("/changes", 400, cursor=cursor, **ALL)


def test_a_page_of_live_events_ends_before_each_hole(tmp_path):
    graph = Graph(tmp_path)
    graph.run("branch", "create", "early")
    for name in "abcd":
        graph.load([shop(name)])
    graph.run("branch", "delete", "early")
    graph.run("cleanup", "--keep", 1, "--confirm")
    with serving(graph) as server:
        first = server.get("/v1/fak/changes", **ALL)
        second = server.get("/v1/fak/changes", since=first["cursor"], **ALL)
    assert ([event["seq"] for event in first["events"]], "gap" in first) == ([1, 2], False)
    assert ([event["seq"] for event in second["events"]], second["gap"]) == ([6, 7, 8], True)


def test_a_revocation_reaches_every_principal_without_its_actor(market):
    for name in ("draft", "other"):
        market.run("branch", "create", name, "--as", "ops")
        market.run("branch", "delete", name, "--as", "ops")
    market.run("cleanup", "--keep", 0, "--confirm", "--as", "ops")

    def revocations(**options):
        events = server.get("/v1/fak/changes", since=3, **options)["events"]
        return [(e["branch"], e.get("actor_id")) for e in events if e["kind"] == "revocation"]

    with serving(market) as server:
        assert revocations(**ALL) == [("draft", "ops"), ("other", "ops"), (None, "ops")]
        assert revocations(**EDITOR) == [("draft", None), ("other", None), (None, None)]
        assert revocations(principal="alice", **DRAFTER) == [("draft", None), (None, None)]


def test_a_list_by_id_tells_nothing_of_a_hidden_branch(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key }")
    graph.run("branch", "create", "draft")
    for query in ('insert A { k: "acme" }', 'delete A where k = "acme"', 'insert A { k: "b" }',
                  'insert A { k: "c" }'):
        graph.mutate(query, "--branch", "draft")
    graph.run("cleanup", "--keep", 1, "--confirm")
    with serving(graph) as server:
        hidden, unknown = (server.get("/commits", id=id, **VIEWER) for id in ("acme", "x"))
        assert hidden == unknown
        assert server.get("/commits", id="acme", branch="draft", **ALL)["complete"] is False


def test_a_range_off_the_granted_branches_is_listed_without_its_ends(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key }")
    graph.run("branch", "create", "draft")
    graph.mutate('insert A { k: "a" }', "--branch", "draft")
    graph.mutate('insert A { k: "b" }')
    graph.run("branch", "merge", "draft")
    with serving(graph) as server:
        page = server.get("/commits", range="HEAD^2..HEAD", limit=1, **VIEWER)
    assert list(page) == ["commits"] and len(page["commits"]) == 1


def test_a_merge_without_an_actor_shows_no_principal_another_s_changes(market):
    market.run("branch", "create", "side")
    market.load([shop("secret")], "--branch", "side", "--as", "ops")
    market.load([shop("mine")], "--as", "editor")
    market.run("branch", "merge", "side")
    merge = market.head()
    with serving(market) as server:
        for route in (f"/commits/{merge}", f"/commits/{merge}/changes"):
            server.get(route, 404, **EDITOR)
            server.get(route, principal="ops", **ALL)
        for route in ("/commits", "/changes?start=beginning"):
            assert f'"graph_commit_id": "{merge}"' not in json.dumps(server.get(route, **EDITOR))
