"""Runs the manual's ```console blocks, and follows its links.

A line that starts with `$ ` is a bash command, and `> ` continues it. The lines after it are its
stdout and stderr: `...` stands for any lines, and with no lines at all the output is not compared.
Every command must succeed. One page is one shell, in a fresh copy of examples/market.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass, field

import pytest
from support import MARKET, ROOT, environment

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
END_OF_COMMAND = "\x1e"

# What differs from run to run.
BLANKS = {
    "<cursor>": r"\bog1_[\w-]+",
    "<hash>": r"\b[0-9a-f]{64}\b",
    "<commit>": r"\b[0-9A-HJKMNP-TV-Z]{26}\b",
    "<time>": r"\b(\d{16}|\d{13})\b|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC|\b\d+ seconds?( ago)? *",
    "<type>": r"\b0000[\w-]{18}(?![\w-])",
}


@dataclass
class Example:
    command: str
    output: list = field(default_factory=list)


def examples_in(text):
    examples = []
    for language, block in FENCE.findall(text):
        if language != "console":
            continue
        assert block.startswith("$ "), f"a console block starts with no command:\n{block}"
        for line in block.splitlines():
            if line.startswith("$ "):
                examples.append(Example(line[2:]))
            elif (line.startswith("> ") or line == ">") and not examples[-1].output:
                examples[-1].command += "\n" + line[2:]
            else:
                examples[-1].output.append(line)
    return examples


def blanked(line):
    for name, pattern in BLANKS.items():
        line = re.sub(pattern, name, line)
    return line.rstrip()


def matches(expected, output):
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(blanked(line)) + "\n"
        for line in expected
    )
    return re.fullmatch(pattern, "".join(blanked(line) + "\n" for line in output.splitlines()))


def run_in_one_shell(commands, scratch):
    """Returns (output, exit code) for each command that ended."""
    report = f"printf '{END_OF_COMMAND}%d{END_OF_COMMAND}' $?"
    script, log = scratch / "page.sh", scratch / "page.log"
    script.write_text("".join(f"{command}\n{report}\n" for command in commands))
    with log.open("wb") as sink:
        shell = subprocess.Popen(
            ["bash", script],
            cwd=shutil.copytree(MARKET, scratch / "market"),
            env=environment(EXAMPLES=ROOT / "examples"),
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
    try:
        shell.wait(timeout=300)
    finally:
        # A page may have left a server or a follower running.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    parts = log.read_text().split(END_OF_COMMAND)
    return list(zip(parts[0::2], map(int, parts[1::2])))


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if "```console" in p.read_text()], ids=page_name)
def test_examples_print_what_the_page_shows(page, tmp_path):
    examples = examples_in(page.read_text())
    results = run_in_one_shell([example.command for example in examples], tmp_path)
    wrong = [
        f"$ {example.command}\n{output}[exit {code}] The page shows:\n" + "\n".join(example.output)
        for example, (output, code) in zip(examples, results)
        if code != 0 or (example.output and not matches(example.output, output))
    ]
    if wrong:
        pytest.fail("\n\n".join(wrong), pytrace=False)
    assert len(results) == len(examples), f"the shell ended at: {examples[len(results)].command}"


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = map(page_name, ROOT.glob("docs/**/*.md"))
    assert [page for page in pages if f"({page})" not in readme] == []
