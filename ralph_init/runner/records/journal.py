"""Tells the terminal and the run history how each attempt went."""

import time
from collections.abc import Mapping
from contextlib import suppress

from ..errors import Refusal
from ..formats.tasks import Task
from ..run import Run
from ..text import duration, one_line
from ..verify import Verification
from . import console

_RECORDED = ("command", "passed", "flaky", "seconds", "output")


class Page:
    """One attempt. Making one starts an iteration."""

    def __init__(self, run: Run, mode: str, attempt: int, task: Task | None = None) -> None:
        run.iteration += 1
        self.run = run
        run.open_page = run.history.add("attempt_started", **_about(run, mode, attempt, task))
        title = (
            one_line(task.title) if task else {"plan": "Planning", "audit": "Closing audit"}[mode]
        )
        counts = run.read_tasks().counts()
        details = [f"{counts['done']} of {counts['total']} done"] if task else []
        details += [f"attempt {attempt}"] if attempt > 1 else []
        console.say()
        console.say(" · ".join([f"[{run.iteration}] {title}", *details]), console.BOLD)

    def close(
        self, result: str, reason: str, check: Verification | None = None, commit: str | None = None
    ) -> None:
        run, task = self.run, check.task.title if check else ""
        fields: dict[str, object] = {"commit": commit}
        if check:
            fields |= {
                "files": list(check.work.changes)[:200],
                "checks": [
                    {name: getattr(one, name) for name in _RECORDED} for one in check.results
                ],
                "review": check.opinion and check.opinion._asdict(),
            }
        seconds = close_open_page(run, result, reason, fields)
        spent = run.spent_on[task]
        cost = duration(seconds) + (f"; so far {spent}" if spent.is_known else "")
        saved = f"committed {commit[:7]}" if commit else "nothing to commit"
        if result == "rejected":
            console.bad(f"not accepted: {one_line(reason, 300)} ({cost})")
        else:
            console.good(f"{reason or 'done'}; {saved} ({cost})")
        if result == "done":
            run.finished.append(task)


def close_open_page(
    run: Run, result: str, reason: str, fields: Mapping[str, object] | None = None
) -> float:
    """Returns how long the attempt took."""
    if not (page := run.open_page):
        return 0
    run.open_page, seconds = None, float(time.time() - page["time"])
    about = {key: page[key] for key in _about(run, "", 0, None)}
    _ended(run, {**about, "result": result, "reason": reason, "seconds": seconds, **(fields or {})})
    return seconds


def blocked(run: Run, task: Task, attempts: int, reason: str, commit: str | None) -> None:
    about = _about(run, "build", attempts, task)
    _ended(run, {**about, "result": "blocked", "reason": reason, "seconds": 0, "commit": commit})
    console.bad(f"blocked: {reason}")


def task_counts(run: Run) -> dict[str, int] | None:
    with suppress(Refusal):
        return run.read_tasks().counts()
    return None


def _about(run: Run, mode: str, attempt: int, task: Task | None) -> dict[str, object]:
    return {
        "iteration": run.iteration,
        "mode": mode,
        "task": task.title if task else "",
        "task_id": task.id if task else "",
        "specs": task.specs if task else (),
        "attempt": attempt,
    }


def _ended(run: Run, fields: Mapping[str, object]) -> None:
    nothing: dict[str, object] = {"commit": None, "files": [], "checks": [], "review": None}
    run.history.add("attempt_ended", **{**nothing, **fields, "tasks": task_counts(run)})
