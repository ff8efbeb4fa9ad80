"""Task files, the progress log and archives, at the usual size and at ten times that."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, command, race
from ralph_init.runner.formats import progress, tasks

USUAL = 200  # Tasks in a task file, and entries in a log.
USUAL_ARCHIVES = 20
LINEAR = 12  # Ten times the input may take this many times as long: the rest is noise.


def plan(size: int, done: int) -> str:
    return "".join(
        f"- [{'x' if n < done else ' '}] **T-{n}**: Add a report on item {n} (specs/s{n % 9}.md)\n"
        f"  - Why: readers need figure {n}\n  - [x] Write the query\n"
        for n in range(size)
    )


def prd(size: int, done: int) -> str:
    stories = [
        {
            "id": f"US-{n}",
            "title": f"Add the report on topic {n}",
            "description": "As a reader, I want the figures, so that I can compare them.",
            "acceptanceCriteria": ["The report opens", "Tests pass"],
            "priority": n,
            "passes": n < done,
        }
        for n in range(size)
    ]
    return json.dumps({"branchName": "ralph/reports", "userStories": stories}, indent=2)


def entry(number: int) -> str:
    learnings = [f"Report {number} needs an index", "Totals are integer cents"]
    return progress.format_entry(f"US-{number}", "Added it", [f"src/r{number}.py"], learnings)


def log(size: int) -> str:
    return progress.fresh_log(["Use cents"]) + "".join(map(entry, range(size)))


def task_round(make: Callable[[int, int], str], name: str, size: int) -> Callable[[], object]:
    """What an iteration does with the task file, without the help of the cache of parsed files."""
    before, after = make(size, 5), make(size, 6)

    def run() -> object:
        tasks.model.parsed.cache_clear()
        earlier = tasks.parse(before, name)
        return earlier.ready(), tasks.parse(after, name).follow(earlier)

    return run


def log_round(size: int) -> Callable[[], object]:
    before = log(size)
    after = before + entry(size)

    def run() -> object:
        brief = progress.parse(before)
        return brief.patterns, brief.recent(3), progress.reconciled(before, after).added.entries

    return run


def archive_command(scratch: Path, words: str, scale: int) -> Callable[[], object]:
    root = scratch / f"archives-{scale}"
    for number in range(0 if root.exists() else USUAL_ARCHIVES * scale):
        folder = root / "archive" / f"2024-03-15-feature-{number}"
        folder.mkdir(parents=True)
        (folder / "prd.json").write_text(prd(20, 20))
        (folder / "progress.txt").write_text(log(20))
    (root / "prd.json").write_text(prd(20, 0))
    return command(sys.executable, "-m", "ralph_init", "archive", *words.split(), cwd=root)


def measure(scratch: Path) -> list[Row]:
    jobs: dict[str, Callable[[int], Callable[[], object]]] = {
        f"Read a plan twice and follow its {USUAL} tasks": lambda scale: task_round(
            plan, "plan.md", USUAL * scale
        ),
        f"The same for a prd.json of {USUAL} stories": lambda scale: task_round(
            prd, "prd.json", USUAL * scale
        ),
        f"Brief from a log of {USUAL} entries, and guard it": lambda scale: log_round(
            USUAL * scale
        ),
    }
    for words in ("list", "search needs an index", "export -o out.tar.gz"):
        what = f"`archive {words.split()[0]}` over {USUAL_ARCHIVES} archives"
        jobs[what] = partial(archive_command, scratch, words)
    rows = []
    for what, job in jobs.items():
        usual, large = race({"usual": job(1), "large": job(10)}, rounds=5).values()
        measured = f"{usual:.1f} ms; {large:.1f} ms at ten times the size ({large / usual:.1f}×)"
        rows.append(Row(what, measured, f"at most {LINEAR}×", large / usual <= LINEAR))
    return rows
