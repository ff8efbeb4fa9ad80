"""One fresh agent on one task: from its prompt to a verdict. It knows nothing of the branch."""

from collections.abc import Callable
from pathlib import Path

from . import parking
from .agents import Reply
from .agents.calls import Prompt
from .brief import Brief
from .formats import progress
from .judge import doubts, gate, guards, review
from .judge.verdicts import Accepted, Blocked, Rejected
from .records import console
from .records.attempts import Tried
from .repo import messages, provisioning
from .repo.versions import Candidate, Version
from .repo.workspace import Workspace
from .text import one_line, some
from .work import Work

Ask = Callable[[str, Prompt], Reply]  # Takes the mode and the prompt.
UNFINISHED = "the work so far passes, but the task is not finished"
RESUMED = "Unfinished work on this task is in the working tree, uncommitted: see `git status`."


def resume(workspace: Workspace, tip: Version, tried: Tried) -> str:
    """Adds the task's earlier work and the dependencies. Returns what to tell the agent of it."""
    repository, conflicts = workspace.repository, None
    if tried.parked and (parent := repository.resolve(f"{tried.parked}^")):
        conflicts = workspace.merge(parent, repository.resolve(tried.parked))
        if conflicts and not tried.is_wanted:
            workspace.check_out(tip.tree, tip.ledger)
            conflicts = None
    if conflicts is None:
        provisioning.provide(workspace, tip)
    else:  # If this fails, the agent may yet mend the manifest.
        provisioning.install(workspace, tip.commit)
    workspace.bring_back(tried.kept_files, Path(tried.kept))
    if conflicts is None:
        return tried.parked and parking.mention(tried.parked)
    if conflicts:
        return (
            f"{RESUMED} It conflicts with the branch: resolve the markers in {some(conflicts, 20)}."
        )
    return RESUMED


def judge(
    workspace: Workspace, work: Work, brief: Brief, ask: Ask
) -> Accepted | Rejected | Blocked:
    repository = workspace.repository
    verdict = guards.inspect(repository, work) or gate.examine(
        workspace, _candidate(workspace, work), with_hooks=True
    )
    if not isinstance(verdict, Accepted):
        return verdict
    case = doubts.Case(repository, work, verdict.candidate, verdict.results)
    if not (found := doubts.gather(case)):
        return verdict
    for cause in (causes := [doubt.text for doubt in found]):
        console.warn(f"Second opinion: {cause}")
    workspace.expose(verdict.candidate.base.commit)
    reply = ask("review", brief.review(work.task, review.evidence(case, found)))
    if (opinion := review.opinion_in(reply, causes)).approved:
        console.good("the second opinion approves")
        return verdict._replace(opinion=opinion)
    lead, detail = "the reviewer rejected it", "\n".join([*causes, opinion.text])
    return Rejected(f"{lead}: {one_line(opinion.text)}", detail, verdict.results, opinion, lead)


def feedback(workspace: Workspace, work: Work, rejection: Rejected) -> str:
    """What the next agent is told. The output comes last, since the end may be cut off."""
    found, parts = work.snapshot, [(rejection.lead or rejection.reason) + work.advice]
    if learned := work.learnings:
        parts.append(f"That agent learned: {one_line('; '.join(learned), 300)}")
    if found.left_out and not found.bulk:
        parts.append(
            f"Git ignores these new files, so the checks ran without them: {some(found.left_out)}. "
            "Move or un-ignore those that the project needs, or have the checks generate them."
        )
    if found.with_guarded:
        guarded = workspace.repository.changes(found.tree, found.with_guarded)
        parts.append(
            f"Edits to these files were left out, for a person to decide on: {some(guarded)}."
        )
    return "\n\n".join([*parts, rejection.detail]).strip()


def log_of(work: Work, log: str, outcome: str, *, accepted: bool) -> str:
    """`log` ends with the agent's entries. They are enough only if its work was accepted."""
    if accepted and work.logged.entries:
        return progress.completed(log, work.changes, work.reply.thread)
    entry = progress.format_entry(work.task.id, outcome, work.changes, (), work.reply.thread)
    return progress.append(log, entry)


def _candidate(workspace: Workspace, work: Work) -> Candidate:
    subject = messages.subject_from(work.reply.text) or work.task.title
    body = "" if work.now.done else "The checks pass, but the task is not finished."
    outcome = one_line(subject, 100) + ("" if work.now.done else f"\n{UNFINISHED}")
    ledger, name = work.ledger, work.ledger.log_name
    if ledger.names.side_log:
        ledger = work.base.ledger.with_tasks(ledger.tasks.text).with_entries(work.logged.text)
    ledger = ledger.with_text(name, log_of(work, ledger.text(name), outcome, accepted=True))
    message = messages.message(subject, "build", body, work.task.title)
    return Candidate(work.base, workspace.record(ledger), ledger, work.changes, message, work.place)
