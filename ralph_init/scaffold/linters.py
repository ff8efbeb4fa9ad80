"""Keeps a project's own linters and formatters off the loop's files."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ralph_init.runner.files import read_bytes

from .changes import Change
from .detect import Folder

# Comment lines that keep Black, Flake8, isort and Pylint off a file. Those tools enter hidden
# folders, or get files from a hook, and read no settings inside .ralph/.
MARKS = Path(__file__).with_name("marks.txt").read_bytes()
BIOME_SKIP = ".ralph/biome-skip.json"
_SETTINGS = (
    *("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "*requirements*.txt"),
    *("Makefile", ".pre-commit-config.yaml", ".github/workflows/*.y*ml"),
)


def prettier_folders(folder: Folder, checks: Sequence[str]) -> list[Path]:
    """Prettier reads `.prettierignore` only in the folder where it is started."""
    return _users(folder, checks, "prettier")


def needs_marks(folder: Folder, checks: Sequence[str]) -> bool:
    return any(_users(folder, checks, tool) for tool in ("black", "flake8", "isort", "pylint"))


class Biome(NamedTuple):
    """Biome has no ignore file of its own, so its configuration extends a file of ours."""

    root: Path
    config: Path

    @classmethod
    def find(cls, folder: Folder) -> "Biome | None":
        paths = (up / name for up in folder.upwards for name in ("biome.json", "biome.jsonc"))
        return next((cls(folder.root, path) for path in paths if path.is_file()), None)

    @property
    def prefix(self) -> str:
        return "".join(f"{part}/" for part in self.root.relative_to(self.config.parent).parts)

    @property
    def entry(self) -> str:
        return json.dumps(f"./{self.prefix}{BIOME_SKIP}")

    def facts(self) -> dict[str, str]:
        text = Folder(self.config.parent, None).text(self.config.name, "package.json")
        if re.search(r'biomejs\.dev/schemas/1\.|"@biomejs/biome": *"\W*1\b', text):
            # Version 1 reads the paths from wherever it is started.
            return {"key": "include", "prefix": self.prefix and "**/"}
        return {"key": "includes", "prefix": self.prefix}

    def extension(self) -> Iterator[Change]:
        """Adds an `extends` line. An existing list is left alone: Biome checks its formatting."""
        old = read_bytes(self.config)
        opening = re.match(rb"[^{]*\{(\r?\n[ \t]+)", old)
        if opening and b'"extends"' not in old and not self.config.is_symlink():
            line = f'"extends": [{self.entry}],'.encode() + opening[1]
            new = old[: opening.end()] + line + old[opening.end() :]
            yield Change("extend", os.path.relpath(self.config, self.root), new)


def _users(folder: Folder, checks: Sequence[str], tool: str) -> list[Path]:
    """The folders, from the project's upwards, whose settings or checks name the tool."""
    found = []
    for up in folder.upwards:
        place, commands = Folder(up, None), checks if up == folder.root else ()
        is_named = re.search(rf"\b{tool}\b", " ".join([place.text(*_SETTINGS), *commands]))
        if is_named or place.has(f".{tool}*", f"{tool}.config.*"):
            found.append(up)
    return found
