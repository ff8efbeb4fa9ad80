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


def relative(project: Project, path: str | Path) -> str:
    name, root = str(path), f"{project.root}/"
    return name[len(root) :] if name.startswith(root) else os.path.relpath(name, root)


def collect(project: Project, names: Iterable[str] | None = None) -> Scope:
    """`names` are the files that may be specs: by default, those of all features."""
    found: list[Document] = []
    scope = Scope(project, found, found, [], None, [])
    for name in INSTRUCTIONS:
        if (project.root / name).is_file() and (file := _read(scope, name)):
            scope.instructions.append(file)
    others = {*INSTRUCTIONS, project.config.task_file}
    for name in specs.every(project) if names is None else names:
        if name not in others and (spec := _read(scope, name)) and recognise.is_spec(spec):
            found.append(spec)
    if project.task_file.is_file():
        return scope._replace(task_file=_read(scope, project.config.task_file, 20 * MEGABYTE))
    return scope


def _read(scope: Scope, name: str, limit: int = LARGEST_SPEC) -> Document | None:
    path = scope.project.root / name
    try:
        text = read_text(path, limit)
        document = Document(name, text)
        if "<" in text and "<<<<<<< " in document.prose:  # In a code block, it is an example.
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
