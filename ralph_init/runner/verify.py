"""Judges one build attempt. Nothing that the agent says counts."""

import re
from collections.abc import Callable

from . import brief, commits, work
from .agents import Reply
from .errors import Refusal
from .flight import Flight
from .formats import tasks
from .formats.tasks import Task, TaskList
from .judge import checks, doubts, review
from .judge.checks import Result
from .judge.doubts import Case
from .judge.review import Opinion
from .run import Run
from .stops import Stop, Stopped
from .text import one_line, some
from .work import Work

# The line of a check's output that best names the failure: the first kind that is there.
_TELLING = (r"^It timed out", r"^\W*(FAIL(ED)?|ERROR|not ok|✖|●):? +[^\s(]", r"(?i)error\b.{0,80}:")
_MAY_ASK_GIT = re.compile(r"\b(git|pre-commit|prek|lefthook|make|just|[tn]ox|lint|sh|scripts)\b")


class Rejected(Exception):
    def __init__(self, reason: str, detail: str = "", *, lesson: bool = False) -> None:
        self.reason, self.detail = reason, detail
        self.lesson = lesson  # Worth remembering: it came from a check or the reviewer.


class NeedsPerson(Rejected):
    """The agent blocked its own task."""


class Verification:
    case: Case  # Set by `judge`, unless the task file cannot be read.

    def __init__(self, run: Run, flight: Flight, before: TaskList, task: Task, reply: Reply):
        self.run, self.flight, self.before, self.task, self.reply = run, flight, before, task, reply
        self.results: list[Result] = []
        self.opinion: Opinion | None = None
        self.work: Work = work.collect(run, flight)

    def judge(self) -> str:
        """Returns the commit message for `self.work`, or raises Rejected."""
        self._read_tasks()
        if (reason := self._why_blocked()) is not None:
            raise NeedsPerson(reason or "the agent gave no reason")
        if not self.work.changes and self.case.after.text == self.before.text:
            raise Rejected("the attempt changed nothing")
        if bulk := work.too_bulky(self.run, self.work):
            raise Rejected(bulk, "List generated and downloaded files in .gitignore.")

        self._pass(lambda: checks.run_hook(self.run, "pre-commit"))
        message = self._message()
        self._pass(self._run_checks)

        if causes := doubts.find(self.case):
            self.opinion = review.second_opinion(self.case, causes, self.reply.text)
            if not self.opinion.approved:
                reason = f"the reviewer rejected it: {one_line(self.opinion.text)}"
                raise Rejected(reason, "\n".join([*causes, self.opinion.text]), lesson=True)
        return message

    @property
    def finished(self) -> bool:
        return self.case.now is None or self.case.now.done

    @property
    def only_added_tasks(self) -> bool:
        """Nothing was ticked or dropped, so the task file is safe to keep unverified."""
        now, task = self.case.now, self.task
        is_as_given = now and (now.ticked, now.steps) == (task.ticked, task.steps)
        return bool(is_as_given) and not any(doubts.task_edits.causes(self.case))

    def _why_blocked(self) -> str | None:
        """An agent that both ticks and blocks its task has not finished it."""
        now, after = self.case.now, self.case.after
        if now and now.done and "blocked" in after.describe(now).lower():
            reopened = tasks.parse(after.with_reopened(now), self.run.ownership.task_file)
            now = reopened.tasks[after.tasks.index(now)]
        return now.blocked if now else None

    def _read_tasks(self) -> None:
        if self.work.in_submodules:
            detail = f"A commit cannot hold edits in a submodule: {some(self.work.in_submodules)}."
            raise Stopped(Stop.DISTURBED, f"{detail} Commit or undo them there.", "git status")
        try:
            after = self.run.read_tasks()
        except Refusal as error:
            raise Rejected("it left the task file unreadable", str(error)) from None
        if after.branch != self.before.branch:
            raise Rejected("it changed the task file's branch name")
        successors = after.follow(self.before)
        self.case = Case(
            run=self.run,
            flight=self.flight,
            work=self.work,
            task=self.task,
            now=successors[self.before.tasks.index(self.task)],
            before=self.before,
            after=after,
            successors=successors,
            results=self.results,
        )

    def _run_checks(self) -> list[Result]:
        if any(map(_MAY_ASK_GIT.search, self.run.project.config.checks)):
            self.run.workspace.announce(p for p, how in self.work.changes.items() if how == "A")
        return checks.run_checks(self.run)

    def _pass(self, gate: Callable[[], list[Result]]) -> None:
        """A formatter may rewrite files. Then the gate runs once more, on what will be kept."""
        workspace = self.run.workspace
        for _ in range(2):
            judged = self.work
            checks.forget_bytecode(self.run, judged.changes)
            results = gate()
            checks.forget_bytecode(self.run, judged.changes)
            trees = {result.tree for result in results} - {"", judged.tree}
            staged = [path for tree in trees for path in workspace.changes(judged.tree, tree)]
            if results and work.was_rewritten(self.run, self.flight, staged):
                self.work = work.collect(self.run, self.flight)
                self.flight.check_output |= self.work.changes.keys() - judged.changes.keys()
                self._read_tasks()
            if self.work.tree == judged.tree:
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
            message = draft.read_text(errors="replace")
        return message


def _telling_line(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()] or [""]
    found = (line for pattern in _TELLING for line in lines if re.search(pattern, line))
    return one_line(next(found, lines[-1]), 140)
