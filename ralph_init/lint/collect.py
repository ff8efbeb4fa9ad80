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
Unreadable = list[tuple[Document, str]]


def relative(project: Project, path: str | Path) -> str:
    name, root = str(path), f"{project.root}/"
    return name[len(root) :] if name.startswith(root) else os.path.relpath(name, root)


def read_specs(project: Project, names: Iterable[str] | None = None) -> Scope:
    """Reads the specs among `names`, which by default are those of all features."""
    others = {*INSTRUCTIONS, project.config.task_file}
    names = specs.every(project) if names is None else names
    unreadable: Unreadable = []
    files = (read(project, name, unreadable) for name in names if name not in others)
    found = [file for file in files if file and recognise.is_spec(file)]
    return Scope(project, specs=found, unreadable=unreadable)


def read_others(project: Project) -> Scope:
    """Reads the prompts, AGENTS.md and the task file."""
    unreadable: Unreadable = []
    present = (name for name in INSTRUCTIONS if (project.root / name).is_file())
    instructions = [file for name in present if (file := read(project, name, unreadable))]
    plan = None
    if project.task_file.is_file():
        plan = read(project, project.config.task_file, unreadable, 20 * MEGABYTE)
    return Scope(project, instructions=instructions, task_file=plan, unreadable=unreadable)


def read(
    project: Project, name: str, unreadable: Unreadable, limit: int = LARGEST_SPEC
) -> Document | None:
    """A file that cannot be read is added to `unreadable`."""
    path = project.root / name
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
    unreadable.append((Document(name, "\n" * (line - 1)), reason))
    return None
