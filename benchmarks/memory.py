"""Recall, a query and one iteration's upkeep, at 10,000 and 100,000 records."""

import itertools
import json
import random
from pathlib import Path

from benchmarks.timing import RALPH_INIT, Row, command, race
from ralph_init.runner.background import MEMORY
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory, words
from ralph_init.runner.project import Project

SMALL, LARGE = 10_000, 100_000
NEEDLE = "Stripe webhooks need the raw request body for verifySignature"
TASK = "Verify the signature of Stripe webhook requests\nTest it, and update the config file."
COMMON = "the to in a for is and use test file with config must request before of run not update"


def fill(root: Path, size: int) -> Project:
    """Half insights, the rest entities and relationships, in words as skewed as real ones."""
    chance = random.Random(size)
    made_up = [
        "".join(chance.choice("bcdfglmnprstv") + chance.choice("aeiou") for _ in range(3))
        for _ in range(20_000)
    ]
    vocabulary = [*COMMON.split(), *made_up]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    when = "2026-01-01T00:00:00.000Z"

    def phrase(length: int, joint: str = " ") -> str:
        return joint.join(chance.choices(vocabulary, cum_weights=weights, k=length))

    insights = [
        {
            "id": f"i{n}",
            "context": phrase(5),
            "learning": phrase(chance.randint(8, 22)) if n else NEEDLE,
            "tags": [phrase(1), phrase(1)],
            "occurrences": chance.randint(1, 40) if n else 1,
            "createdAt": when,
            "lastSeen": when,
        }
        for n in range(size // 2)
    ]
    entities = [
        {
            "id": f"e{n}",
            "type": "function",
            "name": f"{phrase(3, '_')}_{n}",
            "properties": {"file": f"src/{phrase(2, '/')}.py"},
            "createdAt": when,
            "updatedAt": when,
        }
        for n in range(size // 4)
    ]
    relationships = [
        {
            "id": f"r{n}",
            "fromId": f"e{n}",
            "toId": chance.choice(entities)["id"],
            "type": "uses",
            "properties": {},
            "createdAt": when,
        }
        for n in range(size // 4)
    ]
    project = Project(root)
    project.memory_dir.mkdir(parents=True)
    tables = {"entities": entities, "relationships": relationships, "insights": insights}
    for kind, records in tables.items():
        text = json.dumps({"version": "1.0.0", kind: records}, indent=2)
        (project.memory_dir / f"{kind}.json").write_text(text + "\n")
    command("git", "init", "-q", cwd=root)()
    return project


def with_long_log(project: Project) -> Project:
    """2,000 entries that no run has learned from."""
    entries = (
        progress.format_entry(f"US-{n}", "Built it", [], [f"Part {n} needs a warm cache"])
        for n in range(2000)
    )
    progress.write(project.progress_file, "".join(entries))
    return project


def recall_from_disk(project: Project) -> None:
    words.stems.cache_clear()
    words.base.cache_clear()
    if NEEDLE not in Memory(project).context(TASK, budget=MEMORY):
        raise RuntimeError("recall missed the one insight that bears on the task")


def iterate(memory: Memory, number: int) -> None:
    """All that the loop asks of the memory in one iteration that needs no review."""
    path, task = f"part{number}.py", f"Add part {number}"
    (memory.project.root / path).write_text(f"def build_{number}():\n    return {number}\n")
    entry = progress.format_entry(str(number), task, [path], [f"Part {number} needs a warm cache"])
    memory.context(f"{task}\n{TASK}", budget=MEMORY)
    memory.learn(progress.parse(entry), [path], task=task)
    memory.changed_files()


def measure(scratch: Path) -> list[Row]:
    small, large = (fill(scratch / f"memory-{size}", size) for size in (SMALL, LARGE))
    logged = with_long_log(fill(scratch / "memory-logged", SMALL))
    query = (RALPH_INIT, "memory", "query", "stripe webhook test")
    times = race(
        {
            "recall": lambda: recall_from_disk(small),
            "recall, large": lambda: recall_from_disk(large),
            "query": command(*query, cwd=small.root),
            "query, large": command(*query, cwd=large.root),
            "unlearned": command(*query, cwd=logged.root),
        },
        rounds=5,
    )
    rows = []
    for name, what in (("recall", "Recall, read from disk"), ("query", "`memory query`")):
        taken, growth = times[name], times[f"{name}, large"] / times[name]
        rows += [
            Row(f"{what}, {SMALL:,} records", f"{taken:.0f} ms", "under 200 ms", taken < 200),
            # Ten times the records; the rest is room for the processor's caches and for noise.
            Row(f"{what}, {LARGE:,} records", f"{growth:.1f}× that", "about 10×", growth < 12),
        ]
    what, taken = "`memory query` again, beside 2,000 unlearned entries", times["unlearned"]
    rows.append(Row(what, f"{taken:.0f} ms", "under 200 ms", taken < 200))
    memory, numbers = Memory(small), itertools.count()
    upkeep = race({"": lambda: iterate(memory, next(numbers))}, rounds=30)[""]
    what = f"Memory's share of an iteration, {SMALL:,} records"
    return [*rows, Row(what, f"{upkeep:.0f} ms", "under 80 ms", upkeep < 80)]
