"""Source has changed, and no test has run on it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ...repo import kinds
from .. import checks, tally
from .case import Case

_DOES_NOTHING = re.compile(r"\s*(true|:|exit 0|echo\b[^;&|]*(&& exit 0)?)\s*")


def causes(case: Case) -> Iterator[str]:
    changed = (path for path, how in case.work.changes.items() if how != "D")
    if not any(kinds.is_source(path) and not kinds.is_test(path) for path in changed):
        return
    if not case.config.checks or any(checks.tally_of(one).passed for one in case.results):
        return
    if idle := next((one for one in case.results if tally.counts_none(one.printed)), None):
        yield f"Source was changed, and `{idle.command}` ran no test."
    elif not checks.has_tests(case.repository, case.candidate.tree):
        yield "Source was changed, and the project has no test."
    elif _test_script_does_nothing(case):
        yield "Source was changed, and the `test` script in package.json runs no test."


def _test_script_does_nothing(case: Case) -> bool:
    if any(re.search(r"\b(p?npm|yarn|bun) (run )?test\b", check) for check in case.config.checks):
        with suppress(ValueError, LookupError, TypeError):
            manifest = json.loads(case.repository.read(case.candidate.tree, "package.json") or b"")
            return bool(_DOES_NOTHING.fullmatch(manifest["scripts"]["test"]))
    return False
