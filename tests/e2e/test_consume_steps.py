"""Schema steps on their way to a handler and a folder, from a store and from a server."""

import json

import pytest
from servers import Server
from sinks import Folder, Handler, add_shops
from support import Graph, json_lines, shop

KEEP_STEPS = ('[ -z "${OMNIGRAPH_SCHEMA_CHANGES+set}" ] ||'
              ' cp "$OMNIGRAPH_SCHEMA_CHANGES" steps.$OMNIGRAPH_COMMIT_ID; ' + Handler.record)


def schema(properties, name="Shop"):
    return f"node {name} {{ name: String @key {properties} }} node Fair {{ town: String? }}"


def history(folder, note=""):
    graph = Graph(folder, schema("a: I32? b: Bool?", f"Shop {note}"))
    graph.load([shop("mill", a=5, b=True)])
    return graph


def evolve(graph, note=""):
    """Returns the commits: changes, steps, steps and changes at once, and changes."""
    commits = add_shops(graph, "inn")
    graph.apply_schema(schema('"Nº a": String? @rename_from("a")', f"Shop {note}"))
    commits.append(graph.head())
    graph.run("branch", "create", "work")
    graph.apply_schema(schema('"Nº a": String? geo: Json?', f"Shop {note}"), "--branch", "work")
    graph.load([shop("inn", geo={"lon": 2.0, "lat": [1]})], "--branch", "work")
    graph.load([{"type": "Fair", "id": "may", "data": {}}])
    commits.append(graph.head())
    graph.run("branch", "merge", "work")
    return [*commits, graph.head(), *add_shops(graph, "forge")]


def steps_of(graph, commit):
    return graph.json("commit", "changes", commit, "--schema-changes").get("schema_changes")


@pytest.fixture(params=["local", "server"])
def consume(request):
    def from_server(sink, *flags, **options):
        with Server(f"market={sink.graph.path}") as server:
            return sink.run(*flags, *server.arguments(), **options)

    return from_server if request.param == "server" else Handler.run


ASKING = pytest.mark.parametrize("note, flags", [("", ["--schema-changes"]), ("@evolving", [])],
                                 ids=["flag", "evolving"])


@ASKING
def test_a_handler_gets_a_file_of_steps_with_their_block(tmp_path, consume, note, flags):
    graph = history(tmp_path, note)
    handler = Handler(graph).running(KEEP_STEPS)
    handler.consume("--start", "now")
    commits = evolve(graph, note)
    assert consume(handler, *flags, env={"OMNIGRAPH_SCHEMA_CHANGES": "stale"}).stderr == ""
    assert handler.commits() == commits
    kept = {path.suffix[1:]: json.loads(path.read_text()) for path in tmp_path.glob("steps.*")}
    assert kept == {commit: steps_of(graph, commit) for commit in commits[1::2]}
    assert [step["kind"] for step in kept[commits[1]]] == [
        "drop_property", "rename_property", "change_property_type"]
    only_steps, both = handler.events()[1::2]
    assert only_steps.text == ""
    assert [line["after"]["properties"] for line in json_lines(both.text)] == [
        {"name": "inn", "Nº a": None, "geo": {"lat": [1], "lon": 2}}]
    assert list(tmp_path.glob("*schema-changes*")) == []


@ASKING
@pytest.mark.parametrize("format", ["jsonl", "rows"])
def test_a_block_with_steps_begins_a_file(tmp_path, consume, note, flags, format):
    graph = history(tmp_path, note)
    folder = Folder(graph)
    folder.consume("--format", format)
    commits = evolve(graph, note)
    assert consume(folder, *flags).stderr == ""
    files = folder.manifest()["files"][1:]
    assert [(entry["commit_id"], entry.get("schema_changes")) for entry in files] == [
        (commits[0], None), (commits[2], steps_of(graph, commits[1])),
        (commits[4], steps_of(graph, commits[3]))]
    lines = [folder.lines(entry) for entry in files]
    assert [[line.get("id", line.get("_id")) for line in file] for file in lines] == [
        ["inn"], ["may"], ["inn", "forge"]]
    row = lines[2][0] if format == "rows" else lines[2][0]["after"]["properties"]
    assert (row["Nº a"], row["geo"]) == (None, {"lat": [1], "lon": 2})


def test_steps_with_no_changes_after_them_get_an_empty_file(tmp_path, consume):
    graph = history(tmp_path)
    folder = Folder(graph)
    folder.consume()
    graph.apply_schema(schema("a: I32? b: Bool?", 'Stall @rename_from("Shop")'))
    consume(folder, "--schema-changes")
    last = folder.manifest()["files"][-1]
    assert (folder.lines(last), last["schema_changes"]) == ([], steps_of(graph, "HEAD"))


def test_a_stuck_handler_adds_the_flag_and_gets_failed_steps_again(tmp_path, consume):
    graph = history(tmp_path)
    handler = Handler(graph)
    handler.consume("--start", "now")
    commits = evolve(graph)
    assert "--schema-changes" in consume(handler, code=5).stderr
    consume(Handler(graph).running("false"), "--schema-changes", code=8)
    consume(handler.running(KEEP_STEPS), "--schema-changes")
    assert handler.commits() == commits and (tmp_path / f"steps.{commits[1]}").exists()


@pytest.mark.parametrize("flags", [[], ["--schema-changes"]], ids=["no flag", "flag"])
def test_the_steps_of_another_type_call_no_handler(tmp_path, consume, flags):
    graph = history(tmp_path, "@evolving")
    handler = Handler(graph)
    handler.consume("--start", "now", "--type", "Fair")
    commits = evolve(graph, "@evolving")
    consume(handler, "--type", "Fair", *flags)
    assert handler.commits() == [commits[2]]


def test_a_kafka_key_is_the_same_in_a_baseline_and_after_a_rename(tmp_path, consume):
    graph = Graph(tmp_path, "node A { n: I32 } edge A: A -> A { n: I32 }")
    handler, flags = Handler(graph), ("--format", "debezium", "--schema-changes")

    def keys_after(name, n, *more):
        graph.load([{"type": name, "id": "x", "data": {"n": n}},
                    {"edge": "A", "id": "x", "from": "x", "to": "x", "data": {"n": n}}])
        consume(handler, *flags, *more)
        return {line.split("\t")[0] for line in handler.events()[-1].text.splitlines()}

    keys = keys_after("A", 1)
    assert len(keys) == 2 and '{"type":"A","id":"x"}' in keys
    graph.apply_schema('node B @rename_from("A") { n: I32 } edge A: B -> B { n: I32 }')
    assert keys_after("B", 2) == keys == keys_after("B", 3, "--rebaseline")
