"""The folder that is about to be set up: what it holds, and the answers that this suggests."""

import os
import re
import shutil
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from ralph_init.runner import features
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_bytes
from ralph_init.runner.formats import specs, tasks
from ralph_init.runner.project import TASK_FILES, Project, is_top
from ralph_init.runner.repo.git import Git

from . import changes, detect, linters, record
from .questions import Answers, questions
from .render import RUNNER
from .source import ROOT

# The folders of ours that gain files later, so git must not ignore them.
_GROWING = (".ralph/", "specs/", "src/lib/")
_NOT_CODE = re.compile(r"\..*|.*\.md|licen[cs]e.*|specs|openspec|docs|loop\.sh|prd\.json", re.I)


class Site:
    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()
        # The nearest folder that exists, to run git in.
        self.anchor = next(up for up in (self.root, *self.root.parents) if up.exists())
        names = os.listdir(self.root) if self.root.is_dir() else []
        self.has_code = not all(map(_NOT_CODE.fullmatch, names))
        self.project = Project(self.root)
        self.specs = specs.every(self.project)
        self.task_files = [name for name in TASK_FILES if (self.root / name).is_file()]

    @cached_property
    def features(self) -> list[features.TaskFile]:
        """Other tools' task files."""
        return list(features.task_files(self.project))

    @property
    def has_own_tasks(self) -> bool:
        return any((self.root / name).stat().st_size for name in self.task_files)

    def read_tasks(self, task_file: str) -> tasks.TaskList:
        try:
            return tasks.load(self.project, task_file)
        except Refusal as refusal:
            raise Refusal(f"{refusal} Another file can be named with --task-file.") from None

    @cached_property
    def top(self) -> Path | None:
        """The repository to commit to; None if the project gets one of its own."""
        top = next(filter(is_top, (self.root, *self.root.parents)), None)
        if top is None or top == self.root:
            return top
        git = Git(self.anchor)
        if self.root.is_dir() and git("ls-files", "--", str(self.root)):
            return top
        # A repository of dotfiles, or ralph-init's own checkout, is nobody's monorepo.
        is_foreign = top in (Path.home().resolve(), ROOT)
        return None if is_foreign or git.ignored([f"{self.root}/"]) else top

    @cached_property
    def folder(self) -> detect.Folder:
        return detect.Folder(self.root, self.top)

    @cached_property
    def biome(self) -> linters.Biome | None:
        return linters.Biome.find(self.folder)

    def needs_topics(self, answers: Answers) -> bool:
        """Whether the loop would have nothing to start from."""
        lists = [self.root / name for name in (*self.task_files, answers.get("task_file", ""))]
        return not self.specs and not any(path.is_file() and path.stat().st_size for path in lists)

    def refuse_unfit(self) -> None:
        """Refuses, before the first question, whatever is already known to go wrong."""
        if not self.anchor.is_dir():
            raise Refusal(f"{self.anchor} is a file. Name a folder for the project.")
        if not os.access(self.anchor, os.W_OK | os.X_OK):
            raise Refusal(f"{self.anchor} is not writable. Change that, or name another folder.")
        if record.answers_file(self.root):
            raise Refusal(
                f"{self.root} is set up already. "
                "Run `ralph-init update` there to upgrade it or to change your answers."
            )
        # Outside the enclosing repository, whose own settings a new one would not get.
        git = Git(self.anchor, {} if self.top else {"GIT_DIR": os.devnull})
        git("--version")
        git.require_identity()
        if self.top:
            changes.refuse_unfinished_merge(Project(self.top).git_dir)

    def facts(self, answers: Answers) -> Answers:
        """What the template needs to know besides the answers."""
        return {
            "_has_code": self.has_code,
            "_uses_prettier": bool(self.prettier_folders(answers)),
            "_biome": self.biome and self.biome.facts(),
            "_marks_runner": self._marks_runner(answers),
            "_taken_names": [path.name for path in self.root.glob("specs/*")],
        }

    def prettier_folders(self, answers: Answers) -> list[Path]:
        return linters.prettier_folders(self.folder, answers["checks"])

    def _marks_runner(self, answers: Answers) -> bool:
        """Python code that was there first may be linted by a tool that no file names."""
        if linters.needs_marks(self.folder, answers["checks"]):
            return True
        if record.answers_file(self.root):
            return b"# fmt: off" in read_bytes(self.root / RUNNER / "main.py")
        return "python" in detect.stacks(self.folder)

    def hidden(self, files: Collection[str]) -> list[str]:
        """Folders of ours that the user's patterns ignore, as a stock `lib/` does `src/lib/`."""
        ours = [name for name in _GROWING if any(path.startswith(name) for path in files)]
        found = self.top and Git(self.anchor).ignored(f"{self.root}/{name}" for name in ours)
        return [name for name in ours if found and f"{self.root}/{name}" in found]

    @cached_property
    def detected(self) -> tuple[str, list[str]] | None:
        return detect.stack_and_checks(self.folder) if self.has_code else None

    def suggest(self, name: str, answers: Answers) -> object:
        """The answer to offer for a question, given the earlier ones."""
        stack, checks = self.detected or ("", [])
        if name == "project_name":
            return " ".join(self.root.name.split()) or "project"
        if name == "stack" and stack:
            return stack
        if name == "checks" and checks:
            return checks
        if name == "checks" and answers["stack"] == "python":
            if shutil.which("uv") and not self.has_code:
                return ["uv run pytest"]
            if not shutil.which("pytest"):  # A confined agent could not install it.
                return ["python3 -m unittest discover -s tests"]
        if name == "agent" and (found := installed_agents()):
            return found[0]
        if name == "tasks" and (present := answers.get("task_file") or self.task_file(answers)):
            return tasks_in(present)
        if name == "task_file" and (present := self.task_file(answers)):
            return present
        return questions()[name].default_for(answers)

    def task_file(self, answers: Answers) -> str:
        """The existing task file that fits the answers. New topics need a plan of their own."""
        kind = answers.get("tasks")
        if not (self.has_own_tasks or answers.get("topics")):
            theirs = (one for one in self.features if kind in (None, tasks_in(one.path)))
            if chosen := features.choose(theirs):
                return chosen
        fitting = [name for name in self.task_files if kind in (None, tasks_in(name))]
        return min(fitting, key=lambda name: not (self.root / name).stat().st_size, default="")


def tasks_in(task_file: str) -> str:
    return "prd" if tasks.is_prd(task_file) else "plan"


def installed_agents() -> list[str]:
    choices = questions()["agent"].choices.values()
    return [name for name in choices if name != "custom" and shutil.which(name)]
