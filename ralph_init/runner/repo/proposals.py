"""An agent's edits to guarded files wait on a ref. Accepting them applies their difference."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import Refusal
from ..files import write_atomic
from ..text import some
from . import inputs
from .git import GitError, open_operation
from .repository import Repository


def changed_lines(repository: Repository, old: str, new: str, path: str) -> list[str]:
    lines = repository.patch(old, new, [path], context=0).split("\n")
    edits = (line for line in lines if line[:1] in ("+", "-") and line[1:].strip())
    return [line for line in edits if not line.startswith(("+++ ", "--- "))]


def merged(repository: Repository, ref: str) -> dict[str, bytes | None]:
    """What each file becomes. None stands for the ref's own version. Later edits are kept."""
    if not (base := repository.resolve(f"{ref}^")):
        raise Refusal(f"{ref} is gone, so there is nothing to apply. Add `no` to dismiss it.")
    contents, conflicts = dict[str, bytes | None](), []
    for path in repository.project_changes(base, repository.resolve(ref)):
        old, new = repository.read(base, path), repository.read(ref, path)
        now = _on_disk(repository.project.root / path)
        if now == old:
            contents[path] = None
        elif now == new:
            continue
        elif result := now and old and new and _merge(repository, now, old, new):
            contents[path] = result
        else:
            conflicts.append(path)
    if conflicts:
        raise Refusal(
            f"the proposal no longer fits {some(conflicts)}, so nothing was changed. "
            f"Take what you want from `git show {ref}`, then dismiss it by adding `no`."
        )
    return contents


def apply(repository: Repository, ref: str, contents: dict[str, bytes | None]) -> None:
    for path, content in contents.items():
        if content is not None:
            write_atomic(repository.project.root / path, content)
        elif repository.read(ref, path) is None:
            (repository.project.root / path).unlink()
        else:
            repository.git("restore", f"--source={ref}", "--", repository.to_top(path))


def are_clean(repository: Repository, paths: Collection[str]) -> bool:
    """Whether a commit of these files would hold none of the person's own work."""
    status = repository.status("--branch", "-uall", "--ignored", paths=paths)
    is_busy = open_operation(repository.project.git_dir) or status.branch == "(detached)"
    return not (is_busy or status.changed or status.untracked or status.ignored)


def commit(repository: Repository, paths: Collection[str], subject: str) -> bool:
    """Returns whether it could. A running loop may move the branch at the same moment."""
    for _ in range(3):
        with suppress(GitError):
            inputs.commit(repository, repository.status("--branch", paths=paths), paths, subject)
            return True
    return False


def _on_disk(path: Path) -> bytes | None:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    return path.read_bytes() if path.is_file() else None


def _merge(repository: Repository, now: bytes, old: bytes, new: bytes) -> bytes | None:
    """Two agents often append to one file. Then both texts stay, if no removed line comes back."""
    with TemporaryDirectory() as scratch:
        files = {f"{scratch}/{n}": content for n, content in enumerate((now, old, new))}
        for name, content in files.items():
            Path(name).write_bytes(content)
        with suppress(GitError):
            return repository.git.raw("merge-file", "-p", *files)
        with suppress(GitError):
            both = repository.git.raw("merge-file", "-p", "--union", *files)
            return both if _lines(both) + _lines(old) == _lines(now) + _lines(new) else None
    return None


def _lines(content: bytes) -> Counter[bytes]:
    return Counter(filter(bytes.strip, content.splitlines()))
