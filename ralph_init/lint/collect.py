"""Finds and reads the files that there are to lint."""

import os
from collections.abc import Iterable
from pathlib import Path

from ralph_init.lint import recognise
from ralph_init.lint.document import Document
from ralph_init.lint.model import Scope
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import MEGABYTE, read_text, refuse_conflict_markers
from ralph_init.runner.formats import specs
from ralph_init.runner.project import PROMPTS, Project

INSTRUCTIONS = ("AGENTS.md", *PROMPTS.values(), "PROMPT.md")
LARGEST_SPEC = 2 * MEGABYTE


def relative(project: Project, path: Path) -> str:
    name, root = str(path), f"{project.root}/"
    return name[len(root) :] if name.startswith(root) else os.path.relpath(name, root)


def collect(project: Project, candidates: Iterable[Path] | None = None) -> Scope:
    """`candidates` are the files that may be specs: by default, those in specs/."""
    if candidates is None:
        candidates = specs.markdown_files(project.specs_dir)
    found: list[Document] = []
    scope = Scope(project, found, found, [], None, [])
    for name in INSTRUCTIONS:
        if (project.root / name).is_file() and (file := _read(scope, project.root / name, name)):
            scope.instructions.append(file)
    seen = {*INSTRUCTIONS, project.config.task_file}
    for path in candidates:
        if (name := relative(project, path)) not in seen and specs.is_spec(path):
            seen.add(name)
            if (spec := _read(scope, path, name)) and recognise.is_spec(spec, str(path)):
                found.append(spec)
    if project.task_file.is_file():
        task_file = _read(scope, project.task_file, project.config.task_file, 20 * MEGABYTE)
        return scope._replace(task_file=task_file)
    return scope


def _read(scope: Scope, path: Path, name: str, limit: int = LARGEST_SPEC) -> Document | None:
    try:
        text = read_text(path, limit)
        document = Document(name, text)
        if "<<<<<<< " in document.prose:  # In a code block, it is an example.
            refuse_conflict_markers(text, path)
        if text or path.is_file():
            return document
        reason, line = "It is a link to a file that does not exist", 1
    except OSError as error:
        reason, line = error.strerror or str(error), 1
    except Refusal as refusal:
        place, _, rest = str(refusal).removeprefix(str(path)).partition(" ")
        reason, line = f"The file {rest}", int(place.lstrip(":") or 1)
    scope.unreadable.append((Document(name, "\n" * (line - 1)), reason))
    return None
