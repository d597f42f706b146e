"""`omnigraph sql` on the store in place, beside `sqlite3` on a replica of it."""

import csv
import random
from pathlib import Path

from measure import Job, cell, print_ratios, print_table, race, run

QUERIES = {
    "Every row, as CSV": "SELECT * FROM Orders",
    "A sum by group": "SELECT city, count(*), sum(units) FROM Orders GROUP BY 1",
    "A count under a condition": "SELECT count(*) FROM Orders WHERE units > 50 AND note LIKE '%7'",
    "One row by its id": "SELECT * FROM Orders WHERE _id = 'o0000007'",
}


def write_orders(path: Path, size: int) -> None:
    chance = random.Random(1)
    with path.open("w") as out:
        out.write("id,city,units,price,day,note\n")
        for n in range(size):
            out.write(f"o{n:07},city{chance.randrange(200)},{chance.randrange(100)},"
                      f"{chance.randrange(10000) / 4},2026-03-{chance.randrange(1, 29):02},"
                      f"note-{chance.getrandbits(48):x}\n")


def section(build: Path, size: int, rounds: int) -> None:
    omnigraph = [build / "omnigraph", "--store", "orders.omni"]
    write_orders(Path("orders.csv"), size)
    run(*omnigraph, "import", "orders.csv")
    run(*omnigraph, "changes", "consume", "--to-sqlite", "orders.db")
    rows, ratios = [], []
    for title, query in QUERIES.items():
        answers: set[int] = set()

        def note_answer(name: str, out: Path) -> None:
            with out.open(newline="") as text:
                answers.add(sum(hash(tuple(row)) for row in csv.reader(text)))

        jobs = race({"ours": Job([*omnigraph, "sql", query]),
                     "sqlite3": Job(["sqlite3", "-csv", "-header", "orders.db", query])},
                    rounds, note_answer)
        assert len(answers) == 1, f"the answers differ: {query}"
        rows.append([title, cell(jobs["ours"]), cell(jobs["sqlite3"])])
        if "_id" not in query:
            ratios.append((title, jobs["ours"].seconds / jobs["sqlite3"].seconds, 2.0))
    print_table("SQL", ["", "`omnigraph sql`", "`sqlite3` on a replica"], rows)
    print_ratios("SQL against `sqlite3`", ratios)
