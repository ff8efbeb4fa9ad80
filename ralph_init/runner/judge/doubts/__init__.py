"""Reasons to distrust work that has passed the checks. Any of them calls for a second opinion."""

from . import (
    altered,
    check_config,
    no_change,
    task_edits,
    test_counts,
    test_edits,
    unchecked,
    untested,
)
from .case import Case

__all__ = ["Case", "find"]

_DOUBTS = (
    no_change,
    task_edits,
    test_edits,
    check_config,
    test_counts,
    altered,
    unchecked,
    untested,
)


def find(case: Case) -> list[str]:
    return [cause for doubt in _DOUBTS for cause in doubt.causes(case)]
