"""The browser view: who may see it, its limits, and what it says when it cannot show a thing."""

import json
import re
import time
from urllib.parse import urljoin

import feedparser
import pytest
from browser import fetch, viewer
from servers import Nginx, Server, ruins, town
from support import Graph, shop, supplies, wait_until

PAGES = ["", "commit?id=HEAD", "diff?from=HEAD~1", "table", "table?type=Shop",
         "table.csv?type=Shop", "entity?type=Shop&id=bakery", "feed.atom", "style.css"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    graph = town(tmp_path_factory.mktemp("town"))
    graph.run("changes", "consume", "--to-sqlite", "private-replica.db")
    return graph


@pytest.fixture(scope="module")
def url(store):
    with viewer(store) as started:
        yield started


def test_every_page_needs_the_token_and_a_host_of_this_machine(url):
    origin, token, _ = url.rsplit("/", 2)
    for page in [*PAGES, "sql"]:
        shown = fetch(url + page)
        assert shown.status == 200
        assert shown.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert shown.headers["Referrer-Policy"] == "no-referrer"
        for wrong in ("", token[:-1] + "/", token + "x/"):
            assert fetch(f"{origin}/{wrong}{page}").status == 403
        for host in ("example.invalid", "127.0.0.1.example.invalid", "localhost@example.invalid"):
            assert fetch(url + page, {"Host": host}).status == 403
    assert fetch(url, {"Host": "localhost:9000"}).status == 200
    assert fetch(url.rstrip("/")).url == url
    assert fetch(url, data=b"").status == 405
    assert fetch(f"{origin}/graphs/market/changes").status == 403


def test_the_browser_opens_unless_told_not_to_and_a_token_is_new_unless_given(store, tmp_path):
    opener, opened = tmp_path / "opener", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" >>{opened}\n')
    opener.chmod(0o755)
    with viewer(store, "--no-open", env={"BROWSER": opener}) as first:
        fetch(first)
    with viewer(store, "--port", 0, env={"BROWSER": opener}) as second:
        assert wait_until(lambda: opened.exists() and opened.read_text()) == second + "\n"
    port, token = re.search(r":(\d+)/(.*)/", first).groups()
    assert token not in second
    with viewer(store, "--no-open", "--port", port, env={"OMNIGRAPH_UI_TOKEN": token}) as again:
        assert again == first
    assert "16 to 200" in store.run("ui", env={"OMNIGRAPH_UI_TOKEN": "short"}, code=2).stderr
    assert "--port" in store.run("ui", "--port", 65_536, code=2).stderr


def test_an_open_server_has_the_pages_behind_a_prefix_less_the_owner_s(store, url):
    assert "private-replica.db caught up on main ok" in fetch(url).text
    with Server(store.path) as server, Nginx(server) as proxy:
        home = fetch(proxy.url + "/")
        assert home.url == proxy.url + "/graphs/market/ui/" == fetch(home.url[:-1]).url
        assert "private-replica" not in home.text and not home.link("SQL")
        assert fetch(home.url + "sql", q="SELECT 1").status == 404
        for page in PAGES:
            shown = fetch(home.url + page)
            assert shown.status == 200
            assert not re.search(r'(href|src|action)="(/|\w+:)', shown.body)
            assert fetch(home.url + page, {"X-Fak-Principal": "editor"}).status == 403


def test_a_server_with_tokens_has_no_pages(store):
    with Server(store.path, env={"OMNIGRAPH_SERVER_BEARER_TOKEN": "secret"}) as server:
        for path in ["/", *(f"/graphs/market/ui/{page}" for page in PAGES)]:
            assert server.curl(path).status == 401
            assert server.curl(path, token="secret").status == 404


def test_the_feed_s_entries_lead_to_their_commits(store, url):
    feed = feedparser.parse(fetch(urljoin(url, fetch(url).link("Atom feed"))).body)
    assert not feed.bozo and len(feed.entries) == 5
    assert store.head() in fetch(urljoin(url, feed.entries[0].link)).text


@pytest.mark.parametrize("page, status, words", [
    ("commit?id=HEAD&where=ratin>1", 400, "did you mean 'rating'"),
    ("table?type=Shop&where=rating>", 400, "Where, at character"),
    ("table.csv?type=Shop&where=nothing=1", 400, "nothing"),
    ("table?type=Shops", 404, "did you mean 'Shop'"),
    ("table?type=Shop&search=nowhere", 200, "No row matches"),
    ("commit?id=HEAD&op=delete", 200, "No change matches"),
    ("commit?id=nowhere", 404, "not found"),
    ("commit?id=HEAD&skip=x", 400, "whole number"),
    ("diff?from=HEAD@1999-01-01", 404, "no commit that old"),
    ("entity?type=Shop&id=deli&at=HEAD~2", 404, "No entity had this id yet"),
    ("entity?type=Shop&id=nobody", 404, "No entity ever had this id"),
    ("entity?type=Shop&id=kiosk", 200, "This entity is deleted"),
    ("?branch=draff", 404, "Did you mean 'draft'"),
    ("?until=1999-01-01", 200, "No commit falls in this period"),
    ("?since=soon", 400, "soon"),
    ("sql?q=DELETE+FROM+Shop", 400, "read"),
    ("elsewhere", 404, "no such page"),
])
def test_what_cannot_be_shown_is_explained(url, page, status, words):
    shown = fetch(url + page)
    assert shown.status == status and words in shown.text and 'class="notice"' in shown.body


def test_a_period_has_its_last_day_and_may_begin_before_the_store(store, url):
    made = store.json("commit", "show", "HEAD")["created_at"]
    day = time.strftime("%Y-%m-%d", time.gmtime(made // 10 ** 6))
    assert store.head() in fetch(url, since=day, until=day).body
    for early in ("30d", "1999-01-01"):
        shown = fetch(url + "diff", **{"from": early})
        assert store.ids["root"] in shown.body and "bakery" in shown.text


@pytest.mark.parametrize("page", [
    "?since=+1d+&until=+", "diff?from=+1d+&to=+0s&where=+", "table?type=Shop&at=0s+&where=+"])
def test_blanks_around_a_date_or_in_an_empty_field_mean_nothing(url, page):
    shown = fetch(url + page)
    assert shown.status == 200 and '<div class="notice"' not in shown.body


def test_an_empty_store_a_gap_and_a_schema_change_say_what_to_do(tmp_path):
    with viewer(Graph(tmp_path)) as url:
        assert "Run omnigraph import FILE" in fetch(url).text
        assert "only sets the schema" in fetch(url + "commit").text
        assert "has no rows" in fetch(url + "table", type="Shop").text
    graph = ruins(tmp_path)
    with viewer(graph) as url:
        lost = graph.ids["reclaimed"]
        for page in (f"commit?id={lost}", f"diff?from={lost}", f"table?type=Shop&at={lost}",
                     f"table.csv?type=Shop&at={lost}", f"entity?type=Shop&id=mill&at={lost}"):
            shown = fetch(url + page)
            assert shown.status == 410 and "Choose a later commit" in shown.text
        assert "reclaimed earlier versions" in fetch(url + "entity", type="Shop", id="mill").text
        reshaped = fetch(url + "commit", id=graph.ids["boundary"])
        assert "phone" in reshaped.text and fetch(url + reshaped.link("before")).status == 200
        assert "forge" in fetch(url + "diff", **{"from": graph.ids["before_rename"]}).text


def walk(url, page, button, pattern):
    """What matches on each page that the button leads to. Every page keeps to its size."""
    found = []
    while page is not None:
        shown = fetch(urljoin(url, page))
        assert shown.status == 200 and len(shown.body.encode()) <= 500_000
        found.append(re.findall(pattern, shown.body))
        page = shown.link(button)
    assert len(found) > 1
    return sum(found, [])


def test_wide_rows_are_paged_within_the_size_and_none_is_lost_or_repeated(tmp_path):
    columns = [f"c{n}" for n in range(60)]
    graph = Graph(tmp_path, "node Shop { name: String @key %s }"
                  % " ".join(f"{name}: String?" for name in columns))
    names = [f"row{n:03}" for n in range(110)]
    graph.load([shop(name, **dict.fromkeys(columns, "<" * 30)) for name in names])
    with viewer(graph) as url:
        for page in ("table?type=Shop", "table?type=Shop&search=ROW", "commit?id=HEAD"):
            assert walk(url, page, "Next rows", r">(row\d+)</a>") == names
        assert fetch(url + "table.csv", type="Shop").body == graph.run(
            "export", "--format", "csv", "--type", "Shop", encoding=None).stdout.decode()


def test_long_lists_of_commits_versions_and_edges_lead_on(tmp_path):
    graph = Graph(tmp_path)
    graph.load([shop("hub"), *(shop(f"s{n}") for n in range(30)),
                *(supplies("hub", f"s{n}") for n in range(30))], "-m", "n0")
    for n in range(1, 53):
        graph.load([shop("hub", rating=n % 5 + 1)], "-m", f"n{n}")
    newest_first = [f"n{n}" for n in range(52, -1, -1)]
    with viewer(graph) as url:
        for page in ("", "entity?type=Shop&id=hub"):
            assert walk(url, page, "Older", r">(n\d+)</a>") == newest_first
        all_edges = fetch(url + "entity", type="Shop", id="hub").link("All of them")
        assert len(re.findall(r">s\d+</a>", fetch(url + all_edges).body)) == 30


def test_a_failed_query_leads_to_the_list_of_tables(url):
    failed = fetch(url + "sql", q="SELECT * FROM Shops")
    assert "Shop_history" in fetch(url + failed.link("The tables and their columns")).text


def test_a_query_is_cut_at_its_limits_and_changes_nothing(store, url):
    before = json.dumps(store.export())
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT %s FROM n"
    assert "Only the first 1,000 rows" in fetch(url + "sql", q=numbers % "i").text
    endless = fetch(url + "sql", q=numbers % "count(*)")
    assert endless.status >= 400 and 'class="notice"' in endless.body
    for query in ("UPDATE Shop SET rating = 1", f"VACUUM INTO '{store.folder}/copy'"):
        assert fetch(url + "sql", q=query).status == 400
    assert json.dumps(store.export()) == before and not (store.folder / "copy").exists()
