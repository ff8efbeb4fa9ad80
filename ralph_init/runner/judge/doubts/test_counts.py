"""The checks pass with less evidence than before."""

from collections.abc import Iterator

from ..checks import tally_of
from ..tally import Tally
from .case import Case


def causes(case: Case) -> Iterator[str]:
    for result in case.results:
        if before := (case.candidate.base.tallies or {}).get(result.command):
            before, now, name = Tally(*before), tally_of(result), f"`{result.command}`"
            if now.passed < before.passed:
                yield f"{name} reports {now.passed} passing tests, down from {before.passed}."
            if now.skipped > before.skipped:
                yield f"{name} reports {now.skipped} skipped tests, up from {before.skipped}."
