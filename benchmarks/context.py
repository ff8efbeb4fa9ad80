"""The text that an agent must load before it starts, on real users' task files and logs."""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from ralph_init.runner.formats import tasks
from tests.support import ROOT, git

from .timing import Row

WHAT = "Text to load before a task, against prompt, task file and log"
FIRST_RELEASE = "76a10c7"
_KINDS = (("plans", "plan", "IMPLEMENTATION_PLAN.md"), ("prd", "prd", "prd.json"))


def measure(scratch: Path) -> list[Row]:
    """RALPH_CORPUS names a folder with `plans/`, `prd/` and `progress/`."""
    if not (named := os.environ.get("RALPH_CORPUS")):
        return [Row(WHAT, "not measured: RALPH_CORPUS is not set", "0.5×", False)]
    git(scratch, "clone", "-q", ROOT, "first")
    git(scratch / "first", "reset", "-q", "--hard", FIRST_RELEASE)
    sizes = list(_sizes(ROOT, scratch / "now", Path(named)))
    ratios = [prompt / whole for prompt, whole in sizes]
    median = statistics.median(ratios)
    spread = f"{median:.2f}× at the median of {len(ratios)}, {min(ratios):.2f} to {max(ratios):.2f}"
    now, before = (
        statistics.median(prompt for prompt, _ in each)
        for each in (sizes, _sizes(scratch / "first", scratch / "before", Path(named)))
    )
    against = f"{now:,.0f} bytes against {before:,.0f}"
    return [
        Row(WHAT, spread, "0.5×", median <= 0.5),
        Row("The median build prompt, against version 0.1", against, "no larger", now <= before),
    ]


def _sizes(source: Path, scratch: Path, corpus: Path) -> Iterator[tuple[int, int]]:
    """For each task file with a task ready: the prompt, and all that a plain loop would load."""
    logs = sorted((corpus / "progress").iterdir())
    spare_logs = cycle(logs)
    for folder, kind, name in _KINDS:
        root = scratch / kind
        answers = ["--topic=The app works", "--agent-command=true", f"--tasks={kind}"]
        new = [sys.executable, "-m", "ralph_init", "new", str(root), "--defaults", *answers]
        subprocess.run(new, cwd=source, check=True, capture_output=True)
        for task_file in sorted((corpus / folder).iterdir()):
            # The project's own log where the corpus has it, else the others' in turn.
            log = next((log for log in logs if log.stem == task_file.stem), None) or next(
                spare_logs
            )
            shutil.copyfile(task_file, root / name)
            shutil.copyfile(log, root / "progress.txt")
            if tasks.parse(task_file.read_text(), name).ready():
                prompt = subprocess.check_output(["./loop.sh", "--dry-run"], cwd=root)
                whole = (root / "PROMPT_build.md", root / "AGENTS.md", task_file, log)
                yield len(prompt), sum(path.stat().st_size for path in whole)
