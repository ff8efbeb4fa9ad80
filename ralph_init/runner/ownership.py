"""Which files steer the loop, and so are not the agent's to change."""

import re

from . import kinds
from .project import PROMPTS, Project

_INPUTS = {"AGENTS.md", "ralph.toml", "loop.sh", ".ralph/.gitignore", *PROMPTS.values()}
_OTHER_GUARDED = {"CLAUDE.md", "GEMINI.md", ".copier-answers.yml", ".claude/settings.json"}
_INPUT_FOLDERS = (".ralph/runner/", ".ralph/memory/", ".ralph/progress/")


class Ownership:
    def __init__(self, project: Project) -> None:
        self.task_file = project.relative(project.task_file)
        self.progress_file = project.relative(project.progress_file)
        beside = re.escape(self.progress_file.removesuffix("progress.txt"))
        self._archived = re.compile(rf"{beside}(\.last-branch$|archive/\d{{4}}-\d\d-\d\d[^/]*/)")

    def is_guarded(self, path: str) -> bool:
        return (
            path in _INPUTS
            or path in _OTHER_GUARDED
            or path.startswith(".ralph/")
            or (path.startswith("specs/") and not kinds.is_source(path))
            or bool(self._archived.match(path))
        )

    def is_bookkeeping(self, path: str) -> bool:
        """The runner writes it during an iteration, and guards it by other means than git."""
        return path == self.progress_file or path.startswith(".ralph/memory/")

    def is_input(self, path: str, *, tracked: bool) -> bool:
        """A person's change to it is committed at the start."""
        if path in (self.task_file, self.progress_file):
            return True
        if tracked:
            return self.is_guarded(path)
        return not kinds.installed_root(path) and (
            path in _INPUTS
            or path.startswith(_INPUT_FOLDERS)
            or (path.startswith("specs/") and path.lower().endswith((".md", ".markdown")))
            or bool(self._archived.match(path))
        )
