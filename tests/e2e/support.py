"""Runs the real binary. OMNIGRAPH_BUILD_DIR names the build; by default it is build/."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OMNIGRAPH_BUILD_DIR", ROOT / "build")).resolve()
BINARY = BUILD / "omnigraph"
SANITIZED = os.environ.get("OMNIGRAPH_SANITIZED") == "1"
MARKET = ROOT / "examples" / "market"
SCHEMA = (MARKET / "schema.pg").read_text()


def environment(**extra):
    """This process's variables less the product's own, with the build first on PATH."""
    kept = {k: v for k, v in os.environ.items()
            if not k.startswith("OMNIGRAPH_") and not k.lower().endswith("_proxy")}
    kept.pop("NO_COLOR", None)
    kept["PATH"] = f"{BUILD}{os.pathsep}{kept['PATH']}"
    # A sanitizer's report must not look like one of the product's exit codes.
    kept["ASAN_OPTIONS"] = "exitcode=99:handle_sigill=1:verify_asan_link_order=0"
    kept["UBSAN_OPTIONS"] = "exitcode=99:print_stacktrace=1"
    return {**kept, **{k: str(v) for k, v in extra.items()}}


def run(*args, code=0, env=None, **options):
    """Runs omnigraph, and asserts its exit code unless `code` is None."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    options.setdefault("encoding", "utf-8")
    options.setdefault("timeout", 120)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([BINARY, *map(str, args)], env=environment(**(env or {})), **options)
    assert code is None or done.returncode == code, (args, done.returncode, done.stderr)
    return done


def wait_until(condition, seconds=30):
    """Returns the first true value of `condition()`. The deadline only catches a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def shop(name, **properties):
    return {"type": "Shop", "data": {"name": name, **properties}}


def supplies(source, target, id=None, **properties):
    line = {"edge": "Supplies", "from": source, "to": target, "data": properties}
    return line if id is None else {**line, "id": id}


def entities(lines):
    """Export lines as {(kind, type name, id): image}, an image being shaped as in a change."""
    state = {}
    for line in lines:
        image = {"properties": line["data"]}
        if "edge" in line:
            image["endpoints"] = {"from": line["from"], "to": line["to"]}
        kind = "edge" if "edge" in line else "node"
        state[kind, line.get("edge", line.get("type")), line["id"]] = image
    return state


def apply_changes(state, changes):
    """Applies changes to `entities`, asserting that none is lost, repeated or invented."""
    for change in changes:
        key = change["kind"], change["type"]["name"], change["id"]
        assert state.pop(key, None) == change.get("before"), change
        if "after" in change:
            state[key] = change["after"]
    return state


class Graph:
    """A store. Commands run in its folder, and find it through OMNIGRAPH_STORE."""

    def __init__(self, folder, schema=SCHEMA, name="graph.omni"):
        self.folder = Path(folder)
        self.path = self.folder / name
        if schema is not None:
            run("init", "--schema", "-", self.path, input=schema)

    def run(self, *args, env=None, **options):
        env = {"OMNIGRAPH_STORE": self.path, **(env or {})}
        return run(*args, env=env, cwd=self.folder, **options)

    def start(self, *args, env=None, **options):
        env = environment(OMNIGRAPH_STORE=self.path, **(env or {}))
        return subprocess.Popen([BINARY, *map(str, args)], env=env, cwd=self.folder, **options)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def load(self, lines, *flags, mode="merge", **options):
        """Loads dicts or text. Returns the commit's id, or the error body if `code` is given."""
        if not isinstance(lines, str):
            lines = "".join(json.dumps(line) + "\n" for line in lines)
        body = self.json("load", "--data", "-", "--mode", mode, *flags, input=lines, **options)
        return body if options.get("code") else body["commit"]["graph_commit_id"]

    def mutate(self, statements, *flags, **options):
        return self.json("mutate", "-e", statements, *flags, **options)

    def apply_schema(self, source, *flags, **options):
        return self.json("schema", "apply", "--schema", "-", *flags, input=source, **options)

    def head(self, branch="main"):
        return self.json("commit", "show", branch)["graph_commit_id"]

    def changes(self, commit="HEAD", *flags):
        return self.json("commit", "changes", commit, *flags)["changes"]

    def export(self, *flags):
        return json_lines(self.run("export", *flags).stdout)

    def state(self, *flags):
        return entities(self.export(*flags))
