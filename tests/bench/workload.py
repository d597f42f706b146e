"""The benchmark's graph and its history, as pure functions of a size."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

SCHEMA = """\
node Account {
  number: String @key
  name: String
  city: String
  balance: F64
  visits: I32
  active: Bool
  joined: Date
  note: String?
}
edge Pays: Account -> Account { amount: F64  at: DateTime  memo: String }
"""
CITIES = ["Oslo", "Lisbon", "Nairobi", "Osaka", "Quito", "Tallinn", "Perth", "Montevideo"]
WORDS = ["invoice", "refund", "deposit", "rent", "freight", "licence", "repair", "supplies"]


@dataclass(frozen=True)
class Step:
    """One entity going from one revision to another; None means absent."""

    entity: int
    before: int | None
    after: int | None

    @property
    def op(self) -> str:
        return "insert" if self.before is None else "delete" if self.after is None else "update"


class Workload:
    """Entities are numbers: 60% nodes, then 40% edges, then the nodes that get inserted.

    Commit 1 loads them, commit 2 updates ten, commit 3 changes a tenth (100,000 at most), and
    each later one updates five nodes anywhere.
    """

    def __init__(self, size: int, small_commits: int) -> None:
        self.size = size
        self.nodes = size * 6 // 10
        self.revisions: dict[int, int | None] = {}
        chance = random.Random(size)
        nodes, edges = range(self.nodes), range(self.nodes, size)
        fifth = min(size // 10, 100_000) // 5
        self.ten = self.update(chance.sample(nodes, 10))
        deleted, updated = self.split(chance.sample(edges, 2 * fifth))
        self.large = self.update(chance.sample(nodes, 2 * fifth) + updated)
        self.large += [Step(entity, 0, None) for entity in deleted]
        self.large += [Step(entity, None, 0) for entity in range(size, size + fifth)]
        self.revisions.update({step.entity: step.after for step in self.large})
        self.small = [self.update(chance.sample(nodes, 5)) for _ in range(small_commits)]
        self.one_percent = [Step(e, 0, 1) for e in chance.sample(range(size), size // 100)]

    def all_and_one_percent(self) -> list[Step]:
        """From the first load to the last commit, and then on by another hundredth."""
        alive = [one for one in range(self.size) if self.revisions.get(one, 0) is not None]
        revisions = dict(self.revisions)
        for entity in random.Random(0).sample(alive, self.size // 100):
            revisions[entity] = (revisions.get(entity) or 0) + 1
        return [Step(entity, 0, revision) for entity, revision in revisions.items()]

    @staticmethod
    def split(items: list[int]) -> tuple[list[int], list[int]]:
        return items[::2], items[1::2]

    def update(self, entities: list[int]) -> list[Step]:
        old = {entity: self.revisions.get(entity) or 0 for entity in entities}
        self.revisions.update({entity: revision + 1 for entity, revision in old.items()})
        return [Step(entity, revision, revision + 1) for entity, revision in old.items()]

    def is_edge(self, entity: int) -> bool:
        return self.nodes <= entity < self.size

    def id(self, entity: int) -> str:
        return f"pay-{entity:08d}" if self.is_edge(entity) else f"acct-{entity:08d}"

    def line(self, entity: int, revision: int) -> str:
        """The entity as `export` prints it."""
        mix = (entity + 1) * 0x9E3779B97F4A7C15 >> 20
        id = self.id(entity)
        day = f"20{10 + mix % 16}-{1 + mix % 12:02d}-{1 + mix % 28:02d}"
        if self.is_edge(entity):
            return (
                f'{{"edge":"Pays","id":"{id}","from":"acct-{mix % self.nodes:08d}",'
                f'"to":"acct-{(mix >> 17) % self.nodes:08d}","data":{{'
                f'"amount":{(mix % 99991 + revision * 100) / 100},'
                f'"at":"{day}T{mix % 23:02d}:{mix % 59:02d}:{mix % 53:02d}Z",'
                f'"memo":"{WORDS[mix % 8]} {mix % 9999991} for {WORDS[mix % 7]}"}}}}'
            )
        note = f'"{WORDS[mix % 7]} due"' if mix % 3 else "null"
        return (
            f'{{"type":"Account","id":"{id}","data":{{"active":{"true" if mix % 5 else "false"},'
            f'"balance":{mix % 9999991 / 100},"city":"{CITIES[mix % 8]}","joined":"{day}",'
            f'"name":"Holder {mix % 999983}","note":{note},"number":"{id}",'
            f'"visits":{self.visits(entity, revision)}}}}}'
        )

    @staticmethod
    def visits(entity: int, revision: int) -> int:
        return entity % 977 + revision

    def write_dump(self, path: Path, steps: Iterable[Step] = ()) -> None:
        """Writes the whole graph after `steps`, shuffled."""
        changed = {step.entity: step.after for step in steps}
        order = [*range(self.size), *(entity for entity in changed if entity >= self.size)]
        random.Random(len(changed)).shuffle(order)
        with path.open("w") as out:
            for entity in order:
                if (revision := changed.get(entity, 0)) is not None:
                    out.write(self.line(entity, revision) + "\n")

    def mutation(self, steps: list[Step]) -> str:
        return " ".join(
            f"update Account set {{ visits: {self.visits(step.entity, step.after or 0)} }} "
            f'where number = "{self.id(step.entity)}"'
            for step in steps
        )

    def later_steps(self) -> Iterator[tuple[int, Step]]:
        """Every change after the first load, with the number of its commit."""
        for number, steps in enumerate([self.ten, self.large, *self.small], start=2):
            yield from ((number, step) for step in steps)
