"""What waits for a person, and what they have answered.

Blocked tasks and criteria are read from the task file and the proofs. The rest is in
`inbox.jsonl`, which the loop and `./loop.sh answer` both append to. Its events:

raised    id, kind (concern, proposal), title, detail, specs, ref, branch
answered  id, verdict, title, question, text (for agents), given (as it was typed), specs
applied   id, up_to (its answers up to that time have had their effect)
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ..formats.proofs import Standing
from ..formats.tasks import Task, TaskList
from ..project import Project
from ..text import count, one_line
from . import history
from .history import Event, History

FILE = "inbox.jsonl"
ID = re.compile(r"[tcpmu]-[0-9a-z]{6}")
_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"
_FAILED = " (no attempt left)"
_PARKED = re.compile(r" ?\(work: (refs/ralph/parked/[\w-]+)\)$")
_ADVICE = {
    "concern": "Add your answer in quotes, and later agents get it. Without one, it is dismissed:",
    "proposal": "`git show {ref}` shows it. To refuse it, add `no`. To apply it:",
}


class Item(NamedTuple):
    kind: str
    title: str
    detail: str = ""
    advice: str = ""
    command: str = ""  # Safe to run at any time, and twice.
    id: str = ""  # If `answer` takes it.


class Verdict(StrEnum):
    RESUME = "resume"  # The answer goes to its task, which is unblocked.
    UNMET = "unmet"  # A person found a criterion false, so it becomes a task.
    HINT = "hint"  # The item stays, and agents get the text.
    SETTLED = "settled"
    DISMISSED = "dismissed"


class Block(NamedTuple):
    """What the loop writes after `Blocked:`."""

    why: str
    has_failed: bool  # Otherwise somebody asks for a person.
    parked: str  # The ref with the work so far.

    @classmethod
    def of(cls, task: Task) -> "Block":
        text = task.blocked or ""
        parked = _PARKED.search(text)
        why = _PARKED.sub("", text)
        return cls(why.removesuffix(_FAILED), why.endswith(_FAILED), parked[1] if parked else "")

    def __str__(self) -> str:
        why = one_line(self.why, 400 if self.has_failed else 1900)  # With room for the ref.
        return why + _FAILED * self.has_failed + f" (work: {self.parked})" * bool(self.parked)


def id_of(letter: str, *facts: object) -> str:
    """The same facts give the same id, so an old command can never mean a newer item."""
    number = zlib.crc32(ascii(facts).encode())
    return f"{letter}-" + "".join(_DIGITS[number >> shift & 31] for shift in range(0, 30, 5))


def task_ids(task_list: TaskList, *, only_blocked: bool = False) -> dict[str, int]:
    """The places of the tasks that are left, by id."""
    found, namesakes = {}, Counter[str]()
    for place, task in enumerate(task_list.tasks):
        namesakes[task.title] += 1
        if task.blocked is not None or (task.is_left and not only_blocked):
            found[id_of("t", task.title, namesakes[task.title], task.blocked)] = place
    return found


def mending_title(criterion: str) -> str:
    """The title of the task for a criterion that a person has found false, without markup."""
    return f"Meet the criterion: {one_line(re.sub(r'[][*_~<>]', ' ', criterion), 150)}"


class Inbox:
    """The file as it was when this was made, plus what has been added through this object."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.raised: dict[str, Event] = {}
        self.answers: list[Event] = []  # Not those that are in the task file.
        self._heard: list[Event] = []  # Every answer, the oldest first.
        for event in history.read(project, "raised", "answered", "applied", name=FILE):
            self._take(event)

    def add(self, event: str, item_id: str, **fields: object) -> None:
        self.project.state_dir.mkdir(parents=True, exist_ok=True)
        self._take(History(self.project, FILE).add(event, id=item_id, **fields))

    def bring_up(self, item_id: str, kind: str, title: str, detail: str, **more: object) -> bool:
        """Returns whether it is new. What was settled once is not raised again."""
        if is_new := item_id not in self.raised:
            fields = {"kind": kind, "title": title, "detail": detail, "specs": [], "ref": ""}
            self.add("raised", item_id, **fields | more)
        return is_new

    def show_again(self, task_list: TaskList, title: str) -> None:
        """A task was blocked anew, perhaps in the words of a block that a person has dismissed."""
        for item_id, place in task_ids(task_list, only_blocked=True).items():
            if task_list.tasks[place].title == title and (old := self.closed.get(item_id)):
                self.add("applied", item_id, up_to=old["time"])

    def has_heard(self, item_id: str, text: str) -> bool:
        return any((one["id"], one["given"]) == (item_id, text) for one in self._heard)

    def resumed(self, item_id: str) -> Event | None:
        """The last answer that went to the task with that id."""
        own = (one for one in reversed(self._heard) if one["id"] == item_id)
        return next((one for one in own if one["verdict"] == Verdict.RESUME), None)

    @property
    def closed(self) -> dict[str, Event]:
        return {one["id"]: one for one in self.answers if one["verdict"] != Verdict.HINT}

    @property
    def pending(self) -> list[Event]:
        """Answers that have yet to go into the task file."""
        return [one for one in self.answers if one["verdict"] in (Verdict.RESUME, Verdict.UNMET)]

    def still_open(self) -> list[Event]:
        closed = self.closed
        return [event for item_id, event in self.raised.items() if item_id not in closed]

    def faults(self, standing: Standing, text: str) -> list[str]:
        """What a person has found wrong with a manual criterion, each time that they looked."""
        unmet = (one for one in self._heard if one["verdict"] == Verdict.UNMET)
        about = (standing.spec, text)
        return [one["text"] for one in unmet if (one["specs"][0], one["question"]) == about]

    def criterion_id(self, standing: Standing, text: str) -> str:
        """Work that was mended is a new item, which an old command cannot sign off."""
        letter = "m" if standing.proof(text).state == "manual" else "u"
        return id_of(letter, standing.spec, text, *self.faults(standing, text))

    def signed_off(self, standing: Standing, text: str) -> Event | None:
        answer = self.closed.get(self.criterion_id(standing, text))
        return answer if answer and answer["verdict"] == Verdict.SETTLED else None

    def items(
        self,
        task_list: TaskList,
        standings: Iterable[Standing] = (),
        *,
        undelivered: int = 0,
        go_on: str = "",
    ) -> list[Item]:
        """The most urgent first. `go_on` starts a run, and is empty while one is at work."""
        found = [*_undelivered(undelivered, go_on), *_blocked(task_list)]
        # While a task is left, a criterion that is not proven waits for the loop.
        is_idle = not (found or task_list.order())
        found += _criteria(self, standings, task_list, go_on if is_idle else "")
        found += map(_raised, self.still_open())
        closed = self.closed
        return [item for item in found if item.id not in closed]

    def _take(self, event: Event) -> None:
        if event["event"] == "raised":
            self.raised[event["id"]] = event
        elif event["event"] == "answered":
            self.answers.append(event)
            self._heard.append(event)
        else:
            self.answers = [
                one
                for one in self.answers
                if one["id"] != event["id"] or one["time"] > event["up_to"]
            ]


def _answerable(kind: str, title: str, detail: str, advice: str, item_id: str) -> Item:
    return Item(kind, title, detail, advice, f"./loop.sh answer {item_id}", item_id)


def _undelivered(commits: int, go_on: str) -> Iterator[Item]:
    if commits and go_on:
        title = f"{count(commits, 'verified commit')} not on your branch yet"
        yield Item("undelivered", title, "", "Once the way is clear, the next run delivers:", go_on)


def _blocked(task_list: TaskList) -> Iterator[Item]:
    if not task_list.counts()["blocked"]:
        return
    titles = Counter(task.title for task in task_list.tasks if task.blocked is not None)
    for item_id, place in task_ids(task_list, only_blocked=True).items():
        block = Block.of(task := task_list.tasks[place])
        goal, words = ("try again", "a hint") if block.has_failed else ("go on", "your answer")
        advice = f"To {goal} (add {words} in quotes):"
        if block.parked:
            advice = f"`git show {block.parked}` shows its work so far, which comes back. {advice}"
        detail = (
            f"No attempt was accepted. The last: {block.why}" if block.has_failed else block.why
        )
        name = task.title + f" (line {task.line})" * (titles[task.title] > 1)
        yield _answerable("blocked", f"Blocked: {name}", detail, advice, item_id)


def _criteria(
    inbox: Inbox, standings: Iterable[Standing], task_list: TaskList, go_on: str
) -> Iterator[Item]:
    for one in standings:
        for number, text in one.numbered("manual", "unmet", "unproven").items():
            proof, item_id = one.proof(text), inbox.criterion_id(one, text)
            name, detail = f"criterion {number} of {one.spec}", f"{text.rstrip('.')}.\n{proof.note}"
            if proof.state == "manual" and not is_being_mended(text, task_list):
                if faults := inbox.faults(one, text):
                    detail += f"\nAn agent has worked on what you found: {faults[-1]}"
                advice = 'If it is not met, add "no: what is wrong". To sign it off:'
                yield _answerable("manual", f"Check by hand: {name}", detail, advice, item_id)
            elif proof.state != "manual" and proof.note and go_on:
                advice = f'`./loop.sh answer {item_id} "TEXT"` gives a hint. To audit it again:'
                yield Item("unproven", f"Not proven: {name}", detail, advice, go_on, item_id)


def is_being_mended(criterion: str, task_list: TaskList) -> bool:
    title = mending_title(criterion)
    return any(task.is_left and task.title.startswith(title) for task in task_list.tasks)


def _raised(event: Event) -> Item:
    advice = _ADVICE[event["kind"]].format(ref=event["ref"])
    return _answerable(event["kind"], event["title"], event["detail"], advice, event["id"])
