"""Does one job at a time in its workspace. It knows nothing of the branch, or of other workers."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from . import attempt, audit, concerns, plan, steering, work
from .agents import Reply
from .agents.calls import Caller, Prompt
from .audit import Findings
from .brief import Brief
from .formats import specs
from .formats.proofs import Standing
from .formats.tasks import TaskList
from .judge.verdicts import Accepted, Blocked, Rejected
from .memory import Memory
from .parking import Parking
from .project import Project
from .records.journal import Page
from .repo import provisioning
from .repo.versions import Version
from .repo.workspace import Workspace
from .system import signals
from .work import Work


class Attempted(NamedTuple):
    page: Page
    work: Work
    verdict: Accepted | Rejected | Blocked


class Drafted(NamedTuple):
    page: Page
    verdict: plan.Planned | plan.Refused
    specs: dict[str, int]  # The digests of those that the planner was given.


class Worker:
    def __init__(
        self, workspace: Workspace, caller: Caller, parking: Parking, memory: Memory
    ) -> None:
        self.workspace, self.caller, self.parking, self.memory = workspace, caller, parking, memory
        self.journal = caller.journal

    def colleague(self, number: int) -> "Worker":
        workspace = Workspace.open(self.workspace.repository, number)
        workspace.branch, workspace.may_fail = self.workspace.branch, self.workspace.may_fail
        workspace.offer = self.workspace.offer
        return Worker(workspace, self.caller, self.parking, self.memory)

    def project_at(self, tip: Version) -> Project:
        self.workspace.check_out(tip.tree, tip.ledger)
        return self.workspace.project

    def check_limits(self) -> None:
        """Raises at a signal, at `stop`, and at the limits on time and cost."""
        signals.check()
        steering.obey_stop(self.journal.project)
        self.caller.limits.check()

    def attempt(self, tip: Version, place: int) -> Attempted:
        workspace, attempts, task_list = self.workspace, self.parking.attempts, tip.ledger.tasks
        task, key = task_list.tasks[place], partial(attempts.key, task_list, place)
        tried = attempts[key()]  # While this job waits, another may move the keys.
        page = self.journal.begin(
            self.workspace.number, "build", tried.attempts + 1, task_list, task
        )
        workspace.furnish(tip, self.journal.notice)
        resumed = attempt.resume(workspace, tip, tried)
        if resumed.startswith(attempt.RESUMED):
            self.journal.resumed(task.title, tried.parked)
        else:
            self.parking.tell(tried.parked)
        if tried.steps is None:
            tried = tried._replace(steps=[step.title for step in task.steps if not step.done])
        brief = self._admit_agent(tip)
        attempts[key()] = tried = tried._replace(worker=workspace.number, base=tip.commit)
        reply = self._ask_with_notes(
            page, "build", partial(brief.build, task, tried, resumed), task_list
        )

        notes = work.Notes.read(workspace)
        snapshot = self.parking.snapshot(workspace, tip.commit, task.title)
        attempts[key()] = self.parking.with_kept(tried, snapshot)._replace(tree=snapshot.tree)
        changes = workspace.repository.changes(tip.tree, snapshot.tree)
        done = work.read(tip, place, reply, snapshot, changes, notes)
        return Attempted(
            page, done, attempt.judge(workspace, done, brief, partial(self._ask, page))
        )

    def plan(self, tip: Version, number: int, request: plan.Request) -> Drafted:
        workspace, before = self.workspace, tip.ledger.tasks
        mode = "audit" if request.audit else "plan"
        page = self.journal.begin(self.workspace.number, mode, number, before, spec=request.audit)
        brief, digests = self._admit_reader(tip), specs.digests(workspace.project)
        reply = self._ask_with_notes(page, "plan", partial(brief.plan, request), before)

        notes = work.Notes.read(workspace)
        if request.audit:
            audit.take_file(workspace, tip)
        else:
            others = self.parking.snapshot(workspace, tip.commit).tree
            self.parking.save("Left out the planner's other edits", tip.commit, others)
            workspace.check_out(tip.tree, tip.ledger)
        verdict = plan.judge(brief.project, brief.options, before, notes, reply, request)
        return Drafted(page, verdict, digests)

    def audit(
        self, tip: Version, number: int, standing: Standing, asked: Mapping[int, str]
    ) -> tuple[Page, Findings]:
        page = self.journal.begin(
            self.workspace.number, "audit", number, tip.ledger.tasks, spec=standing.spec
        )
        brief = self._admit_reader(tip)
        prompt = partial(brief.audit, standing, asked, audit.PROOFS_FILE)
        reply = self._ask_with_notes(page, "plan", prompt, tip.ledger.tasks)
        ask = partial(self._ask, page)
        return page, audit.judge(self.workspace, tip, standing, asked, reply, brief, ask)

    def _admit_reader(self, tip: Version) -> Brief:
        """Prepares the workspace for a planner or an auditor, who starts from the bare tip."""
        self.workspace.furnish(tip, self.journal.notice)
        provisioning.provide(self.workspace, tip)
        return self._admit_agent(tip)

    def _admit_agent(self, tip: Version) -> Brief:
        workspace = self.workspace
        workspace.note(used=True)
        workspace.expose(tip.commit)
        memory = self.memory.at(workspace.project, tip.ledger.files)
        return Brief(workspace.project, self.caller.options, memory, tip.ledger.tasks)

    def _ask_with_notes(
        self, page: Page, mode: str, prompt: Callable[[list[str]], Prompt], task_list: TaskList
    ) -> Reply:
        """An audit between two tasks leaves the notes for the next task."""
        is_between = page.mode == "audit" and task_list.ready()
        notes = {} if is_between else steering.waiting_notes(self.journal.project)
        reply = self._ask(page, mode, prompt(list(notes.values())))
        steering.forget_notes(notes, reply)
        return reply

    def _ask(self, page: Page, mode: str, prompt: Prompt) -> Reply:
        project, env = self.workspace.project, dict(self.workspace.env)
        if (page.mode, mode) == ("audit", "plan"):
            env |= {
                "RALPH_SPEC": page.specs[0],
                "RALPH_PROOFS": str(project.root / audit.PROOFS_FILE),
            }
        reply = self.caller.ask(project, env, page, mode, prompt)
        concerns.hear(self.journal.project, page, reply.text)
        return reply
