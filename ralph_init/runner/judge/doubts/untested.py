"""Source has changed, and no test has run on it."""

import re
from collections.abc import Iterator

from ...repo import kinds
from .. import checks, tally
from .case import Case, Doubt
from .check_scripts import commands_in
from .edits import File


def causes(case: Case) -> Iterator[Doubt]:
    changed = (path for path, how in case.work.changes.items() if how != "D")
    if not any(kinds.is_source(path) and not kinds.is_test(path) for path in changed):
        return
    if not case.config.checks or any(checks.tally_of(one).passed for one in case.results):
        return
    if idle := next((one for one in case.results if tally.counts_none(one.printed)), None):
        yield Doubt(f"Source was changed, and `{idle.command}` ran no test.")
    elif not checks.has_tests(case.repository, case.candidate.tree):
        yield Doubt("Source was changed, and the project has no test.")
    elif _test_script_does_nothing(case):
        yield Doubt("Source was changed, and the `test` script in package.json runs no test.")


def _test_script_does_nothing(case: Case) -> bool:
    if not any(re.search(r"\b(p?npm|yarn|bun) (run )?test\b", one) for one in case.config.checks):
        return False
    manifest = case.repository.read(case.candidate.tree, "package.json") or b""
    file = File("package.json", manifest.decode("utf-8-sig", errors="replace"))
    return commands_in(file).get("test") == []
