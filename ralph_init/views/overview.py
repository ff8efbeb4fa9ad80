"""Where a project stands now: its task file, read beside its runs."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import proofs, specs
from ralph_init.runner.formats.tasks.model import Task
from ralph_init.runner.formats.tasks.schedule import Schedule
from ralph_init.runner.newest import Newest
from ralph_init.runner.project import Project, is_marked
from ralph_init.runner.records import history
from ralph_init.runner.records.history import Event
from ralph_init.runner.system import lock

from . import digest
from .runs import Iteration, Run, Spend

_PACE_TASKS = 10


class SpecProgress(NamedTuple):
    path: str  # Empty for the tasks that name no spec.
    total: int
    done: int
    open: int
    blocked: int
    skipped: int

    @classmethod
    def of(cls, path: str, named: Sequence[Task]) -> "SpecProgress":
        done = sum(task.done for task in named)
        blocked = sum(task.blocked is not None for task in named)
        skipped = sum(task.skipped for task in named)
        return cls(path, len(named), done, len(named) - done - blocked - skipped, blocked, skipped)

    @property
    def wanted(self) -> int:
        return self.total - self.skipped

    @property
    def name(self) -> str:
        return specs.name(self.path) or "(no spec)"


class Overview:
    def __init__(self, project: Project, *, whole_history: bool = False) -> None:
        self.project = project
        self.now = time.time()
        self.task_file = project.relative(project.task_file)
        # The lock is asked twice, so that a loop which starts or ends meanwhile is no crash.
        holder = self.lock_holder()
        self.runs = digest.read(project, whole=whole_history)
        holder = self.lock_holder() or holder
        self.run_count = sum(run.stands_for for run in self.runs)
        last = self.last = self.runs[-1] if self.runs else None
        is_last = bool(last and holder.startswith(f"pid {last.start.get('pid')},"))
        # A loop holds the lock before its run starts, while it runs the checks, and after its end.
        self.active = last if last and is_last and not last.end else None
        self.running = bool(self.active or (holder and not is_last))
        self.crashed = bool(last and last.has_started and not last.end and not self.running)
        self._newest = newest = Newest(project)
        self.task_list, self.inbox = newest.task_list, newest.inbox
        self.undelivered = newest.undelivered
        self.go_on = history.go_on(last.start, last.end) if last else "./loop.sh"
        self.counts = self.task_list.counts()
        self.ready = self.task_list.ready()
        self.blocked = [task for task in self.task_list.tasks if task.blocked is not None]
        in_flight = last.in_flight.values() if last and (self.active or self.crashed) else ()
        self.at_work = sorted(in_flight, key=lambda iteration: iteration.worker)
        self.has_several_jobs = bool(last and last.jobs > 1)
        self.current = self.at_work[0] if self.at_work else None

    def lock_holder(self) -> str:
        """Empty unless it is this project's loop: the projects of a monorepo share one lock."""
        holder = lock.holder(self.project) or ""
        return holder if holder.endswith(f" in {self.project.root}") else ""

    def require_files(self) -> None:
        project = self.project
        if not (self.runs or is_marked(project.root) or (project.root / "loop.sh").exists()):
            raise Refusal(
                f"{project.root} has no IMPLEMENTATION_PLAN.md, prd.json, progress.txt or specs. "
                "Change to a project's folder, or run `ralph-init new`."
            )

    @cached_property
    def waiting(self) -> Event | None:
        latest = self.active.latest if self.active else {}
        return latest if latest.get("event") == "waiting" and latest["until"] > self.now else None

    @cached_property
    def halted(self) -> bool:
        """The last run met trouble other than blocked tasks or unproven criteria."""
        if self.running or not (self.last and (end := self.last.end)):
            return False
        if end["stop"] == "undelivered":
            return bool(self.undelivered)
        return not end.get("tasks") or (
            end["exit_code"] in (4, 5) and end["stop"] not in ("blocked", "unproven")
        )

    @cached_property
    def state(self) -> str:
        if self.running:
            return "waiting" if self.waiting else "running"
        if self.crashed:
            return "crashed"
        if self.halted:
            return "stopped"
        if self.task_list.needs_converting:
            return "unlisted_work" if self.task_list.leftover_line else "unreadable_plan"
        if not self.counts["total"]:
            return "unplanned"
        if self.ready:
            return "ready"
        return "finished" if self.task_list.is_finished else "blocked"

    @cached_property
    def by_spec(self) -> list[SpecProgress]:
        named: dict[str, list[Task]] = {path: [] for path in specs.paths(self.project)}
        for task in self.task_list.tasks:
            for path in task.specs or ("",):
                named.setdefault(path, []).append(task)
        order = sorted(named, key=lambda path: (not path, path))
        return [SpecProgress.of(path, named[path]) for path in order] if any(named) else []

    @property
    def standings(self) -> list[proofs.Standing]:
        return self._newest.standings

    @property
    def audited(self) -> list[proofs.Standing]:
        """The standings, unless nothing here is going to prove them."""
        has_loop = (self.project.root / "loop.sh").exists()
        return self.standings if has_loop and self.project.config.audit else []

    @cached_property
    def changed_specs(self) -> dict[str, str]:
        """Each spec that was added, edited or removed since the last planning."""
        planned = next((run.planned for run in reversed(self.runs) if run.planned), None)
        if not planned or self.project.moved_task_file():
            return {}
        then, now = planned.get("specs") or {}, specs.digests(self.project)
        return {
            path: "added" if path not in then else "edited" if path in now else "removed"
            for path in sorted(then.keys() | now.keys())
            if then.get(path) != now.get(path)
        }

    @cached_property
    def independent_specs(self) -> list[str]:
        """Specs with a task that is ready, of which no two share an open task."""
        partners: dict[str, set[str]] = {}
        for task in self.task_list.tasks:
            if task.is_left and task.blocked is None:
                for path in task.specs:
                    partners.setdefault(path, set()).update(task.specs)
        present = set(specs.paths(self.project))
        chosen: dict[str, None] = {}
        for task in self.ready:
            for path in task.specs:
                if path in present and chosen.keys().isdisjoint(partners[path]):
                    chosen[path] = None
        return list(chosen)

    @cached_property
    def iterations(self) -> list[Iteration]:
        return [iteration for run in self.runs for iteration in run.iterations]

    @cached_property
    def recent_runs(self) -> list[Run]:
        """From the last that did work: a start with nothing to do must not hide the night."""
        working = [place for place, run in enumerate(self.runs) if run.iterations]
        return self.runs[working[-1] if working else -1 :]

    @cached_property
    def spend(self) -> Spend:
        return Spend.sum(run.spend for run in self.runs)

    @cached_property
    def seconds_left(self) -> float | None:
        """An estimate from the pace of the last few tasks, failed attempts included."""
        if not self.active or self.active.start.get("mode") == "plan":
            return None
        seconds, done = 0.0, 0
        for iteration in reversed(self.iterations):
            if iteration.mode == "build" and iteration.end:
                if done == _PACE_TASKS and iteration.result == "done":
                    break
                seconds += iteration.seconds
                done += iteration.result == "done"
        left = Schedule(self.task_list, self.active.start.get("spec") or "").rounds(
            self.active.jobs
        )
        if not (done and left):
            return None
        pace = seconds / done
        if self.waiting:
            return float(left * pace + self.waiting["until"] - self.now)
        spent = min((self.now - one.started - one.waited for one in self.at_work), default=0)
        return left * pace - min(spent, pace * 0.9)

    def latest_actions(self, iteration: Iteration, limit: int) -> list[str]:
        try:
            with (self.project.state_dir / history.actions_file(iteration.worker)).open(
                "rb"
            ) as file:
                start = file.seek(max(file.seek(0, 2) - 32_000, 0))
                lines = file.read().decode(errors="replace").split("\n")
        except FileNotFoundError:
            return []
        return [line for line in lines[bool(start) :] if line.strip()][-limit:]
