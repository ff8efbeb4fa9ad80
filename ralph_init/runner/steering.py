"""How a person and a running loop reach each other: notes, stop and notifications."""

import json
import time
from collections.abc import Iterable
from pathlib import Path

from .agents import Outcome, Reply
from .errors import Refusal
from .files import write_atomic
from .project import Project
from .records import console
from .records.journal import Journal
from .repo import carried
from .repo.repository import Repository
from .secrecy.masking import mask, mask_json
from .stops import Stop, Stopped
from .system import lock, process
from .text import one_line

LONGEST_NOTE = 2000  # Also the most that one prompt takes; further notes wait for the next.
NOTIFY_TIMEOUT = 30


def add_note(project: Project, text: str) -> None:
    if not text.strip() or len(text) > LONGEST_NOTE:
        raise Refusal(
            f"a note has 1 to {LONGEST_NOTE:,} characters. For more, name a file in the note."
        )
    repository = Repository(project)
    carried.learn_secrets(repository, carried.offer(repository, []).stamps)
    masked = mask(text)
    path = project.state_dir / "notes" / f"{time.time_ns()}.txt"
    write_atomic(path, masked.encode(errors="replace"))
    if masked != text:
        console.warn("A secret in the note was masked. Put it in an ignored file, such as .env.")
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


def notify(journal: Journal, event: str, text: str, **fields: object) -> None:
    """`event` is finished, blocked or waiting."""
    if not (command := journal.project.config.notify):
        return
    root = journal.project.root
    message = {"version": 1, "event": event, "project": root.name, "text": text, **fields}
    stdin = json.dumps(mask_json(message)).encode() + b"\n"
    done = process.run(["/bin/sh", "-c", command], cwd=root, stdin=stdin, timeout=NOTIFY_TIMEOUT)
    if done.code:
        journal.notice(f"The notify command failed: {one_line(done.stderr) or done.code}")
