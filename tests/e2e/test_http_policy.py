"""Tokens, the policy, and principals on every route."""

import json

import pytest
from servers import GRAPH, UNKNOWN_COMMIT, Server, as_printed, commits_in, town
from support import Graph, json_lines, run, shop

ONE, MANY, FILE = ("OMNIGRAPH_SERVER_BEARER_" + end for end in
                   ("TOKEN", "TOKENS_JSON", "TOKENS_FILE"))
RULES = [
    {"actors": ["backup"], "actions": ["read", "export"]},
    {"actors": ["archive"], "actions": ["export"], "branches": ["draft"]},
    {"actors": ["viewer"], "actions": ["read"], "graphs": ["market"], "branches": ["main"]},
    {"actors": ["editor"], "actions": ["read", "export"], "own_commits_only": True},
    {"actors": ["importer"], "actions": ["read"], "branches": ["main"], "own_commits_only": True},
    {"actors": ["importer"], "actions": ["read"], "graphs": ["other"]},
]
TOKEN = {actor: f"secret-of-{actor}"
         for actor in ("backup", "archive", "viewer", "editor", "importer", "nobody")}
READS = ["/commits", "/commits/HEAD", "/commits/HEAD/changes", "/changes", "/branches", "/schema",
         "/catalog", "/v1/fak/changes", "/v1/fak/events", "/diff?from=HEAD~1",
         "/branches/diff?source=main", "/branches/merge-base?source=main"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def server(store):
    other = Graph(store.folder, name="other.omni")
    policy = store.folder / "policy.json"
    policy.write_text(json.dumps({"rules": RULES}))
    with Server(store.path, other.path, flags=["--policy", policy],
                env={MANY: json.dumps(TOKEN)}) as started:
        yield started
        assert "secret" not in started.log()


def baseline_status(server, token, **options):
    return server.curl(GRAPH + "/changes/baseline", token, **{"body": {}, **options}).status


@pytest.mark.parametrize("flags", [[], ["--unauthenticated"]])
@pytest.mark.parametrize("variable", [ONE, MANY, FILE])
def test_with_tokens_and_no_policy_all_read_and_none_exports(store, tmp_path, variable, flags):
    (tmp_path / "tokens").write_text('{"editor": "secret"}\n')
    value = {ONE: "secret", MANY: '{"editor": "secret"}', FILE: tmp_path / "tokens"}[variable]
    with Server(store.path, flags=flags, env={variable: value}) as server:
        server.get("/commits", 401)
        assert server.get("/commits", token="secret") == store.json("commit", "list")
        refusal = server.get("/changes/baseline", 403, token="secret", body={})
        assert ("'default'" if variable == ONE else "'editor'") in refusal["error"]


@pytest.mark.parametrize("env, policy, words", [
    ({}, None, "--unauthenticated"),
    ({ONE: ""}, None, "--unauthenticated"),
    ({ONE: "  "}, None, "token"),
    ({FILE: "missing.json"}, None, "missing.json"),
    *[({MANY: text}, None, "token") for text in (
        '{"a": "secret"', '["secret"]', "{}", '{"a": ""}', '{"a": 7}', '{"": "secret"}',
        '{"a": "secret", "b": "secret"}', '{"a": "secret", "a": "secret2"}')],
    *[({ONE: "secret"}, policy, words) for policy, words in [
        ("", "policy"), ("{}", "rules"), ('{"rules": {}}', "rules"),
        ('{"rules": [], "rules": []}', "twice"),
        ('{"rules": [], "groups": {}}', "groups"),
        ('{"rules": [{"actors": ["a"]}]}', "actions"),
        ('{"rules": [{"actors": "a", "actions": ["read"]}]}', "actors"),
        ('{"rules": [{"actors": ["a"], "actions": ["write"]}]}', "write"),
        ('{"rules": [{"actors": ["a"], "actions": ["read"], "branch": ["main"]}]}', "branch"),
        ('{"rules": [{"actors": ["a"], "actions": ["read"], "graphs": null}]}', "graphs"),
        ('{"rules": [{"actors": [], "actions": [], "own_commits_only": 1}]}', "own_commits"),
    ]],
])
def test_a_doubtful_setting_stops_the_server_from_starting(store, tmp_path, env, policy, words):
    (tmp_path / "policy").write_text(policy or "")
    flags = [] if policy is None else ["--policy", tmp_path / "policy"]
    done = store.run("serve", "--bind", "127.0.0.1:0", *flags, env=env, code=1)
    assert done.stdout == "" and words in done.stderr and "secret" not in done.stderr


def test_a_policy_is_not_ignored_for_want_of_tokens(store, tmp_path):
    (tmp_path / "policy").write_text('{"rules": []}')
    done = store.run("serve", "--bind", "127.0.0.1:0", "--unauthenticated",
                     "--policy", tmp_path / "policy", code=1)
    assert "tokens" in done.stderr


@pytest.mark.parametrize("header", [
    "Authorization: Bearer", "Authorization: Bearer secret-of-backu",
    "Authorization: Bearer secret-of-backup2", "Authorization: Bearer SECRET-OF-BACKUP",
    "Authorization: Basic secret-of-backup", "Authorization: secret-of-backup",
    "X-Fak-Principal: backup",
])
def test_only_a_whole_bearer_token_is_let_in(server, header):
    for path in (GRAPH + "/commits", "/graphs/nowhere/commits"):
        answer = server.curl(path, headers=[header])
        assert (answer.status, answer.json["code"]) == (401, "unauthorized")
        assert "secret" not in answer.text.lower()


def test_headers_are_taken_as_they_are_sent(graph):
    commit = graph.load([shop("mill")], "--as", "50%41")
    with Server(f"market={graph.path}", env={ONE: "ab%41cd"}) as server:
        assert commit in server.client("commit", "list", token="ab%41cd").stdout
        server.get("/commits", 401, token="abAcd")
        server.get("/commits/HEAD", token="ab%41cd", headers=["X-Fak-Principal: 50%41"])


def test_health_and_the_description_need_no_token(server):
    assert [server.curl(path).status for path in ("/healthz", "/openapi.json")] == [200, 200]


@pytest.mark.parametrize("route", READS)
def test_reading_needs_a_rule_for_that_action_and_graph(server, route):
    server.get(route, token=TOKEN["viewer"])
    for actor in ("nobody", "archive"):
        assert server.get(route, 403, token=TOKEN[actor])["code"] == "forbidden"
    for graph in ("other", "nowhere"):
        assert server.curl(f"/graphs/{graph}{route}", TOKEN["viewer"]).status == 403


@pytest.mark.parametrize("actor, options, status", [
    ("backup", {}, 200),
    ("viewer", {}, 403),
    ("archive", {}, 403),
    ("archive", {"body": {"branch": "draft"}}, 200),
    ("editor", {}, 403),
    ("backup", {"principal": "backup"}, 403),
    ("backup", {"headers": ["X-Fak-Principal: editor"]}, 403),
])
def test_a_baseline_needs_export_and_no_principal(server, actor, options, status):
    assert baseline_status(server, TOKEN[actor], **options) == status


def test_a_rule_for_main_shows_nothing_of_another_branch(server, store):
    token = TOKEN["viewer"]
    assert server.get("/branches", token=token) == {"branches": ["main"]}
    for route in ("/commits", "/changes"):
        for branch in ("draft", " draft", "nowhere"):
            server.get(route, 403, token=token, branch=branch)
    server.get("/commits/HEAD/changes", 404, token=token, branch="draft")
    cursor = server.get("/changes", token=TOKEN["backup"], branch="draft")["cursor"]
    server.get("/changes", 400, token=token, cursor=cursor)
    for route in ("/v1/fak/events", "/v1/fak/changes", "/commits"):
        assert "draft" not in json.dumps(server.get(route, token=token))


@pytest.mark.parametrize("actor, hidden, route", [
    *[(*case, route) for case in [("viewer", "draft"), ("editor", "week2")] for route in (
        "/commits/{}", "/commits/{}/changes", "/commits/{}/changes?limit=0", "/catalog?commit={}")],
    # Another actor's commit shows as a parent anyway, but nothing names one on a hidden branch.
    *[("viewer", "draft", route) for route in (
        "/commits/{}~1", "/commits?range=main..{}", "/changes?start=after:{}", "/diff?from={}",
        "/diff?from=main&to={}", "/diff?from=main...{}", "/diff?from={}~1")],
])
def test_a_hidden_commit_is_like_one_that_does_not_exist(server, store, route, actor, hidden):
    def answer_for(commit):
        answer = server.curl(GRAPH + route.format(commit), TOKEN[actor])
        return answer.status, answer.headers, answer.text.replace(commit, "ID")
    assert answer_for(store.ids[hidden]) == answer_for(UNKNOWN_COMMIT)


@pytest.mark.parametrize("route", [
    "/commits/{}", "/commits/{}/changes", "/changes?start=after:{}", "/commits?range=main..{}",
    "/diff?from={}",
])
def test_no_answer_or_hint_gives_away_a_hidden_branch_or_its_head(server, store, route):
    def answer_for(name):
        return str(server.curl(GRAPH + route.format(name), TOKEN["viewer"]))
    assert store.ids["draft"] not in answer_for("draft")
    assert "draft" not in answer_for("draf")


@pytest.mark.parametrize("actor, narrowing", [
    ("editor", {}),
    ("editor", {"principal": "editor"}),
    ("backup", {"principal": "editor"}),
    ("backup", {"headers": ["X-Fak-Principal: editor"]}),
])
def test_a_principal_sees_its_own_commits_and_those_with_no_actor(server, store, actor, narrowing):
    ids, options = store.ids, {"token": TOKEN[actor], **narrowing}
    page = server.get("/changes", start="beginning", **options)
    assert commits_in(page) == [ids["anonymous"], ids["edit"]]
    assert as_printed(page) == store.json("changes", "poll", "--start", "beginning",
                                          "--principal", "editor")
    listed = [commit["graph_commit_id"] for commit in server.get("/commits", **options)["commits"]]
    assert listed == [ids["edit"], ids["anonymous"], ids["root"]]
    assert server.get("/commits", actor="importer", **options) == {"commits": []}
    newest, = server.get("/commits", limit=1, **options)["commits"]
    assert newest["graph_commit_id"] == ids["edit"]
    for route in ("/commits/{}", "/commits/{}/changes"):
        server.get(route.format(ids["edit"]), **options)
        assert ids["merge"] not in server.get(route.format("HEAD"), 404, **options)["error"]
    journal = store.json("journal", "list", "--principal", "editor")
    for route in ("/v1/fak/events", "/v1/fak/changes"):
        assert server.get(route, **options) == journal


@pytest.mark.parametrize("route", READS)
def test_a_principal_never_widens(server, route):
    token = TOKEN["editor"]
    server.get(route, 403, token=token, principal="importer")
    server.get(route, 403, token=token, headers=["X-Fak-Principal: importer"])
    server.get(route, 400, token=token, principal="")
    server.get(route, 400, token=token, principal="editor", headers=["X-Fak-Principal: importer"])


def test_a_position_from_a_wider_reader_opens_nothing(server, store):
    wide, own = {"token": TOKEN["backup"], "limit": 1}, {"token": TOKEN["editor"]}
    token = server.get("/changes", start="beginning", **wide)["next_page_token"]
    server.get("/changes", 400, page_token=token, **own)
    server.get("/changes", 400, cursor=server.get("/changes", **wide)["cursor"], **own)
    route = f"/commits/{store.ids['week1']}/changes"
    token = server.get(route, **wide)["next_page_token"]
    server.get(route, 404, page_token=token, **own)
    server.get(f"/commits/{store.ids['edit']}/changes", 400, page_token=token, **own)


def test_a_rule_for_one_graph_lends_nothing_to_another(server, store):
    token = TOKEN["importer"]
    assert store.ids["edit"] not in commits_in(server.get("/changes", token=token,
                                                          start="beginning"))
    assert server.curl("/graphs/other/changes", token, principal="editor").status == 200


@pytest.mark.parametrize("token, status", [(None, 401), ("wrong", 401), (TOKEN["viewer"], 403)])
def test_the_client_reports_a_refusal_and_leaves_its_file(server, tmp_path, token, status):
    out = tmp_path / "snapshot.jsonl"
    out.write_text("old\n")
    done = server.client("changes", "baseline", "--out", out, "--json", token=token, code=1)
    assert json.loads(done.stdout)["status"] == status
    assert ("OMNIGRAPH_BEARER_TOKEN" in done.stderr) == (status == 401)
    assert out.read_text() == "old\n"


def test_a_tenant_consumes_its_own_commits(server, tmp_path):
    consume = ["changes", "consume", "--exec", "cat", "--cursor-file", tmp_path / "cursor"]
    server.client(*consume, token=TOKEN["editor"], code=1)
    done = server.client(*consume, "--start", "after:HEAD~2", token=TOKEN["editor"])
    assert [line["id"] for line in json_lines(done.stdout)] == ["deli"]
    assert server.client(*consume, token=TOKEN["editor"]).stdout == ""


def test_a_token_never_shows_in_the_client_s_errors(server):
    done = run("commit", "list", *server.arguments(), code=1,
               env={"OMNIGRAPH_BEARER_TOKEN": "secret\r\nX-Fak-Principal: editor"})
    assert "control character" in done.stderr and "secret" not in done.stderr
