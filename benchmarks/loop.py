"""The time that the loop itself takes, in short runs and long ones, and the memory it needs."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import Row, command, race
from ralph_init.runner.formats.proofs import Proof
from ralph_init.runner.judge.proving import put_to_the_test
from ralph_init.runner.project import Project
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.repo.versions import Version
from ralph_init.runner.repo.workspace import Workspace
from ralph_init.scaffold.create import create

# It notes when it starts and ends, so its own time is left out. The check is `true`.
AGENT = """\
date +%s%N >>{clock}
cat >/dev/null
ID=${{RALPH_TASK%% *}}
echo "VALUE = $RALPH_ITERATION" >src/part_$ID.py
sed -i "s/ ] $ID /x] $ID /" IMPLEMENTATION_PLAN.md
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
    plan = "".join(f"- [ ] T{n} [P] {phrase(6)} (specs/{spec.name})\n" for n in range(tasks))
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


def large_project(folder: Path) -> Path:
    return project(folder, tasks=2000, files=20_000, records=10_000)


def clock(folder: Path, *arguments: str) -> list[float]:
    """Runs the loop. Returns the milliseconds until each agent's start and end."""
    folder.with_suffix(".clock").unlink(missing_ok=True)
    started = time.time_ns()
    command("./loop.sh", *arguments, cwd=folder, codes=(3,))()
    return [(int(at) - started) / 1e6 for at in folder.with_suffix(".clock").read_text().split()]


def gap(folder: Path) -> float:
    """Milliseconds from one agent's end to the next one's start."""
    return statistics.median(
        start - end for end, start in list(pairwise(clock(folder, "31")))[1::2]
    )


def first_agent(folder: Path) -> float:
    """For a project whose workspace is warm."""
    return statistics.median(clock(folder, "1")[0] for _ in range(7))


def landing(folder: Path) -> float:
    """The agents take no time, so tasks start as fast as others can land."""
    times = sorted(clock(folder, "40", "--jobs", "4"))
    return (times[-1] - times[0]) / 36  # The first four wait for no landing.


def cpu_time(folder: Path, iterations: int) -> float:
    """Milliseconds for each iteration, in the loop and all that it starts."""
    before = os.times()
    clock(folder, str(iterations))
    return (sum(os.times()[2:4]) - sum(before[2:4])) * 1000 / iterations


def proof(folder: Path) -> float:
    """Milliseconds for one, without the three runs of its command."""
    repository = Repository(Project(folder))
    version = Version.in_checkout(repository, repository.resolve("HEAD"))
    (workspace := Workspace.open(repository)).furnish(version, print)
    name = "src/part_T0.py"
    one = Proof("proven", run=f"grep -q VALUE {name}", file=name, old="VALUE", new="OTHER")

    def prove() -> None:
        if refusal := put_to_the_test(workspace, version, {1: one})[1].refusal:
            raise RuntimeError(refusal)

    taken = race({"proof": prove, "command": command("sh", "-c", one.run, cwd=folder)}, 30)
    return taken["proof"] - 3 * taken["command"]


def long_run(scratch: Path) -> list[Row]:
    """The first and the last hundred are timed one after the other, in two equal projects."""
    young, old = (project(scratch / name, tasks=1010) for name in ("young", "old"))
    clock(old, "900")
    first, last = cpu_time(young, 100), cpu_time(old, 100)
    loose = list((old / ".git/objects").glob("??/*"))
    size = sum(path.stat().st_size for path in loose) / 1e6
    is_packed = sum(path.parent.name == "17" for path in loose) <= 27  # How `git gc --auto` counts.
    start = first_agent(old)
    return [
        Row(
            "CPU time of iterations 901 to 1,000, against the first 100",
            f"{last:.0f} ms against {first:.0f} ms each: {last / first:.2f}×",
            "flat",
            last < 1.2 * first,
        ),
        Row(
            "Loose objects after 1,000 iterations",
            f"{len(loose):,}, {size:.0f} MB",
            "too few for `git gc --auto`",
            is_packed,
        ),
        Row(
            "`./loop.sh` to its first agent, after 1,000", f"{start:.0f} ms", "500 ms", start < 500
        ),
    ]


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
    small = project(scratch / "small", tasks=80)
    small_gap, small_bare = gap(small), bare_commit(small)
    start, own, landed = first_agent(small), proof(small), landing(small)
    large = large_project(scratch / "large")
    large_gap, large_bare = gap(large), bare_commit(large)
    small_workspace, large_workspace = new_workspace(small), new_workspace(large)
    shutil.rmtree(large)
    flood = "head -c 200000000 /dev/zero | tr '\\0' x"
    peak = peak_megabytes(project(scratch / "flood", tasks=2, extra=flood))
    return [
        Row(
            "Between two agents, verified and sandboxed",
            f"{small_gap:.0f} ms, {small_gap / small_bare:.1f}× a bare commit",
            "100 ms",
            small_gap < 100,
        ),
        Row(
            "The same with 20,000 files, 2,000 tasks, 10,000 records",
            f"{large_gap:.0f} ms, {large_gap / large_bare:.1f}× a bare commit",
            "500 ms",
            large_gap < 500,
        ),
        Row("From one landing to the next, with 4 jobs", f"{landed:.0f} ms", "none", True),
        Row("`./loop.sh` to its first agent", f"{start:.0f} ms", "500 ms", start < 500),
        Row("The loop's own time for a proof", f"{own:.0f} ms", "50 ms", own < 50),
        *long_run(scratch),
        Row("A new workspace", small_workspace, "none", True),
        Row("A new workspace with 20,000 files", large_workspace, "none", True),
        Row("Runner's memory under 200 MB of output", f"{peak:.0f} MB", "50 MB", peak < 50),
    ]
