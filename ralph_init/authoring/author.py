"""The project's agent, lent to a command that writes specs."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ralph_init.runner import agents
from ralph_init.runner.config import Role
from ralph_init.runner.project import Project
from ralph_init.runner.repo.workspace import Workspace
from ralph_init.runner.system import sandbox, signals
from ralph_init.visit import visit

Say = Callable[[str], None]


class Author:
    """An agent in a workspace, under the loop's sandbox, time limit and cost limit."""

    def __init__(self, workspace: Workspace, role: Role) -> None:
        self.workspace, self.role = workspace, role
        self.calls, self.spent = 0, 0.0

    @property
    def is_out_of_money(self) -> bool:
        return 0 < self.workspace.project.config.max_cost <= self.spent

    def ask(self, task: str, prompt: str, show: Say) -> agents.Reply:
        project, config = self.workspace.project, self.workspace.project.config
        self.calls += 1
        env = {"RALPH_MODE": "draft", "RALPH_TASK": task, "RALPH_ITERATION": str(self.calls)}
        reply = agents.call(
            project,
            self.role,
            "draft",
            prompt,
            env=self.workspace.env | env,
            timeout=config.agent_timeout,
            budget=config.max_cost - self.spent if config.max_cost else None,
            log=project.checkout.state_dir / "drafts" / f"round-{self.calls}.log",
            show=show,
        )
        self.spent += reply.cost or 0
        return reply

    def failure(self, reply: agents.Reply) -> str:
        return f"{self.role.agent} failed: {reply.detail or reply.outcome.value}"


@contextmanager
def hired(project: Project, role: Role, say: Say) -> Iterator[Author]:
    for notice in agents.preflight(project, role):
        say(notice)
    sandbox.require(project)
    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    signals.install()
    try:
        with visit(project) as (workspace, version):
            workspace.note(used=True)
            workspace.expose(version.commit)
            yield Author(workspace, role)
    finally:
        for number, handler in handlers.items():  # Ctrl-C must work in the questions that follow.
            signal.signal(number, handler)
    signals.check()
