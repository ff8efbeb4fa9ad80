"""The run's branch: what the person has of it, and the loop's own tip, which may be ahead."""

import json
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import Refusal
from ..files import write_atomic
from ..formats import tasks
from ..formats.tasks import TaskList, report
from ..project import Project
from ..records.state import read_state, write_state
from ..system import lock
from ..text import some
from . import delivery, inputs, ledger, packing
from .git import GitError, open_operation
from .ownership import MEMORY_FILES
from .repository import Repository, Status
from .versions import Version

_SETTLING = 0.05  # Seconds in which an editor, or a git command, finishes writing.


def tip_ref(name: str) -> str:
    return f"refs/ralph/tip/{name}"


class Branch:
    """The first of `versions` is what the person has. The rest are verified, and undelivered."""

    def __init__(self, repository: Repository, name: str, versions: list[Version]) -> None:
        self.repository, self.name, self.versions = repository, name, versions
        self.ref = tip_ref(name)

    @classmethod
    def stored(cls, repository: Repository) -> Iterator["Branch"]:
        """The branches of a running loop, and those with work that waits for delivery."""
        for path in sorted(_folder(repository.project).glob("*.json")):
            state = read_state(path)
            branch = cls(repository, state.get("branch", ""), [])
            if state and repository.resolve(branch.ref):  # Deleting the ref gives the work up.
                for each in state["versions"]:
                    files = {name: _bytes(text) for name, text in each["files"].items()}
                    version = Version.at(repository, each["commit"], files)
                    branch.versions.append(version._replace(place=each["place"]))
                yield branch

    @property
    def tip(self) -> Version:
        return self.versions[-1]

    @property
    def undelivered(self) -> list[Version]:
        return self.versions[1:]

    @property
    def saved_at(self) -> float:
        with suppress(FileNotFoundError):
            return self._path.stat().st_mtime
        return 0

    def newest_tasks(self) -> TaskList:
        """The tip's tasks, with the person's later edits if they are on this branch."""
        delivered, tip = self.versions[0].ledger.tasks, self.tip.ledger.tasks
        if self.repository.git("branch", "--show-current") != self.name:
            return tip
        theirs = tasks.load(self.repository.project)
        if theirs.text in (delivered.text, tip.text):
            return tip
        return theirs.reread(report.apply(delivered, tip, theirs))

    def keep(self, versions: list[Version]) -> None:
        """Moves the loop's tip to the last of these versions."""
        self.repository.git("update-ref", self.ref, versions[-1].commit)
        self.versions = versions
        self._save()
        packing.pack_if_due(self.repository)

    def close(self) -> None:
        if not self.undelivered:
            self._path.unlink(missing_ok=True)
            self.repository.git("update-ref", "-d", self.ref)

    def recover(self) -> None:
        """Undoes a delivery that a crash has cut short."""
        if read_state(self._path).get("delivering"):
            delivery.undo_half(self.repository, self.name, self.versions[0].commit, self.tip.commit)
            self._save()

    def theirs(self) -> Version:
        """What the person has now, once their edits to the ledger are committed."""
        if not self.undelivered and self._is_untouched():
            return self.tip
        repository, status = self.repository, self._status()
        head = self._commit_edits(status) if status.branch == self.name else ""
        head = head or repository.resolve(f"refs/heads/{self.name}") or self.versions[0].commit
        if head != self.versions[0].commit:
            repository.forget_what_is_versioned()
            for count in reversed(range(1, len(self.versions))):
                if repository.is_ancestor(self.versions[count].commit, head):
                    self._note_delivered(count)
                    break
        known, on_disk = self.versions[0], ledger.in_checkout(repository, repository.unversioned)
        if (head, on_disk) == (known.commit, known.ledger.only(repository.unversioned)):
            return known
        return Version.at(repository, head, on_disk)

    def deliver(self) -> str:
        """Returns what is in the way, if anything is."""
        repository, old, new = self.repository, self.versions[0], self.tip
        if old.commit != new.commit:
            self._save(delivering=True)
            if obstacle := delivery.fast_forward(repository, self.name, old.commit, new.commit):
                self._save()
                return obstacle
            self._note_delivered(len(self.versions) - 1)
        if self.undelivered:
            on_disk = ledger.in_checkout(repository, repository.unversioned)
            if on_disk != old.ledger.only(repository.unversioned):
                return f"you have just edited {some(on_disk)}"
            for name, content in new.ledger.only(repository.unversioned).items():
                if content != on_disk.get(name):
                    write_atomic(repository.project.root / name, content)
            self.versions = [new]
            self._save()
        return ""

    def _note_delivered(self, count: int) -> None:
        """The person's branch has reached the commit of `versions[count]`.

        A task file or log that git ignores is not written yet, so that stays undelivered.
        """
        unversioned, reached = self.repository.unversioned, self.versions[count]
        files = reached.ledger.only(self.repository.versioned)
        files |= self.versions[0].ledger.only(unversioned)
        self.versions = self.versions[count:]
        if files != reached.ledger.files:
            before = reached._replace(ledger=reached.ledger._replace(files=files))
            self.versions[:1] = [before, reached._replace(place=None)]
        self._save()

    def _is_untouched(self) -> bool:
        """Whether the person's branch and ledger are as delivered. `git status` would be slower."""
        repository, known = self.repository, self.versions[0]
        if ledger.in_checkout(repository, repository.ownership.ledger) != known.ledger.files:
            return False
        return repository.resolve(f"refs/heads/{self.name}") == known.commit

    def _status(self) -> Status:
        return self.repository.status("--branch", "-uall", paths=self.repository.versioned or ["."])

    def _commit_edits(self, status: Status) -> str:
        """Returns the branch's head, or nothing if the edits cannot be committed yet."""
        repository = self.repository
        edited = [p for p in repository.versioned if p in (*status.changed, *status.untracked)]
        if not edited:
            return status.head
        files = ledger.in_checkout(repository, edited)
        time.sleep(_SETTLING)
        is_settled = (status, files) == (self._status(), ledger.in_checkout(repository, edited))
        is_busy = open_operation(repository.project.git_dir) or delivery.is_committing(repository)
        if is_settled and not is_busy and self._are_whole(edited, files):
            with suppress(GitError):  # The person has begun to commit. The next look sees that.
                if not inputs.ticks_uncommitted_work(repository, status):
                    return inputs.commit(repository, status, edited)
        return ""

    def _are_whole(self, edited: list[str], files: dict[str, bytes]) -> bool:
        """A file that does not parse, or has become empty, may be half written."""
        try:
            for name in files.keys() & MEMORY_FILES:
                json.loads(files[name])
            self.versions[0].ledger._replace(files=files).tasks.counts()
        except (Refusal, ValueError):
            return False
        known = self.versions[0].ledger
        return all(files.get(name, b"").strip() or not known.text(name).strip() for name in edited)

    @property
    def _path(self) -> Path:
        return _folder(self.repository.project) / f"{zlib.crc32(_bytes(self.name)):08x}.json"

    def _save(self, *, delivering: bool = False) -> None:
        unversioned = self.repository.unversioned
        versions = [
            {
                "commit": version.commit,
                "place": version.place,
                "files": {n: version.ledger.text(n) for n in version.ledger.only(unversioned)},
            }
            for version in self.versions
        ]
        write_state(
            self._path, {"branch": self.name, "versions": versions, "delivering": delivering}
        )


def at_work(project: Project) -> Branch | None:
    """The branch of the running loop, or the checked-out one if work waits for it."""
    if project.top is None or not any(_folder(project).glob("*.json")):
        return None
    repository = Repository(project)
    current, branches = repository.git("branch", "--show-current"), list(Branch.stored(repository))
    if lock.holder(project):
        return max(branches, key=lambda branch: branch.saved_at, default=None)
    return next((one for one in branches if one.name == current and one.undelivered), None)


def _folder(project: Project) -> Path:
    return project.state_dir / "tips"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
