"""The checks pass with less evidence than before."""

from collections.abc import Iterator

from ..checks import tally_of
from ..tally import Tally
from .case import Case, Doubt


def causes(case: Case) -> Iterator[Doubt]:
    known = case.candidate.base.tallies or {}
    counts = {
        result.command: (Tally(*known[result.command]), tally_of(result))
        for result in case.results
        if result.command in known
    }
    # Tests may move from one check to another.
    has_fewer = sum(now.passed - before.passed for before, now in counts.values()) < 0
    for command, (before, now) in counts.items():
        reports = f"`{command}` reports"
        if has_fewer and now.passed < before.passed:
            yield Doubt(f"{reports} {now.passed} passing tests, down from {before.passed}.")
        if now.skipped > before.skipped:
            yield Doubt(f"{reports} {now.skipped} skipped tests, up from {before.skipped}.")
