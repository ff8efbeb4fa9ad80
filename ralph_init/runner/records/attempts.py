"""What each unfinished task has been through. It outlasts the run."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..formats import tasks
from ..formats.tasks import Task, TaskList
from ..project import Project
from .state import read_state, write_state

MOST, MOST_SENT_BACK = 3, 2


class Tried(NamedTuple):
    attempts: int = 0
    failure: str = ""  # What the next agent is told.
    reason: str = ""  # The failure in one line, for a person.
    before_block: str = ""  # `failure` while the task is blocked, in case its work comes back.
    parked: str = ""  # A ref whose work comes back when the task resumes.
    is_wanted: bool = False  # It passed once, or a person called for it, so conflicts are resolved.
    sent_back: int = 0  # How often it had passed, and then did not fit the branch.
    steps: Sequence[str] | None = None  # The task's original steps that are still open.
    kept: str = ""  # The folder that holds `kept_files`.
    kept_files: Sequence[str] = ()  # What the last attempt made, and no commit can hold.
    worker: int = 0  # While an attempt is in flight: where it runs,
    base: str = ""  # on which commit,
    tree: str = ""  # and what the agent left, once that is known.

    def settled(self) -> "Tried":
        return self._replace(worker=0, base="", tree="")


class Attempts:
    """Each task's `Tried`, under a key that follows the task when it is edited."""

    def __init__(self, project: Project) -> None:
        self.path = project.state_dir / "attempts.json"
        stored = read_state(self.path)
        self.tried = {
            key: Tried(**{name: fields[name] for name in fields.keys() & Tried._fields})
            for key, fields in stored.get("tasks", {}).items()
        }
        text, name = stored.get("list", ("", ""))
        self._list = tasks.parse(text, name, project.feature(name)) if name else None

    def key(self, task_list: TaskList, place: int) -> str:
        """The task's key, which is valid until this is called with another task file."""
        known = self._list
        if self.tried and known and known.name == task_list.name and known.text != task_list.text:
            self._follow(known, task_list)
        self._list = task_list
        return _key(task_list, place)

    def __getitem__(self, key: str) -> Tried:
        return self.tried.get(key, Tried())

    def __setitem__(self, key: str, tried: Tried) -> None:
        if tried != self[key]:
            self.tried = {
                k: one for k, one in (self.tried | {key: tried}).items() if one != Tried()
            }
            state: dict[str, object] = {
                "tasks": {k: one._asdict() for k, one in self.tried.items()}
            }
            if self.tried and self._list:
                state["list"] = [self._list.text, self._list.name]
            write_state(self.path, state)

    def conclude(self, worker: int, task_list: TaskList, place: int, tried: Tried) -> None:
        """Ends the worker's attempt, whose task may have another title by now."""
        for key in [key for key, one in self.tried.items() if one.worker == worker]:
            self[key] = Tried()
        if tried != Tried():
            self[self.key(task_list, place)] = tried

    def _follow(self, old: TaskList, new: TaskList) -> None:
        """A task that is gone keeps its key, since another branch's plan may still have it."""
        new_keys = dict(zip(map(id, new.tasks), _keys(new.tasks), strict=True))
        moved, taken = {}, set()
        for key, task in zip(_keys(old.tasks), new.follow(old), strict=True):
            if task:
                taken |= {key, new_keys[id(task)]}
                if key in self.tried and not task.done:
                    moved[new_keys[id(task)]] = self.tried[key]
        self.tried = {key: one for key, one in self.tried.items() if key not in taken} | moved


def _key(task_list: TaskList, place: int) -> str:
    title = task_list.tasks[place].title
    return _keys([task for task in task_list.tasks[: place + 1] if task.title == title])[-1]


def _keys(listed: Sequence[Task]) -> list[str]:
    """The title and the specs. Open namesakes are numbered, from the second on."""
    keys, seen = [], Counter[str]()
    for task in listed:
        name = "\n".join((task.title, *task.specs, *["done"] * task.done))
        seen[name] += 1
        keys.append(name if seen[name] == 1 else f"{name}\n{seen[name]}")
    return keys
