"""Which files steer the loop, and so are not the agent's to change."""

import re

from ..project import PROMPTS, Project
from . import kinds

_INPUTS = ("AGENTS.md", "ralph.toml", "loop.sh", ".ralph/.gitignore", *PROMPTS.values())
_OTHER_GUARDED = ("CLAUDE.md", "GEMINI.md", ".copier-answers.yml", ".claude/settings.json")
_INPUT_FOLDERS = (".ralph/runner/", ".ralph/memory/", ".ralph/progress/")


class Ownership:
    """Paths are as git sees them: where one of our files is a link, its target counts too."""

    def __init__(self, project: Project) -> None:
        def real(name: str) -> str:
            target = (project.root / name).resolve()
            return project.relative(target) if target.is_relative_to(project.root) else name

        named = [project.relative(path) for path in (project.task_file, project.progress_file)]
        self.task_file, self.progress_file = map(real, named)
        self.is_prd = self.task_file.lower().endswith(".json")
        self._inputs = {*_INPUTS, *map(real, _INPUTS)}
        links = {name for name in (*named, "specs") if real(name) != name}
        self._guarded = {*self._inputs, *_OTHER_GUARDED, *links}
        self._specs = ("specs/", real("specs") + "/")
        beside = re.escape(named[1].removesuffix("progress.txt"))
        self._archived = re.compile(rf"{beside}(\.last-branch$|archive/\d{{4}}-\d\d-\d\d[^/]*/)")

    def is_guarded(self, path: str) -> bool:
        return path not in (self.task_file, self.progress_file) and (
            path in self._guarded
            or path.startswith(".ralph/")
            or (path.startswith(self._specs) and not kinds.is_source(path))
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
            path in self._inputs
            or path.startswith(_INPUT_FOLDERS)
            or (path.startswith(self._specs) and path.lower().endswith((".md", ".markdown")))
            or bool(self._archived.match(path))
        )
