"""Any shell command. It reads the prompt on standard input and prints its final message."""

import shlex
import time

from ..config import FILE
from ..system import activation, sandbox
from ..system.process import Finished
from ..text import one_line, tail
from .base import Agent, Request
from .outcomes import Failure, Outcome

_SHOWN_FREELY = 200


class Custom(Agent):
    name = "custom"
    is_built_in = False

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.shown, self.next_shown = 0, 0.0

    def command(self) -> list[str]:
        script = f"{self.project.config.agent_command.strip()} {shlex.join(self.role.args)}"
        argv = ["sh", "-c", script.strip()]
        wrapped = sandbox.kind(self.project) == "wrapper"
        return (
            sandbox.confine(self.project, argv)
            if wrapped
            else activation.around(self.project, argv)
        )

    def environment(self) -> dict[str, str]:
        return {"RALPH_MODEL": self.role.model}

    def loads_agents_md(self) -> bool:
        return False

    def literal(self, prompt: str) -> str:
        return prompt

    def feed(self, line: str) -> bool:
        if self.shown < _SHOWN_FREELY or time.monotonic() > self.next_shown:
            self.shown, self.next_shown = self.shown + 1, time.monotonic() + 0.1
            if (short := one_line(line)) and not short.startswith('{"'):
                self.show(short)
        return False

    def final_failure(self, done: Finished) -> Failure | None:
        if done.ended_by == "timeout" or done.code == 0:
            return super().final_failure(done)
        message = f"exit code {done.code}: {tail(done.stderr.strip(), 300)}".rstrip(": ")
        if done.code in (126, 127):
            return Failure(Outcome.USAGE_ERROR, f"`agent_command` in {FILE} cannot run ({message})")
        return Failure(Outcome.CRASHED, message)
