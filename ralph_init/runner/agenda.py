"""What comes next: a changed spec, a spec whose tasks are done, a task, or the other specs."""

from collections import Counter
from collections.abc import Collection, Iterable

from . import changed_specs
from .formats import proofs, tasks
from .formats.proofs import Standing
from .formats.tasks import Task, TaskList
from .formats.tasks.schedule import Schedule
from .project import Project

MOST_AUDITS = 3  # Of one spec, in one run.


class Agenda:
    """Each `project` that is passed in must have the tip checked out."""

    def __init__(self, only_spec: str, planned: dict[str, int]) -> None:
        self.only_spec = only_spec
        self.planned = planned  # Each spec's digest when it was last planned.
        self.unplanned: dict[str, str] = {}  # Changed specs that planning failed on, and why.
        self.touched: dict[str, None] = {}  # Specs to audit as soon as their tasks are done.
        self.audits: Counter[str] = Counter()

    def changed(self, project: Project, task_list: TaskList) -> list[str]:
        if not project.can_plan:
            return []
        found = changed_specs.find(project, task_list, self.planned)
        return [path for path in self._in_scope(found) if path not in self.unplanned]

    def touch(self, task_list: TaskList, task: Task) -> None:
        own = [task_list.name] * tasks.is_prd(task_list.name)
        self.touched |= dict.fromkeys(self._in_scope([*task.specs, *own]))

    def task(self, task_list: TaskList, running: Collection[int]) -> int | None:
        """The place of the next one that may start."""
        return next(Schedule(task_list, self.only_spec).startable(running), None)

    def tasks_left(self, task_list: TaskList) -> int:
        return sum(task.is_left and self._is_wanted(task) for task in task_list.tasks)

    def finished_specs(self, task_list: TaskList) -> list[str]:
        """The specs that this run has worked on and that have no task left. It reads no file."""
        waiting = task_list.specs_with_work() if self.touched else ()
        return [spec for spec in self.touched if spec not in waiting]

    def standings(
        self, project: Project, task_list: TaskList, among: Iterable[str] | None = None
    ) -> list[Standing]:
        known = self._in_scope(proofs.subjects(project, task_list)) if project.config.audit else []
        wanted = known if among is None else [spec for spec in among if spec in known]
        return [proofs.load(spec, proofs.reader(project), task_list) for spec in wanted]

    def unsettled(
        self, project: Project, task_list: TaskList, among: Iterable[str] | None = None
    ) -> list[Standing]:
        """A spec without criteria is audited by the planner, so it needs one."""
        return [
            one
            for one in self.standings(project, task_list, among)
            if not one.is_settled and (one.criteria or project.can_plan)
        ]

    def due(
        self, project: Project, task_list: TaskList, among: Iterable[str] | None = None
    ) -> list[Standing]:
        waiting = task_list.specs_with_work() | self.unplanned.keys()
        return [
            one
            for one in self.unsettled(project, task_list, among)
            if one.spec not in waiting and self.audits[one.spec] < MOST_AUDITS
        ]

    def _is_wanted(self, task: Task) -> bool:
        return not self.only_spec or self.only_spec in task.specs

    def _in_scope(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.only_spec in ("", path)]
