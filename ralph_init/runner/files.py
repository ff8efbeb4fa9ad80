"""Reading users' files and replacing them without a moment in which they are half written."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import Refusal

BOM = "\ufeff"
MEGABYTE = 1_000_000
_CONFLICT = re.compile(r"^<{7} .*\n(?:(?!<{7} ).*\n)*?>{7} ", re.MULTILINE)


def read_bytes(path: Path, limit: int = 20 * MEGABYTE) -> bytes:
    """The file's content, or nothing if there is no such file."""
    try:
        if path.stat().st_size > limit:
            raise Refusal(f"{path} is over the limit of {limit // MEGABYTE} MB. Make it smaller.")
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def decode(data: bytes, name: object) -> str:
    """Line ends and a byte-order mark are kept, so that an edit can leave them alone."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{name}:{line} is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: Path, limit: int = 20 * MEGABYTE) -> str:
    """Drops a byte-order mark and makes line ends LF, so do not write the result back."""
    text = decode(read_bytes(path, limit), path).removeprefix(BOM)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def refuse_conflict_markers(text: str, name: object) -> None:
    if "<<<<<<< " in text and (conflict := _CONFLICT.search(text)):
        line = text.count("\n", 0, conflict.start()) + 1
        raise Refusal(f"{name}:{line} has conflict markers. Keep the lines you want, remove them.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft, which takes the place of `path` unless writing it fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{os.getpid()}.ralph-tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomic(path: Path, content: str | bytes) -> None:
    path = Path(os.path.realpath(path))
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
