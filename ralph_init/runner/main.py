"""Where loop.sh starts. Its first argument is the project's folder."""

import sys
from pathlib import Path

from . import arguments, brief, ending, loop, planning, start, steering
from .agents import AgentUnavailable
from .disturbance import Disturbed
from .errors import Refusal, explain
from .formats import progress
from .project import Project
from .records import console
from .records.history import History
from .run import Run
from .stops import Stop
from .system import signals
from .text import printable


def main() -> None:
    try:
        sys.exit(dispatch(Project(Path(sys.argv[1])), sys.argv[2:]))
    except (Refusal, OSError) as error:
        print(f"error: {printable(explain(error))}", file=sys.stderr)
        sys.exit(Stop.AGENT_UNAVAILABLE.exit_code if isinstance(error, AgentUnavailable) else 2)
    except (signals.Interrupted, Disturbed) as error:
        stopped = ending.why(error)
        console.say(f"{stopped.stop.headline} before the first iteration. {stopped.detail}")
        console.say("Next: ./loop.sh")
        sys.exit(stopped.stop.exit_code)


def dispatch(project: Project, argv: list[str]) -> int:
    signals.install()
    if argv[:1] == ["note"]:
        steering.add_note(project, " ".join(argv[1:]))
        return 0
    if argv == ["stop"]:
        steering.ask_to_stop(project)
        return 0
    options, history = arguments.parse(argv), History(project)
    if options.dry_run:
        return print_next_prompt(start.open_run(project.root, options, history))

    recovery = start.take_over(project, history)
    run = start.open_run(project.root, options, history)
    run.asides = recovery.asides
    return ending.see_through(
        start.prepare(run), loop.refine if options.mode == "plan" else loop.build
    )


def print_next_prompt(run: Run) -> int:
    start.check_inputs(run)
    run.memory.catch_up(progress.load(run.project))
    task_list, notes = run.read_tasks(), steering.waiting_notes(run.project).values()
    if run.options.mode == "plan" or not task_list.tasks:
        prompt = brief.plan(run, task_list, notes, "", audit=False)
    elif task := loop.choose(run, task_list):
        prompt = brief.build(run, task_list, task, notes)
    elif all(task.done for task in task_list.tasks) and planning.audit_is_due(run, task_list):
        prompt = brief.plan(run, task_list, notes, "", audit=True)
    else:
        prompt = "No task is ready, so there is no next prompt.\n"
    console.say(prompt, end="")
    return 0
