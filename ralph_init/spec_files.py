"""Finds specs at any path that a person names, by the rules that the loop uses."""

import os
from collections.abc import Iterator
from pathlib import Path

from ralph_init.runner.formats import toolkits
from ralph_init.runner.formats.specs import (
    OWN_FOLDERS,
    SUFFIXES,
    is_feature_folder,
    is_searched,
    is_spec_name,
    walk,
)


def under(folder: str | Path) -> Iterator[str]:
    """The specs in any folder, and below it."""
    top = os.path.abspath(folder)
    above = os.path.dirname(top)
    return walk(top, _toolkit_around(top), is_feature_folder(above, _names_in(above)))


def is_spec(path: Path) -> bool:
    """False for an index, a changelog, a template, a supporting file and an archived spec."""
    folder = os.path.abspath(path.parent)
    near = (folder, os.path.dirname(folder))
    in_feature = any(is_feature_folder(one, _names_in(one)) for one in near)
    return is_spec_name(folder, path.name, _toolkit_around(folder), in_feature)


def markdown_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(filter(is_searched, folders))
        for file in sorted(names):
            if file.lower().endswith(SUFFIXES) and not file.startswith("."):
                yield Path(parent, file)


def _toolkit_around(folder: str) -> toolkits.Toolkit | None:
    """The tool whose own folder holds this one. A repository with such a name does not count."""
    for up in (Path(folder), *Path(folder).parents):
        if (up / ".git").exists() or (up / "ralph.toml").exists():
            break
        if up.name in OWN_FOLDERS:
            return OWN_FOLDERS[up.name]
    return None


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
