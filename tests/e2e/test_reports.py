"""Markdown and JUnit, read back by a Markdown renderer and an XML parser."""

import subprocess
import xml.etree.ElementTree as ET

import pytest
from outcomes import refused
from support import MARKET, ROOT, Graph, environment, shop

MARKUP = ["a|b", "a\\|b", "`x`", "``", "`" * 200 + "*a*", "*b* _c_ ~~d~~", "<script>x</script>",
          "&amp;", "[a](b) ![c](d)", "www.example.com", "http://example.com", "me@example.com",
          "@team #1 :smile:", " padded ", "  ", "ends\\", "# title", "$x$", "é店😀", "]]>", "null"]


def rendered(markdown):
    extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
    html = subprocess.run(["cmark-gfm", "--unsafe", *extensions], input=markdown, text=True,
                          capture_output=True, check=True).stdout
    page = ET.fromstring(  # XML can hold neither.
        f"<body>{html}</body>".replace("\uffff", "").replace("<br>", "<br/>"))
    assert {element.tag for element in page.iter()} <= set(
        "body h2 h3 p ul li table thead tbody tr th td code em strong br ins del".split())
    return page


def text_of(element):
    return "".join(element.itertext())


def tables_of(page):
    return [[[text_of(cell) for cell in row] for row in table.iter("tr")]
            for table in page.iter("table")]


def report(graph, *command, **options):
    return rendered(graph.run(*command, "--format", "markdown", **options).stdout)


def test_a_diff_is_its_stat_and_then_a_table_for_each_type(market):
    stat, shops, edges = tables_of(report(market, "diff", "HEAD~1"))
    assert stat == [["Type", "Inserted", "Updated", "Deleted"], ["Shop", "1", "1", "1"],
                    ["Supplies", "1", "1", "1"], ["total", "2", "2", "2"]]
    assert shops[0] == ["Change", "Id", "Values"]
    assert shops[3] == ["update", "bakery", "rating: 3 → 4"]
    assert edges == [["Change", "Id", "Ends", "Values"],
                     ["insert", "cakes", "bakery → cafe", "price: 2.0"],
                     ["delete", "rolls", "bakery → kiosk", "price: 0.5"],
                     ["update", "flour", "mill → bakery", "price: 3.0 → 3.5"]]
    assert tables_of(report(market, "commit", "changes", "HEAD", "--stat")) == [stat]
    polled = report(market, "changes", "poll", "--start", "beginning")
    assert len(polled.findall("h2")) == 2 and tables_of(polled)[3:] == [stat, shops, edges]


def test_values_names_and_messages_stay_text(tmp_path):
    graph = Graph(tmp_path, 'node A { "<b>|`": String }')
    graph.load([{"type": "A", "id": text, "data": {"<b>|`": text}} for text in [*MARKUP, "a\nb"]],
               "-m", "<i>\n# x", "--as", "*me*")
    page = report(graph, "commit", "changes", "HEAD", "--full")
    quoted = {" padded ": '" padded "', "  ": '"  "', "null": '"null"'}
    assert sorted(tables_of(page)[1][1:]) == sorted(
        ["insert", text, "<b>|`: " + quoted.get(text, text)] for text in [*MARKUP, "a\\nb"])
    assert "by *me*" in text_of(page) and text_of(page.find("h2")).endswith(" UTC: <i>")
    assert page.find(".//em") is None


def test_changed_words_stay_text_in_their_marks(tmp_path):
    graph = Graph(tmp_path, "node A { id: I64 @key  title: String  text: String }")
    words = [text for text in MARKUP if len(text) < 30 and text.strip()]
    around = "some words that stay as they are"
    for middles in (["Q"] * len(words), words):
        graph.load([{"type": "A", "data": {"id": 10 + n, "title": "Same",
                                           "text": f"{around} {middle} {around}"}}
                    for n, middle in enumerate(middles)])
    page = report(graph, "show")
    assert tables_of(page)[1][0] == ["Change", "Id", "title", "Values"]
    assert [text_of(item) for item in page.iter("li")] == [f"text: {len(words)} updates"]
    assert {text_of(mark) for mark in page.iter("del")} == {"Q"}
    assert [text_of(mark).strip() for mark in page.iter("ins")] == [word.strip() for word in words]


def test_each_table_is_cut_with_a_count_of_the_rest(graph):
    graph.load([shop(f"shop-{n:03}") for n in range(120)] + [shop("a" * 3000)])
    for flags, shown in [([], 50), (["--max-rows", 3], 3), (["--full"], 121)]:
        page = report(graph, "commit", "changes", "HEAD", *flags)
        stat, shops = tables_of(page)
        assert stat[1][1] == "121" and len(shops) == 1 + shown
        assert (f"And {121 - shown} more rows." in text_of(page)) == (shown < 121)
        assert shops[1][1] == ("a" * 3000 if shown == 121 else "a" * 119 + "…")
    refused(graph, "commit", "changes", "HEAD", "--max-rows", 3, code=2)


@pytest.mark.parametrize("types, columns, rows, said", [(3, 4, 60, "more rows"),
                                                        (40, 40, 1, "more updated columns")])
def test_a_check_and_its_changes_fit_a_comment_on_github(tmp_path, types, columns, rows, said):
    names = [f"a_long_name_of_a_column_{n}" for n in range(columns)]
    graph = Graph(tmp_path, "".join(
        f"node T{t} {{ {' '.join(name + ': String' for name in names)} }}" for t in range(types)))
    for word in ("older", "newer"):
        graph.load([{"type": f"T{t}", "id": f"{n:0900}", "data": dict.fromkeys(names, word * 200)}
                    for t in range(types) for n in range(rows)])
    changes = graph.run("show", "--format", "markdown").stdout
    check = graph.run("commit", "check", "HEAD", "--forbid", "update", "--format", "markdown",
                      code=7).stdout
    assert 30_000 < len(changes) + len(check) <= 65_536
    assert said in changes and "more violations" in check


@pytest.fixture
def checked(graph):
    graph.load([shop(name) for name in [*MARKUP, "\x01\uffff"]])
    return graph


def test_a_check_as_markdown(checked):
    check = ["commit", "check", "HEAD", "--forbid", "insert"]
    page = report(checked, *check, code=7)
    [[header, *body]] = tables_of(page)
    assert page.findtext("h2") == "Check failed" and header[3] == "Id"
    assert {row[3] for row in body} >= set(MARKUP) and len(body) == len(MARKUP) + 1
    cut = report(checked, *check, "--max-rows", 2, code=7)
    assert len(tables_of(cut)[0]) == 3 and f"And {len(MARKUP) - 1} more violations" in text_of(cut)
    passed = report(checked, "commit", "check", "HEAD", "--forbid", "delete")
    assert passed.findtext("h2") == "Check passed" and tables_of(passed) == []


def test_a_check_as_junit(checked):
    def suite(rule, code):
        done = checked.run("commit", "check", "HEAD", "--forbid", rule, "--format", "junit",
                           code=code)
        return ET.fromstring(done.stdout.encode()).find("testsuite")

    failed = suite("insert", 7)
    assert {case.get("name").rpartition(" #")[0] for case in failed} == {
        f"forbid Shop {name}" for name in [*MARKUP, "\\u0001\\uffff"]}
    assert failed.get("tests") == failed.get("failures") == str(len(failed.findall("*/failure")))
    assert failed[0].get("classname") == checked.head()
    passed = suite("delete", 0)
    assert (passed.get("tests"), passed.get("failures"), len(passed), len(passed[0])) == (
        "1", "0", 1, 0)


def test_two_violations_by_one_entity_have_two_names_in_junit(graph):
    graph.load([shop("inn", rating=1, opened="2020-01-01")])
    graph.load([shop("inn", rating=2, opened="2021-01-01")])
    done = graph.run("commit", "check", "HEAD", "--immutable", "Shop.rating", "--immutable",
                     "Shop.opened", "--format", "junit", code=7)
    assert len({case.get("name") for case in ET.fromstring(done.stdout).iter("testcase")}) == 2


@pytest.mark.parametrize("opened, code", [("2015-09-12", 0), ("2016-01-01", 7)])
def test_the_gate_writes_its_verdict_and_the_changes(graph, opened, code):
    graph.load((MARKET / "week-1.jsonl").read_text())
    (graph.folder / "dump").write_text(
        (MARKET / "week-2.jsonl").read_text().replace("2015-09-12", opened))
    done = subprocess.run([ROOT / "examples" / "ci-gate.sh", "nightly", "dump", "report.md"],
                          cwd=graph.folder, env=environment(OMNIGRAPH_STORE=graph.path),
                          capture_output=True)
    assert done.returncode == code, done.stderr
    page = rendered((graph.folder / "report.md").read_text())
    assert page.findtext("h2") == ("Check failed" if code else "Check passed")
    assert tables_of(page)[-3][-1] == ["total", "2", "2", "2"]
