"""`commit changes`: the shape of a change, its order, filters and pages."""

import json
import re
from urllib.parse import quote

import pytest
from outcomes import brief, committed, fork, merge, poll, rate, refused
from support import SCHEMA, Graph, shop, supplies

WEEK_2 = ["update Shop bakery", "insert Shop cafe", "delete Shop kiosk",
          "insert Supplies cakes", "update Supplies flour", "delete Supplies rolls"]


def test_the_json_document(market):
    text = market.run("commit", "changes", "HEAD", "--json").stdout
    answer, commit = json.loads(text), market.json("commit", "show", "HEAD")
    assert text == json.dumps(answer, indent=2) + "\n"
    assert list(answer) == ["cause", "changes"]
    assert list(answer["cause"].items()) == [
        ("graph_commit_id", commit["graph_commit_id"]), ("parent_commit_id", market.head("main~1")),
        ("authored_branch", "main"), ("actor_id", "importer"),
        ("authored_at", commit["created_at"])]
    assert brief(answer["changes"]) == WEEK_2
    images = {"insert": ["after"], "update": ["before", "after"], "delete": ["before"]}
    for change in answer["changes"]:
        assert list(change) == ["kind", "type", "id", "op", *images[change["op"]]]
        assert list(change["type"]) == ["id", "name"]
        assert quote(change["type"]["id"], safe="") == change["type"]["id"]
        for side in images[change["op"]]:
            assert list(change[side]) == ["properties"] + ["endpoints"] * (change["kind"] == "edge")
    assert answer["changes"][0]["before"]["properties"] == {
        "name": "bakery", "opened": "2015-09-12", "rating": 3}


def test_empty_lists_and_objects_are_indented_as_usual(tmp_path):
    graph = Graph(tmp_path, "node A {} node B { l: [String] m: [I32] v: Vector(2) }")
    lines = [{"type": "A", "id": "a"},
             {"type": "B", "id": "b", "data": {"l": ['],"[', "\\"], "m": [], "v": [1, 2]}}]
    for _ in range(2):
        text = graph.run("commit", "changes", graph.load(lines), "--json").stdout
        assert text == json.dumps(json.loads(text), indent=2) + "\n"
    assert '"changes": []' in text and "actor_id" not in text


def test_the_text_form(market):
    cause = market.json("commit", "changes", "HEAD")["cause"]
    assert market.run("commit", "changes", "HEAD").stdout == f"""\
commit: {cause["graph_commit_id"]}
branch: main
parent: {cause["parent_commit_id"]}
actor: importer
authored_at: {cause["authored_at"]}
update node Shop bakery
  rating: 3 -> 4
insert node Shop cafe
  + name: cafe
  + opened: 2026-03-01
  + rating: <null>
delete node Shop kiosk
  - name: kiosk
  - opened: <null>
  - rating: 2
insert edge Supplies cakes
  bakery -> cafe
  + price: 2.0
update edge Supplies flour
  mill -> bakery
  price: 3.0 -> 3.5
delete edge Supplies rolls
  bakery -> kiosk
  - price: 0.5
"""
    moved = market.load([supplies("mill", "cafe", "flour", price=3.5)])
    assert market.run("commit", "changes", moved).stdout.splitlines()[4:] == [
        "update edge Supplies flour", "  mill -> bakery => mill -> cafe"]


def test_data_can_neither_forge_a_line_nor_drive_the_terminal(graph):
    name = "a\ndelete node Shop b\r\x1b[2J\x07\x7f\x9b"
    graph.load([shop(name), supplies(name, name, name)], "--as", name, "-m", name)
    for command in (["commit", "changes", "HEAD"], ["commit", "show", "HEAD"], ["commit", "list"],
                    ["commit", "list", "--oneline"], ["history", "Shop", name, "--blame"],
                    ["changes", "poll", "--start", "beginning"], ["history", "Supplies", name],
                    ["commit", "check", "--forbid", "insert", "--allow-actor", "editor"]):
        text = graph.run(*command, code=None, encoding=None).stdout.decode()
        assert text and not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|\ndelete", text), command


def test_a_merge_is_compared_with_its_first_parent(market):
    fork(market, "side")
    side = rate(market, "mill", 1, "--branch", "side")
    rate(market, "cafe", 1)
    commit = committed(merge(market, "side"))
    answer = market.json("commit", "changes", commit)
    assert list(answer["cause"])[1:4] == [
        "parent_commit_id", "merged_parent_commit_id", "authored_branch"]
    assert brief(answer["changes"]) == ["update Shop mill"]
    assert f"\nmerged_parent: {side}\n" in market.run("commit", "changes", commit).stdout
    assert market.json("commit", "changes", side)["cause"]["authored_branch"] == "side"


def test_the_order_is_kind_then_type_id_then_id(tmp_path):
    names = "ABCDEF"
    graph = Graph(tmp_path, " ".join(f"node {n} {{}} edge {n}: {n} -> {n}" for n in names))
    ids = ["😀", "b", "\uff5e", "B", "10", "9", "b\0", "b\1"]
    graph.load([line for n in names for id in ids for line in (
        {"type": n, "id": id}, {"edge": n, "id": id, "from": id, "to": id})])
    keys = [(c["kind"] == "edge", c["type"]["id"], c["id"].encode()) for c in graph.changes()]
    assert keys == sorted(keys) and len(set(keys)) == 96


def test_a_type_id_belongs_to_one_graph(market):
    other = Graph(market.folder, name="other.omni")
    other.load([shop("mill")])
    assert other.changes()[0]["type"]["id"] != market.changes()[0]["type"]["id"]


@pytest.mark.parametrize("flags, wanted", [
    ("--kind node", [0, 1, 2]),
    ("--type Supplies", [3, 4, 5]),
    ("--op delete --op insert --op delete", [1, 2, 3, 5]),
    ("--kind edge --op update", [4]),
    ("--kind edge --type Shop", []),
    ("--kind edge --kind node --type Supplies --type Shop", range(6)),
])
def test_filters(market, flags, wanted):
    assert brief(market.changes("HEAD", *flags.split())) == [WEEK_2[index] for index in wanted]


def test_a_misspelt_type_is_never_no_changes(market):
    assert "'Supplies'" in refused(market, "commit", "changes", "HEAD", "--type", "Suplies")
    assert market.json("commit", "changes", "HEAD", "--type", "shop", code=1)["status"] == 400


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "debezium", "dot"])
def test_the_page_size_does_not_show(market, format):
    command = ["commit", "changes", "HEAD", "--format", format]
    whole = market.run(*command).stdout
    for limit in (1, 2, 5, 6, 8192):
        assert market.run(*command, "--limit", limit).stdout == whole


@pytest.mark.parametrize("command", [["commit", "changes", "HEAD"], ["changes", "poll"]])
def test_the_limits_of_a_page_size(market, command):
    assert market.json(*command, "--limit", 0, code=1)["status"] == 400
    body = market.json(*command, "--limit", 8193, code=1)
    assert (body["status"], list(body["resource_limit"].values())[1:]) == (413, [8192, 8193])


@pytest.mark.parametrize("flags, sizes", [
    ("--limit 4", [4, 2]), ("--limit 3", [3, 3]), ("--limit 6", [6]),
    ("--limit 1 --op insert", [1, 1])])
def test_pages_by_hand(market, flags, sizes):
    command = ["commit", "changes", market.head(), *flags.split()]
    pages = [market.json(*command, "--one-page")]
    while token := pages[-1].get("next_page_token"):
        assert list(pages[-1]) == ["cause", "changes", "next_page_token"]
        pages.append(market.json(*command, "--page-token", token))
    assert [len(page["changes"]) for page in pages] == sizes
    assert sum((page["changes"] for page in pages), []) == market.json(*command)["changes"]
    assert all(page["cause"] == pages[0]["cause"] for page in pages)


def test_a_page_has_a_thousand_changes_and_a_huge_one_travels_alone(tmp_path):
    graph = Graph(tmp_path, "node A { s: String? }")
    graph.load([{"type": "A", "id": str(n)} for n in range(1001)])
    assert len(graph.changes("HEAD", "--one-page")) == 1000
    graph.load([{"type": "A", "id": "a", "data": {"s": "x" * 5_000_000}}, {"type": "A", "id": "b"}])
    assert brief(graph.changes("HEAD", "--one-page")) == ["insert A a"]


def test_a_page_token_binds_the_graph_the_commit_and_the_filters(market):
    first = market.run("commit", "changes", "HEAD", "--one-page", "--limit", 1).stdout
    label, token = first.splitlines()[-1].split(" ")
    assert label == "next_page_token:"
    assert brief(market.changes("HEAD", "--page-token", token)) == WEEK_2[1:]
    other = Graph(market.folder, SCHEMA, "other.omni")
    other.load([shop("a"), shop("b")])
    for graph, *args in [
            (market, "HEAD~1", "--page-token", token),
            (market, "HEAD", "--page-token", token, "--op", "insert"),
            (market, "HEAD", "--page-token", token[:-1]),
            (market, "HEAD", "--page-token", ""),
            (market, "HEAD", "--page-token", poll(market)["cursor"]),
            (other, "HEAD", "--page-token", token)]:
        assert "change cursor rejected:" in refused(graph, "commit", "changes", *args, code=3)
    assert "page token" in poll(market, "--cursor", token, code=3)["error"]


def test_the_root_has_no_diff(graph):
    body = graph.json("commit", "changes", "HEAD", code=5)
    assert (body["status"], body["code"], body["change_diff_refusal"]) == (
        409, "conflict", {"reason": "parentless_commit", "graph_commit_id": graph.head()})
