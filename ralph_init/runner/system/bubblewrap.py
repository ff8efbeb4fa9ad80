"""The sandbox's rules as a bubblewrap command, for Linux."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ..repo.git import program
from .credentials import Hidden

# Root may still use other users' files, but loses the power to undo a mount.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETFCAP", "SETGID", "SETUID", "NET_BIND_SERVICE")


def command(rules: Mapping[Path, bool], hidden: Hidden) -> list[str]:
    words = [program("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]
    if os.geteuid() == 0:
        words += [word for name in _ROOT_KEEPS for word in ("--cap-add", f"CAP_{name}")]
    return [*words, *_mounts(frozenset(rules.items())), *_covers(hidden), "--"]


@lru_cache(maxsize=64)  # Each workspace has the same rules for command after command.
def _mounts(rules: frozenset[tuple[Path, bool]]) -> list[str]:
    mounted: dict[Path, bool] = {}
    for path, writable in sorted(rules):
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


def _covers(hidden: Hidden) -> list[str]:
    """A hidden folder or file looks empty, which programs take better than a refusal."""
    words = [word for name in hidden.variables for word in ("--unsetenv", name)]
    for path in map(str, hidden.paths):
        is_folder = os.path.isdir(path)
        words += ["--tmpfs", path, "--remount-ro"] if is_folder else ["--dev-bind", "/dev/null"]
        words.append(path)
    return words
