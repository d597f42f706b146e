"""The sinks of `changes consume`, read the way that their users would read them."""

import hashlib
import json
import sqlite3
from collections import namedtuple
from contextlib import closing

from support import SCHEMA, apply_changes, entities, json_lines, shop

Event = namedtuple("Event", "kind commit branch cursor text")

WIDER = SCHEMA.replace("opened: Date?", "opened: Date?\n  phone: String?")
RENAMED = SCHEMA.replace("Shop", "Stall").replace("node Stall", 'node Stall @rename_from("Shop")')


def add_shops(graph, *names, flags=()):
    """One commit for each name."""
    return [graph.load([shop(name)], *flags) for name in names]


def reclaim(graph, *flags, keep=0, **options):
    """A cleanup that spares only the consumers that `flags` protect, and so can make gaps."""
    return graph.json("cleanup", "--keep", keep, "--confirm", "--ignore-consumers", *flags,
                      **options)


def sql(path, statement, *values):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as db:
        return db.execute(statement, values).fetchall()


class Sink:
    def __init__(self, graph):
        self.graph = graph
        self.path = graph.folder / self.name

    def consume(self, *flags, **options):
        return self.graph.json(*self.command, *flags, **options)

    def run(self, *flags, **options):
        return self.graph.run(*self.command, *flags, **options)


class Handler(Sink):
    name = "handler.cursor"
    # The line in `seen` comes last and in one write, so a killed handler has seen nothing.
    record = ('body=body.$OMNIGRAPH_COMMIT_ID.$$; cat >$body && echo $OMNIGRAPH_EVENT'
              ' $OMNIGRAPH_COMMIT_ID $OMNIGRAPH_BRANCH $OMNIGRAPH_CURSOR $body >>seen')
    command = ("changes", "consume", "--cursor-file", name, "--exec", record)

    def running(self, script):
        """From now on, runs `script` in place of the recording handler."""
        self.command = (*Handler.command[:-1], script)
        return self

    def cursor(self):
        return self.path.read_text().strip() if self.path.exists() else None

    def set_cursor(self, text):
        self.path.write_text(text)

    def events(self):
        seen = self.graph.folder / "seen"
        rows = [line.split() for line in seen.read_text().splitlines()] if seen.exists() else []
        return [Event(*row[:4], (self.graph.folder / row[4]).read_text()) for row in rows]

    def commits(self):
        return [event.commit for event in self.events() if event.kind == "changes"]

    def state(self):
        """Delivery is at least once, so this allows a block to come again at once."""
        state, last = {}, None
        for event in self.events():
            if event.kind == "baseline":
                state = apply_changes({}, json_lines(event.text))
            elif event.commit != last:
                apply_changes(state, json_lines(event.text))
            last = event.commit
        return state


class Folder(Sink):
    name = "exports"
    command = ("changes", "consume", "--to-dir", name)

    def manifest(self):
        return json.loads((self.path / "manifest.json").read_text())

    def cursor(self):
        return self.manifest()["cursor"] if (self.path / "manifest.json").exists() else None

    def set_cursor(self, text):
        (self.path / "manifest.json").write_text(json.dumps({**self.manifest(), "cursor": text}))

    def lines(self, entry):
        data = (self.path / entry["name"]).read_bytes()
        assert hashlib.sha256(data).hexdigest() == entry["sha256"]
        assert data.count(b"\n") == entry["records"]
        return json_lines(data.decode())

    def state(self):
        state = {}
        for entry in self.manifest()["files"] if self.cursor() else []:
            if entry["kind"] == "baseline":
                state = entities(self.lines(entry))
            else:
                apply_changes(state, self.lines(entry))
        return state


class Replica(Sink):
    name = "replica.db"
    command = ("changes", "consume", "--to-sqlite", name)
    place = (name,)

    def sql(self, statement, *values):
        return sql(self.path, statement, *values)

    def execute(self, script):
        with closing(sqlite3.connect(self.path, isolation_level=None, timeout=60)) as db:
            db.executescript(script)

    def rows(self, query):
        with closing(sqlite3.connect(self.path, timeout=60)) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(query)]

    def columns(self, table):
        return [name for name, in self.sql("SELECT name FROM pragma_table_info(?)", table)]

    def indexes(self):
        return {name for name, in self.sql("SELECT name FROM sqlite_schema WHERE type = 'index'")}

    def tables(self):
        names = self.sql("SELECT name FROM sqlite_schema WHERE type = 'table'")
        return {name for name, in names if not name.startswith("_omnigraph")}

    def cursor(self):
        made = "SELECT 1 FROM sqlite_schema WHERE name = '_omnigraph_position'"
        if not self.path.exists() or not self.sql(made):
            return None
        return self.sql("SELECT cursor FROM _omnigraph_position")[0][0]

    def set_cursor(self, text):
        self.sql("UPDATE _omnigraph_position SET cursor = ?", text)

    def state(self):
        """Right for the types whose values are the same in SQLite as in JSON."""
        state = {}
        with closing(sqlite3.connect(self.path, timeout=60)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN")
            for table in self.tables():
                for row in map(dict, db.execute(f'SELECT * FROM "{table}"')):
                    kind, id = "edge" if "_from" in row else "node", row.pop("_id")
                    image = state[kind, table, id] = {"properties": row}
                    if kind == "edge":
                        image["endpoints"] = {"from": row.pop("_from"), "to": row.pop("_to")}
        return state


def assert_replicates(replica, graph):
    """For types whose names are words, and whose values are the same in SQL as in JSON."""
    wanted = {table.lower(): [] for table in replica.tables() if "_history" not in table}
    for line in graph.export():
        ends = {"_from": line["from"], "_to": line["to"]} if "edge" in line else {}
        wanted[line.get("edge", line.get("type")).lower()].append(
            {"_id": line["id"], **ends, **line["data"]})
    for table, rows in wanted.items():
        assert replica.rows(f"SELECT * FROM {table} ORDER BY _id") == rows


def versions(replica, table, *columns):
    """Each version as (id, first commit, closing commit, values…), in order."""
    return [tuple(row.values()) for row in replica.rows(
        f"SELECT {', '.join(['_id', '_commit_from', '_commit_to', *columns])} FROM {table} AS h"
        " JOIN _omnigraph_commits ON commit_id = _commit_from ORDER BY _id, position")]


def assert_has_history(replica, graph):
    """That `shop_history` has each version of the whole feed once, with its commits and rating."""
    wanted, current = [], {}
    for block in graph.json("changes", "poll", "--start", "beginning", "--type", "Shop",
                            "--schema-changes")["blocks"]:
        commit = block["cause"]["graph_commit_id"]
        for change in block["changes"]:
            if "before" in change:
                current.pop(change["id"])[2] = commit
            if "after" in change:
                wanted.append([change["id"], commit, None, change["after"]["properties"]["rating"]])
                current[change["id"]] = wanted[-1]
    assert wanted and versions(replica, "shop_history", "rating") == sorted(
        map(tuple, wanted), key=lambda row: row[0])


SINKS = [Handler, Folder, Replica]
