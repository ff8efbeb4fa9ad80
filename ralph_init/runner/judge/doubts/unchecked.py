"""Nothing has checked the work, or the person wants a second opinion on every change."""

from collections.abc import Iterator

from .case import Case, Doubt


def causes(case: Case) -> Iterator[Doubt]:
    config = case.config
    if not config.checks:
        yield Doubt("No check is configured.")
    elif config.review == "always":
        yield Doubt("This project asks for a second opinion on every change.")
