"""Where loop.sh starts. Its first argument is the project's folder."""

import os
import shlex
import sys
from pathlib import Path

from . import (
    arguments,
    attempt,
    audit,
    changed_specs,
    dialogue,
    ending,
    loop,
    plan,
    start,
    steering,
    verify,
)
from .agents import AgentUnavailable, calls
from .agents.calls import Caller
from .arguments import Options
from .brief import Brief
from .crew import Crew
from .errors import Refusal, explain
from .formats import specs
from .landing import Landing
from .limits import Limits
from .memory import Memory
from .newest import Newest
from .parking import Parking
from .project import Project
from .records import console
from .records.attempts import Attempts
from .records.history import History
from .records.journal import Journal
from .repo import sites
from .repo.repository import Repository
from .repo.workspace import Workspace
from .stops import Stop
from .system import sandbox, signals
from .text import printable
from .worker import Worker

# With one of these set, git in a workspace would act on the person's repository.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def main() -> None:
    for name in _GIT_PLACES:
        os.environ.pop(name, None)
    try:
        sys.exit(dispatch(Project(Path(sys.argv[1])), sys.argv[2:]))
    except (Refusal, OSError) as error:
        print(f"error: {printable(explain(error))}", file=sys.stderr)
        sys.exit(Stop.AGENT_UNAVAILABLE.exit_code if isinstance(error, AgentUnavailable) else 2)
    except signals.Interrupted as error:
        stop = ending.why(error).stop
        again = shlex.join(["./loop.sh", *sys.argv[2:]])
        console.say(f"{stop.headline} before any agent ran.\nNext: {again}")
        sys.exit(stop.exit_code)


def dispatch(here: Project, argv: list[str]) -> int:
    project = sites.checkout_of(here)
    if argv[:1] == ["answer"]:
        if project is not here:  # Or an agent could accept its own proposal.
            raise Refusal(f"only a person answers, and from the checkout: {project.root}")
        dialogue.command(project, argv[1:])
        return 0
    signals.install()
    if argv[:1] == ["note"]:
        steering.add_note(project, " ".join(argv[1:]))
    elif argv == ["stop"]:
        steering.ask_to_stop(project)
    elif argv == ["clean"]:
        clean(project)
    elif argv == ["verify"]:
        repository = Repository(project)
        with start.taking_over(repository, Journal(project, History(project))):
            sandbox.require(project)
            return verify.verify(repository)
    elif (options := options_for(project, argv)).dry_run:
        prompt, role = next_prompt(configured(project, options), options), options.role
        text = prompt and prompt[1].text(project, role(project.config, prompt[0]))
        console.say(text or "No task is ready, so there is no next prompt.\n", end="")
    else:
        journal = Journal(configured(project, options), History(project))
        with start.taking_over(Repository(project, options.spec), journal) as parking:
            return run(parking, options)
    return 0


def options_for(project: Project, argv: list[str]) -> Options:
    options = arguments.parse(argv)
    return options._replace(spec=options.spec and specs.find(project, options.spec))


def configured(project: Project, options: Options) -> Project:
    project.config = project.config._replace(**dict(options.overrides))
    return project


def run(parking: Parking, options: Options) -> int:
    repository, journal = parking.repository, parking.journal
    project = repository.project
    start.check_inputs(project, options)
    billing = calls.require(project, options)
    if start.enter_named_branch(repository, options):  # It may have another ralph.toml.
        journal.project = configured(Project(project.root), options)
        parking.repository = Repository(journal.project, options.spec)
        return run(parking, options)
    repository.git.require_identity()
    repository.require_signing()

    status, limits = repository.status("--branch", "-uall"), Limits(project.config, options)
    # Branches that each build one spec must merge, so they leave the memory's files alone.
    memory = Memory(project, read_only=bool(options.spec))
    landing = Landing(start.open_branch(repository, status, journal), parking, memory)
    workspace = Workspace.open(repository)
    workspace.branch = landing.branch.name
    start.begin(landing, workspace, status, options, limits)
    for notice in billing:
        console.warn(notice)
    worker = Worker(workspace, Caller(options, limits, journal), parking, memory)
    tip = landing.branch.tip
    workspace.check_out(tip.tree, tip.ledger)
    planned = changed_specs.last_planned(repository, tip.commit)
    agenda = start.open_agenda(planned, workspace.project, tip.ledger.tasks, options)
    if planned is None and tip.ledger.tasks.tasks:
        # Later changes are measured from here.
        journal.history.add("planned", specs=agenda.planned, commit=tip.commit)
    return ending.see_through(loop.Loop(Crew(worker, project.config.jobs), landing, agenda))


def clean(project: Project) -> None:
    repository = Repository(project)
    with start.taking_over(repository, Journal(project, History(project))) as parking:
        parking.tell()
        for workspace in (found := Workspace.every(repository)):
            workspace.remove()
            console.say(f"Removed {workspace.clone.folder}")
        if not found:
            console.say("There is no workspace.")


def next_prompt(project: Project, options: Options) -> tuple[str, calls.Prompt] | None:
    start.check_inputs(project, options)
    memory, task_list = Memory(project, read_only=True), Newest(project).task_list
    brief, notes = (
        Brief(project, options, memory, task_list),
        steering.waiting_notes(project).values(),
    )
    planned = changed_specs.last_planned(Repository(project), "HEAD")
    agenda = start.open_agenda(planned, project, task_list, options)
    changed = agenda.changed(project, task_list) if task_list.tasks and not options.scope else []
    if options.mode == "plan" or changed or not task_list.tasks:
        diffs = changed_specs.diffs(Repository(project), project, "HEAD", changed, agenda.planned)
        return "plan", brief.plan(plan.Request(diffs), notes)
    if (place := agenda.task(task_list, ())) is not None:
        attempts = Attempts(project)
        tried = attempts[attempts.key(task_list, place)]
        resumed = tried.parked and attempt.RESUMED
        return "build", brief.build(task_list.tasks[place], tried, resumed, notes)
    if task_list.needs_converting and not options.spec:
        return "plan", brief.plan(plan.Request(), notes)
    for standing in agenda.due(project, task_list):
        for asked in audit.portions(standing):
            return "plan", brief.audit(standing, asked, audit.PROOFS_FILE, notes)
        return "plan", brief.plan(plan.Request(audit=standing.spec), notes)
    return None
