"""An agent CLI's own files: its settings, its folder, and instructions such as CLAUDE.md."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..files import read_bytes
from ..project import Project
from ..system import sandbox
from .base import Json


def read_settings(path: Path) -> Json:
    """A CLI's JSON or TOML file. A damaged one reads as empty, since the CLI reports it."""
    with suppress(OSError, ValueError):
        found = (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8-sig"))
        return found if isinstance(found, dict) else {}
    return {}


def nested(settings: Json, *keys: str) -> Json:
    """The table at `settings[key][key]...`, or an empty one."""
    for key in keys:
        settings = found if isinstance(found := settings.get(key), dict) else {}
    return settings


def variables_set(variables: Mapping[str, object], prefix: str) -> str:
    """The names of the variables with this prefix that are switched on, as one text."""
    off = ("", "0", "false")
    return " ".join(k for k, v in variables.items() if k.startswith(prefix) and str(v) not in off)


def writable_except(folder: Path, settings: dict[str, str], *others: str) -> sandbox.Rules:
    """Sandbox rules that make `folder` writable, except for `settings` and `others` in it.

    Only a file that exists can be made read-only, so a missing settings file is created with the
    text that `settings` gives for it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, empty in settings.items():
        if not os.path.lexists(folder / name):
            (folder / name).write_text(empty)
    return {folder: True} | {folder / name: False for name in (*settings, *others)}


def imports_agents_md(pointer: Path, project: Project, *, lenient: bool = True) -> bool:
    """Whether a file such as CLAUDE.md links to AGENTS.md, copies it or has `@AGENTS.md`.

    A `lenient` CLI also sees the import in bold, before a full stop or after a byte-order mark.
    """
    wanted = project.root / "AGENTS.md"
    if not (os.path.isfile(pointer) and wanted.is_file()):
        return False
    content = read_bytes(pointer)
    text = content.decode("utf-8-sig" if lenient else "utf-8", errors="replace")
    prose = re.sub(r"(?s)```.*?(```|\Z)|<!--.*?(-->|\Z)|`[^`\n]*`", "", text)
    before, after = (r"[^\s*]", r"\.?\w") if lenient else (r"\S", r"\S")
    imported = re.findall(f"(?<!{before})" + r"@(\S{0,200}?AGENTS\.md)" + f"(?!{after})", prose)
    return content == read_bytes(wanted) or any(
        os.path.realpath(pointer.parent / name) == os.path.realpath(wanted) for name in imported
    )
