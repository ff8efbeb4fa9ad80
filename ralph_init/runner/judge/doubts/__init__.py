"""Reasons to distrust work that has passed the checks. Any of them calls for a second opinion."""

from . import check_config, left_out, no_change, task_edits, test_counts, test_edits, unchecked
from .case import Case

__all__ = ["Case", "find", "task_edits"]

_DOUBTS = (no_change, task_edits, test_edits, check_config, test_counts, left_out, unchecked)


def find(case: Case) -> list[str]:
    return [cause for doubt in _DOUBTS for cause in doubt.causes(case)]
