"""Removes insights and patterns for good."""

from ralph_init.memory import access
from ralph_init.runner.errors import Refusal
from ralph_init.runner.formats import progress
from ralph_init.runner.memory import Memory
from ralph_init.runner.memory.table import Record
from ralph_init.runner.project import Project
from ralph_init.runner.records import backlog
from ralph_init.runner.repo import branch
from ralph_init.runner.text import one_line


def find(project: Project, text: str) -> list[Record]:
    """The notes that match, with those that the loop has not delivered yet.

    The list is empty if the text is forgotten already.
    """
    memory = Memory(project, read_only=True)
    if project.top:
        memory.learn(progress.parse(backlog.read(project).log))
    if waiting := branch.at_work(project):
        ledger = waiting.tip.ledger
        memory.catch_up(progress.parse(ledger.text(ledger.log_name)))
    found = memory.notes_with(text)
    if not found and not memory.has_forgotten(text):
        raise Refusal(
            f'no insight or pattern contains "{one_line(text)}". '
            "Look up its wording with `ralph-init memory query`."
        )
    return found


def remove(project: Project, records: list[Record]) -> None:
    with access.writing(project) as memory:
        memory.forget(records)
