"""Files to import, and what the store then holds."""

import json
import os
import subprocess

from outcomes import refused
from support import Graph


class Importer(Graph):
    """A folder whose store the first import makes."""

    def __init__(self, folder, schema=None):
        super().__init__(folder, schema)

    def write(self, name, content):
        data = content if isinstance(content, bytes) else content.encode()
        (self.folder / name).write_bytes(data)
        return name

    def take(self, content, *flags, name="t.csv"):
        """Imports `content`. Returns the result of its one type, with `steps` and `warnings`."""
        done = self.run("import", self.write(name, content), "--json", *flags)
        return summary(done)

    def refuse(self, content, *flags, name="t.csv", code=1):
        """Returns the error, having seen that nothing was written."""
        arguments = ("import", self.write(name, content), *flags)
        if self.path.exists():
            return refused(self, *arguments, code=code)
        done = self.run(*arguments, code=code)
        assert list(self.folder.glob("*graph.omni*")) == []
        return done.stderr

    def rows(self, *flags):
        return {line["id"]: line["data"] for line in self.export(*flags)}

    def column(self, name):
        return [row[name] for row in self.rows().values()]

    def schema(self):
        return self.run("schema", "show").stdout

    def type_of(self, name):
        [line] = [line for line in self.schema().splitlines()
                  if line.strip().startswith((f"{name}:", f'"{name}":'))]
        return line.split(": ")[-1].split()[0].rstrip("?")


def summary(done):
    result = json.loads(done.stdout)
    first = result["types"][0] if result["types"] else {}
    return {**result, **first, "warnings": done.stderr,
            "counts": tuple(first.get(op) for op in ("insert", "update", "delete")),
            "steps": [step["kind"] for step in result["schema_changes"]]}


class Repository:
    """A git repository with one file, committed a day apart from 1 March 2021."""

    def __init__(self, folder, name="shops.csv"):
        self.folder, self.path, self.day = folder, folder / name, 0
        self.path.parent.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        time = f"{1614556800 + self.day * 86400} +0000"
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_AUTHOR_NAME": "publisher",
               "GIT_COMMITTER_NAME": "robot", "EMAIL": "data@example.org",
               "GIT_AUTHOR_DATE": "1000000000 +0000", "GIT_COMMITTER_DATE": time}
        return subprocess.run(["git", *args], cwd=self.folder, env=env, check=True, text=True,
                              stdout=subprocess.PIPE).stdout.strip()

    def commit(self, content, subject="Update"):
        if content is None:
            self.path.unlink()
        else:
            self.path.write_text(content)
        self.git("add", "-A")
        self.git("commit", "-qm", subject)
        self.day += 1
        return self.git("rev-parse", "HEAD")
