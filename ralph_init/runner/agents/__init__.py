"""Calls an agent CLI once, in the sandbox, and says how the call ended."""

import os
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from ..config import FILE, Role
from ..errors import Refusal
from ..project import Project
from ..secrecy.masking import mask
from ..system import process, sandbox, signals
from .amp import Amp
from .base import Agent, Request
from .claude import Claude
from .codex import Codex
from .copilot import Copilot
from .custom import Custom
from .gemini import Gemini
from .opencode import OpenCode
from .outcomes import Outcome, Reply

__all__ = ["AGENTS", "AgentUnavailable", "CallInterrupted", "Outcome", "Reply"]
__all__ += ["call", "loads_agents_md", "preflight"]

AGENTS: dict[str, type[Agent]] = {
    agent.name: agent for agent in (Claude, Codex, Gemini, OpenCode, Copilot, Amp, Custom)
}


class AgentUnavailable(Refusal):
    """No attempt can succeed until a person acts."""


class CallInterrupted(signals.Interrupted):
    """A signal arrived during a call. `reply` holds what the call had cost by then."""

    def __init__(self, number: int, reply: Reply) -> None:
        super().__init__(number)
        self.reply = reply


def preflight(project: Project, role: Role) -> list[str]:
    """Refuses if the agent cannot start, and returns notices about billing.

    The login is not checked: a bad one shows in the first call.
    """
    agent = AGENTS[role.agent]
    if agent is Custom:
        if not project.config.agent_command.strip():
            raise Refusal(f"the custom agent has no command. Set `agent_command` in {FILE}.")
    elif sandbox.kind(project) != "wrapper" and not shutil.which(agent.name):
        raise AgentUnavailable(
            f"{agent.name} is not installed, or not on PATH. Run `{agent.install}`, "
            "or choose another agent with `--agent`."
        )
    return [
        f"{key} is set, so {agent.name} may bill that API key in place of a subscription. "
        "Unset it to use your subscription."
        for key in agent.billed_keys
        if os.environ.get(key)
    ]


def loads_agents_md(project: Project, role: Role) -> bool:
    return AGENTS[role.agent](Request(project, role)).loads_agents_md()


def call(
    project: Project,
    role: Role,
    mode: str,
    prompt: str,
    *,
    env: Mapping[str, str],
    timeout: float,
    budget: float | None,
    log: Path | None,
    show: Callable[[str], None],
) -> Reply:
    """Runs the agent, read-only in the mode "review". A signal raises `CallInterrupted`."""
    agent = AGENTS[role.agent](Request(project, role, mode == "review", budget, show))
    with agent.cleanup:
        return _run(agent, mask(prompt), env, timeout, log)


def _run(
    agent: Agent, prompt: str, env: Mapping[str, str], timeout: float, log: Path | None
) -> Reply:
    project, argv, started = agent.project, agent.command(), time.monotonic()
    agent.meter.add_text(len(prompt))
    if not shutil.which(argv[0]):
        return Reply(Outcome.USAGE_ERROR, detail=f"{argv[0]} is not on PATH. Install it.")
    try:
        done = process.run(
            argv,
            cwd=project.root,
            env={**agent.environment(), **env},
            stdin=agent.literal(prompt).encode(errors="replace"),
            timeout=timeout,
            log=log,
            on_line=agent.feed,
        )
    except signals.Interrupted as interruption:
        reply = agent.so_far(Outcome.INTERRUPTED, time.monotonic() - started)
        raise CallInterrupted(interruption.number, reply) from None
    finally:
        sandbox.remove_placeholders(project)
    return agent.reply(done)
