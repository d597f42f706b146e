"""`diff` of two files with no store, beside other tools that compare tables."""

import shutil
from pathlib import Path

from answers import require
from imports import write_csv
from measure import Job, cell, print_ratios, print_table, race

JOIN = (
    "COPY (SELECT * FROM 'one.csv' a FULL JOIN 'two.csv' b USING (number) "
    "WHERE a IS DISTINCT FROM b) TO '/dev/stdout' (FORMAT csv)"
)
# daff takes about half a minute for a million rows.
DAFF_DIVISOR = 20


def jobs_at(binary: Path, size: int, rounds: int, peers: list[str]) -> dict[str, Job]:
    changed = size // 100
    write_csv("one.csv", size, 0)
    write_csv("two.csv", size, changed)
    commands: dict[str, list[object]] = {
        "omnigraph": [binary, "diff", "one.csv", "two.csv", "--format", "rows"],
        "DuckDB": ["duckdb", "-c", JOIN],
        "qsv diff": ["qsv", "diff", "one.csv", "two.csv"],
        "daff": ["daff", "diff", "--id", "number", "--unordered", "--context", "0", "one.csv",
                 "two.csv"],
    }
    jobs = {name: Job(argv) for name, argv in commands.items()
            if name == "omnigraph" or (name in peers and shutil.which(str(argv[0])))}

    def check(tool: str, path: Path) -> None:
        named = {line[line.index("acct-"):][:13] for line in path.read_text().splitlines()
                 if "acct-" in line}
        require(tool, len(named) == changed)

    return race(jobs, rounds, check)


def section(build: Path, size: int, rounds: int) -> None:
    binary = build / "omnigraph"
    tools = ["omnigraph", "DuckDB", "qsv diff", "daff"]
    small = size // DAFF_DIVISOR
    results = {small: jobs_at(binary, small, 1, tools),
               size: jobs_at(binary, size, rounds, tools[:3])}
    print_table("Two files, 1% changed", ["Rows", *tools], [
        [f"{rows:,}", *(cell(jobs.get(tool)) for tool in tools)] for rows, jobs in results.items()
    ])
    ours = results[size]["omnigraph"]
    ratios = [("Memory, over 512 MB", ours.peak_mb / 512, 1.0)]
    if peer := results[size].get("DuckDB"):
        ratios.append(("Time, over DuckDB's join of both", ours.seconds / peer.seconds, 0.7))
    print_ratios("Two files: targets", ratios)
