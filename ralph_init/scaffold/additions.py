"""The few lines that the loop adds to files that are the user's."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ralph_init.runner.files import BOM, read_bytes

from .changes import Change, locate
from .source import Files

POINTERS = ("CLAUDE.md", "GEMINI.md")
_HEADING = b"# Ralph loop"


def additions(
    root: Path,
    prettier_folders: list[Path],
    files: Files,
    earlier: Files,
) -> Iterator[Change]:
    """Lines that `earlier` had are not brought back: the user has taken them out."""

    def new_lines(name: str) -> list[bytes]:
        known = _our_lines(name, earlier)
        return [line for line in _our_lines(name, files) if line not in known]

    for name in POINTERS:
        if not _is_agents_md(root / name):
            yield from _extend(root, name, new_lines(name))
    yield from _extend(root, ".gitignore", new_lines(".gitignore"), _HEADING)
    for place in prettier_folders:
        prefix = b"".join(b"/" + _literal(part) for part in root.relative_to(place).parts)
        lines = [prefix + line for line in new_lines(".prettierignore")]
        yield from _extend(root, os.path.relpath(place / ".prettierignore", root), lines, _HEADING)


def attributes(root: Path, files: Files) -> Iterator[Change]:
    """Our lines of .gitattributes always come back, since `loop.sh` cannot run with CRLF."""
    return _extend(root, ".gitattributes", _our_lines(".gitattributes", files), _HEADING)


def gitignore(root: Path, files: Files, hidden: Iterable[str]) -> bytes:
    """The template's .gitignore, with lines that show `hidden` but not another loop's logs."""
    lines = [f"!/{name}".encode() for name in hidden]
    if b"!/.ralph/" in lines:
        lines.append(b"/.ralph/*")
    lines += _displaced_patterns(root, files)
    if lines and _HEADING not in files[".gitignore"]:
        lines = [b"", _HEADING, *lines]
    return files[".gitignore"] + b"".join(line + b"\n" for line in lines)


def _displaced_patterns(root: Path, files: Files) -> list[bytes]:
    """The patterns of another loop's .ralph/.gitignore, rewritten for the project's .gitignore."""
    name, found = ".ralph/.gitignore", []
    for line in read_bytes(root / name).removeprefix(BOM.encode()).splitlines():
        if line.strip() and not line.startswith(b"#") and line not in files[name].splitlines():
            pattern = line.removeprefix(b"!")
            folder = b"/.ralph/" if b"/" in pattern.rstrip(b"/") else b"/.ralph/**/"
            negation = b"!" if line.startswith(b"!") else b""
            found.append(negation + folder + pattern.lstrip(b"/"))
    return found


def _our_lines(name: str, files: Files) -> list[bytes]:
    _, heading, rest = files.get(name, b"").rpartition(_HEADING + b"\n")
    return rest.splitlines() if heading or name in POINTERS else []


def _literal(name: str) -> bytes:
    return re.sub(rb"[\[\]*?\\]", rb"\\\g<0>", os.fsencode(name))


def _is_agents_md(pointer: Path) -> bool:
    """Whether it and AGENTS.md are one file, so that the import would be circular."""
    return pointer.resolve() == pointer.with_name("AGENTS.md").resolve()


def _extend(root: Path, name: str, lines: list[bytes], *heading: bytes) -> Iterator[Change]:
    path = locate(root, name)
    if path.is_symlink() or path.is_dir():  # A link's target may serve other projects too.
        return
    old = read_bytes(path)
    present = {_plain(line) for line in old.removeprefix(BOM.encode()).splitlines()}
    missing = [line for line in lines if _plain(line) not in present]
    if not missing or b"\0" in old:  # Our bytes would damage UTF-16.
        return
    end = b"\r\n" if b"\r\n" in old else b"\n"
    gap = end if old.endswith(b"\n") else end * 2  # One blank line before ours.
    if not old or old.endswith(end * 2):
        gap = b""
    added = b"".join(line + end for line in (*heading, *missing))
    yield Change("extend" if path.exists() else "add", name, old + gap + added)


def _plain(line: bytes) -> bytes:
    return line.strip().strip(b"/").replace(b"@./", b"@")
