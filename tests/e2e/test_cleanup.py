"""`cleanup`, `optimize` and `backup`."""

import json
import random
import subprocess
import time

import pytest
from outcomes import clean, commit_ids, fork, merge, poll, rate, refused, rows
from support import Graph, shop


def readable(graph, commits, *command):
    codes = [graph.run(*command, commit, code=None).returncode for commit in commits]
    assert set(codes) <= {0, 6}
    return [code == 0 for code in codes]


def rewrite(graph, round, *flags):
    chance = random.Random(round)
    graph.load([{"type": "A", "id": str(n), "data": {"s": chance.randbytes(150).hex()}}
                for n in range(1500)], *flags)


@pytest.fixture
def bulky(tmp_path):
    return Graph(tmp_path, "node A { s: String }")


def test_a_limit_is_needed(market):
    assert "--keep" in refused(market, "cleanup", "--confirm", code=2)
    for age in ("", "1.5h", "-1d", "d", "1 year", "9" * 30):
        refused(market, "cleanup", "--older-than", age, "--confirm")


@pytest.mark.parametrize("age, seconds", [
    ("90", 90), ("90s", 90), ("2m", 120), ("2h", 7200), ("2d", 172800), ("2w", 1209600)])
def test_an_age(market, age, seconds):
    assert list(market.json("cleanup", "--older-than", age, "--confirm").items()) == [
        ("uri", str(market.path)), ("keep_versions", None), ("older_than_secs", seconds),
        ("commits_reclaimed", 0), ("bytes_removed", 0)]


def test_without_confirm_it_only_says_what_would_go(market):
    flags = ["--keep", 1, "--older-than", 0]
    policy = "keep 1 versions, remove anything older than 0s"
    before = market.path.read_bytes()
    done = market.run("cleanup", *flags)
    warning, forecast = done.stderr.splitlines()
    assert warning == (
        f"cleanup is destructive — rerun with --confirm. Policy for {market.path}: {policy}")
    assert done.stdout == "" and market.path.read_bytes() == before
    result = market.run("cleanup", *flags, "--confirm").stdout
    start, amount = result.strip().split(" — reclaimed ")
    assert start == f"cleanup {market.path} ({policy})"
    assert amount.startswith("1 commits (") and amount in forecast


def test_keep_leaves_the_newest_changes_their_parents_and_the_whole_list(market):
    commits = [rate(market, "mill", n) for n in (1, 2, 3, 4)]
    log, state = market.run("commit", "list").stdout, market.export()
    past = market.export("--at", commits[1])
    assert clean(market, 2)["commits_reclaimed"] == 4
    assert readable(market, commits, "commit", "changes") == [False, False, True, True]
    assert readable(market, commits[1::2], "commit", "revert", "--dry-run") == [False, True]
    for command in (["export", "--at"], ["diff", "HEAD"]):
        assert readable(market, commits, *command) == [False, True, True, True]
    assert (market.run("commit", "list").stdout, market.export()) == (log, state)
    assert market.export("--at", commits[1]) == past
    assert clean(market, 2)["commits_reclaimed"] == clean(market, 9)["commits_reclaimed"] == 0
    poll(market, "--start", "beginning", code=6)
    market.run("journal", "verify")


def test_history_goes_only_when_it_is_outside_every_limit(market):
    assert clean(market, 0, "--older-than", "1h")["commits_reclaimed"] == 0
    time.sleep(1)
    assert clean(market, 2, "--older-than", 1)["commits_reclaimed"] == 0
    assert clean(market, 0, "--older-than", 1)["commits_reclaimed"] == 2


def test_each_live_branch_keeps_its_newest_and_a_deleted_one_nothing(market):
    fork(market, "live", "gone")
    commits = [rate(market, "mill", n, "--branch", b) for b in ("live", "gone") for n in (1, 2)]
    market.run("branch", "delete", "gone")
    rate(market, "cafe", 1)
    clean(market, 1)
    assert readable(market, commits, "commit", "changes") == [False, True, False, False]
    market.run("commit", "show", commits[3])


@pytest.mark.parametrize("keep", [0, 1])
def test_cleanup_eats_no_branch(market, keep):
    fork(market, "side")
    rate(market, "cafe", 5, "--branch", "side")
    rate(market, "cafe", 2, "--branch", "side")
    exported = market.run("export", "--branch", "side").stdout
    for n in range(10):
        market.load([shop("mill", rating=n % 5 + 1), shop("cafe", opened="2026-03-01"),
                     shop(f"stall-{n}")], "--all-types", mode="overwrite")
    clean(market, keep)
    market.run("optimize")
    assert market.run("export", "--branch", "side").stdout == exported
    wanted = {**rows(market), "cafe": rows(market, "--branch", "side")["cafe"]}
    assert merge(market, "side")["outcome"] == "merged"
    assert rows(market) == wanted
    market.run("journal", "verify")


def test_cleanup_eats_no_branch_base_that_a_later_merge_comes_to_need(market):
    fork(market, "x", "y")
    rate(market, "mill", 1, "--branch", "x")
    merge(market, "x", "y")
    rate(market, "mill", 2, "--branch", "x")
    rate(market, "cafe", 2, "--branch", "y")
    rate(market, "bakery", 2)
    clean(market, 0)
    merge(market, "y", "main", "--delete-branch")
    clean(market, 0)
    merge(market, "x")
    assert [row["rating"] for row in rows(market, "--type", "Shop").values()] == [2, 2, 2]


def test_what_a_merge_would_bring_stays_readable(market):
    fork(market, "side")
    for rating in (1, 2):
        rate(market, "mill", rating, "--branch", "side")
        rate(market, "cafe", rating)
    wanted = market.json("diff", "main...side")
    clean(market, 0)
    assert market.json("diff", "main...side") == wanted
    assert merge(market, "side", "main", "--dry-run")["changes"] == wanted["changes"]


def test_constraints_and_deletions_outlive_their_commits(market):
    clean(market, 0)
    assert "kiosk" not in rows(market)
    twin = 'insert Supplies { from: "mill", to: "bakery" }'
    assert "@unique" in refused(market, "mutate", "-e", twin)
    assert market.mutate('delete Shop where name = "bakery"')["affected_edges"] == 2


def test_the_space_is_used_again(bulky):
    sizes = []
    for round in range(10):
        rewrite(bulky, round)
        clean(bulky, 1)
        sizes.append(bulky.path.stat().st_size)
    assert sizes[-1] <= 1.2 * sizes[3]


def test_the_space_of_a_deleted_branch_is_used_again(bulky):
    sizes = []
    for round in range(6):
        rewrite(bulky, round, "--branch", "trial", "--from", "main")
        bulky.run("branch", "delete", "trial")
        assert clean(bulky, 100)["bytes_removed"] > 200_000
        sizes.append(bulky.path.stat().st_size)
    assert sizes[-1] <= 1.2 * sizes[1]


def test_optimize_shrinks_the_file_and_changes_nothing_else(bulky):
    for round in range(5):
        rewrite(bulky, round)
    clean(bulky, 1)
    reads = [["export"], ["commit", "list"], ["changes", "poll", "--start", "after:HEAD~1"]]
    before, size = [bulky.run(*read).stdout for read in reads], bulky.path.stat().st_size
    assert list(bulky.json("optimize").items()) == [
        ("uri", str(bulky.path)), ("bytes_before", size),
        ("bytes_after", bulky.path.stat().st_size)]
    assert bulky.path.stat().st_size < size / 2
    assert [bulky.run(*read).stdout for read in reads] == before


def test_a_backup_is_a_working_store_that_takes_the_cursors(market):
    cursor, commit = poll(market)["cursor"], rate(market, "mill", 1)
    copy = Graph(market.folder, None, "copy.omni")
    for _ in range(2):
        market.run("backup", "--out", copy.path)
    assert commit_ids(poll(copy, "--cursor", cursor)) == [commit]
    assert copy.json("journal", "verify") == market.json("journal", "verify")
    rate(copy, "mill", 2)
    assert (rows(market)["mill"]["rating"], rows(copy)["mill"]["rating"]) == (1, 2)


def test_a_backup_holds_no_part_of_a_load_in_progress(market):
    state = market.export()
    with market.start("load", "--data", "-", "--mode", "merge", stdin=subprocess.PIPE,
                      stdout=subprocess.DEVNULL, text=True) as writer:
        writer.stdin.write("".join(json.dumps(shop(str(n))) + "\n" for n in range(5000)))
        writer.stdin.flush()
        market.run("backup", "--out", "copy.omni")
    assert writer.returncode == 0
    assert Graph(market.folder, None, "copy.omni").export() == state


@pytest.mark.parametrize("out", ["graph.omni", "graph.omni-wal", "graph.omni.lock", ".", "no/copy"])
def test_a_backup_refuses_a_bad_place(market, out):
    refused(market, "backup", "--out", out)
