"""Markdown and JUnit, read back by a Markdown renderer and an XML parser."""

import subprocess
import xml.etree.ElementTree as ET

import pytest
from outcomes import fork, rate, refused
from support import MARKET, ROOT, Graph, environment, shop

MARKUP = ["a|b", "a\\|b", "`x`", "``", "`" * 200 + "*a*", "*b* _c_ ~~d~~", "<script>x</script>",
          "&amp;", "[a](b) ![c](d)", "www.example.com", "http://example.com", "me@example.com",
          "@team #1 :smile:", " padded ", "  ", "ends\\", "# title", "$x$", "é店😀", "]]>", "null"]


def rendered(markdown):
    extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
    html = subprocess.run(["cmark-gfm", "--unsafe", *extensions], input=markdown, text=True,
                          capture_output=True, check=True).stdout
    page = ET.fromstring(f"<body>{html}</body>".replace("\uffff", ""))  # XML cannot hold it.
    assert {element.tag for element in page.iter()} <= set(
        "body h2 h3 p ul li table thead tbody tr th td code em strong".split())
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
    assert stat == [["Type", "Inserted", "Updated", "Deleted"], ["node Shop", "1", "1", "1"],
                    ["edge Supplies", "1", "1", "1"], ["total", "2", "2", "2"]]
    assert {name: cell for name, cell in zip(*shops[:2]) if cell} == {
        "Change": "update", "Id": "bakery", "rating": "3 → 4"}
    assert edges == [["Change", "Id", "From", "To", "price"],
                     ["insert", "cakes", "bakery", "cafe", "2.0"],
                     ["update", "flour", "mill", "bakery", "3.0 → 3.5"],
                     ["delete", "rolls", "bakery", "kiosk", "0.5"]]
    assert tables_of(report(market, "commit", "changes", "HEAD", "--stat")) == [stat]
    polled = report(market, "changes", "poll", "--start", "beginning")
    assert len(polled.findall("h2")) == 2 and tables_of(polled)[3:] == [stat, shops, edges]


def test_values_names_and_messages_stay_text(tmp_path):
    graph = Graph(tmp_path, 'node A { "<b>|`": String }')
    graph.load([{"type": "A", "id": text, "data": {"<b>|`": text}} for text in [*MARKUP, "a\nb"]],
               "-m", "<i>\n# x", "--as", "*me*")
    page = report(graph, "commit", "changes", "HEAD")
    header, *body = tables_of(page)[1]
    assert header == ["Change", "Id", "<b>|`"]
    assert sorted(body) == sorted(["insert", text, text] for text in [*MARKUP, "a\\nb"])
    assert "by *me* at" in text_of(page) and "<i>\\n# x" in text_of(page)
    assert page.find(".//em") is None


def test_each_table_is_cut_with_a_count_of_the_rest(graph):
    graph.load([shop(f"shop-{n:03}") for n in range(120)] + [shop("a" * 3000)])
    for flags, shown in [([], 50), (["--max-rows", 3], 3), (["--max-rows", 121], 121)]:
        page = report(graph, "commit", "changes", "HEAD", *flags)
        stat, shops = tables_of(page)
        assert stat[1][1] == "121" and len(shops) == 1 + shown
        assert (f"And {121 - shown} more changes." in text_of(page)) == (shown < 121)
    assert shops[1][1] == "a" * 1000 + "... (3000 bytes)"
    refused(graph, "commit", "changes", "HEAD", "--max-rows", 3, code=2)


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
    assert {case.get("name") for case in failed} == {
        f"forbid Shop {name}" for name in [*MARKUP, "\\u0001\\uffff"]}
    assert failed.get("tests") == failed.get("failures") == str(len(failed.findall("*/failure")))
    assert failed[0].get("classname") == checked.head()
    passed = suite("delete", 0)
    assert (passed.get("tests"), passed.get("failures"), len(passed), len(passed[0])) == (
        "1", "0", 1, 0)


def test_checking_a_branch_by_name_warns_that_only_its_tip_was_checked(market):
    fork(market, "side")
    market.mutate('delete Shop where name = "cafe"', "--branch", "side")
    rate(market, "mill", 1, "--branch", "side")
    rule = ["--forbid", "delete"]
    done = market.run("commit", "check", "side", *rule)
    assert done.stdout.startswith("ok") and done.stderr.startswith("warning: ")
    assert "main..side" in done.stderr
    assert market.run("commit", "check", "main..side", *rule, code=7).stderr == ""
    assert market.run("commit", "check", market.head("side"), *rule).stderr == ""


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
