"""Three-way merges of the files that both the template and the user edit."""

import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ralph_init.runner import config
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import BOM, decode, refuse_conflict_markers
from ralph_init.runner.repo.git import Git, GitError

# The answers that are also settings in ralph.toml, where the user may have changed them since.
SETTINGS = ("task_file", "checks", "agent", "agent_command", "jobs", "sandbox")


class Versions(NamedTuple):
    yours: str
    base: str
    template: str


def merge(name: str, yours: bytes, base: bytes, new: bytes, changed: Collection[str]) -> bytes:
    """`changed` names the answers just changed. Line ends and a byte-order mark stay."""
    saved = decode(yours, name)
    if "\0" in saved:
        raise Refusal(f"{name} holds a NUL byte, so it cannot be merged. Save it as UTF-8 text.")
    versions = Versions(plain(saved), base.decode(), new.decode())
    refuse_conflict_markers(versions.yours, name)
    if versions.yours and not versions.yours.endswith("\n"):
        versions = versions._replace(yours=versions.yours + "\n")
    before = versions.yours
    if name == "ralph.toml":
        for key in config.SETTINGS:
            versions = _settle(versions, key, key in changed)
    merged = _merge_file(versions)
    if merged == before:
        return yours
    if "\r\n" in saved:
        merged = merged.replace("\n", "\r\n")
    return (BOM + merged if saved.startswith(BOM) else merged).encode()


def plain(saved: str) -> str:
    return saved.removeprefix(BOM).replace("\r\n", "\n")


def has_conflict(content: bytes) -> bool:
    return bool(re.search(rb"^(\xef\xbb\xbf)?<{7} yours", content, re.MULTILINE))


def _merge_file(versions: Versions) -> str:
    if versions.base == versions.template:
        return versions.yours
    if versions.yours in (versions.base, versions.template):
        return versions.template
    with TemporaryDirectory(prefix="ralph-init-") as scratch:
        for name, text in versions._asdict().items():
            Path(scratch, name).write_bytes(text.encode())
        result = Path(scratch, "yours")
        try:
            Git(Path(scratch))("merge-file", *Versions._fields)
        except GitError:
            if not has_conflict(result.read_bytes()):
                raise
        return result.read_bytes().decode()


def _settle(versions: Versions, key: str, is_changed: bool) -> Versions:
    """Gives all three versions the same lines for a setting: a new answer's, or the user's own.

    So changes to neighbouring settings do not conflict. A new default is left to the merge.
    """
    yours, base, template = (_setting(text, key) for text in versions)
    if not (base and template):
        return versions
    if key not in SETTINGS and (not yours or versions.base[base] != versions.template[template]):
        return versions
    wanted = versions.template[template] if is_changed or not yours else versions.yours[yours]
    if is_changed and not yours:
        yours = slice(0, 0)
    return Versions._make(
        text[: lines.start] + wanted + text[lines.stop :] if lines else text
        for text, lines in zip(versions, (yours, base, template), strict=True)
    )


def _setting(text: str, key: str) -> slice | None:
    """Where a setting stands: from its key to the first line end at which its value is whole."""
    if start := re.search(rf"""^[ \t]*["']?{key}["']?[ \t]*=""", text, re.MULTILINE):
        for end in re.compile(r"\n").finditer(text, start.end()):
            with suppress(tomllib.TOMLDecodeError):
                tomllib.loads(text[start.start() : end.end()])
                return slice(start.start(), end.end())
    return None
