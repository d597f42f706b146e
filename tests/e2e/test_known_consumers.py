"""The store remembers its local consumers: cleanup spares them, and status lists them."""

import json
import os
import shutil
import stat

import pytest
from faults import assert_one_error, running, traced
from postgres import Postgres, cluster  # noqa: F401
from servers import Server
from sinks import RENAMED, SINKS, Folder, Handler, Replica, add_shops, reclaim
from support import SCHEMA, Graph, wait_until, shop


def cleanup(graph, *flags, **options):
    return graph.json("cleanup", "--keep", 0, "--confirm", *flags, **options)


def known(graph, *flags, **options):
    rows = graph.json("changes", "status", *flags, **options)["consumers"]
    return {row["path"].removeprefix(f"{graph.folder}/"): row for row in rows}


def states(graph, **options):
    return {name: row["state"] for name, row in known(graph, **options).items()}


def records(graph):
    return sorted((graph.folder / "graph.omni.consumers").glob("*.json"))


@pytest.mark.parametrize("make", SINKS)
def test_cleanup_spares_what_is_unread_and_no_more(market, make):
    sink = make(market)
    sink.consume()
    add_shops(market, "forge", "inn")
    told = market.run("cleanup", "--keep", 0, "--confirm").stdout
    assert f"'{sink.name}' holds back 2 commits" in told and "reclaimed 2 commits" in told
    assert cleanup(market)["protected"] == [{"path": str(sink.path), "commits_held_back": 2}]
    assert known(market)[sink.name]["commits_behind"] == 2
    assert sink.consume("--on-gap", "fail")["commits"] == 2
    assert cleanup(market)["commits_reclaimed"] == 2

    add_shops(market, "dairy")
    assert cleanup(market, "--ignore-consumers")["commits_reclaimed"] == 1
    assert states(market, code=6) == {sink.name: "gap"}


def test_a_postgres_replica_is_known_without_its_password(market, cluster):  # noqa: F811
    replica = Postgres(market, cluster).at(cluster.url_of("postgres:open-sesame"))
    replica.consume()
    add_shops(market, "forge")
    assert cleanup(market)["commits_reclaimed"] == 2
    [name] = known(market)
    assert name.endswith(f"({replica.schema})")
    assert "open-sesame" not in name + records(market)[0].read_text()

    replica.execute("DROP TABLE shop")
    assert "dropped" in known(market, *replica.place, code=7).popitem()[1]["error"]
    replica.run(code=3)
    assert states(market, code=7) == {name: "failed"}
    market.run("changes", "forget", *replica.place)
    replica.consume("--rebaseline")
    market.run("changes", "forget", name)
    assert known(market) == {}


def test_the_record_is_on_disk_before_the_sink_is_written_and_moves_after_it(market):
    renames = [call.split()[1].split("/")[0] for call in traced(market, *Folder.command)[1]
               if call.startswith("rename")]
    assert renames == ["graph.omni.consumers", "exports", "exports", "graph.omni.consumers"]
    assert not any(call.startswith("rename") for call in traced(market, *Folder.command)[1])


def test_a_first_run_is_spared_before_it_has_a_position(market):
    sink = Handler(market).running(f"touch began; until [ -e go ]; do sleep 0.01; done; "
                                   f"{Handler.record}")
    with running(market, *sink.command) as first:
        wait_until((market.folder / "began").exists)
        later = add_shops(market, "forge", "inn")
        cleanup(market)
        row = known(market)[sink.name]
        assert (row["state"], row["running"], row["commit_id"]) == ("ok", True, None)
        sink.run(code=75)
        (market.folder / "go").touch()
        assert first.wait(60) == 0
    assert sink.commits() == later and states(market) == {sink.name: "ok"}


def test_a_sink_that_is_restored_from_a_copy_is_spared_from_there(market):
    sink = Handler(market)
    old = sink.consume()["cursor"]
    add_shops(market, "forge")
    sink.consume()
    sink.set_cursor(old)
    cleanup(market)
    assert sink.consume()["commits"] == 1


def test_the_error_of_the_last_run_is_shown_until_a_run_succeeds(market):
    Handler(market).consume()
    add_shops(market, "forge")
    Handler(market).running("exit 3").run(code=8)
    for place in ([], [Handler.name]):
        row = known(market, *place, code=7)[Handler.name]
        assert row["state"] == "failed" and "exited with status 3" in row["error"]
    assert "failed: the handler exited" in market.run("changes", "status", code=7).stdout
    Handler(market).consume()
    assert states(market) == {Handler.name: "ok"}


def test_a_dropped_table_is_seen_before_the_next_run(market):
    Replica(market).consume()
    Replica(market).execute("DROP TABLE Shop")
    assert "'Shop' was dropped" in known(market, code=7)[Replica.name]["error"]


def test_the_saved_scope_tells_what_blocks_a_consumer(market):
    flags = ["--type", "Supplies", "--where", "price > 1"]
    Handler(market).consume(*flags)
    # A run with other flags is refused, and changes nothing but the error.
    Handler(market).run("--type", "Shop", code=3)
    Handler(market).consume(*flags)
    Folder(market).consume("--schema-changes")
    market.apply_schema(RENAMED)
    assert states(market) == {Handler.name: "ok", Folder.name: "ok"}


def test_a_where_that_no_longer_fits_blocks(market):
    flags = ["--where", "rating > 1", "--schema-changes"]
    Handler(market).consume(*flags)
    market.apply_schema(SCHEMA.replace("rating: I32?", "rating: String?")
                        .replace("@range(rating, 1..5)", ""))
    row = known(market, code=5)[Handler.name]
    assert (row["blocked_reason"], row["blocked_commit_id"]) == ("filter_misfit", market.head())
    Handler(market).run(*flags, code=1)


@pytest.mark.parametrize("make", SINKS)
def test_a_removed_sink_is_dropped_unless_its_folder_is_gone_too(market, make):
    (disk := market.folder / "disk").mkdir()
    market.run(*(f"disk/{word}" if word == make.name else word for word in make.command))
    add_shops(market, "forge")
    shutil.rmtree(disk)
    assert cleanup(market)["commits_reclaimed"] == 2
    assert known(market)[f"disk/{make.name}"]["commits_behind"] == 1
    disk.mkdir()
    assert known(market) == {} and cleanup(market)["commits_reclaimed"] == 1
    assert list((market.folder / "graph.omni.consumers").iterdir()) == []


def test_forget_takes_any_spelling_of_a_path_and_leaves_the_sink(market):
    odd = os.fsdecode(b"caf\xe9")
    market.run("changes", "consume", "--to-dir", odd + "/")
    (market.folder / "link").symlink_to(odd)
    add_shops(market, "forge")
    assert cleanup(market)["commits_reclaimed"] == 2
    market.json("changes", "forget", "./link/")
    assert cleanup(market)["commits_reclaimed"] == 1
    assert (market.folder / odd / "manifest.json").exists()
    assert "changes status" in market.run("changes", "forget", "link", code=1).stderr


def test_a_consumer_that_cannot_go_on_holds_nothing_back(market):
    market.run("branch", "create", "trial")
    Handler(market).consume("--branch", "trial")
    Folder(market).consume()
    market.run("branch", "delete", "trial")
    assert states(market, code=3) == {Handler.name: "rejected", Folder.name: "ok"}
    assert cleanup(market)["commits_reclaimed"] == 2


def test_a_damaged_record_stops_cleanup_until_it_is_mended(market):
    Folder(market).consume()
    [record] = records(market)
    for mend in (Folder.command, ("changes", "forget", record)):
        record.write_text("{")
        done = market.run("cleanup", "--keep", 0, "--confirm", code=1)
        assert_one_error(done)
        assert str(record) in done.stderr and list(states(market, code=7).values()) == ["failed"]
        market.run(*mend)
        cleanup(market)


def test_a_record_that_cannot_be_written_costs_one_warning(market):
    (market.folder / "graph.omni.consumers").touch()
    done = Handler(market).run("--start", "beginning")
    assert done.stderr.count("warning: ") == 1 and "--protect" in done.stderr
    assert Handler(market).state() == market.state()


def test_only_a_local_consumer_that_has_begun_is_known(market):
    with Server(f"market={market.path}") as server:
        Folder(Graph(market.folder, schema=None, name="none")).consume(*server.arguments())
    market.run("changes", "poll", "--cursor-out", "poll.cursor")
    Replica(market).run("--type", "Typo", code=1)
    other = Graph(market.folder, name="other.omni")
    Folder(other).run(code=3)
    assert known(market) == known(other) == {}
    add_shops(market, "forge")
    assert reclaim(market, "--protect", Folder.name)["commits_reclaimed"] == 2


def test_no_new_file_is_more_open_than_the_store(market):
    market.path.chmod(0o600)
    before = set(market.folder.iterdir())
    for make in (Folder, Replica):
        make(market).consume()
    Handler(market).running("true").consume()
    market.run("changes", "poll", "--cursor-out", "poll.cursor")
    made = set(market.folder.iterdir()) - before | set((market.folder / Folder.name).iterdir())
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in made
             if path.suffix != ".lock"}
    assert {"replica.db-wal", "manifest.json", "graph.omni.consumers"} < set(modes)
    assert {name: mode for name, mode in modes.items() if mode & 0o77} == {}
    assert json.loads(records(market)[0].read_text())["branch"] == "main"


@pytest.mark.parametrize("start", ["after:HEAD~1", "beginning"])
def test_a_first_block_that_fails_is_still_owed(graph, start):
    graph.load([shop("a")])
    consume = ["changes", "consume", "--cursor-file", "c", "--start", start, "--exec"]
    graph.run(*consume, "false", code=8)
    graph.load([shop("b")])
    graph.load([shop("c")])
    graph.run("cleanup", "--keep", "1", "--confirm")
    assert graph.run(*consume, "jq -r .id").stdout.split() == ["a", "b", "c"]
