"""Whose a file is: the loop's to write, a person's to change, or the agent's to work on.

Paths are relative to the project, and as git sees them: a link's target counts too.
"""

import re
from typing import NamedTuple

from ..formats.toolkits import HOMES, Feature, put_away
from ..project import PROMPTS, Project
from ..system.places import AGENT_SETTINGS
from . import kinds

MEMORY_FILES = tuple(
    f".ralph/memory/{kind}.json" for kind in ("entities", "relationships", "insights")
)
_INPUTS = ("AGENTS.md", "ralph.toml", "loop.sh", ".ralph/.gitignore", *PROMPTS.values())
_INPUT_FOLDERS = (".ralph/runner/", ".ralph/memory/", ".ralph/progress/", ".ralph/proofs/")
_OTHER_GUARDED = (
    *("CLAUDE.md", "GEMINI.md", ".copier-answers.yml", ".copier-answers.ralph.yml"),
    *(".ralph/merge-base", ".ralph/.ignore", ".ralph/ruff.toml", ".ralph/biome-skip.json"),
    ".ralph/ralph-init.zip",
)


class Ownership(NamedTuple):
    task_file: str
    put_away: str  # Where the task file may move once it is finished. Mostly empty.
    feature: Feature
    progress_file: str
    side_log: str  # Where a `--spec` run logs, so that branches merge. Otherwise empty.
    inputs: frozenset[str]
    guarded: frozenset[str]
    specs: tuple[str, ...]  # The specs' folders, with links' targets. New specs go in the last.
    archived: re.Pattern[str]

    @classmethod
    def of(cls, project: Project, spec: str = "") -> "Ownership":
        def real(name: str) -> str:
            target = (project.root / name).resolve()
            return project.relative(target) if target.is_relative_to(project.root) else name

        named = [project.relative(path) for path in (project.task_file, project.progress_file)]
        inputs = frozenset({*_INPUTS, *map(real, _INPUTS)})
        links = {name for name in (*named, *HOMES) if real(name) != name}
        beside = re.escape(named[1].removesuffix("progress.txt"))
        stem = spec.removeprefix("specs/").rpartition(".")[0].replace("/", "--")
        return cls(
            side_log=spec and f".ralph/progress/{stem}.txt",
            task_file=real(named[0]),
            put_away=put_away(named[0]),
            feature=project.feature(),
            progress_file=real(named[1]),
            inputs=inputs,
            guarded=inputs | links | set(_OTHER_GUARDED),
            specs=tuple(f"{name}/" for home in HOMES[::-1] for name in (home, real(home))),
            archived=re.compile(beside + r"(\.last-branch$|archive/\d{4}-\d\d-\d\d[^/]*/)"),
        )

    @property
    def ledger(self) -> tuple[str, ...]:
        """The files that only the loop writes during a run."""
        others = filter(None, [self.side_log, self.put_away])
        return (self.task_file, self.progress_file, *MEMORY_FILES, *others)

    def steers(self, path: str) -> bool:
        """Whether the path is one of the loop's files, or tells the loop what to do."""
        return (
            path in self.guarded
            or path.startswith(_INPUT_FOLDERS)
            or (path.startswith(self.specs) and not kinds.is_source(path))
            or bool(self.archived.match(path))
        )

    def is_guarded(self, path: str) -> bool:
        """Whether an agent's edit to the file stays out of the commit."""
        if path in (self.task_file, self.progress_file):
            return False
        if path.startswith("../"):  # A monorepo keeps its lock files above the project.
            return "/" in re.sub(r"^(\.\./)+", "", path) or not kinds.is_manifest(path)
        return self.steers(path) or path in AGENT_SETTINGS

    def is_input(self, path: str, *, tracked: bool) -> bool:
        """Whether a person's change to the file is committed at the start of a run."""
        if path in (self.task_file, self.progress_file, self.put_away):
            return True
        if tracked:
            return self.steers(path)
        return not kinds.installed_root(path) and (
            path in self.inputs
            or path.startswith(_INPUT_FOLDERS)
            or (path.startswith(self.specs) and path.lower().endswith((".md", ".markdown")))
            or bool(self.archived.match(path))
        )
