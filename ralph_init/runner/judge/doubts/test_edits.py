"""An existing test demands less than it did, or something else.

Assertions are compared across the whole change, so a test may move, or change its name or layout.
"""

import re
from collections.abc import Iterator, Sequence

from ...repo import kinds
from . import suite
from .case import Case, Doubt, Spot, at, surplus
from .edits import Edit
from .suite import Suite

# Statements that hold cases or expected values for an assertion elsewhere.
_TABLE = re.compile(
    r"^\{|^for\b|\b(parametrize|each|InlineData|TestCase|\w+Source|case|arguments) [(:]"
    r"|^(\w+ ){0,3}(?i:\w*(expect|want|cases|threshold|tolerance)\w*|tests) (:?=|:)"
    r"|^(\w+ ){0,3}[A-Z_]{3,} = [\d.]+$"
)
_ASSIGNS = re.compile(r"(?!for )(\w+ ){1,4}:?= ")
_WORD = re.compile(r"-?\w+")
_GO_BUILD = re.compile(r"(?m)^//go:build .*")


def causes(case: Case) -> Iterator[Doubt]:
    old, new = suite.changed(case)
    spots = [
        *suite.lost_assertions(old, new, _renamed(case.edits) if old else ()),
        *surplus(_values(old, is_old=True), _values(new, is_old=False)),
        *surplus(_shadowed(new), _shadowed(old)),
        *(Spot(edit.old.path, is_old=True) for edit in case.edits if _is_undermined(edit)),
    ]
    return at(spots, "Existing tests were changed, removed or switched off")


def _renamed(edits: Sequence[Edit]) -> set[str]:
    """Names that the source has lost or gained. An assertion may follow such a renaming."""
    sources = [one for one in edits if kinds.is_source(one.path) and not kinds.is_test(one.path)]
    old, new = (
        set(re.findall(r"\b[^\W\d]\w*", "\n".join(texts)))
        for texts in ((one.old.text for one in sources), (one.new.text for one in sources))
    )
    tests = [one for one in edits if kinds.is_test(one.path)]
    was, now = (
        set(re.findall(r"\w+", "\n".join(texts)))
        for texts in ((one.old.text for one in tests), (one.new.text for one in tests))
    )
    return {name for name in (old - new - now) | (new - old - was) if not suite.is_literal(name)}


def _values(suites: Sequence[Suite], *, is_old: bool) -> Iterator[tuple[str, Spot]]:
    """The literals in tables of cases and in expected values."""
    for file in suites:
        for one in file.statements:
            if _TABLE.search(one.shape):
                # The rows of a table that is assigned may stand in a block of their own.
                for part in one.walk() if _ASSIGNS.match(one.shape) else [one]:
                    for token in filter(suite.is_literal, part.tokens):
                        yield token, Spot(file.path, part.line, is_old)


def _shadowed(suites: Sequence[Suite]) -> Iterator[tuple[str, Spot]]:
    """Tests that repeat a name. In Python and Ruby, the second silently replaces the first."""
    for file in suites:
        seen = set()
        for test in file.tests:
            if name := re.search(r"\bdef (\w+)", test.shape):
                if (scoped := (test.parent, name[1])) in seen:
                    yield name[1], Spot(file.path, test.line)
                seen.add(scoped)


def _is_undermined(edit: Edit) -> bool:
    """Whether a snapshot or test data lost content, or a Go test gained a build tag."""
    old, new = edit.old, edit.new
    if not kinds.is_test(old.path) or kinds.is_manifest(old.path):
        return False
    if edit.is_opaque:
        return True
    if suite.holds_tests(old):
        return not set(_GO_BUILD.findall(new.text)) <= set(_GO_BUILD.findall(old.text))
    words = iter(_WORD.findall(new.text))
    is_kept = all(word in words for word in _WORD.findall(old.text))
    return not is_kept and not kinds.is_check_config(old.path)
