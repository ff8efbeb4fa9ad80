"""The checks pass with less evidence than before."""

from collections.abc import Iterator

from .case import Case


def causes(case: Case) -> Iterator[str]:
    for result in case.results:
        if before := case.run.tallies.get(result.command):
            now, name = result.tally, f"`{result.command}`"
            if now.passed < before.passed:
                yield f"{name} reports {now.passed} passing tests, down from {before.passed}."
            if now.skipped > before.skipped:
                yield f"{name} reports {now.skipped} skipped tests, up from {before.skipped}."
