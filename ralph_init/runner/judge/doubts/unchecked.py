"""Nothing has checked the work, or the user wants every change looked at."""

from collections.abc import Iterator

from .case import Case


def causes(case: Case) -> Iterator[str]:
    config = case.config
    if not config.checks:
        yield "No check is configured."
    elif config.review == "always":
        yield "This project asks for a second opinion on every change."
