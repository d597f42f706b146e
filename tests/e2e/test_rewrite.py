"""`rewrite`: keys, columns, dropped commits and forgotten entities. tests/model proves its rule."""

import json
import shlex

import pytest
from dumps import Importer, Repository
from outcomes import (brief, clean, commit_ids, committed, fork, head_cursor, merge, poll, rate,
                      refused)
from saved import saved_graph
from support import Graph

PEOPLE = "id,name,town\n4711,Zebedee Quux,Xanten\n12,Ann,Ulm\n13,Bob,Ulm\n"
CALLS = "caller,callee,topic\n4711,12,quuxish\n12,4711,quuxlike\n12,13,weather\n"
EDGE = ("--edge", "Calls", "--src", "caller:People", "--dst", "callee:People")


def nights(store, *dumps, flags=("--key", "id")):
    """Imports each as the type T, and returns the commits' ids."""
    return [committed(store.take(dump, "--type", "T", "--drift", "follow", *flags))
            for dump in dumps]


def rewritten(graph, *flags, name="new.omni"):
    """The new store, verified."""
    result = Importer(graph.folder)
    result.path = graph.folder / name
    result.warnings = graph.run("rewrite", "--out", name, *flags).stderr
    assert result.json("journal", "verify")["ok"]
    return result


def in_place(graph, *flags, **options):
    return graph.json("rewrite", "--out", graph.path, "--confirm", *flags, **options)


def not_rewritten(graph, *flags, code=1):
    error = refused(graph, "rewrite", "--out", "new.omni", *flags, code=code)
    assert list(graph.folder.glob("*new.omni*")) == []
    return error


def log_of(graph, branch="main"):
    return graph.json("commit", "list", "--branch", branch)["commits"]


@pytest.fixture
def people(new):
    new.take(PEOPLE, "--key", "id", name="people.csv")
    new.take(CALLS, *EDGE, name="calls.csv")
    new.take(PEOPLE.replace("Xanten", "Xylotown"), name="people.csv")
    return new


def test_a_new_key_turns_shifted_rows_into_what_really_changed(new):
    last = "id,code,n\n1,c,1\n2,a,1\n3,b,2\n"
    nights(new, "id,code,n\n1,a,1\n2,b,1\n", last)
    mended = rewritten(new, "--key", "T.code", "--omit", "T.id")
    assert brief(mended.changes()) == ["update T b", "insert T c"]
    assert mended.rows()["b"] == {"code": "b", "n": 2}
    again = mended.take(last, "--type", "T")
    assert (again["counts"], again["steps"], again["warnings"]) == ((0, 0, 0), [], "")


def test_a_part_of_a_new_key_may_be_empty_as_in_an_import(new):
    dump = "id,a,b\n1,x,\n2,x,y\n"
    nights(new, dump)
    mended = rewritten(new, "--key", "T.b", "--key", "T.a")
    assert list(mended.rows()) == ['["x",""]', '["x","y"]']
    assert mended.take(dump, "--type", "T")["counts"] == (0, 0, 0)


def test_edges_follow_a_node_whose_new_key_changes(people):
    people.take(PEOPLE.replace("Bob", "Rob"), name="people.csv")
    mended = rewritten(people, "--key", "People.name")
    assert "Calls" in mended.warnings and "new key: name" in mended.warnings
    assert brief(mended.changes()) == [
        "delete People Bob", "insert People Rob", "update People Zebedee Quux",
        'delete Calls ["Ann","Bob"]', 'insert Calls ["Ann","Rob"]']


def test_without_a_key_whole_rows_are_matched(new):
    last = "id,v\n1,new\n2,a\n3,a\n"
    nights(new, "id,v\n1,a\n2,a\n3,b\n", last)
    mended = rewritten(new, "--no-key", "T", "--omit", "T.id")
    assert sorted((change["op"], (change.get("after") or change["before"])["properties"]["v"])
                  for change in mended.changes()) == [("delete", "b"), ("insert", "new")]
    assert mended.take(last, "--type", "T")["counts"] == (0, 0, 0)


def test_rows_without_a_key_cancel_across_a_bad_night_and_an_omitted_column(new):
    nights(new, "v,at\na,1\nb,1\n", "v,at\na,2\n", "v,at\na,3\nb,3\n", "v,at\na,4\n",
           flags=("--no-key",))
    mended = rewritten(new, "--drop-commit", "HEAD~2", "--omit", "T.at")
    assert mended.changes("HEAD~1") == []
    [gone] = mended.changes()
    assert mended.rows("--at", "HEAD~2")[gone["id"]] == {"v": "b"}


def test_text_becomes_dates_as_an_import_would_read_it(new):
    last = "id,opened,note\n1,02/03/2026,x\n2,25/03/2026,x\n3,soon,x\n"
    nights(new, "id,opened,note\n1,01/03/2026,x\n3,soon,x\n", last)
    error = not_rewritten(new, "--column", "T.opened:Date")
    assert "2 commits, from" in error and "T '3'" in error and "soon" in error
    mended = rewritten(new, "--column", "T.opened:Date", "--null", "soon")
    # A later night has settled the order for the first.
    assert mended.rows("--at", "HEAD~1")["1"]["opened"] == "2026-03-01"
    assert mended.column("opened") == ["2026-03-02", "2026-03-25", None]
    assert mended.take(last, "--type", "T")["counts"] == (0, 0, 0)


def test_a_date_with_two_readings_names_its_flag(new):
    nights(new, "id,opened\n1,01/03/2026\n")
    assert "--date-order" in not_rewritten(new, "--column", "T.opened:Date")
    mended = rewritten(new, "--column", "T.opened:Date", "--date-order", "mdy")
    assert mended.column("opened") == ["2026-01-03"]


def test_a_bad_night_cancels_against_its_repair_and_a_lost_column_too(new):
    good = "id,name,founded\n1,a,1901\n2,b,1902\n3,c,1903\n"
    first, bad, repair = nights(new, good, "id,name\n1,a\n", good.replace("1903", "1999"))
    mended = rewritten(new, "--drop-commit", bad)
    block = mended.json("commit", "changes", repair, "--schema-changes")
    assert brief(block["changes"]) == ["update T 3"] and "schema_changes" not in block
    assert block["cause"]["parent_commit_id"] == first
    assert mended.run("commit", "show", bad, code=None).returncode != 0


def test_dropping_a_head_moves_its_branch_back(market):
    fork(market, "trial")
    kept = rate(market, "mill", 1, "--branch", "trial")
    rate(market, "mill", 2, "--branch", "trial")
    mended = rewritten(market, "--drop-commit", "HEAD", "--branch", "trial")
    assert (mended.head("trial"), mended.head()) == (kept, market.head())


def test_commits_that_others_stand_on_cannot_be_dropped(market):
    market.run("tag", "create", "first", "HEAD~1")
    fork(market, "trial")
    rate(market, "mill", 1, "--branch", "trial")
    rate(market, "cafe", 2)
    merge(market, "trial")
    for name, reason in [("HEAD", "it is a merge"), ("HEAD^2", "the merge"),
                         ("HEAD~1", "the merge"), ("HEAD~2", "branch 'trial'"),
                         ("HEAD~3", "tag 'first'"), ("HEAD~4", "root")]:
        assert reason in not_rewritten(market, "--drop-commit", name)


def test_a_key_that_repeats_lists_its_commits_and_entities(new):
    commits = nights(new, "id,code\n1,a\n2,b\n", "id,code\n1,a\n2,a\n", "id,code\n1,a\n2,a\n3,c\n",
                     "id,code\n1,a\n2,b\n3,c\n", "id,code\n1,a\n2,b\n3,\n")
    repeated, empty = [line for line in not_rewritten(new, "--key", "T.code").splitlines()
                       if "T '" in line]
    assert f"2 commits, from {commits[1]}" in repeated and f"to {commits[2]}: T '2'" in repeated
    assert commits[4] in empty and "T '3': the key 'code' is empty" in empty
    drops = [word for at in (1, 2, 4) for word in ("--drop-commit", commits[at])]
    assert list(rewritten(new, "--key", "T.code", *drops).rows()) == ["a", "b", "c"]


def test_a_key_whose_column_came_later_needs_the_first_commits_dropped(new):
    first, second, _ = nights(new, "id\n1\n2\n", "id\n1\n2\n3\n", "id,code\n1,a\n")
    [_, line, _] = not_rewritten(new, "--key", "T.code").splitlines()
    assert f"2 commits, from {first}" in line and f"{second}: T has no column 'code'" in line
    assert "no commit in" in not_rewritten(new, "--drop-commit", f"{second}..{first}")
    mended = rewritten(new, "--key", "T.code", "--drop-commit", f"{first}~1..{second}")
    assert brief(mended.json("commit", "changes", "HEAD", "--schema-changes")["changes"]) == [
        "insert T a"]
    assert len(commit_ids(poll(mended, "--start", "beginning"))) == 1


def test_a_new_type_must_keep_the_constraints(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key n: String? @unique }")
    graph.mutate('insert A { k: "a", n: "1.5" } insert A { k: "b", n: "1.50" }')
    assert "@unique" in not_rewritten(graph, "--column", "A.n:F64")


def test_a_type_can_do_without_what_it_has_from_an_interface(tmp_path):
    graph = Graph(tmp_path, "interface I { k: String @key n: String? }\n"
                            "node A implements I { m: I32 } // stays\nnode B implements I {}")
    graph.mutate('insert A { k: "a", n: "1", m: 7 } insert B { k: "b", n: "x" }')
    mended = rewritten(graph, "--key", "A.m", "--column", "A.n:I64")
    assert mended.rows() == {"7": {"k": "a", "m": 7, "n": 1}, "b": {"k": "b", "n": "x"}}
    assert "// stays\nnode B implements I {}" in mended.schema()


@pytest.mark.parametrize("flags, code, words", [
    ((), 2, "nothing to mend"),
    (("--key", "name"), 2, "write People.name"),
    (("--key", "Peeple.name"), 1, "did you mean 'People'"),
    (("--omit", "People.nane"), 1, "did you mean 'name'"),
    (("--omit", "People.id"), 1, "--no-key People"),
    (("--key", "People.name", "--no-key", "People"), 2, "both"),
    (("--key", "People.name", "--omit", "People.name"), 2, "is omitted"),
    (("--key", "People.name", "--column", "People.name:Json"), 1, "@key(name) cannot apply"),
    (("--column", "People.name:Text"), 2, "such as String"),
    (("--omit", "People.name", "--null", "NA"), 2, "--column"),
    (("--forget", "People:99"), 1, "no People:99"),
    (("--forget", "People:12", "--no-key", "People"), 1, "--key People."),
])
def test_a_wrong_flag_is_refused_with_a_way_on(people, flags, code, words):
    assert words in not_rewritten(people, *flags, code=code)


def test_all_but_the_data_stays(market):
    fork(market, "trial", "gone")
    rate(market, "mill", 1, "--branch", "trial", "--as", "ann", "-m", "Lower it")
    market.run("branch", "delete", "gone", "--as", "bob")
    market.run("tag", "create", "start", "HEAD~2")
    merge(market, "trial")
    mended = rewritten(market, "--omit", "Shop.opened", "--as", "carl")
    old_root, new_root = (log_of(graph)[-1]["graph_commit_id"] for graph in (market, mended))
    assert old_root != new_root
    for command in (["commit", "list"], ["branch", "list", "--detailed"], ["tag", "list"]):
        assert mended.run(*command, "--json").stdout == (
            market.run(*command, "--json").stdout.replace(old_root, new_root))
    first, *events = mended.json("journal", "list")["events"]
    assert (first["kind"], first["tool"], first["actor_id"], first["witness"]) == (
        "revocation", "rewrite", "carl", market.json("journal", "verify")["head"])
    told = ("kind", "tool", "branch", "actor_id", "at")
    assert [[event.get(key) for key in told] for event in events] == [
        [event.get(key) for key in told] for event in market.json("journal", "list")["events"]]


def test_a_merge_that_an_omitted_column_made_pointless_is_still_seen_by_a_diff(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key a: I32? at: I32? }")
    graph.mutate('insert A { k: "x", a: 1, at: 1 }')
    fork(graph, "other")
    graph.mutate('update A set { a: 2 } where k = "x"', "--branch", "other")
    graph.mutate('update A set { at: 2 } where k = "x"')
    merge(graph, "other", "main", "--resolve", "ours")
    graph.mutate('insert A { k: "y" }', "--branch", "other")
    mended = rewritten(graph, "--omit", "A.at")
    assert brief(mended.json("diff", "main", "other")["changes"]) == ["update A x", "insert A y"]


def test_a_gap_stays_a_gap(market):
    market.run("tag", "create", "first", "HEAD~1")
    for rating in (1, 2, 3):
        rate(market, "mill", rating)
    clean(market, 1)
    mended = rewritten(market, "--omit", "Shop.opened")
    assert brief(mended.changes()) == ["update Shop mill"]
    mended.run("commit", "changes", "HEAD~1", code=6)
    mended.run("export", "--at", "HEAD~2", code=6)
    assert list(mended.rows("--at", "first")) == [
        line["id"] for line in market.export("--at", "first")]


def test_a_backfill_goes_on_where_it_was(new):
    repository = Repository(new.folder / "data")
    for dump in ("id,code\n1,a\n", "id,code\n1,a\n2,b\n", "id,code\n2,b\n"):
        repository.commit(dump)
    new.run("import", "--git", repository.path, "--key", "id")
    in_place(new, "--key", "Shops.code", "--drop-commit", "HEAD")
    repository.commit("id,code\n1,a\n2,b\n3,c\n")
    assert new.json("import", "--git", repository.path)["versions_taken"] == 1
    assert brief(new.changes()) == ["insert Shops c"]


def test_old_cursors_are_told_why_they_are_rejected(market):
    cursors = []
    for column in ("opened", "rating"):
        cursors.append(head_cursor(market))
        in_place(market, "--omit", f"Shop.{column}")
    for cursor in cursors:
        error = market.run("changes", "poll", "--cursor", cursor, code=3).stderr
        assert "rewritten" in error and "--rebaseline" in error


def test_a_dry_run_counts_and_writes_nothing(people):
    files = sorted(people.folder.iterdir())
    result = people.json("rewrite", "--out", "new.omni", "--dry-run", "--forget", "People:4711")
    assert sorted(people.folder.iterdir()) == files
    assert result["before"] == {"commits": 4, "insert": 6, "update": 1, "delete": 0,
                                "entities": {"Calls": 3, "People": 3}}
    assert result["after"] == {"commits": 4, "insert": 3, "update": 0, "delete": 0,
                               "entities": {"Calls": 1, "People": 2}}


def test_a_missing_folder_for_temporary_files_is_named(people):
    error = people.run("rewrite", "--dry-run", "--omit", "People.town", code=1,
                       env={"TMPDIR": str(people.folder / "gone")}).stderr
    assert "$TMPDIR" in error and "gone" in error


def test_a_forgotten_entity_leaves_no_byte_and_does_not_come_back(people):
    replica = ("changes", "consume", "--to-sqlite", "copy.db", "--history")
    people.run(*replica)
    assert in_place(people, "--forget", "People:4711")["consumers"] == [
        str(people.folder / "copy.db")]
    people.run(*replica, code=3)
    people.run(*replica, "--rebaseline")
    for dump, name, left_out in ((PEOPLE, "people.csv", 1), (CALLS, "calls.csv", 2)):
        result = people.take(dump, name=name)
        assert (result["counts"], result["forgotten"]) == ((0, 0, 0), left_out)

    for path in people.folder.rglob("*"):
        if path.is_file() and path.suffix != ".csv":
            # The log is compressed, but ids are also in the indexes, as they are.
            for trace in (b'"4711"', b"Zebedee", b"Xanten", b"Xylotown", b"quux"):
                assert trace not in path.read_bytes(), (path, trace)
    feed = json.dumps(people.json("changes", "poll", "--start", "beginning"))
    assert "Ann" in feed and "Zebedee" not in feed and "quux" not in feed


def test_a_forgotten_id_is_known_behind_the_guard_of_an_export(new):
    nights(new, "id,name\n@zeb,Zebedee\n@ann,Ann\n")
    exported = new.run("export", "--type", "T", "--format", "csv").stdout
    in_place(new, "--forget", "T:@zeb")
    result = new.take(exported, "--type", "T")
    assert (result["counts"], result["forgotten"]) == ((0, 0, 0), 1)


def test_the_row_hashes_of_a_large_import_are_forgotten_too(new):
    dump = "id,v\n" + "".join(f"person-{number},1\n" for number in range(10_000))
    nights(new, dump)
    hashes = new.folder / "graph.omni.hashes"
    assert hashes.exists()
    in_place(new, "--forget", "T:person-4711")
    assert not hashes.exists()
    for _ in range(2):
        result = new.take(dump, "--type", "T")
        assert (result["counts"], result["forgotten"]) == ((0, 0, 0), 1)
    assert not any(b"person-4711" in path.read_bytes() for path in hashes.glob("*"))


def test_a_forgotten_key_survives_later_rewrites(people):
    in_place(people, "--forget", "People:4711")
    in_place(people, "--forget", "People:4711", "--column", "People.id:String")
    in_place(people, "--key", "People.name")
    assert "forgotten" in not_rewritten(people, "--omit", "People.id")
    assert people.take(PEOPLE, name="people.csv")["forgotten"] == 1
    assert list(people.rows("--type", "People")) == ["Ann", "Bob"]
    people.write("calls.csv", "caller,callee,topic\nZebedee Quux,Ann,x\nAnn,Bob,weather\n")
    types = people.json("import", "people.csv", "calls.csv")["types"]
    assert [(one["forgotten"], one["insert"]) for one in types] == [(1, 0), (1, 0)]


def test_an_import_keeps_the_column_that_tells_a_forgotten_row(people):
    in_place(people, "--forget", "People:4711")
    in_place(people, "--key", "People.name")
    without_id = "name,town\nZebedee Quux,Xanten\nAnn,Ulm\nBob,Ulm\n"
    for dump, flags in ((without_id, ()), (PEOPLE, ("--omit", "id"))):
        assert "forgotten" in people.refuse(dump, "--drift", "follow", *flags, name="people.csv")


@pytest.fixture
def rekeyed(new):
    """A store that knows its one forgotten row by a former key."""
    new.take(PEOPLE, "--key", "id", name="people.csv")
    in_place(new, "--forget", "People:4711")
    in_place(new, "--key", "People.name")
    return new


def people_schema(columns, head="node People"):
    return f"node Other {{ k: String @key }} {head} {{ name: String @key town: String? {columns} }}"


@pytest.mark.parametrize("columns, flags", [("", ()), ("", ("--allow-data-loss",)),
                                            ("id: F64?", ())])
def test_no_schema_loses_the_column_that_tells_a_forgotten_row(rekeyed, columns, flags):
    rekeyed.write("next.pg", people_schema(columns))
    assert "forgotten row" in refused(rekeyed, "schema", "apply", "--schema", "next.pg", *flags)
    plan = rekeyed.run("schema", "plan", "--schema", "next.pg", *flags)
    assert "forgotten row" in plan.stdout + plan.stderr
    rekeyed.apply_schema(people_schema("id: String?"))
    assert rekeyed.take(PEOPLE, "--type", "People")["forgotten"] == 1


def test_a_type_that_is_made_again_still_leaves_a_forgotten_row_out(rekeyed):
    rekeyed.apply_schema(people_schema("id: I64?", 'node Staff @rename_from("People")'))
    rekeyed.apply_schema("node Other { k: String @key }")
    flags = ("--type", "Staff", "--key", "name")
    assert "forgotten" in rekeyed.refuse("name,town\nZebedee Quux,Xanten\n", *flags)
    assert rekeyed.take(PEOPLE, *flags)["forgotten"] == 1
    rekeyed.apply_schema(people_schema("id: I64?", 'node Crew @rename_from("Staff")'))
    assert rekeyed.take(PEOPLE, "--type", "Crew")["forgotten"] == 1


def test_a_former_key_can_go_once_its_forgotten_rows_are_named_again(rekeyed):
    omit = ("--omit", "People.id")
    # Ann is in the history, so she is not the one who was forgotten.
    assert "1 forgotten row" in not_rewritten(rekeyed, *omit, "--forget", "People:Ann")
    again = (*omit, "--forget", "People:Zebedee Quux")
    assert "People:Zeb " in not_rewritten(rekeyed, *again, "--forget", "People:Zeb")
    in_place(rekeyed, *again)
    result = rekeyed.take("name,town\nZebedee Quux,Xanten\nAnn,Ulm\nBob,Ulm\n", name="people.csv")
    assert (result["counts"], result["forgotten"]) == ((0, 0, 0), 1)


def test_a_forgotten_edge_is_named_again_when_its_nodes_get_a_new_key(people):
    in_place(people, "--forget", 'Calls:["12","13"]')
    new_key = ("--key", "People.name")
    assert "--forget Calls:ID" in not_rewritten(people, *new_key)
    in_place(people, *new_key, "--forget", 'Calls:["Ann","Bob"]')
    result = people.take("caller,callee,topic\nAnn,Bob,weather\nBob,Ann,rain\n", name="calls.csv")
    assert result["forgotten"] == 1
    assert list(people.rows("--type", "Calls")) == ['["Bob","Ann"]']


def test_a_type_without_a_key_can_get_one_and_forget_at_once(new):
    new.take(PEOPLE, "--no-key", name="people.csv")
    assert "--key People." in not_rewritten(new, "--forget", "People:4711")
    mended = rewritten(new, "--key", "People.id", "--forget", "People:4711")
    assert list(mended.rows()) == ["12", "13"]


def test_a_reclaimed_hard_drop_that_takes_over_changes_stays_a_gap(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key n: I64? v: I64? x: I64? }")
    graph.mutate('insert A { k: "a", n: 1 }')
    graph.apply_schema("node A { k: String @key n: I64? v: I64? }", "--allow-data-loss")
    graph.mutate('update A set { n: 2 } where k = "a"')
    graph.run("cleanup", "--keep", 1, "--confirm")
    steps = ("commit", "changes", "HEAD~1", "--schema-changes")
    assert graph.json(*steps)["changes"] == []
    in_place(graph, "--omit", "A.v")
    graph.run(*steps, code=6)


def test_a_refused_schema_names_a_rewrite_that_makes_it_fit(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key n: String day: String? }")
    graph.mutate('insert A { k: "a", n: "x", day: "1 Mar 2026" }')
    wanted = "node A { k: String n: String @key day: Date? }"
    error = graph.run("schema", "apply", "--schema", "-", input=wanted, code=1).stderr
    graph.run(*shlex.split(error.split("omnigraph ")[-1]))
    assert Graph(tmp_path, None, "new.omni").apply_schema(wanted)["steps"] == []


@pytest.mark.parametrize("format", [1, 2])
def test_a_store_of_a_release_is_rewritten_whole(tmp_path, format):
    graph, _ = saved_graph(tmp_path, format)
    [type, *_] = [one for one in graph.json("schema", "show", "--types")["types"]
                  if one["kind"] == "node" and one["key"]]
    before = graph.path.read_bytes()
    mended = rewritten(graph, *(f"--key={type['name']}.{name}" for name in type["key"]))
    assert graph.path.read_bytes() == before
    for branch in graph.json("branch", "list")["branches"]:
        assert mended.export("--branch", branch) == graph.export("--branch", branch)
        assert mended.head(branch) == graph.head(branch)
