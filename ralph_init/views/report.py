"""What a report says, whatever its format."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project
from ralph_init.runner.repo import carried
from ralph_init.runner.repo.ownership import Ownership
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.text import printable

from . import needs
from .overview import Overview
from .runs import Iteration, Spend

# For each result of an iteration: its name, and its tone.
RESULTS = {
    "done": ("Done", "good"),
    "partial": ("Partly done", "busy"),
    "planned": ("Planned", "busy"),
    "audited": ("Audited", "busy"),
    "rejected": ("Rejected", "warn"),
    "blocked": ("Blocked", "bad"),
    "interrupted": ("Interrupted", "plain"),
    "unfinished": ("Unfinished", "plain"),
}
_TASK_STATES = {"done": "good", "blocked": "bad", "open": "plain"}


class TaskRow(NamedTuple):
    title: str
    state: str
    tone: str
    iterations: list[Iteration]
    seconds: float
    spend: Spend


def default_path(project: Project) -> Path:
    """Under the git directory, where nothing gets committed."""
    return project.state_dir / "report.html" if project.top else project.root / "ralph-report.html"


def save(project: Project, path: Path, content: bytes) -> None:
    target = path.resolve()
    name = project.relative(target) if target.is_relative_to(project.root) else ""
    if target == project.task_file.resolve() or Ownership.of(project).is_input(name, tracked=False):
        raise Refusal(f"{path} is one of the loop's inputs. Give -o another place.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class Report:
    def __init__(self, view: Overview, last: int | None = None) -> None:
        self.view = view
        if view.project.top:
            repository = Repository(view.project)
            carried.learn_secrets(repository, carried.offer(repository, []).stamps)
        self.runs = view.runs[-last:] if last else view.runs
        self.iterations = [each for run in self.runs for each in run.iterations]
        self.needs = needs.find(view)
        self.next_command = needs.next_command(view)
        self.spend = Spend.of(call for run in self.runs for call in run.calls)
        self.seconds = sum(run.seconds for run in self.runs)
        self.results = Counter(each.result for each in self.iterations)
        self.commits = sum(bool(each.end.get("commit")) for each in self.iterations)

    def clean(self, text: str) -> str:
        """A report gets shared, and an older loop stored secrets as they were printed."""
        return printable(text)

    @staticmethod
    def result(iteration: Iteration) -> tuple[str, str]:
        return RESULTS.get(iteration.result, (iteration.result, "plain"))

    @cached_property
    def tasks(self) -> list[TaskRow]:
        """The tasks that were worked on, in that order, and the planning."""
        states = {
            task.title: "done" if task.done else "open" if task.blocked is None else "blocked"
            for task in self.view.task_list.tasks
        }
        # Tasks may share a title, so one that is done takes no more attempts.
        finished: Counter[str] = Counter()
        grouped: dict[tuple[str, str, int], list[Iteration]] = {}
        for each in self.iterations:
            grouped.setdefault((each.title, each.task, finished[each.task]), []).append(each)
            finished[each.task] += each.result == "done"
        rows = []
        for (title, *_), attempts in grouped.items():
            name, tone = self.result(attempts[-1])
            if attempts[-1].result != "done" and (state := states.get(attempts[-1].task)):
                name, tone = state.capitalize(), _TASK_STATES[state]
            seconds = sum(each.seconds for each in attempts)
            spend = Spend.of(call for each in attempts for call in each.calls)
            rows.append(TaskRow(title, name, tone, attempts, seconds, spend))
        return rows

    @cached_property
    def notices(self) -> list[str]:
        """Worth reading, though nothing waits for them."""
        flaky = [
            f"A check failed, then passed when rerun: {check['command']}"
            for run in self.view.recent_runs
            for each in run.iterations
            for check in each.end.get("checks") or ()
            if check.get("flaky")
        ]
        told = [notice for run in self.view.recent_runs for notice in run.notices]
        return list(dict.fromkeys(told + flaky))
