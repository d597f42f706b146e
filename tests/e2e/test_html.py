"""Reports in HTML, read back by a parser, and Atom feeds, read back by a feed reader."""

import html.parser
import subprocess

import feedparser
from support import ROOT, Graph, environment, shop

MARKUP = ["<script>x</script>", '"><img src=x>', "' onclick='x", "&amp;", "]]>", "{{title}}", "{}",
          "</style>", "é店😀"]
TAGS = set("html head meta title style body main h1 h2 h3 p div span strong ul li br table thead "
           "tbody tr th td ins del details summary".split())


class Page(html.parser.HTMLParser):
    """A page's text, and its tables as rows of (text, classes). It admits only our own tags."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.tables, self.open = "", [], []
        self.feed(markup)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        assert not {"src", "href", "style", "onclick"} & {name for name, _ in attributes}
        if tag not in ("meta", "br"):
            self.open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("th", "td"):
            self.tables[-1][-1].append(["", dict(attributes).get("class", "")])

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        data = {"del": f"[-{data}-]", "ins": f"{{+{data}+}}"}.get("".join(self.open[-1:]), data)
        self.text += "" if "style" in self.open else data
        if {"th", "td"} & set(self.open):
            self.tables[-1][-1][-1][0] += data

    def rows(self, table):
        return [[text for text, _ in row] for row in self.tables[table]]


def page(graph, *command, **options):
    return Page(graph.run(*command, "--format", "html", **options).stdout)


def test_a_report_has_the_summary_and_a_table_for_each_kind_of_change(market):
    report = page(market, "diff", "HEAD~1", "--type", "Shop")
    assert report.rows(0) == [["Shop", "+1 ~1 -1"], ["rating", "1 update", ""]]
    assert [row[0] for table in (1, 2, 3) for row in report.rows(table)[1:]] == [
        "cafe", "kiosk", "bakery"]
    assert report.rows(3) == [["name", "rating", "opened"],
                              ["bakery", "[-3-] → {+4+}", "2015-09-12"]]
    assert ["unchanged" in classes for _, classes in report.tables[3][0]] == [False, False, True]
    assert len(page(market, "show", "--stat").tables) == 1
    assert "No rows changed" in page(market, "diff", "HEAD", "HEAD").text


def test_data_stays_text_in_a_report_a_check_and_a_feed(tmp_path):
    graph = Graph(tmp_path, 'node A { "<b>\'\\"": String }')
    graph.load([{"type": "A", "id": text, "data": {"<b>'\"": "x" + text}} for text in MARKUP],
               "-m", MARKUP[0], "--as", MARKUP[1])
    [entry] = feed(graph, "--title", MARKUP[1]).entries
    assert entry.author == MARKUP[1] and entry.title == f"9 inserted: {MARKUP[0]}"
    for report in page(graph, "show"), Page(entry.content[0].value):
        header, *rows = report.rows(1)
        assert header == ["Id", "<b>'\""]
        assert sorted(rows) == sorted([text, "x" + text] for text in MARKUP)
    assert MARKUP[0] in page(graph, "show").text and MARKUP[1] in page(graph, "show").text
    check = page(graph, "commit", "check", "HEAD", "--forbid", "insert", code=7)
    assert "Check failed" in check.text and {row[3] for row in check.rows(0)[1:]} == set(MARKUP)
    assert "Check passed" in page(graph, "commit", "check", "HEAD", "--forbid", "delete").text


def test_a_report_is_cut_evenly_and_says_so(graph):
    graph.load([shop(f"old-{n}") for n in range(100)] + [shop("kept")])
    graph.load([shop(f"new-{n}") for n in range(100)] + [shop("kept", rating=1)], mode="overwrite")
    cut = page(graph, "show", "--max-rows", 9)
    assert [len(table) - 1 for table in cut.tables[1:]] == [4, 4, 1]
    assert "4 of 100" in cut.text and "And 192 more rows" in cut.text
    assert [len(table) - 1 for table in page(graph, "show", "--full").tables[1:]] == [100, 100, 1]
    check = page(graph, "commit", "check", "HEAD", "--forbid", "delete", "--max-rows", 2, code=7)
    assert len(check.tables[0]) == 3 and "And 98 more violations" in check.text


def test_two_files_make_a_report(new):
    for name, price in ("a.csv", 1), ("b.csv", 2):
        (new.folder / name).write_text(f"id,name,price\n1,Tea,{price}\n2,Rye,5\n")
    report = page(new, "diff", "a.csv", "b.csv")
    assert "a.csv → b.csv" in report.text and report.rows(1)[1] == ["1", "Tea", "[-1-] → {+2+}"]


def parsed(document):
    read = feedparser.parse(document, sanitize_html=False, resolve_relative_uris=False)
    assert not read.bozo and read.version == "atom10"
    return read


def feed(graph, *flags):
    return parsed(graph.run("log", "--format", "atom", *flags).stdout.encode())


def test_a_feed_has_the_newest_commits_that_show_something(graph):
    assert feed(graph).entries == []
    ids = [graph.load([shop(f"shop-{n % 3}", rating=n % 5 + 1)], "--date", f"2026-01-{n + 1:02}")
           for n in range(23)]
    whole = feed(graph, "--link", "https://example.org/?a&b")
    assert [entry.id for entry in whole.entries] == [
        "urn:omnigraph:commit:" + id for id in ids[:2:-1]]
    assert whole.feed.updated == whole.entries[0].updated == "2026-01-23T00:00:00Z"
    assert whole.entries[0].link == "https://example.org/?a&b"
    assert whole.entries[0].summary == "1 updated"
    assert Page(whole.entries[0].content[0].value).rows(1)[1] == ["shop-1", "[-5-] → {+3+}"]

    def listed(*flags):
        return [ids.index(entry.id[-26:]) for entry in feed(graph, *flags).entries]

    assert listed("--op", "insert", "-n", 2) == [2, 1]
    assert listed("--id", "shop-0", "--where", "rating = 1") == [18, 15, 3, 0]
    assert listed("--ignore", "rating", "--type", "Shop") == [2, 1, 0]
    assert feed(graph, "-n", 1).feed.id == whole.feed.id != feed(graph, "--op", "insert").feed.id

    graph.apply_schema(graph.run("schema", "show").stdout.replace("opened: Date?", ""))
    assert feed(graph, "--type", "Shop").entries[0].summary == "schema changed"
    assert listed("--op", "insert") == [2, 1, 0]
    newest = feed(graph).entries[0].id
    graph.apply_schema(graph.run("schema", "show").stdout.replace("Shop {", 'Shop @label("") {', 1))
    assert graph.head() != newest[-26:] and feed(graph).entries[0].id == newest
    graph.run("cleanup", "--keep", 2, "--confirm")
    assert 1 <= len(feed(graph).entries) <= 2
    graph.run("log", "--format", "atom", "--type", "Nothing", code=1)
    assert "--format atom" in graph.run("log", "--op", "insert", code=None).stderr


def test_the_recipe_publishes_both_and_keeps_them_if_it_fails(market):
    def publish(store):
        script = ROOT / "examples" / "publish-report.sh"
        return subprocess.run([script, "www", "https://example.org"],
                              cwd=market.folder, env=environment(OMNIGRAPH_STORE=store),
                              capture_output=True, text=True)

    done = publish(market.path)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert publish("missing.omni").returncode != 0
    site = market.folder / "www"
    assert sorted(path.name for path in site.iterdir()) == ["feed.atom", "index.html"]
    assert "bakery" in Page((site / "index.html").read_text()).text
    assert len(parsed((site / "feed.atom").read_bytes()).entries) == 2
