"""What the loop adds between two agents, and the memory that it needs."""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import Row, command, race
from ralph_init.runner.project import Project
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.repo.versions import Version
from ralph_init.runner.repo.workspace import Workspace
from ralph_init.scaffold.create import create

# It notes when it starts and ends, so its own time is left out. The check is `true`.
AGENT = """\
date +%s%N >>{clock}
cat >/dev/null
echo "VALUE = $RALPH_ITERATION" >src/part_${{RALPH_TASK%% *}}.py
sed -i '0,/\\[ \\]/s//[x]/' IMPLEMENTATION_PLAN.md
printf '## 2027-01-01 10:00 - %s\\n- Built it\\n- **Learnings:**\\n  - %s\\n---\\n' \\
    "$RALPH_ITERATION" "$RALPH_TASK needs step$RALPH_ITERATION" >>progress.txt
{extra}
date +%s%N >>{clock}
"""


def project(folder: Path, tasks: int, files: int = 0, records: int = 0, extra: str = "") -> Path:
    chance = random.Random(tasks)
    words = ["".join(chance.choices("aeioubdfgklmnprst", k=7)) for _ in range(3000)]

    def phrase(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    script = folder.with_suffix(".sh")
    script.write_text(AGENT.format(clock=folder.with_suffix(".clock"), extra=extra))
    answers = {"agent": "custom", "agent_command": f"sh {script}", "checks": ["true"]}
    create(folder, {**answers, "topics": ["The app serves pages"], "sandbox": True})
    [spec] = (folder / "specs").glob("*.md")
    plan = "".join(f"- [ ] {phrase(6)} (specs/{spec.name})\n" for _ in range(tasks))
    (folder / "IMPLEMENTATION_PLAN.md").write_text(plan)
    (folder / "test_app.py").write_text("")  # Without one, each task gets a second opinion.
    for number in range(files):
        path = folder / "src" / f"pkg{number // 50}" / f"module{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"NUMBER = {number}\n")
    if records:
        insights = [{"learning": phrase(12), "context": phrase(3)} for _ in range(records // 2)]
        entities = [{"type": "function", "name": f"{phrase(1)}_{n}"} for n in range(records // 2)]
        export = folder.with_suffix(".json")
        export.write_text(json.dumps({"insights": insights, "entities": entities}))
        command(sys.executable, "-m", "ralph_init", "memory", "import", export, cwd=folder)()
    command("sh", "-c", "git add -A && git -c gc.auto=0 commit -qm Fill && git gc -q", cwd=folder)()
    return folder


def gaps(folder: Path, iterations: int) -> list[float]:
    """Milliseconds from each agent's end to the next one's start."""
    command("./loop.sh", str(iterations), cwd=folder, codes=(3,))()
    clock = [int(line) / 1e6 for line in folder.with_suffix(".clock").read_text().split()]
    return [start - end for end, start in list(pairwise(clock))[1::2]]


def bare_commit(folder: Path) -> float:
    script = "date +%N >src/bare.txt && git add -A && git commit -qm Bare"
    return race({"git": command("sh", "-c", script, cwd=folder)})["git"]


def new_workspace(folder: Path) -> str:
    """From nothing to a workspace that an agent can use, beside git's own way to a clone."""
    repository, clone = Repository(Project(folder)), folder.with_name("clone")
    version = Version.in_checkout(repository, repository.resolve("HEAD"))
    ours, gits = [], []
    for _ in range(5):
        Workspace.open(repository).remove()
        shutil.rmtree(clone, ignore_errors=True)
        started = time.perf_counter()
        workspace = Workspace.open(repository)
        workspace.furnish(version, print)
        workspace.expose(version.commit)
        ours.append((made := time.perf_counter()) - started)
        command("git", "clone", "-q", "--shared", folder, clone, cwd=folder)()
        gits.append(time.perf_counter() - made)
    shutil.rmtree(clone)
    taken = statistics.median(ours)
    return f"{taken * 1000:.0f} ms, {taken / statistics.median(gits):.1f}× `git clone --shared`"


def peak_megabytes(folder: Path, iterations: int = 1) -> float:
    """Measured from a small parent, since a child starts out as large as its parent."""
    probe = (
        "import resource as r, subprocess as s; "
        f"s.run(['./loop.sh', '{iterations}'], stdout=s.DEVNULL); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", probe], cwd=folder)) * 1024 / 1e6


def measure(scratch: Path) -> list[Row]:
    small = project(scratch / "small", tasks=40)
    small_gap, small_bare = statistics.median(gaps(small, 30)), bare_commit(small)
    large = project(scratch / "large", tasks=2000, files=20_000, records=10_000)
    taken = gaps(large, 201)
    large_gap, large_bare = statistics.median(taken), bare_commit(large)
    drift = statistics.median(taken[-30:]) / statistics.median(taken[:30])
    small_workspace, large_workspace = new_workspace(small), new_workspace(large)
    shutil.rmtree(large)
    flood = "head -c 200000000 /dev/zero | tr '\\0' x"
    peak = peak_megabytes(project(scratch / "flood", tasks=2, extra=flood))
    return [
        Row(
            "Between two agents, verified and sandboxed",
            f"{small_gap:.0f} ms, {small_gap / small_bare:.1f}× a bare commit",
            "100 ms, or 5× a bare commit",
            small_gap < max(100, 5 * small_bare),
        ),
        Row(
            "The same with 20,000 files, 2,000 tasks, 10,000 records",
            f"{large_gap:.0f} ms, {large_gap / large_bare:.1f}× a bare commit",
            "500 ms",
            large_gap < 500,
        ),
        Row(
            "The last 30 of 200 iterations, against the first", f"{drift:.2f}×", "flat", drift < 1.2
        ),
        Row("A new workspace", small_workspace, "none", True),
        Row("A new workspace with 20,000 files", large_workspace, "none", True),
        Row("Runner's memory under 200 MB of output", f"{peak:.0f} MB", "50 MB", peak < 50),
    ]
