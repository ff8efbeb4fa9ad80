"""Runs git without the repository's hooks, and out of reach of the terminal's signals."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from ..errors import Refusal
from ..text import one_line

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false"),
    *("log.showSignature=false", "submodule.recurse=false", "i18n.logOutputEncoding=UTF-8"),
    *("core.safecrlf=false", "core.ignoreStat=false"),
)


_which = cache(shutil.which)


def program(name: str) -> str:
    """Found once: an agent may write to a folder on PATH, such as the project's virtualenv."""
    return _which(name, path=os.environ.get("PATH")) or name


class GitError(Refusal):
    pass


class Git:
    def __init__(self, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        self.cwd = cwd
        self.env = {**os.environ, "GIT_LITERAL_PATHSPECS": "1", **(env or {})}

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            done = subprocess.run(
                [program("git"), *settings, *args],
                cwd=self.cwd,
                env=self.env,
                input=stdin,
                capture_output=True,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Refusal("git is not installed. Install it, then try again.") from None
        if done.returncode:
            cause = one_line(os.fsdecode(done.stderr), 400) or f"exit code {done.returncode}"
            raise GitError(f"`git {args[0]}` failed: {cause}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """For commands whose failure is an answer."""
        try:
            return self(*args, stdin=stdin)
        except GitError:
            return None

    def require_identity(self) -> None:
        if not (self.ask("var", "GIT_AUTHOR_IDENT") and self.ask("var", "GIT_COMMITTER_IDENT")):
            raise Refusal(
                "git does not know who you are. Run `git config --global user.name NAME` "
                "and `git config --global user.email ADDRESS`."
            )


def open_operation(git_dir: Path) -> str | None:
    present = (name for mark, name in _OPERATIONS.items() if (git_dir / mark).exists())
    return next(present, None)


def path_list(paths: Iterable[str]) -> bytes:
    """For standard input, with `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
