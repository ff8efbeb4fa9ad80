"""The text that an agent must load before it starts, on real users' task files and logs."""

import os
import shutil
import statistics
import subprocess
from itertools import cycle
from pathlib import Path

from benchmarks.timing import Row
from ralph_init.runner.formats import tasks
from ralph_init.runner.project import Project
from ralph_init.scaffold.create import create

WHAT = "Text to load before a task, against prompt, task file and log"


def measure(scratch: Path) -> list[Row]:
    """RALPH_CORPUS names a folder with `plans/`, `prd/` and `progress/`."""
    if not (named := os.environ.get("RALPH_CORPUS")):
        return [Row(WHAT, "not measured: RALPH_CORPUS is not set", "0.5×", False)]
    corpus = Path(named)
    logs = sorted((corpus / "progress").iterdir())
    spare_logs = cycle(logs)
    ratios = []
    for folder, kind in (("plans", "plan"), ("prd", "prd")):
        root = scratch / kind
        create(root, {"agent": "custom", "agent_command": "true", "tasks": kind})
        project = Project(root)
        for source in sorted((corpus / folder).iterdir()):
            # The project's own log where the corpus has it, else the others' in turn.
            log = next((log for log in logs if log.stem == source.stem), None) or next(spare_logs)
            shutil.copyfile(source, project.task_file)
            shutil.copyfile(log, project.progress_file)
            if tasks.load(project).ready():
                ours = subprocess.check_output(["./loop.sh", "--dry-run"], cwd=root)
                whole = (root / "PROMPT_build.md", root / "AGENTS.md", source, log)
                ratios.append(len(ours) / sum(path.stat().st_size for path in whole))
    median = statistics.median(ratios)
    measured = (
        f"{median:.2f}× at the median of {len(ratios)}, {min(ratios):.2f} to {max(ratios):.2f}"
    )
    return [Row(WHAT, measured, "0.5×", median <= 0.5)]
