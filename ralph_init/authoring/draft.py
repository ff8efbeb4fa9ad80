"""`spec draft`: the project's agent writes specs, and is shown lint findings until they pass."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ralph_init.authoring.fence import REFLOG_MARK, Fence
from ralph_init.lint.run import Finding, format_text, lint_project
from ralph_init.runner import agents
from ralph_init.runner.config import Role
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_text
from ralph_init.runner.flight import Flight
from ralph_init.runner.formats import specs
from ralph_init.runner.project import Project
from ralph_init.runner.system import lock, sandbox, signals, watchdog
from ralph_init.runner.text import count, head

LARGEST_IDEA = 400_000  # Characters: over half of an agent's context.
_NOT_THE_AGENTS = ("P", "B002")  # The plan comes later.
_MOST_FINDINGS = 40


class Draft(NamedTuple):
    written: list[str]
    findings: list[Finding]
    message: str  # The agent's last words.


def draft(
    project: Project, idea: str, role: Role, rounds: int, say: Callable[[str], None]
) -> Draft:
    brief = f"{Path(__file__).with_name('draft_prompt.md').read_text('utf-8')}\n{_request(idea)}"
    fence = _prepare(project, role, say)
    if not agents.loads_agents_md(project, role):
        brief += f"\n\n# AGENTS.md\n\n{read_text(project.root / 'AGENTS.md')}"
    before = specs.digests(project)
    result, spent = Draft([], [], ""), 0.0
    for number in range(1, rounds + 1):
        task = f"fixing {count(len(result.findings), 'finding')}" if result.findings else "drafting"
        say(f"Round {number}: {role.agent} is {task}.")
        try:
            reply = _call(project, role, brief + _feedback(result), number, spent, say)
        finally:
            for note in fence.undo():
                say(note)
            _marker(project).unlink()
        if not reply.finished:
            cause = reply.detail or reply.outcome.value
            raise Refusal(
                f"{role.agent} failed: {cause}\nWhatever it wrote in specs/ is still there."
            )
        written = [
            path for path, sum_ in specs.digests(project).items() if before.get(path) != sum_
        ]
        findings = [
            finding
            for finding in lint_project(project)
            if finding.path in written and not finding.code.startswith(_NOT_THE_AGENTS)
        ]
        stuck = findings == result.findings and all(f.severity == "warning" for f in findings)
        result, spent = (
            Draft(written, findings, result.message or reply.text),
            spent + (reply.cost or 0),
        )
        if not findings or stuck or 0 < project.config.max_cost <= spent:
            break
    return result


def _request(idea: str) -> str:
    if not idea.strip():
        raise Refusal("the idea is empty. Describe it, or name a document or a folder of code.")
    if os.path.isdir(idea):
        return f"# The request\n\nDescribe the existing code in {os.path.abspath(idea)}."
    if os.path.isfile(idea):
        idea = f"Write specs from this document, {idea}:\n\n{read_text(Path(idea))}"
    elif idea.lower().endswith((".md", ".txt")) and " " not in idea:
        raise Refusal(f"{idea} does not exist. Correct the path, or describe the idea in words.")
    if len(idea) > LARGEST_IDEA:
        raise Refusal(f"the idea is over {LARGEST_IDEA:,} characters. Draft it in parts.")
    return f"# The request\n\n{idea}"


def _prepare(project: Project, role: Role, say: Callable[[str], None]) -> Fence:
    """Takes the loop's lock, for as long as this process lives."""
    descriptor = lock.acquire(project)
    if Flight.find(project):
        raise Refusal(
            "the last loop left an attempt unsettled. Run `./loop.sh` to settle it first."
        )
    for notice in agents.preflight(project, role):
        say(notice)
    sandbox.require(project, [role])
    fence = Fence(project)
    if not fence.backed_up_all:
        say("Some untracked files are too many or too large to back up.")
    say("Changes outside specs/ are undone, yours too, so do not edit until this ends.")

    def undo_if_killed() -> None:
        if _marker(project).exists():
            fence.undo()
            _marker(project).unlink()

    signals.install()
    watchdog.start(project.state_dir, descriptor, undo_if_killed)
    return fence


def _marker(project: Project) -> Path:
    """Exists while there may be something to undo."""
    return project.state_dir / "drafting"


def _call(
    project: Project, role: Role, prompt: str, number: int, spent: float, say: Callable[[str], None]
) -> agents.Reply:
    config = project.config
    project.specs_dir.mkdir(exist_ok=True)
    _marker(project).touch()
    env = {"RALPH_MODE": "draft", "RALPH_TASK": "Draft specs", "RALPH_ITERATION": str(number)}
    return agents.call(
        project,
        role,
        "draft",
        prompt,
        env={**env, "GIT_REFLOG_ACTION": REFLOG_MARK},
        timeout=config.agent_timeout,
        budget=config.max_cost - spent if config.max_cost else None,
        log=project.state_dir / "drafts" / f"round-{number}.log",
        show=lambda line: say(f"  {line}"),
    )


def _feedback(last: Draft) -> str:
    if not last.findings:
        return ""
    return (
        f"\n\n# Your task now\n\nThese specs have been drafted: {', '.join(last.written)}.\n"
        "The linter found the faults below. Fix each by editing or splitting the file yourself, "
        "not by running a command or adding an ignore comment. You may delete a drafted spec that "
        f"you split.\n\n{head(format_text(last.findings[:_MOST_FINDINGS]), 20_000)}\n"
    )
