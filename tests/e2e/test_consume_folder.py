"""`changes consume --to-dir`: the export files and their manifest."""

import json

import pytest
from faults import assert_one_error
from sinks import WIDER, Folder, add_shops, reclaim
from support import json_lines


@pytest.fixture
def folder(market):
    """A baseline and one file of changes."""
    sink = Folder(market)
    sink.consume()
    add_shops(market, "forge", "inn")
    sink.consume()
    return sink


def exports(folder):
    return {path.name: path.read_bytes() for path in folder.path.glob("*.jsonl")}


def names(entries):
    return [entry["name"] for entry in entries]


def test_each_run_with_news_adds_one_file(market, folder):
    manifest = folder.manifest()
    assert list(manifest) == ["cursor", "files"]
    assert names(manifest["files"]) == ["00000001-baseline.jsonl", "00000002-changes.jsonl"]
    baseline, changes = manifest["files"]
    assert list(baseline) == list(changes) == ["name", "kind", "commit_id", "records", "sha256"]
    assert (baseline["kind"], baseline["commit_id"]) == ("baseline", market.head("HEAD~2"))
    assert (changes["kind"], changes["commit_id"]) == ("changes", market.head())
    assert exports(folder)[baseline["name"]].decode() == (
        market.run("export", "--at", "HEAD~2").stdout)
    poll = market.run("changes", "poll", "--start", "after:HEAD~2", "--format", "jsonl").stdout
    assert folder.lines(changes) == json_lines(poll)[:-1]


def test_a_run_with_no_news_adds_no_file(market, folder):
    before = folder.manifest()["files"], exports(folder)
    folder.consume()
    add_shops(market, "inn")
    assert folder.consume()["commits"] == 1
    assert (folder.manifest()["files"], exports(folder)) == before


def test_an_empty_graph_has_an_empty_baseline(graph):
    folder = Folder(graph)
    folder.consume()
    assert exports(folder) == {"00000001-baseline.jsonl": b""}
    assert folder.manifest()["files"][0]["records"] == 0


def test_a_start_other_than_a_baseline_writes_changes_only(market):
    folder = Folder(market)
    folder.consume("--start", "beginning")
    assert names(folder.manifest()["files"]) == ["00000001-changes.jsonl"]
    assert folder.state() == market.state()


def test_op_narrows_the_changes_and_not_the_baseline(market):
    folder = Folder(market)
    folder.consume("--op", "delete")
    add_shops(market, "forge")
    market.mutate('delete Shop where name = "forge"')
    folder.consume("--op", "delete")
    baseline, changes = folder.manifest()["files"]
    assert baseline["records"] == 5
    assert [(line["op"], line["id"]) for line in folder.lines(changes)] == [("delete", "forge")]


def test_later_baselines_supersede_and_delete_nothing(market, folder):
    old, files = folder.manifest()["files"], exports(folder)
    [lost] = add_shops(market, "dairy")
    reclaim(market)
    folder.consume()
    manifest = folder.manifest()
    assert names(manifest["files"]) == ["00000003-baseline.jsonl"]
    assert lost in manifest["files"][0]["reason"]
    assert manifest["superseded"] == old

    folder.consume("--rebaseline")
    assert folder.manifest()["superseded"] == old + manifest["files"]
    assert folder.manifest()["files"][0]["reason"]
    assert files.items() <= exports(folder).items()
    assert folder.state() == market.state()


def test_changes_before_a_boundary_get_a_file_before_the_baseline(market, folder):
    [last] = add_shops(market, "dairy")
    market.apply_schema(WIDER)
    add_shops(market, "smithy")
    folder.consume()
    manifest = folder.manifest()
    assert manifest["superseded"][-1]["commit_id"] == last
    assert names(manifest["files"]) == ["00000004-baseline.jsonl", "00000005-changes.jsonl"]
    assert folder.state() == market.state()


def test_a_reader_may_delete_what_it_has_read_and_keep_its_own_files(market, folder):
    for name in exports(folder):
        (folder.path / name).unlink()
    (folder.path / "00000003-notes.jsonl").write_text("mine")
    add_shops(market, "dairy")
    folder.consume()
    assert sorted(exports(folder)) == ["00000003-changes.jsonl", "00000003-notes.jsonl"]


@pytest.mark.parametrize("leftover", ["00000003-changes.jsonl", "00000003-baseline.jsonl"])
def test_a_file_that_was_never_listed_is_replaced(market, folder, leftover):
    (folder.path / leftover).write_text("from a run that was killed\n")
    add_shops(market, "dairy")
    folder.consume()
    assert sorted(exports(folder)) == names(folder.manifest()["files"])
    assert folder.state() == market.state()


@pytest.mark.parametrize("text", [
    None, "", "{", "[]", "null", "{}", '{"cursor": 7, "files": []}', '{"cursor": "CURSOR"}',
    '{"cursor": "CURSOR", "files": [7]}', '{"cursor": "CURSOR", "files": [{"name": "../x"}]}',
])
def test_a_damaged_manifest_is_an_error_and_costs_no_file(market, folder, text):
    files, manifest = exports(folder), folder.path / "manifest.json"
    if text is None:
        manifest.unlink()
    else:
        manifest.write_text(text.replace("CURSOR", folder.cursor()))
    add_shops(market, "dairy")
    assert_one_error(folder.run(code=3))
    assert exports(folder) == files
    folder.consume("--rebaseline")
    assert files.items() <= exports(folder).items()
    assert folder.state() == market.state()


def test_a_new_baseline_spares_the_only_file_of_a_lost_manifest(market):
    folder = Folder(market)
    folder.consume()
    files = exports(folder)
    (folder.path / "manifest.json").unlink()
    add_shops(market, "dairy")
    folder.consume("--rebaseline")
    assert files.items() < exports(folder).items()
    assert folder.state() == market.state()


def test_missing_directories_are_made_and_a_moved_folder_goes_on(market):
    market.run("changes", "consume", "--to-dir", "deep/down/")
    (market.folder / "deep" / "down").rename(market.folder / Folder.name)
    add_shops(market, "forge")
    assert Folder(market).consume()["baselines"] == 0
    assert Folder(market).state() == market.state()


def test_rows_give_baselines_and_changes_one_shape(market):
    folder = Folder(market)
    folder.consume("--format", "rows", "--type", "Shop")
    market.mutate('delete Shop where name = "cafe"')
    folder.consume("--type", "Shop")
    baseline, changes = map(folder.lines, folder.manifest()["files"])
    assert [(row["_op"], row["_id"], row["_commit"]) for row in baseline + changes] == [
        *(("insert", name, market.head("HEAD~1")) for name in ("bakery", "cafe", "mill")),
        ("delete", "cafe", market.head())]
    assert {tuple(row) for row in baseline + changes} == {
        ("_op", "_type", "_id", "_commit", "_at", "name", "opened", "rating")}
    assert changes[0]["opened"] == "2026-03-01" and folder.manifest()["format"] == "rows"


def test_a_folder_changes_its_format_only_with_a_new_baseline(market, folder):
    before = folder.manifest()
    add_shops(market, "dairy")
    assert "--rebaseline" in folder.run("--format", "rows", code=1).stderr
    assert folder.manifest() == before
    folder.consume("--format", "rows", "--rebaseline")
    assert "_op" in folder.lines(folder.manifest()["files"][0])[0]
    assert_one_error(folder.run("--format", "jsonl", code=1))


def age(folder, count):
    """Makes the manifest that it would have after `count` files, all read and removed since."""
    manifest = folder.manifest()
    entries = [{**manifest["files"][-1], "name": f"{n:08}-changes.jsonl"}
               for n in range(len(manifest["files"]) + 1, count + 1)]
    manifest["files"] += entries
    (folder.path / "manifest.json").write_text(json.dumps({**manifest, "note": "mine"}, indent=2))
    return manifest["files"]


def deliver(folder, *shops):
    for name in shops:
        add_shops(folder.graph, name)
        folder.consume()


def test_a_manifest_with_offsets_and_a_spare_goes_on_without_them(market, folder):
    listed = age(folder, 500)
    manifest = {**folder.manifest(), "layout": {"files": 30, "end": 90, "spare": 60, "last": 500}}
    for name in ("manifest.json", ".manifest.json.spare"):
        (folder.path / name).write_text(json.dumps(manifest))
    deliver(folder, "a")
    manifest = folder.manifest()
    assert (list(manifest), manifest["note"]) == (["cursor", "files", "note"], "mine")
    assert manifest["files"][:-1] == listed and list(folder.path.glob(".*")) == []
    assert names(manifest["files"][-1:]) == ["00000501-changes.jsonl"]


def test_a_long_manifest_stays_whole_for_a_slow_reader_and_through_baselines(market, folder):
    listed = age(folder, 500)
    deliver(folder, "a", "b")
    with open(folder.path / "manifest.json") as slow:
        then = folder.manifest()
        deliver(folder, "c", "d", "e")
        assert json.load(slow) == then
    for _ in range(2):
        folder.consume("--rebaseline")
        deliver(folder, "f", "g")
    manifest = folder.manifest()
    assert manifest["superseded"][:500] == listed and folder.state() == market.state()
    numbers = [int(name[:8]) for name in names(manifest["superseded"] + manifest["files"])]
    assert numbers == list(range(1, 510))
    market.run("changes", "status", folder.name, "--max-behind", 0)
