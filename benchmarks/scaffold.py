"""`new` beside plain `copier copy`, and `update` in a project of ten times the size."""

import json
import subprocess
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.timing import Row, command, race
from ralph_init.scaffold.create import create
from ralph_init.scaffold.source import ROOT

RALPH_INIT = (sys.executable, "-m", "ralph_init")
COPIER = (sys.executable, "-m", "copier")


def measure(scratch: Path) -> list[Row]:
    template = scratch / "template"
    subprocess.run(["git", "clone", "--quiet", ROOT, template], check=True)
    return [_new(scratch, template, 3), _new(scratch, template, 100), _update(scratch)]


def _topics(number: int) -> list[str]:
    return [f"Report {index} lists the overdue invoices of a region" for index in range(number)]


def _new(scratch: Path, template: Path, size: int) -> Row:
    folders = (f"new-{size}-{number}" for number in count())
    ours = (*RALPH_INIT, "new", "--defaults", *(f"--topic={topic}" for topic in _topics(size)))
    plain = (*COPIER, "copy", "-fq", f"--data=topics={json.dumps(_topics(size))}", template)
    times = race(
        {
            "ours": lambda: command(*ours, next(folders), cwd=scratch)(),
            "plain": lambda: command(*plain, next(folders), cwd=scratch)(),
        },
        rounds=5,
    )
    ratio = times["ours"] / times["plain"]
    measured = f"{times['ours']:.0f} ms, {ratio:.2f} times `copier copy`"
    return Row(f"`new` with {size} topics", measured, "1.25 times", ratio <= 1.25)


def _update(scratch: Path) -> Row:
    times = race({str(scale): _updater(scratch / f"update-{scale}", scale) for scale in (1, 10)}, 5)
    ratio = times["10"] / times["1"]
    measured = f"{times['10']:.0f} ms, {ratio:.1f} times a tenth of the size"
    return Row("`update` with 20,000 files and 100 specs", measured, "linear", ratio <= 10)


def _updater(project: Path, scale: int) -> Callable[[], None]:
    """Each call changes an answer, so that there is something to merge and commit."""
    create(project, {"topics": _topics(10 * scale)})
    for index in range(2000 * scale):
        path = project / "src" / str(index // 100) / f"module_{index}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"VALUE = {index}\n")
    with (project / "ralph.toml").open("a") as settings:
        settings.write("push = false\n")
    command("git", "add", "--all", cwd=project)()
    command("git", "config", "gc.auto", "0", cwd=project)()  # It would run beside the timing.
    command("git", "commit", "--message=Grow", cwd=project)()
    checks = (f"--check=make test-{number}" for number in count())
    return lambda: command(*RALPH_INIT, "update", "--defaults", next(checks), cwd=project)()
