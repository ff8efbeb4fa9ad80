"""Confines what an agent, a check or a hook can write, and hides credentials from it."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from ..config import FILE
from ..errors import Refusal
from ..project import Project
from ..text import one_line
from . import activation, bubblewrap, credentials, places, seatbelt

Kind = Literal["off", "wrapper", "bubblewrap", "seatbelt"]
Rules = dict[Path, bool]  # Whether a path is writable. The deepest rule holds.

_ALTERNATIVES = f"In a container, set `sandbox = false` in {FILE}; or set a `wrapper` command."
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
    return "seatbelt" if sys.platform == "darwin" else "bubblewrap"


def is_on(project: Project) -> bool:
    """Whether the loop's own sandbox is in use, rather than a wrapper or none."""
    return kind(project) in ("bubblewrap", "seatbelt")


def require(project: Project) -> None:
    """Refuses, with the fix, unless the configured confinement works here."""
    if kind(project) == "wrapper" and (cause := _trial(project)):
        raise Refusal(f"the `wrapper` in {FILE} cannot run `true`: {cause}. Correct it.")
    if not is_on(project):
        return
    if kind(project) == "bubblewrap" and not shutil.which("bwrap"):
        raise Refusal(
            "the sandbox needs bubblewrap. Install it, for example with "
            f"`sudo apt install bubblewrap`. {_ALTERNATIVES}"
        )
    for path in places.listed(project):
        if not path.exists():
            raise Refusal(f"{FILE}: `writable` lists {path}, which is missing. Create it.")
    credentials.require(project)
    if cause := _trial(project):
        fix = "Allow bubblewrap to create user namespaces (on Ubuntu, with an AppArmor profile)."
        if kind(project) == "seatbelt":
            fix = "It cannot start inside another, such as an agent's: use a plain terminal."
        raise Refusal(f"the sandbox cannot start: {cause}. {fix} {_ALTERNATIVES}")


def confine(
    project: Project,
    argv: Sequence[str],
    *,
    read_only: bool = False,
    extra: Rules | None = None,
    needed: Collection[str] = (),
) -> list[str]:
    """The workspace's programs join PATH only inside, since an agent can replace them.

    `needed` names the credentials that stay in view.
    """
    argv = activation.around(project, argv)
    if kind(project) == "wrapper":
        return ["sh", "-c", f'{project.config.wrapper.strip()} "$@"', "wrapper", *argv]
    if not is_on(project):
        return argv
    command = seatbelt.command if kind(project) == "seatbelt" else bubblewrap.command
    wanted = rules(project, read_only=read_only, extra=extra)
    return [*command(wanted, credentials.hidden(project, needed)), *argv]


def suspects(project: Project, output: str, needed: Collection[str] = ()) -> list[str]:
    """What is hidden, and may be why a command failed with this output."""
    return credentials.suspects(project, output, needed) if is_on(project) else []


def refused_a_write(output: str) -> bool:
    words = "operation not permitted" if sys.platform == "darwin" else "read-only file system"
    return words in output.lower()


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


def _trial(project: Project) -> str:
    """Why a confined command does not start, or nothing."""
    done = subprocess.run(
        confine(project, ["true"]), cwd=project.root, input=b"", capture_output=True
    )
    cause = one_line(done.stderr.decode(errors="replace")).rstrip(".")
    return (cause or f"exit code {done.returncode}") if done.returncode else ""
