"""Confines what an agent, a check or a commit hook can write. Reads and the network stay open."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from ..config import FILE, Role
from ..errors import Refusal
from ..project import Project
from ..repo.git import program
from ..text import one_line
from . import activation, places

# "own" is the sandbox inside claude and codex, for systems that have no bubblewrap.
Kind = Literal["off", "wrapper", "bubblewrap", "own"]
Rules = dict[Path, bool]  # Whether a path is writable. The deepest rule holds.

_ALTERNATIVES = f"In a container, set `sandbox = false` in {FILE}; or set a `wrapper` command."
# Root keeps its way with other users' files, but not the power to undo a mount.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETFCAP", "SETGID", "SETUID", "NET_BIND_SERVICE")
CODEX_PLACEHOLDERS = (".agents", ".aws", ".codex", ".git")
_CLAUDE_PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile"),
    *(".ripgreprc", ".vscode", ".zprofile", ".zshrc"),
)


def kind(project: Project) -> Kind:
    if project.config.wrapper.strip():
        return "wrapper"
    if not project.config.sandbox:
        return "off"
    return "bubblewrap" if sys.platform == "linux" else "own"


def require(project: Project, roles: Iterable[Role]) -> None:
    """Refuses, with the fix, unless the configured confinement works here."""
    match kind(project):
        case "own":
            for agent in {role.agent for role in roles} - {"claude", "codex", "custom"}:
                raise Refusal(
                    f"on this system only claude and codex can be confined, not {agent}. "
                    f"Use one of them. {_ALTERNATIVES}"
                )
        case "wrapper":
            if cause := _trial(project):
                raise Refusal(f"the `wrapper` in {FILE} cannot run `true`: {cause}. Correct it.")
        case "bubblewrap":
            if not shutil.which("bwrap"):
                raise Refusal(
                    "the sandbox needs bubblewrap. Install it, for example with "
                    f"`sudo apt install bubblewrap`. {_ALTERNATIVES}"
                )
            for path in places.listed(project):
                if not path.exists():
                    raise Refusal(f"{FILE}: `writable` lists {path}, which is missing. Create it.")
            if cause := _trial(project):
                raise Refusal(
                    f"the sandbox cannot start: {cause}. Allow bubblewrap to create user "
                    f"namespaces (on Ubuntu, with an AppArmor profile). {_ALTERNATIVES}"
                )


def confine(
    project: Project, argv: Sequence[str], *, read_only: bool = False, extra: Rules | None = None
) -> list[str]:
    """The workspace's programs join PATH only inside, since an agent can replace them."""
    argv = activation.around(project, argv)
    match kind(project):
        case "wrapper":
            return ["sh", "-c", f'{project.config.wrapper.strip()} "$@"', "wrapper", *argv]
        case "bubblewrap":
            wanted = rules(project, read_only=read_only, extra=extra)
            return [*_bubblewrap(), *_mounts(wanted), "--", *argv]
    return argv


def rules(project: Project, *, read_only: bool = False, extra: Rules | None = None) -> Rules:
    """Real paths that exist. Of two rules for one path, the later one holds."""
    checkout = project.checkout
    found = {**_surroundings(checkout), **_existing(extra or {})}
    for path in places.listed(project):
        if os.path.realpath(path) == str(path) and path.exists():
            found[path] = True
    found[project.top or project.root] = not read_only
    closed = [project.root / name for name in places.AGENT_SETTINGS]
    closed += [checkout.common_dir] if checkout.top else []
    return found | _existing(dict.fromkeys(closed, False))


def remove_placeholders(project: Project) -> None:
    """A CLI's own sandbox mounts on empty files or folders, and leaves them there when killed."""
    root = project.root
    for path in (*root.glob(".claude/*"), *(root / name for name in _CLAUDE_PLACEHOLDERS)):
        with suppress(OSError):
            status = path.lstat()
            if status.st_mode == stat.S_IFREG | 0o444 and not status.st_size:
                path.unlink()
    for name in CODEX_PLACEHOLDERS:
        with suppress(OSError):
            (root / name).rmdir()


@cache
def _surroundings(checkout: Project) -> Rules:
    # The home folder or the repository may lie in a temporary folder, and must not open with it.
    closed = _existing(dict.fromkeys([Path.home(), *places.program_folders()], False))
    opened = _existing(dict.fromkeys([*places.temporary(), *places.caches()], True))
    return closed | opened | {checkout.top or checkout.root: False}


def _existing(wanted: Rules) -> Rules:
    return {path.resolve(): writable for path, writable in wanted.items() if os.path.exists(path)}


def _mounts(wanted: Rules) -> list[str]:
    mounted: Rules = {}
    for path, writable in sorted(wanted.items()):
        above = next((parent for parent in path.parents if parent in mounted), None)
        if writable == (above is not None and mounted[above]):
            continue
        if above and not writable:
            # A mount cannot be renamed. A plain folder above it could, and then be made anew.
            between = path.parents[: path.parents.index(above)]
            mounted |= dict.fromkeys(reversed(between), True)
        mounted[path] = writable
    words = []
    for path, writable in mounted.items():
        opened = "--dev-bind-try" if path.is_relative_to("/dev") else "--bind-try"
        words += [opened if writable else "--ro-bind-try", str(path), str(path)]
    return words


def _bubblewrap() -> list[str]:
    command = [program("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    command += ["--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]
    if os.geteuid() == 0:
        command += [word for name in _ROOT_KEEPS for word in ("--cap-add", f"CAP_{name}")]
    return command


def _trial(project: Project) -> str:
    """Why a confined command does not start, or nothing."""
    done = subprocess.run(
        confine(project, ["true"]), cwd=project.root, input=b"", capture_output=True
    )
    cause = one_line(done.stderr.decode(errors="replace")).rstrip(".")
    return (cause or f"exit code {done.returncode}") if done.returncode else ""
