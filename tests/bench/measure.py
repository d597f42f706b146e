"""Times whole processes, interleaved, and prints tables."""

import random
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


def run(*argv: object, stdin: str | None = None) -> str:
    command = [str(word) for word in argv]
    done = subprocess.run(command, input=stdin or "", text=True, stdout=subprocess.PIPE, check=True)
    return done.stdout


@dataclass
class Job:
    """One command. Its stdout goes to a file, and `prepare` runs untimed before each run."""

    argv: Sequence[object]
    prepare: Callable[[], object] = lambda: None
    answer: Path | None = None  # where its result is, if not on stdout
    times: list[float] = field(default_factory=list)
    peak_mb: float = 0.0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def once(self, out: Path, wrapper: Sequence[str] = ()) -> float:
        self.prepare()
        with out.open("wb") as stdout:
            command = [*wrapper, *map(str, self.argv)]
            start = time.perf_counter()
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, check=True)
            return time.perf_counter() - start


def shell(script: str, prepare: Callable[[], object] = lambda: None, answer: str = "") -> Job:
    return Job(["sh", "-ec", script], prepare, Path(answer) if answer else None)


def race(
    jobs: dict[str, Job], rounds: int, check: Callable[[str, Path], None] = lambda name, out: None
) -> dict[str, Job]:
    """Runs each job once for its answer and its memory, and then all in turn, `rounds` times."""
    out = Path("answer.out")
    for name, job in jobs.items():
        job.once(out, ["/usr/bin/time", "-f", "%M", "-o", "peak.out"])
        job.peak_mb = int(Path("peak.out").read_text()) * 1024 / 1e6
        check(name, job.answer or out)
    # A job warms or empties the caches for the next one, so no job keeps its place in the order.
    chance = random.Random(0)
    for _ in range(rounds):
        for job in chance.sample(list(jobs.values()), len(jobs)):
            job.times.append(job.once(out))
    return jobs


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def cell(job: Job | None) -> str:
    return f"{duration(job.seconds)}, {job.peak_mb:.0f} MB" if job else ""


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def print_ratios(title: str, ratios: Sequence[tuple[str, float, float]]) -> None:
    """Each is what is compared, the ratio, and the most that it should be."""
    print_table(title, ["", "Measured", "Target"], [
        [what, f"{ratio:.2f}", f"{most}" + ("" if ratio <= most else ", missed")]
        for what, ratio, most in ratios
    ])


def remove(*patterns: str) -> Callable[[], object]:
    """A `prepare` that deletes files, and lets the disk settle before the clock starts."""
    return lambda: run("sh", "-c", f"rm -rf {' '.join(patterns)}; sync")


def copy_store(store: str, copy: str) -> None:
    """Replaces `copy` with the store and the hashes of its last input, and lets the disk settle."""
    run("sh", "-ec", f"rm -rf {copy}*; cp {store} {copy}; "
        f"[ ! -e {store}.hashes ] || cp -r {store}.hashes {copy}.hashes; sync")
