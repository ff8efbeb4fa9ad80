"""What a report says, whatever its format."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats.proofs import Proof, Standing
from ralph_init.runner.formats.tasks import Task
from ralph_init.runner.project import Project
from ralph_init.runner.records.inbox import is_being_mended
from ralph_init.runner.repo import carried
from ralph_init.runner.repo.ownership import Ownership
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.text import one_line, printable

from . import commits, needs
from .commits import Commit
from .overview import Overview, SpecProgress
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
_TASK_STATES = {"done": "good", "blocked": "bad", "open": "plain", "skipped": "plain"}
_PROOF_TONES = {"proven": "good", "unmet": "bad", "manual": "warn", "unproven": "warn"}
_LARGEST_LOG, _ALL_LOGS = 200_000, 4_000_000  # Bytes of failed checks' whole output.


class TaskRow(NamedTuple):
    title: str
    state: str
    tone: str
    iterations: list[Iteration]
    seconds: float
    spend: Spend


class Criterion(NamedTuple):
    text: str
    proof: Proof
    state: str
    tone: str
    remark: str  # What the person said of it.


class SpecPart(NamedTuple):
    progress: SpecProgress
    criteria: list[Criterion]
    commits: list[tuple[Commit, Iteration | None]]
    audits: list[Iteration]


def default_path(project: Project) -> Path:
    """Under the git directory, where nothing gets committed."""
    return project.state_dir / "report.html" if project.top else project.root / "ralph-report.html"


def save(project: Project, path: Path, content: bytes) -> None:
    target = path.resolve()
    name = project.relative(target) if target.is_relative_to(project.root) else ""
    is_input = name and Ownership.of(project).is_input(name, tracked=False)
    if is_input or target == project.task_file.resolve():
        raise Refusal(f"{path} is one of the loop's inputs. Give -o another place.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class Report:
    def __init__(self, view: Overview, last: int | None = None) -> None:
        self.view = view
        # A start that did nothing must not hide the night.
        working = [run for run in view.runs if run.iterations] or view.runs
        self.runs = working[-last:] if last else view.runs
        self.range = None
        if view.project.top:
            repository = Repository(view.project)
            carried.learn_secrets(repository, carried.offer(repository, []).stamps)
            self.range = commits.of(repository, self.runs)
        self.iterations = [each for run in self.runs for each in run.iterations]
        self.needs = needs.find(view)
        self.next_command = needs.next_command(view)
        self.spend = Spend.of(call for run in self.runs for call in run.calls)
        self.seconds = sum(run.seconds for run in self.runs)
        self.results = Counter(each.result for each in self.iterations)
        self.commits = sum(bool(each.end.get("commit")) for each in self.iterations)
        self.finished = self.results["done"]
        if self.range:
            self.commits = len(self.range.own)
            self.finished -= sum(map(self._was_dropped, self.iterations))

    def _was_dropped(self, iteration: Iteration) -> bool:
        """Whether its commit was dropped, by a person or because it did not fit their own."""
        commit = iteration.end.get("commit")
        is_held = not self._held.isdisjoint((commit, one_line(iteration.task)))
        return bool(iteration.result == "done" and commit and not is_held)

    @cached_property
    def _held(self) -> set[str]:
        """The commits' ids, or their tasks after a rebase."""
        assert self.range
        return {one.task if self.range.is_rewritten else one.id for one in self.range.commits}

    @cached_property
    def diff_command(self) -> str:
        has_any = self.range and self.range.commits
        return commits.diff_command(*self.range[:2]) if self.range and has_any else ""

    @cached_property
    def specs(self) -> list[SpecPart]:
        """All that is known of each spec, and last of the tasks that name none."""
        view = self.view
        parts = {row.path: SpecPart(row, [], [], []) for row in view.by_spec}

        def part(path: str) -> SpecPart:
            path = "" if path == view.task_list.name else path
            if path not in parts:
                own = [task for task in view.task_list.tasks if not path and not task.specs]
                parts[path] = SpecPart(SpecProgress.of(path, own), [], [], [])
            return parts[path]

        for standing in view.audited:
            part(standing.spec).criteria.extend(self._criteria(standing))
        by_commit = {each.end.get("commit"): each for each in self.iterations}
        specs_of = {task.title: task.specs for task in view.task_list.tasks}
        for commit in self.range.own if self.range else ():
            made_by = by_commit.get(commit.id)
            named = made_by.specs if made_by else specs_of.get(commit.task)
            for path in (named or [""]) if commit.mode == "build" else ():
                part(path).commits.append((commit, made_by))
        for each in self.iterations:
            for path in each.specs if each.mode == "audit" and each.end else ():
                part(path).audits.append(each)
        return list(parts.values())

    def _criteria(self, standing: Standing) -> Iterator[Criterion]:
        for text in standing.criteria:
            proof = standing.proof(text)
            if signed := self.view.inbox.signed_off(standing, text):
                yield Criterion(text, proof, "Signed off", "good", signed["text"])
            elif (faults := self.view.inbox.faults(standing, text)) and is_being_mended(
                text, self.view.task_list
            ):
                yield Criterion(text, proof, "Unmet", "bad", faults[-1])
            else:
                yield Criterion(
                    text, proof, proof.state.capitalize(), _PROOF_TONES[proof.state], ""
                )

    @cached_property
    def whole_output(self) -> dict[str, str]:
        """By their files' names, that of the latest failed checks, as far as there is room."""
        found, room = {}, _ALL_LOGS
        for each in reversed(self.iterations):
            for check in each.end.get("checks") or ():
                log = self.view.project.state_dir / "failures" / Path(check.get("log") or "").name
                size = log.stat().st_size if log.is_file() else 0
                if len(check.get("output") or "") + 100 < size <= min(_LARGEST_LOG, room):
                    found[check["log"]], room = log.read_text(errors="replace"), room - size
        return found

    def clean(self, text: str) -> str:
        """A report gets shared, and an older loop stored secrets as they were printed."""
        return printable(text)

    @staticmethod
    def result(iteration: Iteration) -> tuple[str, str]:
        return RESULTS.get(iteration.result, (iteration.result, "plain"))

    @cached_property
    def tasks(self) -> list[TaskRow]:
        """The tasks that were worked on, the planning and the audits: the dearest first."""
        states = {task.title: _state_of(task) for task in self.view.task_list.tasks}
        # Tasks may share a title, so one that is done takes no more attempts.
        ended: Counter[tuple[str, ...]] = Counter()
        grouped: dict[tuple[str, tuple[str, ...], int], list[Iteration]] = {}
        for each in self.iterations:
            task = (each.task, *each.specs)
            grouped.setdefault((each.title, task, ended[task]), []).append(each)
            ended[task] += each.result == "done"
        rows = []
        for (title, *_), attempts in grouped.items():
            name, tone = self.result(attempts[-1])
            if attempts[-1].result != "done" and (state := states.get(attempts[-1].task)):
                name, tone = state.capitalize(), _TASK_STATES[state]
            seconds = sum(each.seconds for each in attempts)
            spend = Spend.of(call for each in attempts for call in each.calls)
            rows.append(TaskRow(title, name, tone, attempts, seconds, spend))
        return sorted(rows, key=lambda row: (-(row.spend.usd or 0), -row.seconds))

    @property
    def slowest(self) -> list[TaskRow]:
        return sorted(self.tasks, key=lambda row: -row.seconds)

    @property
    def failures(self) -> list[tuple[TaskRow, list[Iteration]]]:
        """Each task with its failed attempts. Those that never came good are first."""
        pairs = ((row, [one for one in row.iterations if one.has_failed]) for row in self.tasks)
        return sorted((pair for pair in pairs if pair[1]), key=lambda pair: pair[0].tone != "bad")

    @cached_property
    def notices(self) -> list[str]:
        """Worth reading, though nothing waits for them."""
        return list(dict.fromkeys(told for run in self.view.recent_runs for told in run.notices))


def _state_of(task: Task) -> str:
    if task.is_left:
        return "open" if task.blocked is None else "blocked"
    return "done" if task.done else "skipped"
