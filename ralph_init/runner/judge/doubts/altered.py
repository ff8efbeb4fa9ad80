"""The agent changed source that git ignores, so the checks saw what the commit will lack."""

from collections.abc import Iterator

from ...repo import kinds
from ...text import some
from .case import Case, Doubt


def causes(case: Case) -> Iterator[Doubt]:
    altered = case.work.snapshot.altered
    if sources := [p for p in altered if kinds.is_source(p) and not kinds.is_disposable(p)]:
        yield Doubt(f"Source files that git ignores were changed, and stay out: {some(sources)}.")
