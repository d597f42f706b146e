"""Principals, `journal list` and `journal verify`."""

import hashlib
import shutil

import pytest
from faults import assert_one_error
from sinks import WIDER, Folder, Handler, add_shops, reclaim, sql
from support import Graph

EDITOR = ("--principal", "editor")


@pytest.fixture
def authors(graph):
    """Events 2 to 5: commits by the editor, the importer, nobody and the importer."""
    actors = [["--as", "editor"], ["--as", "importer"], [], ["--as", "importer"]]
    return [add_shops(graph, f"shop-{n}", flags=actor)[0] for n, actor in enumerate(actors)]


def listed(graph, *flags):
    page = graph.json("journal", "list", *flags)
    return [event["seq"] for event in page["events"]], page["cursor"], page.get("gap", False)


def hash_of(event):
    counts = event.get("counts", {})
    fields = [event.get(key) for key in ("prev_hash", "seq", "kind", "tool", "branch", "actor_id",
                                         "at", "graph_commit_id")]
    fields += [" ".join(event.get("tags", [])),
               *(counts.get(op, 0) for op in ("insert", "update", "delete")),
               event.get("changes_sha256"), event.get("witness")]
    parts = [b"" if field is None else str(field).encode() for field in fields]
    return hashlib.sha256(b"".join(b"%d:%s," % (len(part), part) for part in parts)).hexdigest()


def test_a_principal_polls_its_own_commits_and_those_of_nobody(graph, authors):
    feed = graph.json("changes", "poll", "--start", "beginning", *EDITOR)
    assert [block["cause"]["graph_commit_id"] for block in feed["blocks"]] == authors[::2]
    reclaim(graph)
    assert graph.json("changes", "poll", "--cursor", feed["cursor"], *EDITOR)["blocks"] == []
    for other in ([], ["--principal", "importer"]):
        done = graph.run("changes", "poll", "--cursor", feed["cursor"], *other, code=3)
        assert "principal" in done.stderr


def test_another_actors_commit_is_not_found(graph, authors):
    for own in authors[::2]:
        assert graph.changes(own, *EDITOR) == graph.changes(own)
    body = graph.json("commit", "changes", authors[1], *EDITOR, code=1)
    assert (body["status"], body["code"]) == (404, "not_found")
    reclaim(graph)
    assert graph.json("commit", "changes", authors[1], *EDITOR, code=1) == body


@pytest.mark.parametrize("make", [Handler, Folder])
def test_a_principal_consumes_without_baselines(graph, authors, make):
    sink = make(graph)
    for flags in ([], ["--rebaseline"], ["--start", "now", "--on-gap", "baseline"]):
        body = sink.consume(*EDITOR, *flags, code=1)
        assert (body["status"], body["code"], sink.cursor()) == (403, "forbidden", None)
    assert sink.consume(*EDITOR, "--start", "beginning")["commits"] == 2
    assert {id for _, _, id in sink.state()} == {"shop-0", "shop-2"}
    assert sink.cursor() == graph.json("changes", "poll", *EDITOR)["cursor"]

    missed = add_shops(graph, "forge", flags=["--as", "editor"])
    reclaim(graph)
    sink.run(*EDITOR, code=6)
    events = graph.json("journal", "list", "--since", 5, *EDITOR)["events"]
    assert [event["graph_commit_id"] for event in events if event["kind"] == "mutation"] == missed


def test_every_write_is_one_event_in_a_chain(market):
    market.apply_schema(WIDER, "--as", "editor")
    market.run("branch", "create", "trial", "--as", "editor")
    market.mutate('insert Shop { name: "forge" }', "--branch", "trial")
    market.run("branch", "merge", "trial", "--delete-branch")
    market.run("commit", "revert", "HEAD")
    add_shops(market, "inn", flags=["--branch", "trial", "--from", "main"])
    market.run("branch", "delete", "trial")
    reclaim(market, "--as", "janitor")
    events = market.json("journal", "list")["events"]
    assert [(e["kind"], e["tool"], e["branch"], e.get("actor_id")) for e in events] == [
        ("mutation", "init", "main", None),
        ("mutation", "load", "main", "importer"),
        ("mutation", "load", "main", "importer"),
        ("mutation", "schema apply", "main", "editor"),
        ("branch", "branch create", "trial", "editor"),
        ("mutation", "mutate", "trial", None),
        ("mutation", "branch merge", "main", None),
        ("revocation", "branch delete", "trial", None),
        ("mutation", "commit revert", "main", None),
        ("branch", "load", "trial", None),
        ("mutation", "load", "trial", None),
        ("revocation", "branch delete", "trial", None),
        ("revocation", "cleanup", None, "janitor")]
    assert [event["seq"] for event in events] == list(range(1, 14))
    assert [event["hash"] for event in events] == [hash_of(event) for event in events]
    assert [e["prev_hash"] for e in events] == ["0" * 64] + [e["hash"] for e in events[:-1]]
    assert len({event["witness"] for event in events if event["kind"] == "revocation"}) == 3
    assert "changes_sha256" not in events[3]
    assert market.json("journal", "verify") == {
        "ok": True, "events": 13, "head": f"13:{events[-1]['hash']}"}


def test_a_mutation_describes_its_commit(market):
    [event] = market.json("journal", "list", "--since", 2)["events"]
    cause = market.json("commit", "changes", "HEAD")["cause"]
    assert (event["graph_commit_id"], event["at"]) == (market.head(), cause["authored_at"])
    assert sorted(event["tags"]) == ["edge:Supplies", "node:Shop"]
    assert event["counts"] == {"insert": 2, "update": 2, "delete": 2}
    assert market.head() in market.run("journal", "list").stdout


def test_equal_changes_have_equal_digests(graph):
    for name in ("forge", "forge", "inn"):
        add_shops(graph, name)
        graph.run("commit", "revert", "HEAD")
    digests = [event["changes_sha256"] for event in graph.json("journal", "list")["events"][1:]]
    assert digests[:2] == digests[2:4] and len(set(digests)) == 4


def test_what_changes_nothing_is_no_event(market):
    market.run("branch", "create", "trial")
    reclaim(market, keep=1)
    before = market.json("journal", "list")
    assert before["events"][-1]["witness"] == market.head("HEAD~1")
    market.load("not json", "--branch", "new", "--from", "main", code=1)
    market.mutate('delete Shop where name = "nobody"')
    market.run("branch", "merge", "trial")
    market.run("commit", "revert", "HEAD", "--dry-run")
    market.run("cleanup", "--keep", 0)
    reclaim(market, keep=1)
    market.run("optimize")
    assert market.json("journal", "list") == before


@pytest.mark.parametrize("flags, seqs, cursor", [
    ([], [1, 2, 3, 4, 5], 5), (["--since", 3], [4, 5], 5), (["--since", 5], [], 5),
    (["--limit", 2], [1, 2], 2), (["--since", 2, "--limit", 1], [3], 3), (EDITOR, [1, 2, 4], 5),
    ([*EDITOR, "--since", 2, "--limit", 1], [4], 4), ([*EDITOR, "--since", 4], [], 5),
])
def test_list_pages_by_its_cursor(graph, authors, flags, seqs, cursor):
    assert listed(graph, *flags) == (seqs, cursor, False)


def test_a_since_beyond_the_last_event_is_rejected(graph):
    assert graph.json("journal", "list", "--since", 2, code=3)["status"] == 400


def test_live_leaves_out_what_cleanup_reclaimed(graph, authors):
    before = graph.json("journal", "list")
    assert graph.json("journal", "list", "--live") == before
    reclaim(graph, keep=2)
    assert graph.json("journal", "list")["events"][:5] == before["events"]
    assert listed(graph, "--live", "--since", 1) == ([4, 5, 6], 6, True)
    assert listed(graph, "--live", "--since", 2) == ([4, 5, 6], 6, True)
    assert listed(graph, "--live", "--since", 3) == ([4, 5, 6], 6, False)
    assert listed(graph, "--live", "--since", 2, *EDITOR) == ([4, 6], 6, False)
    assert listed(graph, "--live", "--since", 1, *EDITOR) == ([4, 6], 6, True)


@pytest.mark.parametrize("tampering, named", [
    ("UPDATE journal SET actor = 'editor' WHERE seq = 2", "event 2"),
    ("UPDATE journal SET tool = 'mutate' WHERE seq = 3", "event 3"),
    ("UPDATE journal SET hash = prev_hash WHERE seq = 2", "event 2"),
    ("DELETE FROM journal WHERE seq = 2", "event 2"),
    ("DELETE FROM journal WHERE seq = 3", "event 3"),
    ("DELETE FROM journal", "event 1"),
    ("UPDATE commits SET actor = NULL WHERE seq = 2", "event 2"),
    ("UPDATE commits SET created_at = created_at + 1 WHERE seq = 3", "event 3"),
    ("UPDATE commits SET parent = 1 WHERE seq = 3", "event 3"),
    ("UPDATE commits SET merged = 1 WHERE seq = 3", "event 3"),
    ("DELETE FROM commits WHERE seq = 3", "event 3"),
    ("UPDATE log SET changes = CAST(replace(changes, 'kiosk', 'KIOSK') AS BLOB)", "event 2"),
    ("DELETE FROM log WHERE last >> 32 = 3", "event 3"),
    ("DELETE FROM versions WHERE id = CAST('cafe' AS BLOB)", "cafe"),
    ("UPDATE versions SET ordinal = ~ordinal WHERE id = CAST('cafe' AS BLOB)", "cafe"),
    ("UPDATE signposts SET ordinal = 1 WHERE type = 0", "bakery"),
    ("INSERT INTO signposts SELECT type, CAST('zoo' AS BLOB), seq, lane, ordinal"
     " FROM signposts LIMIT 1", "zoo"),
    ("INSERT INTO versions SELECT type, CAST('ghost' AS BLOB), seq, lane, ordinal"
     " FROM versions LIMIT 1", "ghost"),
    ("DELETE FROM holders", "cakes"),
    ("INSERT INTO tags VALUES ('ghost', 2, 0, NULL)", "ghost"),
    ("UPDATE branches SET lifetime = lower(lifetime)", "checksum"),
    ("INSERT INTO lookups VALUES (1, 1)", "index"),
    ("UPDATE branches SET head = 2", "main"),
    ("UPDATE catalogs SET source = CAST(replace(source, 'rating', 'rasing') AS BLOB)", "event 1"),
])
def test_verify_names_what_was_tampered_with(market, tampering, named):
    sql(market.path, tampering)
    done = market.run("journal", "verify", code=7)
    assert_one_error(done)
    assert named in done.stderr
    assert market.json("journal", "verify", code=7)["ok"] is False


@pytest.mark.parametrize("tampering", [
    "UPDATE branches SET live = 0 WHERE name = 'kept'",
    "UPDATE branches SET live = 1 WHERE name = 'dropped'",
    "DELETE FROM journal WHERE tool = 'branch delete'",
])
def test_verify_checks_the_branches_against_their_events(graph, tampering):
    for action, name in [("create", "kept"), ("create", "dropped"), ("delete", "dropped")]:
        graph.run("branch", action, name)
    sql(graph.path, tampering)
    assert "branch" in graph.run("journal", "verify", code=7).stderr


def test_verify_checks_the_cause_of_a_reclaimed_commit(market):
    reclaim(market)
    market.run("journal", "verify")
    sql(market.path, "UPDATE commits SET actor = 'editor' WHERE seq = 2")
    assert "event 2" in market.run("journal", "verify", code=7).stderr


def test_an_anchor_catches_a_history_cut_off_or_rewritten(market):
    market.run("backup", "--out", "older.omni")
    add_shops(market, "forge")
    anchor = market.json("journal", "verify")["head"]
    add_shops(market, "inn")
    reclaim(market)
    assert market.json("journal", "verify", "--anchor", anchor)["events"] == 6

    shutil.copy(market.folder / "older.omni", market.folder / "restored.omni")
    restored = Graph(market.folder, schema=None, name="restored.omni")
    for names in ([], ["forge", "inn"]):
        add_shops(restored, *names)
        restored.run("journal", "verify")
        assert anchor in restored.run("journal", "verify", "--anchor", anchor, code=7).stderr


@pytest.mark.parametrize("anchor", ["", "3", "3:abc", ":" + "0" * 64, "x:" + "0" * 64])
def test_a_malformed_anchor_never_passes(graph, anchor):
    assert graph.json("journal", "verify", "--anchor", anchor, code=1)["status"] == 400


def test_a_revocation_reaches_every_principal_without_anothers_name(graph):
    graph.run("branch", "create", "trial", "--as", "ops")
    graph.load([{"type": "Shop", "data": {"name": "a"}}], "--as", "alice")
    graph.run("branch", "delete", "trial", "--as", "ops")
    graph.run("cleanup", "--keep", "0", "--confirm", "--as", "ops")
    events = graph.json("journal", "list", "--since", "1", "--principal", "alice")["events"]
    assert [(event["tool"], event.get("actor_id")) for event in events] == [
        ("load", "alice"), ("branch delete", None), ("cleanup", None)]
