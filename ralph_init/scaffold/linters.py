"""Keeps a project's own linters and formatters off the loop's files."""

import re
from collections.abc import Sequence
from pathlib import Path

from .detect import Folder

# These tools enter hidden folders, or get files from a hook, and read no settings inside .ralph/.
MARKS = b"""\
# fmt: off
# flake8: noqa
# isort: skip_file
# mypy: ignore-errors
# pylint: skip-file
"""
_SETTINGS = (
    *("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "*requirements*.txt"),
    *("Makefile", ".pre-commit-config.yaml", ".github/workflows/*.y*ml"),
)


def prettier_folders(folder: Folder, checks: Sequence[str]) -> list[Path]:
    """Prettier reads `.prettierignore` only in the folder where it is started."""
    return _users(folder, checks, "prettier")


def needs_marks(folder: Folder, checks: Sequence[str]) -> bool:
    return any(_users(folder, checks, tool) for tool in ("black", "flake8", "isort", "pylint"))


def biome_version(folder: Folder) -> int | None:
    """None without a configuration. Only from version 2 can a folder have one of its own."""
    places = [Folder(up, None) for up in folder.upwards]
    if not any(place.has("biome.json", "biome.jsonc") for place in places):
        return None
    text = "".join(place.text("biome.json*", "package.json") for place in places)
    return 1 if re.search(r'biomejs\.dev/schemas/1\.|"@biomejs/biome": *"\W*1\b', text) else 2


def _users(folder: Folder, checks: Sequence[str], tool: str) -> list[Path]:
    """The folders, from the project's upwards, whose settings or checks name the tool."""
    found = []
    for up in folder.upwards:
        place, commands = Folder(up, None), checks if up == folder.root else ()
        is_named = re.search(rf"\b{tool}\b", " ".join([place.text(*_SETTINGS), *commands]))
        if is_named or place.has(f".{tool}*", f"{tool}.config.*"):
            found.append(up)
    return found
