"""Runs the binary under fault_shim.so, which logs its writes, syncs and renames and fails one."""

import fcntl
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import BUILD, SANITIZED, Graph

KINDS = ["io", "full", "kill"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}


def traced(graph, *args, at=0, kind="", disk="", **options):
    """Returns the finished process, and its calls as "sync NAME", NAME relative to its folder."""
    with tempfile.NamedTemporaryFile("r") as log:
        env = {"LD_PRELOAD": BUILD / "fault_shim.so", "FAULT_LOG": log.name,
               "FAULT_AT": at, "FAULT_KIND": kind, "FAULT_DISK": disk}
        done = graph.run(*args, env=env, **options)
        folder = str(graph.folder.resolve())
        return done, log.read().replace(folder + "/", "").replace(folder, ".").splitlines()


@contextmanager
def copy_of(graph):
    """The graph's whole folder, sinks and all, somewhere else."""
    with tempfile.TemporaryDirectory(dir=graph.folder.parent) as parent:
        folder = shutil.copytree(graph.folder, Path(parent) / "copy", symlinks=True)
        yield Graph(folder, schema=None, name=graph.path.name)


def each_fault(graph, kind, *args):
    """Yields (a copy of the graph, the finished process, the failed call) for each call in turn."""
    with copy_of(graph) as copy:
        calls = traced(copy, *args)[1]
    assert any(call.startswith("sync") for call in calls), calls
    for at, call in enumerate(calls, 1):
        # Of a run of equal calls, the first and last will do where they only size SQLite's
        # shared memory, or where the build is slow.
        if (SANITIZED or call.endswith("-shm")) and calls[max(at - 2, 0):at + 1] == [call] * 3:
            continue
        with copy_of(graph) as copy:
            done, seen = traced(copy, *args, at=at, kind=kind, code=None)
            print(f"{kind} at call {at}, {call}: exit {done.returncode} {done.stderr}")
            assert seen[at - 1].endswith(" FAULT")
            assert done.returncode in ([-signal.SIGKILL] if kind == "kill" else [0, 1])
            if done.returncode == 1:
                assert_one_error(done)
            yield copy, done, call


def assert_one_error(done):
    lines = [line for line in done.stderr.splitlines() if not line.startswith("warning: ")]
    assert [line.split(": ")[0] for line in lines] in (["error"], ["error", "hint"]), done.stderr


def temporary_files(folder):
    return sorted(path.name for path in folder.rglob(".*"))


@contextmanager
def running(graph, *args, **options):
    """A process that is killed at the end of the block, if it is still there."""
    with graph.start(*args, **{**PIPES, **options}) as process:
        try:
            yield process
        finally:
            process.kill()
            # The pipes close only when its children have gone too.
            process.communicate(timeout=60)


@contextmanager
def holding(lock):
    with open(lock, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def has_open(process, name):
    """Whether the process has got as far as opening a file of this name."""
    try:
        return any(fd.readlink().name == name for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def state_of(graph):
    """Verification ties the rest of the store to its journal, so the journal stands for it."""
    return graph.json("journal", "verify")["events"], graph.run("export").stdout
