"""What an agent has left: its changes, and its report in the task file and the log."""

from typing import NamedTuple

from .agents import Outcome, Reply
from .errors import Refusal
from .files import MEGABYTE, decode
from .formats import progress
from .formats.tasks import Task, TaskList, report
from .repo.ledger import Ledger
from .repo.repository import Changes
from .repo.versions import Version
from .repo.workspace import Snapshot, Workspace
from .secrecy.masking import mask_bytes
from .text import one_line

_LARGEST_TASK_FILE = 20 * MEGABYTE


class Work(NamedTuple):
    base: Version
    place: int  # Where the agent's task stands in the task file of `base`.
    reply: Reply
    snapshot: Snapshot
    changes: Changes
    ledger: Ledger  # The ledger of `base`, with the agent's report applied.
    now: Task  # The agent's task as that ledger has it.
    blocked: str | None
    logged: progress.Log  # The new entries and patterns.
    unreadable: str  # What is wrong with the task file that it left.

    @property
    def task(self) -> Task:
        return self.base.ledger.tasks.tasks[self.place]

    @property
    def learnings(self) -> list[str]:
        return [line for entry in self.logged.entries for line in entry.learnings]

    @property
    def advice(self) -> str:
        """What to tell the next agent if this one was cut short."""
        outcome = self.reply.outcome
        if self.reply.finished:
            return ""
        if outcome in (Outcome.TIMEOUT, Outcome.CONTEXT, Outcome.CAPPED):
            cause = "timed out" if outcome is Outcome.TIMEOUT else "ran out of context or turns"
            return f" (the agent {cause})\nSplit the task into smaller ones, and do the first."
        return f" (the agent failed: {one_line(self.reply.detail)})"


class Notes(NamedTuple):
    """The agent's versions of the task file and the log."""

    task_file: bytes
    log: str
    is_moved: bool  # The agent has put the task file away, as its tool does with a finished one.

    @classmethod
    def read(cls, workspace: Workspace) -> "Notes":
        names, read = workspace.repository.ownership, workspace.clone.read

        def masked(name: str, limit: int) -> bytes:
            """What a person wrote there stays, or their text would seem to be rewritten."""
            content, before = read(name, limit) or b"", workspace.ledger_files.get(name, b"")
            return content if content == before else mask_bytes(content, before)

        log = masked(names.progress_file, progress.LIMIT)
        moved = workspace.project.moved_task_file()
        task_file = masked(moved or names.task_file, 2 * _LARGEST_TASK_FILE)
        return cls(task_file, log.decode(errors="surrogateescape"), bool(moved))

    def tasks(self, before: TaskList) -> TaskList:
        name = before.name
        if len(self.task_file) > _LARGEST_TASK_FILE:
            raise Refusal(f"{name} is over the limit of {_LARGEST_TASK_FILE // MEGABYTE} MB.")
        return before.reread(decode(self.task_file, name))


def read(
    base: Version, place: int, reply: Reply, snapshot: Snapshot, changes: Changes, notes: Notes
) -> Work:
    before, names, unreadable = base.ledger.tasks, base.ledger.names, ""
    try:
        after, blocked = _applied(before, notes.tasks(before), place)
    except Refusal as error:
        after, blocked, unreadable = before, None, str(error)
    log = base.ledger.text(names.progress_file)
    text, logged, _ = progress.reconciled(log, notes.log or log, before.tasks[place].id)
    ledger = base.ledger.with_tasks(after.text).with_text(names.progress_file, text)
    ledger = ledger.put_away() if notes.is_moved else ledger
    now = after.tasks[_place_in(before, after, place)]
    return Work(base, place, reply, snapshot, changes, ledger, now, blocked, logged, unreadable)


def _applied(before: TaskList, left: TaskList, place: int) -> tuple[TaskList, str | None]:
    """The task file with the report, and why the agent has blocked its task, if it has."""
    is_last = not any(task.is_left for n, task in enumerate(before.tasks) if n != place)
    if not left.tasks and not (is_last and left.text.strip()):
        return before, None
    after = before.reread(report.apply(before, left, before, place))
    here = _place_in(before, after, place)
    own = after.tasks[here]
    if own.done and "blocked" in after.source(own).lower():  # Both ticked and blocked is not done.
        marked = after.reread(after.with_reopened(own))
    else:
        marked = after
    question = marked.question(marked.tasks[here], before.source(before.tasks[place]))
    if question is None:
        return after, None
    # Nothing is verified, so only the new tasks count.
    unchanged = report.places(before, before)
    return before.reread(report.with_new_tasks(before, left, before, unchanged)), question


def _place_in(before: TaskList, after: TaskList, place: int) -> int:
    found = report.places(before, after)[place]
    if found is None:
        raise Refusal(f"its task can no longer be told from the others in {before.name}.")
    return found
