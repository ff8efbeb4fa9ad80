"""The parts of a prompt that tell of the past: what was learned, done, asked and answered."""

import re
from collections.abc import Sequence

from .formats import progress
from .formats.tasks import TaskList
from .memory import Memory
from .project import Project
from .records.inbox import Inbox
from .text import fenced, head, one_line

Section = tuple[str, str]  # A title and a body.

PATTERNS, RECENT, MEMORY, ANSWERS, CONCERNS = 1200, 1200, 1200, 2500, 1000  # In characters.
NOT_ACCEPTED = "Not accepted: "  # How the loop's own entry on a failed attempt begins.
_ENTRIES_SHOWN, _ENTRIES_SEARCHED = 2, 14
_NO_LEARNINGS = re.compile(r"(?im)^.*learnings.*\n\W*(none|n/a)\W*$")


def learned(
    project: Project, memory: Memory, query: str, finished: Sequence[str] = ()
) -> list[Section]:
    log = progress.load(project)
    patterns = "\n".join(f"- {pattern}" for pattern in memory.patterns(log))
    if len(patterns) > PATTERNS:
        more = f"\n[More stand at the top of `{project.relative(project.progress_file)}`.]"
        patterns = patterns[:PATTERNS].rpartition("\n")[0] + more
    entries = _accepted(log.recent(_ENTRIES_SEARCHED))[-_ENTRIES_SHOWN:]
    texts = [_NO_LEARNINGS.sub("", memory.entry_text(entry)).strip() for entry in entries]
    latest = "\n".join(head(text, RECENT // len(texts)) for text in texts)
    shown = f"{patterns}\n{latest}"
    return [
        ("Codebase Patterns", patterns),
        ("Latest progress", latest and fenced(latest)),
        ("", memory.context(query, budget=MEMORY, finished=finished, shown=shown)),
    ]


def from_the_inbox(
    project: Project, task_list: TaskList, specs: Sequence[str], shown: str = ""
) -> list[Section]:
    """What bears on `specs` comes first, then what is newest. `shown` is in the prompt already."""
    inbox = Inbox(project.checkout)
    answers = [
        (task.specs, f'On "{one_line(task.title, 80)}": {answer}')
        for task in task_list.tasks
        for answer in task.answers
        if answer.rpartition(" → ")[2] not in shown or task.title not in shown
    ]
    answers += [
        (one["specs"], f"{one_line(one['question'] or one['title'], 300)} → {one['text']}")
        for one in inbox.answers
        if one["text"] and one["text"] not in shown
    ]
    concerns = [(c["specs"], c["detail"]) for c in inbox.still_open() if c["kind"] == "concern"]
    return [
        ("What a person has decided", _nearest(answers, specs, ANSWERS)),
        ("Concerns that wait for a person already", _nearest(concerns, specs, CONCERNS)),
    ]


def _accepted(entries: Sequence[progress.Entry]) -> list[progress.Entry]:
    """Without failed attempts: the loop's entry on each, and the agent's own before that."""
    kept: list[progress.Entry] = []
    for entry in entries:
        if f"- {NOT_ACCEPTED}" not in entry.text:
            kept.append(entry)
        elif kept and kept[-1].task_id == entry.task_id:
            kept.pop()
    return kept


def _nearest(lines: Sequence[tuple[Sequence[str], str]], specs: Sequence[str], budget: int) -> str:
    wanted = set(specs)
    ordered = sorted(lines, key=lambda line: not wanted.isdisjoint(line[0]))[::-1]
    return head("\n".join(dict.fromkeys(f"- {text}" for _, text in ordered)), budget)
