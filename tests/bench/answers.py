"""Checks that every tool reports what the workload did."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from workload import Step, Workload

Check = Callable[[str, Path], None]
Image = tuple[tuple[str, object], ...] | None


def image_of(entity: dict[str, dict[str, object]] | None) -> Image:
    """The properties of an export line or of a change's image."""
    return None if entity is None else tuple((entity.get("data") or entity["properties"]).items())


def reported(tool: str, path: Path) -> Counter[tuple[str, Image, Image]]:
    if tool == "git":
        sides: dict[str, dict[str, Image]] = {}
        for sign, line in re.findall(r"(?m)^([+-])(\{.*)", path.read_text()):
            entity = json.loads(line)
            sides.setdefault(entity["id"], {})[sign] = image_of(entity)
        return Counter((id, side.get("-"), side.get("+")) for id, side in sides.items())
    text = path.read_text()
    whole = text.startswith("{\n")
    rows = json.loads(text)["changes"] if whole else map(json.loads, text.splitlines())
    return Counter(
        (row["id"], image_of(row.get("before")), image_of(row.get("after")))
        for row in rows
        if "id" in row
    )


def require(tool: str, right: bool) -> None:
    if not right:
        raise SystemExit(f"{tool} reports something other than the workload")


def same_changes(work: Workload, steps: Iterable[Step]) -> Check:
    def side(entity: int, revision: int | None) -> Image:
        return None if revision is None else image_of(json.loads(work.line(entity, revision)))

    wanted = Counter(
        (work.id(s.entity), side(s.entity, s.before), side(s.entity, s.after)) for s in steps
    )
    return lambda tool, path: require(tool, reported(tool, path) == wanted)


def same_count(count: int) -> Check:
    """For a reload, which prints how many entities it found changed."""
    pattern = rf"(?m)(^|\+0 ~){count}( -0)?$"
    return lambda tool, path: require(
        tool, tool == "copy" or re.search(pattern, path.read_text()) is not None
    )


def same_ids(work: Workload) -> Check:
    """For a snapshot of the first load, in one file or several."""
    wanted = sorted(work.id(entity).encode() for entity in range(work.size))

    def check(tool: str, path: Path) -> None:
        text = b"".join(part.read_bytes() for part in Path().glob(path.name))
        ids = sorted(re.findall(rb'"id":"([^"]+)', text))
        require(tool, tool == "the aged store" or ids == wanted)

    return check
