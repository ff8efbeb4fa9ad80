"""Finds archives, ours and those of other Ralph tools, and reads them without changing them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import BOM, decode, read_bytes
from ralph_init.runner.formats import progress, tasks
from ralph_init.runner.formats.tasks import TaskList
from ralph_init.runner.formats.tasks.prd_file import is_branch_name
from ralph_init.runner.project import Project
from ralph_init.runner.text import some

MANIFEST = "run.json"  # Names the branch of a run whose task file does not.
VERSION = 1
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)?[-_]?(.*)", re.DOTALL)


class Archive:
    def __init__(self, project: Project, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.path = project.relative(folder)
        parts = _NAME.fullmatch(folder.name)
        assert parts
        self.feature: str = parts[2]
        self.date: date | None = None
        with suppress(ValueError):
            self.date = date.fromisoformat(parts[1] or "")
        names = (project.task_file.name, "prd.json", "IMPLEMENTATION_PLAN.md", "fix_plan.md")
        self.task_file = next(filter(None, map(self._file, names)), None)
        self.log_file = self._file("progress.txt")

    @cached_property
    def log(self) -> progress.Log:
        return progress.parse(progress.read(self.log_file) if self.log_file else "")

    @cached_property
    def task_list(self) -> TaskList:
        if not self.task_file:
            raise Refusal(f"{self.path} holds no task file.")
        name = f"{self.path}/{self.task_file.name}"
        return tasks.parse(decode(read_bytes(self.task_file), name), name)

    @cached_property
    def branch(self) -> str | None:
        if self.task_list.branch or not (manifest := self._file(MANIFEST)):
            return self.task_list.branch
        try:
            fields = json.loads(read_bytes(manifest))
            newer, branch = fields["version"] > VERSION, str(fields["branch"])
        except (ValueError, KeyError, TypeError):
            return None  # Another tool's file.
        if newer:
            raise Refusal(f"{self.path} is from a newer ralph-init. Upgrade ralph-init.")
        return branch if is_branch_name(branch) else None

    def _file(self, name: str) -> Path | None:
        path = self.folder / name
        return path if path.is_file() and not path.is_symlink() else None


class Hit(NamedTuple):
    path: str
    line: int
    heading: str  # The nearest heading above the line.
    text: str


def archives(project: Project) -> list[Archive]:
    """The oldest first. A folder without a task file or a log is not ours to list or to prune."""
    folders = project.archive_dir.iterdir() if project.archive_dir.is_dir() else ()
    found = (Archive(project, folder) for folder in folders if not folder.is_symlink())
    runs = (archive for archive in found if archive.task_file or archive.log_file)
    return sorted(runs, key=lambda run: re.sub(r"\d+", lambda n: n[0].zfill(9), run.name))


def find(project: Project, name: str) -> Archive:
    """Finds an archive by its folder, its feature, or any part of its name that fits only one."""
    known = archives(project)
    if not known:
        raise Refusal(f"there is no archive in {project.relative(project.archive_dir)}/ yet.")
    wanted = name.removeprefix("ralph/").rstrip("/").casefold()
    for fitting in (
        [run for run in known if name == run.name or Path(name).resolve() == run.folder],
        [run for run in known if wanted.replace("/", "-") == run.feature.casefold()],
        [run for run in known if wanted and wanted in run.name.casefold()],
    ):
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            names = some([run.name for run in fitting])
            raise Refusal(f"`{name}` fits several archives: {names}. Give the whole name.")
    raise Refusal(f"no archive is called `{name}`. `ralph-init archive list` shows them all.")


def search(project: Project, text: str) -> Iterator[Hit]:
    """The lines that hold `text`, in any case, in the archives and then in the current run."""
    wanted = text.casefold()
    if not wanted.strip():
        raise Refusal("there is nothing to search for. Give some text.")
    archived = [path for run in archives(project) for path in (run.task_file, run.log_file) if path]
    for path in (*archived, project.task_file, project.progress_file, *progress.side_logs(project)):
        content = progress.read(path).removeprefix(BOM)
        if wanted not in content.casefold():
            continue
        heading, name = "", project.relative(path)
        for number, line in enumerate(content.split("\n"), 1):
            if line.startswith(("# ", "## ")):
                heading = line.strip("# \r")
            if wanted in line.casefold():
                yield Hit(name, number, heading, line.strip())
