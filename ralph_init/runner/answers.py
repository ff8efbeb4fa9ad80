"""Puts a person's answers into the task file. Only the holder of the loop's lock does."""

from typing import NamedTuple

from .formats.tasks import TaskList
from .records.history import Event
from .records.inbox import Inbox, Verdict, mending_title, task_ids
from .text import some


class Answered(NamedTuple):
    task_list: TaskList
    answers: list[Event]  # The answers that have gone into it.
    unblocked: dict[int, str]  # Their places in the list that was given, with what was said.

    @property
    def subject(self) -> str:
        return f"Answer: {some([one['title'] for one in self.answers], 3)}"


def applied(task_list: TaskList, inbox: Inbox) -> Answered:
    """The list with the pending answers. One whose task is not in it goes on waiting."""
    before, taken, unblocked = task_list, [], {}
    places = task_ids(task_list) if inbox.pending else {}
    for answer in inbox.pending:
        if (place := places.get(answer["id"])) is not None:
            if before.tasks[place].blocked is not None:
                unblocked[place] = answer["text"]
            question = answer["question"] if answer["text"] else ""
            text = task_list.with_answer(task_list.tasks[place], question, answer["text"])
            task_list = task_list.reread(text)
            taken.append(answer)
    for answer in inbox.pending:  # New tasks come last, since they move the others.
        if answer["verdict"] == Verdict.UNMET and task_list.tasks:
            title = mending_title(answer["question"])
            spec = next((spec for spec in answer["specs"] if spec != task_list.name), "")
            detail = f"A person checked it by hand, and found: {answer['text']}"
            task_list = task_list.reread(task_list.with_task(title, detail, spec))
            taken.append(answer)
    return Answered(task_list, taken, unblocked)


def mark_applied(inbox: Inbox, answered: Answered) -> None:
    for answer in answered.answers:
        inbox.add("applied", answer["id"], up_to=answer["time"])
