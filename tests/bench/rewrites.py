"""The job of `rewrite`: a new key for a backfilled history, against that backfill."""

import json
from pathlib import Path

from answers import require
from imports import make_repository, versions
from measure import Job, cell, print_ratios, print_table, race, remove, run


def section(build: Path, size: int, rounds: int) -> None:
    binary = build / "omnigraph"
    count = max(size // 400, 10)
    remove("history", "history.omni*", "source.omni*")()
    make_repository(count)
    *_, last = versions(count)
    backfill = [binary, "import", "--git", "history/incidents.json", "--store"]
    run(*backfill, "source.omni")

    def check(tool: str, path: Path) -> None:
        if tool != "rewrite":
            return
        sizes = json.loads(path.read_text())
        lines = map(json.loads, run(binary, "export", "--store", "rekeyed.omni").splitlines())
        require(
            tool,
            sizes["after"] == sizes["before"]
            and sizes["after"]["commits"] == count + 1
            and {line["id"]: line["data"] for line in lines} == {one["url"]: one for one in last},
        )

    rewrite = [binary, "rewrite", "--store", "source.omni", "--out", "rekeyed.omni", "--json"]
    jobs = race(
        {
            "backfill": Job([*backfill, "history.omni"], remove("history.omni*")),
            "rewrite": Job([*rewrite, "--key", "Incidents.url"], remove("rekeyed.omni*")),
        },
        rounds,
        check,
    )
    print_table(
        f"A new key for {count:,} commits",
        ["", ""],
        [["`rewrite --key`", cell(jobs["rewrite"])], ["`import --git`", cell(jobs["backfill"])]],
    )
    ratio = jobs["rewrite"].seconds / jobs["backfill"].seconds
    print_ratios("Rewrite", [("`rewrite --key` to the backfill", ratio, 1.0)])
