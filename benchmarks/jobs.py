"""A whole run with several jobs, beside ralphy's."""

import json
import os
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks.loop import peak_megabytes
from benchmarks.timing import Row, command
from ralph_init.scaffold.create import create

_ROUNDS = 3
# A task's title is "T<number> takes <seconds>".
_AGENT = """\
cat >/dev/null
set -- $RALPH_TASK
sleep $3
{extra}
echo built >$1.txt
sed -i "s/ ] $1 /x] $1 /" IMPLEMENTATION_PLAN.md
"""
# It stands in for `claude`, so it gets the prompt as an argument or on standard input.
_RALPHYS_AGENT = """\
#!/bin/sh
set -- $({ echo "$@"; cat; } | grep -o 'T[0-9]* takes [0-9.]*' | head -1)
sleep $3
echo built >$1.txt && git add $1.txt && git commit -qm $1
echo '{"type": "result", "result": "Done", "usage": {"input_tokens": 1, "output_tokens": 1}}'
"""


def project(
    folder: Path,
    lengths: Sequence[float],
    jobs: int,
    needs: Mapping[int, Sequence[int]] | None = None,
    check: str = "true",
    extra: str = "",
) -> Path:
    script = folder.with_suffix(".sh")
    script.write_text(_AGENT.format(extra=extra))
    agent = {"agent": "custom", "agent_command": f"sh {script}"}
    create(folder, {**agent, "checks": [check], "minimal": True, "jobs": jobs})
    lines = [
        f"- [ ] T{number} takes {length} (specs/{number}.md)\n"
        + "".join(f"  After: T{need}\n" for need in (needs or {}).get(number, ()))
        for number, length in enumerate(lengths)
    ]
    (folder / "IMPLEMENTATION_PLAN.md").write_text("".join(lines))
    command("sh", "-c", "git add -A && git commit -qm Plan && ./loop.sh -h", cwd=folder)()
    return folder


def ralphy(folder: Path, lengths: Sequence[float]) -> Callable[[], None]:
    """Without a network, and with a home and a `claude` of its own."""
    home = folder.with_suffix(".home")
    for path in (folder, home):
        path.mkdir()
    (home / "claude").write_text(_RALPHYS_AGENT)
    (home / "claude").chmod(0o755)
    tasks = [
        {"title": f"T{number} takes {length}", "completed": False, "parallel_group": 1}
        for number, length in enumerate(lengths)
    ]
    (folder / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
    command("sh", "-c", "git init -q && git add -A && git commit -qm Plan", cwd=folder)()
    kept = (f"{name}={value}" for name, value in os.environ.items() if name.startswith("GIT_"))
    alone = ["unshare", "-rn", "env", "-i", f"HOME={home}", f"PATH={home}:{os.environ['PATH']}"]
    options = ["--yaml", "tasks.yaml", "--parallel", "--max-parallel", "4"]
    return command(*alone, *kept, "ralphy", *options, cwd=folder)


def seconds(run: Callable[[], None], folder: Path, tasks: int) -> float:
    started = time.perf_counter()
    run()
    taken = time.perf_counter() - started
    if (built := len(list(folder.glob("T*.txt")))) != tasks:
        raise RuntimeError(f"{folder.name} built {built} of {tasks} tasks")
    return taken


def beside_ralphy(folder: Path, lengths: Sequence[float]) -> tuple[float, float]:
    folder.mkdir()
    ours, theirs = [], []
    for number in range(_ROUNDS):
        own, other = project(folder / f"ours{number}", lengths, 4), folder / f"ralphy{number}"
        ours.append(seconds(command("./loop.sh", cwd=own), own, len(lengths)))
        theirs.append(seconds(ralphy(other, lengths), other, len(lengths)))
    return statistics.median(ours), statistics.median(theirs)


def against_the_bound(folder: Path) -> tuple[float, float]:
    chance = random.Random(200)
    lengths = [round(chance.uniform(1, 7), 1) for _ in range(200)]
    needs = {n: chance.sample(range(n), min(n, chance.randint(0, 2))) for n in range(200)}
    chains: list[float] = []
    for number, length in enumerate(lengths):
        chains.append(length + max((chains[need] for need in needs[number]), default=0))
    project(folder, lengths, 8, needs, check=f"sleep {statistics.mean(lengths) / 20:.3f}")
    taken = seconds(command("./loop.sh", "0", cwd=folder), folder, len(lengths))
    return taken, max(*chains, sum(lengths) / 8)


def measure(scratch: Path) -> list[Row]:
    rows = []
    for name, lengths, what, target, wanted in (
        ("uneven", [6, 1, 1, 1] * 3, "tasks of 6, 1, 1 and 1 s, three times", "2 times", 2),
        ("even", [2] * 12, "12 tasks of 2 s", "as fast", 1),
    ):
        ours, theirs = beside_ralphy(scratch / name, lengths)
        measured = f"{ours:.1f} s against {theirs:.1f} s: {theirs / ours:.2f} times as fast"
        rows.append(
            Row(f"4 jobs against ralphy, {what}", measured, target, theirs >= wanted * ours)
        )
    taken, bound = against_the_bound(scratch / "many")
    flood = "head -c 200000000 /dev/zero | tr '\\0' x"
    peak = peak_megabytes(project(scratch / "flood", [1] * 8, 8, extra=flood), 8)
    return [
        *rows,
        Row(
            "8 jobs, 200 tasks of 1 to 7 s with dependencies",
            f"{taken:.0f} s, {taken / bound:.2f}× the least possible",
            "1.25×",
            taken <= 1.25 * bound,
        ),
        Row("Runner's memory with 8 jobs flooding output", f"{peak:.0f} MB", "80 MB", peak < 80),
    ]
