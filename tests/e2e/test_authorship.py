"""A principal sees a merge or a revert without an actor only if it carries nobody else's work."""

import pytest
from outcomes import clean, commit_ids, committed, fork, merge, poll, rate
from support import SCHEMA

PRINCIPALS = ("ann", "bob")


def seen_by(graph, commit):
    """The principals that get it, having seen that the feed, the commit and the journal agree."""
    names = []
    for name in PRINCIPALS:
        flag = ("--principal", name)
        in_feed = commit in commit_ids(poll(graph, "--start", f"after:{commit}~1", *flag))
        events = graph.json("journal", "list", *flag)["events"]
        assert (commit in [event.get("graph_commit_id") for event in events]) == in_feed
        assert (graph.run("commit", "changes", commit, *flag, code=None).returncode == 0) == in_feed
        names += [name] * in_feed
    assert graph.json("commit", "show", commit).get("actor_id") is None
    return names


def rate_as(graph, actor, shop, rating, branch="main"):
    return rate(graph, shop, rating, "--branch", branch, *(["--as", actor] if actor else []))


@pytest.mark.parametrize("actors, readers", [
    ([None], ["ann", "bob"]), (["ann", None], ["ann"]), (["ann", "bob"], [])])
def test_a_merge_is_seen_by_whose_work_it_carries(market, actors, readers):
    fork(market, "work")
    for rating, actor in enumerate(actors, 1):
        rate_as(market, actor, "mill", rating, "work")
    # What the branch has taken from main is not carried back.
    rate_as(market, "bob", "cafe", 1)
    merge(market, "main", "work")
    assert seen_by(market, committed(merge(market, "work"))) == readers


def test_a_revert_is_seen_by_whose_work_it_undoes(market):
    def revert(commit, *flags):
        # Other events stand between the commits' own.
        market.run("tag", "create", f"before-{market.head()}")
        return committed(market.json("commit", "revert", commit, *flags))

    undone = revert(rate_as(market, "ann", "mill", 1))
    assert seen_by(market, undone) == ["ann"]
    assert seen_by(market, revert(undone)) == ["ann"]
    assert seen_by(market, revert(rate_as(market, None, "mill", 2))) == ["ann", "bob"]
    earlier = rate_as(market, "bob", "mill", 3)
    rate_as(market, "ann", "mill", 5)
    assert seen_by(market, revert(earlier, "--resolve", "theirs")) == []
    earlier = rate_as(market, "bob", "cafe", 3)
    market.apply_schema(SCHEMA.replace("rating: I32?", "rating: F64?"))
    assert seen_by(market, revert(earlier)) == ["bob"]


def test_a_reclaimed_revert_is_a_gap_and_not_passed_over(market):
    commit = rate_as(market, "ann", "mill", 1)
    market.run("commit", "revert", commit)
    clean(market, 0)
    poll(market, "--start", f"after:{commit}", "--principal", "ann", code=6)
