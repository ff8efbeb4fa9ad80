"""The paths that the sandbox opens or closes."""

import os
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..project import Project

# A program, the variable that moves its folder, that folder, and the caches in it.
# Only the caches open: the folder also holds the program's settings and what it installed.
_CACHES = (
    ("sh", "XDG_CACHE_HOME", "~/.cache", "."),
    ("npm", "npm_config_cache", "~/.npm", "."),
    ("pnpm", "PNPM_HOME", "~/.local/share/pnpm", "store"),
    ("yarn", "YARN_GLOBAL_FOLDER", "~/.yarn/berry", "."),
    ("bun", "BUN_INSTALL", "~/.bun", "install/cache"),
    ("cargo", "CARGO_HOME", "~/.cargo", "registry git"),
    ("go", "GOPATH", "~/go", "pkg"),
    ("mvn", "", "~/.m2", "repository wrapper"),
    ("gradle", "GRADLE_USER_HOME", "~/.gradle", "caches daemon native wrapper .tmp"),
    ("dotnet", "NUGET_PACKAGES", "~/.nuget/packages", "."),
)
_CACHE_VARIABLES = (
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME", "NPM_CONFIG_CACHE"),
    *("YARN_CACHE_FOLDER", "GOCACHE", "GOMODCACHE", "CARGO_TARGET_DIR"),
)
# Hooks and servers named in these files would run unconfined in a person's next session.
AGENT_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    *(".codex/config.toml", ".gemini/settings.json", "opencode.json", ".amp/settings.json"),
)


def folder(variable: str, default: str) -> Path:
    """Where a program keeps its files."""
    return Path(os.path.expanduser(os.environ.get(variable, "").split(":")[0] or default))


def temporary() -> list[Path]:
    found = [Path("/tmp"), Path("/var/tmp"), own := folder("TMPDIR", "/tmp")]
    if sys.platform == "darwin" and own.name == "T":
        found.append(own.with_name("C"))  # The compilers' caches.
    return found


def caches() -> list[Path]:
    """Creates the caches of installed programs, since a confined command could not."""
    found = [Path(value) for value in map(os.getenv, _CACHE_VARIABLES) if value and value[0] == "/"]
    if sys.platform == "darwin":
        found += [Path.home() / "Library/Caches", Path.home() / "Library/pnpm/store"]
    for program, variable, default, names in _CACHES:
        base = folder(variable, default)
        if base.is_absolute() and (os.path.isdir(base) or shutil.which(program)):
            found += [base / name for name in names.split()]
    for path in found:
        with suppress(OSError):
            path.mkdir(parents=True, exist_ok=True)
    return found


def program_folders() -> list[Path]:
    return [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]


def listed(project: Project) -> list[Path]:
    """`writable`, less what lies in the repository: a workspace has its own copy of that."""
    return _listed(project.checkout)


@cache
def _listed(checkout: Project) -> list[Path]:
    """Resolved once, so that a link which an agent puts in a path's place opens nothing."""
    names = (os.path.expanduser(os.path.expandvars(name)) for name in checkout.config.writable)
    paths = {name: (checkout.root / name).resolve() for name in names}
    top = checkout.top or checkout.root
    return [p for name, p in paths.items() if os.path.isabs(name) or not p.is_relative_to(top)]
