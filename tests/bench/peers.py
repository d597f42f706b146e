"""The same jobs for the peers. Each gets its history from the workload, never from omnigraph."""

from pathlib import Path

from measure import Job, remove, run, shell
from ours import Ours
from workload import Step

SQLITE_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE entities (id TEXT PRIMARY KEY, line TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE commits (number INTEGER PRIMARY KEY);
CREATE TABLE audit (number INTEGER, op TEXT, id TEXT, before TEXT, after TEXT);
CREATE INDEX audit_by_commit ON audit (number);
INSERT INTO commits VALUES (1);
""" + "".join(
    f"CREATE TRIGGER on_{op} AFTER {op} ON entities BEGIN INSERT INTO audit VALUES "
    f"((SELECT max(number) FROM commits), '{op}', {values}); END;\n"
    for op, values in [
        ("insert", "new.id, NULL, new.line"),
        ("update", "new.id, old.line, new.line"),
        ("delete", "old.id, old.line, NULL"),
    ]
)
DUCKDB_DATA = (
    "STRUCT(active BOOLEAN, balance DOUBLE, city VARCHAR, joined DATE, name VARCHAR, note VARCHAR,"
    ' number VARCHAR, visits INTEGER, amount DOUBLE, "at" TIMESTAMP, memo VARCHAR)'
)


class Sqlite:
    """One table of entities, and an audit table that triggers fill."""

    def __init__(self, ours: Ours) -> None:
        self.ours = ours
        run(*self.loading("audit-fresh.db"))
        run("cp", "audit-fresh.db", "audit.db")
        script = ["BEGIN;"]
        for number, step in ours.work.later_steps():
            script += [f"INSERT OR IGNORE INTO commits VALUES ({number});", self.statement(step)]
        run("sqlite3", "-bail", "audit.db", stdin="\n".join([*script, "COMMIT;"]))

    def statement(self, step: Step) -> str:
        id = self.ours.work.id(step.entity)
        if step.after is None:
            return f"DELETE FROM entities WHERE id = '{id}';"
        line = self.ours.work.line(step.entity, step.after)
        if step.before is None:
            return f"INSERT INTO entities VALUES ('{id}', '{line}');"
        return f"UPDATE entities SET line = '{line}' WHERE id = '{id}';"

    @staticmethod
    def importing(data: str) -> list[str]:
        table = "CREATE TEMP TABLE lines (line TEXT)"
        return [table, ".mode ascii", r'.separator "\037" "\n"', f".import {data} lines"]

    def loading(self, database: str) -> list[str]:
        insert = "INSERT INTO entities SELECT line ->> 'id', line FROM lines ORDER BY 1"
        return ["sqlite3", database, SQLITE_SCHEMA, *self.importing(self.ours.first), insert]

    def load(self) -> Job:
        return Job(self.loading("new.db"), remove("new.db*"))

    def reload(self) -> Job:
        script = """BEGIN; INSERT INTO commits VALUES (2);
            INSERT INTO entities SELECT line ->> 'id', line FROM lines WHERE true ORDER BY 1
              ON CONFLICT DO UPDATE SET line = excluded.line WHERE line != excluded.line;
            DELETE FROM entities WHERE id NOT IN (SELECT line ->> 'id' FROM lines); COMMIT;
            SELECT count(*) FROM audit WHERE number = 2"""
        return Job(
            ["sqlite3", "new.db", *self.importing(self.ours.reloaded), script],
            lambda: run("sh", "-c", "rm -f new.db*; cp audit-fresh.db new.db; sync"),
        )

    @staticmethod
    def changes(condition: str) -> Job:
        query = f"""SELECT json_object('id', id, 'op', op, 'before', json(before), 'after',
            json(after), 'commit', number) FROM audit WHERE {condition} ORDER BY number, rowid"""
        return Job(["sqlite3", "audit.db", query])

    @staticmethod
    def baseline() -> Job:
        export = "sqlite3 audit-fresh.db 'SELECT line FROM entities' >base.jsonl; sync base.jsonl"
        return shell(export, remove("base.jsonl"), "base.jsonl")


class DuckDb:
    """Typed tables, and a log table that is built for it in advance."""

    def __init__(self, ours: Ours) -> None:
        self.ours = ours
        run(*self.loading("log.duckdb"))
        with open("log.jsonl", "w") as log:
            for number, step in ours.work.later_steps():
                before, after = (
                    "null" if revision is None else ours.work.line(step.entity, revision)
                    for revision in (step.before, step.after)
                )
                log.write(
                    f'{{"commit":{number},"id":"{ours.work.id(step.entity)}","op":"{step.op}",'
                    f'"before":{before},"after":{after}}}\n'
                )
        columns = "{commit: 'INT', id: 'TEXT', op: 'TEXT', before: 'JSON', after: 'JSON'}"
        build = f"CREATE TABLE log AS FROM read_ndjson('log.jsonl', columns = {columns})"
        run("duckdb", "log.duckdb", build)

    @staticmethod
    def lines(data: str) -> str:
        texts = ", ".join(f"\"{name}\": 'VARCHAR'" for name in ("type", "edge", "id", "from", "to"))
        return f"read_ndjson('{data}', columns = {{{texts}, data: '{DUCKDB_DATA}'}})"

    def loading(self, database: str) -> list[str]:
        return ["duckdb", database, f"CREATE TABLE entities AS FROM {self.lines(self.ours.first)}"]

    def load(self) -> Job:
        return Job(self.loading("new.duckdb"), remove("new.duckdb*"))

    def reload(self) -> Job:
        join = f"""SELECT count(*) FROM entities a FULL JOIN {self.lines(self.ours.reloaded)} b
            USING (id) WHERE (a.data, a."from", a."to") IS DISTINCT FROM (b.data, b."from", b."to")
        """
        return Job(["duckdb", "-readonly", "-noheader", "-list", "log.duckdb", join])

    @staticmethod
    def changes(condition: str) -> Job:
        query = f"FROM log WHERE {condition.replace('number', 'log.commit')}"
        copy = f"COPY ({query}) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false)"
        return Job(["duckdb", "-readonly", "log.duckdb", copy])

    @staticmethod
    def baseline() -> Job:
        nodes = "active balance city joined name note number visits".split()
        data = {
            "type": ", ".join(f"{name} := data.{name}" for name in nodes),
            "edge": 'amount := data.amount, "at" := data."at", memo := data.memo',
        }
        Path("export.sql").write_text("".join(
            f"COPY (SELECT {kind}, id, {ends} struct_pack({data[kind]}) AS data FROM entities "
            f"WHERE {kind} IS NOT NULL) TO 'base-{kind}.jsonl' (FORMAT json);\n"
            for kind, ends in [("type", ""), ("edge", '"from", "to",')]
        ))
        export = "duckdb -readonly log.duckdb <export.sql; sync base-type.jsonl base-edge.jsonl"
        return shell(export, remove("base-*.jsonl"), "base-*.jsonl")


class Git:
    """One sorted file of lines, committed three times."""

    GIT = "git -c user.name=bench -c user.email= -c gc.auto=0 -c core.fsync=committed"

    def __init__(self, ours: Ours) -> None:
        self.ours = ours
        ours.work.write_dump(Path("second.jsonl"), ours.work.ten)
        dumps = (ours.first, "second.jsonl", ours.third)
        script = "; ".join(self.committing("repo", dump) for dump in dumps)
        run("sh", "-ec", f"git init -q repo; {script}")

    def committing(self, repo: str, data: str) -> str:
        git = f"{self.GIT} -C {repo}"
        return f"LC_ALL=C sort {data} >{repo}/graph; {git} add graph; {git} commit -qm dump"

    def load(self) -> Job:
        script = f"git init -q new-repo; {self.committing('new-repo', self.ours.first)}"
        return shell(script, remove("new-repo"))

    def reload(self) -> Job:
        diff = "git -C repo diff --numstat HEAD~2 | cut -f1"
        return shell(f"LC_ALL=C sort {self.ours.reloaded} >repo/graph; {diff}")

    @staticmethod
    def diff(commit: str) -> Job:
        return Job(["git", "-C", "repo", "diff", "-U0", f"{commit}~", commit])

    @staticmethod
    def baseline() -> Job:
        export = "git -C repo cat-file blob HEAD~2:graph >base.jsonl; sync base.jsonl"
        return shell(export, remove("base.jsonl"), "base.jsonl")
