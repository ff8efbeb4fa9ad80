"""The paths that the sandbox opens or closes."""

import os
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..project import Project
from ..repo.git import Git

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
_AGENT_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    *(".codex/config.toml", ".gemini/settings.json", "opencode.json", ".amp/settings.json"),
)
_GIT_GUARDED = ("hooks", "config", "config.worktree", "ralph", "commondir", "gitdir", "worktrees")


def folder(variable: str, default: str) -> Path:
    """Where a program keeps its files."""
    return Path(os.path.expanduser(os.environ.get(variable, "").split(":")[0] or default))


def temporary() -> list[Path]:
    return [Path("/tmp"), Path("/var/tmp"), folder("TMPDIR", "/tmp")]


def caches() -> list[Path]:
    """Those of installed programs are created, because that cannot be done from inside."""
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


@cache
def listed(project: Project) -> list[Path]:
    """Resolved once, so that a link which an agent puts in a path's place opens nothing."""
    names = (os.path.expanduser(os.path.expandvars(name)) for name in project.config.writable)
    return [(project.root / name).resolve() for name in names]


def guarded(project: Project) -> list[Path]:
    """Files in the project that later run as code outside the sandbox."""
    paths = [project.root / name for name in ("loop.sh", ".ralph/runner", *_AGENT_SETTINGS)]
    if project.top is None:
        return paths
    hooks = hooks_folder(project).resolve()
    if hooks.name == "_":  # Husky's stubs run the scripts above them.
        hooks = hooks.parent
    return [*paths, hooks] if hooks.is_dir() and not project.root.is_relative_to(hooks) else paths


def git_rules(project: Project, writable: bool) -> dict[Path, bool]:
    if project.top is None:
        return {}
    common = _common_dir(project)
    rules = {project.top / ".git": False, common: writable, project.git_dir: writable}
    if writable:
        (common / "hooks").mkdir(exist_ok=True)  # Only what exists can be closed.
        rules |= {up / name: False for up in (common, project.git_dir) for name in _GIT_GUARDED}
    return rules


@cache
def hooks_folder(project: Project) -> Path:
    assert project.top
    values = Git(project.root).ask("config", "--type=path", "--get-all", "core.hooksPath") or ""
    configured = values.splitlines()[:-1]  # The last is the runner's own, which turns hooks off.
    return project.top / configured[-1] if configured else _common_dir(project) / "hooks"


def _common_dir(project: Project) -> Path:
    with suppress(FileNotFoundError):  # Only a linked worktree has this file.
        return (project.git_dir / (project.git_dir / "commondir").read_text().strip()).resolve()
    return project.git_dir
