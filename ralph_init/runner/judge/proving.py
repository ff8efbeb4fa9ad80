"""Puts proofs to the test: each must pass, fail on its break, and then pass again."""

import ast
import os
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..files import MEGABYTE
from ..formats.proofs import Proof
from ..repo import kinds, provisioning
from ..repo.versions import Version
from ..repo.workspace import Workspace
from ..system.commands import Result
from ..text import one_line, tail
from . import checks
from .doubts.check_scripts import scripts_in

_LARGEST_FILE = 20 * MEGABYTE
_DOES_NOT_LOAD = re.compile(
    r"\b(Syntax|Indentation|Tab|Import|ModuleNotFound|Parse)Error\b|[Ss]yntax error|PARSE_ERROR"
    r"|errors? during collection|Failed to import test module|Cannot find module|error TS\d+"
    r"|Failed Suites|Transform failed|Test suite failed to run|\[(build|setup) failed\]"
    r"|could not compile|COMPILATION ERROR|errors? occurred outside of examples"
)
_RUST_TESTS = rb"#\[cfg\(test\)\]\s*mod \w+ \{"
_OWN_CODE = r"<<|\n|\b(echo|printf|tee)\b|\b(python[\d.]*|node|ruby|perl|\w*sh) (-\w+ )*-[ce]\b"
_READS = r"\b(e?grep|rg|cat|sed|awk|diff|cmp|head|tail|wc|\w+sum|open|read\w*)\b[^|;&]*"


class Trial(NamedTuple):
    refusal: str = ""  # Empty if the proof holds.
    doubt: str = ""  # Why it needs a second opinion all the same.
    passing: str = ""  # The end of the output, on the code as it is and with the break.
    failing: str = ""


def put_to_the_test(
    workspace: Workspace,
    version: Version,
    proofs: Mapping[int, Proof],
    others: Iterable[Proof] = (),
) -> dict[int, Trial]:
    """`others` are the proofs that the spec has already. Their breaks cannot be used again."""
    provisioning.provide(workspace, version)
    trials, by_command = {}, defaultdict[str, list[int]](list)
    taken = {_identity(workspace, other) for other in others}
    for number, proof in proofs.items():
        if refusal := _fault(workspace, version, proof):
            trials[number] = Trial(refusal)
        elif (identity := _identity(workspace, proof)) in taken:
            trials[number] = Trial("Another criterion has this break. Each needs one of its own.")
        else:
            taken.add(identity)
            by_command[proof.run].append(number)
    for command, numbers in by_command.items():
        trials |= _try(workspace, version, command, {number: proofs[number] for number in numbers})
    return dict(sorted(trials.items()))


def in_project(workspace: Workspace, proof: Proof) -> Proof:
    """The proof without the workspace's own path, which no other clone has."""
    root = str(workspace.project.root)
    file = os.path.relpath(os.path.join(root, proof.file), root) if proof.file else ""
    return proof._replace(file=file, run=re.sub(rf"{re.escape(root)}(?![\w.-])", ".", proof.run))


def _try(
    workspace: Workspace, version: Version, command: str, proofs: Mapping[int, Proof]
) -> dict[int, Trial]:
    clean, name = _run(workspace, version, command), f"`{one_line(command, 100)}`"
    if not clean.passed:
        refusal = (
            f"{name} fails on the committed code, without any file that the auditor wrote: "
            f"{clean.cause}"
        )
        return dict.fromkeys(proofs, Trial(refusal))
    trials = {}
    for number, proof in proofs.items():
        before, after = _contents(workspace, proof)
        _replace(workspace, proof.file, before, after)
        workspace.expose(version.commit)
        broken = checks.run_one(workspace, command)
        _replace(workspace, proof.file, after, before)  # Quicker than having git restore it.
        _reset(workspace, version)
        if broken.passed:
            trials[number] = Trial(
                f"{name} still passes with the break in {proof.file}, so it would not notice that "
                "fault. Name a test that does, or report the criterion as unmet."
            )
        else:
            doubt = _doubt(proof, clean, broken, before, after)
            trials[number] = Trial("", doubt, tail(clean.printed, 600), tail(broken.printed, 1200))
    held = [number for number, trial in trials.items() if not trial.refusal]
    if held and not (again := _run(workspace, version, command)).passed:
        refusal = f"{name} does not pass a second time, so its failure shows nothing: {again.cause}"
        trials |= dict.fromkeys(held, Trial(refusal))
    return trials


def _run(workspace: Workspace, version: Version, command: str) -> Result:
    workspace.expose(version.commit)
    result = checks.run_one(workspace, command)
    _reset(workspace, version)
    return result


def _reset(workspace: Workspace, version: Version) -> None:
    """Takes away whatever a command has left."""
    workspace.absorb("")
    workspace.check_out(version.tree, version.ledger)


def _replace(workspace: Workspace, file: str, old: bytes, new: bytes) -> None:
    if workspace.clone.read(file) == old:
        workspace.clone.path(file).write_bytes(new)
        workspace.clone.forget_bytecode([file])


def _fault(workspace: Workspace, version: Version, proof: Proof) -> str:
    """What is wrong with the break, before anything has run."""
    repository, file = workspace.repository, proof.file
    name, in_repository = one_line(file), posixpath.normpath(repository.prefix + file)
    if in_repository.startswith(("../", "/")) or in_repository in (".", ".."):
        return f"The break is in {name}, outside the workspace. Break the project's own code."
    entry = repository.git.ask("ls-tree", version.tree, "--", in_repository) or ""
    if not entry.startswith("100") or workspace.clone.read(file, 0) is None:
        return f"{name} is not a committed file. Break code that was there before the audit."
    if kinds.is_test(file):
        return f"{name} is a test. Break the code that it tests."
    if kinds.is_check_config(file) or file in scripts_in(workspace.project.config.checks):
        return f"{name} configures the checks. Break the code that they test."
    if repository.ownership.steers(file) or file in repository.ownership.ledger:
        return f"{name} is a spec, or one of the loop's files. Break the project's own code."
    if workspace.clone.path(file).stat().st_size > _LARGEST_FILE:
        return f"{name} is over {_LARGEST_FILE // MEGABYTE} MB. Break a smaller file."
    before, after = _contents(workspace, proof)
    if not proof.old or proof.old == proof.new:
        return '"old" is empty, or the same as "new". Give an edit that changes the result.'
    if before == after:
        return f'{name} does not hold the text given as "old". Copy it exactly.'
    if file.endswith(".rs") and re.search(_RUST_TESTS, before.partition(proof.old.encode())[0]):
        return f"The break is among the tests in {name}. Break the code that they test."
    return ""


def _contents(workspace: Workspace, proof: Proof) -> tuple[bytes, bytes]:
    """The file without the break and with it. The first place that holds `old` is changed."""
    before = workspace.clone.read(proof.file, _LARGEST_FILE) or b""
    old, new = (text.replace("\r\n", "\n").encode() for text in (proof.old, proof.new))
    if b"\r\n" in before:
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    return before, before.replace(old, new, 1)


def _identity(workspace: Workspace, proof: Proof) -> tuple[str, int]:
    """Two breaks are the same if they give the same file, apart from white space."""
    return proof.file, hash(b"".join(_contents(workspace, proof)[1].split()))


def _doubt(proof: Proof, clean: Result, broken: Result, before: bytes, after: bytes) -> str:
    if not checks.tally_of(clean).passed:
        return "Its command reports no passed test."
    if re.search(_READS + re.escape(posixpath.basename(proof.file)), proof.run):
        return "Its command may only read the source."
    if re.search(_OWN_CODE, proof.run.strip()):
        return "Its command brings code of its own, which the project's tests lack."
    if broken.code is None:
        return "With the break, its command only timed out."
    was, now = (_syntax(text) if proof.file.endswith(".py") else text for text in (before, after))
    is_unloadable = _DOES_NOT_LOAD.search(broken.printed) and not _DOES_NOT_LOAD.search(
        clean.printed
    )
    if is_unloadable or (was and not now):
        return "Its break stops the code from loading, which any test would notice."
    if was and was == now:
        return "Its break changes only comments or layout, so the test may read the source."
    return ""


def _syntax(source: bytes) -> bytes:
    """Empty if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(source)).encode()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return b""
