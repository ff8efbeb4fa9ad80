"""Keeps whatever does not land: on a ref, or in a folder if no commit can hold it."""

import time

from . import concerns
from .formats.tasks import TaskList
from .records import history
from .records.attempts import Attempts, Tried
from .records.inbox import Block
from .records.journal import Journal
from .repo.repository import Repository
from .repo.workspace import Snapshot, Workspace
from .text import some


class Parking:
    def __init__(self, repository: Repository, attempts: Attempts, journal: Journal) -> None:
        self.repository, self.attempts, self.journal = repository, attempts, journal
        self._untold: dict[str, str] = {}  # Refs that no person has heard of, with their tasks.

    def park(
        self, key: str, tried: Tried, base: str, tree: str, *, is_wanted: bool = False
    ) -> None:
        """Stores `tried`, with the work in `tree` for the task's next attempt."""
        replaced, ref = self.attempts[key].parked, ""
        changes = self.repository.changes(base, tree)
        if work := self.repository.project_changes(base, tree):
            tree = tree if work == changes else self.repository.graft(base, tree, work)
            ref = self._on_ref("parked", "Unaccepted work", base, tree)
            self._untold[ref] = key.partition("\n")[0]
        self.attempts[key] = tried.settled()._replace(parked=ref, is_wanted=is_wanted)
        if replaced != ref:
            self.drop(replaced)

    def drop(self, ref: str) -> None:
        """Deletes a ref whose work has been superseded, unless a person was told of it."""
        if self._untold.pop(ref, None) is not None:
            self.repository.git("update-ref", "-d", ref)

    def tell(self, *refs: str) -> None:
        """Names these refs to the person, or all that are new."""
        for ref in self._untold.keys() & (refs or self._untold):
            paths = self.repository.changes(self.repository.resolve(f"{ref}^"), ref)
            self.journal.tell_of_ref("Parked unaccepted work", ref, paths, self._untold.pop(ref))

    def resume(self, task_list: TaskList, place: int, answer: str) -> None:
        """A person has unblocked the task, so its work comes back for three more attempts."""
        key, task = self.attempts.key(task_list, place), task_list.tasks[place]
        block, resolve = Block.of(task), self.repository.resolve
        ref = block.parked or self._last_parked(task_list, task.title)
        # With an answer, the question stands in the task file.
        asked = "" if answer else f"A person has read this, and says to go on: {block.why}"
        tried = Tried(
            failure=self.attempts[key].before_block or (block.why if block.has_failed else asked)
        )
        self.attempts[key] = tried
        if ref and (base := resolve(f"{ref}^")):
            # Parked anew, since version 0.1 kept the agent's ticks with its work.
            self.park(key, tried, base, resolve(f"{ref}^" + "{tree}"), is_wanted=True)
            self.journal.set_aside.pop(ref, None)

    def _last_parked(self, task_list: TaskList, title: str) -> str:
        """The task's parked work by the history, for a Blocked line that names no ref."""
        if sum(task.title == title for task in task_list.tasks) > 1:
            return ""
        events = history.read(self.repository.project, "set_aside", "resumed")
        own = [
            one for one in events if one.get("task") == title and "/parked/" in one.get("ref", "")
        ]
        return own[-1]["ref"] if own and own[-1]["event"] == "set_aside" else ""

    def save(self, why: str, base: str, tree: str) -> None:
        if paths := self.repository.changes(base, tree):
            self.journal.tell_of_ref(why, self._on_ref("saved", why, base, tree), paths)

    def snapshot(self, workspace: Workspace, base: str, task: str = "") -> Snapshot:
        """Reads the agent's work. What will stay out of the commit is kept, and named."""
        repository, journal = self.repository, self.journal
        found = workspace.snapshot(journal.kept_folder)
        if found.with_guarded:
            guarded = repository.changes(found.tree, found.with_guarded)
            tree = repository.graft(base, found.with_guarded, guarded)
            ref = self._on_ref("guarded", "Proposed edits to guarded files", base, tree)
            journal.record_ref(ref, guarded, task)
            concerns.propose(repository, ref, workspace.branch)
        if paths := [*found.left_out, *found.altered, *found.in_submodules]:
            folders = " ".join({path.partition("/")[0]: None for path in paths})
            text = f"No commit can hold {some(paths)}.\nThey are kept in {journal.kept_folder}"
            journal.notice(text, about=folders)
        for leak in found.leaks:
            if (copy := journal.kept_folder / repository.to_top(leak.path)).exists():
                journal.notice(f"{leak.path} holds {leak.what}, so it was moved to {copy}")
        return found

    def with_kept(self, tried: Tried, found: Snapshot) -> Tried:
        """Files come back with the task's work, in case the next agent can commit them."""
        kept = str(self.journal.kept_folder) if found.left_out else ""
        return tried._replace(kept=kept, kept_files=found.left_out)

    def rescue(self) -> bool:
        """Parks what attempts that were cut short have left. Returns whether there were any."""
        in_flight = {key: one for key, one in self.attempts.tried.items() if one.worker}
        for key, tried in in_flight.items():
            if not tried.tree and (workspace := Workspace.find(self.repository, tried.worker)):
                unlock(workspace)
                found = self.snapshot(workspace, tried.base, key.partition("\n")[0])
                tried = self.with_kept(tried, found)._replace(tree=found.tree)
            if tried.tree:
                self.park(key, tried, tried.base, tried.tree)
            else:
                self.attempts[key] = tried.settled()
        return bool(in_flight)

    def _on_ref(self, kind: str, subject: str, base: str, tree: str) -> str:
        commit = self.repository.commit(tree, base, subject)
        ref = f"refs/ralph/{kind}/{self.journal.history.run}-{commit[:7]}"
        self.repository.git("update-ref", ref, commit)
        return ref


def unlock(workspace: Workspace) -> None:
    """A git command of a killed loop is about to finish, or never will."""
    deadline = time.monotonic() + 2
    for lock in workspace.home.glob("*.lock"):
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        lock.unlink(missing_ok=True)


def mention(ref: str) -> str:
    return f"Earlier work on this task was set aside. `git show {ref}` shows it."
