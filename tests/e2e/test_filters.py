"""--where, --id, --property and --ignore, wherever changes or entities are read."""

import json
import operator
import random
import shlex

import pytest
from outcomes import brief, committed, fork, poll, rate, refused, rows
from servers import Server
from support import MARKET, Graph, json_lines

PLACES = """
node Place @evolving { k: String @key n: I32? "Full name": String? }
node Other { k: String @key m: I32? }
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The market after two weeks, which these tests only read."""
    graph = Graph(tmp_path_factory.mktemp("shared"))
    for week in ("week-1.jsonl", "week-2.jsonl"):
        graph.load((MARKET / week).read_text(), mode="overwrite")
    return graph


@pytest.fixture(scope="module")
def server(shared):
    with Server(f"market={shared.path}") as running:
        yield running


@pytest.fixture
def places(tmp_path):
    graph = Graph(tmp_path, PLACES)
    graph.mutate('insert Place { k: "a", n: 5, "Full name": "A" } insert Place { k: "b", n: 10 }'
                 'insert Other { k: "o" }')
    return graph


def polled(graph, *flags):
    blocks = poll(graph, "--start", "beginning", *flags)["blocks"]
    return [line for block in blocks for line in brief(block["changes"])]


@pytest.mark.parametrize("flags, ids", [
    ("--where 'rating = 3'", ["bakery"]),
    ("--where 'rating = 4' --op update", ["bakery"]),
    ("--where 'name = \"kiosk\" or price > 3'", ["kiosk", "flour"]),
    ("--where 'not name = \"kiosk\"'", ["bakery", "cafe"]),
    ("--where 'from = \"bakery\" AND NOT (price < 1)'", ["cakes"]),
    ("--where '@id >= \"k\"'", ["kiosk", "rolls"]),
    ("--id cafe --id flour --id nobody", ["cafe", "flour"]),
    ("--property rating", ["bakery", "cafe", "kiosk"]),
    ("--property Shop.opened --property price", ["cafe", "kiosk", "cakes", "flour", "rolls"]),
    ("--ignore rating --ignore price", ["cafe", "kiosk", "cakes", "rolls"]),
])
def test_every_reader_of_changes_has_the_filters(shared, server, flags, ids):
    flags = shlex.split(flags)
    wanted = [change for change in shared.changes() if change["id"] in ids]
    assert [change["id"] for change in wanted] == ids
    for command in (["commit", "changes", "HEAD"], ["diff", "HEAD~1"],
                    ["changes", "poll", "--start", "after:HEAD~1"]):
        answer = shared.json(*command, *flags)
        assert answer.get("blocks", [answer])[0]["changes"] == wanted
        assert json.loads(server.client(*command, *flags, "--json").stdout) == answer


def test_a_dry_run_is_filtered_and_a_write_refuses_the_filters(market):
    load = ["load", "--data", MARKET / "week-1.jsonl", "--mode", "overwrite"]
    for command in (load, ["commit", "revert", "HEAD"]):
        assert brief(market.json(*command, "--dry-run", "--where", "rating = 4", "--ignore",
                                 "price")["changes"]) == ["update Shop bakery"]
        for flags in (["--where", "rating = 4"], ["--property", "rating"], ["--ignore", "rating"]):
            assert "--dry-run" in refused(market, *command, *flags, code=2)
    assert brief(market.json(*load, "--dry-run", "--id", "rolls")["changes"]) == [
        "insert Supplies rolls"]


def test_a_filtered_baseline_s_cursor_needs_the_same_filters(market):
    where = ["--where", "rating = 4"]
    cursor = market.json("changes", "baseline", "--out", "out", *where)["resume_cursor"]
    assert json_lines((market.folder / "out").read_text()) == market.export(*where)
    assert list(rows(market, *where)) == ["bakery", "mill"]
    rate(market, "cafe", 4)
    assert brief(poll(market, "--cursor", cursor, *where)["blocks"][0]["changes"]) == [
        "update Shop cafe"]
    for other in ([], ["--where", "rating = 5"], [*where, "--id", "cafe"]):
        refused(market, "changes", "poll", "--cursor", cursor, *other, code=3)


@pytest.mark.parametrize("where, column, word", [
    ("", 1, "property name"), ("rating", 7, "is null"), ("rating = ", 10, "a value"),
    ("name = France", 8, "double quotes"), ("(rating = 1", 12, "')'"), ("rating = 1 2", 12, "end"),
    ("rating is 1", 11, "null"), ('name = "é" or ratnig = 1', 15, "did you mean 'rating'"),
    ('rating = "4"', 10, "I32"), ('opened > "2020-01-01"', 10, "date("),
    ("rating != null", 11, "is not null"), ("rating == 4", 8, "write ="), ("rating <> 4", 8, "!="),
    ("rating = $p", 10, "parameters"), ("@nope = 1", 1, "@nope"),
    ("(" * 101 + "rating = 1" + ")" * 101, 101, "100 levels"),
    ("not " * 20000 + "rating = 1", 401, "100 levels"), ("name = " + "[" * 50000, 208, "levels"),
], ids=lambda value: str(value)[:20])
def test_a_bad_expression_is_an_error_at_its_place(shared, where, column, word):
    done = shared.run("commit", "changes", "HEAD", "--where", where, code=1)
    assert done.stdout == "" and done.stderr.startswith(f"error: --where:1:{column}: ")
    assert word in done.stderr


def test_a_name_must_belong_to_a_selected_type(shared):
    assert "price" in refused(shared, "diff", "HEAD~1", "--type", "Shop", "--where", "price > 1")


def test_a_long_chain_is_no_nesting(shared):
    where = " or ".join(f"rating = {n}" for n in range(4, 5000))
    assert list(rows(shared, "--where", "(" * 100 + where + ")" * 100)) == ["bakery", "mill"]


def test_a_type_without_the_name_never_matches(places):
    for where in ("n is null", "not n = 5", "n != 5", "not n is not null"):
        assert "o" not in rows(places, "--where", where)
    assert list(rows(places, "--where", "n = 5 or m is null")) == ["o", "a"]


def test_a_rename_silences_no_alert(places):
    places.apply_schema(PLACES.replace("n: I32?", 'count: I32? @rename_from("n")'))
    places.mutate('update Place set { count: 6 } where "Full name" = "A"')
    for where in ("n = 5", "count = 5"):
        assert polled(places, "--where", where) == ["insert Place a", "update Place a"]
    assert polled(places, "--property", "n", "--op", "update") == ["update Place a"]
    assert polled(places, "--ignore", "n", "--op", "update") == []
    # Nor does a new property that takes the old name, though an export means only the new one.
    places.apply_schema(PLACES.replace("n: I32?", "count: I32? n: I32?"))
    places.mutate('update Place set { n: 6 } where k = "b"')
    assert polled(places, "--where", "n = 6") == ["update Place a", "update Place b"]
    assert list(rows(places, "--where", "n = 6")) == ["b"]


def test_a_comparison_follows_a_conversion_or_is_an_error(places):
    places.apply_schema(PLACES.replace("n: I32?", "n: String?"))
    assert polled(places, "--where", 'n < "2"') == ["insert Place b"]
    assert "String" in refused(places, "changes", "poll", "--where", "n = 5")
    places.apply_schema(PLACES.replace("n: I32?", ""))
    assert "'n'" in refused(places, "changes", "poll", "--where", 'n = "5"')


def test_an_enum_s_word_need_only_be_known_to_one_type(tmp_path):
    graph = Graph(tmp_path, "node A { size: enum(big, small) } node B { size: enum(s, m) }")
    graph.mutate('insert A { size: "big" } insert B { size: "m" }')
    assert [line["type"] for line in graph.export("--where", 'size = "big"')] == ["A"]
    assert "invalid enum value" in refused(graph, "export", "--where", 'size = "bug"')


def test_names_that_look_like_keywords_and_json_values(tmp_path):
    graph = Graph(tmp_path, 'node A { k: I32 @key not: I32? "Or": I32? "@id": I32? j: Json? }')
    graph.mutate('insert A { k: 1, not: 1, j: 9 } insert A { k: 2, Or: 1, j: 10.5 }'
                 'insert A { k: 3, "@id": 1, j: {b: [1.0], "a": "x"} } insert A { k: 4, j: "9" }')
    for where, ids in [("not = 1", "1"), ("not not is null", "1"), ("Or = 1 or not = 1", "12"),
                       ('"@id" = 1', "3"), ("@id = 1", "1"), ("j > 9", "2"), ('j = "9"', "4"),
                       ("j = {a: \"x\", b: [1]}", "3"), ("j != 9", "234")]:
        assert "".join(rows(graph, "--where", where)) == ids, where


def test_random_expressions_agree_with_a_plain_reading_in_export_and_mutate(tmp_path):
    graph = Graph(tmp_path, "node A { k: I64 @key u: I64? @unique f: F64? s: String? }")
    rng = random.Random(7)
    pools = {"k": range(-12, 12), "u": range(-30, 30), "f": [-2.5, -0.0, 0.0, 0.5, 10.0],
             "s": ["", "a", "a b", 'a"', "é"]}
    table = [{"k": k, "u": u if u % 4 else None, "f": rng.choice([None, *pools["f"]]),
              "s": rng.choice([None, *pools["s"]])}
             for k, u in zip(pools["k"], rng.sample(pools["u"], 24))]
    graph.load([{"type": "A", "data": row} for row in table])
    tests = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
             ">": operator.gt, ">=": operator.ge}

    def make(depth):
        """An expression, and its truth for a row as 0, 1 for unknown, or 2."""
        form = rng.choice(["term", "term", "null", "not", "and", "or"][:6 if depth else 3])
        name = rng.choice(list(pools))
        if form == "null":
            return f"{name} is null", lambda row: 2 * (row[name] is None)
        if form == "term":
            sign, value = rng.choice(["=", "=", *tests]), rng.choice(pools[name])
            return (f"{name} {sign} {json.dumps(value, ensure_ascii=False)}",
                    lambda row: 1 if row[name] is None else 2 * tests[sign](row[name], value))
        (left, first), (right, second) = make(depth - 1), make(depth - 1)
        if form == "not":
            return f"not {left}", lambda row: 2 - first(row)
        return f"({left} {form} {right})", lambda row: (min if form == "and" else max)(
            first(row), second(row))

    for _ in range(80):
        (left, first), (middle, second), (right, third) = make(2), make(1), make(1)
        where = f"{left} or {middle} and {right}"
        wanted = sorted(str(row["k"]) for row in table
                        if max(first(row), min(second(row), third(row))) == 2)
        assert list(rows(graph, "--where", where)) == wanted, where
        deleted = graph.mutate(f"delete A where {where}", "--dry-run")["changes"]
        assert [change["id"] for change in deleted] == wanted, where


def test_a_composite_id_is_read_as_json(tmp_path):
    graph = Graph(tmp_path, "node P { a: String b: I32 n: I32? @key(a, b) } edge E: P -> P")
    graph.mutate('insert P { a: "x", b: 1 } insert P { a: "y", b: 2 }'
                 'insert E { from: ["x", 1], to: "[\\"y\\", \\"2\\"]" }')
    typed, stored = '["x", "1"]', '["x","1"]'
    assert list(rows(graph, "--id", typed)) == [stored]
    assert len(graph.export("--around", f"P:{typed}")) == 3
    assert [change["id"] for change in graph.changes("HEAD", "--id", typed)] == [stored]
    assert len(graph.changes("HEAD", "--where", f"@id = {typed} or from = {typed}")) == 2
    for n, where in enumerate([f"@id = {typed}", 'b = 1 and a = "x"']):
        graph.mutate(f"update P set {{ n: {n} }} where {where}")
        assert brief(graph.changes()) == [f"update P {stored}"]
    assert len(graph.json("history", "P", typed)["blocks"]) == 3
    assert len(graph.json("commit", "list", "--id", typed)["commits"]) == 3


def test_the_hint_at_a_gap_carries_every_filter(market):
    fork(market, "side")
    scope = ["--branch", "side", "--where", "name != \"it's\"", "--id", "mill", "--id", "a b",
             "--property", "rating", "--ignore", "opened", "--schema-changes"]
    cursor = poll(market, *scope)["cursor"]
    for rating in (1, 2, 3):
        last = rate(market, "mill", rating, "--branch", "side")
    market.run("cleanup", "--keep", 2, "--confirm")
    hint = refused(market, "changes", "poll", "--cursor", cursor, *scope, code=6).splitlines()[1]
    resume = market.json(*shlex.split(hint.removeprefix("hint: omnigraph ")))["resume_cursor"]
    # The baseline is not at the head, so what is still readable is not skipped.
    blocks = poll(market, "--cursor", resume, *scope)["blocks"]
    assert blocks[-1]["cause"]["graph_commit_id"] == last


def test_mutate_updates_edges_and_previews(market):
    statement = 'update Supplies set { price: 9 } where from = "mill" and price is not null'
    preview = market.mutate(statement, "--dry-run")["changes"]
    assert brief(preview) == ["update Supplies flour"] and rows(market)["flour"] == {"price": 3.5}
    market.run("mutate", "-e", statement, "--dry-run", "--exit-code", code=7)
    assert market.mutate('delete Shop where name = "none"', "--dry-run")["changes"] == []
    assert market.changes(committed(market.mutate(statement))) == preview


@pytest.mark.parametrize("step", ["n: String?", ""])
@pytest.mark.parametrize("served", [False, True])
def test_an_alert_gets_all_before_the_step_that_its_where_does_not_fit(places, step, served):
    start = places.head()
    places.mutate('insert Place { k: "alert", n: 99 }')
    last = places.head()
    places.apply_schema(PLACES.replace("n: I32?", step))
    flags = ("--where", "n > 50", "--start", f"after:{start}")
    with Server(f"market={places.path}") as server:
        run = server.client if served else places.run
        early = run("changes", "poll", *flags, "--format", "jsonl")
        cursor = places.folder / "c"
        alert = ("changes", "consume", *flags, "--cursor-file", cursor, "--exec", "cat")
        first, second = run(*alert, code=1), run(*alert, code=1)
    assert '"alert"' in early.stdout and "stopped early" in early.stderr
    assert first.stdout.count('"id":"alert"') == 1 and second.stdout == ""
    assert f"--start after:{last}" in first.stderr and first.stderr == second.stderr


def test_ignore_lets_go_of_a_property_whose_name_another_has_taken(places):
    places.apply_schema(PLACES.replace("n: I32?", 'price: I32? @rename_from("n") n: String?'))
    places.mutate('update Place set { price: 1 } where k = "a" '
                  'update Place set { n: "x" } where k = "b"')
    for name in ("n", "Place.n"):
        assert [one["id"] for one in places.changes("HEAD", "--ignore", name)] == ["a"]


def test_a_value_with_too_many_digits_is_not_compared_unseen(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key at: DateTime? f: F32? }")
    graph.mutate('insert A { k: "a", at: datetime("2026-01-01T00:00:00.123Z"), f: 0.1 }')
    assert len(graph.export("--where", "f = 0.1")) == 1
    late = 'at >= datetime("2026-01-01T00:00:00.1239Z")'
    assert "the nearest is" in refused(graph, "export", "--where", late)
    assert "A.at: 1 value rounded" in graph.run("mutate", "-e", f"delete A where {late}").stderr


def test_an_export_takes_several_ids(shared):
    assert list(rows(shared, "--id", "mill", "--id", "flour")) == ["flour", "mill"]
    assert "nobody" in shared.run("export", "--id", "mill", "--id", "nobody", code=1).stderr


def test_an_empty_id_is_refused(places):
    assert "--id is empty" in refused(places, "changes", "poll", "--id", "")


@pytest.mark.parametrize("flags", [(), ("--limit", 5)])
def test_a_list_by_id_tells_when_cleanup_has_thinned_it(places, flags):
    places.mutate('delete Place where k = "b"')
    places.mutate('insert Place { k: "c" }')
    assert places.run("log", "--id", "b", *flags).stderr == ""
    places.run("cleanup", "--keep", 1, "--confirm")
    with Server(f"market={places.path}") as server:
        for run in (places.run, server.client):
            told = ["may be missing" in run("log", "--id", id, *flags).stderr for id in "abc"]
            assert told == [True, True, False]


SHOP = "node Shop { k: String @key n: I32? }"


@pytest.fixture
def heirs(tmp_path):
    """Vendor was called Shop, and a new type is now. Each has an entity x."""
    graph = Graph(tmp_path, SHOP)
    graph.mutate('insert Shop { k: "x", n: 1 }')
    graph.apply_schema(SHOP.replace("Shop", 'Vendor @rename_from("Shop")') + SHOP)
    graph.mutate('insert Shop { k: "x", n: 2 }')
    return graph


def test_a_snapshot_and_its_feed_mean_the_type_that_has_the_name_now(heirs):
    cursor = heirs.json("changes", "baseline", "--type", "Shop", "--out", "out")["resume_cursor"]
    assert json_lines((heirs.folder / "out").read_text()) == heirs.export("--type", "Shop")
    for n in (5, 6):
        heirs.mutate("".join(f'update {type} set {{ n: {n} }} where k = "x" '
                             for type in ("Shop", "Vendor")))
        page = poll(heirs, "--type", "Shop", "--cursor", cursor)
        assert brief(page["blocks"][0]["changes"]) == ["update Shop x"]
        cursor = page["cursor"]
    # A reader who has followed Shop from the start has both, and goes on with both.
    assert polled(heirs, "--type", "Shop")[-2:] in (["update Shop x", "update Vendor x"],
                                                    ["update Vendor x", "update Shop x"])


def test_a_revert_means_the_type_that_has_the_name_now(heirs):
    heirs.mutate("".join(f'update {type} set {{ n: 9 }} where k = "x" '
                         for type in ("Shop", "Vendor")))
    heirs.run("commit", "revert", "HEAD", "--type", "Shop")
    assert {one["type"]: one["data"]["n"] for one in heirs.export()} == {"Shop": 2, "Vendor": 9}


def test_a_resolution_is_for_the_type_that_has_the_name_now(heirs):
    fork(heirs, "side")
    for n, branch in [(3, "main"), (4, "side")]:
        heirs.mutate("".join(f'update {type} set {{ n: {n} }} where k = "x" '
                             for type in ("Shop", "Vendor")), "--branch", branch)
    done = heirs.run("branch", "merge", "side", "--resolve", "ours", "--resolve", "Shop:x=theirs")
    assert {one["type"]: one["data"]["n"] for one in heirs.export()} == {"Shop": 4, "Vendor": 3}
    assert done.stderr == ""


def test_history_and_blame_are_of_the_entity_that_is_meant(tmp_path):
    graph = Graph(tmp_path, "node Link { k: String @key }")
    graph.mutate('insert Link { k: "x" }')
    graph.apply_schema('node Page @rename_from("Link") { k: String @key }')
    graph.apply_schema("node Page { k: String @key } edge Link: Page -> Page { w: I32? }")
    graph.load('{"edge": "Link", "id": "x", "from": "x", "to": "x", "data": {"w": 5}}')
    blame = graph.run("history", "Link", "x", "--blame")
    assert "@from" in blame.stdout and "this is the edge Link" in blame.stderr
    found = graph.run("history", "Link", "--where", "w = 5")
    assert "edge Link" in found.stdout and "node" not in found.stdout


@pytest.mark.parametrize("before, steps, where", [
    ("n: I32?", ['old: String? @rename_from("n") n: I32?'], "n > 5"),
    ("n: F32?", ["", "n: F64?"], "n > 3.14159265")])
def test_a_match_stays_one_when_another_property_takes_the_name(tmp_path, before, steps, where):
    graph = Graph(tmp_path, f"node A {{ k: String @key {before} }}")
    graph.mutate('insert A { k: "alert", n: 9 }')
    for step in steps:
        graph.apply_schema(f"node A {{ k: String @key {step} }}")
    feed = graph.run("changes", "poll", "--start", "beginning", "--format", "jsonl",
                     "--schema-changes", "--where", where)
    assert '"id":"alert"' in feed.stdout


def test_an_alert_goes_on_from_a_baseline_before_its_where_stops_fitting(tmp_path):
    graph = Graph(tmp_path, "node A { k: String @key n: I32? }")
    alert = ("changes", "consume", "--where", "n > 5", "--start", "now", "--cursor-file", "c",
             "--exec", "cat", "--on-gap", "baseline")
    graph.run(*alert)
    graph.apply_schema("node A { k: String @key n: I32? x: I32? }")
    graph.mutate('insert A { k: "late", n: 9 }')
    graph.apply_schema("node A { k: String @key n: String? x: I32? }")
    done = graph.run(*alert, code=1)
    assert '"late"' in done.stdout and "--start after:" in done.stderr


def test_ignore_holds_for_the_commits_before_its_name_was_taken(places):
    places.mutate('update Place set { n: 1 } where k = "a"')
    places.apply_schema(PLACES.replace("n: I32?", 'price: I32? @rename_from("n") n: String?'))
    assert places.changes("HEAD~1", "--ignore", "n") == []


def test_the_token_of_a_commit_is_not_bound_to_ignore(places):
    token = places.json("commit", "changes", "HEAD", "--limit", 1, "--one-page")["next_page_token"]
    assert len(places.changes("HEAD", "--ignore", "n", "--limit", 5, "--page-token", token)) == 2


def test_a_range_by_id_tells_when_a_merged_commit_is_reclaimed(places):
    start = places.head()
    fork(places, "side")
    places.mutate('update Place set { n: 1 } where k = "a"', "--branch", "side")
    places.mutate('insert Place { k: "c" }')
    places.run("branch", "merge", "side", "--delete-branch")
    listing = ("log", "--range", f"{start}..HEAD", "--id", "a")
    assert places.run(*listing).stderr == ""
    places.run("cleanup", "--keep", 100, "--confirm")
    assert "may be missing" in places.run(*listing).stderr


def test_a_resolution_names_a_dropped_type_whose_name_is_taken(tmp_path):
    other = "node K { k: String @key }"
    graph = Graph(tmp_path, other + SHOP)
    graph.mutate('insert Shop { k: "x", n: 1 }')
    fork(graph, "side")
    graph.mutate('update Shop set { n: 2 } where k = "x"', "--branch", "side")
    graph.apply_schema(other)
    graph.apply_schema(other + SHOP)
    assert graph.run("branch", "merge", "side", "--resolve", "Shop:x=ours").stderr == ""
