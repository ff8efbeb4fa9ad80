"""Start-up and `status` against `specify --help`, and `report` at ten times the usual size."""

import shutil
from pathlib import Path

from tests.support import write
from tests.views import histories
from tests.views.histories import Recorder, check, counts

from .timing import RALPH_INIT, Row, command, race

USUAL = 200  # Tasks. Every fourth takes two attempts, and a run finishes 40.
_OUTPUT = "tests/test_invoices.py::test_line_items PASSED\n" * 40


def make_project(root: Path, size: int, earlier: int = 0) -> Path:
    """`size` tasks, all but five done, after `earlier` tasks that only the history knows."""
    done = size - 5
    plan = "".join(
        f"- [{'x' if n < done else ' '}] Build part {n} (specs/part-{n // 10}.md)\n  With a test.\n"
        for n in range(size)
    )
    histories.project(root, plan)
    write(root, {f"specs/part-{n}.md": f"# Part {n}\n" * 50 for n in range(size // 10)})
    entry = (
        "## 2026-03-15 14:30 - {}\n- Built it\n- **Learnings for future iterations:**\n  - A\n---\n"
    )
    write(root, {"progress.txt": "".join(map(entry.format, range(done)))})
    for first in range(-earlier, done, 40):
        run = Recorder(root, counts(size, max(first, 0)), ago=(size - first) * 1000)
        if first == -earlier:
            run.attempt("", "planned")
        for n in range(first, min(first + 40, done)):
            task = f"Build part {n}"
            if n % 4 == 0:
                run.attempt(task, "rejected", checks=[check(False, _OUTPUT)])
            run.attempt(task, "done", counts(size, max(n + 1, 0)), checks=[check(True, _OUTPUT)])
        run.end("iteration_limit", 3)
    return root


def measure(scratch: Path) -> list[Row]:
    small = make_project(scratch / "views-small", 20)
    usual = make_project(scratch / "views-usual", USUAL)
    old = make_project(scratch / "views-old", USUAL, earlier=10_000)
    large = make_project(scratch / "views-large", 10 * USUAL)
    return _start_up(small, old, large) + _report(usual, large)


def _start_up(small: Path, old: Path, large: Path) -> list[Row]:
    target = "3 times as fast as `specify --help`"
    if not (specify := shutil.which("specify")):
        return [Row("`--help`, `status`", "not measured: specify is not installed", target, False)]
    ours = {
        "`--help`": command(RALPH_INIT, "--help", cwd=small),
        "`status`, 20 tasks": command(RALPH_INIT, "status", cwd=small),
        "`status --json`, 20 tasks": command(RALPH_INIT, "status", "--json", cwd=small),
        "`status`, 200 tasks, a history of 10,000 more": command(RALPH_INIT, "status", cwd=old),
        "`status`, 2,000 tasks": command(RALPH_INIT, "status", cwd=large),
    }
    times = race({"specify": command(specify, "--help", cwd=small), **ours})
    peer = times.pop("specify")
    return [
        Row(
            what,
            f"{ms:.0f} ms against {peer:.0f} ms: {peer / ms:.1f} times",
            target,
            peer >= 3 * ms,
        )
        for what, ms in times.items()
    ]


def _report(usual: Path, large: Path) -> list[Row]:
    times = race({str(root): command(RALPH_INIT, "report", cwd=root) for root in (usual, large)}, 5)
    before, after = times.values()
    measured = f"{after:.0f} ms against {before:.0f} ms: {after / before:.1f} times"
    return [
        Row("`report`, 2,000 tasks against 200", measured, "at most 10 times", after <= 10 * before)
    ]
