"""`spec draft`: the project's agent writes specs, and is shown lint findings until they pass."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ralph_init.lint.run import Finding, format_text, lint_project
from ralph_init.runner import agents
from ralph_init.runner.config import Role
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_bytes, read_text, write_atomic
from ralph_init.runner.formats import specs
from ralph_init.runner.project import Project
from ralph_init.runner.repo.git import Git
from ralph_init.runner.repo.workspace import Workspace
from ralph_init.runner.system import sandbox, signals
from ralph_init.runner.text import count, head, some
from ralph_init.visit import visit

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
    brief = Path(__file__).with_name("draft_prompt.md").read_text("utf-8")
    brief += f"\n{_request(project, idea)}"
    for notice in agents.preflight(project, role):
        say(notice)
    sandbox.require(project)
    signals.install()
    with visit(project) as (workspace, version):
        workspace.note(used=True)
        workspace.expose(version.commit)
        before = _specs_in(workspace)
        try:
            return _rounds(workspace, brief, role, rounds, say)
        finally:
            _hand_over(project, before, _specs_in(workspace), say)


def _rounds(
    workspace: Workspace, brief: str, role: Role, rounds: int, say: Callable[[str], None]
) -> Draft:
    project = workspace.project
    if not agents.loads_agents_md(project, role):
        brief += f"\n\n# AGENTS.md\n\n{read_text(project.root / 'AGENTS.md')}"
    before = specs.digests(project)
    result, spent = Draft([], [], ""), 0.0
    for number in range(1, rounds + 1):
        task = f"fixing {count(len(result.findings), 'finding')}" if result.findings else "drafting"
        say(f"Round {number}: {role.agent} is {task}.")
        reply = _call(workspace, role, brief + _feedback(result), number, spent, say)
        if not reply.finished:
            cause = reply.detail or reply.outcome.value
            raise Refusal(
                f"{role.agent} failed: {cause}\nWhatever specs it had written are in specs/."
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


def _request(project: Project, idea: str) -> str:
    if not idea.strip():
        raise Refusal("the idea is empty. Describe it, or name a document or a folder of code.")
    if os.path.isdir(idea):
        folder = Path(idea).resolve()
        is_committed = folder.is_relative_to(project.root) and Git(folder).ask("ls-files")
        place = f"`{project.relative(folder)}`" if is_committed else folder
        return f"# The request\n\nDescribe the existing code in {place}."
    if os.path.isfile(idea):
        idea = f"Write specs from this document, {idea}:\n\n{read_text(Path(idea))}"
    elif idea.lower().endswith((".md", ".txt")) and " " not in idea:
        raise Refusal(f"{idea} does not exist. Correct the path, or describe the idea in words.")
    if len(idea) > LARGEST_IDEA:
        raise Refusal(f"the idea is over {LARGEST_IDEA:,} characters. Draft it in parts.")
    return f"# The request\n\n{idea}"


def _specs_in(workspace: Workspace) -> dict[str, bytes]:
    """Plain files in the workspace only, wherever a link of the agent's may lead."""
    root, folder = workspace.project.root, workspace.repository.ownership.specs[-1]
    names = (path.relative_to(root).as_posix() for path in specs.markdown_files(root / folder))
    return {name: text for name in names if (text := workspace.clone.read(name)) is not None}


def _hand_over(
    project: Project, before: dict[str, bytes], after: dict[str, bytes], say: Callable[[str], None]
) -> None:
    """Whichever version of a spec does not end up in the checkout is kept."""
    kept = project.state_dir / "drafts" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    replaced, edited = [], []
    for name in (name for name in after if after[name] != before.get(name)):
        if (theirs := read_bytes(project.root / name)) != before.get(name, b""):
            write_atomic(kept / "drafted" / name, after[name])
            edited.append(name)
            continue
        if theirs:
            write_atomic(kept / "before" / name, theirs)
            replaced.append(name)
        write_atomic(project.root / name, after[name])
    if replaced:
        say(f"Your {some(replaced)} from before: see {kept / 'before'}.")
    if edited:
        say(f"You edited {some(edited)} meanwhile, so the agent's is in {kept / 'drafted'}.")


def _call(
    workspace: Workspace,
    role: Role,
    prompt: str,
    number: int,
    spent: float,
    say: Callable[[str], None],
) -> agents.Reply:
    project, config = workspace.project, workspace.project.config
    project.specs_dir.mkdir(exist_ok=True)
    env = {"RALPH_MODE": "draft", "RALPH_TASK": "Draft specs", "RALPH_ITERATION": str(number)}
    return agents.call(
        project,
        role,
        "draft",
        prompt,
        env=workspace.env | env,
        timeout=config.agent_timeout,
        budget=config.max_cost - spent if config.max_cost else None,
        log=project.checkout.state_dir / "drafts" / f"round-{number}.log",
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
