"""The sandbox's rules as a Seatbelt profile, for macOS. Of its lines, the last that fits holds."""

from collections.abc import Mapping
from pathlib import Path

from ..repo.git import program
from .credentials import Hidden

# Terminals and the like, but not disks.
_DEVICES = r'(regex #"^/dev/(null|zero|u?random|tty.*|ptmx|dtracehelper|std(in|out|err)|fd/.*)$")'


def command(rules: Mapping[Path, bool], hidden: Hidden) -> list[str]:
    unset = [word for name in hidden.variables for word in ("-u", name)]
    return ["/usr/bin/env", *unset, program("sandbox-exec"), "-p", profile(rules, hidden)]


def profile(rules: Mapping[Path, bool], hidden: Hidden) -> str:
    """All else is allowed: the network, and system services such as the one that TLS needs."""
    lines = ["(version 1)", "(allow default)", "(deny file-write*)"]
    lines.append(f"(allow file-write* {_DEVICES})")
    for path, writable in sorted(rules.items()):  # A folder comes before what is in it.
        lines.append(f"({'allow' if writable else 'deny'} file-write* (subpath {_quoted(path)}))")
    for path in hidden.paths:
        lines.append(f"(deny file-read-data file-write* (subpath {_quoted(path)}))")
        lines.append(f"(deny network-outbound (remote unix-socket (subpath {_quoted(path)})))")
    # Rules go by path, so one could be escaped by renaming a folder above it.
    closed = [*(path for path, writable in rules.items() if not writable), *hidden.paths]
    opened = {path for path, writable in rules.items() if writable}
    above = {up for path in closed for up in path.parents if opened & {up, *up.parents}}
    lines += [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in sorted(above)]
    return "\n".join(lines)


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
