"""Where a project keeps things. Works in any folder, scaffolded or not, with git or without."""

import glob
import json
import stat
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from . import config
from .errors import Refusal
from .files import MEGABYTE, read_bytes
from .formats import toolkits

PROMPTS = {
    "plan": "PROMPT_plan.md",
    "build": "PROMPT_build.md",
    "review": ".ralph/PROMPT_review.md",
    "audit": ".ralph/PROMPT_audit.md",
}
TASK_FILES = ("IMPLEMENTATION_PLAN.md", "prd.json", "scripts/ralph/prd.json")
_OWN_MARKS = (config.FILE, "specs", "progress.txt", ".ralph/memory", *TASK_FILES)
_MARKS = (
    *_OWN_MARKS,
    *toolkits.HOMES,
    *[one.task_files.partition("/*")[0] for one in toolkits.TOOLKITS],
)
_TOOLS_OWN = {"specs", ".ralph", *[one.own_folder for one in toolkits.TOOLKITS]} - {""}


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.specs_dir = self.root / "specs"
        self.memory_dir = self.root / ".ralph" / "memory"
        self.checkout = self  # For a project in a workspace, the person's own.

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        """The nearest folder, up to the top of the repository, that holds Ralph files."""
        start = (start or Path.cwd()).resolve()
        top = cls(start).top
        above = takewhile(lambda up: up.is_relative_to(top) if top else _is_own(up), start.parents)
        inside = [start, *above]  # The folders that could be the project's, the nearest first.
        configured = next((up for up in inside if (up / config.FILE).exists()), None)
        # Inside a project, a stray docs/PRD.md does not start another.
        marks = _OWN_MARKS if configured else _MARKS
        marked = next((up for up in inside if is_marked(up, marks)), start)
        if marked != configured:  # An OpenSpec change has a specs/ of its own.
            tools = (up for up in inside if any(marked.is_relative_to(up / n) for n in _TOOLS_OWN))
            marked = next(tools, marked)
        owner = cls(configured or marked)
        # `scripts/ralph/` holds a task file, yet belongs to the project that names it.
        return owner if owner.root == marked or owner.task_file.parent == marked else cls(marked)

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.root, self._find_task_file)

    def _find_task_file(self) -> str:
        for name in TASK_FILES:
            if (self.root / name).is_file():
                return name
        if not self.other_task_files():
            return TASK_FILES[0]
        from . import features  # `features` is slow to import, and imports this module.

        return features.choose(features.task_files(self)) or TASK_FILES[0]

    def other_task_files(self) -> list[str]:
        """The task files that lie where other tools keep them."""
        found = (
            path for one in toolkits.TOOLKITS for path in sorted(self.root.glob(one.task_files))
        )
        return [self.relative(path) for path in found if path.is_file()]

    def feature_specs(self, task_file: str = "") -> tuple[str, ...]:
        """The specs that lie with a task file, by default the project's."""
        task_file = task_file or self.config.task_file
        if not (own := toolkits.of(task_file)).specs:
            return ()
        folder = (self.root / self._place_of(task_file)).parent
        for toolkit in (own, *toolkits.TOOLKITS):  # People mix tools' names.
            if found := [path for one in toolkit.specs for path in sorted(folder.glob(one))]:
                return tuple(map(self.relative, found))
        return ()

    def feature(self, task_file: str = "") -> toolkits.Feature:
        task_file = task_file or self.config.task_file
        return toolkits.Feature(self.feature_specs(task_file), self.in_use(toolkits.of(task_file)))

    def in_use(self, toolkit: toolkits.Toolkit) -> str:
        """The feature or the tag that the tool itself was last told to work on."""
        if toolkit.state:
            name, key = toolkit.state
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                return Path(json.loads(read_bytes(self.checkout.root / name, MEGABYTE))[key]).name
        return ""

    def moved_task_file(self) -> str | None:
        """Where the task file is, if it has been put away as its tool does with finished ones."""
        place = self._place_of(self.config.task_file)
        return None if place == self.config.task_file else place

    def _place_of(self, task_file: str) -> str:
        if not (place := toolkits.of(task_file).put_away) or (self.root / task_file).exists():
            return task_file
        found = self.root.glob(place.format(glob.escape(toolkits.feature_name(task_file))))
        return max(map(self.relative, found), default=task_file)

    @property
    def can_plan(self) -> bool:
        return (self.root / PROMPTS["plan"]).is_file()

    @cached_property
    def task_file(self) -> Path:
        return self.root / self.config.task_file

    @cached_property
    def progress_file(self) -> Path:
        return self.task_file.with_name("progress.txt")

    @cached_property
    def archive_dir(self) -> Path:
        return self.task_file.with_name("archive")

    @cached_property
    def top(self) -> Path | None:
        """The top of the git working tree."""
        return next((up for up in (self.root, *self.root.parents) if is_top(up)), None)

    @cached_property
    def git_dir(self) -> Path:
        if self.top is None:
            raise Refusal(f"{self.root} is not in a git repository. Run `git init` and commit.")
        dot_git = self.top / ".git"
        if dot_git.is_dir():
            return dot_git
        return (self.top / dot_git.read_text().removeprefix("gitdir:").strip()).resolve()

    @cached_property
    def state_dir(self) -> Path:
        """The loop's own folder in the git directory, out of reach of `git clean` and commits."""
        shared = self.git_dir / "ralph"
        assert self.top
        subfolder = self.root.relative_to(self.top).parts
        return shared / "projects" / "%".join(subfolder) if subfolder else shared

    @cached_property
    def common_dir(self) -> Path:
        """The git directory that linked worktrees share."""
        pointer = self.git_dir / "commondir"
        return (
            (self.git_dir / pointer.read_text().strip()).resolve()
            if pointer.exists()
            else self.git_dir
        )

    @property
    def upwards(self) -> list[Path]:
        """The project's folder, then each one above it in the repository."""
        folders = (self.root, *self.root.parents)
        return [folder for folder in folders if folder.is_relative_to(self.top or self.root)]

    def copied_to(self, top: Path) -> "Project":
        """The same project in a workspace. Its settings stay those that the run began with."""
        assert self.top
        copy = Project(top / self.root.relative_to(self.top))
        copy.top, copy.config, copy.checkout = top, self.config, self
        return copy

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def is_top(folder: Path) -> bool:
    # Git passes over an empty `.git` folder too, and some sandboxes leave one behind.
    return (folder / ".git").is_file() or (folder / ".git" / "HEAD").exists()


def is_marked(folder: Path, marks: tuple[str, ...] = _MARKS) -> bool:
    """Whether the folder holds files of this loop, or another tool's specs or tasks."""
    return any((folder / mark).exists() for mark in marks)


def _is_own(folder: Path) -> bool:
    """False for a home or temporary folder, where a stray file would claim everything below."""
    return folder != Path.home() and not folder.stat().st_mode & stat.S_IWOTH
