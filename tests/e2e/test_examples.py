"""Runs the demo and each recipe in examples/."""

import json
import shutil
import subprocess

import pytest
from support import (
    BINARY, MARKET, ROOT, SCHEMA, Graph, apply_changes, entities, environment, json_lines, shop
)

EXAMPLES = ROOT / "examples"
WEEK_1 = (MARKET / "week-1.jsonl").read_text()
WEEK_2 = (MARKET / "week-2.jsonl").read_text()


def execute(*command, folder, code=0, input="", **variables):
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment(**variables), input=input,
        capture_output=True, encoding="utf-8", timeout=120,
    )
    assert done.returncode == code, done.stderr
    return done


def recipe(graph, name, *args, **options):
    return execute(
        EXAMPLES / name, *args, folder=graph.folder, OMNIGRAPH_STORE=graph.path, **options
    )


def test_the_demo_shows_the_three_commands_and_leaves_nothing(tmp_path):
    demo = execute(
        EXAMPLES / "demo.sh", BINARY, folder=tmp_path, TMPDIR=tmp_path, OMNIGRAPH_STORE="other"
    )
    for command in ("import", "changes baseline", "commit changes", "changes poll"):
        assert f"\n$ omnigraph {command} " in demo.stdout
    assert "~ 2  bakery  rating: 3 → 4\n" in demo.stdout
    assert "(no new commits)" in demo.stdout
    assert demo.stderr == ""
    assert list(tmp_path.iterdir()) == []


def test_the_commands_of_the_demo_can_be_copied(tmp_path):
    shown = execute(EXAMPLES / "demo.sh", BINARY, folder=tmp_path).stdout.splitlines()
    script = "\n".join(line[2:] for line in shown if line.startswith("$ "))
    copied = execute("sh", "-ec", script, folder=shutil.copytree(MARKET, tmp_path / "market"))
    assert "(no new commits)" in copied.stdout


def test_the_cron_export_is_silent_and_replays_to_the_graph(graph):
    for week in (WEEK_1, WEEK_2):
        graph.load(week, mode="overwrite")
        done = recipe(graph, "cron-export.sh", "exports", "0s")
        assert done.stdout + done.stderr == ""
    folder = graph.folder / "exports"
    files = json.loads((folder / "manifest.json").read_text())["files"]
    baseline, changes = (json_lines((folder / file["name"]).read_text()) for file in files)
    assert apply_changes(entities(baseline), changes) == graph.state()
    graph.run("commit", "changes", "HEAD~1", code=6)


def test_the_replica_answers_sql_before_and_after_a_rebuild(market):
    rows = ["supplier|customer|rating|price", "bakery|cafe||2.0", "mill|bakery|4|3.5"]
    assert recipe(market, "sql-replica.sh", "replica.db").stdout.splitlines() == rows
    market.mutate('delete Shop where name = "cafe"')
    market.run("cleanup", "--keep", "0", "--confirm")
    assert recipe(market, "sql-replica.sh", "replica.db").stdout.splitlines() == [rows[0], rows[2]]


def test_the_jq_handler_reports_ratings_once_per_commit(graph):
    consume = ("changes", "consume", "--exec", '"$HANDLER" ratings', "--cursor-file", "cursor")
    env = {"HANDLER": EXAMPLES / "jq-handler.sh"}
    graph.load(WEEK_1)
    graph.run(*consume, env=env)
    position = (graph.folder / "cursor").read_text()
    commit = graph.load(WEEK_2, mode="overwrite")
    for _ in range(2):
        (graph.folder / "cursor").write_text(position)
        graph.run(*consume, env=env)
        reports = {path.name: path.read_text() for path in (graph.folder / "ratings").iterdir()}
        assert reports == {f"{commit}.tsv": "bakery\t3\t4\n"}


def test_the_jq_handler_fails_when_jq_does(graph):
    done = execute(
        "sh", "-c", '"$0" ratings || echo refused', EXAMPLES / "jq-handler.sh", input="{",
        folder=graph.folder, OMNIGRAPH_EVENT="changes", OMNIGRAPH_COMMIT_ID="any",
    )
    assert done.stdout == "refused\n"


def test_the_cron_export_destroys_no_history_unasked(graph):
    old = Graph(graph.folder, schema=None, name="old.omni")
    (old.folder / "shops.csv").write_text("name\nmill\n")
    old.run("import", "shops.csv", "--key", "name", "--date", "2001-01-01")
    (old.folder / "shops.csv").write_text("name\nmill\ninn\n")
    old.run("import", "shops.csv", "--date", "2001-01-02")
    recipe(old, "cron-export.sh", "exports")
    assert len(old.changes("HEAD~1")) == 1


@pytest.mark.parametrize("obstacle", ["gap", "boundaries"])
def test_recovery_names_what_was_missed_and_delivers_the_rest(graph, obstacle):
    handler = 'echo "$OMNIGRAPH_EVENT $OMNIGRAPH_COMMIT_ID" >>events; cat >>lines.jsonl'
    first = graph.load(WEEK_1)
    assert recipe(graph, "recover-gap.sh", "cursor", handler).stdout == ""
    stops, missed = [], []
    for added in ("street: String?", "street: String? town: String?"):
        if obstacle == "gap":
            stops = [graph.load([shop(added)], "--as", "importer")]
            missed.append(f"missed {stops[-1]}: load by importer, +1 ~0 -0")
        else:
            graph.apply_schema(SCHEMA.replace("rating: I32?", f"rating: I32? {added}"))
            stops.append(graph.head())
            missed.append(f"missed {stops[-1]}: schema apply by no actor, +0 ~0 -0")
    later = [graph.load([shop(name)]) for name in ("forge", "inn")]
    if obstacle == "gap":
        graph.run("cleanup", "--keep", "2", "--confirm", "--ignore-consumers")

    assert recipe(graph, "recover-gap.sh", "cursor", handler).stdout.splitlines() == missed
    assert (graph.folder / "events").read_text().splitlines() == [
        *(f"baseline {commit}" for commit in [first, *stops]),
        *(f"changes {commit}" for commit in later)]


def test_recovery_does_not_hide_a_failing_handler(market):
    recipe(market, "recover-gap.sh", "cursor", "false", code=8)
    assert not (market.folder / "cursor").exists()


@pytest.mark.parametrize(
    "dump, code, branches",
    [
        pytest.param(WEEK_2, 0, ["main"], id="good"),
        pytest.param(WEEK_2.splitlines()[0], 7, ["main"], id="truncated"),
        pytest.param(WEEK_2.replace("1998", "1999"), 7, ["main", "nightly"], id="against a rule"),
    ],
)
def test_the_gate_merges_only_a_good_dump(graph, dump, code, branches):
    before = graph.load(WEEK_1)
    (graph.folder / "dump.jsonl").write_text(dump)
    recipe(graph, "ci-gate.sh", "nightly", "dump.jsonl", code=code)
    assert graph.json("branch", "list")["branches"] == branches
    assert (graph.head() == before) == (code != 0)
    assert (("node", "Shop", "cafe") in graph.state()) == (code == 0)


@pytest.fixture
def journal(market):
    """A journal with every kind of event, and with text that is not ASCII."""
    market.load([shop("deli")], "--branch", "café", "--from", "main", "--as", "rédaction")
    market.run("branch", "merge", "café", "--delete-branch")
    market.apply_schema(SCHEMA.replace("rating: I32?", "rating: I32? street: String?"))
    market.run("cleanup", "--keep", "1", "--confirm")
    return market.json("journal", "list")


def test_the_chain_check_agrees_with_verify(market, journal):
    done = recipe(market, "check_journal.py", input=json.dumps(journal))
    assert done.stdout.strip() == market.json("journal", "verify")["head"]


@pytest.mark.parametrize(
    "tamper", [lambda events: events[2].update(actor_id="editor"), lambda events: events.pop(2)],
    ids=["edited", "removed"],
)
def test_the_chain_check_names_the_first_bad_event(market, journal, tamper):
    tamper(journal["events"])
    done = recipe(market, "check_journal.py", input=json.dumps(journal), code=1)
    assert done.stderr == "the chain breaks at event 3\n"
