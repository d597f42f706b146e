"""Unusual streams, file systems and limits around a command."""

import fcntl
import json
import os
import resource
import select
import subprocess

import pytest
from outcomes import fork, rate
from servers import Server, needs_network
from support import MARKET, SCHEMA, shop, wait_until

# As flock(2) and fsync(2) allow, for whatever is under a folder called nfs.
NFS = r"""
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static int on_nfs(int fd) {
  char link[40], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/nfs");
}
int flock(int fd, int operation) {
  if (on_nfs(fd) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) return errno = EBADF, -1;
  return syscall(SYS_flock, fd, operation);
}
int fsync(int fd) {
  struct stat status;
  if (on_nfs(fd) && !fstat(fd, &status) && S_ISDIR(status.st_mode)) return errno = EINVAL, -1;
  return syscall(SYS_fsync, fd);
}
"""


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize("command", [
    ["mutate", "-e", 'insert Shop { name: "inn" }'], ["commit", "revert", "HEAD"],
    ["load", "--mode", "merge", "--data", MARKET / "week-1.jsonl"], ["branch", "merge", "side"],
    ["schema", "apply", "--schema", "wider.pg"], ["import", "Notes=notes.csv"],
], ids=lambda command: command[0])
def test_a_failure_after_a_commit_says_that_it_stands(market, command, flags):
    (market.folder / "wider.pg").write_text(SCHEMA + "node Note { text: String }")
    (market.folder / "notes.csv").write_text("id,text\n1,a\n")
    if "side" in command:
        fork(market, "side")
        rate(market, "mill", 1, "--branch", "side")
    before = market.head()
    with open("/dev/full", "w") as full:
        error = market.run(*command, *flags, stdout=full, code=1).stderr
    assert market.head() != before and f"commit {market.head()} stands" in error
    assert "No space left" in error and "again" not in error


def test_lost_output_never_passes_for_a_lost_write(market):
    with open("/dev/full", "w") as full:
        assert "done its work" in market.run("branch", "create", "x", stdout=full, code=1).stderr
        trial = market.run("commit", "revert", "HEAD", "--dry-run", stdout=full, code=1)
        assert "No space left" in trial.stderr and "done its work" not in trial.stderr
    reader, writer = os.pipe()
    os.close(reader)
    done = market.run("mutate", "-e", 'insert Shop { name: "inn" }', stdout=writer, code=-13)
    os.close(writer)
    assert f"commit {market.head()} stands" in done.stderr


def test_standard_streams_may_be_non_blocking(graph):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with graph.start("load", "--data", "-", "--mode", "merge", stdin=reader) as load:
        with open(writer, "w") as lines:
            lines.writelines(json.dumps(shop(f"shop-{n}")) + "\n" for n in range(5000))
    os.close(reader)
    assert load.returncode == 0
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with graph.start("export", stdout=writer) as export, open(reader) as lines:
        wait_until(lambda: not select.select([], [writer], [], 0)[1])
        os.close(writer)
        assert len(lines.readlines()) == 5000
    assert export.returncode == 0


def test_files_and_folders_can_be_on_nfs(market):
    shim = market.folder / "shim.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim], input=NFS, text=True,
                   check=True)
    (market.folder / "nfs").mkdir()
    for command in ("baseline --out nfs/out --cursor-out nfs/cursor", "poll --cursor-out nfs/poll",
                    "consume --to-dir nfs/a/b", "consume --exec cat --cursor-file nfs/exec") * 2:
        market.run("changes", *command.split(), env={"LD_PRELOAD": shim})
    for name in ("out", "cursor", "poll", "exec", "a/b/manifest.json"):
        assert (market.folder / "nfs" / name).read_text()


def test_a_very_long_busy_timeout_waits(market):
    with open(f"{market.path}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        writer = market.start("branch", "create", "x", "--busy-timeout", "20000w")
        # This one has the time to give up while the other must not.
        market.run("branch", "create", "y", "--busy-timeout", "1s", code=75)
    assert writer.wait(60) == 0


def test_a_failed_handler_has_a_json_document(market):
    body = market.json("changes", "consume", "--exec", "exit 3", "--cursor-file", "c", code=8)
    assert body["code"] == "handler_failed" and "handler" in body["error"]


def test_a_missing_or_full_tmpdir_is_named(graph):
    graph.load([shop(f"shop-{n}") for n in range(20000)])
    check = ["commit", "check", "HEAD", "--forbid", "insert", "--format", "junit"]
    error = graph.run(*check, env={"TMPDIR": "/no/such"}, code=1).stderr
    assert "'/no/such' ($TMPDIR)" in error
    error = graph.run(*check, code=1, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (100_000, 100_000))).stderr
    assert "$TMPDIR" in error and "store" not in error


def test_too_few_descriptors_are_not_blamed_on_permissions(market):
    def baseline(most):
        return market.run("changes", "baseline", "--out", "out", code=None, preexec_fn=lambda: (
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))))

    failures = [done.stderr for done in map(baseline, range(4, 14)) if done.returncode]
    assert len(failures) >= 3 and [error for error in failures if "ulimit -n" not in error] == []


@needs_network
def test_too_few_descriptors_are_not_blamed_on_the_port(market):
    with Server(market.path) as server:
        def serve(most):
            return market.run("serve", "--unauthenticated", "--bind", f"127.0.0.1:{server.port}",
                              code=1, preexec_fn=lambda: (
                                  resource.setrlimit(resource.RLIMIT_NOFILE, (most, most)))).stderr

        *_, short, enough = dict.fromkeys(map(serve, range(4, 14)))
    assert "cannot listen" in short and "ulimit -n" in short
    assert "already in use" in enough and "port is free" in enough


def test_brackets_in_an_argument_do_not_split_it(market):
    market.load([shop("[a,b]"), shop("a")])
    assert [change["id"] for change in market.changes("HEAD", "--id", "[a,b]")] == ["[a,b]"]
    assert len(market.json("history", "Shop", "[a,b]")["blocks"]) == 1
    assert "[a,b]'" in market.run("changes", "status", "[a,b]", code=1).stderr
    assert "'[a,b]'" in market.run("commit", "show", "HEAD", "[a,b]", code=2).stderr


@pytest.mark.parametrize("command", [
    "snapshot --where x", "frobnicate", "commit zzz", "export --type Airport",
    "snapshot --branch nightly", "export --where isin=1", "commit show nightly",
    "diff HEAD~1 --format yaml"])
def test_nothing_is_suggested_unless_it_is_near(market, command):
    error = market.run(*command.split(), code=None).stderr
    assert error.startswith("error: ") and "did you mean" not in error and "''" not in error
