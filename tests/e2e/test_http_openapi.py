"""The served OpenAPI description, held against real answers."""

import json

import jsonschema
import pytest
from servers import UNKNOWN_COMMIT, Server, ruins, town
from support import ROOT, json_lines

DOCUMENT = json.loads((ROOT / "lib" / "server" / "openapi.json").read_text())
ROUTES = list(DOCUMENT["paths"])
GUARDED = [route for route in ROUTES if route not in ("/healthz", "/openapi.json")]
REQUIRED = {"from": "HEAD~5", "source": "draft"}
TOKENS = {"OMNIGRAPH_SERVER_BEARER_TOKENS_JSON": '{"backup": "all", "nobody": "none"}'}


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return DOCUMENT["components"][section][name]


def operation(route, method=None):
    return DOCUMENT["paths"][route][method or next(iter(DOCUMENT["paths"][route]))]


def parameters(route):
    return [resolved(parameter) for parameter in operation(route).get("parameters", [])]


def validate(value, schema):
    validator = jsonschema.Draft202012Validator({**schema, "components": DOCUMENT["components"]})
    assert [(error.json_path, error.message) for error in validator.iter_errors(value)] == []


def call(server, route, status=200, token="all", graph="market", at="HEAD", **options):
    """Asks, and holds the answer to what the description says of that status."""
    if "get" not in DOCUMENT["paths"][route]:
        options.setdefault("body", {})
    for parameter in parameters(route):
        if parameter.get("required") and parameter["in"] == "query":
            options.setdefault(parameter["name"], REQUIRED[parameter["name"]])
    answer = server.curl(route.format(id=graph, commit=at), token=token, **options)
    assert answer.status == status, (route, options, answer)
    response = resolved(operation(route, "post" if "body" in options else "get")
                        ["responses"][str(status)])
    assert {name.lower() for name in response.get("headers", {})} <= set(answer.headers)
    media_type = answer.headers["content-type"].split(";")[0]
    values = json_lines(answer.text) if media_type == "application/x-ndjson" else [answer.json]
    for value in values:
        validate(value, response["content"][media_type]["schema"])
    return values[-1]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return town(tmp_path_factory.mktemp("town"))


def serving(graph):
    policy = graph.folder / "policy.json"
    policy.write_text('{"rules": [{"actors": ["backup"], "actions": ["read", "export"]}]}')
    return Server(f"market={graph.path}", flags=["--policy", policy], env=TOKENS)


@pytest.fixture(scope="module")
def server(store):
    with serving(store) as started:
        yield started


def test_the_served_description_is_the_checked_in_one(server):
    assert call(server, "/openapi.json", token=None) == DOCUMENT


def test_the_description_is_well_formed():
    text = json.dumps(DOCUMENT)
    for section in ("schemas", "parameters", "requestBodies", "responses"):
        for name in DOCUMENT["components"][section]:
            assert f'"#/components/{section}/{name}"' in text, f"{name} is unused"
    for schema in DOCUMENT["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    ids = [each["operationId"] for path in DOCUMENT["paths"].values() for each in path.values()]
    assert len(set(ids)) == len(ids)
    for route in ROUTES:
        named = {"{%s}" % p["name"] for p in parameters(route) if p["in"] == "path"}
        assert named == {part for part in route.split("/") if part.startswith("{")}
        assert all(resolved(r)["description"] for r in operation(route)["responses"].values())


def sample(server, store, route, name):
    """A good value for a parameter."""
    if name == "page_token":
        start = {"start": "beginning"} if route.endswith("{id}/changes") else {}
        return call(server, route, at=store.ids["week1"], limit=1, **start)["next_page_token"]
    if name == "cursor":
        return call(server, route, start="beginning", max_commits=1)["cursor"]
    return {
        "branch": "draft", "range": "HEAD~2..draft", "actor": "editor", "limit": 1, "counts": 1,
        "since": "1d" if route.endswith("/commits") else 2, "start": "beginning", "wait": 0,
        "kind": ["node", "edge"], "type": ["Shop", "Supplies"], "op": ["insert", "update"],
        "max_commits": 1, "commit": store.ids["week1"], "principal": "importer",
        "X-Fak-Principal": "importer", "until": "0s", "id": ["mill", "cafe"], "at": "HEAD",
        "where": "rating > 2", "property": ["rating", "price"], "ignore": ["Shop.opened"],
        "schema_changes": "all", "to": "draft", "target": "draft", **REQUIRED,
    }[name]


@pytest.mark.parametrize("route", ROUTES)
def test_each_parameter_is_taken_and_no_other(server, store, route):
    call(server, route)
    everywhere = {p["name"] for other in ROUTES for p in parameters(other) if p["in"] == "query"}
    here = {p["name"] for p in parameters(route) if p["in"] == "query"}
    for name in everywhere - here | {"colour"}:
        assert call(server, route, 400, **{name: "1"})["unknown_parameter"] == name
    for parameter in parameters(route):
        name, at = parameter["name"], store.ids["week1"]
        if parameter["in"] == "path":
            continue
        value = sample(server, store, route, name)
        validate(value, parameter["schema"])
        whole = route.endswith(("/baseline", "/diff", "/merge-base"))
        status = 403 if whole and "principal" in name.lower() else 200
        if parameter["in"] == "header":
            call(server, route, status, at=at, headers=[f"{name}: {value}"])
            continue
        call(server, route, status, at=at, **{name: value})
        if not isinstance(value, list):
            call(server, route, 400, at=at, **{name: [value, value]})
        if "default" in parameter["schema"]:
            stated = {name: parameter["schema"]["default"]}
            assert call(server, route, **stated) == call(server, route)


def test_each_body_key_is_taken(server, store):
    route = "/graphs/{id}/changes/baseline"
    schema = operation(route)["requestBody"]["content"]["application/json"]["schema"]
    body = {name: sample(server, store, route, name) for name in schema["properties"]}
    validate(body, schema)
    assert call(server, route, body=body)["baseline"]["snapshot_commit_id"] == store.ids["draft"]
    call(server, route, 413, body=" " * 65_537)


@pytest.mark.parametrize("route", [route for route in ROUTES if "/fak/" in route])
def test_the_journal_takes_its_position_in_a_body_too(server, route):
    schema = resolved(operation(route, "post")["requestBody"])["content"]["application/json"]
    validate({"since": 2}, schema["schema"])
    assert call(server, route, body={"since": 2}) == call(server, route, since=2)
    assert call(server, route, body="") == call(server, route, since="") == call(server, route)
    for bad in ({"since": -1}, {"since": "2"}, {"since": 1.5}, {"colour": []}, [2]):
        call(server, route, 400, body=bad)
    call(server, route, 400, body={"since": 2}, since=2)


@pytest.mark.parametrize("route", GUARDED)
def test_refusals_are_as_described(server, route):
    call(server, route, 401, token=None)
    call(server, route, 403, token="none")
    if "{id}" in route:
        call(server, route, 404, graph="nowhere")
    if "{commit}" in route:
        call(server, route, 404, at=UNKNOWN_COMMIT)


def test_renames_gaps_and_boundaries_are_as_described(tmp_path):
    graph = ruins(tmp_path)
    feed, commit = "/graphs/{id}/changes", "/graphs/{id}/commits/{commit}/changes"
    with serving(graph) as server:
        for name, status in [("root", 409), ("boundary", 409), ("reclaimed", 410)]:
            call(server, commit, status, at=graph.ids[name])
        assert call(server, commit, at=graph.ids["rename"])["renamed_types"]
        page = call(server, feed, start="after:" + graph.ids["kept"])
        assert page["blocks"][-1]["renamed_types"]
        call(server, feed, 409, cursor=page["cursor"])
        assert call(server, feed, cursor=page["cursor"],
                    schema_changes="all")["blocks"][0]["schema_changes"]
        assert call(server, feed, 410, start="beginning")["resume_commit_id"]
        assert call(server, feed, 400, cursor="x")["rejected_position"]
        call(server, "/graphs/{id}/changes/baseline", 410, body={"at": graph.ids["reclaimed"]})
        diff, since_kept = "/graphs/{id}/diff", {"from": graph.ids["kept"]}
        call(server, diff, 410, **{"from": graph.ids["reclaimed"]})
        call(server, diff, 409, **since_kept)
        assert call(server, diff, schema_changes="all", **since_kept)["schema_changes"]
        assert any(c.get("changes_schema") for c in call(server, "/graphs/{id}/commits")["commits"])
        graph.run("tag", "create", "release")
        for route in (feed, commit):
            assert call(server, route, 413, limit=8193)["resource_limit"]["limit"] == 8192
        assert call(server, "/v1/fak/changes", since=1)["gap"]
        assert call(server, "/v1/fak/events")["events"][-1]["kind"] == "tag"
