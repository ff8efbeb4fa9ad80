"""What the steps of one run share."""

import shlex
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .belongings import Belongings
from .config import Role
from .files import decode, read_bytes
from .flight import Flight
from .formats import tasks
from .formats.tasks import TaskList
from .judge.tally import Tally
from .limits import Limits, Spending
from .memory import Memory
from .project import Project
from .records import console
from .records.attempts import Attempts
from .records.history import Event, History
from .repo.ownership import Ownership
from .text import some
from .workspace import Changes, Workspace


class Options(NamedTuple):
    """From the command line. Flags that have a setting are folded into the config instead."""

    mode: str = "build"
    refine: bool = False  # `plan N`
    agent: str = ""
    model: str = ""
    spec: str = ""  # As `specs/NAME.md`.
    scope: str = ""
    allow_red: bool = False
    dry_run: bool = False
    overrides: tuple[tuple[str, Any], ...] = ()


class Run:
    """Attributes that need ralph.toml are lazy, because recovery runs before it is trusted."""

    def __init__(self, project: Project, options: Options, history: History) -> None:
        self.project, self.options, self.history = project, options, history
        self.workspace = Workspace(project)
        self.belongings = Belongings(project)
        self.attempts = Attempts(project)
        self.flight: Flight | None = None
        self.head = self.branch = ""  # Where the loop last left the repository.
        self.pushed = ""
        self.audited = False
        self.open_page: Event | None = None  # The attempt that has started and not ended.
        self.iteration = 0
        self.green = False  # The checks passed on HEAD.
        self.tallies: dict[str, Tally] = {}  # What each check last counted on HEAD.
        self.finished: list[str] = []
        self.asides: list[Event] = []
        self.notices: set[str] = set()
        self.spent_on: dict[str, Spending] = defaultdict(Spending)

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.project.config)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.project)

    @cached_property
    def memory(self) -> Memory:
        # Branches that each build one spec must merge, so they leave the memory files alone.
        return Memory(self.project, read_only=bool(self.options.spec) or self.options.dry_run)

    @property
    def kept_folder(self) -> Path:
        """For files that git must not or cannot hold."""
        return self.project.state_dir / "kept" / self.history.run / f"iteration-{self.iteration}"

    def read_tasks(self) -> TaskList:
        name = self.ownership.task_file
        return tasks.parse(decode(read_bytes(self.project.task_file), name), name)

    def role(self, mode: str) -> Role:
        return self.project.config.role(mode, self.options.agent, self.options.model)

    def notice(self, text: str, about: str = "") -> None:
        """Once a run for each text, or for each thing that it is `about`."""
        if (about or text) not in self.notices:
            self.notices.add(about or text)
            console.warn(text)
            self.history.add("notice", text=text)

    def set_aside(self, kind: str, why: str, commit: str, paths: Collection[str]) -> str:
        """Keep a commit on a new ref, and say how to get its files back."""
        ref = f"refs/ralph/{kind}/{self.history.run}-{commit[:7]}"
        self.workspace.git("update-ref", ref, commit)
        command = f"git cherry-pick --no-commit {ref}"
        if kind != "parked" and len(paths) <= 10:
            command = shlex.join(["git", "restore", f"--source={ref}", "--", *paths])
        event = self.history.add(
            "set_aside",
            iteration=self.iteration,
            task=self.flight.task if self.flight else "",
            kind=kind,
            ref=ref,
            paths=list(paths)[:100],
            command=command,
        )
        self.asides.append(event)
        console.warn(f"{why}: {some(paths)}\nTo get that work back: {command}")
        return ref

    def save(self, kind: str, why: str, base: str, paths: Collection[str]) -> tuple[str, Changes]:
        """Set aside the working tree's version of `paths`, if it differs from `base`'s."""
        self.workspace.reset(base)
        tree = self.workspace.stage(paths)
        if not (changes := self.workspace.changes(base, tree)):
            return "", changes
        commit = self.workspace.make_commit(tree, base, why)
        return self.set_aside(kind, why, commit, changes), changes

    def undo(self, kind: str, why: str, base: str, paths: Collection[str]) -> None:
        """Save `paths`, then return them to what they are in `base`."""
        self.workspace.restore(base, self.save(kind, why, base, paths)[1])
