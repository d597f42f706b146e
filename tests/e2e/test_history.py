"""Commit names, the log, `diff`, `history`, blame, `commit revert` and dry runs."""

import datetime
import subprocess

import pytest
from browser import fetch
from outcomes import brief, clean, commit_ids, committed, fork, merge, rate, refused, rows
from servers import require_network
from support import MARKET, SCHEMA, apply_changes, shop, supplies

RENAMED = SCHEMA.replace("Shop", "Store").replace("node Store", 'node Store @rename_from("Shop")')
WIDER = SCHEMA.replace("opened: Date?", "opened: Date? owner: String?")


def log(graph, *flags):
    return [c["graph_commit_id"] for c in graph.json("commit", "list", *flags)["commits"]]


def moment(graph, commit, hours=0):
    zone = datetime.timezone(datetime.timedelta(hours=hours))
    micros = graph.json("commit", "show", commit)["created_at"]
    epoch = datetime.datetime.fromtimestamp(0, zone)
    return (epoch + datetime.timedelta(microseconds=micros)).isoformat(timespec="milliseconds")


def diff(graph, *args):
    return graph.json("diff", *args)["changes"]


def blame(graph, *args):
    return {line["property"]: (line["value"], line["cause"] and line["cause"]["graph_commit_id"])
            for line in graph.json("history", *args, "--blame")["properties"]}


def test_the_names_of_a_commit(market):
    second, first, root = log(market)
    fork(market, "team/side")
    sides = [rate(market, "mill", n, "--branch", "team/side") for n in (1, 2)]
    merged = committed(merge(market, "team/side"))
    for name, wanted in [
            (first.lower(), first), (first[-6:].lower(), first), (first[:16], first),
            ("HEAD~0", merged), ("main~3", root), ("team/side", sides[1]), ("HEAD^2", sides[1]),
            ("HEAD^2~1", sides[0]), (f"{merged[-8:]}~1~1", first), ("main@0s", merged),
            ("main@9999-01-01", merged), (f"main@{moment(market, first, 2)}", first),
            (f"main@{moment(market, sides[1])[:-6]}", second),
            (f"team/side@{moment(market, sides[0])}~1", second)]:
        assert market.head(name) == wanted, name
    assert rows(market, "--at", "HEAD~1", "--branch", "team/side")["mill"]["rating"] == 1
    for name in (first[-5:], "HEAD~4", "HEAD~1^2", "main@1d", "main@2001-01-01", "0" * 26):
        assert f"commit '{name}' not found" in refused(market, "commit", "show", name)
    for name in ("", "~1", "HEAD~x", "HEAD^3", "HEAD~-1", "main@", "main@soon", "HEAD~" + "9" * 30):
        refused(market, "commit", "show", name)
    assert "'team/side'" in refused(market, "commit", "show", "team/sied")


def test_an_ambiguous_name_lists_its_candidates(graph):
    prefixes = {}
    while len(same := prefixes.setdefault((commit := graph.load([]))[:6], [])) == 0:
        same.append(commit)
    error = refused(graph, "commit", "show", commit[:6])
    assert "ambiguous" in error and commit in error and same[0] in error


def test_the_log(market):
    second, first, root = log(market)
    fork(market, "side")
    side = rate(market, "mill", 1, "--branch", "side", "--as", "editor")
    merged = committed(merge(market, "side", "main", "-m", "Take the new rating"))
    assert log(market, "-n", 2) == [merged, second]
    assert log(market, "--actor", "importer", "-n", 1) == [second]
    assert log(market, "--since", moment(market, second)) == [merged, second]
    assert log(market, "--since", "1h") == [merged, second, first, root]
    assert log(market, "--range", "HEAD~2..HEAD") == [merged, side, second]
    assert log(market, "--range", "main..side") == []
    lines = market.run("commit", "list", "--oneline").stdout.splitlines()
    assert lines[0].startswith(merged) and lines[0].endswith("Take the new rating  +0 ~1 -0")
    assert "importer" in lines[1] and lines[1].endswith("+2 ~2 -2")
    assert len({line.index("+") for line in lines}) == 1


@pytest.mark.parametrize("command", [
    ["load", "--data", "-", "--mode", "merge"], ["mutate", "-e", 'insert Shop { name: "inn" }'],
    ["commit", "revert", "HEAD"], ["branch", "merge", "side"],
    ["schema", "apply", "--schema", "-"]])
def test_every_write_takes_a_message_and_a_precondition(market, command):
    if "side" in command:
        market.load([], "--branch", "side", "--from", "main")
    text = WIDER if "schema" in command else ""
    refused(market, *command, "--if-commit", market.head("main~1"), input=text, code=4)
    done = market.run(*command, "--if-commit", market.head(), "-m", "Because", input=text)
    assert done.stdout.splitlines()[-1].startswith(f"commit {market.head()}: +")
    newest, older = market.json("commit", "list", "-n", 2)["commits"]
    assert newest["message"] == "Because" and "message" not in older
    assert market.run("commit", "show", "HEAD").stdout.endswith("\nmessage: Because\n")


def test_if_source_pins_what_is_merged(market):
    fork(market, "side")
    checked, later = [rate(market, "mill", n, "--branch", "side") for n in (1, 2)]
    assert merge(market, "side", "main", "--if-source", checked, code=4)[
        "precondition_failure"] == {"expected": checked, "actual": later}
    assert merge(market, "side", "main", "--if-source", later)["outcome"] == "fast_forward"


def test_a_diff_leads_from_any_commit_to_any_other(market):
    fork(market, "side")
    market.load([shop("inn"), shop("mill")], "--branch", "side")
    market.mutate('delete Shop where name = "cafe"')
    states = {c: market.state("--at", c) for c in ("main~3", "main~2", "main", "side")}
    for a in states:
        for b in states:
            changes = diff(market, a, b)
            assert apply_changes(dict(states[a]), changes) == states[b]
            assert all(change.get("before") != change.get("after") for change in changes)
    assert list(market.json("diff", "HEAD~1..HEAD").items()) == [
        ("from", market.head("main~1")), ("to", market.head()),
        ("from_commit_id", market.head("main~1")), ("to_commit_id", market.head()),
        ("changes", market.changes())]
    assert brief(diff(market, "main...side")) == ["insert Shop inn", "update Shop mill"]
    assert diff(market, "side...main") == market.changes()


def test_a_diff_crosses_a_rename_and_not_a_boundary(market):
    market.apply_schema(RENAMED)
    market.mutate('delete Store where name = "mill"')
    assert brief(diff(market, "HEAD~2", "HEAD", "--type", "Shop")) == ["delete Store mill"]
    boundary = committed(market.apply_schema(RENAMED.replace("opened: Date?", "")))
    for ends in (["HEAD~2", "HEAD"], ["HEAD", "HEAD~1"]):
        refusal = market.json("diff", *ends, code=5)["change_diff_refusal"]
        assert (refusal["reason"], refusal["graph_commit_id"]) == ("schema_boundary", boundary)
    assert market.export("--at", "HEAD~3", "--id", "mill") == [
        {**shop("mill", opened="1998-04-01", rating=4), "id": "mill"}]


@pytest.mark.parametrize("command", [["commit", "changes", "HEAD"], ["diff", "HEAD~1", "HEAD"]])
def test_stat_exit_code_and_ignore(market, command):
    answer = market.json(*command, "--stat", "--op", "insert", "--op", "update")
    assert "changes" not in answer and answer["stat"] == [
        {"kind": kind, "type": name, "insert": 1, "update": 1, "delete": 0,
         "properties": [{"name": property, "updates": 1}]}
        for kind, name, property in [("node", "Shop", "rating"), ("edge", "Supplies", "price")]]
    assert "node Shop +1 ~1 -1 +~-" in " ".join(market.run(*command, "--stat").stdout.split())
    updates = [*command, "--op", "update", "--exit-code"]
    assert brief(market.json(*updates, "--ignore", "rating", code=7)["changes"]) == [
        "update Supplies flour"]
    market.run(*updates, "--ignore", "Shop.rating", "--ignore", "price")
    market.run(*updates, "--ignore", "Shop.rating", "--stat", code=7)
    assert len(market.json(*command, "--ignore", "rating")["changes"]) == 5
    for typo, right in [("ratng", "rating"), ("Shp.rating", "Shop"), ("Supplies.pric", "price")]:
        assert right in refused(market, *command, "--ignore", typo)


def test_ignore_keeps_an_update_that_touched_more(market):
    market.load([shop("mill", rating=1), supplies("mill", "cafe", "flour", price=9)])
    assert market.changes("HEAD", "--ignore", "rating", "--ignore", "price") == market.changes()


def test_the_history_of_an_entity(market):
    second, first, _ = log(market)
    again = market.load([shop("kiosk", rating=2)])
    dated = market.load([shop("kiosk", rating=2, opened="2026-01-01"), shop("other")])
    answer = market.json("history", "Shop", "kiosk")
    assert (commit_ids(answer), answer["complete"]) == ([dated, again, second, first], True)
    assert [[c["op"] for c in block["changes"]] for block in answer["blocks"]] == [
        ["update"], ["insert"], ["delete"], ["insert"]]
    assert commit_ids(market.json("history", "Shop", "kiosk", "--property", "rating")) == [
        again, second, first]
    assert "'Shop'" in refused(market, "history", "Shpo", "kiosk")
    assert "rating" in refused(market, "history", "Shop", "kiosk", "--property", "ratin")
    clean(market, 2)
    answer = market.json("history", "Shop", "kiosk")
    assert (commit_ids(answer), answer["complete"]) == ([dated, again], False)


def test_a_history_that_cleanup_took_whole_is_not_complete(market):
    clean(market, 0)
    for name in ("mill", "kiosk"):
        assert market.json("history", "Shop", name) == {"blocks": [], "complete": False}


def test_history_and_blame_go_on_across_renames_and_boundaries(market):
    second, first, _ = log(market)
    market.apply_schema(RENAMED.replace("opened: Date?", 'since: Date? @rename_from("opened")'))
    third = committed(market.mutate('update Store set { since: null } where name = "bakery"'))
    for name in ("Shop", "Store"):
        blocks = market.json("history", name, "bakery")["blocks"]
        assert [b["changes"][0]["type"]["name"] for b in blocks] == ["Store", "Shop", "Shop"]
    assert commit_ids(market.json("history", "Store", "bakery", "--property", "since")) == [
        third, first]
    assert blame(market, "Store", "bakery") == {
        "name": ("bakery", first), "rating": (4, second), "since": (None, third)}


def test_history_and_blame_look_through_merges(market):
    first = market.head("main~1")
    fork(market, "x", "y")
    rated = rate(market, "mill", 1, "--branch", "x", "--as", "editor")
    dated = market.load([shop("mill", rating=1, opened="2000-01-01")], "--branch", "x")
    merge(market, "x", "y")
    merged = committed(merge(market, "y", "main", "--delete-branch"))
    answer = market.json("history", "Shop", "mill")
    assert commit_ids(answer) == [merged, first] and "origin" not in answer["blocks"][1]
    assert answer["blocks"][0]["origin"] == market.json("commit", "changes", dated)["cause"]
    assert commit_ids(market.json("history", "Shop", "mill", "--branch", "x")) == [
        dated, rated, first]
    assert blame(market, "Shop", "mill") == {
        "name": ("mill", first), "opened": ("2000-01-01", dated), "rating": (1, rated)}
    [line] = market.run("history", "Shop", "mill", "--blame", "--property", "rating"
                        ).stdout.splitlines()
    assert line.split()[:2] == [rated, "editor"] and line.endswith("rating: 1")


def test_blame_never_guesses_past_a_cleanup(market):
    truth = blame(market, "Shop", "bakery")
    clean(market, 0)
    for name, found in blame(market, "Shop", "bakery").items():
        assert found in (truth[name], (truth[name][0], None))


def test_revert_undoes_a_commit_in_a_new_one(market):
    old, new, head = market.export("--at", "HEAD~1"), market.export(), market.head()
    assert market.json("commit", "revert", "HEAD")["commit"]["parent_commit_id"] == head
    assert market.export() == old
    market.run("commit", "revert", "HEAD")
    assert market.export() == new
    refused(market, "commit", "revert", "HEAD~4", code=5)


def test_revert_of_a_part_and_its_conflicts(market):
    week = market.head()
    fork(market, "side")
    head = rate(market, "bakery", 1)
    conflicts = market.json("commit", "revert", week, code=5)["merge_conflicts"]
    assert [conflict["entity_id"] for conflict in conflicts] == ["bakery"]
    assert "not found in Shop" in refused(market, "commit", "revert", week, "--id", "cafe", code=5)
    assert market.head() == head
    market.run("commit", "revert", week, "--op", "delete")
    assert brief(market.changes()) == ["insert Shop kiosk", "insert Supplies rolls"]
    market.run("commit", "revert", week, "--id", "bakery", "--branch", "side")
    assert brief(market.changes("side")) == ["update Shop bakery"]
    assert rows(market, "--branch", "side")["bakery"]["rating"] == 3


@pytest.mark.parametrize("command", [
    ["load", "--data", MARKET / "week-1.jsonl", "--mode", "overwrite"],
    ["branch", "merge", "side", "--delete-branch"], ["commit", "revert", "HEAD"]])
def test_a_dry_run_shows_what_the_real_one_does(market, command):
    market.load([shop("inn"), shop("mill")], "--branch", "side", "--from", "main")
    journal = market.run("journal", "list").stdout
    preview = market.json(*command, "--dry-run")
    assert preview["from"] == market.head() and preview["changes"]
    assert market.json(*command, "--dry-run", "--stat", "--exit-code", code=7)["stat"]
    assert market.run("journal", "list").stdout == journal
    market.run(*command)
    assert market.changes() == preview["changes"]


def test_a_dry_run_fails_as_the_real_one_would_and_makes_no_branch(market):
    load = ["load", "--data", MARKET / "week-1.jsonl", "--dry-run", "--mode"]
    refused(market, *load, "append", code=5)
    assert "delete node" in market.run(*load, "overwrite", "--max-deletes", 1, code=7).stdout
    market.run(*load, "merge", "--op", "delete", "--exit-code", "--branch", "new", "--from", "main")
    assert market.run("branch", "list").stdout == "main\n"
    market.load([shop("mill")], "--branch", "side", "--from", "main")
    rate(market, "mill", 1)
    assert merge(market, "side", "main", "--dry-run", code=5) == merge(market, "side", code=5)


def test_an_unknown_id_warns_whoever_typed_it_and_not_the_owner_of_a_server(market):
    assert "no such entity" in market.run("history", "Shop", "nobody").stderr
    require_network()
    with market.start("ui", "--no-open", text=True, stdout=subprocess.PIPE,
                      stderr=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert fetch(url + "entity?type=Shop&id=nobody").status == 404
        finally:
            server.terminate()
        assert server.communicate(timeout=60)[1] == ""
