"""What the sandbox adds to a command, and what reading a flood of output adds to a call."""

import subprocess
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, command, race
from ralph_init.runner import agents
from ralph_init.runner.project import Project
from ralph_init.runner.system import sandbox

FLOODS = {
    "on one line": "head -c 200000000 /dev/zero",
    "in 2 million lines": f"yes {'x' * 99} | head -n 2000000",
}


def measure(scratch: Path) -> list[Row]:
    root = scratch / "agents"
    subprocess.run(["git", "init", "-q", root], check=True)
    project = Project(root)
    times = race(
        {
            "plain": command("true", cwd=root),
            "confined": lambda: command(*sandbox.confine(project, ["true"]), cwd=root)(),
        }
    )
    added = times["confined"] - times["plain"]
    rows = [Row("Sandbox, for each command", f"{added:.0f} ms more", "under 25 ms", added < 25)]
    for shape, flood in FLOODS.items():
        piped = command("sh", "-c", f"{flood} | wc -l", cwd=root)
        times = race({"ours": partial(_call, project, flood), "pipe": piped}, rounds=3)
        measured = f"{times['ours']:.0f} ms, {times['ours'] / times['pipe']:.1f} times `wc -l`"
        rows.append(Row(f"200 MB of output {shape}", measured, "under 3 s", times["ours"] < 3000))
    return rows


def _call(project: Project, script: str) -> None:
    project.config = project.config._replace(agent="custom", agent_command=script)
    role = project.config.role("build")
    log = project.state_dir / "flood.log"
    agents.call(project, role, "build", "", env={}, timeout=0, budget=None, log=log, show=_ignore)


def _ignore(line: str) -> None:
    pass
