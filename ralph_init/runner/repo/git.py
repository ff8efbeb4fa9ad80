"""Runs git without the repository's hooks, and out of reach of the terminal's signals."""

import os
import re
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
OLDEST = (2, 25)
PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")

_which = cache(shutil.which)


def program(name: str) -> str:
    """A program's path. It is looked up only once, since an agent may write to a folder on PATH."""
    return _which(name, path=os.environ.get("PATH")) or name


class GitError(Refusal):
    pass


class Git:
    def __init__(
        self, cwd: Path, env: Mapping[str, str] | None = None, settings: Iterable[str] = _SETTINGS
    ) -> None:
        self.cwd, self.settings = cwd, tuple(settings)
        self.env = {**os.environ, "GIT_LITERAL_PATHSPECS": "1", "LANGUAGE": "C", **(env or {})}

    def using(
        self, *settings: str, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> "Git":
        return Git(cwd or self.cwd, {**self.env, **(env or {})}, self.settings + settings)

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        settings = [word for setting in self.settings for word in ("-c", setting)]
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
            if not self.cwd.is_dir():
                raise
            raise Refusal("git is not installed. Install it, then try again.") from None
        if done.returncode:
            cause = one_line(os.fsdecode(done.stderr), 400) or f"exit code {done.returncode}"
            raise GitError(f"`git {args[0]}` failed: {cause}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """Returns None if the command fails. This is for commands whose failure is an answer."""
        try:
            return self(*args, stdin=stdin)
        except GitError:
            return None

    def paths(self, command: str, *args: str) -> list[str]:
        return self(command, "-z", *args).split("\0")[:-1]

    def ignored(self, paths: Iterable[str]) -> list[str]:
        git = self.using(env={"GIT_LITERAL_PATHSPECS": "0"})  # `check-ignore` refuses the setting.
        found = git.ask("check-ignore", "-z", "--stdin", stdin=path_list(paths))
        return (found or "").split("\0")[:-1]

    def require_version(self) -> str:
        version = self("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
            raise Refusal(f"{version} is too old. Install git {OLDEST[0]}.{OLDEST[1]} or newer.")
        return version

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
    """The paths as git reads them from standard input with `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
