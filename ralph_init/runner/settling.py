"""What follows from an attempt's verdict: a landing, another attempt, or a task that is blocked."""

from . import answers, attempt, parking
from .background import NOT_ACCEPTED
from .formats import progress
from .formats.tasks import TaskList, open_steps
from .judge.verdicts import Accepted, Blocked, Rejected
from .landing import Conflict, Landing
from .records import backlog, console
from .records.attempts import MOST, Tried
from .records.inbox import Block, Inbox
from .records.journal import Page
from .repo import messages
from .repo.versions import Candidate, Version
from .repo.workspace import Workspace
from .text import one_line, some
from .work import Work
from .worker import Attempted


def settle(landing: Landing, workspace: Workspace, attempted: Attempted) -> str:
    """Returns "done", "partial", "rejected" or "blocked"."""
    page, work, verdict = attempted
    if isinstance(verdict, Accepted):
        return _accept(landing, workspace, page, work, verdict)
    if isinstance(verdict, Rejected):
        _reject(landing, workspace, page, work, verdict)
        return "rejected"
    assert isinstance(verdict, Blocked)
    _reject(landing, workspace, page, work, Rejected(verdict.reason))
    block(landing, workspace, work.base, work.place, work.ledger.tasks, verdict.reason)
    return "blocked"


def block(
    landing: Landing,
    workspace: Workspace,
    tip: Version,
    place: int,
    with_new_tasks: TaskList,
    question: str = "",
) -> None:
    """Sets the task aside until a person has looked. Without a `question`, it has failed."""
    attempts, task_list = landing.parking.attempts, tip.ledger.tasks
    task, key = task_list.tasks[place], attempts.key(task_list, place)
    tried, ref = attempts[key], attempts[key].parked
    why = (question or tried.reason or tried.failure).partition("\n")[0]
    reason = str(Block(why, not question, ref))
    text = with_new_tasks.with_blocked(with_new_tasks.follow(task_list)[place] or task, reason)
    landing.parking.tell(ref)
    attempts[key] = Tried(
        failure=ref and parking.mention(ref), before_block="" if question else tried.failure
    )
    message = messages.message(f"Block: {task.title}", "record", f"Blocked: {reason}", task.title)
    commit = landing.record(workspace, tip, tip.ledger.with_tasks(text), message)
    Inbox(landing.repository.project).show_again(landing.branch.tip.ledger.tasks, task.title)
    landing.journal.blocked(task, tried.attempts, why, landing.branch.tip.ledger.tasks, commit)


def take_answers(landing: Landing, workspace: Workspace) -> None:
    """Commits the answers that a person has given during the run."""
    inbox, tip = Inbox(landing.repository.project), landing.branch.tip
    if not (answered := answers.applied(tip.ledger.tasks, inbox)).answers:
        return
    for place, text in answered.unblocked.items():
        landing.parking.resume(tip.ledger.tasks, place, text)
    ledger = tip.ledger.with_tasks(answered.task_list.text)
    candidate = Candidate(tip, tip.tree, ledger, {}, messages.message(answered.subject, "record"))
    if isinstance(landing.land(workspace, candidate), Conflict):
        return  # A person is editing the task file. The answers wait for the next task.
    answers.mark_applied(inbox, answered)
    for answer in answered.answers:
        console.good(f"took your answer: {one_line(answer['title'])}")


def _accept(
    landing: Landing, workspace: Workspace, page: Page, work: Work, verdict: Accepted
) -> str:
    attempts = landing.parking.attempts
    tried = attempts[attempts.key(work.base.ledger.tasks, work.place)]
    landed = landing.land(workspace, verdict.candidate)
    if isinstance(landed, Conflict):
        _end(landing, page, "rejected", landed.reason, work, verdict)
        return "rejected"
    task_list = work.ledger.tasks
    attempts.conclude(
        workspace.number, task_list, task_list.tasks.index(work.now), _next(work, tried)
    )
    landing.parking.drop(tried.parked)
    result, reason = ("done", "") if work.now.done else ("partial", attempt.UNFINISHED)
    _end(landing, page, result, reason, work, verdict, landed.commit)
    return result


def _next(work: Work, tried: Tried) -> Tried:
    """An attempt that finishes one of the task's original steps is not counted against it."""
    if work.now.done:
        return Tried()
    steps = open_steps(tried.steps or (), work.now)
    is_counted = len(steps) == len(tried.steps or ())
    unticked = [step.title for step in work.now.steps if not step.done]
    why = f"these steps are open: {some(unticked)}" if unticked else "it is not marked as done"
    failure = f"{attempt.UNFINISHED}: {why}{work.advice}"
    return Tried(tried.attempts + is_counted, failure, steps=steps)


def _reject(
    landing: Landing, workspace: Workspace, page: Page, work: Work, verdict: Rejected
) -> None:
    """The work waits on a ref for the next agent, and its log entry for the next commit."""
    attempts, title = landing.parking.attempts, work.task.title
    outcome = f"{NOT_ACCEPTED}{title}\n{verdict.reason}"
    log = attempt.log_of(work, work.logged.text, outcome, accepted=False)
    if verdict.opinion:  # What it "learned" may be the very shortcut, so no other task gets it.
        log = progress.without_items(log, [*work.learnings, *work.logged.patterns])
    is_lesson = bool(verdict.results or verdict.opinion)
    backlog.add(landing.repository.project, log, [[verdict.reason, title]] if is_lesson else [])
    key = attempts.key(work.base.ledger.tasks, work.place)
    failure = attempt.feedback(workspace, work, verdict)
    number, reason = min(attempts[key].attempts + 1, MOST), verdict.reason + work.advice
    tried = attempts[key]._replace(attempts=number, failure=failure, reason=reason)
    landing.parking.park(key, tried, work.base.commit, work.snapshot.tree)
    _end(landing, page, "rejected", verdict.reason, work, verdict)


def _end(
    landing: Landing,
    page: Page,
    result: str,
    reason: str,
    work: Work,
    verdict: Accepted | Rejected,
    commit: str | None = None,
) -> None:
    landing.journal.tell_of_flaky(verdict.results)
    landing.journal.end(
        page,
        result,
        reason,
        landing.branch.tip.ledger.tasks,
        commit=commit,
        files=verdict.candidate.changes if isinstance(verdict, Accepted) else work.changes,
        checks=verdict.results,
        review=verdict.opinion and verdict.opinion._asdict(),
    )
