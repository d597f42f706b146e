"""Each sink, stopped at every step and at random moments, loses nothing and doubles nothing."""

import itertools
import random
import shutil
import time

import pytest
from faults import KINDS, copy_of, each_fault, running, temporary_files, traced
from sinks import SINKS, WIDER, Folder, Handler, Replica, add_shops, reclaim
from support import SANITIZED, Graph, shop


def first_run(graph, sink):
    """Each scene returns the states that a sink may hold, by cursor, besides the head's."""
    return {None: {}}


def backlog(graph, sink):
    states = {sink.consume()["cursor"]: graph.state()}
    for statement in ('insert Shop { name: "forge" }', 'delete Shop where name = "bakery"'):
        graph.mutate(statement)
        states[graph.json("changes", "poll")["cursor"]] = graph.state()
    return states


def boundary(graph, sink):
    states = backlog(graph, sink)
    graph.apply_schema(WIDER)
    return states


def without_repeats(items):
    return [item for item, _ in itertools.groupby(items)]


@pytest.mark.parametrize("scene, kind", [*itertools.product([first_run, backlog], KINDS),
                                         (boundary, "io"), (boundary, "kill")])
@pytest.mark.parametrize("make", SINKS)
def test_acknowledged_before_it_is_durable(market, make, scene, kind):
    states = scene(market, make(market))
    head, final = market.json("changes", "poll")["cursor"], market.state()
    states[head] = final
    command = (*make.command, "--on-gap", "baseline")
    with copy_of(market) as copy:
        copy.run(*command)
        blocks = [event[:2] for event in Handler(copy).events()]

    # Or the record of the sink that was copied would protect each copy's too.
    shutil.rmtree(market.folder / "graph.omni.consumers", ignore_errors=True)
    for copy, done, call in each_fault(market, kind, *command):
        sink = make(copy)
        assert done.returncode != 0 or sink.cursor() == head
        assert kind == "kill" or temporary_files(copy.folder) == []
        if make is Handler:
            assert sink.cursor() in [None] + [event.cursor for event in sink.events()]
        else:
            assert sink.state() == states[sink.cursor()]
        # Whatever the run has left, a cleanup takes nothing that the sink has yet to read.
        if scene is backlog and kind == "kill" and sink.name in call and "-shm" not in call:
            copy.run("cleanup", "--keep", 0, "--confirm")
            copy.run("changes", "poll", "--cursor", sink.cursor(), "--schema-changes")
        listed = sink.manifest()["files"] if make is Folder and sink.cursor() else []

        copy.run(*command)
        assert (sink.cursor(), sink.state(), temporary_files(copy.folder)) == (head, final, [])
        if make is Handler:
            assert without_repeats(event[:2] for event in sink.events()) == blocks
        if make is Folder:
            entries = sink.manifest().get("superseded", []) + sink.manifest()["files"]
            assert all(entry in entries and sink.lines(entry) for entry in listed)
            assert {p.name for p in sink.path.glob("*.jsonl")} == {e["name"] for e in entries}


def test_a_folder_has_its_file_on_disk_before_the_manifest_names_it(market):
    calls = [call for call in traced(market, *Folder.command)[1] if "exports" in call]
    assert calls == [
        step for name in ("00000001-baseline.jsonl", "manifest.json")
        for step in (f"write exports/.{name}.omnigraph-tmp", f"sync exports/.{name}.omnigraph-tmp",
                     f"rename exports/{name}", "sync exports")]


@pytest.mark.parametrize("protected", [True, False], ids=["protected", "gaps"])
@pytest.mark.parametrize("make", SINKS)
def test_kills_at_random_moments_amid_commits_and_cleanups(graph, make, protected):
    chance, sink, commits = random.Random(make.name), make(graph), []
    started = time.monotonic()
    sink.consume()
    one_run = time.monotonic() - started
    for turn in range(6 if SANITIZED else 15):
        with running(graph, *sink.command, "--follow", "--on-gap", "baseline") as follower:
            lines = [shop(f"shop-{n}", rating=chance.randint(1, 5))
                     for n in chance.sample(range(100), 60)]
            commits.append(graph.load(lines, mode="overwrite"))
            if turn % 3 == 2:
                graph.run("cleanup", "--keep", 0, "--confirm",
                          *([] if protected else ["--ignore-consumers"]))
            assert follower.poll() is None, follower.stderr.read()
        # A run with a backlog is busy from its start, so this kill is the likelier to hit work.
        commits += add_shops(graph, f"extra-{turn}")
        if turn % 3 == 1 and not protected:
            reclaim(graph)
        with running(graph, *sink.command, "--on-gap", "baseline"):
            time.sleep(chance.uniform(0, one_run))
        if protected:
            graph.run("cleanup", "--keep", 0, "--confirm")
    sink.consume("--on-gap", "baseline")
    assert sink.state() == graph.state()
    if protected and make is Handler:
        assert without_repeats(sink.commits()) == commits
    if protected and make is Folder:
        assert "superseded" not in sink.manifest()


def test_catching_up_takes_a_constant_number_of_syncs(tmp_path_factory):
    def syncs(make, *flags):
        with copy_of(graph) as copy:
            return sum(call.startswith("sync") for call in traced(copy, *make.command, *flags)[1])

    graph = Graph(tmp_path_factory.mktemp("backlog"))
    runs = [(Folder,), (Replica,), (Handler, "--kind", "edge")]
    for make, *flags in runs:
        make(graph).consume(*flags)
    add_shops(graph, "first")
    for_one = [syncs(*run) for run in runs]
    # More than a page of commits.
    add_shops(graph, *map(str, range(20 if SANITIZED else 140)))
    assert [syncs(*run) for run in runs] == for_one
