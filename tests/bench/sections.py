"""The parts of the benchmark that measure omnigraph alone."""

import itertools
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from measure import Job, cell, duration, print_table, race, remove, run
from ours import Ours
from workload import Workload


def scale(base: Ours, rounds: int) -> None:
    """The same jobs on a thousand entities, and on ten times the entities or the commits."""
    size, commits = base.work.size, len(base.work.small)
    sizes = {"tiny": (1000, commits), "wide": (size * 10, commits), "long": (size, commits * 10)}
    with ProcessPoolExecutor(len(sizes)) as pool:
        making = [pool.submit(Ours, base.build, name, Workload(*sizes[name])) for name in sizes]
        tiny, wide, long = (future.result() for future in making)
    stores = {
        "1,000 entities": tiny,
        f"{size:,} entities": base,
        f"{size * 10:,} entities": wide,
        f"{commits * 10:,} commits": long,
    }
    jobs: dict[str, tuple[Callable[[Ours], Job], int]] = {
        "Diff of 10 changes": (lambda o: o.diff(o.ten), rounds * 40),
        "Idle poll": (Ours.idle_poll, rounds * 40),
        "One entity's history": (history, rounds * 40),
        "`diff HEAD~10 HEAD`": (lambda o: Job(o.on("diff", "HEAD~10", "HEAD")), rounds * 40),
        "Replay of the small commits": (Ours.replay, rounds),
        "Baseline, fresh": (lambda o: o.baseline(o.fresh), rounds),
        "Baseline, aged": (lambda o: o.baseline(o.aged), rounds),
        "First load": (Ours.load, rounds),
        "Reload, 1% changed": (Ours.reload, rounds),
    }
    rows = []
    for title, (make, times) in jobs.items():
        results = race({name: make(ours) for name, ours in stores.items()}, times)
        rows.append([title, *map(cell, results.values())])
    print_table("At other sizes", ["", *stores], rows)


def history(ours: Ours) -> Job:
    return Job(ours.on("history", "Account", ours.work.id(ours.work.ten[0].entity)))


def consumers(ours: Ours, rounds: int) -> None:
    """Catching up on the small commits, and on one block that holds the first load."""
    consume = [ours.binary, "changes", "consume"]
    run("cp", ours.fresh, "behind.omni")
    run(*consume, "--to-sqlite", "behind.db", "--store", "behind.omni")
    run(*consume, "--to-sqlite", "behind.db", "--max-commits", 2, "--store", ours.aged)

    def stale_replica() -> None:
        run("sh", "-c", "rm -f replica.db*; cp behind.db replica.db; sync")

    whole = ["--start", "beginning", "--store", ours.fresh]
    commits = f"{len(ours.work.small):,} commits"
    jobs = {
        f"{commits} to a folder": Job(
            ours.on("changes", "consume", "--to-dir", "out", "--start", f"after:{ours.large}"),
            remove("out"),
        ),
        f"{commits} to a replica": Job(
            ours.on("changes", "consume", "--to-sqlite", "replica.db"), stale_replica
        ),
        "The first load, as one block, to a folder": Job(
            [*consume, "--to-dir", "out", *whole], remove("out")
        ),
        "The same to a handler": Job(
            [*consume, "--exec", "cat >/dev/null", "--cursor-file", "out", *whole], remove("out")
        ),
        "A baseline to a replica": Job(
            [*consume, "--to-sqlite", "replica.db", "--store", ours.fresh], remove("replica.db*")
        ),
    }
    rows = [[title, cell(job)] for title, job in race(jobs, rounds).items()]
    follow = ours.on("changes", "consume", "--to-dir", "idle", "--start", "now", "--follow")
    with background(follow) as follower:
        time.sleep(1)
        before = cpu_seconds(follower.pid)
        time.sleep(10)
        share = (cpu_seconds(follower.pid) - before) / 10
    rows.append(["An idle `--follow`", f"{share:.2%} of a core"])
    print_table("Consumers", ["", "omnigraph"], rows)


def small_writes(ours: Ours, rounds: int) -> None:
    """Each with its syncs, on the aged store, which it leaves changed."""
    numbers = itertools.count(1)

    def edit(*flags: str) -> list[object]:
        entity = next(numbers)
        statement = f'update Account set {{ visits: -1 }} where number = "{ours.work.id(entity)}"'
        return ours.on("mutate", "-e", statement, *flags)

    def next_update() -> None:
        update.argv = edit()

    def next_delete() -> None:
        delete.argv = ours.on(
            "mutate", "-e", f'delete Account where number = "{ours.work.id(next(numbers))}"'
        )

    def next_branch() -> None:
        create.argv = ours.on("branch", "create", f"idle-{next(numbers)}")

    def next_merge() -> None:
        branch = f"work-{next(numbers)}"
        run(*ours.on("branch", "create", branch))
        run(*edit("--branch", branch))
        run(*edit())
        merge.argv = ours.on("branch", "merge", branch)

    update, delete = Job([], next_update), Job([], next_delete)
    create, merge = Job([], next_branch), Job([], next_merge)
    jobs = {
        "Create a branch": create,
        "Update one node by key": update,
        "Delete one node with its edges": delete,
        "Merge a branch, one change on each side": merge,
    }
    rows = [[title, cell(job)] for title, job in race(jobs, rounds * 10).items()]
    print_table("Small writes", ["", "omnigraph"], rows)


def server(ours: Ours) -> None:
    """Idle polls from 32 clients, on a branch that stands still while main gets commits."""
    run(*ours.on("branch", "create", "still"))
    poll = run(*ours.on("changes", "poll", "--branch", "still"))
    cursor = re.findall(r"cursor: (\S+)", poll)[0]
    with background(ours.on("serve", "--bind", "127.0.0.1:0", "--unauthenticated")) as process:
        assert process.stdout is not None
        graph = f"{process.stdout.readline().split()[-1]}/graphs/{ours.name}"
        start = time.perf_counter()
        run("curl", "-sSf", "-d", "{}", "-o", "base.jsonl", f"{graph}/changes/baseline")
        seconds = time.perf_counter() - start
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak_mb = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6

        url = f"{graph}/changes?branch=still&cursor={cursor}"
        commits = 0
        with background(["wrk", "-t1", "-c32", "-d10s", "--latency", url]) as clients:
            while clients.poll() is None:
                run(*ours.on("mutate", "-e", ours.work.mutation(ours.work.ten)))
                commits += 1
                time.sleep(0.05)
            report = clients.communicate()[0]
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(report)
    rate = float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])
    tail = re.findall(r"99%\s+([\d.]+)(\w+)", report)[0]
    print_table("The server", ["", "omnigraph"], [
        ["Baseline of the aged store, to curl", f"{duration(seconds)}, {peak_mb:.0f} MB"],
        [f"Idle polls, 32 clients, beside {commits / 10:.0f} commits a second",
         f"{rate:,.0f} a second; 99th percentile {' '.join(tail)}"],
    ])


def cpu_seconds(pid: int) -> float:
    tasks = os.listdir(f"/proc/{pid}/task")
    return sum(
        int(Path(f"/proc/{pid}/task/{task}/schedstat").read_text().split()[0]) for task in tasks
    ) / 1e9


@contextmanager
def background(argv: list[object]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(list(map(str, argv)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
