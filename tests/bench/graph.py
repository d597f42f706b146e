"""Reads and loads of the workload's graph, beside the peers."""

import itertools
import os
import shutil
from pathlib import Path

from answers import same_changes, same_count, same_ids
from measure import Job, cell, print_ratios, print_table, race, remove, shell
from ours import Ours
from peers import DuckDb, Git, Sqlite

PEERS = ["sqlite3", "DuckDB", "git"]
Peers = dict[str, Sqlite | DuckDb | Git]
Results = dict[str, dict[str, Job]]  # by the row's title, and then by the job's name
Target = tuple[str, str, str, float]  # in that row, one job to another, at most


def peers_of(ours: Ours, names: list[str]) -> Peers:
    """Those that are installed, each filled with the workload."""
    kinds: list[type[Sqlite | DuckDb | Git]] = [Sqlite, DuckDb, Git]
    return {name: kind(ours) for name, kind in zip(PEERS, kinds)
            if name in names and shutil.which(name.lower())}


def print_results(title: str, results: Results) -> None:
    names = ["omnigraph", *PEERS, "copy"]
    tools = [tool for tool in names if any(tool in jobs for jobs in results.values())]
    rows = [[row, *(cell(jobs.get(tool)) for tool in tools)] for row, jobs in results.items()]
    print_table(title, ["", *tools], rows)


def ratios_of(results: Results, targets: list[Target]) -> list[tuple[str, float, float]]:
    return [(f"{row}: {one} to {other}", results[row][one].seconds / results[row][other].seconds,
             most) for row, one, other, most in targets if other in results[row]]


def copy_of(job: Job) -> Job:
    """The limit: `cat` of the bytes that `job` prints."""
    job.once(Path("same-bytes.out"))
    return Job(["cat", "same-bytes.out"])


def synced_copy(ours: Ours) -> Job:
    script = f"cat {ours.first} >base.jsonl; sync base.jsonl"
    return shell(script, remove("base.jsonl"), "base.jsonl")


def reads(ours: Ours, peers: Peers, rounds: int) -> None:
    work = ours.work
    ten, idle, baseline = "Diff of 10 changes", "Idle poll", "Baseline, synced"
    large, replay = f"Diff of {len(work.large):,} changes", f"Replay of {len(work.small):,} commits"

    def beside_tables(job: Job, condition: str) -> dict[str, Job]:
        others = {name: peer.changes(condition) for name, peer in peers.items()
                  if not isinstance(peer, Git)}
        return {"omnigraph": job, **others, "copy": copy_of(job)}

    def git_diff(revision: str) -> dict[str, Job]:
        return {name: peer.diff(revision) for name, peer in peers.items() if isinstance(peer, Git)}

    check = same_changes(work, work.ten)
    results = {ten: race(beside_tables(ours.diff(ours.ten), "number = 2"), rounds * 40, check)}
    # git takes a thousand times as long, and would empty the caches between the others' runs.
    results[ten] |= race(git_diff("HEAD~"), rounds, check)
    jobs = beside_tables(ours.idle_poll(), f"number > {3 + len(work.small)}")
    results[idle] = race(jobs, rounds * 40, same_changes(work, []))
    jobs = beside_tables(ours.diff(ours.large), "number = 3") | git_diff("HEAD")
    jobs["`--json`"] = ours.diff(ours.large, "json")
    results[large] = race(jobs, rounds * 2, same_changes(work, work.large))
    check = same_changes(work, itertools.chain(*work.small))
    results[replay] = race(beside_tables(ours.replay(), "number > 3"), rounds * 4, check)
    jobs = {"omnigraph": ours.baseline(ours.fresh), "the aged store": ours.baseline(ours.aged)}
    jobs |= {name: peer.baseline() for name, peer in peers.items()}
    results[baseline] = race({**jobs, "copy": synced_copy(ours)}, rounds, same_ids(work))

    print_results("Reads", results)
    print_ratios("Ratios of reads", ratios_of(results, [
        (ten, "omnigraph", "sqlite3", 1.3),
        (idle, "omnigraph", "sqlite3", 1.3),
        (large, "omnigraph", "sqlite3", 0.25),
        (large, "omnigraph", "DuckDB", 0.33),
        (large, "`--json`", "omnigraph", 2.5),
        (replay, "omnigraph", "sqlite3", 0.5),
        (replay, "omnigraph", "DuckDB", 0.5),
        (baseline, "omnigraph", "DuckDB", 0.7),
        (baseline, "the aged store", "omnigraph", 2.0),
    ]))


def loads(ours: Ours, peers: Peers, rounds: int) -> None:
    first, again = "First load", "Reload, 1% changed"
    jobs = {"omnigraph": ours.load(), **{name: peer.load() for name, peer in peers.items()}}
    results = {first: race({**jobs, "copy": synced_copy(ours)}, rounds)}
    jobs = {"omnigraph": ours.reload(), **{name: peer.reload() for name, peer in peers.items()}}
    jobs["the aged store"] = ours.aged_reload()
    jobs["copy"] = shell(f"cat {ours.reloaded} >/dev/null")
    results[again] = race(jobs, rounds, same_count(len(ours.work.one_percent)))

    aged = {"The same on the aged store": {"omnigraph": jobs["the aged store"]}}
    print_results("Loads", results | aged)
    size = os.path.getsize(ours.fresh) / os.path.getsize(ours.first)
    targets = [(first, "omnigraph", "DuckDB", 1.0), (again, "the aged store", "DuckDB", 1.0)]
    print_ratios("Ratios of loads",
                 [*ratios_of(results, targets), ("The fresh store to its input", size, 0.45)])
