"""Which tasks may be worked on side by side."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import islice

from .model import Task, TaskList

_PARALLEL = re.compile(r"(?:\S+ )?(?:\[\w+\] ?)*?\[P\][ \[]")  # Spec Kit's mark, after the id.
_LOOK_AHEAD = 200
_MOST_STEPS = 5_000


class Schedule:
    """Takes and returns places in the task list."""

    def __init__(self, task_list: TaskList, only_spec: str = "") -> None:
        self.tasks, self.waits = task_list.tasks, task_list.dependencies.waits
        self._section = task_list.section
        wanted = [p for p in task_list.order() if only_spec in ("", *self.tasks[p].specs)]
        stuck = self._stuck(set(wanted))
        self.order = [place for place in wanted if place not in stuck]

    def startable(self, running: Collection[int], finished: Collection[int] = ()) -> Iterator[int]:
        """The tasks that may start now, beside each other and the `running` ones, in order."""
        busy = list(running)
        if any(runs_alone(self.tasks[place]) for place in busy):
            return
        ahead = defaultdict[str, set[Hashable]](set)  # For each spec, its earlier tasks' groups.
        for place in busy:
            for spec in self.tasks[place].specs:
                ahead[spec].add(self._group(place))
        for place in self.order:
            if place in finished or place in running:
                continue
            task = self.tasks[place]
            is_ready = all(need in finished for need in self.waits.get(place, ()))
            if runs_alone(task):
                if not busy:
                    yield place
                return
            group = self._group(place)
            is_free = all(ahead[spec] <= {group} for spec in task.specs)
            if is_ready and (is_free or not busy):
                busy.append(place)
                yield place
            for spec in task.specs:
                ahead[spec].add(group)

    def _group(self, place: int) -> Hashable:
        """Tasks marked [P] under one heading may run together. Any other is a group of one."""
        return self._section(place) if _is_parallel(self.tasks[place]) else place

    def rounds(self, jobs: int) -> float:
        """How long the open tasks take with that many agents, if each takes one round."""
        finished, rounds = set[int](), 0
        while (len(finished) < _LOOK_AHEAD and rounds * len(self.order) < _MOST_STEPS) and (
            now := list(islice(self.startable((), finished), jobs))
        ):
            finished.update(now)
            rounds += 1
        return rounds * len(self.order) / max(len(finished), 1)

    def _stuck(self, wanted: set[int]) -> set[int]:
        """The tasks that wait, however indirectly, for one that this run will not build."""
        needed_by: dict[int, list[int]] = {}
        for place, needs in self.waits.items():
            for need in needs:
                needed_by.setdefault(need, []).append(place)
        stuck, causes = set[int](), [need for need in needed_by if need not in wanted]
        while causes:
            more = set(needed_by.get(causes.pop(), ())) - stuck
            stuck |= more
            causes += more
        return stuck


def runs_alone(task: Task) -> bool:
    """True if no spec, dependency or mark tells how the task relates to the others."""
    return not (task.specs or task.after or _is_parallel(task))


def _is_parallel(task: Task) -> bool:
    return bool(_PARALLEL.match(task.title))
