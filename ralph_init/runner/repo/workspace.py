"""A clone of the repository in which one agent works at a time. All that changes in it is theirs.

Besides the commit it holds dependencies, caches, carried files and what commands have made.
Any other file that git does not track is a stray.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..files import MEGABYTE
from ..records.state import read_state, write_state
from ..secrecy import masking
from ..system import activation, sandbox
from ..system.commands import Result
from ..text import some
from . import carried, dependencies, kinds, leaks, loose, sites
from .clone import Clone, delete
from .dependencies import Step
from .git import GitError
from .ledger import Ledger
from .repository import Repository
from .scratch import Scratch
from .versions import Version

MOST_NEW_FILES, LARGEST_NEW_FILE = 1000, 50 * MEGABYTE
_HELPERS = {
    path.name: path.read_bytes() for path in Path(__file__).with_name("python").glob("*.py")
}


class Contents(NamedTuple):
    """What is known of a workspace. It is stored, for the next run."""

    folder: str
    token: str
    copies: carried.Copies
    by_setup: dict[str, str]  # Each path with its stamp; a dependency folder has none.
    by_checks: dict[str, str]
    set_up_for: list[str]  # The `tree` and `setting` of the last `Installation` that went well.
    used: bool  # An agent has been here.


class Installation(NamedTuple):
    """The last set-up."""

    tree: str
    setting: str
    steps: list[Step]
    failed: dict[Step, Result]


class Snapshot(NamedTuple):
    """What an agent has left."""

    tree: str  # With the ledger and the guarded files as they were.
    with_guarded: str  # The same with its edits to guarded files, if it made any.
    left_out: list[str]  # No commit can hold these, so they were moved away.
    altered: list[str]  # Carried files.
    in_submodules: list[str]
    bulk: str  # Why some new files are among `left_out` although git does not ignore them.
    leaks: list[leaks.Leak]  # These were masked or moved away.


class _Strays(NamedTuple):
    changed: dict[str, str]
    untracked: list[str]
    ignored: list[str]
    installed: set[str]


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
        self.may_fail: dict[Step, bool] = {}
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
            strays = self._strays()
            self._delete([*strays.untracked, *strays.ignored])
            self.clone.forget_bytecode(strays.changed)
        if not self._is_clean or tree != self.tree:
            self._switch_to(tree)
        self._put(ledger)
        self._carry()

    def record(self, ledger: Ledger) -> str:
        """Writes and stages the ledger. Returns the tree."""
        self._put(ledger)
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
        """Makes it ready for a command, whose git sees `commit` as HEAD and our tree as staged."""
        self._is_clean = False
        self.scratch.rebuild(commit, self.branch, remotes=remotes)
        sites.mark(self.clone.folder, self.repository.project, self.contents.token)
        helpers = activation.PYTHON_HELPERS.removeprefix(".git/")
        for name, content in {**_HELPERS, "checkout": os.fsencode(self.repository.top)}.items():
            self.scratch.write(f"{helpers}/{name}", content)

    def snapshot(self, kept: Path) -> Snapshot:
        """Afterwards the files match its tree, bar the ledger. The rest goes to `kept`."""
        self._mark_again()
        sandbox.remove_placeholders(self.project)
        strays = self._strays()
        if self._unnest(strays.untracked, kept):
            strays = self._strays()
        new = [path for path in strays.untracked if not path.endswith("/")]
        bulk, bulky = self._bulk(new, strays.changed)
        left_out = [*strays.ignored, *(set(strays.untracked) - set(new) | bulky)]
        stamp = self._lister().stamp
        altered = [p for p, (_, was) in self.contents.copies.items() if stamp(p) not in ("", was)]
        altered = [path for path in altered if not self.repository.is_hook(path)]
        in_submodules = self._edits_in_submodules()
        if self.repository.from_top(".gitmodules") in (*new, *strays.changed):  # A new one.
            in_submodules += [path for path in strays.untracked if path.endswith("/")]
        self._keep({*left_out, *altered, *in_submodules}, kept)
        self._delete([*left_out, *in_submodules])

        paths = [*strays.changed, *(path for path in new if path not in bulky)]
        guarded = self._guarded(paths)
        paths = [path for path in paths if path not in self.repository.ownership.ledger]
        leaked = self._take_secrets_out(paths, set(new), kept)
        tree = self.tree = self.clone.stage([path for path in paths if path not in guarded])
        with_guarded = self.clone.stage(guarded) if guarded else ""
        if guarded or in_submodules:
            self._switch_to(tree)
        self._is_clean = True
        self._carry()
        self._restamp_copies()
        return Snapshot(tree, with_guarded, sorted(left_out), altered, in_submodules, bulk, leaked)

    def bring_back(self, paths: Iterable[str], kept: Path) -> None:
        """What an earlier attempt at the task left out."""
        for path in paths:
            original = kept / self.repository.to_top(path)
            if os.path.lexists(original) and not os.path.lexists(self.clone.path(path)):
                loose.copy(original, self.clone.vacate(path))

    def absorb(self, maker: str, staged: Collection[str] = ()) -> str:
        """Takes in what a command has done, and returns the tree.

        Its edits to tracked files count, as do new lock files, snapshots and what it has `staged`.
        `maker` is "setup" or "checks"; any other leaves no further file behind.
        """
        self._mark_again()
        strays = self._strays()
        new = [path for path in strays.untracked if path in staged or kinds.is_output_to_keep(path)]
        others = set(strays.untracked) - set(new)
        stamp = self._lister().stamp
        if maker == "setup":
            made = {
                path: stamp(path) for path in (*self.contents.by_setup, *strays.ignored, *others)
            }
            made |= {root: "" for root in strays.installed if "cache" not in root}
            self.note(by_setup={path: at for path, at in made.items() if stamp(path)})
        elif maker == "checks":  # One that git does not ignore could pass for part of the commit.
            self._delete(others)
            made = {path: stamp(path) for path in (*self.contents.by_checks, *strays.ignored)}
            self.note(by_checks={path: at for path, at in made.items() if at})
        else:
            self._delete([*others, *(p for p in strays.ignored if p not in self.contents.by_setup)])
        by_setup = self.contents.by_setup.items()
        self.note(by_setup={path: was and (stamp(path) or was) for path, was in by_setup})
        self._restamp_copies()
        if paths := [*strays.changed, *new]:
            for leak in leaks.find(self.clone, paths):  # A recorded response may hold a token.
                leaks.mask(self.clone, leak)
            self.tree = self.clone.stage(paths)
        self._is_clean = not (self.clone.folder / ".gitmodules").exists()
        return self.tree

    def _switch_to(self, tree: str) -> None:
        self.clone.check_out(tree)
        if self.tree:
            self.clone.forget_bytecode(self.repository.changes(self.tree, tree))
        for _, inner, commit in self.clone.submodules():
            inner.check_out(commit)
            for path in inner.status().untracked:
                inner.remove(path)
            Scratch(inner, own_objects=self.scratch.own_objects).rebuild(commit, "")
        self.tree, self._is_clean = tree, True

    def _take_secrets_out(self, paths: list[str], new: set[str], kept: Path) -> list[leaks.Leak]:
        """A new `.env` or key is kept, less the person's secrets: it may be the only copy."""
        carried.learn_secrets(self.repository, self.offer.stamps)  # A rescue has not furnished.
        found = leaks.find(self.clone, paths)
        for leak in found:
            if leak.is_whole and leak.path in new:
                text = os.fsdecode(self.clone.read(leak.path) or b"")
                if masking.known_in(text):
                    leaks.mask(self.clone, leak)
                self._keep([leak.path], kept)
                self._delete([leak.path])
            else:
                leaks.mask(self.clone, leak)
        return found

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
        stamp, copies = self._lister().stamp, self.contents.copies
        self.note(copies={path: [original, stamp(path)] for path, (original, _) in copies.items()})

    def _mark_again(self) -> None:
        """A command may have deleted `.git`."""
        self.clone.make_folder(self.scratch.folder)
        if not sites.is_own(self.clone.folder, self.repository.project, self.contents.token):
            sites.mark(self.clone.folder, self.repository.project, self.contents.token)

    def _lister(self) -> loose.Lister:
        return loose.Lister(self.clone.folder, self.repository.prefix)

    def _strays(self) -> _Strays:
        status, lister, contents = self.clone.status(), self._lister(), self.contents
        made, ledger = contents.by_checks | contents.by_setup, self.repository.ownership.ledger

        def is_stray(path: str) -> bool:
            is_known = path in contents.copies or path in ledger
            return not (is_known or (path in made and made[path] == lister.stamp(path)))

        untracked = [p for p in status.untracked if not lister.is_installed(p) and is_stray(p)]
        ignored = list(filter(is_stray, lister.files(status.ignored)))
        changed = {
            p: how for p, how in status.changed.items() if p not in self.repository.unversioned
        }
        return _Strays(changed, untracked, ignored, lister.installed)

    def _unnest(self, untracked: list[str], kept: Path) -> bool:
        """Generators such as `cargo new` run `git init`, which hides their files from a commit."""
        configs = {
            f"{p}.git": self.clone.read(f"{p}.git/config") for p in untracked if p[-1] == "/"
        }
        own = [path for path, config in configs.items() if config and b"[remote " not in config]
        self._keep(own, kept)
        self._delete(own)
        return bool(own)

    def _guarded(self, paths: list[str]) -> set[str]:
        """With any file that takes a guarded folder's place, or the other way round."""
        ledger = self.repository.ownership.ledger
        guarded = set(filter(self.repository.is_guarded, paths))
        protected = guarded.union(ledger)
        folders = {str(folder) for path in protected for folder in PurePosixPath(path).parents}
        inside = tuple(f"{path}/" for path in protected)
        guarded.update(path for path in paths if path in folders or path.startswith(inside))
        return guarded.difference(ledger)

    def _bulk(self, new: list[str], changed: dict[str, str]) -> tuple[str, set[str]]:
        if len(new) - sum(letters[1] == "D" for letters in changed.values()) > MOST_NEW_FILES:
            [(folder, _)] = Counter(path.partition("/")[0] for path in new).most_common(1)
            return f"it adds {len(new):,} files, most of them in {folder}", set(new)
        stamp = self._lister().stamp
        large = [path for path in new if loose.size_in(stamp(path)) > LARGEST_NEW_FILE]
        reason = f"it adds files over {LARGEST_NEW_FILE // MEGABYTE} MB: {some(large)}"
        return reason * bool(large), set(large)

    def _edits_in_submodules(self) -> list[str]:
        statuses = {name: inner.status() for name, inner, _ in self.clone.submodules()}
        return [
            f"{name}/{path}"
            for name, status in statuses.items()
            for path in (*status.changed, *status.untracked)
            if not kinds.installed_root(path)
        ]

    def _keep(self, paths: Iterable[str], kept: Path) -> None:
        store = Clone(self.repository, kept, self.clone.index)
        for path in paths:
            if os.path.lexists(self.clone.path(path)):
                kept.mkdir(parents=True, exist_ok=True)
                loose.copy(self.clone.path(path), store.vacate(path))

    def _delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.clone.remove(path)


def _home(repository: Repository, number: int) -> Path:
    return repository.project.state_dir / "workspaces" / str(number)
