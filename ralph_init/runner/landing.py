"""Puts verified work on the loop's tip, and keeps that tip on top of the person's commits."""

import threading
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from .errors import Refusal
from .formats import progress
from .formats.tasks import report
from .judge import checks, gate
from .judge.verdicts import Rejected
from .memory import Memory, notes
from .parking import Parking
from .records import backlog, console
from .records.attempts import MOST_SENT_BACK
from .repo import archive
from .repo.branch import Branch
from .repo.ledger import Ledger
from .repo.versions import Candidate, Version
from .repo.workspace import Workspace
from .system import turns
from .system.commands import first_failure
from .text import count, one_line, some


class Landed(NamedTuple):
    commit: str | None  # None if git had nothing new to hold.


class Conflict(NamedTuple):
    """The work passed, but not on top of what has come since."""

    reason: str
    detail: str = ""


class Landing:
    def __init__(self, branch: Branch, parking: Parking, memory: Memory) -> None:
        self.branch, self.parking, self.memory = branch, parking, memory
        self.repository, self.journal = branch.repository, parking.journal
        self.obstacle = ""  # Why the person's branch is not at the tip.
        self.made = ""  # The last commit that the loop has made.
        self.taken_in = 0  # How often the person's commits have moved the tip.
        self._refused: Version | None = None  # The person's, if it fails the checks.
        self._one_at_a_time = threading.RLock()

    @property
    def is_busy(self) -> bool:
        """Another thread is checking something on the tip."""
        if is_free := self._one_at_a_time.acquire(blocking=False):
            self._one_at_a_time.release()
        return not is_free

    def land(self, workspace: Workspace, candidate: Candidate) -> Landed | Conflict:
        with turns.holding(self._one_at_a_time):
            tip = self.catch_up(workspace)
            moved = self._moved_onto(workspace, candidate, tip)
            if isinstance(moved, Conflict):
                self._send_back(candidate, tip, moved)
                return moved
            return self.commit(workspace, moved)

    def record(
        self,
        workspace: Workspace,
        base: Version,
        ledger: Ledger,
        message: str,
        files: Mapping[str, bytes] | None = None,
    ) -> str | None:
        """Commits a change to the ledger or the proofs, which needs no check."""
        tree = base.tree
        if files:
            workspace.check_out(tree, base.ledger)
            for name, content in files.items():
                workspace.clone.vacate(name).write_bytes(content)
            tree = workspace.tree = workspace.clone.stage(files)
        landed = self.land(workspace, Candidate(base, tree, ledger, {}, message))
        return landed.commit if isinstance(landed, Landed) else None

    def commit(self, workspace: Workspace, candidate: Candidate) -> Landed:
        """`candidate` stands on the tip. It takes the backlog along, and teaches the memory."""
        project, tip = self.repository.project, self.branch.tip
        ledger = self._with_lessons(workspace, candidate)
        version = self._version(candidate._replace(tree=workspace.record(ledger), ledger=ledger))
        if version[:3] != tip[:3]:
            self.branch.keep([*self.branch.versions, version])
        backlog.clear(project)
        archive.remember(project, ledger.tasks)
        self.deliver()
        return Landed(None if version.commit == tip.commit else version.commit)

    def catch_up(self, workspace: Workspace) -> Version:
        """Takes in what the person has committed, delivers what it can, and returns the tip."""
        with turns.holding(self._one_at_a_time):
            theirs = self.branch.theirs()
            if theirs is self.branch.versions[0]:
                self._refused = None
            elif not (self._refused and theirs[:3] == self._refused[:3]):
                self._take_in(workspace, theirs)
            self.deliver()
            return self.branch.tip

    def deliver(self) -> None:
        if not self._refused:
            self.obstacle = self.branch.deliver()
        if self.obstacle:
            self.journal.notice(f"Delivery waits, because {self.obstacle}. The loop goes on.")

    def _take_in(self, workspace: Workspace, theirs: Version) -> None:
        branch, known = self.branch, self.branch.versions[0]
        try:
            theirs = self._checked(workspace, theirs, known)
        except Refusal as error:
            self._refused, self.obstacle = theirs, one_line(str(error), 400).rstrip(".")
            return
        versions, replayed, self._refused = [theirs], {}, None
        for parent, version in pairwise(branch.versions):
            candidate = self._as_candidate(parent, version)
            moved = self._moved_onto(workspace, candidate, versions[-1])
            if isinstance(moved, Conflict):
                self._send_back(candidate, versions[-1], moved)
            else:
                versions.append(self._version(moved))
                replayed[version.commit] = versions[-1].commit
        branch.keep(versions)
        self.taken_in += 1
        for old, new in replayed.items():
            self.journal.history.add("replayed", old=old, new=new)

    def _checked(self, workspace: Workspace, theirs: Version, known: Version) -> Version:
        """Refuses one that would make the next task fail through no fault of its own."""
        theirs.ledger.tasks.counts()
        self.memory.at(workspace.project, theirs.ledger.files)
        changed = self.repository.project_changes(known.tree, theirs.tree)
        if not changed or self.branch.tip.tallies is None:
            return theirs._replace(tallies=None if changed else known.tallies)
        console.say(f"  Taking in {theirs.commit[:7]}, with your changes to {some(changed)}")
        workspace.furnish(theirs, self.journal.notice)
        if failed := first_failure(results := checks.of_version(workspace, theirs)):
            raise Refusal(
                f"your commit {theirs.commit[:7]} fails `{failed.command}`: {failed.cause}"
            )
        return theirs._replace(tallies=checks.tallies(results))

    def _moved_onto(
        self, workspace: Workspace, candidate: Candidate, tip: Version
    ) -> Candidate | Conflict:
        """Rebuilds the candidate on `tip`, and checks it there."""
        repository, base, place = self.repository, candidate.base, None
        if base[:3] == tip[:3]:
            return candidate._replace(base=tip)
        if candidate.place is not None:
            task = tip.ledger.tasks.follow(base.ledger.tasks)[candidate.place]
            if task is None or task.blocked is not None:
                return Conflict("a person has changed, blocked or removed the task meanwhile")
            place = tip.ledger.tasks.tasks.index(task)
            if place in tip.ledger.tasks.dependencies.waits:
                return Conflict("a task that it needs is open again")
        workspace.check_out(tip.tree, tip.ledger)
        conflicts = workspace.merge(base.tree, candidate.tree)
        if conflicts is None:
            return Conflict("it adds a file that the person has too, and that git ignores")
        if conflicts := [path for path in conflicts if path not in repository.ownership.ledger]:
            return Conflict(f"it conflicts with newer commits in {some(conflicts)}")
        try:
            ledger = candidate.ledger.carried_over(base.ledger, tip.ledger)
            ledger.tasks.counts()
        except Refusal as error:
            return Conflict("its edits to the task file do not fit newer ones", str(error))
        tree = workspace.record(ledger)
        changes = repository.project_changes(tip.tree, tree)
        moved = Candidate(tip, tree, ledger, changes, candidate.message, place, candidate.tallies)
        if candidate.place is None or not changes:
            return moved._replace(tallies=tip.tallies)
        if not repository.project_changes(base.tree, tip.tree):
            return moved
        verdict = gate.examine(workspace, moved, with_hooks=False)
        if isinstance(verdict, Rejected):
            return Conflict(f"together with newer commits, {verdict.reason}", verdict.detail)
        return verdict.candidate

    def _send_back(self, candidate: Candidate, tip: Version, conflict: Conflict) -> None:
        """Parks the candidate, so that its task's next agent starts from this work."""
        if candidate.place is None:  # Proofs that a person has edited too. The audit comes again.
            return
        attempts, base, task_list = self.parking.attempts, candidate.base, tip.ledger.tasks
        title = base.ledger.tasks.tasks[candidate.place].title
        old_key = attempts.key(base.ledger.tasks, candidate.place)
        tried, attempts[old_key] = attempts[old_key], attempts[old_key].settled()
        place = report.places(base.ledger.tasks, task_list)[candidate.place]
        key = old_key if place is None else attempts.key(task_list, place)
        failure = f"The last attempt passed, but {conflict.reason}.\n\n{conflict.detail}".strip()
        is_counted = tried.sent_back >= MOST_SENT_BACK
        tried = tried._replace(
            attempts=tried.attempts + is_counted, sent_back=tried.sent_back + 1, failure=failure
        )
        self.parking.park(key, tried, base.commit, candidate.tree, is_wanted=True)
        if title in self.journal.finished:
            self.journal.finished.remove(title)
            self.journal.notice(f"Open again: {one_line(title)}: {conflict.reason}.")

    def _as_candidate(self, parent: Version, version: Version) -> Candidate:
        changes = self.repository.project_changes(parent.tree, version.tree)
        message = self.repository.git("log", "-1", "--format=%B", version.commit)
        return Candidate(
            parent, version.tree, version.ledger, changes, message, version.place, version.tallies
        )

    def _version(self, candidate: Candidate) -> Version:
        base, tree, commit = candidate.base, candidate.tree, candidate.base.commit
        if tree != base.tree:
            commit = self.made = self.repository.commit(tree, commit, candidate.message, sign=True)
        tallies = base.tallies if candidate.tallies is None else candidate.tallies
        return Version(commit, tree, candidate.ledger, tallies, candidate.place)

    def _with_lessons(self, workspace: Workspace, candidate: Candidate) -> Ledger:
        """Adds the backlog to the candidate's log, and what the memory learns from both."""
        base, ledger, name = candidate.base, candidate.ledger, candidate.ledger.log_name
        before, after = base.ledger.text(name), ledger.text(name)
        added = progress.reconciled(before, after).added
        waiting = backlog.read(self.repository.project)
        memory = self.memory.at(workspace.project, ledger.files)
        ledger = ledger.with_text(
            name, progress.with_earlier(after, added.entry_count, waiting.log)
        )
        workspace.check_out(candidate.tree, ledger)
        task = "" if candidate.place is None else base.ledger.tasks.tasks[candidate.place].title
        memory.learn(progress.parse(waiting.log))
        memory.drop_patterns({*progress.parse(before).patterns} - {*progress.parse(after).patterns})
        memory.learn(added, candidate.changes, task)
        for cause, title in waiting.rejections:
            if suggestion := notes.add_rejection(memory.insights, cause, title):
                # Once a run for each check, and once for the reviewer: the advice is alike.
                self.journal.notice(suggestion, about=cause.partition(": ")[0])
        return ledger._replace(files={**ledger.files, **memory.changed_files()})

    def why_undelivered(self) -> str:
        """A sentence for the closing summary. Empty if the person's branch is at the tip."""
        branch = self.branch
        if not (self.obstacle and branch.undelivered):
            return self.obstacle and f"{self.obstacle[0].upper()}{self.obstacle[1:]}."
        commits = count(len({version.commit for version in branch.versions}) - 1, "commit")
        return (
            f"{commits} cannot go to {branch.name}, because {self.obstacle}. "
            f"Deal with that, and the next run delivers; until then, see `git log {branch.ref}`."
        )
