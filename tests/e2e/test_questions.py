"""Which commits, which entity, what is around it, and what a branch would bring."""

import json
import subprocess

import pytest
from outcomes import brief, commit_ids, fork, poll, rate, refused, rows
from servers import Server
from support import MARKET, Graph, json_lines, run, shop, supplies


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    """Two weeks and two ratings on main, a day apart, and a branch from before the last."""
    graph = Graph(tmp_path_factory.mktemp("dated"))
    graph.ids = [graph.load((MARKET / f"week-{day}.jsonl").read_text(), "--date", f"2026-03-0{day}",
                            mode="overwrite") for day in (1, 2)]
    graph.ids.append(rate(graph, "mill", 1, "--date", "2026-03-03"))
    fork(graph, "side")
    graph.ids.append(rate(graph, "cafe", 2, "--date", "2026-03-04"))
    rate(graph, "bakery", 5, "--branch", "side")
    return graph


@pytest.fixture(scope="module", params=["store", "server"])
def ask(dated, request):
    """Runs a command on that graph through --target, and returns its JSON."""
    def asker(*target):
        return lambda *args: json.loads(run(*args, *target, "--json").stdout)

    if request.param == "store":
        yield asker("--target", dated.path)
        return
    with Server(f"market={dated.path}") as server:
        yield asker("--target", *server.arguments()[1:])


def listed(answer):
    return [commit["graph_commit_id"] for commit in answer["commits"]]


@pytest.mark.parametrize("flags, numbers", [
    ("--type Supplies", [1, 0]), ("--id mill", [2, 0]), ("--type Shop --id cafe", [3, 1]),
    ("--type Supplies --id cafe", []), ("--id mill --id cafe -n 3", [3, 2, 1]),
    ("--since 2026-03-02 --until 2026-03-03", [2, 1])])
def test_the_commits_that_touched_something(dated, ask, flags, numbers):
    assert listed(ask("commit", "list", *flags.split())) == [dated.ids[n] for n in numbers]


def test_pages_of_commits(dated, ask):
    pages = [ask("commit", "list", "--limit", 2)]
    while token := pages[-1].get("next_page_token"):
        pages.append(ask("commit", "list", "--limit", 2, "--page-token", token))
    assert [len(page["commits"]) for page in pages] == [2, 2, 1]
    assert sum(map(listed, pages), []) == listed(ask("commit", "list"))
    assert {page["head_commit_id"] for page in pages} == {dated.head()}


def test_later_pages_answer_for_the_same_commits(market):
    head = market.head()
    commits = market.run("log", "--limit", 1).stdout.splitlines()[-1]
    whole = market.json("diff", "HEAD~1")["changes"]
    first = market.json("diff", "HEAD~1", "--limit", 4, "--one-page")
    rate(market, "mill", 1)
    page = market.json("log", "--page-token", commits.removeprefix("next_page_token: "))
    assert page["head_commit_id"] == head and len(page["commits"]) == 2
    rest = market.json("diff", "HEAD~1", "--limit", 4, "--page-token", first["next_page_token"])
    assert len(first["changes"]) == 4 and first["changes"] + rest["changes"] == whole
    assert rest["to_commit_id"] == head and "next_page_token" not in rest


def test_log_is_the_list_with_a_line_each(dated):
    assert dated.run("log").stdout == dated.run("commit", "list", "--oneline").stdout


def test_a_diff_s_sides_as_flags(dated, ask):
    answer = ask("diff", "--from", "HEAD~2", "--to", "HEAD~1")
    assert answer == ask("diff", "HEAD~2", "HEAD~1") == ask("diff", "HEAD~2", "--to", "HEAD~1")
    assert [answer[key] for key in ("from", "to", "from_commit_id", "to_commit_id")] == (
        dated.ids[1:3] * 2)
    assert brief(answer["changes"]) == ["update Shop mill"]


def test_what_a_branch_would_bring(dated, ask):
    assert ask("branch", "merge-base", "side")["base_commit_id"] == dated.ids[2]
    answer = ask("branch", "diff", "side")
    assert answer == {**ask("diff", "main...side"), "base_commit_id": dated.ids[2]}
    assert brief(answer["changes"]) == ["update Shop bakery"]
    assert brief(ask("branch", "diff", "main", "--into", "side")["changes"]) == ["update Shop cafe"]


def test_a_baseline_at_an_earlier_commit(dated, ask, tmp_path):
    answer = ask("changes", "baseline", "--at", "HEAD~2", "--out", tmp_path / "out")
    assert answer["snapshot_commit_id"] == dated.ids[1]
    assert json_lines((tmp_path / "out").read_text()) == dated.export("--at", "HEAD~2")
    assert commit_ids(poll(dated, "--cursor", answer["resume_cursor"])) == dated.ids[2:]


def test_the_history_of_the_one_entity_that_matches(dated):
    for flags in ([], ["--blame"]):
        assert dated.json("history", "Shop", "--where", "rating = 1", *flags) == dated.json(
            "history", "Shop", "mill", *flags)
    assert "'bakery', 'cafe'" in refused(dated, "history", "Shop", "--where", "rating > 1")
    assert "no Shop matches" in refused(dated, "history", "Shop", "--where", "rating = 3")
    refused(dated, "history", "Shop", code=2)
    refused(dated, "history", "Shop", "mill", "--where", "rating = 1", code=2)


def test_the_history_of_an_id_that_never_existed_warns(dated):
    done = dated.run("history", "Shop", "mlil")
    assert done.stderr.startswith("warning: ") and "mlil" in done.stderr
    assert dated.run("history", "Shop", "kiosk").stderr == ""


def test_around_a_node(graph):
    pairs = ["ab", "ca", "bc", "cd", "de", "aa"]
    graph.load([shop(name) for name in ["a:1", *"abcde"]] + [supplies(*p, p) for p in pairs])
    for depth, ids in enumerate(["a", "aa ab ca a b c", "aa ab bc ca cd a b c d"]):
        assert list(rows(graph, "--around", "Shop:a", "--depth", depth)) == ids.split()
    assert len(graph.export("--around", "Shop:e", "--depth", 2**64 - 1)) == 11
    assert list(rows(graph, "--around", "Shop:a:1")) == ["a:1"]
    assert list(rows(graph, "--around", "Shop:d", "--type", "Shop", "--where", 'name > "c"')) == [
        "d", "e"]
    graph.mutate('delete Shop where name = "a"')
    assert "'a'" in refused(graph, "export", "--around", "Shop:a")
    picture = graph.run("export", "--around", "Shop:a", "--at", "HEAD~1", "--format", "dot").stdout
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson"], input=picture.encode()))
    assert sorted(node["label"] for node in drawn["objects"]) == [f"Shop\\n{id}" for id in "abc"]
    assert len(drawn["edges"]) == 3
    for centre in ("a", "Shop", "Supplies:ab"):
        assert "TYPE:ID" in refused(graph, "export", "--around", centre)
    refused(graph, "export", "--depth", 2, code=2)


def test_a_command_that_only_reads_finds_the_store_in_its_folder(dated, tmp_path):
    for command in ("log", "export", "commit changes HEAD", "diff HEAD~1", "branch list",
                    "schema show", "journal verify", "snapshot", "changes poll"):
        assert run(*command.split(), cwd=dated.folder).stdout == dated.run(*command.split()).stdout
    assert "no store" in run("log", cwd=tmp_path, code=2).stderr
    run("log", cwd=dated.folder, env={"OMNIGRAPH_STORE": "missing.omni"}, code=1)
