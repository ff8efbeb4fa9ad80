"""Which files are specs. The loop, the linter and `status` all ask here."""

import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from .project import Project

_NOT_A_SPEC = re.compile(
    r"readme|index|toc|change-?log|changes|agents|claude|gemini|.*\.template"
    r"|((spec|specification|feature|task|story|prd|adr|new|\d+)[-_ ])*template",  # Not "email-".
    re.IGNORECASE,
)


def markdown_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith((".md", ".markdown")) and not name.startswith("."):
                yield Path(parent, name)


def is_spec(path: Path) -> bool:
    """Indexes, changelogs and templates stand among specs without being any."""
    return not _NOT_A_SPEC.fullmatch(path.stem.strip("_"))


def paths(project: Project) -> list[str]:
    """As tasks name them: `specs/NAME.md`."""
    return [project.relative(path) for path in markdown_files(project.specs_dir) if is_spec(path)]


def digests(project: Project) -> dict[str, int]:
    """Tells one version of the specs from another."""
    return {path: zlib.crc32((project.root / path).read_bytes()) for path in paths(project)}
