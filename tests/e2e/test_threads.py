"""Each path that has several threads, briefly. `make threads` runs it under ThreadSanitizer."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import GRAPH, Answer, Server, commits_in, rest_of
from support import Graph, json_lines, run, shop
from test_terminal import ERASE, Terminal

SCHEMA = """node Shop { name: String @key  rank: I32 @unique  text: String }
edge Supplies: Shop -> Shop @card(0..1) {}"""
# Several blocks of input, batches of a commit and buffers of output.
COUNT, TEXT = 3000, "x" * 1000


def lines(shift=0):
    return [*({"type": "Shop", "data": {"name": f"{n:04}", "rank": n + shift, "text": TEXT}}
              for n in range(COUNT)),
            *({"edge": "Supplies", "id": f"{n:04}", "from": f"{n:04}", "to": "0000"}
              for n in range(COUNT))]


@pytest.fixture
def store(tmp_path):
    graph = Graph(tmp_path, SCHEMA, "market.omni")
    graph.load(lines())
    return graph


def test_loads_and_their_output(store):
    store.load(lines(shift=1), mode="overwrite")
    with open(store.folder / "changes", "w") as out:
        store.run("commit", "changes", "HEAD", "--format", "jsonl", stdout=out)
    store.run("changes", "baseline", "--out", "all")
    assert len(json_lines((store.folder / "changes").read_text())) == COUNT
    assert len(json_lines((store.folder / "all").read_text())) == 2 * COUNT


def test_progress_beside_a_load(graph):
    terminal = Terminal(graph, "load --data - --mode merge")
    terminal.process.stdin.write(json.dumps(shop("inn")).encode())
    while ERASE.encode() not in terminal.shown:
        assert terminal.read()
    assert "loaded " in terminal.finish()


def test_faults_that_several_threads_find(store):
    def spoiled(rank):
        return [{**line, "data": {**line["data"], "rank": rank}} if n % 500 == 0 else line
                for n, line in enumerate(lines()[:COUNT])]

    assert "rank" in store.load(spoiled("first"), code=1)["error"]
    assert "unique" in store.load(spoiled(7), code=1)["error"]


@pytest.mark.parametrize("name", ["shops.csv", "shops.jsonl"])
def test_imports(tmp_path, name):
    for shift in (0, 1):
        rows = [{"name": f"s{n}", "rank": n + shift, "text": TEXT} for n in range(COUNT)]
        texts = map(json.dumps, rows) if name.endswith("l") else [
            "name,rank,text", *(",".join(map(str, row.values())) for row in rows)]
        (tmp_path / name).write_text("\n".join(texts))
        run("import", name, "--key", "name", cwd=tmp_path)
    assert len(Graph(tmp_path, schema=None).changes()) == COUNT


def test_a_server_with_many_requests_at_once(store):
    routes = ["/changes?start=beginning&limit=50", "/commits?limit=1", "/catalog", "/v1/fak/events",
              "/diff?from=HEAD~1&id=0001", "/commits/HEAD/changes?where=rank<3"]
    with Server(store.path) as server, ThreadPoolExecutor(8) as pool:
        cursor = server.get("/changes")["cursor"]
        polls = [server.begin(f"/changes?wait=60&cursor={cursor}") for _ in range(4)]
        baseline = pool.submit(server.curl, GRAPH + "/changes/baseline", body={"kind": ["node"]})
        answers = pool.map(server.get, routes * 3)
        commit = store.mutate('delete Supplies where @id = "0001"')["commit"]["graph_commit_id"]
        assert [commits_in(Answer.parse(rest_of(poll)).json) for poll in polls] == [[commit]] * 4
        assert all(answers) and len(json_lines(baseline.result().text)) == COUNT + 1
        assert server.client("commit", "changes", "HEAD~1", "--stat").stdout == store.run(
            "commit", "changes", "HEAD~1", "--stat").stdout


def test_imports_that_set_rows_aside_and_a_diff_of_files(tmp_path):
    for name, changed in (("one.csv", 0), ("two.csv", 100)):
        (tmp_path / name).write_text("id,v,text\n" + "".join(
            f"{n},{int(n < changed)},{TEXT[:60]}\n" for n in range(12000)))
    graph = Graph(tmp_path, schema=None)
    graph.run("import", "T=one.csv")
    graph.run("import", "T=two.csv")
    assert len(graph.changes()) == len(graph.json("diff", "one.csv", "two.csv")["changes"]) == 100
