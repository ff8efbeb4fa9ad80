"""The person's repository: its objects, refs and settings.

Paths are relative to the project, which may be a subfolder: one outside it starts with `../`.
"""

import posixpath
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..errors import Refusal
from ..project import Project
from .git import Git, GitError
from .ownership import Ownership

Changes = dict[str, str]  # For each path, git's letter: A, M, D or T.
_REVERSED = {"A": "D", "D": "A"}


class Status(NamedTuple):
    changed: dict[str, str]  # Tracked paths, with git's two letters: staged, then unstaged.
    untracked: list[str]  # A nested repository ends with a slash.
    ignored: list[str]  # So does a folder that is ignored as a whole.
    head: str = ""
    branch: str = ""


class Repository:
    def __init__(self, project: Project, spec: str = "") -> None:
        self.project, self.spec = project, spec
        self._diff = lru_cache(maxsize=16)(self._read_diff)  # An attempt asks for some repeatedly.

    @cached_property
    def top(self) -> Path:
        assert self.project.git_dir and self.project.top
        return self.project.top

    @cached_property
    def prefix(self) -> str:
        return "".join(f"{part}/" for part in self.project.root.relative_to(self.top).parts)

    @cached_property
    def ownership(self) -> Ownership:
        """A run for one spec logs to a file of its own, unless git ignores the main log."""
        log = self.project.relative(self.project.progress_file)
        return Ownership.of(
            self.project, self.spec if self.spec and not self._ignored([log]) else ""
        )

    @cached_property
    def unversioned(self) -> frozenset[str]:
        """The files of the ledger that no commit holds: ignored, or linked from elsewhere."""
        names = self.ownership.ledger
        linked = (name for name in names if (self.project.root / name).is_symlink())
        return frozenset({*linked, *self._ignored(names)})

    def forget_what_is_versioned(self) -> None:
        """Call it after a person's commit, which may have changed what git ignores."""
        for name in ("unversioned", "versioned"):
            vars(self).pop(name, None)

    def _ignored(self, paths: Iterable[str]) -> list[str]:
        return list(map(self.from_top, self.git.ignored(map(self.to_top, paths))))

    @cached_property
    def versioned(self) -> list[str]:
        return [name for name in self.ownership.ledger if name not in self.unversioned]

    @cached_property
    def hooks_path(self) -> Path | None:
        """`core.hooksPath`. A relative one starts at the top of the working tree."""
        configured = self.setting("core.hookspath")
        return Path(configured).expanduser() if configured else None

    @cached_property
    def hooks_in_tree(self) -> str:
        """The folder of the working tree that holds the hooks, with a slash; or nothing."""
        if not self.hooks_path:
            return ""
        folder = (self.top / self.hooks_path).resolve()
        folder = folder.parent if folder.name == "_" else folder  # Husky's stubs run those above.
        is_inside = folder.is_relative_to(self.top) and ".git" not in folder.parts
        if not is_inside or self.project.root.is_relative_to(folder):
            return ""
        return self.from_top(folder.relative_to(self.top).as_posix() + "/")

    def is_hook(self, path: str) -> bool:
        return bool(self.hooks_in_tree) and path.startswith(self.hooks_in_tree)

    def is_guarded(self, path: str) -> bool:
        return self.is_hook(path) or self.ownership.is_guarded(path)

    @cached_property
    def settings(self) -> dict[str, list[str]]:
        """Git's settings in force, each with all of its values."""
        return self.read_settings()

    def read_settings(self, *scope: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in Git(self.top, settings=()).paths("config", *scope, "--includes", "--list"):
            key, has_value, value = entry.partition("\n")
            found.setdefault(key, []).append(value if has_value else "true")
        return found

    def setting(self, key: str) -> str:
        return self.settings.get(key, [""])[-1]

    def is_on(self, key: str) -> bool:
        return self.setting(key).lower() not in ("", "false", "no", "off", "0")

    @cached_property
    def configured_hooks(self) -> dict[str, list[str]]:
        """The events of each hook that git 2.54 and later would run from the settings."""
        return {
            key.removeprefix("hook.").removesuffix(".event"): events
            for key, events in self.settings.items()
            if key.startswith("hook.") and key.endswith(".event")
        }

    @cached_property
    def git(self) -> Git:
        """Runs at the top of the checkout, and never takes the index's lock just to look."""
        no_hooks = (f"hook.{name}.enabled=false" for name in self.configured_hooks)
        return Git(self.top, {"GIT_OPTIONAL_LOCKS": "0"}).using(*no_hooks)

    def to_top(self, path: str) -> str:
        return posixpath.normpath(self.prefix + path) if self.prefix else path

    def from_top(self, path: str) -> str:
        if path.startswith(self.prefix) and path != self.prefix:
            return path.removeprefix(self.prefix)
        return posixpath.relpath(f"/{path}", f"/{self.prefix}") + (
            "/" if path.endswith("/") else ""
        )

    def require_usable(self) -> None:
        Git(self.top).require_version()
        if not self.resolve("HEAD"):
            raise Refusal(
                "the repository has no commit yet. Run `git add -A && git commit -m Start`."
            )

    def require_signing(self) -> None:
        """Signs a trial commit, so that a passphrase is asked for while someone is there."""
        if self.is_on("commit.gpgsign"):
            try:
                self.commit("HEAD^{tree}", "HEAD", "Test", sign=True)
            except GitError as error:
                raise Refusal(
                    f"commits cannot be signed: {error}. The loop has no terminal to ask in, so "
                    "unlock the key in gpg-agent or ssh-agent, or turn `commit.gpgSign` off."
                ) from None

    def resolve(self, revision: str) -> str:
        """The revision's id, or an empty string if there is no such revision."""
        return self.git.ask("rev-parse", "--verify", "-q", revision) or ""

    def is_ancestor(self, old: str, new: str) -> bool:
        return old == new or self.git.ask("merge-base", "--is-ancestor", old, new) is not None

    def read(self, commit: str, path: str) -> bytes | None:
        """The file as git would check it out, or None if the commit lacks it."""
        try:
            return self.git.raw("cat-file", "--filters", f"{commit}:{self.to_top(path)}")
        except GitError:
            return None

    def status(self, *options: str, paths: Iterable[str] = (), git: Git | None = None) -> Status:
        """Submodules are not entered, since that would run git with their settings."""
        fixed = ("--porcelain=v2", "--no-renames", "--ignore-submodules=all", "--no-ahead-behind")
        records = (git or self.git).paths(
            "status", *fixed, *options, "--", *map(self.to_top, paths)
        )
        headers, status = {}, Status({}, [], [])
        for kind, rest in ((record[0], record[2:]) for record in records):
            if kind == "#":
                name, _, headers[name] = rest.partition(" ")
            elif kind in "?!":
                (status.untracked if kind == "?" else status.ignored).append(self.from_top(rest))
            else:
                letters, *_, path = rest.split(" ", 9 if kind == "u" else 7)
                status.changed[self.from_top(path)] = letters
        head, branch = (headers.get(name, "") for name in ("branch.oid", "branch.head"))
        return status._replace(head=head, branch=branch)

    def changes(self, old: str, new: str) -> Changes:
        """Takes the ids of commits or trees. Answers are cached, so a branch's name will not do."""
        if old <= new:
            return {} if old == new else dict(self._diff(old, new))
        return {path: _REVERSED.get(how, how) for path, how in self._diff(new, old).items()}

    def _read_diff(self, old: str, new: str) -> Changes:
        fields = self.git.paths("diff-tree", "-r", "--name-status", "--no-renames", old, new)
        return dict(zip(map(self.from_top, fields[1::2]), fields[::2], strict=True))

    def project_changes(self, old: str, new: str) -> Changes:
        """The changes outside the ledger."""
        ledger = self.ownership.ledger
        return {path: how for path, how in self.changes(old, new).items() if path not in ledger}

    def patch(self, old: str, new: str, paths: Iterable[str], context: int = 3) -> str:
        options = ("-r", "-p", f"-U{context}", "--no-renames")
        inside, outside = list[str](), list[str]()
        for path in paths:
            (outside if path.startswith("../") else inside).append(self.to_top(path))
        return "".join(
            self.git.raw("diff-tree", *options, *start, old, new, "--", *group).decode(
                errors="replace"
            )
            for group, start in ((inside, [f"--relative={self.prefix}"]), (outside, []))
            if group
        )

    def graft(self, onto: str, source: str, paths: Collection[str]) -> str:
        """The tree of `onto`, with these paths as they are in `source`."""
        fields = self.git.paths("diff-tree", "-r", "--no-renames", onto, source)
        entries = [
            f"{mode} {blob}\t{path}\0"
            for (_, mode, _, blob, _), path in zip(
                map(str.split, fields[::2]), fields[1::2], strict=True
            )
            if self.from_top(path) in paths
        ]
        with TemporaryDirectory(dir=self.project.state_dir) as scratch:
            git = self.with_index(Path(scratch, "index"))
            git("read-tree", onto)
            listing = "".join(entries).encode(errors="surrogateescape")
            git("update-index", "--replace", "-z", "--index-info", stdin=listing)
            return git("write-tree")

    def with_index(self, index: Path) -> Git:
        """Git with an index of the loop's own, which is kept as one plain file."""
        plain = ["core.splitIndex", "index.sparse", "core.untrackedCache"]
        # A partial clone may lack the files that its sparse checkout leaves out.
        if not any(key.endswith((".promisor", ".partialclone")) for key in self.settings):
            plain.append("core.sparseCheckout")
        settings = (f"{key}=false" for key in plain)
        return self.git.using(
            *settings, env={"GIT_INDEX_FILE": str(index), "GIT_OPTIONAL_LOCKS": "1"}
        )

    def commit(self, tree: str, parent: str, message: str, *, sign: bool = False) -> str:
        """Makes the object, and moves no branch."""
        signing = "-S" if sign and self.is_on("commit.gpgsign") else "--no-gpg-sign"
        text = message.encode(errors="replace")
        return self.git("commit-tree", signing, "-p", parent, tree, stdin=text)
