"""A person settles an item of the inbox, during a run or between runs."""

import os
import re
import shlex
from collections.abc import Sequence

from . import answers, steering
from .errors import Refusal
from .files import write_atomic
from .formats import tasks
from .formats.tasks import Task, TaskList
from .newest import Newest, is_elsewhere
from .parking import Parking
from .project import Project
from .records import console, history
from .records.attempts import Attempts
from .records.history import History
from .records.inbox import ID, Block, Inbox, Item, Verdict, task_ids
from .records.journal import Journal
from .repo import branch, proposals
from .repo.git import open_operation
from .repo.repository import Repository
from .system import lock
from .text import one_line, some

_DISMISS = re.compile(r"(?i)(dismiss|ignore)\W*")
_NO = re.compile(r"(?i)(no|nope|n|not met|reject|refuse|fail(s|ed)?)\s*($|[.,:;!–—-]+\s*)")
_MAY_BE_NO = re.compile(r"(?i)(no|nope|not|never|fail\w*|wrong|broken|bad)\b")
_YES = re.compile(
    r"(?i)((yes|y|ok|okay|accept(ed)?|apply( it)?|approved?"
    r"|lgtm|go ahead|looks good|please|thanks)\b\W*)*"
)


def go_on(project: Project) -> str:
    latest = {event["event"]: event for event in history.read(project, "run_started", "run_ended")}
    return history.go_on(latest.get("run_started", {}), latest.get("run_ended", {}))


def items(newest: Newest) -> list[Item]:
    standings = newest.standings if newest.project.config.audit else []
    waiting = 0 if lock.holder(newest.project) else newest.undelivered
    return newest.inbox.items(
        newest.task_list, standings, undelivered=waiting, go_on=go_on(newest.project)
    )


def answer(project: Project, what: str, text: str) -> None:
    text = " ".join(steering.from_a_person(project, text, "an answer").split())
    if operation := open_operation(project.git_dir):  # Aborting it would drop the answer.
        raise Refusal(f"a {operation} is open. Finish or abort it, then answer again.")
    newest, item_id = Newest(project), what.lower()
    item = next((item for item in items(newest) if item.id and item.id == item_id), None)
    if text and not _DISMISS.fullmatch(text) and newest.inbox.has_heard(item_id, text):
        console.say(f"You have given {item_id} this answer before. Nothing was changed.")
    elif not ID.fullmatch(item_id):
        _answer_task(newest, _find(newest.unanswered, what), text)
    elif item is None:
        _answer_late(newest, item_id, text)
    elif _DISMISS.fullmatch(text):
        _record(newest.inbox, item_id, Verdict.DISMISSED, item.title)
        console.good(f"Dismissed. {item.title}")
    elif item.kind == "blocked":
        _answer_task(newest, task_ids(newest.unanswered)[item_id], text)
    elif item.kind == "proposal":
        _answer_proposal(newest.inbox, item, text)
    elif item.kind == "concern":
        _answer_concern(newest.inbox, item_id, text)
    else:
        _answer_criterion(newest, item_id, text)
    _apply_unless_running(project)


def _answer_late(newest: Newest, item_id: str, text: str) -> None:
    """The item has left the inbox. New words still count, as a correction."""
    if not text or _DISMISS.fullmatch(text):
        _require_branch(newest.project, _last_branch(newest))
        console.say(f"{item_id} is settled already, or mistyped. Nothing was changed.")
    elif (place := task_ids(newest.unanswered).get(item_id)) is not None:
        _answer_task(newest, place, text)
    elif (earlier := newest.inbox.resumed(item_id)) and (
        len(places := _unblocked(newest.unanswered, earlier["title"])) == 1
    ):
        _answer_task(newest, places[0], text, earlier["question"])
    elif item_id.startswith("c") and item_id in newest.inbox.raised:
        _answer_concern(newest.inbox, item_id, text)
    elif item_id.startswith("m") and item_id in newest.inbox.closed:
        _answer_criterion(newest, item_id, text)
    else:
        _require_branch(newest.project, _last_branch(newest))
        raise Refusal(
            f"{item_id} is not in the inbox, so your answer was not recorded. "
            "Name a task by its title, or see the inbox with `./loop.sh answer`."
        )


def _unblocked(task_list: TaskList, title: str) -> list[int]:
    return [place for place in task_list.order() if task_list.tasks[place].title == title]


def _last_branch(newest: Newest) -> str:
    """The last run's branch. Empty if the tasks come from the loop's tip, and not the checkout."""
    starts = [] if newest.branch else list(history.read(newest.project, "run_started"))
    return starts[-1].get("branch") or "" if starts else ""


def _require_branch(project: Project, name: str) -> None:
    if is_elsewhere(project, name):
        raise Refusal(f"the run was on another branch. Run `git switch {shlex.quote(name)}` first.")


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


def _answer_task(newest: Newest, place: int, text: str, asked: str = "") -> None:
    task, inbox = newest.unanswered.tasks[place], newest.inbox
    is_known = not text or text in [one.rpartition(" → ")[2] for one in task.answers[-1:]]
    if task.blocked is None:  # It may be blocked on the run's own branch.
        _require_branch(newest.project, _last_branch(newest))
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
        question = "" if block.has_failed else block.why or asked
        _record(inbox, item_id, Verdict.RESUME, task.title, question, text, task.specs)
    if task.blocked is None:
        console.good(f"Recorded for the next agent on: {task.title}")
        if lock.holder(newest.project):
            console.warn("An agent that is at work on it already does not see this.")
    else:
        has_work = bool(block.parked and Repository(newest.project).resolve(block.parked))
        console.good(f"Unblocked{', with its work so far' * has_work}: {task.title}")


def _answer_concern(inbox: Inbox, item_id: str, text: str) -> None:
    raised = inbox.raised[item_id]
    verdict = Verdict.SETTLED if text else Verdict.DISMISSED
    _record(inbox, item_id, verdict, raised["title"], raised["detail"], text, raised["specs"])
    console.good("Later agents get your answer." if text else "Dismissed.")
    if text:
        console.say("    If it calls for more work, edit the spec: the loop plans each change.")


def _answer_proposal(inbox: Inbox, item: Item, text: str) -> None:
    repository, ref = Repository(inbox.project), inbox.raised[item.id]["ref"]
    if _NO.match(text):
        _record(inbox, item.id, Verdict.DISMISSED, item.title, given=text)
        console.good("Dismissed. No file was changed.")
        return
    if not _YES.fullmatch(text):
        raise Refusal("a proposal is answered with `yes` or `no`. Nothing was changed.")
    _require_branch(inbox.project, inbox.raised[item.id].get("branch", ""))
    contents = proposals.merged(repository, ref)
    are_clean = contents and proposals.are_clean(repository, contents)
    proposals.apply(repository, ref, contents)
    _record(inbox, item.id, Verdict.SETTLED, item.title, given=text)
    if not contents:
        console.good("The files hold these edits already.")
    elif are_clean and proposals.commit(repository, contents, f"Accept edits to {some(contents)}"):
        here = repository.git("branch", "--show-current")
        console.good(f"Applied, and committed on {here}: {some(contents)}")
    else:
        console.good(f"Applied, and left for you to commit with your own work: {some(contents)}")


def _answer_criterion(newest: Newest, item_id: str, text: str) -> None:
    pairs = ((one, criterion) for one in newest.standings for criterion in one.criteria)
    found = next((pair for pair in pairs if newest.inbox.criterion_id(*pair) == item_id), None)
    if not found:
        raise Refusal(f"the criterion of {item_id} has changed, so your answer was not recorded.")
    standing, criterion = found
    verdict, words, said = Verdict.SETTLED, text, "Signed off"
    if standing.proof(criterion).state != "manual":
        if not text:
            raise Refusal("only a proof settles this criterion. Add a hint, or run `./loop.sh`.")
        verdict, said = Verdict.HINT, "The next audit gets your hint"
    elif denial := _NO.match(text):
        if not (words := text[denial.end() :]):
            raise Refusal('say what is wrong, as in "no: the total is cut off on a phone".')
        verdict, said = Verdict.UNMET, "It becomes a task"
    elif _MAY_BE_NO.match(text):
        raise Refusal('is it met? Start with "yes:" or with "no:". Nothing was changed.')
    _record(newest.inbox, item_id, verdict, criterion, criterion, words, [standing.spec], text)
    console.good(f"{said}: {criterion}")
    if verdict is Verdict.SETTLED:
        console.say('    To take that back, answer again with "no: what is wrong".')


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
        if not branch.at_work(project):  # With undelivered work, the next run applies it.
            _apply_in_checkout(Repository(project))
    finally:
        os.close(descriptor)


def _apply_in_checkout(repository: Repository) -> None:
    project, names = repository.project, [repository.ownership.task_file]
    inbox, before = Inbox(project), tasks.load(project)
    if not (answered := answers.applied(before, inbox)).answers:
        return
    parking = Parking(repository, Attempts(project), Journal(project, History(project)))
    for place, text in answered.unblocked.items():
        parking.resume(before, place, text)
    is_clean = proposals.are_clean(repository, names)
    write_atomic(project.task_file, answered.task_list.text)
    answers.mark_applied(inbox, answered)
    if is_clean:
        proposals.commit(repository, names, answered.subject)
