"""The change brings a test that cannot fail: it is switched off, or asserts nothing."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from . import suite
from .case import Case, Doubt, Spot, at, surplus
from .outline import Statement
from .suite import Suite

# These patterns match a `Statement.shape`, which has a space between any two tokens.
_SWITCHES_OFF = re.compile(
    r"^(it|test|describe|suite|context)( \. \w+)? \. (skip\w*|runIf|only|todo|fixme|fail(s|ing))\b"
    r'|^[xf](it|test|describe|context) (\( )?"|^(skip|pending)( (\( )?"|$)'
    r"|\b(t|this|self|pytest) \. ([sS]kip(f|Now|Test)?|todo|xfail) \(|\bmark \. (skip|xfail)"
    r"|@ (unittest \. )?(skip|expectedFailure|Disabled|Ignore\b)|SkipTest|XCTSkip|GTEST_SKIP"
    r"|\[ [iI]gnore [\](=]|\b(Fact|Theory) \( Skip =|@ (Test|Suite) \(.{0,40}\. disabled"
    r'|^(it|test|describe) (\( )?" , (\{ )?(skip|only|todo) : (true|")|\bAssert \. (Ignore|Inconc)'
    r"|^collect_ignore|^def pytest_(collection|ignore_collect|runtest|sessionfinish)|__test__ ="
    r"|^os \. (_exit|Exit) \( 0"
)
_CONDITIONAL = re.compile(
    r"(?i)\b(if|unless)\b|(skip|run)(if|unless)|^test \. skip \( [^\")]|^except"
)
_CONSTANT = re.compile(r"(?i)(if|unless) (\( )?(true|false|0|1)\b")
# What may fail a test besides an assertion, such as a helper that is given Go's `t`.
_MAY_FAIL = re.compile(
    r"(?i)assert|expect|verif|check|should|must|require|ensure|valid|fail|fatal|throw|raise|panic"
    r"|snapshot|unwrap|\b(get|find)(All)?By|waitFor|\bt (\. (?!parallel|log|run)|[,)])|\?$"
)
_EMPTY = re.compile(r'(pass|\. \. \.|"|return|end|Ok \( \( \) \)|(print\w*|\w+ \. [lL]og) .*)$')
_DELEGATES = re.compile(r'=> [^)]|" , \w+ \)$')  # The test's body is a call or a name.
_EXPECTS_ERROR = re.compile(r"should_panic|\bexpected =")
_FUNCTION = re.compile(r"(\w+) (= (async )?)?[(<]")


def causes(case: Case) -> Iterator[Doubt]:
    old, new = suite.changed(case)
    added = {edit.new.path for edit in case.edits if not edit.old.path}
    skips = surplus(_switched_off(new, old), _switched_off(old, old))
    yield from at(skips, "Tests are skipped or singled out")
    yield from at(
        surplus(_hollow(new, added), _hollow(old, ())), "Tests that assert nothing were added"
    )


def _switched_off(suites: Sequence[Suite], old: Sequence[Suite]) -> Iterator[tuple[str, Spot]]:
    """Each skip, except a new test's conditional one: the checks' counts show if that applies."""
    known = {_name(test) for file in old for test in file.tests}
    for file in suites:
        tests = set(file.tests)
        for one in file.statements:
            if not (found := _SWITCHES_OFF.search(one.shape)):
                continue
            conditions = [x.shape for x in islice(one.lineage(), 2) if _CONDITIONAL.search(x.shape)]
            affected = tests.intersection(one.lineage()) or tests
            is_new = known.isdisjoint(map(_name, affected))
            if not (is_new and conditions and not any(map(_CONSTANT.search, conditions))):
                yield found[0], Spot(file.path, one.line)


def _name(test: Statement) -> str:
    """A test's name: that of its function, or else the last string before its body."""
    named = re.search(r"\b(?:def|func|fn|fun|void|Task) (\w+)", test.shape)
    return named[1] if named else next((x for x in reversed(test.tokens) if x[0] == '"'), "")


def _hollow(suites: Sequence[Suite], added: Collection[str]) -> Iterator[tuple[str, Spot]]:
    """Tests that assert nothing, each with its words so that a moved one can be recognised."""
    for file in suites:
        asserting = {one.statement: one for one in file.assertions}
        helpers = _helpers(asserting)
        empty, silent = [], []
        for test in file.tests:
            body = list(test.walk())[1:]
            stated = [asserting[one] for one in test.walk() if one in asserting]
            if _SWITCHES_OFF.search(test.shape) or not all(map(suite.is_tautology, stated)):
                continue
            if stated or all(_EMPTY.match(one.shape) for one in body):
                if stated or body or not _DELEGATES.search(test.shape):
                    empty.append(test)
            elif not (_EXPECTS_ERROR.search(test.shape) or _may_fail(body, helpers)):
                silent.append(test)
        # A test that only runs code may be there to show that it does not crash. So such tests
        # count only if they are a quarter of a new file.
        if file.path in added and 4 * len(silent) >= len(file.tests):
            empty += silent
        for test in empty:
            steps = (token for one in test.children for token in one.tokens if token.isalnum())
            yield " ".join(steps), Spot(file.path, test.line)


def _may_fail(body: Iterable[Statement], helpers: set[str]) -> bool:
    return any(_MAY_FAIL.search(one.shape) or not helpers.isdisjoint(one.tokens) for one in body)


def _helpers(assertions: Iterable[Statement]) -> set[str]:
    """The names of the functions that hold these assertions."""
    holders = {holder for one in assertions for holder in islice(one.lineage(), 1, None)}
    names = {name[1] for one in holders if (name := _FUNCTION.search(one.shape))}
    return names - {"it", "test", "describe", "if", "for", "func", "function"}
