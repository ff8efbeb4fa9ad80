"""The examinations, in the order in which the loop would meet their failures."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from ralph_init.doctor import logins
from ralph_init.runner import agents
from ralph_init.runner.agents import rota
from ralph_init.runner.arguments import Options
from ralph_init.runner.config import FILE, Role
from ralph_init.runner.errors import Refusal, explain
from ralph_init.runner.formats import tasks
from ralph_init.runner.judge import checks
from ralph_init.runner.project import PROMPTS, Project
from ralph_init.runner.records import console
from ralph_init.runner.repo import inputs, provisioning
from ralph_init.runner.repo.git import Git
from ralph_init.runner.repo.repository import Repository
from ralph_init.runner.system import commands, lock, process, sandbox
from ralph_init.runner.text import count, duration, one_line, printable, some
from ralph_init.visit import visit

Level = Literal["ok", "note", "FAIL"]
Remarks = Iterator[tuple[Level, str]]  # An examination may also fail by raising Refusal.


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str


def examine(project: Project, *, run_checks: bool) -> Iterator[Finding]:
    """One failure hides only what depends on it."""

    def part(subject: str, examination: Callable[[Project], Remarks]) -> Iterator[Finding]:
        try:
            yield from (Finding(level, subject, text) for level, text in examination(project))
        except (Refusal, OSError) as error:
            failed.add(subject)
            yield Finding("FAIL", subject, explain(error))

    failed: set[str] = set()
    yield from part("git", _git)
    yield from part("config", _config)
    if (project.root / FILE).is_file():
        yield from part("Python", _python)
    if "config" in failed:
        return
    if "git" not in failed:
        yield from part("git", _uncommitted)
    yield from part("tasks", _tasks)
    for role in {role.agent: role for role in _roles(project)}.values():
        yield from part("agent", partial(_agent, role=role))
    yield from part("sandbox", _sandbox)
    if failed & {"git", "sandbox"}:
        yield Finding("note", "checks", "Not run until git and the sandbox work.")
    elif not run_checks:
        yield Finding("note", "checks", "Not run, as asked.")
    else:
        yield from part("checks", _checks)


def _roles(project: Project) -> list[Role]:
    return rota.roles(project.config, Options())


def _git(project: Project) -> Remarks:
    repository = Repository(project)
    version = Git(project.root).require_version()
    repository.require_usable()
    repository.git.require_identity()
    repository.require_signing()
    yield "ok", version


def _uncommitted(project: Project) -> Remarks:
    repository = Repository(project)
    status = repository.status("-uall", paths=["."])
    if theirs := {*status.changed, *status.untracked} - {*inputs.edited(repository, status)}:
        yield "note", f"No agent or check will see your uncommitted work: {some(sorted(theirs))}"


def _config(project: Project) -> Remarks:
    if not (project.root / FILE).is_file():
        raise Refusal(f"{project.root} has no {FILE}. Set the loop up with `ralph-init new`.")
    yield "ok", f"{FILE} (version {project.config.version})"
    for name in (PROMPTS["build"], PROMPTS["review"], PROMPTS["audit"]):
        if not (project.root / name).is_file():
            yield "FAIL", f"{name} is missing. Run `git checkout HEAD -- {name}`."


def _python(project: Project) -> Remarks:
    script = project.root / "loop.sh"
    if not script.is_file():
        raise Refusal("loop.sh is missing. Run `git checkout HEAD -- loop.sh`.")
    if not os.access(script, os.X_OK):
        raise Refusal("loop.sh is not executable. Run `chmod +x loop.sh`.")
    if b"\r\n" in script.read_bytes():
        raise Refusal("loop.sh has CRLF line ends. Save it with LF line ends.")
    done = process.run([str(script), "--help"], cwd=project.root, timeout=60, merge_stderr=True)
    if done.code:
        cause = _last_lines(done.stdout, 1)
        known = cause.startswith("error: ")
        raise Refusal(
            cause.removeprefix("error: ")
            if known
            else f"the runner does not start: {cause}. Replace it with `ralph-init update`."
        )
    yield "ok", "./loop.sh finds Python 3.11 or newer, and the runner starts"


def _tasks(project: Project) -> Remarks:
    task_list = tasks.load(project)
    yield "ok", f"{task_list.name}: {count(len(task_list.tasks), 'task')}"


def _agent(project: Project, role: Role) -> Remarks:
    notices = agents.preflight(project, role)
    if role.agent == "custom":
        yield from _custom_agent(project)
        return
    agent = agents.AGENTS[role.agent]
    done = logins.ask(project, agent.name, "--version")
    if done.code:
        cause = _last_lines(done.stdout, 1) or f"exit code {done.code}"
        raise Refusal(f"`{agent.name} --version` failed: {cause}. Run `{agent.install}`.")
    version = re.search(r"\d+\.\d+\.\d+", done.stdout)
    name = f"{agent.name} {version[0]}" if version else agent.name
    signed_in = logins.SIGNED_IN[agent.name](project)
    if signed_in:
        yield "ok", f"{name}, signed in"
    elif signed_in is None or (sandbox.kind(project) == "wrapper" and agent.name == "gemini"):
        yield "note", f"{name} is installed, but may not be signed in. If not: {agent.sign_in}"
    else:
        yield "FAIL", f"{name} is not signed in. {agent.sign_in}"
    yield from (("note", notice) for notice in notices)


def _custom_agent(project: Project) -> Remarks:
    command, fix = project.config.agent_command, f"Correct `agent_command` in {FILE}."
    parsed = process.run(["sh", "-n", "-c", command], cwd=project.root, timeout=60)
    if parsed.code:
        raise Refusal(f"the shell cannot read the command: {one_line(parsed.stderr)}. {fix}")
    # Anything that the shell would expand, or a variable set first, is left to the first call.
    program = re.match(r"\s*([\w./+-]+)(\s|$)", command)
    if program and sandbox.kind(project) != "wrapper":
        found = process.run(["sh", "-c", f"command -v {shlex.quote(program[1])}"], cwd=project.root)
        path = project.root / program[1]
        if found.code or ("/" in program[1] and not shutil.which(path)):
            raise Refusal(f"{program[1]} is missing or not executable. {fix}")
    yield "ok", f"custom: {one_line(command)}"


def _sandbox(project: Project) -> Remarks:
    sandbox.require(project)
    kind = sandbox.kind(project)
    if kind == "off":
        yield "note", "Off: the agent and the checks can write wherever you can."
    else:
        yield "ok", one_line(project.config.wrapper) or kind
    if sandbox.is_on(project) and any(role.agent == "custom" for role in _roles(project)):
        yield "note", f"A custom agent is confined only by a `wrapper` in {FILE}."


def _checks(project: Project) -> Remarks:
    """Runs the set-up and the checks in a workspace."""
    if holder := lock.holder(project):
        yield "note", f"Not run, because the loop is running ({holder})."
        return
    with visit(project) as (workspace, version), console.silenced():
        provisioning.provide(workspace, version)
        workspace.expose(version.commit)
        results = [
            commands.run(workspace.project, check, ["sh", "-c", check], workspace.env)
            for check in project.config.checks
        ]
        workspace.absorb("" if commands.first_failure(results) else "checks")
        has_tests = checks.has_tests(workspace.repository, version.commit)
    for step, failed in workspace.installation.failed.items():
        is_needed = commands.first_failure(results) and not step.optional
        yield (
            "FAIL" if is_needed else "note",
            str(provisioning.SetupFails(failed)).replace("the", "The", 1),
        )
    if not results:
        yield "note", f"None, so all work needs a second opinion. Add `checks` to {FILE}."
    yield from (_check(result, has_tests) for result in results)


def _check(result: commands.Result, has_tests: bool) -> tuple[Level, str]:
    name, output = f"`{one_line(result.command, 100)}`", result.printed
    if result.passed:
        return "ok", f"{name} passes ({duration(result.seconds)})"
    level: Level = "FAIL"
    if result.code is None:
        text = f"{name} timed out. Make it end by itself, or raise `check_timeout` in {FILE}."
    elif result.code in (126, 127) or re.search(r"(?m)^\S*python[\d.]*: No module", output):
        text = (
            f"{name} cannot run. Install what it needs, or correct `checks` or `setup` in {FILE}."
        )
    elif result.hint:
        text = f"{name} fails. {result.hint}"
    elif sandbox.refused_a_write(output):
        text = f"{name} writes outside the sandbox. Add that path to `writable` in {FILE}."
    elif has_tests:
        text = (
            f"{name} fails on what is committed. Fix that, or start with `./loop.sh --allow-red`."
        )
    else:
        level, text = "note", f"{name} fails, but there are no tests yet, so the loop will start."
    return level, f"{text}\n{_last_lines(output, 5)}".strip()


def _last_lines(output: str, number: int) -> str:
    lines = [line for line in printable(output).splitlines() if line.strip()]
    return "\n".join(one_line(line, 300) for line in lines[-number:])
