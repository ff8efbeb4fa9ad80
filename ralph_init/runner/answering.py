"""`./loop.sh answer`: a person settles an item of the inbox, during a run or between runs."""

import os
import re
import sys
from collections.abc import Sequence

from . import answers, steering
from .errors import Refusal
from .files import write_atomic
from .formats import tasks
from .formats.tasks import Task, TaskList
from .newest import Newest
from .parking import Parking
from .project import Project
from .records import console, history
from .records.attempts import Attempts
from .records.history import History
from .records.inbox import FILE, ID, Block, Inbox, Item, Verdict, criterion_id, task_ids
from .records.journal import Journal
from .repo import branch, proposals
from .repo.repository import Repository
from .system import lock
from .text import one_line, some

HELP = """\
usage: ./loop.sh answer [WHAT ["TEXT"]]

WHAT is an item's id, a task's id, or a unique part of a task's title.
With no argument, it goes through the inbox.

a task       It is unblocked, and gets TEXT and its work so far.
a concern    Later agents get TEXT.
a proposal   It is applied. With `no`, it is not.
a criterion  A manual one is signed off. With "no: what is wrong", it becomes a task.

With the TEXT `dismiss`, an item leaves the inbox and nothing else changes."""
_DISMISS = re.compile(r"(?i)(dismiss|ignore)\W*")
_NO = re.compile(r"(?i)(no|n|reject|refuse|decline|dismiss|fail(s|ed)?)\s*($|[.,:;!–—-]+\s*)")
_YES = re.compile(r"(?i)$|(yes|y|ok|okay|accept(ed)?|apply|approved?|lgtm|go ahead|looks good)\b")
_PROMPTS = {
    "blocked": "Your answer, or `go` to go on without one",
    "proposal": "Apply it? yes or no",
    "manual": 'Is it met? yes, or "no: what is wrong"',
    "unproven": "A hint for the auditor",
    "concern": "Your answer, or `dismiss`",
}


def command(project: Project, argv: Sequence[str]) -> None:
    if argv[:1] in (["-h"], ["--help"]):
        console.say(HELP)
        return
    if argv:
        _answer(project, argv[0].strip(), " ".join(argv[1:]))
    else:
        _walk_through(project)
    newest = Newest(project)
    if newest.task_list.ready() and not lock.holder(project):
        console.say(f"Next: {_go_on(project)}", console.BOLD)


def _go_on(project: Project) -> str:
    latest = {event["event"]: event for event in history.read(project, "run_started", "run_ended")}
    return history.go_on(latest.get("run_started", {}), latest.get("run_ended", {}))


def _items(newest: Newest) -> list[Item]:
    go_on = _go_on(newest.project)
    standings = newest.standings if newest.project.config.audit else []
    return [
        item for item in newest.inbox.items(newest.task_list, standings, go_on=go_on) if item.id
    ]


def _walk_through(project: Project) -> None:
    if not (items := _items(Newest(project))):
        console.say("Nothing waits for you.")
    for number, item in enumerate(items, 1):
        if not sys.stdin.isatty():
            console.item(item)
            continue
        console.say(f"\n{number} of {len(items)}", console.DIM)
        console.item(item._replace(advice="", command=""))
        if item.kind == "proposal":
            ref = Inbox(project).raised[item.id]["ref"]
            console.say(Repository(project).git.ask("diff", f"{ref}^!") or "", console.DIM)
        try:
            _ask(project, item)
        except EOFError:
            return


def _ask(project: Project, item: Item) -> None:
    while text := input(f"{_PROMPTS[item.kind]} (Enter skips): ").strip():
        try:
            _answer(project, item.id, "" if (item.kind, text) == ("blocked", "go") else text)
            return
        except Refusal as error:
            console.bad(str(error))


def _answer(project: Project, what: str, text: str) -> None:
    text = " ".join(steering.from_a_person(project, text, "an answer").split())
    newest = Newest(project)
    item = next((item for item in _items(newest) if item.id == what.lower()), None)
    if item is None and ID.fullmatch(what.lower()):
        _answer_late(newest, what.lower(), text)
    elif item and item.kind != "proposal" and _DISMISS.fullmatch(text):
        _record(newest.inbox, item.id, Verdict.DISMISSED, item.title)
        console.good(f"Dismissed. {item.title}")
    elif item is None or item.kind == "blocked":
        task_list = newest.unanswered
        _answer_task(newest, task_ids(task_list)[item.id] if item else _find(task_list, what), text)
    elif item.kind == "proposal":
        _answer_proposal(newest.inbox, item, text)
    elif item.kind == "concern":
        _answer_concern(newest.inbox, item.id, text)
    else:
        _answer_criterion(newest, item, text)
    _apply_unless_running(project)


def _answer_late(newest: Newest, item_id: str, text: str) -> None:
    """The item has left the inbox. Only new words would be lost."""
    given = history.read(newest.project, "answered", name=FILE)
    is_repeat = any((one["id"], one["given"]) == (item_id, text) for one in given)
    if is_repeat or not text or _DISMISS.fullmatch(text):
        console.say(f"{item_id} is not in the inbox any more. Nothing was changed.")
    elif (place := task_ids(newest.unanswered).get(item_id)) is not None:
        _answer_task(newest, place, text)
    elif item_id.startswith("c") and item_id in newest.inbox.raised:
        _answer_concern(newest.inbox, item_id, text)
    else:
        raise Refusal(
            f"{item_id} is not in the inbox, so your answer was not recorded. "
            "Name a task by its title, or see the inbox with `./loop.sh answer`."
        )


def _find(task_list: TaskList, what: str) -> int:
    """By id, else by title. A blocked task comes before an open one, and that before a done one."""
    wanted, listed = " ".join(what.casefold().split()), list(enumerate(task_list.tasks))
    found = (
        [(place, task) for place, task in listed if task.id.casefold() == wanted]
        or [(place, task) for place, task in listed if task.title.casefold() == wanted]
        or [(place, task) for place, task in listed if wanted and wanted in task.title.casefold()]
    )
    if not found:
        raise Refusal(
            f"no item or task has {one_line(what, 80)!r} as its id or in its title. "
            "`./loop.sh answer` shows the inbox."
        )

    def urgency(task: Task) -> int:
        return (task.blocked is not None) + task.is_left

    most = max(urgency(task) for _, task in found)
    found = [(place, task) for place, task in found if urgency(task) == most]
    if len(found) > 1:
        ids = {place: item_id for item_id, place in task_ids(task_list).items()}
        choices = [f"{ids.get(n, task.id)} (line {task.line}, {task.title})" for n, task in found]
        raise Refusal(f"{one_line(what, 80)!r} fits several tasks. Name one: {some(choices, 10)}.")
    return found[0][0]


def _answer_task(newest: Newest, place: int, text: str) -> None:
    task, inbox = newest.unanswered.tasks[place], newest.inbox
    is_known = not text or any(one.endswith(text) for one in task.answers)
    if task.blocked is None and is_known:
        console.say(f"This task waits for nothing, so nothing was changed: {task.title}")
        return
    if not task.is_left:
        raise Refusal(
            f"this task is done or skipped: {one_line(task.title)}. "
            "For more work, add a task or edit a spec."
        )
    [item_id] = (one for one, at in task_ids(newest.unanswered).items() if at == place)
    if _DISMISS.fullmatch(text):
        _record(inbox, item_id, Verdict.DISMISSED, task.title)
        console.good(f"Dismissed. The task stays as it is: {task.title}")
        return
    block = Block.of(task)
    if not any((one["id"], one["text"]) == (item_id, text) for one in inbox.pending):
        question = "" if block.has_failed else block.why
        _record(inbox, item_id, Verdict.RESUME, task.title, question, text, task.specs)
    done = "Answered" if task.blocked is None else "Unblocked"
    console.good(f"{done}{', with its work so far' * bool(block.parked)}: {task.title}")


def _answer_concern(inbox: Inbox, item_id: str, text: str) -> None:
    raised = inbox.raised[item_id]
    verdict = Verdict.SETTLED if text else Verdict.DISMISSED
    _record(inbox, item_id, verdict, raised["title"], raised["detail"], text, raised["specs"])
    console.good("Later agents get your answer." if text else "Dismissed.")
    if text:
        console.say("    If it calls for more work, edit the spec: the loop plans each change.")


def _answer_proposal(inbox: Inbox, item: Item, text: str) -> None:
    repository, ref = Repository(inbox.project), inbox.raised[item.id]["ref"]
    if _NO.match(text) or _DISMISS.fullmatch(text):
        _record(inbox, item.id, Verdict.DISMISSED, item.title, given=text)
        console.good("Dismissed. No file was changed.")
        return
    if not _YES.match(text):
        raise Refusal("a proposal is answered with `yes` or `no`. Nothing was changed.")
    contents = proposals.merged(repository, ref)
    are_clean = contents and proposals.are_clean(repository, contents)
    proposals.apply(repository, ref, contents)
    _record(inbox, item.id, Verdict.SETTLED, item.title, given=text)
    if not contents:
        console.good("The files hold these edits already.")
    elif are_clean and proposals.commit(repository, contents, f"Accept edits to {some(contents)}"):
        console.good(f"Applied and committed: {some(contents)}")
    else:
        console.good(f"Applied, and left for you to commit with your own work: {some(contents)}")


def _answer_criterion(newest: Newest, item: Item, text: str) -> None:
    pairs = ((one, criterion) for one in newest.standings for criterion in one.criteria)
    standing, criterion = next(pair for pair in pairs if criterion_id(*pair) == item.id)
    verdict, words, said = Verdict.SETTLED, text, "Signed off"
    if item.kind == "unproven":
        if not text:
            raise Refusal("only a proof settles this criterion. Add a hint, or run `./loop.sh`.")
        verdict, said = Verdict.HINT, "The next audit gets your hint"
    elif denial := _NO.match(text):
        if not (words := text[denial.end() :]):
            raise Refusal('say what is wrong, as in "no: the total is cut off on a phone".')
        verdict, said = Verdict.UNMET, "It becomes a task"
    _record(newest.inbox, item.id, verdict, item.title, criterion, words, [standing.spec], text)
    console.good(f"{said}: {criterion}")


def _record(
    inbox: Inbox,
    item_id: str,
    verdict: Verdict,
    title: str,
    question: str = "",
    text: str = "",
    specs: Sequence[str] = (),
    given: str = "",
) -> None:
    """`text` is for agents. `given` is what was typed, if that differs."""
    facts = {"title": title, "question": question, "text": text, "specs": specs}
    inbox.add("answered", item_id, verdict=verdict, given=given or text, **facts)


def _apply_unless_running(project: Project) -> None:
    if not Inbox(project).pending:
        return
    try:
        descriptor = lock.acquire(project)
    except Refusal:
        console.say("    The running loop takes it up at its next task.")
        return
    try:
        if not branch.at_work(project):  # Or the next run applies it, on its own tip.
            _apply_in_checkout(Repository(project))
    finally:
        os.close(descriptor)


def _apply_in_checkout(repository: Repository) -> None:
    project, names = repository.project, [repository.ownership.task_file]
    inbox, before = Inbox(project), tasks.load(project)
    if not (answered := answers.applied(before, inbox)).answers:
        return
    parking = Parking(repository, Attempts(project), Journal(project, History(project)))
    answers.bring_work_back(parking, before, answered)
    is_clean = proposals.are_clean(repository, names)
    write_atomic(project.task_file, answered.task_list.text)
    answers.mark_applied(inbox, answered)
    if is_clean:
        proposals.commit(repository, names, answered.subject)
