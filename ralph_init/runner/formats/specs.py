"""Which files are specs. The loop, the linter and `status` all ask here."""

import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..files import read_bytes
from ..project import Project

_NOT_A_SPEC = re.compile(
    r"(0+[-_])?(readme(\..*)?|index|toc|change-?log)|changes|agents|claude|gemini"
    r"|implementation_plan|.*\.(template|tmpl)|template\..*"
    r"|((spec|specification|feature|task|story|prd|adr|rfc|bug|issue|example|blank|new|\d+)[-_ ])*"
    r"template",  # But "email-template" is a spec.
    re.IGNORECASE,
)


def markdown_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "_templates")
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
    return {path: zlib.crc32(read_bytes(project.root / path)) for path in paths(project)}
