"""The files that releases wrote, and what they answered."""

import json
import shutil

from support import ROOT, Graph

FIXTURES = ROOT / "tests" / "fixtures"
# Keys that output has gained since the oldest answers were saved.
GAINED = {"message", "changes_schema"}


def saved_graph(folder, format=1):
    """A copy of a checked-in store and its consumers, and {command: what it printed}."""
    saved = shutil.copytree(FIXTURES / f"format-{format}" / "saved", folder / "saved")
    commands = (saved / "expected" / "commands.txt").read_text().splitlines()
    return Graph(saved, schema=None), {
        tuple(command.split()): (saved / "expected" / f"{number}.txt").read_text("utf-8")
        for number, command in enumerate(commands, 1)}


def agrees(text, saved):
    """Whether `text` is the saved answer, but for keys that a JSON document has gained."""
    def same(now, then):
        if isinstance(now, dict) and isinstance(then, dict):
            keys = [key for key in now if key in then or key not in GAINED]
            return keys == list(then) and all(same(now[key], then[key]) for key in then)
        if isinstance(now, list) and isinstance(then, list):
            return len(now) == len(then) and all(map(same, now, then))
        return now == then

    if text == saved or not (text.startswith("{\n") and saved.startswith("{\n")):
        return text == saved
    return same(*(json.loads(each, parse_float=str, strict=False) for each in (text, saved)))
