"""Finds the failure in a command's output, wherever it stands: a coverage table may follow it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from ..text import head, one_line, tail

_TIMEOUT = re.compile(r"^It timed out after ")
_EXPLANATION = re.compile(r"^E {2,}\S")  # pytest prints it below the test's own source.
_ASSERTION = re.compile(
    r"Assertion\w*(Error|Exception)\b|^\W*(?i:assert(ion)?\b.*(failed|!=|==)|expected\b)"
    r"|\bexpect\(.*\)\.| panicked at |^\s+\w+_test\.go:\d+: |^\s*Failure/Error:"
)
_FAILED_TEST = re.compile(
    r"^\W*(?:(?:FAIL(?:ED)?|ERROR|not ok[ \d-]*|[✖×✕●]|fail\)):? +(?![(\[]|Console$|failing tests)"
    r"(?P<after>\w.*)|test (?P<before>\S+) \.\.\. FAILED)"
)
_ERROR = re.compile(r"(?i)(error|exception)\b.{0,80}:|^\S+:\d+:\d+:? +\w|^\s+\d+:\d+ +error ")
_PASSED = re.compile(r"\s*([✓✔√]|ok |PASS\b|\(pass\)|--- PASS|=== )|.*( PASSED\b|\.\.\. ok$)")
_VALUE = re.compile(r"\s*(?i:expected|received|actual|left|right|got)\b.{0,20}: ")
_NO_NEWS = re.compile(r'[\W_]*$|Traceback |\s+(File "|at )')  # Rules and stack frames.
_BEFORE, _AFTER, _LONGEST_LINE, _MOST_PLACES = 6, 10, 300, 20


def excerpt(output: str, budget: int) -> str:
    """At most `budget` characters: the lines around each failure, and the last ones."""
    if len(output) <= budget:
        return output
    lines = _lines(output)
    places = list(islice(_places(lines), _MOST_PLACES))
    if not places:
        return tail(output, budget)
    around = [
        [place + step for step in sorted(range(-_BEFORE, _AFTER + 1), key=abs)] for place in places
    ]
    from_the_end = range(len(lines) - 1, -1, -1)
    kept, room = set[int](), budget
    for number in chain(around[0], from_the_end[:3], *around[1:], from_the_end[:12]):
        if number not in kept and 0 <= number < len(lines):
            if (room := room - len(lines[number]) - 3) < 0:
                break
            kept.add(number)
    return "\n".join("…\n" * bool(n and n - 1 not in kept) + lines[n] for n in sorted(kept))


def cause(output: str) -> str:
    """One line: what was wrong, and in which test."""
    lines = [line for line in _lines(output) if line.strip()]
    if (place := next(_places(lines), None)) is None:
        return one_line(lines[-1] if lines else "", 200)
    line, below = lines[place], lines[place + 1 : place + 5]
    if test := _FAILED_TEST.match(line):  # The test did not fail on an assertion.
        errors = (one for one in lines[place + 1 :] if _ERROR.search(one) and one[:2] != "  ")
        line = next(errors, line)
    elif line.endswith(":"):  # The message has a line of its own.
        line = " ".join([line, *below[:1]])
    values = [one for one in below if _VALUE.match(one) and one not in line]
    said = one_line(", ".join([line.removeprefix("E "), *values]), 200)
    test = test or next(filter(None, map(_FAILED_TEST.match, lines)), None)
    name = re.split(r" \(| - | \[", test["after"] or test["before"])[0] if test else ""
    return f"{said} (in {one_line(name, 90)})" if name not in said else said


def essence(output: str) -> list[str]:
    """A few lines for the terminal."""
    lines = [line for line in _lines(output) if not _NO_NEWS.match(line)]
    start = next(_places(lines), len(lines))
    return lines[max(min(start - 1, len(lines) - 5), 0) :][:5]


def _lines(output: str) -> list[str]:
    lines = (head(line, _LONGEST_LINE) for line in output.splitlines())
    return [line for line in lines if not _PASSED.match(line)]


def _places(lines: list[str]) -> Iterator[int]:
    """The lines that tell of a failure, the most telling kind first."""
    for kind in (_TIMEOUT, _EXPLANATION, _ASSERTION, _FAILED_TEST, _ERROR):
        yield from (number for number, line in enumerate(lines) if kind.search(line))
