"""A PostgreSQL server of the tests' own, on a socket in a scratch folder, and a replica in it."""

import itertools
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from sinks import Sink
from support import environment, wait_until


def programs():
    """Debian keeps the server's programs off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found).resolve().parent


class Cluster:
    """Trusts every role but `guarded`, who needs a password."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="omnigraph-pg-"))
        self.url = self.url_of("postgres")
        self.bin = programs()
        # The server refuses to run as root.
        self.owner = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self.owner:
            shutil.chown(self.folder, "nobody")
        subprocess.run(
            [self.bin / "initdb", "-NU", "postgres", "-E", "UTF8", "--no-locale", "data"],
            cwd=self.folder, check=True, capture_output=True, **self.owner)
        (self.folder / "data" / "pg_hba.conf").write_text(
            "local all guarded password\nlocal all all trust\n")
        self.start()

    def url_of(self, login, folder=None):
        return f"postgresql://{login}@/postgres?host={folder or self.folder}&port=5432"

    def start(self, *more):
        settings = ["listen_addresses=", "port=5432", "fsync=off", "autovacuum=off",
                    "shared_buffers=16MB", *more]
        self.process = subprocess.Popen(
            [self.bin / "postgres", "-D", "data", "-k", self.folder, *(f"--{s}" for s in settings)],
            cwd=self.folder, stderr=subprocess.DEVNULL, **self.owner)
        wait_until(lambda: self.psql("SELECT", check=False).returncode == 0)

    def stop(self, how=signal.SIGINT):
        """SIGQUIT is a crash, from which the next start recovers."""
        self.process.send_signal(how)
        self.process.wait(60)

    def psql(self, script, schema="public", check=True):
        env = environment(PGOPTIONS=f"-c search_path={schema} -c TimeZone=UTC",
                          PGCLIENTENCODING="UTF8")
        done = subprocess.run([self.bin / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", self.url],
                              input=script, env=env, capture_output=True, encoding="utf-8")
        assert not check or done.returncode == 0, done.stderr
        return done

    @contextmanager
    def session(self, script):
        """Another user's session, which has run `script` and stays open."""
        with subprocess.Popen([self.bin / "psql", "-XAtq", self.url], env=environment(), text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as psql:
            def ask(query):
                print(query + ";", file=psql.stdin, flush=True)
                return psql.stdout.readline().strip()

            assert ask(f"{script}; SELECT 'ready'") == "ready"
            yield ask


@contextmanager
def cutting_relay(cluster, delivers):
    """A URL at which the first COMMIT cuts the connection. The server hears it if `delivers`."""
    def relay(client):
        with client, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            server.connect(str(cluster.folder / name))
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 16)
                if source is client and data.endswith(b"COMMIT\0") and not cut.is_set():
                    cut.set()
                    if delivers:
                        server.sendall(data)
                        server.recv(1 << 16)
                    return
                if not data:
                    return
                (server if source is client else client).sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    name, cut = ".s.PGSQL.5432", threading.Event()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/{name}")
        listener.listen()
        threading.Thread(target=accept, daemon=True).start()
        yield cluster.url_of("postgres", folder)
        listener.shutdown(socket.SHUT_RDWR)
    assert cut.is_set()


@contextmanager
def pgbouncer(server, mode):
    """The URL of a pooler that has one session for all its clients, on a socket of its own."""
    with tempfile.TemporaryDirectory(dir=server.folder) as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "users").write_text('"postgres" ""\n')
        (folder / "ini").write_text(
            f"[databases]\npostgres = host={server.folder} port=5432\n[pgbouncer]\nlisten_addr =\n"
            f"listen_port = 5432\nunix_socket_dir = {folder}\nauth_type = trust\n"
            f"auth_file = {folder}/users\npool_mode = {mode}\ndefault_pool_size = 1\n")
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with subprocess.Popen([program, "-q", folder / "ini"], **server.owner) as pooler:
            try:
                wait_until((folder / ".s.PGSQL.5432").exists)
                yield server.url_of("postgres", folder)
            finally:
                pooler.terminate()


@pytest.fixture(scope="session")
def cluster():
    made = Cluster()
    yield made
    made.stop(signal.SIGQUIT)
    shutil.rmtree(made.folder)


class Postgres(Sink):
    """A replica in a schema of its own, with the methods of `sinks.Replica`."""

    name = "postgres"
    numbers = itertools.count()

    def __init__(self, graph, cluster):
        super().__init__(graph)
        self.cluster, self.schema = cluster, f"replica_{next(self.numbers)}"
        self.at(cluster.url)

    def at(self, url):
        self.place = (url, "--pg-schema", self.schema)
        self.command = ("changes", "consume", "--to-postgres", *self.place)
        return self

    def execute(self, script):
        return self.cluster.psql(script, self.schema).stdout

    def rows(self, query):
        return json.loads(self.execute(f"SELECT coalesce(json_agg(r), '[]') FROM ({query}) AS r"))

    def columns(self, table):
        return [row["attname"] for row in self.rows(
            f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass"
            " AND attnum > 0 AND NOT attisdropped ORDER BY attnum")]

    def tables(self):
        rows = self.rows(f"SELECT tablename FROM pg_tables WHERE schemaname = '{self.schema}'")
        return {row["tablename"] for row in rows if not row["tablename"].startswith("_omnigraph")}

    def indexes(self):
        rows = self.rows(f"SELECT indexname FROM pg_indexes WHERE schemaname = '{self.schema}'")
        return {row["indexname"] for row in rows}

    def cursor(self):
        done = self.cluster.psql("SELECT cursor FROM _omnigraph_position", self.schema, check=False)
        return done.stdout.strip() or None

    def set_cursor(self, text):
        self.execute(f"UPDATE _omnigraph_position SET cursor = '{text}'")
