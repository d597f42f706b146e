"""Measures the real binary beside its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import functools
import io
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

import files
import graph
import imports
import pages
import queries
import replicas
import rewrites
import sections
import workbooks
from ours import Ours
from workload import Workload

# Each of these takes the build folder, a size and a number of rounds, and makes its own input.
OWN_INPUT: dict[str, Callable[[Path, int, int], None]] = {
    "imports": imports.section,
    "backfills": imports.backfills,
    "import-scale": imports.scale,
    "workbooks": workbooks.section,
    "files": files.section,
    "rewrites": rewrites.section,
    "sql": queries.section,
    "ui": pages.section,
}
# These share the stores of one workload, which the last two leave changed.
ON_THE_GRAPH = ["reads", "loads", "scale", "consumers", "replicas", "writes", "server"]


def parsed_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with omnigraph and apply-commits")
    parser.add_argument("--entities", type=int, default=1_000_000)
    parser.add_argument("--commits", type=int, default=10_000, help="how many small ones")
    parser.add_argument("--rounds", type=int, default=3, help="runs of the slowest jobs")
    parser.add_argument("--only", nargs="+", action="extend", metavar="SECTION",
                        choices=[*OWN_INPUT, *ON_THE_GRAPH], help="any of %(choices)s")
    parser.add_argument("--peers", nargs="+", choices=graph.PEERS, default=graph.PEERS,
                        help="those that take part in reads and loads; default: all")
    parser.add_argument("--update", type=lambda path: Path(path).resolve(), metavar="PAGE",
                        help="replace the sections' tables in this file")
    return parser.parse_args()


@contextmanager
def reported(name: str, page: Path | None) -> Iterator[None]:
    """Prints a section's tables once it has ended, and puts them in their place on `page`."""
    start = time.monotonic()
    with redirect_stdout(io.StringIO()) as tables:
        yield
    print(tables.getvalue(), flush=True)
    print(f"[{name}: {time.monotonic() - start:.0f} s]", file=sys.stderr)
    if page:
        before, mark, rest = page.read_text().partition(f"<!-- {name} -->\n")
        page.write_text(f"{before}{mark}{tables.getvalue()}\n{rest[rest.index('<!-- end -->'):]}")


@contextmanager
def scratch_folder(build: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as folder, chdir(folder):
        yield


def run_on_the_graph(build: Path, options: argparse.Namespace, wanted: list[str]) -> None:
    ours = Ours(build, "main", Workload(options.entities, options.commits))
    print(f"{options.entities:,} entities, {os.path.getsize(ours.first) / 1e6:.0f} MB of input")
    peers = functools.cache(lambda: graph.peers_of(ours, options.peers))
    rounds = options.rounds
    table: dict[str, Callable[[], None]] = {
        "reads": lambda: graph.reads(ours, peers(), rounds),
        "loads": lambda: graph.loads(ours, peers(), rounds),
        "scale": lambda: sections.scale(ours, rounds),
        "consumers": lambda: sections.consumers(ours, rounds),
        "replicas": lambda: replicas.replicas(ours, rounds),
        "writes": lambda: sections.small_writes(ours, rounds),
        "server": lambda: sections.server(ours),
    }
    for name in wanted:
        with reported(name, options.update):
            table[name]()


def main() -> None:
    options = parsed_options()
    build = options.build.resolve()
    wanted = options.only or [*OWN_INPUT, *ON_THE_GRAPH]
    for name, section in OWN_INPUT.items():
        if name in wanted:
            with reported(name, options.update), scratch_folder(build):
                section(build, options.entities, options.rounds)
    if on_the_graph := [name for name in ON_THE_GRAPH if name in wanted]:
        with scratch_folder(build):
            run_on_the_graph(build, options, on_the_graph)


if __name__ == "__main__":
    main()
