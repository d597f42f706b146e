"""--help and man/: current, well formed, and with examples that run."""

import re
import shutil
import subprocess

import pytest
from help_text import commands, examples_of, flags_of, help_of, main_commands
from support import BUILD, MARKET, ROOT, Graph, environment, run

MANUAL = ROOT / "man"
COMMANDS = commands()


def page_name(command):
    return "-".join(["omnigraph", *command.split()]) + ".1"


def pages_in(folder):
    return {page.name: page.read_text() for page in folder.glob("*.1")}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("man")
    subprocess.run([BUILD / "write-manual", folder], env=environment(), check=True)
    return folder


def test_the_checked_in_pages_are_current(written):
    assert pages_in(MANUAL) == pages_in(written), "run build/write-manual man"


def test_there_is_a_page_for_the_program_and_for_each_command(written):
    assert set(pages_in(written)) == {page_name(command) for command in ["", *COMMANDS]}


def rendered(page):
    done = subprocess.run(["man", "--warnings=w", "--local-file", page], capture_output=True,
                          text=True, env=environment(MANWIDTH=80, LC_ALL="C.UTF-8", MANPAGER="cat"))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_a_page_renders_with_its_flags_examples_and_exit_codes(written, command):
    text = rendered(written / page_name(command))
    sections = dict(re.findall(r"^([A-Z][A-Z ]+)\n((?:(?: .*)?\n)*)", text, re.MULTILINE))
    assert {"NAME", "SYNOPSIS", "DESCRIPTION", "EXAMPLES", "EXIT STATUS"} <= set(sections)
    own_flags = flags_of(command) - (flags_of("") if command else set())
    assert own_flags <= set(re.findall(r"-[\w-]+", text))
    codes = re.findall(r"^ +(\d+) ", sections["EXIT STATUS"], re.MULTILINE)
    assert codes[:3] == ["0", "1", "2"]
    if command:
        assert codes == re.findall(r"^  (\d+) ", help_of(command), re.MULTILINE)
        # Quotes and dashes must come out as they are typed.
        shown = " ".join(sections["EXAMPLES"].split())
        assert [example for example in examples_of(command) if example not in shown] == []


def test_help_is_short_and_leads_with_an_example_of_each_main_command():
    assert main_commands()[:4] == ["import", "commit changes", "changes poll", "changes baseline"]
    assert examples_of("") == [examples_of(command)[0] for command in main_commands()]
    assert len(help_of().splitlines()) <= 64
    assert run("help").stdout == run("-h").stdout == help_of("")


def test_a_command_s_help_leads_with_a_few_flags_and_has_no_global_one():
    left_out = flags_of("") | {"--uri", "--target", "--yes"}
    assert not flags_of("") & {"--uri", "--target", "--yes"}
    for command in COMMANDS:
        assert not flags_of(command) & left_out, command
        assert help_of(command).endswith("global flags: omnigraph --help\n")
        leading = help_of(command).partition("Arguments and flags:\n")[2].split("\n\n")[0]
        assert len(re.findall(r"^  -", leading, re.MULTILINE)) <= 8, command


@pytest.mark.parametrize("command", ["import", "load", "mutate", "branch merge", "commit revert"])
def test_a_filter_that_does_not_narrow_the_write_is_listed_with_the_dry_run(command):
    assert "\n  --where " in help_of(command).split("What --dry-run prints:")[1].split("\n\n")[0]


def test_init_makes_the_store_that_every_other_command_finds(tmp_path):
    init = ["init", "--schema", MARKET / "schema.pg"]
    assert run(*init, cwd=tmp_path).stdout == "initialized graph.omni\n"
    assert run("branch", "list", cwd=tmp_path).stdout == "main\n"
    run(*init, cwd=tmp_path, code=1)
    assert run(*init, "--store", "other.omni", cwd=tmp_path).stdout == "initialized other.omni\n"
    run(*init, "a.omni", "--store", "b.omni", cwd=tmp_path, code=2)


@pytest.mark.parametrize("typed, meant", [
    ("chnages poll", "changes"), ("changes pol", "poll"), ("comit list", "commit"),
    ("commit chagnes HEAD", "changes"), ("laod", "load"), ("poll", "changes poll"),
    ("merge draft", "branch merge"), ("changes poll --curser x", "--cursor"),
])
def test_a_mistyped_command_suggests_the_right_one(typed, meant):
    done = run(*typed.split(), code=2)
    assert re.search(f"did you mean '[a-z ]*{meant}'", done.stderr) and done.stdout == ""


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The folder that the examples take for granted."""
    graph = Graph(shutil.copytree(MARKET, tmp_path_factory.mktemp("examples") / "market"))
    for week in ("week-1.jsonl", "week-2.jsonl"):
        graph.run("load", "--data", week, "--mode", "overwrite", "--as", "importer")
    graph.run("branch", "create", "draft")
    graph.run("tag", "create", "v0")
    graph.run("changes", "consume", "--to-dir", "exports")
    graph.run("changes", "consume", "--to-sqlite", "replica.db")
    return graph.folder


def run_examples(examples, prepared, tmp_path):
    options = {"cwd": shutil.copytree(prepared, tmp_path / "market"), "text": True,
               "env": environment(OMNIGRAPH_STORE="graph.omni"), "stdin": subprocess.DEVNULL,
               "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    assert examples
    # A store knows a consumer by its path, which the copy has changed.
    if examples[0].startswith("omnigraph changes forget"):
        examples = ["omnigraph changes consume --to-dir exports", *examples]
    for example in examples:
        # No test opens a browser, or takes a fixed port.
        example = re.sub(r"^omnigraph ui.*", "omnigraph ui --no-open", example)
        with subprocess.Popen(["bash", "-c", "exec " + example], **options) as process:
            if example.startswith(("omnigraph serve", "omnigraph ui")):
                process.stdout.readline()
                process.terminate()
            _, errors = process.communicate(timeout=120)
        assert process.returncode == 0, (example, errors)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_s_examples_run(prepared, tmp_path, command):
    run_examples(examples_of(command), prepared, tmp_path)


def test_the_main_page_s_examples_run(written, prepared, tmp_path):
    section = rendered(written / "omnigraph.1").split("\nEXAMPLES\n")[1].split("\nEXIT STATUS")[0]
    run_examples([" ".join(example.split()) for example in section.split(" $ ")[1:]],
                 prepared, tmp_path)
