"""A clone of the repository in which one agent works at a time. Every change is the agent's.

Its life: `open`, then for each job `furnish`, `expose` before a command, and `snapshot` after an
agent or `absorb` after any other command.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ..records.state import read_state, write_state
from ..system import activation, sandbox
from ..system.commands import Result
from ..text import some
from . import carried, dependencies, kinds, leaks, sites, strays, untracked
from .clone import Clone, delete
from .dependencies import SetupStep
from .git import GitError
from .ledger import Ledger
from .repository import Repository
from .scratch import Scratch
from .versions import Version

_HELPERS = {
    path.name: path.read_bytes() for path in Path(__file__).with_name("python").glob("*.py")
}


class Contents(NamedTuple):
    """What is known of a workspace, stored for the next run."""

    folder: str
    token: str
    copies: carried.Copies
    by_setup: dict[str, str]  # What the set-up made, with stamps. A dependency folder has none.
    by_checks: dict[str, str]  # The ignored files that the checks made, with stamps.
    set_up_for: list[str]  # The `tree` and `setting` of the last `Installation` that went well.
    used: bool  # An agent has been here.

    @property
    def made(self) -> dict[str, str]:
        return self.by_checks | self.by_setup


class Installation(NamedTuple):
    """The last set-up."""

    tree: str
    setting: str
    steps: list[SetupStep]
    failed: dict[SetupStep, Result]


class Snapshot(NamedTuple):
    """What an agent has left."""

    tree: str  # With the ledger and the guarded files as they were.
    with_guarded: str  # The same with its edits to guarded files, if it made any.
    left_out: list[str]  # No commit can hold these, so they were moved away.
    altered: list[str]  # The copies of the person's ignored files that it has changed.
    in_submodules: list[str]
    bulk: str  # Says why some new files are among `left_out` although git does not ignore them.
    leaks: list[leaks.Leak]  # Secrets, which were masked or moved away.


class Workspace:
    def __init__(self, repository: Repository, number: int, contents: Contents) -> None:
        self.repository, self.number, self.contents = repository, number, contents
        self.home = _home(repository, number)
        self.clone = Clone(repository, Path(contents.folder), self.home / "index")
        self.project = repository.project.copied_to(self.clone.folder)
        self.scratch = Scratch(self.clone, own_objects=sandbox.kind(self.project) == "wrapper")
        self.env = {"RALPH_WORKER": str(number)}
        self.branch = "ralph"  # What its own git calls the branch.
        self.installation = Installation(contents.set_up_for[0], contents.set_up_for[1], [], {})
        self.may_fail: dict[SetupStep, bool] = {}  # Whether each failed from the start.
        self.ledger_files: Mapping[str, bytes] = {}  # As the loop last wrote them.
        self.tree = ""  # What the index holds, once that is known.
        offered = {path: stamps[0] for path, stamps in contents.copies.items()}
        self.offer = carried.Offer(offered, [], [])
        self._is_clean = False  # Nothing has run here since the files matched the index.

    @classmethod
    def find(cls, repository: Repository, number: int = 1) -> "Workspace | None":
        stored = read_state(_home(repository, number) / "contents.json")
        if stored and sites.is_own(Path(stored["folder"]), repository.project, stored["token"]):
            return cls(repository, number, Contents(**stored))
        return None

    @classmethod
    def every(cls, repository: Repository) -> list["Workspace"]:
        homes = _home(repository, 1).parent.glob("[0-9]*")
        found = (cls.find(repository, number) for number in sorted(int(one.name) for one in homes))
        return [workspace for workspace in found if workspace]

    @classmethod
    def open(cls, repository: Repository, number: int = 1) -> "Workspace":
        if found := cls.find(repository, number):
            return found
        token = os.urandom(8).hex()
        delete(_home(repository, number))
        folder = sites.choose(repository.project, number)
        made = cls(repository, number, Contents(str(folder), token, {}, {}, {}, ["", ""], False))
        write_state(made.home / "contents.json", made.contents._asdict())
        sites.make(folder, repository.project, token)
        return made

    def remove(self) -> None:
        sites.remove(self.clone.folder)
        delete(self.home)

    def renewed(self) -> "Workspace":
        self.remove()
        fresh = self.open(self.repository, self.number)
        fresh.branch, fresh.offer = self.branch, self.offer
        return fresh

    def note(self, **fields: object) -> None:
        contents = self.contents._replace(**fields)  # type: ignore[arg-type]
        if contents != self.contents:
            self.contents = contents
            write_state(self.home / "contents.json", contents._asdict())

    def furnish(self, version: Version, notice: Callable[[str], None]) -> None:
        """Checks that version out, with the person's ignored files as they are now."""
        self.offer = carried.renewed(self.repository, self.offer)
        carried.learn_secrets(self.repository, self.offer.stamps)
        self.scratch.read_refs()
        for path in self.contents.copies.keys() - self.offer.stamps.keys():
            self.clone.remove(path)
            self._is_clean = False
        self.check_out(version.tree, version.ledger)
        if left_out := self.offer.too_large:
            notice(
                "The workspace lacks these ignored files, which are too many or too large: "
                f"{some(left_out)}. List those that it needs in {carried.LIST}."
            )

    def check_out(self, tree: str, ledger: Ledger) -> None:
        """Strays are deleted, so take a `snapshot` first if an agent has been here."""
        if not self._is_clean and self.clone.index.exists():
            found = strays.find(self.clone, self.contents.copies, self.contents.made)
            self.clone.remove(*found.new, *found.ignored)
            self.clone.forget_bytecode(found.changed)
        if not self._is_clean or tree != self.tree:
            self._switch_to(tree)
        self._put(ledger)
        self._carry()

    def record(self, ledger: Ledger) -> str:
        """Writes and stages the ledger. Returns the tree."""
        self._put(ledger)
        for name, content in ledger.only(self.repository.versioned).items():
            self.clone.backdate(name, content)
        self.tree = self.clone.stage(self.repository.versioned)
        return self.tree

    def merge(self, base: str, work: str) -> list[str] | None:
        """Adds the changes from `base` to `work`. Returns the conflicts, or None if it cannot."""
        before = self.tree
        try:
            conflicts = self.clone.merge(base, before, work)
        except GitError:  # A file that git does not track is in the way.
            self._switch_to(before)
            return None
        self.tree = self.clone.stage(conflicts)
        edited = self.repository.changes(base, work) if conflicts else {}
        if locks := dependencies.renewable_locks(self.project, conflicts, edited):
            self._switch_to(self.repository.graft(self.tree, before, locks))
            conflicts = [path for path in conflicts if path not in locks]
        if (self.clone.folder / ".gitmodules").exists():
            self._switch_to(self.tree)
        self.clone.forget_bytecode(self.repository.changes(before, self.tree))
        return conflicts

    def expose(self, commit: str, *, remotes: bool = False) -> None:
        """Prepares for a command, whose git will see `commit` as HEAD and our tree as staged."""
        self._is_clean = False
        self.scratch.rebuild(commit, self.branch, remotes=remotes)
        sites.mark(self.clone.folder, self.repository.project, self.contents.token)
        helpers = activation.PYTHON_HELPERS.removeprefix(".git/")
        for name, content in {**_HELPERS, "checkout": os.fsencode(self.repository.top)}.items():
            self.scratch.write(f"{helpers}/{name}", content)

    def snapshot(self, kept: Path) -> Snapshot:
        """Stages what the agent has left. Files that no commit can hold are moved to `kept`."""
        self._restore_marker()
        sandbox.remove_placeholders(self.project)
        # After a crash, this comes without a `furnish` before it.
        carried.learn_secrets(self.repository, self.offer.stamps)
        work = strays.sort_out(self.clone, self.contents.copies, self.contents.made, kept)
        tree = self.tree = self.clone.stage(work.to_commit)
        with_guarded = self.clone.stage(work.guarded) if work.guarded else ""
        if work.guarded or work.in_submodules:
            self._switch_to(tree)
        self._is_clean = True
        self._carry()
        self._restamp_copies()
        return Snapshot(
            tree,
            with_guarded,
            work.left_out,
            work.altered,
            work.in_submodules,
            work.bulk,
            work.leaks,
        )

    def bring_back(self, paths: Iterable[str], kept: Path) -> None:
        """Copies back from `kept` what an earlier attempt at the task left out."""
        for path in paths:
            original = kept / self.repository.to_top(path)
            if os.path.lexists(original) and not os.path.lexists(self.clone.path(path)):
                untracked.copy(original, self.clone.vacate(path))

    def absorb(self, maker: Literal["setup", "checks", ""], staged: Collection[str] = ()) -> str:
        """Takes in what a command has done, and returns the tree.

        Its edits to tracked files count, as do new lock files, snapshots and what it has `staged`.
        Only the set-up and passing checks may leave other files behind.
        """
        self._restore_marker()
        contents, clone = self.contents, self.clone
        found = strays.find(clone, contents.copies, contents.made)
        new = [path for path in found.new if path in staged or kinds.is_output_to_keep(path)]
        others = set(found.new) - set(new)
        by_setup, by_checks = contents.by_setup, contents.by_checks
        if maker == "setup":
            by_setup = self._stamps([*by_setup, *found.ignored, *others])
            folders = self._stamps(root for root in found.installed if "cache" not in root)
            by_setup |= dict.fromkeys(folders, "")
        elif maker == "checks":
            clone.remove(*others)  # Git does not ignore them, so they look like part of the commit.
            by_checks = self._stamps([*by_checks, *found.ignored])
        else:
            clone.remove(*others, *(path for path in found.ignored if path not in by_setup))
        # What the set-up made stays its own, even if this command has rewritten it.
        by_setup = by_setup | self._stamps(path for path in by_setup if by_setup[path])
        self.note(by_setup=by_setup, by_checks=by_checks)
        self._restamp_copies()
        if paths := [*found.changed, *new]:
            for leak in leaks.find(clone, paths):  # A recorded response may hold a token.
                leaks.mask(clone, leak)
            self.tree = clone.stage(paths)
        self._is_clean = not (clone.folder / ".gitmodules").exists()  # Git did not look in those.
        return self.tree

    def _switch_to(self, tree: str) -> None:
        self.clone.check_out(tree)
        if self.tree:
            self.clone.forget_bytecode(self.repository.changes(self.tree, tree))
        for _, inner, commit in self.clone.submodules():
            inner.check_out(commit)
            inner.remove(*inner.status().untracked)
            Scratch(inner, own_objects=self.scratch.own_objects).rebuild(commit, "")
        self.tree, self._is_clean = tree, True

    def _put(self, ledger: Ledger) -> None:
        self.ledger_files = ledger.files
        for name in self.repository.ownership.ledger:
            if (content := ledger.files.get(name)) is None:
                self.clone.remove(name)
            elif self.clone.read(name, len(content) + 1) != content:
                self.clone.vacate(name).write_bytes(content)

    def _carry(self) -> None:
        self.note(copies=carried.bring(self.clone, self.offer.stamps, self.contents.copies))
        for folder in map(self.clone.path, self.offer.empty_folders):
            if not os.path.lexists(folder):
                self.clone.make_folder(folder)

    def _restamp_copies(self) -> None:
        stamp, copies = self.clone.stamp, self.contents.copies
        self.note(copies={path: [original, stamp(path)] for path, (original, _) in copies.items()})

    def _stamps(self, paths: Iterable[str]) -> dict[str, str]:
        """The stamp of each of these files that exists."""
        return {path: stamp for path in paths if (stamp := self.clone.stamp(path))}

    def _restore_marker(self) -> None:
        """A command may have deleted `.git`."""
        self.clone.make_folder(self.scratch.folder)
        if not sites.is_own(self.clone.folder, self.repository.project, self.contents.token):
            sites.mark(self.clone.folder, self.repository.project, self.contents.token)


def _home(repository: Repository, number: int) -> Path:
    return repository.project.state_dir / "workspaces" / str(number)
