"""Short ways to say what a command answered."""

import json
import re

ULID = re.compile(r"[0-7][0-9A-HJKMNP-TV-Z]{25}")


def brief(changes):
    """Each change as 'op Type id', in the order given."""
    return [f"{change['op']} {change['type']['name']} {change['id']}" for change in changes]


def commit_ids(answer):
    """The commits of a poll's or a history's blocks."""
    return [block["cause"]["graph_commit_id"] for block in answer["blocks"]]


def committed(receipt):
    return receipt["commit"]["graph_commit_id"]


def rows(graph, *flags):
    """The properties of every entity, by id."""
    return {line["id"]: line["data"] for line in graph.export(*flags)}


def refused(graph, *args, code=1, **options):
    """Asserts that a command fails and leaves no trace in the store, and returns its stderr."""
    before = graph.run("journal", "list", "--json").stdout
    done = graph.run(*args, code=code, **options)
    assert done.stdout == ""
    assert done.stderr.startswith("error: ")
    assert graph.run("journal", "list", "--json").stdout == before
    return done.stderr


def refused_load(graph, lines, *flags, mode="merge", code=1):
    if not isinstance(lines, str):
        lines = "".join(json.dumps(line) + "\n" for line in lines)
    return refused(graph, "load", "--data", "-", "--mode", mode, *flags, input=lines, code=code)


def rate(graph, name, rating, *flags):
    """Sets one shop's rating, and returns the commit's id."""
    statement = f'update Shop set {{ rating: {rating} }} where name = "{name}"'
    return committed(graph.mutate(statement, *flags))


def merge(graph, source, target="main", *flags, **options):
    return graph.json("branch", "merge", source, "--into", target, *flags, **options)


def fork(graph, *names, base="main"):
    for name in names:
        graph.run("branch", "create", name, "--from", base)


def clean(graph, keep, *flags):
    return graph.json("cleanup", "--keep", keep, "--confirm", *flags)


def poll(graph, *flags, **options):
    return graph.json("changes", "poll", *flags, **options)


def head_cursor(graph, *flags):
    return graph.json("changes", "poll", *flags)["cursor"]
