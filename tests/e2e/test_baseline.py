"""How `changes baseline` installs its file."""

import os
import re
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from faults import (KINDS, assert_one_error, each_fault, has_open, holding, running,
                    temporary_files, traced)
from sinks import add_shops
from support import (BINARY, SANITIZED, apply_changes, entities, environment, json_lines, shop,
                     wait_until)

BASELINE = ("changes", "baseline", "--out", "snapshot.jsonl")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def out(tmp_path):
    path = tmp_path / "snapshot.jsonl"
    path.write_text("old\n")
    return path


def test_the_file_is_the_export_and_the_cursor_follows_it(market, out):
    printed = market.json(*BASELINE, "--cursor-out", "cursor")
    assert list(printed) == ["snapshot_commit_id", "resume_cursor"]
    assert printed["snapshot_commit_id"] == market.head()
    assert out.read_text() == market.run("export").stdout
    assert (market.folder / "cursor").read_text().strip() == printed["resume_cursor"]
    assert market.run(*BASELINE).stdout.splitlines() == [
        "snapshot: snapshot.jsonl", *(f"{key}: {value}" for key, value in printed.items())]
    later = add_shops(market, "forge")
    blocks = market.json("changes", "poll", "--cursor", printed["resume_cursor"])["blocks"]
    assert [block["cause"]["graph_commit_id"] for block in blocks] == later


@pytest.mark.parametrize("flags, types", [
    (["--kind", "edge"], {"Supplies"}),
    (["--type", "Shop"], {"Shop"}),
    (["--op", "delete"], {"Shop", "Supplies"}),
    (["--kind", "edge", "--type", "Shop"], set()),
])
def test_filters_select_the_contents_and_bind_the_cursor(market, out, flags, types):
    cursor = market.json(*BASELINE, *flags)["resume_cursor"]
    wanted = {key: image for key, image in market.state().items() if key[1] in types}
    assert entities(json_lines(out.read_text())) == wanted
    market.run("changes", "poll", "--cursor", cursor, *flags)
    market.run("changes", "poll", "--cursor", cursor, code=3)


def test_it_locks_writes_syncs_renames_syncs_confirms_prints_and_unlocks(market, out):
    subprocess.run(
        ["strace", "-y", "-o", "trace", "-e", "trace=flock,write,fsync,close,%file", BINARY,
         *BASELINE, "--cursor-out", "cursor"], cwd=market.folder, check=True, capture_output=True,
        # LeakSanitizer cannot work under ptrace.
        env={**environment(OMNIGRAPH_STORE=market.path), "LSAN_OPTIONS": "detect_leaks=0"})
    folder = re.escape(str(market.folder.resolve()))
    steps = [r"flock\(.*/snapshot.jsonl.lock>, LOCK_EX"]
    for name in ("snapshot.jsonl", "cursor"):
        steps += [rf"open.*{folder}/\.{name}.*O_EXCL", rf"write\(\d+<{folder}/\.{name}",
                  rf"fsync\(\d+<{folder}/\.{name}", rf'rename.*"{folder}/{name}"',
                  rf"fsync\(\d+<{folder}>", rf'\w*stat.*"{folder}/{name}"']
    steps += [r'write\(\d+<pipe.*"snapshot: ', r"close\(.*/snapshot.jsonl.lock>"]
    trace = iter((market.folder / "trace").read_text().splitlines())
    for step in steps:
        assert any(re.match(step, line) for line in trace), step


def test_a_second_run_waits_for_the_lock(market, out):
    with holding(f"{out}.lock"):
        market.run(*BASELINE, "--busy-timeout", "0", code=75)
        process = market.start(*BASELINE, stdout=subprocess.DEVNULL)
        wait_until(lambda: has_open(process, "snapshot.jsonl.lock"))
        assert out.read_text() == "old\n"
    assert process.wait(60) == 0
    assert out.read_text() == market.run("export").stdout


@pytest.mark.parametrize("umask, mode", [(0o022, 0o644), (0o077, 0o600), (0o002, 0o664)])
def test_a_new_file_obeys_the_umask(market, umask, mode):
    market.path.chmod(0o666)
    market.run(*BASELINE, "--cursor-out", "cursor", umask=umask)
    assert mode_of(market.folder / "snapshot.jsonl") == mode_of(market.folder / "cursor") == mode


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o440])
def test_a_replaced_file_keeps_its_mode(market, out, mode):
    out.chmod(mode)
    market.run(*BASELINE, umask=0o022)
    assert (mode_of(out), out.read_text()) == (mode, market.run("export").stdout)


@pytest.mark.parametrize("dangling", [False, True])
def test_a_symlink_is_followed_and_stays(market, dangling):
    target = market.folder / "elsewhere" / "real.jsonl"
    target.parent.mkdir()
    if not dangling:
        target.write_text("old\n")
    (market.folder / "hop").symlink_to("elsewhere/real.jsonl")
    (market.folder / "snapshot.jsonl").symlink_to("hop")
    calls = traced(market, *BASELINE)[1]
    assert os.readlink(market.folder / "snapshot.jsonl") == "hop"
    assert target.read_text() == market.run("export").stdout
    assert calls[-2:] == ["rename elsewhere/real.jsonl", "sync elsewhere"]


@pytest.mark.parametrize("flag", ["--out", "--cursor-out"])
@pytest.mark.parametrize("path", [
    "", "missing/file", "folder", "new/", "fifo", "loop", "graph.omni", "folder/../graph.omni",
    "graph.omni-wal", "graph.omni-shm", "graph.omni.lock", "soft", "hard",
])
def test_a_bad_destination_is_refused_before_any_work(market, out, flag, path):
    (market.folder / "folder").mkdir()
    os.mkfifo(market.folder / "fifo")
    (market.folder / "loop").symlink_to("loop")
    (market.folder / "soft").symlink_to("graph.omni")
    os.link(market.path, market.folder / "hard")
    before = sorted(market.folder.iterdir()), market.path.read_bytes()
    done = market.run(*(BASELINE[:2] if flag == "--out" else BASELINE), flag, path, code=1)
    assert_one_error(done)
    assert (sorted(market.folder.iterdir()), market.path.read_bytes()) == before
    assert (done.stdout, out.read_text()) == ("", "old\n")


@pytest.mark.parametrize("path", ["snapshot.jsonl", "snapshot.jsonl.lock"])
def test_the_cursor_cannot_replace_the_snapshot_or_its_lock(market, out, path):
    market.run(*BASELINE, "--cursor-out", path, code=1)
    assert out.read_text() == "old\n"


@pytest.mark.parametrize("flags, status", [
    (["--branch", "nowhere"], 404), (["--type", "Shopp"], 400), (["--principal", "editor"], 403),
])
def test_good_output_destroyed_by_a_bad_request(market, out, flags, status):
    body = market.json(*BASELINE, *flags, code=1)
    assert (body["status"], "resume_cursor" in body) == (status, False)
    assert (out.read_text(), temporary_files(market.folder)) == ("old\n", [])


@pytest.mark.parametrize("kind", KINDS)
def test_good_output_destroyed_by_a_failed_step(market, kind):
    command = (*BASELINE, "--cursor-out", "cursor")

    def installed(graph):
        return [(graph.folder / name).read_text() for name in ("snapshot.jsonl", "cursor")]

    market.run(*command)
    old = installed(market)
    add_shops(market, "forge")
    new = [market.run("export").stdout, market.json("changes", "poll")["cursor"] + "\n"]
    wanted = old
    for copy, done, call in each_fault(market, kind, *command):
        assert (done.returncode != 0, done.stdout) == (True, "")
        assert installed(copy) == wanted
        assert kind == "kill" or temporary_files(copy.folder) == []
        copy.run(*command)
        assert (installed(copy), temporary_files(copy.folder)) == (new, [])
        wanted = {"rename snapshot.jsonl": [new[0], old[1]], "rename cursor": new}.get(call, wanted)
    assert wanted == new


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_file(market, out, number):
    with holding(market.folder / "cursor.lock"):
        with running(market, *BASELINE, "--cursor-out", "cursor") as process:
            wait_until(lambda: has_open(process, "cursor.lock"))
            process.send_signal(number)
            assert (process.communicate(timeout=60)[0], process.returncode) == ("", -number)
    assert (out.read_text(), temporary_files(market.folder)) == ("old\n", [])


def test_snapshot_and_stream_drift(graph, out):
    def write():
        for turn in range(8 if SANITIZED else 25):
            lines = [shop(f"shop-{turn + n}", rating=turn % 5 + 1) for n in range(200)]
            graph.load(lines, mode="overwrite")

    taken = {}
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        while not taken or not writer.done():
            cursor = graph.json(*BASELINE)["resume_cursor"]
            assert taken.setdefault(cursor, out.read_text()) == out.read_text()
        writer.result()
    final = graph.state()
    for cursor, snapshot in taken.items():
        feed = graph.json("changes", "poll", "--cursor", cursor)
        changes = [change for block in feed["blocks"] for change in block["changes"]]
        assert apply_changes(entities(json_lines(snapshot)), changes) == final
