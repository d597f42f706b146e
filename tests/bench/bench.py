"""Measures the real binary beside its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import imports
import replicas
import sections
from answers import same_changes, same_count, same_ids
from measure import Job, cell, print_ratios, print_table, race, remove, shell
from ours import Ours
from peers import DuckDb, Git, Sqlite
from workload import Workload

TOOLS = ["omnigraph", "sqlite3", "DuckDB", "git", "copy"]
SECTIONS = ["imports", "peers", "scale", "consumers", "replicas", "writes", "server"]


def copy_of(job: Job) -> Job:
    """The limit: `cat` of the bytes that `job` prints."""
    job.once(Path("same-bytes.out"))
    return Job(["cat", "same-bytes.out"])


def race_peers(ours: Ours, rounds: int) -> dict[str, dict[str, Job]]:
    work = ours.work
    git = Git(ours)
    tables: dict[str, Sqlite | DuckDb] = {"sqlite3": Sqlite(ours)}
    if shutil.which("duckdb"):
        tables["DuckDB"] = DuckDb(ours)
    peers: dict[str, Sqlite | DuckDb | Git] = {**tables, "git": git}

    def reading(job: Job, condition: str) -> dict[str, Job]:
        others = {name: peer.changes(condition) for name, peer in tables.items()}
        return {"omnigraph": job, **others, "copy": copy_of(job)}

    def synced_copy() -> Job:
        script = f"cat {ours.first} >base.jsonl; sync base.jsonl"
        return shell(script, remove("base.jsonl"), "base.jsonl")

    ten = same_changes(work, work.ten)
    results = {"ten": race(reading(ours.diff(ours.ten), "number = 2"), rounds * 40, ten)}
    # git takes a thousand times as long, and would empty the caches between the others' runs.
    results["ten"] |= race({"git": git.diff("HEAD~")}, rounds, ten)
    idle = reading(ours.idle_poll(), f"number > {3 + len(work.small)}")
    results["idle"] = race(idle, rounds * 40, same_changes(work, []))
    large = reading(ours.diff(ours.large), "number = 3")
    large |= {"git": git.diff("HEAD"), "json": ours.diff(ours.large, "json")}
    results["large"] = race(large, rounds * 2, same_changes(work, work.large))
    small = same_changes(work, itertools.chain(*work.small))
    results["replay"] = race(reading(ours.replay(), "number > 3"), rounds * 4, small)

    jobs = {"omnigraph": ours.baseline(ours.fresh), "aged": ours.baseline(ours.aged)}
    jobs |= {name: peer.baseline() for name, peer in peers.items()}
    results["baseline"] = race({**jobs, "copy": synced_copy()}, rounds, same_ids(work))
    jobs = {"omnigraph": ours.load(), **{name: peer.load() for name, peer in peers.items()}}
    results["load"] = race({**jobs, "copy": synced_copy()}, rounds)
    jobs = {"omnigraph": ours.reload(), **{name: peer.reload() for name, peer in peers.items()}}
    jobs["aged"] = ours.aged_reload()
    jobs["copy"] = shell(f"cat {ours.reloaded} >/dev/null")
    results["reload"] = race(jobs, rounds, same_count(len(work.one_percent)))
    return results


def print_peers(ours: Ours, results: dict[str, dict[str, Job]]) -> None:
    titles = {
        "ten": "Diff of 10 changes",
        "idle": "Idle poll",
        "large": f"Diff of {len(ours.work.large):,} changes",
        "replay": f"Replay of {len(ours.work.small):,} commits",
        "baseline": "Baseline, synced",
        "load": "First load",
        "reload": "Reload, 1% changed",
    }
    rows = [[titles[key], *(cell(results[key].get(tool)) for tool in TOOLS)] for key in titles]
    print_table("Beside the peers", ["", *TOOLS], rows)

    targets = [
        ("ten", "omnigraph", "sqlite3", 1.5),
        ("idle", "omnigraph", "sqlite3", 1.5),
        ("large", "omnigraph", "sqlite3", 0.25),
        ("large", "omnigraph", "DuckDB", 0.33),
        ("large", "json", "omnigraph", 2.5),
        ("replay", "omnigraph", "sqlite3", 0.5),
        ("replay", "omnigraph", "DuckDB", 0.5),
        ("baseline", "omnigraph", "DuckDB", 0.7),
        ("baseline", "aged", "omnigraph", 2.0),
        ("load", "omnigraph", "DuckDB", 1.1),
        ("reload", "aged", "DuckDB", 1.0),
    ]
    names = {"json": "`--json`", "aged": "the aged store"}
    ratios = [
        (
            f"{titles[key]}: {names.get(one, one)} to {other}",
            results[key][one].seconds / results[key][other].seconds,
            most,
        )
        for key, one, other, most in targets
        if other in results[key]
    ]
    size = os.path.getsize(ours.fresh) / os.path.getsize(ours.first)
    ratios.append(("Size of the store to its input", size, 0.55))
    print_ratios("Ratios", ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with omnigraph and apply-commits")
    parser.add_argument("--entities", type=int, default=1_000_000)
    parser.add_argument("--commits", type=int, default=10_000, help="how many small ones")
    parser.add_argument("--rounds", type=int, default=5, help="runs of the slowest jobs")
    parser.add_argument("--only", action="append", choices=SECTIONS, help="default: all")
    parser.add_argument("--released", type=Path, help="omnigraph 0.1, for sizes in format 1")
    options = parser.parse_args()
    build = options.build.resolve()
    wanted = options.only or SECTIONS
    released = options.released and options.released.resolve()

    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as folder:
        os.chdir(folder)
        if "imports" in wanted:
            sizes = options.entities, options.commits
            imports.imports(build / "omnigraph", *sizes, options.rounds, released)
        if wanted == ["imports"]:
            return
        ours = Ours(build, "main", Workload(options.entities, options.commits))
        print(f"{options.entities:,} entities, {os.path.getsize(ours.first) / 1e6:.0f} MB of input")
        if "peers" in wanted:
            print_peers(ours, race_peers(ours, options.rounds))
        if "scale" in wanted:
            sections.scale(ours, options.rounds)
        if "consumers" in wanted:
            sections.consumers(ours, options.rounds)
        if "replicas" in wanted:
            replicas.replicas(ours, options.rounds)
        if "writes" in wanted:
            sections.small_writes(ours, options.rounds)
        if "server" in wanted:
            sections.server(ours)


if __name__ == "__main__":
    main()
