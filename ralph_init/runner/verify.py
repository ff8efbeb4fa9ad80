"""`./loop.sh verify`: the checks and every proof, on HEAD, with no agent."""

from . import audit
from .formats import proofs
from .formats.proofs import Proof, Standing
from .judge import checks, proving
from .records import console
from .repo import inputs
from .repo.repository import Repository
from .repo.versions import Version
from .repo.workspace import Workspace
from .stops import Stop
from .system.commands import first_failure
from .text import some


def verify(repository: Repository) -> int:
    """Returns the exit code."""
    version = Version.in_checkout(repository, repository.resolve("HEAD"))
    console.say(f"Verifying {version.commit[:7]} in a fresh workspace", console.BOLD)
    if edited := inputs.edited(repository, repository.status("-uall")):
        console.warn(f"Your uncommitted edits play no part: {some(edited)}")
    workspace = Workspace.open(repository).renewed()
    try:
        workspace.furnish(version, console.warn)
        failed = first_failure(checks.of_version(workspace, version))
        workspace.check_out(version.tree, version.ledger)
        standings = proofs.load_all(workspace.project, version.ledger.tasks)
        for place, standing in enumerate(standings):
            console.say(f"\n{standing.spec}", console.BOLD)
            standings[place] = standing = rerun(workspace, version, standing)
            for number, text in enumerate(standing.criteria, 1):
                audit.show(number, text, standing.proof(text))
            if standing.audited not in (None, standing.digest):
                console.warn("It has changed since its audit. Run `./loop.sh` to build the change.")
            if not standing.criteria:
                console.warn("It has no acceptance criteria, so nothing is proven.")
    finally:
        workspace.remove()
    is_open = any(standing.numbered("unmet", "unproven") for standing in standings)
    stop = Stop.CHECKS_FAIL if failed else Stop.UNPROVEN if is_open else Stop.DONE
    verdict = "Verified" if stop is Stop.DONE else stop.headline
    colour = console.YELLOW if stop.exit_code else console.GREEN
    console.say(f"\n{verdict}. {summary(standings) or 'There are no specs.'}", colour)
    return stop.exit_code


def rerun(workspace: Workspace, version: Version, standing: Standing) -> Standing:
    """A proof that no longer holds is taken away."""
    proven = standing.numbered("proven")
    stored = {number: standing.proof(text) for number, text in proven.items()}
    trials = proving.put_to_the_test(workspace, version, stored) if stored else {}
    return standing.with_proofs(
        {
            proven[number]: Proof(note=f"Its proof no longer holds. {trial.refusal}")
            for number, trial in trials.items()
            if trial.refusal
        }
    )


def summary(standings: list[Standing]) -> str:
    """Whole sentences, or nothing if there is no spec."""
    return " ".join(
        f"{part}." for part in (proofs.tally(standings), proofs.lacking(standings)) if part
    )
