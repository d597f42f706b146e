"""Tags: names for commits that never move."""

from outcomes import brief, clean, commit_ids, fork, merge, poll, rate, refused, rows
from saved import saved_graph


def tags(graph):
    return {tag["name"]: tag["graph_commit_id"] for tag in graph.json("tag", "list")["tags"]}


def test_create_list_and_delete(market):
    head, earlier = market.head(), market.head("HEAD~1")
    created = market.json("tag", "create", "v2", "--as", "editor")
    assert list(created) == ["name", "graph_commit_id", "actor_id", "created_at"]
    assert list(created.values())[:3] == ["v2", head, "editor"]
    market.run("tag", "create", "release/1", "HEAD~1")
    assert list(tags(market).items()) == [("release/1", earlier), ("v2", head)]
    assert market.run("tag", "list").stdout.split() == ["release/1", earlier, "v2", head]
    assert market.head() == head and market.json("branch", "list") == {"branches": ["main"]}
    assert market.json("tag", "delete", "v2") == created
    assert list(tags(market)) == ["release/1"]
    assert "did you mean 'release/1'" in refused(market, "tag", "delete", "release/2")
    refused(market, "commit", "show", "v2")


def test_a_tag_never_moves(market):
    market.run("tag", "create", "v1")
    tagged = market.head()
    rate(market, "mill", 1)
    assert "tag 'v1' already exists" in refused(market, "tag", "create", "v1")
    refused(market, "mutate", "-e", 'delete Shop where name = "mill"', "--branch", "v1")
    refused(market, "branch", "merge", "main", "--into", "v1")
    refused(market, "branch", "delete", "v1")
    assert market.head("v1") == tagged


def test_tags_and_branches_share_their_names(market):
    fork(market, "side")
    market.run("tag", "create", "v/1")
    for name in ("side", "main", "HEAD", "side/1", "v", "a..b", "a~1", "a b", ""):
        refused(market, "tag", "create", name)
    for name in ("v/1", "v", "v/1/x"):
        assert "tag 'v/1'" in refused(market, "branch", "create", name)
    refused(market, "load", "--data", "-", "--mode", "merge", "--branch", "v/1",
            "--from", "main", input="")
    refused(market, "tag", "delete", "side")
    refused(market, "tag", "create", "x", "nowhere")


def test_a_tag_names_a_commit_wherever_one_is_taken(market):
    tagged = market.head()
    market.run("tag", "create", "v1")
    rate(market, "mill", 1, "--if-commit", "v1")
    later = rate(market, "mill", 2)
    for command in ("commit show {}", "commit show {}~1", "commit changes {}", "diff {}",
                    "diff {}..HEAD", "diff --from {} --to HEAD", "export --at {}",
                    "schema show --at {}", "commit list --range {}..HEAD",
                    "commit check {} --max-changes 99", "changes poll --start after:{}",
                    "changes baseline --at {} --out b.jsonl"):
        by_tag, by_id = (market.run(*command.format(name).split()).stdout
                         for name in ("v1", tagged))
        assert by_tag == by_id != ""
    assert commit_ids(poll(market, "--start", "after:v1"))[-1] == later
    assert market.json("branch", "create", "fix", "--from-commit", "v1")["from_commit_id"] == tagged
    assert market.json("tag", "create", "again", "v1")["graph_commit_id"] == tagged
    merge(market, "fix", "main", "--if-source", "v1")
    assert market.json("commit", "revert", "v1", "--branch", "fix")["reverted_commit_id"] == tagged


def test_tags_are_in_the_journal_and_not_in_the_feed(market):
    cursor = poll(market)["cursor"]
    market.run("tag", "create", "v1", "--as", "editor")
    market.run("tag", "delete", "v1", "--as", "ops")
    events = market.json("journal", "list")["events"][-2:]
    assert [event["tool"] for event in events] == ["tag create", "tag delete"]
    for event, actor in zip(events, ("editor", "ops")):
        assert all(word in str(event) for word in ("v1", market.head(), actor))
    assert market.json("journal", "verify")["ok"]
    assert poll(market, "--cursor", cursor)["blocks"] == []


def test_cleanup_keeps_the_graph_at_a_tag_until_the_tag_goes(market):
    fork(market, "side")
    tagged = rate(market, "mill", 1, "--branch", "side")
    market.run("tag", "create", "v1", "--branch", "side")
    expected = rows(market, "--branch", "side")
    rate(market, "mill", 2, "--branch", "side")
    market.run("branch", "delete", "side")
    rate(market, "mill", 3)
    clean(market, 0)
    market.run("optimize")
    assert rows(market, "--at", "v1") == expected
    assert brief(market.json("diff", "v1")["changes"]) == ["update Shop mill"]
    market.run("commit", "changes", "v1", code=6)
    refused(market, "tag", "create", "gone", "HEAD~1", code=6)
    market.run("tag", "delete", "v1")
    clean(market, 0)
    market.run("export", "--at", tagged, code=6)


def test_a_backup_and_an_upgraded_store_have_their_tags(tmp_path):
    graph, _ = saved_graph(tmp_path)
    graph.run("tag", "create", "v1", "HEAD~1")
    graph.run("backup", "--out", "copy.omni")
    assert graph.json("tag", "list", "--store", "copy.omni") == graph.json("tag", "list")
    assert tags(graph) == {"v1": graph.head("HEAD~1")}
