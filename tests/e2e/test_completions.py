"""The scripts in completions/, each in its real shell."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from help_text import commands, flags_of
from support import ROOT, Graph, environment

SCRIPTS = ROOT / "completions"


class Terminal:
    """An interactive shell on a pty. Its set-up makes ^T print the line between << and >>."""

    def __init__(self, folder, env):
        self.keyboard, terminal = pty.openpty()
        self.process = subprocess.Popen(self.COMMAND, stdin=terminal, stdout=terminal, cwd=folder,
                                        stderr=terminal, env=env, start_new_session=True)
        os.close(terminal)
        (folder.parent / "setup").write_text(self.SETUP + "\nprintf '<%s>' '<ready>'\n")
        self.type(f"source {folder.parent / 'setup'}\n")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def type(self, keys):
        """Returns what the shell printed up to the next >>."""
        os.write(self.keyboard, keys.encode())
        screen = b""
        while b">>" not in screen:
            assert select.select([self.keyboard], [], [], 60)[0], screen
            screen += os.read(self.keyboard, 1 << 16)
        return screen.decode()

    def complete(self, line):
        """The line after one Tab."""
        return re.search("<<(.*)>>", self.type(f"\x15{line}\t\x14"))[1]

    def offers(self, line):
        """The words in the list of choices."""
        screen = self.type(f"\x15{line}{self.LIST}\x14").split("<<")[0]
        return set(re.sub(r"\0|\x1b\[[\d;?]*[A-Za-z]", " ", screen.partition("\n")[2]).split())


class Bash(Terminal):
    COMMAND = ["bash", "--norc", "--noprofile", "-i"]
    LIST = "\x1b?"
    SETUP = rf"""
        PS1='$ '
        source '{SCRIPTS}/omnigraph.bash'
        bind 'set page-completions off'
        bind 'set completion-query-items 0'
        bind -x '"\C-t": printf "<<%s>>\n" "$READLINE_LINE"'
    """


class Zsh(Terminal):
    COMMAND = ["zsh", "-f", "-i"]
    LIST = "\x04"
    SETUP = rf"""
        PS1='$ ' LISTMAX=1000 LINES=200 COLUMNS=200
        fpath=('{SCRIPTS}' $fpath)
        autoload -U compinit && compinit -u -D
        show() {{ print -r -- "<<$BUFFER>>" }}
        zle -N show
        bindkey -e
        bindkey '^T' show
    """


class Fish:
    def __init__(self, folder, env):
        self.options = {"cwd": folder, "env": env, "text": True, "capture_output": True}

    def close(self):
        pass

    def offers(self, line):
        script = "source $argv[1]; complete --do-complete $argv[2]"
        done = subprocess.run(["fish", "--no-config", "-c", script, SCRIPTS / "omnigraph.fish",
                               line], check=True, **self.options)
        assert done.stderr == ""
        return {answer.split("\t")[0] for answer in done.stdout.splitlines()}

    def complete(self, line):
        """The line as fish would leave it, which adds no space after a / or a colon."""
        offers = self.offers(line)
        if len(offers) != 1:
            return line
        word = offers.pop().replace(" ", "\\ ")
        return f"{line.rpartition(' ')[0]} {word}{'' if word[-1] in '/:' else ' '}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    graph = Graph(tmp_path_factory.mktemp("home") / "work")
    for branch in ("draft", "fix/prices"):
        graph.run("branch", "create", branch)
    other = Graph(graph.folder, "node Boat { name: String @key }", "old harbour.omni")
    other.run("branch", "create", "tide")
    shutil.copy(other.path, graph.folder.parent / "harbour.omni")
    for name in ("week-1.jsonl", "march prices.jsonl"):
        (graph.folder / name).touch()
    (graph.folder / "exports").mkdir()
    return graph.folder


@pytest.fixture(scope="module", params=[Bash, Zsh, Fish])
def shell(request, folder):
    started = request.param(folder, environment(
        OMNIGRAPH_STORE=folder / "graph.omni", HOME=folder.parent, TERM="vt100",
        INPUTRC=os.devnull, XDG_CONFIG_HOME=folder.parent, XDG_DATA_HOME=folder.parent))
    yield started
    started.close()


@pytest.mark.parametrize("typed, added", [
    ("chan", "ges "),
    ("changes  po", "ll "),
    ("--json changes --store graph.omni base", "line "),
    ("changes poll --max-c", "ommits "),
    ("changes poll --op up", "date "),
    ("changes poll --op=up", "date "),
    ("changes poll --kind=node --format deb", "ezium "),
    ("changes poll --start af", "ter:"),
    ("changes poll --start=af", "ter:"),
    ("changes poll --start after:dr", "aft "),
    ("changes poll --start=after:dr", "aft "),
    ("changes poll --start after:HEAD~1 --ty", "pe "),
    ("changes poll --branch fi", "x/prices "),
    ("changes poll --branch=dr", "aft "),
    ("changes poll --type Su", "pplies "),
    ("commit changes HE", "AD "),
    ("branch merge dr", "aft "),
    ("history Sh", "op "),
    ("export --store 'old harbour.omni' --type B", "oat "),
    ("export --store=old\\ harbour.omni --branch t", "ide "),
    ("export --store ~/harbour.omni --type B", "oat "),
    ("mutate -e 'delete Shop where name = \"a b\"' --branch d", "raft "),
    ("load --data we", "ek-1.jsonl "),
    ("load --data=we", "ek-1.jsonl "),
    ("load --data mar", "ch\\ prices.jsonl "),
    ("changes consume --to-dir ex", "ports/"),
    ("changes status exports we", "ek-1.jsonl "),
    ("changes poll --cursor we", ""),
    ("changes poll --branch we", ""),
    ("export --store missing.omni --type S", ""),
])
def test_tab_completes(shell, typed, added):
    assert shell.complete(f"omnigraph {typed}") == f"omnigraph {typed}{added}"


def test_choices_and_names_are_listed(shell):
    assert shell.offers("omnigraph load --mode ") >= {"append", "merge", "overwrite"}
    branches = shell.offers("omnigraph export --branch ")
    assert branches >= {"main", "draft", "fix/prices"} and "week-1.jsonl" not in branches


def test_every_command_and_flag_in_help_is_offered(shell):
    groups = {}
    for command in commands():
        assert shell.offers(f"omnigraph {command} -") >= flags_of(command), command
        group, _, name = command.partition(" ")
        groups.setdefault(group, set()).update(name.split())
    assert shell.offers("omnigraph ") >= set(groups)
    for group, names in groups.items():
        assert not names or shell.offers(f"omnigraph {group} ") >= names


def test_completing_creates_no_store(shell, folder):
    shell.complete("omnigraph init --schema schema.pg new.omni --")
    shell.complete("omnigraph export --store new.omni --branch ")
    assert not (folder / "new.omni").exists()
