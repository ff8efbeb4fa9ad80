"""Made-up projects with a run history, written by the runner's own `History`."""

import os
import time
from unittest import mock

from ralph_init.runner.formats import specs
from ralph_init.runner.project import Project
from ralph_init.runner.records.history import History
from tests.support import make_repo

PLAN = """\
# Plan

- [x] Parse the invoice header
  Spec: specs/import.md
- [x] Read line items from CSV
  Spec: specs/import.md
- [x] Round tax to the nearest cent
  Spec: specs/totals.md
- [ ] Send reminders by e-mail
  Spec: specs/reminders.md
  Blocked: needs an SMTP password
- [ ] Convert currencies
  Spec: specs/totals.md
"""
SPECS = {f"specs/{name}.md": f"# {name}\n" for name in ("import", "totals", "reminders")}
PARKED = "refs/ralph/parked/1"


def counts(total, done, blocked=0):
    return {
        "total": total,
        "done": done,
        "open": total - done - blocked,
        "blocked": blocked,
        "skipped": 0,
    }


def check(passed=True, output="12 passed", **more):
    return {"command": "pytest -q", "passed": passed, "seconds": 3.2, "output": output, **more}


class Recorder:
    """One run, on a clock of its own."""

    def __init__(self, root, tasks, *, ago=30_000, **fields):
        self.project = Project(root)
        self.project.state_dir.mkdir(parents=True, exist_ok=True)
        self.history = History(self.project)
        self.history.run = f"run-{ago}"
        self.now, self.number, self.tasks = time.time() - ago, 0, tasks
        start = {
            "mode": "build",
            "spec": None,
            "branch": "main",
            "agent": "claude",
        }
        self.add("run_started", pid=os.getpid(), tasks=tasks, **start | fields)

    def add(self, event, **fields):
        with mock.patch("time.time", return_value=self.now):
            self.history.add(event, **fields)

    def begin(self, task, attempt=1, mode="build"):
        self.number += 1
        self.open = {"iteration": self.number, "mode": mode, "task": task, "attempt": attempt}
        self.add("attempt_started", task_id="", specs=[], **self.open)

    def attempt(self, task, result, tasks=None, *, cost=1.0, seconds=300, attempt=1, **fields):
        self.begin(task, attempt, "plan" if result == "planned" else "build")
        self.now += seconds
        self.tasks = tasks or self.tasks
        call = {"agent": "claude", "model": "", "outcome": "ok", "log": None, "tokens_out": None}
        self.add("call", seconds=seconds, cost=cost, tokens_in=9000, **call | self.open)
        end = {
            "reason": "",
            "commit": f"{self.number:02}ab12cd34ef" if result in ("done", "planned") else None,
            "files": ["src/invoices.py", "tests/test_invoices.py"],
            "checks": [check()],
            "review": None,
        }
        end |= self.open | fields
        self.add("attempt_ended", result=result, seconds=seconds, tasks=self.tasks, **end)
        if result == "planned":
            self.add("planned", specs=specs.digests(self.project), audit=False)

    def end(self, stop="blocked", exit_code=4, summary="One task is blocked.", command="./loop.sh"):
        fields = {"exit_code": exit_code, "summary": summary, "next": command}
        self.add("run_ended", stop=stop, tasks=self.tasks, **fields)


def project(root, plan=PLAN):
    files = {"IMPLEMENTATION_PLAN.md": plan, "loop.sh": "", "PROMPT_plan.md": "", **SPECS}
    return make_repo(root, files)


def night(root):
    """Three tasks done, one after a repair and one after a review; one blocked. $8.00."""
    run = Recorder(project(root), counts(0, 0))
    run.attempt("", "planned", counts(5, 0), cost=0.5, seconds=140, checks=[])
    run.attempt("Parse the invoice header", "done", counts(5, 1), cost=1.25, seconds=410)
    failure = check(False, "FAILED tests/test_invoices.py::test_quotes\nAssertionError: 3 != 2")
    task = "Read line items from CSV"
    run.attempt(task, "rejected", reason="`pytest -q` failed", checks=[failure])
    run.attempt(task, "done", counts(5, 2), attempt=2, cost=0.75, seconds=180)
    review = {"doubts": ["a test was changed"], "approved": True, "text": "The old test was wrong."}
    run.attempt("Round tax to the nearest cent", "done", counts(5, 3), cost=2.5, review=review)
    task = "Send reminders by e-mail"
    run.attempt(task, "blocked", counts(5, 3, 1), cost=2.0, reason="needs an SMTP password")
    unsafe = f"git cherry-pick --no-commit {PARKED}"  # As version 0.1 stored it.
    run.add("set_aside", task=task, kind="parked", ref=PARKED, paths=["mail.py"], command=unsafe)
    return run
