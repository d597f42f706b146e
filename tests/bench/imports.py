"""The jobs of `import`: a CSV and the next day's, a history in git, and a year of nights."""

import json
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from answers import require
from measure import Job, cell, print_ratios, print_table, race, remove, run, shell
from workload import CITIES, WORDS

HEADER = "number,name,city,balance,visits,active,joined,note\n"
FIRST_SECOND = 1_600_000_000
Record = dict[str, object]
Ratio = tuple[str, float, float]


def row(number: int, revision: int = 0) -> str:
    mix = (number + 1) * 0x9E3779B97F4A7C15 >> 20
    note = f'"{WORDS[mix % 7]} due, {WORDS[mix % 5]} paid"' if mix % 3 else ""
    return (
        f"acct-{number:08d},Holder {mix % 999983},{CITIES[mix % 8]},{mix % 9999991 / 100},"
        f"{number % 977 + revision},{'true' if mix % 5 else 'false'},"
        f"20{10 + mix % 16}-{1 + mix % 12:02d}-{1 + mix % 28:02d},{note}\n"
    )


def write_csv(name: str, size: int, changed: int) -> None:
    """Shuffled, with `changed` rows in their second revision."""
    order = list(range(size))
    random.Random(changed).shuffle(order)
    revised = set(order[:: size // changed]) if changed else set()
    with open(name, "w") as out:
        out.write(HEADER)
        out.writelines(row(number, number in revised) for number in order)


def importing(binary: Path, file: str, store: str) -> list[object]:
    return [binary, "import", file, "--type", "Account", "--store", store]


def onto_copy(binary: Path, file: str, store: str) -> Job:
    """The hashes of the last import's rows are copied too, where there are any."""
    script = f"""rm -rf new.omni*; cp {store} new.omni
        if [ -d {store}.hashes ]; then cp -r {store}.hashes new.omni.hashes; fi; sync"""
    return Job(importing(binary, file, "new.omni"), lambda: run("sh", "-c", script))


def csv_jobs(binary: Path, size: int, rounds: int) -> list[Ratio]:
    changed = size // 100
    write_csv("one.csv", size, 0)
    write_csv("two.csv", size, changed)
    run(*importing(binary, "one.csv", "csv.omni"))
    first = {"omnigraph": Job(importing(binary, "one.csv", "new.omni"), remove("new.omni*"))}
    later = {"omnigraph": onto_copy(binary, "two.csv", "csv.omni")}
    same = {"omnigraph": onto_copy(binary, "one.csv", "csv.omni")}
    if shutil.which("duckdb"):
        create = "CREATE TABLE t AS FROM read_csv('one.csv', sample_size = -1) ORDER BY number"
        run("duckdb", "csv.duckdb", create)
        first["DuckDB"] = Job(["duckdb", "new.duckdb", create], remove("new.duckdb*"))
        join = (
            "SELECT count(*) FROM t FULL JOIN 'two.csv' u USING (number) WHERE t IS DISTINCT FROM u"
        )
        later["DuckDB"] = Job(["duckdb", "-readonly", "-noheader", "-list", "csv.duckdb", join])
    if shutil.which("qsv"):
        later["qsv diff"] = Job(["qsv", "diff", "one.csv", "two.csv"])

    def check(tool: str, path: Path) -> None:
        text = path.read_text()
        require(
            tool,
            f"+0 ~{changed} -0" in text
            or text == f"{changed}\n"
            or text.count("\n+,") == text.count("\n-,") == changed,
        )

    results = {
        "First import": race(first, rounds),
        "The next, 1% changed": race(later, rounds, check),
        "The same file again": race(
            same, rounds, lambda tool, path: require(tool, "+0 ~0 -0" in path.read_text())
        ),
    }
    tools = ["omnigraph", "DuckDB", "qsv diff"]
    print_table(
        f"A CSV of {size:,} rows and {os.path.getsize('one.csv') / 1e6:.0f} MB",
        ["", *tools],
        [[title, *(cell(jobs.get(tool)) for tool in tools)] for title, jobs in results.items()],
    )
    targets = [
        ("First import", "First import", "DuckDB", 1.2),
        ("The next, 1% changed", "The next, 1% changed", "DuckDB", 0.7),
        ("The next, 1% changed", "The next, 1% changed", "qsv diff", 1.0),
        ("The same file again", "The next, 1% changed", "DuckDB", 0.25),
    ]
    share = os.path.getsize("csv.omni") / os.path.getsize("one.csv")
    return [("The store after a first import, to its CSV", share, 0.6)] + [
        (
            f"{ours}: omnigraph to {peer}",
            results[ours]["omnigraph"].seconds / results[theirs][peer].seconds,
            most,
        )
        for ours, theirs, peer, most in targets
        if peer in results[theirs]
    ]


def tenfold(binary: Path, size: int, rounds: int) -> Ratio:
    """From a pipe, which is spooled and so the dearest way in."""
    write_csv("one.csv", size, 0)
    write_csv("ten.csv", size * 10, 0)
    command = " ".join(map(str, importing(binary, "-", "new.omni")))
    sizes = {"one.csv": size, "ten.csv": size * 10}
    jobs = race(
        {file: shell(f"cat {file} | {command}", remove("new.omni*")) for file in sizes},
        (rounds + 1) // 2,
        lambda file, path: require(file, f"+{sizes[file]} ~0 -0" in path.read_text()),
    )
    remove("ten.csv", "new.omni*")()
    rows = [[f"{sizes[file]:,} rows", cell(job)] for file, job in jobs.items()]
    print_table("A first import from a pipe", ["", "omnigraph"], rows)
    growth = jobs["ten.csv"].seconds / jobs["one.csv"].seconds / 10
    return "Time for a row, at ten times the rows", growth, 1.5


def incident(number: int, revision: int) -> Record:
    """A record of about a kilobyte, of which a revision changes a count, a time and a sentence."""
    fixed, moving = random.Random(number), random.Random(number * 10_007 + revision)

    def words(chance: random.Random, count: int) -> str:
        return " ".join(chance.choices(WORDS + CITIES, k=count))

    return {
        "id": f"{fixed.getrandbits(128):032x}",
        "name": words(fixed, 2),
        "active": revision % 9 > 0,
        "started": f"2020-{1 + number % 12:02d}-{1 + number % 28:02d}T{number % 24:02d}:00:00Z",
        "updated": FIRST_SECOND + number * 3600 + revision * 61,
        "size": revision * 17 + number % 90,
        "latitude": round(fixed.uniform(32, 42), 5),
        "longitude": round(fixed.uniform(-124, -114), 5),
        "place": words(fixed, 10),
        "agencies": words(fixed, 6),
        "counties": fixed.sample(CITIES, 2),
        "url": f"https://example.org/incidents/{number}",
        "statement": words(moving, 12),
        "background": words(fixed, 45),
        "notes": None,
    }


def versions(count: int) -> Iterator[list[Record]]:
    """Of 128 records, each version updates five, and every fourth replaces one."""
    chance = random.Random(count)
    revisions = dict.fromkeys(range(128), 0)
    records = {number: incident(number, 0) for number in revisions}
    for version in range(count):
        for number in chance.sample(list(records), 5):
            revisions[number] += 1
            records[number] = incident(number, revisions[number])
        if version % 4 == 3:
            del records[min(records)]
            revisions[fresh := len(revisions)] = 0
            records[fresh] = incident(fresh, 0)
        yield list(records.values())


def make_repository(count: int) -> None:
    run("git", "init", "-q", "-b", "main", "history")
    with subprocess.Popen(
        ["git", "-C", "history", "fast-import", "--quiet"], text=True, stdin=subprocess.PIPE
    ) as git:
        assert git.stdin is not None
        for version, records in enumerate(versions(count)):
            text = json.dumps(records, indent=2)
            git.stdin.write(
                "commit refs/heads/main\n"
                f"committer bench <> {FIRST_SECOND + version * 3600} +0000\n"
                f"data 6\nUpdate\nM 644 inline incidents.json\ndata {len(text)}\n{text}\n"
            )
    # As a clone would have it.
    run("git", "-C", "history", "repack", "-adfq")
    hashes = run("git", "-C", "history", "rev-list", "--reverse", "main").split()
    Path("wanted.txt").write_text("".join(f"{hash}:incidents.json\n" for hash in hashes))


def backfills(build: Path, size: int, rounds: int) -> None:
    binary, count = build / "omnigraph", size // 400
    make_repository(count)
    *_, last = versions(count)

    def check(tool: str, path: Path) -> None:
        if tool == "omnigraph":
            lines = run(binary, "export", "--store", "history.omni").splitlines()
            require(
                tool,
                f"took {count} versions" in path.read_text()
                and [json.loads(line)["data"] for line in lines]
                == sorted(last, key=lambda record: str(record["id"])),
            )

    jobs = race(
        {
            "omnigraph": Job(
                [binary, "import", "--git", "history/incidents.json", "--store", "history.omni"],
                remove("history.omni*"),
            ),
            "git": shell("git -C history cat-file --batch <wanted.txt >/dev/null"),
        },
        rounds,
        check,
    )
    ratios = [
        (
            "`import --git`: omnigraph to `git cat-file`",
            jobs["omnigraph"].seconds / jobs["git"].seconds,
            12.0,
        )
    ]
    rows = [
        ["`import --git`", cell(jobs["omnigraph"])],
        ["`git cat-file --batch`", cell(jobs["git"])],
        ["The store", f"{os.path.getsize('history.omni') / 1e6:.1f} MB"],
    ]
    print_table(
        f"{count:,} versions of a JSON file of {len(json.dumps(last, indent=2)) / 1e3:.0f} KB",
        ["", ""],
        rows,
    )
    print_ratios("Ratios of a backfill", ratios)


def year(binary: Path, size: int, rounds: int) -> dict[str, Job]:
    """Each night the oldest tenth of the rows goes, and as many come."""
    rows = [row(number) for number in range(size)]
    jobs = {}
    for night in range(1, 366):
        file = f"night-{night}.csv" if night in (2, 365) else "night.csv"
        Path(file).write_text(HEADER + "".join(rows))
        if night in (2, 365):
            run("cp", "year.omni", f"before-{night}.omni")
            if os.path.isdir("year.omni.hashes"):
                shutil.copytree("year.omni.hashes", f"before-{night}.omni.hashes")
            jobs[f"Night {night}"] = onto_copy(binary, file, f"before-{night}.omni")
        run(*importing(binary, file, "year.omni"))
        start = size + (night - 1) * (size // 10)
        rows = rows[size // 10:] + [row(number) for number in range(start, start + size // 10)]
    remove("year.omni*")()
    counts = f"+{size // 10} ~0 -{size // 10}"
    return race(jobs, rounds, lambda night, path: require(night, counts in path.read_text()))


def section(build: Path, size: int, rounds: int) -> None:
    print_ratios("Ratios of imports", csv_jobs(build / "omnigraph", size, rounds))


def scale(build: Path, size: int, rounds: int) -> None:
    """Ten times the rows, and a year of nights."""
    binary = build / "omnigraph"
    ratios = [tenfold(binary, size, rounds)]
    years = {rows: year(binary, rows, rounds * 2) for rows in (size // 1000, size // 20)}
    print_table(
        "A rolling window, imported every night",
        ["", "Night 2", "Night 365"],
        [[f"{rows:,} rows", *map(cell, jobs.values())] for rows, jobs in years.items()],
    )
    print_ratios(
        "Ratios of imports at scale",
        ratios
        + [
            (
                f"Night 365 to night 2, {rows:,} rows",
                jobs["Night 365"].seconds / jobs["Night 2"].seconds,
                1.5,
            )
            for rows, jobs in years.items()
        ],
    )
