"""What must hold before a run may call itself done."""

from . import adopting, plan, verify
from .agenda import MOST_AUDITS, Agenda
from .config import FILE
from .judge import checks
from .landing import Landing
from .records import console
from .repo.versions import Version
from .stops import Stop, Stopped
from .system.commands import first_failure
from .text import count, one_line, some
from .worker import Worker


def require_green(landing: Landing, worker: Worker) -> Version:
    """Runs the checks on a tip that has not passed them yet. Returns it with their counts."""
    tip = landing.branch.tip
    if failed := first_failure(results := checks.of_version(worker.workspace, tip)):
        detail = "No task is open. Repair the project, or add a task that does."
        raise Stopped(Stop.CHECKS_FAIL, detail, failed.command)
    landing.branch.versions[-1] = tip._replace(tallies=checks.tallies(results))
    return landing.branch.tip


def require_nothing_left(agenda: Agenda, worker: Worker, tip: Version) -> None:
    task_list = tip.ledger.tasks
    if left := agenda.tasks_left(task_list):
        raise Stopped(Stop.BLOCKED, f"No agent can take the {count(left, 'task')} left.")
    if not (agenda.only_spec or task_list.is_finished):
        raise Stopped(Stop.NO_PLAN, plan.how_to_write_one(task_list))
    if agenda.unplanned:
        detail = f"The changes to {some(agenda.unplanned)} are not planned: "
        raise Stopped(Stop.NO_PLAN, detail + [*agenda.unplanned.values()][-1])
    if unsettled := [one.spec for one in agenda.unsettled(worker.project_at(tip), task_list)]:
        raise Stopped(Stop.UNPROVEN, f"{MOST_AUDITS} audits did not settle {some(unsettled)}.")


def check_afresh(worker: Worker, tip: Version) -> None:
    """Runs the checks in a new workspace, where nothing was installed or changed by hand."""
    console.say("\nLast check, in a fresh workspace", console.BOLD)
    worker.workspace = worker.workspace.renewed()
    worker.workspace.furnish(tip, worker.journal.notice)
    if failed := first_failure(checks.of_version(worker.workspace, tip)):
        detail = (
            f"`{one_line(failed.command, 80)}` fails in a fresh workspace: {failed.cause}\n"
            "The project may lean on something that was installed or changed by hand. "
            f"Declare it in a manifest, or have `setup` in {FILE} provide it."
        )
        raise Stopped(Stop.CHECKS_FAIL, detail, "ralph-init doctor")


def proofs_hold(landing: Landing, agenda: Agenda, worker: Worker, tip: Version) -> bool:
    """Runs every proof again, and withdraws any that fails."""
    standings = agenda.standings(worker.project_at(tip), tip.ledger.tasks)
    if any(one.numbered("proven") for one in standings):
        console.say("  Running every proof again")
    rerun = [verify.rerun(worker.workspace, tip, one) for one in standings]
    if broken := [new for old, new in zip(standings, rerun, strict=True) if old != new]:
        adopting.withdraw_proofs(landing, worker.workspace, tip, broken)
    return not broken
