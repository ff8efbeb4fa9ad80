"""The record of work in flight: all that is needed to undo it, even after a crash."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from .belongings import stamp_of
from .errors import Refusal
from .files import read_bytes, write_atomic
from .project import Project

VERSION = 1


def read_state(path: Path) -> dict[str, Any]:
    try:
        state: dict[str, Any] = json.loads(read_bytes(path, 10**9) or b"{}")
    except ValueError:
        raise Refusal(f"{path} is damaged. Look over `git status`, then delete it.") from None
    if state.pop("version", VERSION) > VERSION:
        raise Refusal(f"{path} is from a newer loop. Run `ralph-init update`.")
    return state


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_atomic(path, json.dumps({"version": VERSION, **state}))


class Flight:
    """Lasts from a task's first attempt to the commit or the parking that settles it."""

    def __init__(self, project: Project, record: dict[str, Any]) -> None:
        self.project, self.folder = project, project.state_dir / "flight"
        self.id: str = record["id"]
        self.run: str = record["run"]
        self.branch: str = record["branch"]
        self.base: str = record["base"]
        self.task: str = record["task"]  # Empty while planning.
        self.key: str = record["key"]  # The task's, in `Attempts`.
        self.task_id: str = record["task_id"]
        self.task_file: str = record["task_file"]
        self.theirs = set[str](record["theirs"])  # Never staged, never removed.
        self.stashes: list[str] = record["stashes"]
        self.outside: str = record["outside"]  # Uncommitted edits outside a subfolder, as a commit.
        self.edited_since: set[str] = set()  # Tracked files that a person changed after a crash.
        self.made_by_checks: dict[str, object] = {}  # With stamps: an agent's edit adopts one.
        self.check_output: set[str] = set()  # Tracked files that only the checks have changed.

    @classmethod
    def begin(cls, project: Project, **record: object) -> "Flight":
        record |= {"id": os.urandom(6).hex(), "task_file": project.relative(project.task_file)}
        flight = cls(project, record)
        flight.end()
        flight.folder.mkdir()
        for path in (project.task_file, project.progress_file):
            if path.is_file():
                shutil.copyfile(path, flight.copy_of(path))
        write_state(flight.folder / "record.json", record)
        return flight

    @classmethod
    def find(cls, project: Project) -> "Flight | None":
        record = read_state(project.state_dir / "flight" / "record.json")
        return cls(project, record) if record else None

    def end(self) -> None:
        (self.folder / "record.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def copy_of(self, path: Path) -> Path:
        """The task file or the progress log as it was before the current attempt."""
        return self.folder / f"before-{path.name}"

    def is_theirs(self, path: str) -> bool:
        made = self.made_by_checks
        return (
            path in self.theirs
            or path in self.edited_since
            or (path in made and made[path] == stamp_of(self.project.root / path))
            or any(path[: at + 1] in self.theirs for at, letter in enumerate(path) if letter == "/")
        )

    def note(self, name: str, value: object) -> None:
        """Write down a step that must not be taken twice."""
        write_state(self.folder / f"{name}.json", {self.id: value})

    def noted(self, name: str) -> Any:
        return read_state(self.folder / f"{name}.json").get(self.id)
