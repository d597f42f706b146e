"""The browser view in Chromium, on data that has markup and quotes wherever it can."""

import csv
import io
import json
import os
import subprocess

import pytest
from browser import Browser, fetch, viewer
from selenium.webdriver.common.keys import Keys
from support import Graph

ODD = """<img src=x onerror="alert(1)"> & 'it' </svg></title>"""
COLUMN = "<b>\"n\"&'</b>"
OTHER_COLUMNS = [f"a rather long column {n}" for n in range(12)]
DAYS = {"2026-01-05": (1, "the old sign"), "2026-02-05": (7, "the new sign"),
        "2026-03-05": (4, "the new sign")}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Three dated versions of a dump, and a branch with an edge."""
    graph = Graph(tmp_path_factory.mktemp("odd"), None)

    def git(*args, day="2026-01-01"):
        date = day + "T12:00:00Z"
        subprocess.run(["git", "-c", "user.name=\"Ann\" & co", "-c", "user.email=a@example.org",
                        *args], cwd=graph.folder, check=True, capture_output=True,
                       env={**os.environ, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date})

    git("init")
    for number, (day, (count, note)) in enumerate(DAYS.items()):
        rows = [(ODD, count, f"{note} {ODD}"), ("plain", 0, "Größe"), (f"pop-up {number}", 0, "x")]
        with open(graph.folder / "shops.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("id", COLUMN, "note", *OTHER_COLUMNS, "name"),
                                        *((*row, *["same"] * len(OTHER_COLUMNS),
                                           "" if row[0] == ODD else "A shop") for row in rows)])
        git("add", "shops.csv")
        git("commit", "-m", f"{day} {ODD}", day=day)
    graph.run("import", "--git", "shops.csv", "--type", "Shop", "--key", "id")
    graph.run("tag", "create", "winter", "HEAD~2")
    graph.run("branch", "create", "feature/x")
    schema = graph.json("schema", "show")["schema_source"]
    graph.apply_schema(schema + "\nedge Supplies: Shop -> Shop {}\n", "--branch", "feature/x")
    graph.load([{"edge": "Supplies", "id": "e", "from": "plain", "to": ODD, "data": {}}],
               "--branch", "feature/x")
    return graph


@pytest.fixture(scope="module")
def url(store):
    with viewer(store) as started:
        yield started


@pytest.fixture(scope="module")
def chromium():
    with Browser() as started:
        yield started


@pytest.fixture
def browser(chromium, url):
    chromium.look()
    chromium.get(url)
    yield chromium
    assert [entry for entry in chromium.get_log("browser") if entry["source"] != "network"] == []


def test_from_the_chart_to_a_period_a_commit_and_an_entity(browser):
    assert browser.texts("ol.commits .counts")[:3] == ["+1 ~1 -1", "+1 ~1 -1", "+3 ~0 -0"]
    browser.leave_by(browser.all("svg a")[-2].click)
    title, = browser.texts("ol.commits a")
    assert title.startswith(f"2026-02-05 {ODD}")
    browser.follow(title)
    assert {"old", "1"} <= set(browser.texts(".rows del"))
    assert {"new", "7"} <= set(browser.texts(".rows ins"))
    updated = "[aria-label$=Updated] thead th"
    assert browser.texts(updated)[1:] == [COLUMN, "note"]
    browser.one("details.fold summary").click()
    assert browser.texts(updated)[1:] == [COLUMN, "note", *OTHER_COLUMNS]

    browser.leave_by(browser.one("[aria-label$=Updated] td a").click)
    assert browser.texts("h1") == [ODD] and browser.texts("tr[aria-current=true] th") == [COLUMN]
    assert browser.texts("h2")[1:] == [f"{COLUMN} over time", f"3 versions of {COLUMN}"]
    assert [dot.get_attribute("textContent").split()[-1] for dot in browser.all("circle")] == [
        "1", "7", "4"]
    assert [cause.split()[1] for cause in browser.texts("td.cause")[:3]] == [
        "2026-01-05", "2026-03-05", "2026-02-05"]


def test_two_dates_are_compared_and_filtered_and_the_view_can_be_bookmarked(browser):
    keys = ".rows tbody th"
    browser.follow("Compare")
    browser.submit(**{"from": "2026-01-06", "to": "2026-03-06"})
    assert browser.texts(keys) == ["pop-up 2", "pop-up 0", ODD]
    browser.submit(op="delete", type="Shop")
    assert browser.texts(keys) == ["pop-up 0"]
    browser.submit(op="update", property=json.dumps(COLUMN), where=f"{json.dumps(COLUMN)} > 3")
    browser.get(browser.current_url)
    assert browser.texts(keys) == [ODD]
    browser.submit(where=ODD)
    assert browser.all(".notice") and browser.one("[name=where]").get_attribute("value") == ODD


def test_a_table_is_searched_at_a_tag_and_downloaded(browser):
    browser.follow("Shop")
    browser.submit(search="GRÖ")
    assert browser.texts("tbody th") == ["plain"]
    browser.submit(search='onerror="', at="winter")
    assert browser.texts("tbody th, tbody td")[:3] == [ODD, "1", f"the old sign {ODD}"]
    download = fetch(browser.one("a[download]").get_attribute("href"))
    assert [row[:2] for row in csv.reader(io.StringIO(download.body))][1:] == [[ODD, "1"]]
    browser.follow(ODD)
    assert "1 version" in browser.texts("h2")
    browser.follow("See it now")
    assert "3 versions" in browser.texts("h2")


def test_a_branch_is_kept_along_an_edge(browser):
    for text in ("feature/x", "Supplies", "plain", ODD):
        browser.follow(text)
    assert browser.texts("h1, h3, header .badge") == ["feature/x", ODD, "Supplies incoming"]


def test_a_query_s_ids_lead_to_entities(browser):
    browser.follow("SQL")
    query = "SELECT _id, '</textarea><b>' AS \"<b>\"\nFROM Shop WHERE _id LIKE '<%'"
    browser.submit(q=query)
    assert browser.texts(".rows th, .rows td") == ["_id", "<b>", ODD, "</textarea><b>"]
    assert browser.one("textarea").get_attribute("value") == query
    browser.follow(ODD)
    assert browser.texts("h1") == [ODD]


def test_the_keyboard_reaches_a_commit(browser):
    def press(*keys):
        for key in keys:
            browser.switch_to.active_element.send_keys(key)

    browser.one("form button").send_keys(Keys.TAB)
    assert browser.switch_to.active_element.text == "Skip the chart"
    press(Keys.ENTER)
    browser.leave_by(lambda: press(Keys.TAB, Keys.ENTER))
    assert browser.texts("h1")[0].startswith("2026-03-05")


def test_pages_fit_a_phone_in_the_dark_and_a_wide_table_keeps_its_key_in_view(browser, url):
    light = browser.one("body").value_of_css_property("background-color")
    browser.look(360, 700, "dark")
    assert browser.one("body").value_of_css_property("background-color") != light
    for page in ("", "commit", "entity?type=Shop&id=plain", "sql", "table?type=Shop"):
        browser.get(url + page)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360, page
    key, cell = browser.one("tbody th"), browser.one("tbody td")
    places = key.rect["x"], cell.rect["x"]
    browser.execute_script("document.querySelector('.scroll').scrollLeft = 400")
    assert (key.rect["x"], cell.rect["x"] + 400) == places
