"""The format for people: its summary, labels, differences, pairs and width; show and blame."""

import csv
import io
import random
import re
import unicodedata

import pytest
from support import Graph, json_lines, shop

SCHEMA = """
node Story @label("headline") {
  id: I64 @key
  score: I64?
  name: String?
  headline: String?
  body: String?
  tags: [String]?
  extra: Json?
}
node Reading { station: String?  day: I64?  level: F64? }
edge Cites: Story -> Story { weight: I64? }
"""
LONG = " ".join(f"word{n}" for n in range(300))


@pytest.fixture
def news(tmp_path):
    return Graph(tmp_path, SCHEMA)


def story(id, **properties):
    return {"type": "Story", "data": {"id": id, **properties}}


def shown(graph, *flags, columns=100):
    return graph.run("show", *flags, env={"COLUMNS": columns}).stdout


def body(graph, *flags, **options):
    """The lines after the commit's heading."""
    return shown(graph, *flags, **options).split("\n\n", 1)[1].splitlines()


def width(line):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
               for c in line)


def test_the_summary_leads_and_each_row_has_its_label(news):
    news.load([story(n, headline=f"Story {n}", score=1, name="old") for n in (1, 2, 3)])
    news.load([story(1, headline="Story 1", score=2, name="new"),
               story(2, headline="Story 2", score=1, name="new"),
               story(4, headline="Fourth", name="x", score=7)], mode="overwrite")
    summary = ["Story  +1 ~2 -1", "  score  1 update", "  name   2 updates  old → new, 2 rows"]
    assert body(news) == [*summary, "",
                          "+ 4  Fourth   score: 7, name: x",
                          "- 3  Story 3",
                          "~ 1  Story 1  score: 1 → 2",
                          "              name: old → new",
                          "~ 2  Story 2  name: old → new"]
    assert body(news, "--stat") == summary
    assert news.json("show", "--stat")["stat"][0]["properties"] == [
        {"name": "score", "updates": 1}, {"name": "name", "updates": 2}]
    assert "    name: old" in body(news, "--full", "--op", "delete")
    assert news.run("commit", "changes", "HEAD").stdout.startswith("commit: ")


@pytest.mark.parametrize("declaration, label", [
    ("node T { id: I64 @key  url: String  city: String  title: String }", "title!"),
    ("node T { id: I64 @key  url: String  city: String  shopName: String }", "shopName!"),
    ("node T { id: I64 @key  url: String  city: String }", "city!"),
    ('node T @label("url") { id: I64 @key  url: String  title: String }', "url!"),
    ('node T @label("gone") { id: I64 @key  title: String }', "title!"),
    ('node T @label("") { id: I64 @key  title: String }', "title:"),
])
def test_a_label_is_the_noted_property_or_a_guess(tmp_path, declaration, label):
    graph = Graph(tmp_path, declaration)
    names = re.findall(r"(\w+): String", declaration)
    graph.load([{"type": "T", "data": {"id": 1, **{name: name + "!" for name in names}}}])
    assert body(graph)[-1].split()[:3] == ["+", "1", label]


def test_the_ends_of_an_edge_have_labels_wherever_the_nodes_are(news):
    news.load([story(1, headline="One"), story(2, headline="Two")])
    news.load([{"edge": "Cites", "id": "c", "from": "1", "to": "2", "data": {"weight": 3}}])
    assert body(news)[-1] == "+ c  1 (One) → 2 (Two)  weight: 3"
    preview = news.run("mutate", "-e", "delete Story where id = 2", "--dry-run", "--type", "Cites",
                       "--format", "pretty").stdout
    assert "- c  1 (One) → 2 (Two)" in preview
    news.mutate("delete Story where id = 2")
    assert "- c  1 (One) → 2 (Two)  weight: 3" in body(news, "--kind", "edge")


DIFFERENCES = [
    ("body", LONG, LONG.replace("word150", "other"),
     "body: … word146 word147 word148 word149 [-word150-]{+other+}"
     " word151 word152 word153 word154 …"),
    ("body", "a b", "a  b", "body: a·b → a··b"),
    ("body", "end", "end ", "body: end → end·"),
    ("body", "a\nb", "a\r\nb", r"body: a\nb → a\r\nb"),
    ("body", "a b", "a\u00a0b", r"body: a·b → a\u00a0b"),
    ("body", "ab", "a\u200bb", r"body: ab → a\u200bb"),
    ("body", "café", "cafe\u0301", r"body: caf\u00e9 → cafe\u0301"),
    ("body", "a\nb", "a\\nb", r'body: "a\nb" → "a\\nb"'),
    ("body", "x" * 70 + " end", "x" * 70 + " end ", "end{+·+}"),
    ("body", None, "null", 'body: null → "null"'),
    ("body", "", None, 'body: "" → null'),
    ("body", "ok", "\x1b[2J", r"body: ok → \u001b[2J"),
    ("tags", list("bcdefg"), list("abcdefg"), "tags: [{+a+}, b, c, d, e, f, g]"),
    ("tags", ["a", "b", "c"], ["a", "c"], "tags: [a, [-b-], c]"),
    ("tags", ["a, b"], [], 'tags: ["a, b"] → []'),
    ("extra", {"a": {"b": 1}, "c": 2}, {"a": {"b": "1"}, "c": 2}, 'extra.a.b: 1 → "1"'),
    ("extra", [{"n": 1}, {"n": 2}], [{"n": 0}, {"n": 1}, {"n": 2}], 'extra[0]: absent → {"n":0}'),
]


def test_a_difference_is_one_line_in_which_it_can_be_seen(news):
    for side in (1, 2):
        news.load([story(n, **{case[0]: case[side]}) for n, case in enumerate(DIFFERENCES, 10)])
    rows = body(news, columns=100)[-len(DIFFERENCES):]
    for n, (row, case) in enumerate(zip(rows, DIFFERENCES), 10):
        assert row.startswith(f"~ {n}") and row.endswith(case[3])
    assert LONG.replace("word150", "[-word150-]{+other+}") in shown(news, "--full")


def test_edits_far_apart_in_a_huge_text_stay_apart_and_a_rewrite_is_cut(news):
    words = [f"w{n}" for n in range(60_000)]
    news.load([story(1, body=" ".join(words)), story(2, body=" ".join(words))])
    news.load([story(1, body=" ".join(["first", *words[1:-1], "last"])),
               story(2, body=" ".join(reversed(words)))])
    text = shown(news, columns=160)
    assert "[-w0-]{+first+}" in text and "[-w59999-]{+last+}" in text and len(text) < 2000


@pytest.mark.parametrize("columns", [40, 80, 160])
def test_no_line_is_wider_than_the_terminal(news, columns):
    dice = random.Random(columns)

    def text():
        return "".join(dice.choices(["a", "word ", "店", "e\u0301", "\t", "😀"],
                                    k=dice.choice([1, 8, 40, 300])))

    for _ in range(2):
        ids = dice.sample(range(40), 30)
        news.load([story(n, headline=text(), body=text(), name="x" * 25 + dice.choice("ab"),
                         tags=[text(), "t"], extra={text(): text()}) for n in ids]
                  + [{"edge": "Cites", "id": f"{n}{text()[:90]}", "from": str(n), "to": str(ids[0]),
                      "data": {"weight": n}} for n in ids], "-m", text(), "--as", "a" * 60,
                  mode="overwrite")
    for command in (["show"], ["diff", "HEAD~2"], ["history", "Story", ids[0]]):
        lines = news.run(*command, "--format", "pretty", env={"COLUMNS": columns}).stdout
        assert max(map(width, lines.splitlines())) <= columns
    assert len(re.findall(r"(?m)^[-+~] ", shown(news))) == len(news.changes())


def test_rows_with_no_key_that_differ_in_one_cell_are_a_pair(news):
    def readings(*rows):
        names = ["station", "day", "level"]
        return [{"type": "Reading", "id": id, "data": dict(zip(names, values))}
                for id, *values in rows]

    news.load(readings(("a", "Elbe", 1, 2.5), ("b", "Oder", 1, 9.0), ("c", None, None, 1.0)))
    news.load(readings(("x", "Main", 2, 0.5), ("y", "Elbe", 1, 2.75), ("z", None, None, 3.0)),
              mode="overwrite")
    assert body(news) == ["Reading  +3 ~0 -3", "",
                          "+ x  station: Main, day: 2, level: 0.5",
                          "+ z  level: 3.0",
                          "- b  station: Oder, day: 1, level: 9.0",
                          "- c  level: 1.0",
                          "- a  station: Elbe, day: 1, level: 2.5",
                          "+ y  the same but for level: 2.5 → 2.75"]


def test_rows_that_wait_in_a_file_all_come_out_once(graph):
    graph.load([shop(f"{n:0300}", rating=1) for n in range(8000)])
    graph.load([shop(f"{n:0300}", rating=2) for n in range(4000, 12000)], mode="overwrite")
    rows = re.findall(r"(?m)^([-+~]) (\d+)", shown(graph, "--full"))
    assert [(sign, int(id)) for sign, id in rows] == [
        (sign, first + n) for sign, first in [("+", 8000), ("-", 0), ("~", 4000)]
        for n in range(4000)]


def test_a_handler_can_ask_for_it(market):
    market.run("changes", "consume", "--start", "after:HEAD~1", "--cursor-file", "c",
               "--format", "pretty", "--exec", "cat >mail")
    assert (market.folder / "mail").read_text() == market.run("show").stdout


def test_show_takes_any_commit(market):
    assert shown(market) == shown(market, market.head()[-8:])
    assert shown(market).startswith(f"commit {market.head()}  ")
    assert body(market, "HEAD~2") == ["No rows changed."]
    schema = market.run("schema", "show").stdout
    market.apply_schema(schema.replace("rating: I32?", "rating: I32?\n  phone: String?"))
    assert body(market) == ["schema: add property Shop.phone: String?", "No rows changed."]
    market.run("show", "nothing", code=1)


def test_show_takes_several_commits_and_ranges_as_git_does(market):
    newest, older = shown(market), shown(market, "HEAD~1")
    assert shown(market, "HEAD~1", "HEAD") == f"{older}\n{newest}"
    assert shown(market, "HEAD~2..HEAD") == f"{newest}\n{older}"
    assert market.json("show", "HEAD~1..") == {"blocks": [market.json("show")]}
    assert market.json("show", "HEAD..HEAD") == {"blocks": []}
    assert market.run("show", "HEAD", "nothing", code=1).stdout == ""


def test_blame_tells_where_a_commit_goes(market):
    for rest in (["Shop"], ["--", "Shop"], ["Shop", "bakery"]):
        assert "--at 'HEAD~1'" in market.run("blame", "HEAD~1", *rest, code=2).stderr


def test_a_history_is_a_timeline_or_a_table_with_times(graph):
    graph.load([shop("inn", rating=2, opened="2020-01-01")], "--date", "2026-01-01", "-m", "Open")
    graph.load([shop("inn", rating=3, opened="2021-01-01")], "--date", "2026-02-01", "--as", "ann")
    second, first = (c["graph_commit_id"] for c in graph.json("log", "-n", 2)["commits"])
    assert graph.run("history", "Shop", "inn", "--format", "pretty").stdout.splitlines() == [
        "Shop inn", "", f"{second[-8:]}  2026-02-01 00:00:00 UTC  ann",
        "  ~ rating: 2 → 3", "  ~ opened: 2020-01-01 → 2021-01-01", "",
        f"{first[-8:]}  2026-01-01 00:00:00 UTC  Open", "  + rating: 2", "  + opened: 2020-01-01"]
    table = graph.run("history", "Shop", "inn", "--property", "rating", "--format", "csv").stdout
    assert [(row["time"], row["property"], row["after"])
            for row in csv.DictReader(io.StringIO(table))] == [
        ("2026-02-01T00:00:00Z", "rating", "3"), ("2026-01-01T00:00:00Z", "rating", "2")]
    assert "  2026-02-01 00:00:00 UTC  ann" in graph.run("log").stdout


def test_blame_names_a_commit_for_each_value_or_for_each_row(market):
    first, second = market.json("commit", "show", "HEAD~1")["graph_commit_id"], market.head()
    assert market.run("blame", "Shop", "bakery").stdout == market.run(
        "history", "Shop", "bakery", "--blame").stdout
    earlier = market.json("blame", "Shop", "bakery", "--at", "HEAD~1", "--property", "rating")
    assert [(p["value"], p["cause"]["graph_commit_id"]) for p in earlier["properties"]] == [
        (3, first)]
    market.run("branch", "create", "side")
    side = market.load([shop("inn")], "--branch", "side")
    own = market.load([shop("cafe", rating=1)])
    market.run("branch", "merge", "side")
    expected = {"bakery": second, "cafe": own, "inn": side, "mill": first}
    assert {row["id"]: row["cause"]["graph_commit_id"]
            for row in market.json("blame", "Shop")["entities"]} == expected
    assert {line.split()[-1]: line.split()[0]
            for line in market.run("blame", "Shop").stdout.splitlines()} == expected


def test_a_carried_step_has_its_line_in_jsonl(tmp_path):
    graph = Graph(tmp_path, "node T @evolving { id: I64 @key  gone: I64? }")
    graph.apply_schema("node T @evolving { id: I64 @key }")
    for command in (["diff", "HEAD~1"], ["changes", "poll", "--start", "beginning"]):
        done = graph.run(*command, "--format", "jsonl")
        assert json_lines(done.stdout)[0]["schema_changes"][0]["kind"] == "drop_property"
        assert done.stderr == ""


def test_the_guard_of_csv_can_be_undone(news):
    texts = ["-5 deg", "'-5 deg", "''", "=1", "plain", "it's"]
    news.load([story(n, body=text) for n, text in enumerate(texts)])
    table = news.run("export", "--type", "Story", "--format", "csv").stdout
    assert [row["body"].removeprefix("'") for row in csv.DictReader(io.StringIO(table))] == texts
