"""The pages of `omnigraph ui`, on a large table with a long history."""

import json
import random
import statistics
import subprocess
from pathlib import Path

from measure import duration, print_table, run

SCHEMA = "node Item { sku: String @key  name: String  price: F64  stock: I64  note: String }"
MOST_SECONDS, MOST_BYTES = 0.2, 500_000


def line(number: int, shift: str) -> str:
    data = {"sku": f"S{number:08}", "name": f"Item number {number}", "price": number % 977 / 4,
            "stock": 0, "note": f"checked in by the {shift} shift"}
    return json.dumps({"type": "Item", "data": data}) + "\n"


def make_store(build: Path, size: int, commits: int) -> None:
    """Each commit updates the first row and nine others. The last updates a hundredth of all."""

    def load(numbers: range, shift: str) -> None:
        run(build / "omnigraph", "load", "--store", "pages.omni", "--data", "-", "--mode", "merge",
            stdin="".join(line(number, shift) for number in numbers))

    chance = random.Random(0)
    run(build / "omnigraph", "init", "--schema", "-", "pages.omni", stdin=SCHEMA)
    load(range(size), "day")
    run(build / "apply-commits", "pages.omni", stdin="\n".join(
        " ".join(f'update Item set {{ stock: {stock} }} where sku = "S{number:08}"'
                 for number in [0, *chance.sample(range(1, size), 9)])
        for stock in range(1, commits)))
    load(range(0, size, 100), "night")


def time_pages(binary: Path, size: int, commits: int, rounds: int) -> None:
    pages = {
        "The timeline": "",
        "A commit of 10 changes": f"commit?id=HEAD~{commits // 2}",
        f"A commit of {size // 100:,} changes": "commit?id=HEAD",
        f"A diff over {commits // 10:,} commits": f"diff?from=HEAD~{commits // 10 + 1}&to=HEAD~1",
        "A table": "table?type=Item",
        "Its middle, long ago": f"table?type=Item&from=S{size // 2:08}&at=HEAD~{commits // 2}",
        "An entity": "entity?type=Item&id=S00000100",
        "An entity that every commit changed": "entity?type=Item&id=S00000000",
    }
    rows = []
    command = [str(binary), "ui", "--no-open", "--store", "pages.omni"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            assert viewer.stdout is not None
            url = viewer.stdout.readline().split()[-1]
            for title, page in pages.items():
                fetch = ["curl", "-sSf", "--noproxy", "*", "-o", "page.html", "-w", "%{time_total}"]
                seconds = statistics.median(float(run(*fetch, url + page)) for _ in range(rounds))
                length = Path("page.html").stat().st_size
                met = seconds <= MOST_SECONDS and length <= MOST_BYTES
                rows.append([title, duration(seconds), f"{length / 1000:.0f} KB",
                             "met" if met else "missed"])
        finally:
            viewer.terminate()
    print_table(f"Pages of `ui`, on {size:,} rows and {commits:,} commits",
                ["", "Time", "Size", "Target: 0.2 s, 500 KB"], rows)


def section(build: Path, size: int, rounds: int) -> None:
    commits = max(size // 100, 10)
    make_store(build, size, commits)
    time_pages(build / "omnigraph", size, commits, rounds)
