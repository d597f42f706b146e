"""Stores that hold the workload, and omnigraph's jobs on them."""

import json
from pathlib import Path

from measure import Job, copy_store, remove, run, shell
from workload import SCHEMA, Workload


class Ours:
    """Makes NAME-fresh.omni after the first load, and NAME.omni after every commit."""

    def __init__(self, build: Path, name: str, work: Workload) -> None:
        self.build, self.name, self.work = build, name, work
        self.binary = build / "omnigraph"
        self.fresh, self.aged = f"{name}-fresh.omni", f"{name}.omni"
        self.first, self.third, self.reloaded = (f"{name}-{n}.jsonl" for n in ("1", "3", "r"))
        work.write_dump(Path(self.first))
        work.write_dump(Path(self.third), work.ten + work.large)
        work.write_dump(Path(self.reloaded), work.one_percent)

        run(self.binary, "init", "--schema", "-", self.fresh, stdin=SCHEMA)
        run(*self.loading(self.first, self.fresh))
        copy_store(self.fresh, self.aged)
        self.apply([work.mutation(work.ten)])
        self.ten = self.head()
        run(*self.loading(self.third, self.aged))
        self.large = self.head()
        self.apply([work.mutation(steps) for steps in work.small])
        self.cursor: str = json.loads(run(*self.on("changes", "poll", "--json")))["cursor"]

    def on(self, *args: object) -> list[object]:
        return [self.binary, *args, "--store", self.aged]

    def head(self) -> str:
        return run(*self.on("commit", "list", "-n", 1)).split()[0]

    def apply(self, mutations: list[str]) -> None:
        run(self.build / "apply-commits", self.aged, stdin="\n".join(mutations))

    def loading(self, data: str, store: str) -> list[object]:
        return [self.binary, "load", "--data", data, "--mode", "overwrite", "--store", store]

    def load(self) -> Job:
        Path("schema.pg").write_text(SCHEMA)
        load = " ".join(map(str, self.loading(self.first, "new.omni")))
        init = f"{self.binary} init --schema schema.pg new.omni"
        return shell(f"{init}; {load}", remove("new.omni*"))

    def loading_onto_copy(self, data: str, store: str) -> Job:
        return Job(self.loading(data, "new.omni"), lambda: copy_store(store, "new.omni"))

    def reload(self) -> Job:
        return self.loading_onto_copy(self.reloaded, self.fresh)

    def aged_reload(self) -> Job:
        data = f"{self.name}-a.jsonl"
        self.work.write_dump(Path(data), self.work.all_and_one_percent())
        return self.loading_onto_copy(data, self.aged)

    def diff(self, commit: str, format: str = "jsonl") -> Job:
        return Job(self.on("commit", "changes", commit, "--format", format))

    def replay(self) -> Job:
        start = f"after:{self.large}"
        return Job(self.on("changes", "poll", "--start", start, "--format", "jsonl"))

    def idle_poll(self) -> Job:
        return Job(self.on("changes", "poll", "--cursor", self.cursor, "--format", "jsonl"))

    def baseline(self, store: str) -> Job:
        argv = [self.binary, "changes", "baseline", "--out", "base.jsonl", "--store", store]
        return Job(argv, remove("base.jsonl"), Path("base.jsonl"))
