"""`commit check`: which commits it reads, and each rule."""

import pytest
from outcomes import clean, committed, fork, merge, rate, refused
from support import SCHEMA, shop

NO_EDGES = SCHEMA.partition("edge Supplies")[0]


def violations(graph, *args):
    """Each violation as (rule, commit, id), after checking that the verdicts agree."""
    done = graph.run("commit", "check", *args, code=None)
    report = graph.json("commit", "check", *args, code=done.returncode)
    assert done.returncode == (7 if report["violations"] else 0)
    assert report["ok"] is (done.returncode == 0)
    assert len(done.stdout.splitlines()) == len(report["violations"]) + 1
    return [(v["rule"], v["graph_commit_id"], v.get("id")) for v in report["violations"]]


def test_the_report(market):
    head = market.head()
    assert list(market.json("commit", "check", "--require-actor").items()) == [
        ("ok", True), ("head", head), ("commits", 2), ("violations", [])]
    entity, whole = market.json("commit", "check", "HEAD", "--forbid", "delete:Shop",
                                "--max-deletes", 1, code=7)["violations"]
    assert list(entity.items())[:4] == [
        ("rule", "forbid"), ("graph_commit_id", head), ("type", "Shop"), ("id", "kiosk")]
    assert list(whole) == ["rule", "graph_commit_id", "detail"]


@pytest.mark.parametrize("rules, ids", [
    ("--forbid delete", ["kiosk", "rolls"]),
    ("--forbid update:Supplies --forbid insert:Shop", ["cafe", "flour"]),
    ("--immutable Shop.rating", ["bakery"]), ("--immutable Shop.opened", []),
    ("--forbid-where new.price>old.price*1.1", ["flour"]),
    ("--forbid-where new.price>old.price*1.2", []),
    ("--forbid-where Shop:old.rating<new.rating --forbid-where Supplies:price>3",
     ["bakery", "flour"]),
    ("--max-changes 6", []), ("--max-changes 5", [None]),
    ("--max-deletes 2", []), ("--max-deletes 1", [None]), ("--max-deletes 0", [None]),
    ("--allow-actor editor --allow-actor importer", []), ("--allow-actor editor", [None]),
])
def test_a_rule(market, rules, ids):
    rule, head = rules.split()[0][2:], market.head()
    assert violations(market, "HEAD", *rules.split()) == [(rule, head, id) for id in ids]


def test_a_commit_with_no_actor(market):
    commit = market.load([])
    assert violations(market, "--require-actor") == [("require-actor", commit, None)]
    assert violations(market, "--allow-actor", "importer") == [("allow-actor", commit, None)]


def test_no_rule_or_a_misspelt_one_is_never_a_pass(market):
    for flags in ([], ["--allow-schema-change"], ["--net-only"]):
        assert "rule" in refused(market, "commit", "check", *flags, code=2)
    for flags, right in [("--forbid delete:Shops", "'Shop'"), ("--forbid remove", "delete"),
                         ("--forbid delete:", ""), ("--immutable Shop.ratng", "rating"),
                         ("--immutable Shp.rating", "'Shop'"), ("--immutable Shop.price", ""),
                         ("--immutable rating", "TYPE"), ("mian..HEAD --require-actor", "'main'"),
                         ("--branch mian --require-actor", "'main'")]:
        done = market.run("commit", "check", *flags.split(), code=None)
        assert done.returncode in (1, 2) and right in done.stderr, flags


def test_a_branch_is_checked_from_main_with_the_commits_that_it_merged(market):
    fork(market, "side", "hidden")
    unsigned = rate(market, "mill", 1, "--branch", "hidden")
    merge(market, "hidden", "side", "--as", "editor", "--delete-branch")
    market.mutate('delete Shop where name = "cafe"')
    for target in (["--branch", "side"], ["main..side"], ["side"]):
        assert violations(market, *target, "--require-actor", "--forbid", "delete", "--forbid",
                          "insert") == [("require-actor", unsigned, None)]
    assert market.json("commit", "check", "main..side", "--max-changes", 1)["commits"] == 2


def test_a_branch_s_name_means_all_its_commits_and_main_its_head(market):
    fork(market, "side")
    gone = committed(market.mutate('delete Shop where name = "cafe"', "--branch", "side"))
    rate(market, "mill", 1, "--branch", "side")
    assert ("forbid", gone, "cafe") in violations(market, "side", "--forbid", "delete:Shop")
    assert violations(market, "side~0", "--forbid", "delete:Shop") == []
    assert market.json("commit", "check", "main", "--max-changes", 99)["commits"] == 1


def test_a_condition_holds_for_the_net_change_and_names_the_values(market):
    fork(market, "side")
    for price in (3.3, 3.1):
        market.mutate(f'update Supplies set {{ price: {price} }} where @id = "flour"',
                      "--branch", "side")
    rule = ["side", "--forbid-where", "new.price < old.price * 0.9"]
    [found] = market.json("commit", "check", *rule, code=7)["violations"]
    assert found["detail"].startswith("net change") and "3.5 -> 3.1" in found["detail"]
    assert "--forbid-where:1:11: " in refused(market, "commit", "check", "--forbid-where",
                                              "Shop: new.price > 1")


def test_small_steps_cannot_add_up_past_a_rule(market):
    fork(market, "side")
    for id in ("flour", "cakes"):
        market.mutate(f'delete Supplies where @id = "{id}"', "--branch", "side")
    assert violations(market, "main..side", "--max-deletes", 1) == [
        ("max-deletes", market.head("side"), None)]


def test_deleting_and_inserting_again_cannot_change_what_is_immutable(market):
    fork(market, "side")
    market.mutate('delete Shop where name = "mill"', "--branch", "side")
    commit = market.load([shop("mill", opened="2020-01-01")], "--branch", "side")
    assert violations(market, "main..side", "--immutable", "Shop.opened") == [
        ("immutable", commit, "mill")]


def test_net_only_forgives_what_was_undone_and_still_checks_actors(market):
    fork(market, "side")
    there = rate(market, "mill", 1, "--branch", "side")
    back = rate(market, "mill", 4, "--branch", "side", "--as", "editor")
    rules = ["main..side", "--immutable", "Shop.rating"]
    assert [commit for _, commit, _ in violations(market, *rules)] == [there, back]
    assert violations(market, *rules, "--net-only", "--require-actor") == [
        ("require-actor", there, None)]


def test_a_rule_follows_a_rename(market):
    market.apply_schema(SCHEMA.replace("price: F64?", 'cost: F64? @rename_from("price")').replace(
        "edge Supplies: Shop -> Shop", 'edge Sells: Shop -> Shop @rename_from("Supplies")'))
    for name in ("Sells.cost", "Supplies.price"):
        assert violations(market, "--immutable", name, "--allow-schema-change") == [
            ("immutable", market.head("main~1"), "flour")]


def test_a_dropped_type_is_refused_or_counts_as_deletes(market):
    drop = committed(market.apply_schema(NO_EDGES))
    refused(market, "commit", "check", "--max-deletes", 9, code=5)
    assert violations(market, "HEAD", "--allow-schema-change", "--forbid", "delete:Supplies") == [
        ("forbid", drop, "cakes"), ("forbid", drop, "flour")]
    assert violations(market, "HEAD~1..HEAD", "--allow-schema-change", "--net-only",
                      "--max-deletes", 1) == [("max-deletes", drop, None)]


def test_a_new_property_is_no_change_to_any_entity(market):
    market.apply_schema(SCHEMA.replace("opened: Date?", "owner: String?"))
    assert violations(market, "HEAD~1..HEAD", "--allow-schema-change", "--max-changes", 0) == []


def test_a_hard_drop_cannot_hide_its_deletes(market):
    market.apply_schema(NO_EDGES, "--allow-data-loss")
    done = market.run("commit", "check", "HEAD", "--allow-schema-change", "--max-deletes", 0,
                      code=None)
    assert done.returncode in (6, 7)


def test_a_reclaimed_commit_is_never_a_pass(market):
    lost = market.head("main~1")
    clean(market, 1)
    body = market.json("commit", "check", "--max-changes", 99, code=6)
    assert body["change_feed_gap"]["first_unreadable_commit_id"] == lost
    assert violations(market, "HEAD~1..HEAD", "--max-changes", 99) == []
