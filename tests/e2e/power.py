"""Power cuts: what a folder holds when all that was not synced is lost.

The fault shim keeps a copy of each file and directory as it is at each sync. A cut builds a new
folder from those copies.
"""

import os
import shutil
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from faults import copy_of, traced
from support import Graph


def listing(folder):
    return [(str(path.stat().st_ino), "d" if path.is_dir() else "f", path.name)
            for path in folder.iterdir()]


class Disk:
    """What is durable of a folder, by inode. At first that is all of it."""

    def __init__(self, folder, store, stack):
        self.folder, self.store = folder, store
        for path in [folder, *folder.rglob("*")]:
            # An open inode's number is not used again.
            stack.callback(os.close, os.open(path, os.O_PATH))
            kept = store / str(path.stat().st_ino)
            if path.is_dir():
                kept.write_text("".join(" ".join(entry) + "\n" for entry in listing(path)))
            else:
                shutil.copyfile(path, kept)

    def read(self, inode):
        kept = self.store / inode
        return kept.read_bytes() if kept.exists() else b""

    def rebuild(self, target, live, inode):
        """With `live`, takes names from that folder, and otherwise from the last sync."""
        target.mkdir()
        synced = [line.split(" ", 2) for line in self.read(inode).decode().splitlines()]
        for inode, kind, name in listing(live) if live else synced:
            if kind == "d":
                self.rebuild(target / name, live and live / name, inode)
            else:
                (target / name).write_bytes(self.read(inode))

    def after_cut(self):
        """Yields both extremes: a file system that has kept no unsynced name, and all of them."""
        for live in (None, self.folder):
            with tempfile.TemporaryDirectory(dir=self.store.parent) as parent:
                self.rebuild(Path(parent) / "cut", live, str(self.folder.stat().st_ino))
                yield Path(parent) / "cut"


@contextmanager
def disk_under(folder):
    with tempfile.TemporaryDirectory(dir=folder.parent) as store, ExitStack() as stack:
        yield Disk(folder, Path(store), stack)


def each_power_cut(graph, *args):
    """Yields (what is left of the graph's folder, whether the command had succeeded).

    The power goes before each sync and rename in turn, and after the command's exit.
    """
    with copy_of(graph) as copy:
        calls = traced(copy, *args)[1]
    moments = [at for at, call in enumerate(calls, 1) if call.startswith(("sync", "rename"))]
    for at in [*moments, 0]:
        with copy_of(graph) as copy, disk_under(copy.folder) as disk:
            traced(copy, *args, at=at, kind="kill", disk=disk.store,
                   code=-signal.SIGKILL if at else 0)
            for folder in disk.after_cut():
                print("cut", f"before call {at}, {calls[at - 1]}" if at else "after the exit")
                yield Graph(folder, schema=None, name=graph.path.name), at == 0
