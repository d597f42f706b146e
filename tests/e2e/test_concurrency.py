"""Several processes and users on one store."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from faults import assert_one_error, has_open, holding, running, traced
from sinks import Folder, add_shops, reclaim
from support import BINARY, SANITIZED, Graph, environment, json_lines, shop, wait_until

NOBODY = 65534
POLL = ("changes", "poll", "--start", "beginning", "--format", "jsonl")


def rate_all(graph, rating, size=2000):
    return graph.load([shop(f"shop-{n}", rating=rating) for n in range(size)])


@contextmanager
def stalled(graph, *args):
    """A reader that has begun, and has more to say than its pipe holds."""
    with running(graph, *args) as reader:
        assert reader.stdout.buffer.peek(1)
        yield reader


def plain_copy(graph):
    shutil.copy(graph.path, graph.folder / "copy.omni")
    return Graph(graph.folder, schema=None, name="copy.omni")


def test_a_racy_receipt(graph):
    def load(n):
        return graph.load([shop(f"shop-{n}-{row}") for row in range(50)], mode="append")

    with ThreadPoolExecutor(8) as pool:
        commits = list(pool.map(load, range(8)))
    for n, commit in enumerate(commits):
        assert {c["id"] for c in graph.changes(commit)} == {f"shop-{n}-{row}" for row in range(50)}
    assert graph.json("journal", "verify")["events"] == 9


def test_one_of_several_racing_preconditions_wins(graph):
    def insert(n):
        return graph.run("mutate", "-e", f'insert Shop {{ name: "{n}" }}', "--if-commit", head,
                         code=None).returncode

    head = graph.head()
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(insert, range(6))) == [0, 4, 4, 4, 4, 4]
    assert len(graph.export()) == 1


def test_writers_queue_for_their_turn(graph):
    with ExitStack() as stack:
        with holding(f"{graph.path}.lock"):
            writers = [stack.enter_context(running(graph, "branch", "create", name))
                       for name in ("a", "b", "c")]
            wait_until(lambda: all(has_open(writer, "graph.omni.lock") for writer in writers))
            assert graph.json("branch", "list")["branches"] == ["main"]
        assert [writer.wait(60) for writer in writers] == [0, 0, 0]
    assert graph.json("branch", "list")["branches"] == ["a", "b", "c", "main"]


@pytest.mark.parametrize("command", [
    ["mutate", "-e", 'insert Shop { name: "forge" }', "--busy-timeout", "1"],
    ["cleanup", "--keep", "0", "--confirm", "--busy-timeout", "0"],
    ["optimize", "--busy-timeout", "0"],
], ids=lambda command: command[0])
def test_a_writer_that_waits_too_long_exits_75(market, command):
    before = market.json("journal", "verify")
    with holding(f"{market.path}.lock"):
        done = market.run(*command, "--json", code=75)
    assert_one_error(done)
    assert (done.stdout, market.json("journal", "verify")) == ("", before)


def test_reads_do_not_wait_for_the_write_turn(market):
    with holding(f"{market.path}.lock"):
        for command in (POLL, Folder.command, ["backup", "--out", "copy.omni"],
                        ["changes", "baseline", "--out", "snapshot.jsonl"]):
            market.run(*command, "--busy-timeout", "0")
    assert Folder(market).state() == market.state()


def test_readers_see_whole_commits(graph):
    def write():
        for turn in range(4 if SANITIZED else 15):
            rate_all(graph, turn % 5 + 1)
            reclaim(graph, keep=1)

    rate_all(graph, 5)
    with ThreadPoolExecutor() as pool:
        writer, finished = pool.submit(write), False
        while not finished:
            finished = writer.done()
            ratings = [line["data"]["rating"] for line in graph.export()]
            assert ratings == ratings[:1] * 2000
            graph.run("journal", "verify")
        writer.result()


@pytest.mark.parametrize("command", [POLL, ("export",)], ids=["poll", "export"])
def test_a_stalled_reader_stops_no_writer_and_keeps_its_view(graph, command):
    rate_all(graph, 1)
    rate_all(graph, 2)
    wanted = graph.run(*command).stdout
    with stalled(graph, *command) as reader:
        graph.mutate("delete Shop where rating = 2", "--busy-timeout", "0")
        assert reclaim(graph, "--busy-timeout", "0")["commits_reclaimed"] >= 3
        add_shops(graph, "forge", flags=["--busy-timeout", "0"])
        assert (reader.stdout.read(), reader.wait(60)) == (wanted, 0)


def test_an_incomplete_copy_after_a_writer(market):
    assert plain_copy(market).json("journal", "verify") == market.json("journal", "verify")


@pytest.mark.parametrize("end", [
    lambda reader: reader.stdout.read(),
    lambda reader: reader.stdout.close(),
    lambda reader: reader.send_signal(signal.SIGINT),
    lambda reader: reader.terminate(),
], ids=["drained", "closed", "interrupted", "terminated"])
def test_an_incomplete_copy_after_a_reader_that_outlasted_a_writer(graph, end):
    rate_all(graph, 1)
    with stalled(graph, *POLL) as reader:
        [commit] = add_shops(graph, "forge")
        end(reader)
        reader.wait(60)
    assert plain_copy(graph).head() == commit


def test_a_backup_has_the_commits_that_are_still_in_the_log(graph):
    rate_all(graph, 1)
    with stalled(graph, *POLL):
        add_shops(graph, "forge")
        graph.run("backup", "--out", "copy.omni")
    copy = Graph(graph.folder, schema=None, name="copy.omni")
    assert copy.json("journal", "verify") == graph.json("journal", "verify")


class Shared(Graph):
    """A store with a guest who may only read it: nobody for root, else its owner after a chmod."""

    def __init__(self, folder):
        super().__init__(folder)
        self.binary = shutil.copy(BINARY, folder)
        shutil.copy(f"{BINARY}-import", folder)

    def allow(self, file_mode, folder_mode):
        self.folder.chmod(folder_mode)
        for path in self.folder.glob("graph.omni*"):
            path.chmod(file_mode)

    @contextmanager
    def guest(self, *args, folder_mode=0o555):
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        self.allow(0o444, folder_mode)
        with subprocess.Popen([self.binary, *args], env=environment(OMNIGRAPH_STORE=self.path),
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                              cwd=self.folder, **user) as process:
            try:
                process.stdout.buffer.peek(1)
                self.allow(0o644, 0o755)
                yield process
            finally:
                process.kill()

    def read(self, *args, code=0, **options):
        with self.guest(*args, **options) as process:
            output = process.stdout.read()
            assert process.wait(60) == code, (output, process.stderr.read())
        return output


@pytest.fixture
def shared():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Shared(Path(folder))


def test_reading_needs_write_access_for_no_command(shared):
    assert shared.read("export") == ""
    for name in ("forge", "inn"):
        add_shops(shared, name)
        for command in (POLL, ["export"], ["commit", "list"], ["journal", "verify"],
                        ["history", "Shop", name], ["diff", "HEAD~1", "HEAD"]):
            assert shared.read(*command) == shared.run(*command).stdout
    body = json.loads(shared.read("branch", "create", "trial", "--json", code=1))
    assert "write access" in body["error"]


def test_reading_needs_write_access_not_even_after_a_killed_writer(shared):
    command = ("mutate", "-e", 'update Shop set { rating: 1 } where name = "forge"')
    add_shops(shared, "forge")
    calls = traced(shared, *command)[1]
    add_shops(shared, "forge")
    traced(shared, *command, at=calls.index("write graph.omni") + 2, kind="kill", code=-9)
    assert json_lines(shared.read("export"))[0]["data"]["rating"] == 1


def test_reading_needs_write_access_not_even_beside_a_writer(shared):
    rate_all(shared, 1)
    rate_all(shared, 2)
    wanted = shared.run(*POLL).stdout
    with shared.guest(*POLL) as reader:
        commit = rate_all(shared, 3)
        reclaim(shared)
        rate_all(shared, 4)
        assert commit in shared.read("commit", "list")
        assert (reader.stdout.read(), reader.wait(60)) == (wanted, 0)


def test_a_guest_is_told_of_missing_side_files_and_makes_none(shared):
    for suffix in ("-wal", "-shm"):
        Path(f"{shared.path}{suffix}").unlink()
    before = sorted(shared.folder.iterdir())
    body = json.loads(shared.read("commit", "list", "--json", code=1, folder_mode=0o777))
    assert "-wal" in body["error"] and sorted(shared.folder.iterdir()) == before
    assert shared.run("commit", "list").stdout == shared.read("commit", "list")


def test_a_guest_reads_a_fresh_backup_and_leaves_nothing_behind(shared):
    add_shops(shared, "forge")
    shared.run("backup", "--out", "graph.omni.copy")
    before = sorted(shared.folder.iterdir())
    wanted = shared.run("export").stdout
    assert shared.read("export", "graph.omni.copy", folder_mode=0o777) == wanted
    assert sorted(shared.folder.iterdir()) == before
