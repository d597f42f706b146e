"""What a terminal gets that a pipe does not: colour, readable times, progress and the pager."""

import contextlib
import datetime
import os
import pty
import re
import select
import subprocess
import termios
import tty

import pytest
from support import shop

COLOUR = re.compile(r"\x1b\[\d+m")
ERASE = "\r\x1b[K"
COLOURED = ["commit changes HEAD", "commit changes HEAD --stat", "changes poll --start beginning",
            "diff HEAD~2 HEAD", "history Shop mill", "history Shop mill --blame",
            "commit list --oneline", "commit check --require-actor", "commit revert HEAD --dry-run"]


class Terminal:
    """A command with its stdout and stderr on a new pseudo-terminal."""

    def __init__(self, graph, command, env=None, columns=0, **streams):
        self.screen, device = pty.openpty()
        tty.setraw(device)
        termios.tcsetwinsize(device, (24, columns))
        self.shown = b""
        streams = {"stdin": subprocess.PIPE, "stdout": device, "stderr": device, **streams}
        env = {"TERM": "xterm", "PAGER": "cat", "COLUMNS": "", **(env or {})}
        env = {name: value for name, value in env.items() if value is not None}
        self.process = graph.start(*command.split(), env=env, **streams)
        os.close(device)

    def read(self):
        assert select.select([self.screen], [], [], 60)[0], "gave up waiting"
        # Linux ends a pseudo-terminal with EIO.
        with contextlib.suppress(OSError):
            self.shown += (more := os.read(self.screen, 65536))
            return more

    def finish(self, code=0):
        self.process.stdin.close()
        while self.read():
            pass
        os.close(self.screen)
        assert self.process.wait(60) == code
        return self.shown.decode()


@pytest.mark.parametrize("command", COLOURED)
def test_colour_is_for_a_terminal_unless_asked_for_or_declined(market, command):
    assert COLOUR.search(Terminal(market, command + " --quiet").finish())
    assert "\x1b" not in Terminal(market, command + " --quiet --color never").finish()
    assert "\x1b" not in Terminal(market, command + " --quiet", {"NO_COLOR": "1"}).finish()
    assert "\x1b" not in market.run(*command.split()).stdout
    assert COLOUR.search(market.run(*command.split(), "--color", "always",
                                    env={"NO_COLOR": "1"}).stdout)


@pytest.mark.parametrize("flags", ["", "--stat", "--format pretty"])
def test_colour_moves_no_character_and_ends_with_its_line(market, flags):
    command = f"commit changes HEAD {flags}".split()
    coloured = market.run(*command, "--color", "always").stdout
    assert COLOUR.sub("", coloured) == market.run(*command).stdout
    for line in coloured.splitlines():
        assert COLOUR.findall(line)[-1:] in ([], ["\x1b[0m"])


def test_each_operation_has_its_colour(market):
    text = Terminal(market, "commit changes HEAD --format text").finish()
    for code, op in [(32, "insert"), (33, "update"), (31, "delete")]:
        assert f"\x1b[{code}m{op} node Shop" in text
    pretty = Terminal(market, "commit changes HEAD").finish()
    for code, sign, id in [(32, "+", "cafe"), (33, "~", "bakery"), (31, "-", "kiosk")]:
        assert f"\x1b[{code}m{sign} \x1b[0m\x1b[1m{id}" in pretty


@pytest.mark.parametrize("command", ["commit changes HEAD", "diff HEAD~1", "history Shop mill",
                                     "changes poll --start beginning"])
def test_a_terminal_gets_pretty_at_its_own_width(market, command):
    market.load([shop("mill", rating=1), shop("x" * 200)], "-m", "word " * 40)
    shown = Terminal(market, command + " --quiet --color never", columns=57).finish()
    assert shown == market.run(*command.split(), "--format", "pretty", env={"COLUMNS": 57}).stdout
    assert shown != market.run(*command.split(), "--format", "pretty").stdout


@pytest.mark.parametrize("command", ["commit changes HEAD", "export --type Shop",
                                     "diff HEAD~1 --raw"])
def test_csv_cannot_drive_a_terminal(graph, command):
    graph.load([shop("\x1b[2J\x9b")])
    shown = Terminal(graph, command + " --format csv --quiet").finish()
    assert "\\u001b[2J\\u009b" in shown and "\x1b" not in shown
    assert "\x1b[2J\x9b" in graph.run(*command.split(), "--format", "csv").stdout


@pytest.mark.parametrize("format", ["json", "jsonl", "csv", "debezium", "dot"])
def test_a_format_for_programs_is_the_same_on_a_terminal(market, format):
    command = f"commit changes HEAD --format {format} --quiet"
    assert Terminal(market, command).finish() == market.run(
        *command.split(), encoding=None).stdout.decode()


def test_a_readable_time_follows_the_number_on_a_terminal_only(market):
    micros = market.json("commit", "show", "HEAD")["created_at"]
    moment = datetime.datetime.fromtimestamp(micros // 10**6, datetime.timezone.utc)
    shown = Terminal(market, "commit changes HEAD --format text --color never",
                     {"TZ": "UTC"}).finish()
    assert f"\nauthored_at: {micros} ({moment:%Y-%m-%d %H:%M:%S}" in shown
    assert f"\nauthored_at: {micros}\n" in market.run("commit", "changes", "HEAD").stdout


@pytest.mark.parametrize("command", ["commit list", "log", "history Shop inn",
                                     "blame Shop inn", "blame Shop"])
def test_a_terminal_shows_dates_and_messages(market, command):
    market.load([shop("inn")], "-m", "Open the inn")
    moment = datetime.datetime.fromtimestamp(
        market.json("commit", "show", "HEAD")["created_at"] // 10**6, datetime.timezone.utc)
    shown = Terminal(market, command).finish()
    assert f"{moment:%Y-%m-%d}" in shown and "Open the inn" in shown


@pytest.fixture
def long(graph):
    graph.load([shop(f"shop-{n}") for n in range(3000)])
    return graph


def test_only_long_text_on_a_terminal_goes_through_the_pager(long):
    def paged(command, **env):
        shown = Terminal(long, command + " --quiet --color never", {"PAGER": "sed 's/^/>/'", **env})
        return shown.finish().startswith(">")

    for command in ("commit changes HEAD", "changes poll --start beginning",
                    "commit revert HEAD --dry-run"):
        assert paged(command)
    for command in ("commit changes HEAD --no-pager", "commit changes HEAD --stat", "export",
                    "commit changes HEAD --json", "diff HEAD~1 --format csv",
                    "changes poll --start beginning --cursor-out c"):
        assert not paged(command), command
    assert not paged("diff HEAD~1", OMNIGRAPH_PAGER="cat")
    assert not paged("diff HEAD~1", OMNIGRAPH_PAGER="")
    piped = long.run("diff", "HEAD~1", env={"PAGER": "false"}).stdout
    shown = Terminal(long, "diff HEAD~1 --format text --quiet --color never --exit-code").finish(7)
    assert shown.splitlines() == piped.splitlines()


def test_a_dry_run_that_is_being_read_holds_up_no_writer(graph):
    graph.load([shop(f"{n:0200}") for n in range(3000)])
    pager = "omnigraph branch create meanwhile --busy-timeout 0s; grep -c '^- '"
    shown = Terminal(graph, "commit revert HEAD --dry-run --quiet --color never",
                     {"PAGER": pager}).finish()
    assert shown == "created branch meanwhile from main\n3000\n"


def test_the_default_pager_is_less_if_there_is_one(long, monkeypatch):
    monkeypatch.delenv("PAGER", raising=False)
    env = {"PAGER": None, "PATH": long.folder}
    assert "shop-2999" in Terminal(long, "diff HEAD~1 --quiet", env).finish()
    (long.folder / "less").write_text('#!/bin/sh\n/bin/cat >/dev/null; echo "less $*"')
    (long.folder / "less").chmod(0o755)
    assert Terminal(long, "diff HEAD~1 --quiet", env).finish() == "less -FRX\n"


def test_leaving_the_pager_is_quiet_and_a_missing_one_is_an_error(long):
    left = Terminal(long, "diff HEAD~1 --quiet", {"PAGER": "head -1"}).finish(-13)
    assert left.count("\n") == 1
    assert "--no-pager" in Terminal(long, "diff HEAD~1 --quiet", {"PAGER": "./none"}).finish(1)


def test_progress_shows_on_a_terminal_only_and_is_erased_before_the_result(graph):
    load = "load --data - --mode merge --color never"
    with open(graph.folder / "piped", "w") as piped:
        silent = [Terminal(graph, load + " --quiet"), Terminal(graph, load, stderr=piped)]
    watched = Terminal(graph, load)
    while watched.shown.count(ERASE.encode()) < 5:
        assert watched.read()
    for terminal in [*silent, watched]:
        terminal.process.stdin.close()
    assert watched.finish().rpartition(ERASE)[2].startswith("loaded ")
    for terminal in silent:
        assert terminal.finish().startswith("loaded ")
    assert (graph.folder / "piped").read_text() == ""


def test_an_import_shows_its_progress(new):
    terminal = Terminal(new, "import Shops=-")
    assert b"receiving bytes" in terminal.read()
    terminal.process.stdin.write(b"id\n1\n")
    assert terminal.finish().rpartition(ERASE)[2].startswith("node Shops")


def test_an_error_replaces_the_progress_line(graph):
    terminal = Terminal(graph, "load --data - --mode merge")
    assert terminal.read().startswith(b"\r")
    terminal.process.stdin.write(b"nonsense\n")
    assert terminal.finish(1).rpartition(ERASE)[2].startswith("error: ")


def test_a_notice_is_for_a_terminal_and_quiet_drops_it(market):
    consume = "changes consume --to-dir "
    assert Terminal(market, consume + "a").finish().rpartition(ERASE)[2] != ""
    assert Terminal(market, consume + "b --quiet").finish() == ""
    done = market.run(*(consume + "c").split())
    assert done.stdout + done.stderr == ""
