"""`spec draft`: the project's agent writes specs, and is shown lint findings until they pass."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from ralph_init import spec_files
from ralph_init.authoring.author import Author, Say, hired
from ralph_init.lint.run import Finding, format_text, lint_project
from ralph_init.runner import agents
from ralph_init.runner.config import Role
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_bytes, read_text, write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.repo.git import Git
from ralph_init.runner.repo.workspace import Workspace
from ralph_init.runner.text import count, head, some

LARGEST_IDEA = 400_000  # Characters: over half of an agent's context.
_IGNORED_CODES = ("P", "B002")  # Rules about the plan, which comes after the specs.
_MOST_FINDINGS = 40


class Draft(NamedTuple):
    written: list[str]
    findings: list[Finding]
    message: str  # The agent's last words.


def draft(project: Project, idea: str, role: Role, rounds: int, say: Say) -> Draft:
    brief = Path(__file__).with_name("draft_prompt.md").read_text("utf-8")
    brief += f"\n{_request(project, idea)}"
    with hired(project, role, say) as author:
        before = _specs_in(author.workspace)
        try:
            result = _rounds(author, brief, rounds, say)
        finally:
            written = _hand_over(project, before, _specs_in(author.workspace), say)
    findings = [finding for finding in result.findings if finding.path in written]
    return Draft(written, findings, result.message)


def _rounds(author: Author, brief: str, rounds: int, say: Say) -> Draft:
    project, role = author.workspace.project, author.role
    if not agents.loads_agents_md(project, role):
        brief += f"\n\n# AGENTS.md\n\n{read_text(project.root / 'AGENTS.md')}"
    before, result = _specs_in(author.workspace), Draft([], [], "")
    for number in range(1, rounds + 1):
        task = f"fixing {count(len(result.findings), 'finding')}" if result.findings else "drafting"
        say(f"Round {number}: {role.agent} is {task}.")
        project.specs_dir.mkdir(exist_ok=True)
        reply = author.ask("Draft specs", brief + _feedback(result), lambda line: say(f"  {line}"))
        if not reply.finished:
            raise Refusal(f"{author.failure(reply)}\nWhatever specs it had written are in specs/.")
        now = _specs_in(author.workspace)
        written = [path for path in now if now[path] != before.get(path)]
        findings = [
            finding
            for finding in lint_project(project)
            if finding.path in written and not finding.code.startswith(_IGNORED_CODES)
        ]
        stuck = findings == result.findings and all(f.severity == "warning" for f in findings)
        result = Draft(written, findings, result.message or reply.text)
        if not findings or stuck or author.is_out_of_money:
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
    """The content of each spec in the workspace. A link that the agent made is not followed."""
    root, folder = workspace.project.root, workspace.repository.ownership.specs[-1]
    names = (path.relative_to(root).as_posix() for path in spec_files.markdown_files(root / folder))
    return {name: text for name in names if (text := workspace.clone.read(name)) is not None}


def _hand_over(
    project: Project, before: dict[str, bytes], after: dict[str, bytes], say: Say
) -> list[str]:
    """Copies the agent's specs to the checkout, and returns their paths.

    A spec that the person has edited meanwhile stays. Whichever version loses is kept in the git
    directory.
    """
    kept = project.state_dir / "drafts" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    written, replaced, edited = [], [], []
    for name in (name for name in after if after[name] != before.get(name)):
        if (theirs := read_bytes(project.root / name)) != before.get(name, b""):
            write_atomic(kept / "drafted" / name, after[name])
            edited.append(name)
            continue
        if theirs:
            write_atomic(kept / "before" / name, theirs)
            replaced.append(name)
        write_atomic(project.root / name, after[name])
        written.append(name)
    if replaced:
        say(f"Your {some(replaced)} from before: see {kept / 'before'}.")
    if edited:
        say(f"You edited {some(edited)} meanwhile, so the agent's is in {kept / 'drafted'}.")
    return written


def _feedback(last: Draft) -> str:
    if not last.findings:
        return ""
    return (
        f"\n\n# Your task now\n\nThese specs have been drafted: {', '.join(last.written)}.\n"
        "The linter found the faults below. Fix each by editing or splitting the file yourself, "
        "not by running a command or adding an ignore comment. You may delete a drafted spec that "
        f"you split.\n\n{head(format_text(last.findings[:_MOST_FINDINGS]), 20_000)}\n"
    )
