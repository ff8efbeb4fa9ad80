"""Causes for doubt about work that has passed the checks. Each calls for a second opinion."""

from . import (
    altered,
    check_config,
    check_scripts,
    idle_tests,
    no_change,
    task_edits,
    test_counts,
    test_edits,
    unchecked,
    unfinished,
    untested,
)
from .case import Case, Doubt

__all__ = ["Case", "Doubt", "gather"]

_DOUBTS = (
    no_change,
    task_edits,
    test_edits,
    idle_tests,
    check_scripts,
    check_config,
    test_counts,
    unfinished,
    altered,
    unchecked,
    untested,
)


def gather(case: Case) -> list[Doubt]:
    return [cause for doubt in _DOUBTS for cause in doubt.causes(case)]
