"""Usage, addressing, exit codes and error bodies, for every command."""

import contextlib
import fcntl
import json
import os
import re
import sqlite3
import subprocess

import pytest
from outcomes import fork, rate, refused
from support import MARKET, SCHEMA, Graph, run, shop

READS = [
    "commit changes HEAD", "commit changes HEAD --stat", "commit changes HEAD --one-page --limit 1",
    "commit changes HEAD --kind edge --type Shop", "commit list", "commit list --oneline -n 1",
    "commit list --actor nobody", "commit show HEAD", "commit check --require-actor",
    "changes poll", "changes poll --start beginning --max-commits 1", "diff HEAD~2 HEAD",
    "diff HEAD HEAD --stat --exit-code", "history Shop mill", "history Shop mill --blame",
    "snapshot", "branch list", "schema show", "schema plan --schema schema.pg", "journal list",
    "journal list --live --limit 1", "journal verify", "cleanup --keep 1",
    "changes baseline --out snapshot.jsonl", "backup --out copy.omni",
    "load --data week-1.jsonl --mode overwrite --dry-run", "commit revert HEAD --dry-run",
    "branch merge side --dry-run --stat",
]
WRITES = [
    "load --data week-1.jsonl --mode overwrite", "mutate --query edit.gq", "commit revert HEAD",
    "branch create other", "branch delete side", "branch merge side --delete-branch",
    "schema apply --schema schema.pg", "cleanup --keep 1 --confirm", "optimize",
    "changes consume --to-dir exports", "changes consume --to-sqlite replica.db",
    "changes consume --exec cat --cursor-file position",
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A store that its tests only read."""
    graph = Graph(tmp_path_factory.mktemp("shared"))
    for week in ("week-1.jsonl", "week-2.jsonl"):
        graph.load((MARKET / week).read_text(), "--as", "importer", mode="overwrite")
    return with_inputs(graph)


def with_inputs(graph):
    for name in ("schema.pg", "week-1.jsonl"):
        (graph.folder / name).write_bytes((MARKET / name).read_bytes())
    (graph.folder / "edit.gq").write_text('query edit() { insert Shop { name: "inn" } }')
    fork(graph, "side")
    return graph


def assert_one_document(text):
    assert text == json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("command", READS)
def test_no_prose_in_json_from_a_read_and_no_change_to_the_store(shared, command):
    before = shared.path.read_bytes()
    done = shared.run(*command.split(), "--json", "--as", "editor", "--yes", "--color", "always")
    assert_one_document(done.stdout)
    assert done.stderr == "" or command.startswith("cleanup")
    assert shared.path.read_bytes() == before


@pytest.mark.parametrize("command", WRITES)
def test_no_prose_in_json_from_a_write(market, command):
    with_inputs(market)
    if command.startswith("schema"):
        market.run("branch", "delete", "side")
    assert_one_document(market.run("--json", *command.split()).stdout)


def test_no_prose_in_json_when_the_store_is_missing(shared):
    before = set(shared.folder.iterdir())
    for command in READS + WRITES:
        done = shared.run(*command.split(), "--json", "--store", "missing.omni", code=1)
        assert_one_document(done.stdout)
        body = json.loads(done.stdout)
        assert list(body.items())[1:] == [("status", 404), ("code", "not_found")], command
        assert re.fullmatch(f"error: {re.escape(body['error'])}\n(hint: .*\n)?", done.stderr)
    assert set(shared.folder.iterdir()) == before


@pytest.mark.parametrize("command, status", [
    ("commit show 0000000000", 404), ("commit changes HEAD~9", 404), ("snapshot --branch x", 404),
    ("changes poll --branch x", 404), ("commit changes HEAD --type X", 400),
    ("commit list --since someday", 400), ("cleanup --older-than 3x", 400),
    ("branch create a..b", 400), ("mutate -e \udcff", 400), ("history \udcff x", 400),
    ("commit show \udcff\udcfe", None), ("snapshot --branch \udcc3", None),
    ("load --mode merge --data missing.jsonl", None), ("load --mode merge --data .", None),
    ("schema plan --schema week-1.jsonl", 400), ("changes status missing", None),
])
def test_no_prose_in_json_from_an_error(shared, command, status):
    done = shared.run(*command.split(), "--json", code=1)
    body = json.loads(done.stdout)
    assert body["code"] == {400: "bad_request", 404: "not_found", 500: "internal"}[body["status"]]
    assert status in (None, body["status"])


@pytest.mark.parametrize("command", [
    "commit", "frobnicate", "commit changes", "commit changes HEAD --bogus", "diff",
    "changes poll --start now --cursor x", "changes poll --limit many", "changes poll --limit -1",
    "changes poll --op upsert", "changes poll --kind vertex", "changes poll --format dot",
    "changes poll --follow", "changes baseline", "commit changes HEAD --format csv",
    "load --data week-1.jsonl", "load --data week-1.jsonl --mode replace", "mutate",
    "load --data week-1.jsonl --mode merge --all-types", "mutate -e x --query edit.gq",
    "mutate -e x --params {} --params-file x", "export", "init --schema schema.pg new.omni",
    "snapshot a.omni --store b.omni", "branch list --uri a.omni --store b.omni",
])
def test_bad_usage_is_exit_2_with_no_body(shared, command):
    done = shared.run(*command.split(), "--json", code=2)
    assert done.stdout == "" and re.fullmatch("error: .*\n(hint: .*\n)?", done.stderr)


@pytest.mark.parametrize("flag", ["--where", "--as"])
def test_a_flag_that_is_given_twice_is_refused_by_name(shared, flag):
    error = shared.run("export", flag, "rating = 1", flag, "rating = 2", code=2).stderr
    assert error.startswith(f"error: {flag} may be given only once\n")


@pytest.mark.parametrize("address", [
    "postgresql://me:hush@db/graph", "postgresql://me:a@/hush@db/graph", "https://:hush@db",
    "postgresql://db/graph?password=hush&user=me", "host=db password='a \\' hush' user=me"])
@pytest.mark.parametrize("command", ["changes consume", "cleanup --keep 0", "log --store", ""])
def test_an_address_in_the_wrong_place_shows_no_password(shared, command, address):
    done = shared.run(*command.split(), address, "--json", code=None)
    assert "***" in done.stderr and "hush" not in done.stderr + done.stdout


def test_every_way_to_name_a_store(shared):
    path, wanted = shared.path, shared.run("commit", "list").stdout
    for args in (["commit", "list", path], ["--store", path, "commit", "list"],
                 ["commit", "--store", path, "list"], ["commit", "list", f"--store={path}"],
                 ["commit", "list", f"file://{path}"], ["commit", "list", "--uri", path]):
        assert run(*args, env={"OMNIGRAPH_STORE": "missing.omni"}).stdout == wanted
    assert "OMNIGRAPH_STORE" in run("commit", "list", code=2).stderr
    assert shared.json("cleanup", f"file://{path}", "--keep", 1)["uri"] == f"file://{path}"
    shared.run("commit", "list", "--store", "", code=1)
    assert "object storage" in shared.run("commit", "list", "s3://bucket/graph", code=1).stderr


@pytest.mark.parametrize("name", ["a b%20?#é.omni", ":memory:", "file:x?mode=ro"])
def test_an_odd_name_is_only_a_name(tmp_path, name):
    run("init", "--schema", "-", name, input=SCHEMA, cwd=tmp_path)
    assert run("branch", "list", "--store", name, cwd=tmp_path).stdout == "main\n"
    assert run("branch", "list", "--store", (tmp_path / name).as_uri()).stdout == "main\n"


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute(statement)


@pytest.mark.parametrize("make", [
    lambda path: path.touch(),
    lambda path: path.write_text("not a database\n" * 100),
    lambda path: execute(path, "CREATE TABLE notes (text)"),
], ids=["empty", "text", "sqlite"])
def test_a_foreign_file_is_refused_untouched(tmp_path, make):
    graph = Graph(tmp_path, None)
    make(graph.path)
    before = graph.path.read_bytes()
    for command in ("export", "branch create x", "optimize"):
        assert "not an omnigraph store" in graph.run(*command.split(), code=1).stderr
    assert graph.path.read_bytes() == before and list(tmp_path.iterdir()) == [graph.path]


def test_a_newer_store_is_refused_untouched(graph):
    execute(graph.path, "PRAGMA user_version = 999")
    before = graph.path.read_bytes()
    for command in ("export", "branch create x"):
        assert "newer" in graph.run(*command.split(), code=1).stderr
    assert graph.path.read_bytes() == before


def test_what_belongs_to_the_original_is_refused_with_the_way_across(shared):
    error = shared.run("export", shared.folder, code=1).stderr
    assert "directory" in error and "'export' there" in error and "'load' here" in error
    for command in ("lint", "query", "read", "embed", "cluster"):
        done = shared.run(command, code=None)
        assert done.returncode in (1, 2) and done.stderr.startswith("error: "), command
        assert "unknown command" not in done.stderr


def test_version():
    release, store_format = run("version").stdout.splitlines()
    assert re.fullmatch(r"omnigraph \d+\.\d+\.\d+", release)
    assert re.fullmatch(r"internal-schema \d+", store_format)
    assert run("--version").stdout == run("-v").stdout == release + "\n"
    assert_one_document(run("version", "--json").stdout)


def test_a_writer_that_gives_up_waiting_is_exit_75_with_no_body(market):
    with open(f"{market.path}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refused(market, "branch", "create", "x", "--busy-timeout", 0, "--json", code=75)


def test_a_lost_write_error_is_exit_1_for_every_command(shared):
    commands = [f"{command} {flag}" for command in READS for flag in ("", "--json")]
    commands.remove("cleanup --keep 1 ")
    commands.remove("commit list --actor nobody ")
    with open("/dev/full", "w") as full:
        for command in [*commands, "export", "version", "--help", "diff HEAD~1 HEAD --exit-code"]:
            done = shared.run(*command.split(), stdout=full, code=1)
            assert "No space left" in done.stderr, command


def test_a_lost_write_error_saves_no_cursor(market):
    command = ["changes", "poll", "--start", "beginning", "--format", "csv", "--cursor-out", "c"]
    with open("/dev/full", "w") as full:
        market.run(*command, stdout=full, code=1)
    market.run(*command, preexec_fn=lambda: os.close(1), code=1)
    assert not (market.folder / "c").exists()


@pytest.mark.parametrize("command", [
    "export", "commit changes HEAD~1 --json", "diff HEAD~2 HEAD --format csv",
    "changes poll --start beginning --cursor-out c", "changes poll --start beginning --follow"])
def test_a_lost_write_error_into_head_is_a_quiet_stop(graph, command):
    graph.load([shop(f"shop-{n}") for n in range(5000)])
    rate(graph, "shop-1", 1)
    with graph.start(*command.split(), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as writer:
        head = subprocess.run(["head", "-1"], stdin=writer.stdout, capture_output=True, check=True)
        writer.stdout.close()
        assert head.stdout.count(b"\n") == 1
        assert writer.wait(60) != 0 and writer.stderr.read() == b""
    assert not (graph.folder / "c").exists()
