"""Judges one build attempt. Nothing that the agent says counts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from . import brief, checks, commits, doubts, review, work
from .agents import Reply
from .checks import Result
from .errors import Refusal
from .flight import Flight
from .review import Opinion
from .run import Run
from .stops import Stop, Stopped
from .tasks import Task, TaskList
from .text import one_line, some
from .work import Work

# The line of a check's output that best names the failure: the first kind that is there.
_TELLING = (r"^It timed out", r"^\W*(FAIL(ED)?|ERROR|not ok|✖|●):? +[^\s(]", r"(?i)error\b.{0,80}:")


class Rejected(Exception):
    def __init__(self, reason: str, detail: str = "", *, lesson: bool = False) -> None:
        self.reason, self.detail = reason, detail
        self.lesson = lesson  # Worth remembering: it came from a check or the reviewer.


class NeedsPerson(Rejected):
    """The agent blocked its own task."""


@dataclass
class Verification:
    run: Run
    flight: Flight
    before: TaskList
    task: Task
    reply: Reply
    results: list[Result] = field(default_factory=list)
    opinion: Opinion | None = None

    def judge(self) -> str:
        """Returns the commit message for `self.work`, or raises Rejected."""
        self._collect()
        if self.now and self.now.blocked is not None:
            raise NeedsPerson(self.now.blocked or "the agent gave no reason")
        if not self.work.changes and self.after.text == self.before.text:
            raise Rejected("the attempt changed nothing")
        if bulk := work.too_bulky(self.run, self.work):
            raise Rejected(bulk, "List generated and downloaded files in .gitignore.")

        if checks.has_hook(self.run, "pre-commit"):
            self._pass(lambda: checks.run_hook(self.run, "pre-commit"), restages=True)
        message = self._message()
        self._pass(lambda: checks.run_checks(self.run))

        case = doubts.Case(
            self.run,
            self.work,
            self.task,
            self.now,
            self.before,
            self.after,
            self.successors,
            self.results,
        )
        if causes := doubts.find(case):
            self.opinion = review.second_opinion(case, self.flight, causes, self.reply.text)
            if not self.opinion.approved:
                reason = f"the reviewer rejected it: {one_line(self.opinion.text)}"
                raise Rejected(reason, "\n".join([*causes, self.opinion.text]), lesson=True)
        return message

    @property
    def finished(self) -> bool:
        return self.now is None or self.now.done

    def _collect(self) -> None:
        self.work: Work = work.collect(self.run, self.flight)
        if self.work.in_submodules:
            detail = f"A commit cannot hold edits in a submodule: {some(self.work.in_submodules)}."
            raise Stopped(Stop.DISTURBED, f"{detail} Commit or undo them there.", "git status")
        try:
            self.after = self.run.read_tasks()
        except Refusal as error:
            raise Rejected("it left the task file unreadable", str(error)) from None
        if self.after.branch != self.before.branch:
            raise Rejected("it changed the task file's branch name")
        self.successors = self.after.follow(self.before)
        self.now = self.successors[self.before.tasks.index(self.task)]

    def _pass(self, gate: Callable[[], list[Result]], *, restages: bool = False) -> None:
        """A formatter may rewrite files. Then the gate runs once more, on what will be kept."""
        for _ in range(2):
            results, tree = gate(), self.work.tree
            restaged = restages and self.run.workspace.stage(()) != tree
            if restaged or (results and work.was_rewritten(self.run, self.flight)):
                self._collect()
            if self.work.tree == tree:
                break
        self._require(results)

    def _require(self, results: list[Result]) -> None:
        self.results += results
        if failed := checks.first_failure(results):
            reason = (
                f"check `{one_line(failed.command, 80)}` failed: {_telling_line(failed.output)}"
            )
            raise Rejected(reason, brief.fenced(failed.output), lesson=True)

    def _message(self) -> str:
        subject = commits.subject_from(self.reply.text) or self.task.title
        body = "" if self.finished else "The checks pass, but the task is not finished."
        message = commits.message(subject, "build", body, self.task.title)
        if checks.has_hook(self.run, "commit-msg"):
            draft = self.run.workspace.scratch / "COMMIT_EDITMSG"
            draft.write_text(message)
            self._require(checks.run_hook(self.run, "commit-msg", str(draft)))
            self.run.workspace.reset(self.work.tree)
            message = draft.read_text(errors="replace")
        return message


def _telling_line(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()] or [""]
    found = (line for pattern in _TELLING for line in lines if re.search(pattern, line))
    return one_line(next(found, lines[-1]), 140)
