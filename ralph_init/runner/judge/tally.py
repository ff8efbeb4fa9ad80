"""Reads how many tests passed and were skipped from a test runner's output."""

import re
from typing import NamedTuple

from ..text import printable

# A runner that prints a count twice does so every time, and only the difference matters.
_PASSED = re.compile(
    r"(?<![\w.])(\d{1,9}) (?:passed|passing|pass$|examples?,)"
    r"|^(?:Ran|[#ℹ] pass|OK \(|.{0,12}Tests run:) ?(\d{1,9})\b",
    re.MULTILINE,
)
_SKIPPED = re.compile(
    r"(?<![\w.])(\d{1,9}) (?:skipped|skip$|pending|ignored|deselected|xfailed|todo|filtered out)"
    r"|(?:skipped=|expected failures=|Skipped: |^[#ℹ] (?:skipped|todo) )(\d{1,9})\b",
    re.MULTILINE,
)


class Tally(NamedTuple):
    passed: int
    skipped: int


def tally(output: str, *, whole: bool) -> Tally:
    text = "\n" + printable(output)
    passed, skipped = (
        sum(int(before or after) for before, after in pattern.findall(text))
        for pattern in (_PASSED, _SKIPPED)
    )
    if whole:  # Go prints a line for each test or package, and no total.
        passed += text.count("--- PASS: ") + text.count("\nok  \t")
        skipped += text.count("--- SKIP: ")
    return Tally(passed, skipped)
