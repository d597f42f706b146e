"""The PostgreSQL replica beside psql's own COPY, and beside the SQLite replica."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Job, cell, print_table, race, run
from ours import Ours

TABLES = ["account", "pays"]


class Postgres:
    """A server with its default settings, on a socket in `folder`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def url(self, database: str) -> str:
        return f"postgresql://postgres@/{database}?host={self.folder}&port=5432"

    def psql(self, database: str, *commands: str) -> list[object]:
        script = [word for command in commands for word in ("-c", command)]
        return ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", self.url(database), *script]

    def renew(self, database: str, template: str = "template0") -> None:
        """Makes a database again, and lets the disk settle."""
        run(*self.psql("postgres", "SET client_min_messages = warning",
                       f"DROP DATABASE IF EXISTS {database}",
                       f"CREATE DATABASE {database} TEMPLATE {template}", "CHECKPOINT"))
        os.sync()


@contextmanager
def postgres() -> Iterator[Postgres]:
    # Debian keeps the server's programs off PATH, and the server refuses to run as root.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs, user = Path(initdb).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="omnigraph-pg-", dir="/var/tmp") as folder:
        if user:
            shutil.chown(folder, user)
        subprocess.run([programs / "initdb", "-NU", "postgres", "-A", "trust", "-E", "UTF8",
                        "--no-locale", "data"], cwd=folder, user=user, check=True,
                       stdout=subprocess.DEVNULL)
        with subprocess.Popen([programs / "postgres", "-D", "data", "-k", folder, "-p", "5432",
                               "--listen_addresses="], cwd=folder, user=user,
                              stderr=subprocess.DEVNULL) as server:
            try:
                ready = [str(programs / "pg_isready"), "-qh", folder, "-p", "5432"]
                while subprocess.call(ready) != 0 and server.poll() is None:
                    time.sleep(0.1)
                yield Postgres(folder)
            finally:
                server.send_signal(signal.SIGINT)


def consume(ours: Ours, store: str, *flags: object) -> list[object]:
    return [ours.binary, "changes", "consume", "--store", store, *flags]


def expect(name: str, answer: str, wanted: int) -> None:
    if int(answer) != wanted:
        raise SystemExit(f"{name} gave {answer.strip()}, and not {wanted}")


def baselines(ours: Ours, server: Postgres, rounds: int) -> dict[str, Job]:
    """Leaves the database `behind` with the first load in it."""
    server.renew("behind")
    run(*consume(ours, ours.fresh, "--to-postgres", server.url("behind")))
    run(*server.psql("behind", *(f"\\copy {table} TO {table}.copy" for table in TABLES)))
    server.renew("hollow", "behind")
    run(*server.psql("hollow", f"TRUNCATE {', '.join(TABLES)}"))
    copies = (f"\\copy {table} FROM {table}.copy" for table in TABLES)
    count = server.psql("work", "SELECT (SELECT count(*) FROM account) + count(*) FROM pays")
    return race({
        "omnigraph": Job(consume(ours, ours.fresh, "--to-postgres", server.url("work")),
                         lambda: server.renew("work")),
        "psql": Job(server.psql("work", "BEGIN", *copies, "COMMIT"),
                    lambda: server.renew("work", "hollow")),
    }, rounds, lambda name, _: expect(name, run(*count), ours.work.size))


def small_commits(ours: Ours, server: Postgres, rounds: int) -> dict[str, Job]:
    def stale_sqlite() -> None:
        run("sh", "-c", "rm -f replica.db*; cp stale.db replica.db; sync")

    def check(name: str, _: Path) -> None:
        reader = server.psql("work", total) if name == "postgres" else [*sqlite, total]
        expect(name, run(*reader), wanted)

    run(*consume(ours, ours.fresh, "--to-sqlite", "stale.db"))
    for sink in (["--to-sqlite", "stale.db"], ["--to-postgres", server.url("behind")]):
        run(*consume(ours, ours.aged, *sink, "--max-commits", 2))
    run(*server.psql("behind", "VACUUM ANALYZE"))
    sqlite: list[object] = ["sqlite3", "replica.db"]
    total = "SELECT sum(visits) FROM account"
    wanted = int(run(*server.psql("behind", total))) + sum(map(len, ours.work.small))
    return race({
        "postgres": Job(consume(ours, ours.aged, "--to-postgres", server.url("work")),
                        lambda: server.renew("work", "behind")),
        "sqlite": Job(consume(ours, ours.aged, "--to-sqlite", "replica.db"), stale_sqlite),
    }, rounds, check)


def replicas(ours: Ours, rounds: int) -> None:
    """The memory is the client's, and not the server's."""
    with postgres() as server:
        first, later = baselines(ours, server, rounds), small_commits(ours, server, rounds)
    rows = [
        ("A baseline", first["omnigraph"], "`psql \\copy` into the same tables",
         first["psql"], 1.5),
        (f"{len(ours.work.small):,} small commits", later["postgres"], "The SQLite replica",
         later["sqlite"], 2.0),
    ]
    table = []
    for title, job, other, peer, most in rows:
        ratio = job.seconds / peer.seconds
        missed = "" if ratio <= most and job.peak_mb <= 64 else ", missed"
        table.append([title, cell(job), f"{other}: {cell(peer)}", f"{ratio:.2f}",
                      f"{most}, in 64 MB{missed}"])
    print_table("The PostgreSQL replica", ["", "omnigraph", "Beside", "Ratio", "Target"], table)
