"""Reads how many tests passed and were skipped from a test runner's output."""

import re
from typing import NamedTuple

from ..text import printable

# A count that is printed twice is added twice. That is harmless: only a change in the sum matters.
_PASSED = re.compile(
    r"(?<![\w.])(\d{1,9}) (?:passed|passing|pass$|examples?,|(?:runs|tests?), (?=\d))"
    r"|(?:^(?:Ran|[#ℹ] pass|OK \(|.{0,12}Tests run:|[ \t]*Executed|.{0,3}Test run with)|, Passed:)"
    r" *(\d{1,9})\b",
    re.MULTILINE,
)
_SKIPPED = re.compile(
    r"(?<![\w.])(\d{1,9}) "
    r"(?:(?:tests? )?skipped|skips?$|pending|ignored|deselected|xfailed|todo|filtered out)"
    r"|(?:skipped=|expected failures=|Skipped: +|^[#ℹ] (?:skipped|todo) )(\d{1,9})\b",
    re.MULTILINE,
)
_NONE = re.compile(
    r"no tests ran|collected 0 items|No test(s| files) found|\[no test( files|s to run)\]"
)
# Vitest and Jest also count files, which are not tests.
_FILE_COUNTS = re.compile(r"(?m)^ *Test (Files|Suites:) .*")
_GO_CHATTER = re.compile(r"(?m)^(=== (RUN|PAUSE|CONT|NAME) | *--- (PASS|SKIP): |PASS$).*\n")


class Tally(NamedTuple):
    passed: int
    skipped: int


def tally(output: str) -> Tally:
    text = _FILE_COUNTS.sub("", printable(output))
    passed, skipped = (
        sum(int(before or after) for before, after in pattern.findall(text))
        for pattern in (_PASSED, _SKIPPED)
    )
    return Tally(passed, skipped)


def counts_none(output: str) -> bool:
    """Whether a known runner says that it has run no test. Silence does not count."""
    return not tally(output).passed and bool(_PASSED.search(output) or _NONE.search(output))


def condense_go(output: str, *, whole: bool) -> str:
    """Puts a total in place of the lines that `go test -v` prints for tests that did not fail."""
    passed, skipped = (len(re.findall(rf"(?m)^ *--- {how}: ", output)) for how in ("PASS", "SKIP"))
    text = _GO_CHATTER.sub("", output + "\n").strip()
    if not whole:  # The start of the output was cut off, so no total can be trusted.
        return re.sub(r"\[no test( files|s to run)\]", "", text)
    return f"{passed} passed, {skipped} skipped\n{text}" if passed or skipped else text
