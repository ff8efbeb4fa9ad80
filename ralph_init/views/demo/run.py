"""Sets the example up, runs its own loop.sh, and writes the report."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.repo.git import Git
from ralph_init.scaffold.create import create
from ralph_init.views import report, report_html
from ralph_init.views.overview import Overview

AGENT = "scripted_agent.py"
CRITERIA = {
    "Tip calculation adds a percentage to the bill": ["15% on 1999 cents gives 2299 cents"],
    "Bill splitting shares the total among diners": [
        "1000 cents among 3 diners gives 334, 333, 333",
        "Splitting among 0 diners raises ValueError",
    ],
}
_NAME, _ADDRESS = "Scripted demo", "demo@example.invalid"


def choose_folder(given: Path | None) -> Path:
    folder = (given or Path(tempfile.mkdtemp(prefix="ralph-demo-"), "bill-splitter")).resolve()
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty. Name a new folder, or none for a temporary one.")
    return folder


def set_up(folder: Path) -> None:
    _isolate_git()
    folder.mkdir(parents=True, exist_ok=True)
    git = Git(folder)
    git("init", "--initial-branch=main")  # Its own, even inside another repository.
    git("config", "user.name", _NAME)
    git("config", "user.email", _ADDRESS)
    git("config", "core.excludesFile", os.devnull)
    (folder / AGENT).write_text(Path(__file__).with_name(AGENT).read_text())
    git("add", AGENT)
    git("commit", "--message", "Add the scripted agent")
    answers = {
        "project_name": "Bill splitter",
        "stack": "python",
        "checks": ["python3 -B -m unittest"],
        "agent": "custom",
        "agent_command": f"python3 {AGENT}",
        "topics": list(CRITERIA),
        "criteria": CRITERIA,
        "sandbox": False,  # Nothing runs but the script and its tests.
    }
    create(folder, answers)


def _isolate_git() -> None:
    """The user's signing keys, hooks and ignore patterns are not meant for the example."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        if name != "GIT_EXEC_PATH":
            del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")


def run_loop(folder: Path) -> int:
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)))
    environment = os.environ | {"RALPH_PYTHON": sys.executable, "PATH": path}
    with subprocess.Popen(["sh", "loop.sh"], cwd=folder, env=environment) as loop:
        # The loop decides how to stop, and says so.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: loop.send_signal(received))
    return loop.returncode


def write_report(folder: Path) -> Path:
    project = Project(folder)
    path = report.default_path(project)
    content = report.Report(Overview(project, whole_history=True))
    content.notices.append("The agent in this demo was scripted. No model was called.")
    report.save(project, path, report_html.render(content).encode())
    return path
