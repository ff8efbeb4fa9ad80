"""One fresh agent on one spec's criteria: from its claims to the proofs that hold."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .agents import Reply
from .attempt import Ask
from .brief import Brief
from .formats.proofs import Proof, Standing
from .formats.tasks import TaskList, is_prd
from .judge import claims, proving, review
from .judge.proving import Trial
from .judge.verdicts import Opinion
from .records import console
from .repo.versions import Version
from .repo.workspace import Workspace
from .text import one_line

PROOFS_FILE = ".ralph/audit.json"  # Claude Code would not write it under `.git`.
PORTION = 25


class Findings(NamedTuple):
    proofs: dict[int, Proof]  # By the criterion's number.
    problem: str = ""  # Why the audit as a whole did not finish.
    opinion: Opinion | None = None
    said: str = ""  # The auditor's last message.


def portions(standing: Standing) -> list[dict[int, str]]:
    """What is not proven yet; or, if the spec has changed around its criteria, all of them."""
    asked = standing.numbered("unmet", "unproven") or standing.numbered("proven", "manual")
    items = list(asked.items())
    return [dict(items[start : start + PORTION]) for start in range(0, len(items), PORTION)]


def take_file(workspace: Workspace, tip: Version) -> bytes | None:
    """The auditor keeps nothing else: the workspace goes back to what it was."""
    content = workspace.clone.read(PROOFS_FILE, claims.LARGEST + 1)
    workspace.clone.remove(PROOFS_FILE)
    with TemporaryDirectory(dir=workspace.home) as discarded:
        for path in workspace.snapshot(Path(discarded)).altered:
            workspace.clone.remove(path)
    workspace.check_out(tip.tree, tip.ledger)
    return content


def judge(
    workspace: Workspace,
    tip: Version,
    standing: Standing,
    asked: Mapping[int, str],
    reply: Reply,
    brief: Brief,
    ask: Ask,
) -> Findings:
    """A proof that the criterion has already stands, unless the auditor shows better or worse."""
    problem = "" if reply.finished else f"the auditor did not finish: {one_line(reply.detail)}"
    try:
        claimed = claims.read(take_file(workspace, tip), asked)
    except claims.Unreadable as error:
        claimed, problem = {}, problem or str(error)
    claimed = {number: proving.in_project(workspace, one) for number, one in claimed.items()}
    claimed = {
        n: one
        for n, one in claimed.items()
        if one != standing.proof(asked[n]) or one.state == "unmet"
    }
    offered = {number: one for number, one in claimed.items() if one.state == "proven"}
    others = [standing.proof(t) for n, t in standing.numbered("proven").items() if n not in offered]
    trials = proving.put_to_the_test(workspace, tip, offered, others)
    found = claimed | {n: Proof(note=trial.refusal) for n, trial in trials.items() if trial.refusal}

    doubted = {number: trial for number, trial in trials.items() if trial.doubt}
    updated = standing.with_proofs({asked[number]: proof for number, proof in found.items()})
    if 2 * len(updated.numbered("manual")) > len(set(standing.criteria)):
        most = Trial(doubt="Most criteria of this spec are left to a person.")
        doubted |= {number: most for number, proof in found.items() if proof.state == "manual"}
    opinion = None
    if doubted:
        doubts = [f"Criterion {number}: {trial.doubt}" for number, trial in sorted(doubted.items())]
        for doubt in doubts:
            console.warn(f"Second opinion: {doubt}")
        workspace.expose(tip.commit)
        cases = {
            number: (asked[number], found[number], doubted[number]) for number in sorted(doubted)
        }
        opinion = review.opinion_in(
            ask("review", brief.review_proofs(standing.spec, cases)), doubts
        )
        found |= _rejected(opinion, doubted)

    missing = Proof(note=f"No proof: {problem or 'the proofs file has no entry for it'}.")
    results = {}
    for number, text in asked.items():
        proof, earlier = found.get(number, missing), standing.proof(text)
        is_kept = proof.state == "unproven" and earlier.state in ("proven", "manual")
        results[number] = earlier if is_kept else proof
    return Findings(results, problem, opinion, reply.text)


def with_tasks(task_list: TaskList, standing: Standing, findings: Findings) -> TaskList:
    """Each unmet criterion becomes a task, in the auditor's words."""
    spec = "" if is_prd(standing.spec) else standing.spec
    for number, proof in findings.proofs.items():
        if proof.state == "unmet":
            title = f"Meet criterion {number}: {one_line(standing.criteria[number - 1], 150)}"
            detail = (
                f"The audit found: {proof.note.rstrip('.')}. Mend that, with a test that shows it."
            )
            task_list = task_list.reread(task_list.with_task(title, detail, spec))
    return task_list


def show(number: int, criterion: str, proof: Proof) -> None:
    line = f"{number}. {one_line(criterion, 160)}"
    if proof.state == "proven":
        console.good(line)
        console.say(f"      {one_line(proof.run, 400)}", console.DIM)
        edit = " becomes ".join(f"`{one_line(text, 60)}`" for text in (proof.old, proof.new))
        console.say(f"      fails when {edit} in {one_line(proof.file)}", console.DIM)
    else:
        (console.warn if proof.state == "manual" else console.bad)(line)
        console.say(f"      {proof.state}: {one_line(proof.note, 500) or 'not audited yet'}")


def _rejected(opinion: Opinion, doubted: Mapping[int, Trial]) -> dict[int, Proof]:
    """A reviewer that rejects without naming any has rejected them all."""
    if opinion.approved:
        return {}
    named = re.findall(r"(?im)^\W*reject (?:criterion )?(\d{1,9})\W+(.+)", opinion.text)
    reasons = {int(number): why for number, why in named if int(number) in doubted}
    return {
        number: Proof(note=f"{doubted[number].doubt} A reviewer rejected it: {one_line(why, 400)}")
        for number, why in (reasons or dict.fromkeys(doubted, opinion.text)).items()
    }
