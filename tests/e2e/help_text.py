"""The program's commands, flags and examples, as --help shows them."""

import functools
import re

from support import run


@functools.cache
def help_of(command=""):
    return run(*command.split(), "--help").stdout


def main_commands():
    section = help_of().split("Main commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", section, re.MULTILINE)


def commands():
    """Every command that does something, such as `changes poll`, in the order of --help."""
    lines = re.findall(r"^  ([a-z]+)(?: ([a-z|-]+))?\s\s+[A-Z]", help_of(), re.MULTILINE)
    return list(dict.fromkeys(f"{first} {second}".strip() for first, rest in lines
                              for second in rest.split("|")))


def flags_of(command):
    labels = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)", help_of(command), re.MULTILINE)
    return {flag for label in labels for flag in label.split(", ")}


def examples_of(command):
    return re.findall(r"^ +\$ (omnigraph .*)", help_of(command), re.MULTILINE)
