"""The working tree, seen through an index of our own, so that a person's staging is never used.

Paths are relative to the project, which may be a subfolder of the repository.
"""

import os
import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from .project import Project
from .repo.git import Git, GitError, path_list

Changes = dict[str, str]  # For each path, git's letter: A, M, D or T.
_PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


class Status(NamedTuple):
    head: str
    branch: str
    changed: dict[str, str]  # Tracked paths, with git's two letters: staged, then unstaged.
    untracked: list[str]  # A nested repository ends with a slash.
    ignored: list[str]  # So does a folder that is ignored as a whole.
    in_submodules: list[str]  # Changed submodules, and untracked files inside any.


class Workspace:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.scratch = project.git_dir / "ralph-index"  # Hooks write here, so not in `ralph/`.
        self.index = self.scratch / "index"
        self.git = Git(project.root, {"GIT_INDEX_FILE": str(self.index)})
        self.their_git = Git(project.root, {"GIT_OPTIONAL_LOCKS": "0"})
        self.prefix = self.their_git("rev-parse", "--show-prefix")
        self.signs = self.their_git.ask("config", "--bool", "commit.gpgSign") == "true"
        self.staged: str | None = None  # The tree that our index is known to hold.
        self._trees: dict[str, str] = {}
        self._ignored: dict[str, bool] = {}

    def open(self) -> None:
        """Start from a copy of the real index: its timestamps spare git from reading every file."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        with suppress(FileNotFoundError):
            shutil.copy2(self.project.git_dir / "index", self.index)
        self.staged = None

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self.git("rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]

    def reset(self, commit_or_tree: str) -> None:
        if self.staged != self.tree_of(commit_or_tree):
            self.git("read-tree", "--reset", commit_or_tree)
            self.staged = self.tree_of(commit_or_tree)

    def is_ignored(self, path: str) -> bool:
        """As it was when first asked: a person's choice, not an agent's later edit."""
        if path not in self._ignored:
            git = Git(self.project.root, {"GIT_LITERAL_PATHSPECS": "0"})
            self._ignored[path] = git.ask("check-ignore", "-q", f"./{path}") is not None
        return self._ignored[path]

    def status(self, *, untracked: bool = True, git: Git | None = None) -> Status:
        scope = ("-uall", "--ignored=matching") if untracked else ("-uno",)
        options = ("--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=none")
        output = (git or self.git)("status", "--porcelain=v2", "-z", *options, *scope, "--", ".")
        headers, status = {}, Status("", "", {}, [], [], [])
        for record in filter(None, output.split("\0")):
            kind, rest = record[0], record[2:]
            if kind == "#":
                name, _, headers[name] = rest.partition(" ")
            elif kind in "?!":
                paths = status.untracked if kind == "?" else status.ignored
                paths.append(rest.removeprefix(self.prefix))
            else:
                letters, submodule, *_, path = rest.split(" ", 9 if kind == "u" else 7)
                self._note(status, path.removeprefix(self.prefix), letters, submodule)
        return status._replace(head=headers["branch.oid"], branch=headers["branch.head"])

    def _note(self, status: Status, path: str, letters: str, submodule: str) -> None:
        if submodule != "S..U":
            status.changed[path] = letters
        if submodule[1:3] != "..":
            status.in_submodules.append(path)
        if submodule[3] == "U":
            listing = Git(self.project.root / path)("ls-files", "-zo", "--exclude-standard")
            inside = [f"{path}/{name}" for name in filter(None, listing.split("\0"))]
            status.untracked.extend(inside)
            status.in_submodules.extend(inside)

    def stage(self, paths: Collection[str]) -> str:
        """Returns the resulting tree."""
        if paths:
            self.staged = None
            root = str(self.project.root)
            folders = {os.path.dirname(f"{root}/{path}") for path in paths}
            links = {folder for folder in folders if os.path.realpath(folder) != folder}
            # Git refuses to look at a path whose folder has become a link.
            gone = {path for path in paths if os.path.dirname(f"{root}/{path}") in links}
            self.unstage(gone)
            options = ("--add", "--remove", "--replace", "-z", "--stdin")
            self.git("update-index", *options, stdin=path_list(p for p in paths if p not in gone))
        self.staged = self.staged or self.git("write-tree")
        self._trees[self.staged] = self.staged
        return self.staged

    def unstage(self, paths: Collection[str]) -> None:
        if paths:
            self.staged = None
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=path_list(paths))

    def changes(self, old: str, new: str) -> Changes:
        options = ("-r", "-z", "--name-status", "--no-renames", "--relative")
        fields = self.git("diff-tree", *options, old, new).split("\0")
        return dict(zip(fields[1::2], fields[::2], strict=False))

    def patch(self, old: str, new: str, paths: Iterable[str], context: int = 3) -> str:
        options = ("-r", "-p", f"-U{context}", "--no-renames", "--relative")
        return self.git.raw("diff-tree", *options, old, new, "--", *paths).decode(errors="replace")

    def restore(self, source: str, changes: Changes) -> None:
        """Undo `changes`, which were measured from `source`, in the working tree."""
        for path in (path for path, letter in changes.items() if letter == "A"):
            (self.project.root / path).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((self.project.root / path).parent)
        self.reset(source)
        if existing := [path for path, letter in changes.items() if letter != "A"]:
            self.git("checkout-index", "-f", "-u", "-z", "--stdin", stdin=path_list(existing))
            # With other line ends than before, they would look changed to the real index.
            self.their_git.ask("update-index", "-z", "--stdin", stdin=path_list(existing))

    @cached_property
    def hidden(self) -> list[str]:
        """Tracked files that a person has told git not to look at."""
        entries = self.their_git("ls-files", "-vz").split("\0")
        flagged = (entry[2:] for entry in entries if entry and entry[0] in "Ssh")
        return [path for path in flagged if (self.project.root / path).is_file()]

    def announce(self, added: Iterable[str]) -> None:
        """Let checks that list files through git see the new ones, without staging them."""
        # `git reset` would never clear the mark from an empty file.
        if paths := path_list(p for p in added if (self.project.root / p).lstat().st_size):
            self.their_git.ask("add", "--intent-to-add", *_PATHS_ON_STDIN, stdin=paths)

    def index_for_hooks(self) -> Git:
        """A copy of our index that hides unstaged edits, which some hooks shelve and may lose."""
        copy = self.scratch / "hook-index"
        shutil.copy2(self.index, copy)
        assert self.project.top
        git = Git(self.project.top, {"GIT_INDEX_FILE": str(copy)})
        if unstaged := git.raw("diff", "--name-only", "-z"):
            git("update-index", "--skip-worktree", "-z", "--stdin", stdin=unstaged)
        return git

    def make_commit(self, tree: str, parent: str, message: str, *, sign: bool = False) -> str:
        options = ["-S"] if sign and self.signs else []
        text = message.encode(errors="replace")
        commit = self.git("commit-tree", *options, "-p", parent, tree, stdin=text)
        self._trees[commit] = tree
        return commit

    def move_branch(self, branch: str, old: str, new: str, why: str) -> None:
        """Fails if the branch is no longer at `old`, so a person's commit is never dropped."""
        self.git("update-ref", "-m", f"ralph: {why}", f"refs/heads/{branch}", new, old)

    def sync_their_index(self, keep: Iterable[str] = ()) -> None:
        """Make the real index agree with HEAD, inside the project only."""
        specs = path_list([".", *(f":(exclude,literal){path}" for path in keep)])
        git = Git(self.project.root, {"GIT_LITERAL_PATHSPECS": "0"})
        for tries_left in reversed(range(30)):  # An editor's `git status` may hold the lock.
            try:
                git("reset", "-q", *_PATHS_ON_STDIN, stdin=specs)
                return
            except GitError as error:
                if not tries_left or "index.lock" not in str(error):
                    raise
                time.sleep(0.1)
