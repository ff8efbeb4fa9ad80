"""How a person and a running loop reach each other: notes, stop and notifications."""

import json
import time
from collections.abc import Iterable
from pathlib import Path

from .agents import Outcome, Reply
from .errors import Refusal
from .files import write_atomic
from .formats.tasks import TaskList
from .project import Project
from .records import console
from .records.inbox import Inbox
from .records.journal import Journal
from .repo import carried
from .repo.repository import Repository
from .secrecy.masking import mask, mask_json
from .stops import Stop, Stopped
from .system import lock, process
from .text import one_line, printable

LONGEST_NOTE = 2000  # Also the most that one prompt takes; further notes wait for the next.
NOTIFY_TIMEOUT = 30


def from_a_person(project: Project, text: str, what: str) -> str:
    """Fit to be stored, and put into a prompt."""
    if len(text) > LONGEST_NOTE:
        raise Refusal(f"{what} has up to {LONGEST_NOTE:,} characters. For more, name a file in it.")
    repository = Repository(project)
    carried.learn_secrets(repository, carried.offer(repository, []).stamps)
    if mask(text) != text:
        console.warn("A secret in it was masked. Put that in an ignored file, such as .env.")
    return printable(text)


def add_note(project: Project, text: str) -> None:
    if not text.strip():
        raise Refusal('the note is empty. Write it in quotes: ./loop.sh note "TEXT"')
    path = project.state_dir / "notes" / f"{time.time_ns()}.txt"
    write_atomic(path, from_a_person(project, text, "a note"))
    console.say("Noted. The next prompt will carry it.")


def waiting_notes(project: Project) -> dict[Path, str]:
    notes: dict[Path, str] = {}
    for path in sorted((project.state_dir / "notes").glob("*.txt")):
        text = path.read_text()
        if notes and sum(map(len, notes.values())) + len(text) > LONGEST_NOTE:
            break
        notes[path] = text
    return notes


def forget_notes(notes: Iterable[Path], reply: Reply) -> None:
    """An agent that crashed may never have read them."""
    for path in notes if reply.outcome not in (Outcome.CRASHED, Outcome.INTERRUPTED) else ():
        path.unlink(missing_ok=True)


def ask_to_stop(project: Project) -> None:
    if holder := lock.holder(project):
        _stop_file(project).touch()
        console.say(f"The loop ({holder}) will stop after this iteration.")
    else:
        console.say("No loop is running.")


def forget_stop(project: Project) -> None:
    _stop_file(project).unlink(missing_ok=True)


def obey_stop(project: Project) -> None:
    if _stop_file(project).exists():
        raise Stopped(Stop.ASKED_TO_STOP)


def _stop_file(project: Project) -> Path:
    return project.git_dir / "ralph" / "stop"


class Herald:
    """Notifies of each item that comes into the inbox during a run."""

    def __init__(self, journal: Journal, task_list: TaskList) -> None:
        self.journal = journal
        self.known = {item.id for item in Inbox(journal.project).items(task_list)}

    def announce(self, task_list: TaskList) -> None:
        if not self.journal.project.config.notify:
            return
        known, items = self.known, Inbox(self.journal.project).items(task_list)
        self.known = {item.id for item in items}
        for item in (item for item in items if item.id not in known):
            facts = {"id": item.id, "command": item.command}
            if item.kind == "blocked":
                facts["task"] = item.title.removeprefix("Blocked: ")
            notify(self.journal, item.kind, f"{item.title}: {item.detail}", **facts)


def notify(journal: Journal, event: str, text: str, **fields: object) -> None:
    """`event` is finished, waiting, or the kind of an item of the inbox."""
    if not (command := journal.project.config.notify):
        return
    root = journal.project.root
    message = {"version": 1, "event": event, "project": root.name, "text": text, **fields}
    stdin = json.dumps(mask_json(message)).encode() + b"\n"
    done = process.run(["/bin/sh", "-c", command], cwd=root, stdin=stdin, timeout=NOTIFY_TIMEOUT)
    if done.code:
        journal.notice(f"The notify command failed: {one_line(done.stderr) or done.code}")
