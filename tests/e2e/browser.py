"""`omnigraph ui`, and headless Chromium to look at it."""

import html
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from collections import namedtuple
from contextlib import contextmanager
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from servers import require_network
from support import wait_until

QUIET_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
               "--disable-background-networking", "--disable-component-update",
               "--no-proxy-server", "--disable-dev-shm-usage", "--disable-extensions",
               "--disable-features=BackForwardCache,RenderDocument"]


@contextmanager
def viewer(graph, *flags, env=None):
    """Yields the URL of `omnigraph ui`, and asserts that it ends well with no error."""
    require_network()
    process = graph.start("ui", *(flags or ["--no-open"]), env=env, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        found = re.fullmatch(r"listening on (http://127\.0\.0\.1:\d+/[\w-]{16,}/)\n",
                             process.stdout.readline())
        assert found
        yield found[1]
    finally:
        process.terminate()
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 0 and "error" not in errors, errors


class Fetched(namedtuple("Fetched", "status headers body url")):
    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.body)).split())

    def link(self, text):
        """The target of the first link with this text, if there is one."""
        found = re.search(rf'href="([^"]*)"[^>]*>{re.escape(text)}</a>', self.body)
        return found and html.unescape(found[1])


def fetch(url, headers=None, data=None, **query):
    """A page without a browser, which is far quicker."""
    request = urllib.request.Request(url + ("?" + urlencode(query) if query else ""), data,
                                     headers or {})
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        return Fetched(answer.status, answer.headers, answer.read().decode(), answer.url)


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in QUIET_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.ignore_local_proxy_environment_variables()
        super().__init__(options=options, service=Service(shutil.which("chromedriver")))

    def look(self, width=1280, height=800, scheme="light"):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
            ".map(e => e.textContent.trim())", selector)

    def leave_by(self, action):
        """Waits for the next page, and asserts that none of its text has become markup."""
        self.execute_script("window.stays = true")
        action()
        wait_until(lambda: self.execute_script(
            "return !window.stays && document.readyState == 'complete'"))
        assert self.all("main img, main b, script, [onerror], [style]") == []

    def follow(self, text):
        self.leave_by(self.find_element(By.LINK_TEXT, text).click)

    def submit(self, **fields):
        for name, value in fields.items():
            # Typing costs Chromium a layout for each key.
            assert value == self.execute_script(
                "const [field, value] = arguments; field.value = value; return field.value",
                self.one(f"form [name={name}]"), value)
        self.leave_by(self.one("form button").click)
