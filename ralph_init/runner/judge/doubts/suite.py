"""Finds the tests in a file, and what they assert."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from ...repo import kinds
from . import outline
from .case import Case, Spot
from .edits import File
from .outline import Statement

# These patterns match a `Statement.shape`, which has a space between any two tokens.
_TEST = re.compile(
    r"\b(def|func|function) test\w*|^func Test(?!Main\b)\w* \( \w+ \* testing|^TEST(_[A-Z]+)? \("
    r"|@ (Parameterized)?[Tt]est\b(?! \.)|\[ (Fact|Theory|Test|TestMethod|TestCase) [\](,]"
    r"|# \[ (\w+ : : )?(rs)?test\b"
    r'|^[xf]?(it|test|specify)( \. (skip|only|todo|concurrent|serial))*( \(? ?"| \. each\b|$)'
)
_ASSERTS = re.compile(
    r"(?<!def )(?<!func )(?<!function )(?<!fn )(?<!void )(?<!fun )\b("
    r"(_|debug_|prop_)?[aA]ssert\w*|\w+Assert|[eE]xpect(?!ed|ation)(?! \( \" \)( [.?]|$))\w*"
    r"|XCT(Assert|Unwrap)\w*|(ASSERT|EXPECT|CHECK|REQUIRE)(_\w+)?|[vV]erify|raises|warns"
    r"|require(?= \.)|(?<=# )require|(?<=\. )([sS]hould\w*|must_\w+|wont_\w+)|is_expected"
    r"|t \. (is|not|ok|true|false|\w*([eE]quals?|[sS]ame|[mM]atch|[tT]hrows?|[rR]ejects)\w*)"
    r") ([(.!<]|: : <)|^(assert|refute|expect)(?!ed|ation)\w*( (?![=:,])|$)"
    r"|^(is|ok|same|throws|(not|deep|strict|deepStrict)?[eE]qual) \("
)
_REPORTS = r"(\w \. (Error|Fatal|Fail)(f|Now)?|(\w+ \. )?(fail|flunk)|XCTFail|Issue \. record) \("
_FAILS = re.compile(rf"{_REPORTS}|panic ! |(throw|raise) (?!XCTSkip)|(\w+ \. )?exit (\( )?1")
_BRANCHES = re.compile(r"(if|elif|else|unless|guard)\b|(try|do) catch\b|with (\w+ \. )?suppress")
_LEAVES = re.compile(
    r"(if .* )?(return|continue|break|exit(?! \( 1| 1))\b|(sys|os|process) \. _?[eE]xit\b"
)
_INLINE_TESTS = re.compile(r"# \[ (cfg \( (all \( )?|\w+ : : )?test\b")
_MATCHERS = re.compile(
    r"(\. |^|# |(?<=to ))"
    r"(?i:\w*assert\w*|expect|self|to\w*|be\w*|eq\w*|is\w*|ok|\w*true|\w*equals?)\b"
)
_TALKS = re.compile(r"(echo|printf|print|fi|done|end)\b[^|&>]*$")
_LAYOUT = set("(){},;\\")
_SHELLS = ("sh", "bash", "zsh", "bats", "")


class Assertion(NamedTuple):
    words: tuple[str, ...]
    hindrances: frozenset[str]  # What could keep it from running, or from failing the test.
    statement: Statement


class Suite(NamedTuple):
    """One file's tests and assertions."""

    path: str
    statements: list[Statement]  # All of them, in the file's order.
    tests: list[Statement]
    assertions: list[Assertion]


def holds_tests(file: File) -> bool:
    """Whether the file is a test, or is Rust source with tests inside."""
    if kinds.is_test(file.path):
        return kinds.is_source(file.path) or outline.language_of(file.path) in _SHELLS
    return file.path.endswith(".rs") and "test]" in file.text


@lru_cache(maxsize=1)
def changed(case: Case) -> tuple[list[Suite], list[Suite]]:
    """The changed files that hold tests, before and after."""

    def among(files: Iterable[File]) -> list[Suite]:
        return [
            read(file, is_script=outline.language_of(file.path) in _SHELLS)
            for file in files
            if holds_tests(file)
        ]

    return among(edit.old for edit in case.edits), among(edit.new for edit in case.edits)


def read(file: File, *, is_script: bool) -> Suite:
    """With `is_script`, each command counts as an assertion, since any of them can fail."""
    top = outline.parse(file.text, file.path).children
    if file.path.endswith(".rs") and not kinds.is_test(file.path):
        top = [one for one in top if _INLINE_TESTS.search(one.shape)]
    statements = [inner for one in top for inner in one.walk()]
    found = _assertions(top, frozenset({"outside a test"}), is_script)
    return Suite(file.path, statements, list(_tests(top)), list(found))


def lost_assertions(
    old: Sequence[Suite], new: Sequence[Suite], renamed: Collection[str] = ()
) -> list[Spot]:
    """The assertions of `old` that `new` lacks, or has with a new hindrance.

    Names in `renamed` count as one name, so that an assertion may follow a renaming.
    """

    def key(assertion: Assertion) -> tuple[str, ...]:
        return tuple("" if word in renamed else word for word in assertion.words)

    now = defaultdict[tuple[str, ...], Counter[frozenset[str]]](Counter)
    for assertion in (one for file in new for one in file.assertions):
        now[key(assertion)][assertion.hindrances] += 1
    places, lost = defaultdict[tuple[str, ...], list[Spot]](list), set()
    before = ((one, file.path) for file in old for one in file.assertions)
    for assertion, path in sorted(before, key=lambda pair: len(pair[0].hindrances)):
        words, statement = key(assertion), assertion.statement
        places[words] += (Spot(path, n, True) for n in range(statement.line, statement.end + 1))
        heirs = [one for one, left in now[words].items() if left and one <= assertion.hindrances]
        if heirs:
            now[words][max(heirs, key=len)] -= 1
        elif not is_tautology(assertion):
            lost.add(words)
    # Where several assertions are alike, any of them may be the lost one.
    return sorted(spot for words in lost for spot in places[words])


def _is_test(statement: Statement) -> bool:
    """Whether a statement is a test. Fixtures and inner functions are not, whatever their name."""
    is_inner = statement.parent and "def" in statement.parent.tokens
    return bool(_TEST.search(statement.shape)) and not (is_inner or "fixture" in statement.tokens)


def _tests(statements: list[Statement]) -> Iterator[Statement]:
    for one in statements:
        yield from [one] if _is_test(one) else _tests(one.children)


def _assertions(
    statements: list[Statement], hindrances: frozenset[str], is_script: bool
) -> Iterator[Assertion]:
    for one, following in zip_longest(statements, statements[1:]):
        inner, is_test = hindrances, _is_test(one)
        if is_test:
            inner = inner - {"outside a test"} | {"should_panic"}.intersection(one.tokens)
        is_caught = one.shape == "try :" and following and following.shape.startswith("except")
        is_branch = bool(_BRANCHES.match(one.shape))
        if tokens := _asserted(one, is_test, is_script):
            yield Assertion(_words(tokens), inner, one)
        elif is_branch or is_caught:
            inner |= {" ".join(_words(one.tokens))}
        if not tokens or is_script or is_test or is_branch:
            yield from _assertions(one.children, inner, is_script)
        steps = [one, *one.children] if is_branch else [one]
        if any(_LEAVES.match(step.shape) for step in steps) and not _fails(one):
            hindrances |= {"after a return"}


def _fails(statement: Statement) -> bool:
    return any(_FAILS.match(step.shape) for step in [statement, *statement.children])


def _asserted(statement: Statement, is_test: bool, is_script: bool) -> list[str]:
    """The tokens that say what a statement asserts. Empty if it is no assertion."""
    shape, tokens = statement.shape, statement.tokens
    if is_script:
        return [] if is_test or _TALKS.match(shape) else tokens
    if _BRANCHES.match(shape) and _fails(statement):
        # As in Go, the condition is the assertion. What comes before a `;` only prepares it.
        return tokens[tokens.index(";") + 1 :] if ";" in tokens else tokens[1:] or tokens
    if re.match(_REPORTS, shape):
        return ["fail"]  # The message is left out, since it may change.
    if not (found := _ASSERTS.search(shape)):
        return []
    if is_test:  # A test on one line: the assertion follows its title.
        return tokens[shape.count(" ", 0, found.start()) :]
    return [token for one in statement.walk() for token in one.tokens]


def _words(tokens: list[str]) -> tuple[str, ...]:
    return tuple(token for token in tokens if token not in _LAYOUT and token != "await")


def is_tautology(assertion: Assertion) -> bool:
    """Whether an assertion has only constants, as `expect(true).toBe(true)` does."""
    tokens = ('"' if word[0] == '"' else word for word in assertion.words)
    operands = re.findall(r'"|[\w.]*\w', _MATCHERS.sub("", " ".join(tokens)))
    operands = [word for word in operands if word != "t"]
    is_constant = bool(operands) and all(map(is_literal, operands))
    return is_constant and operands[0].lower() not in ('"', "false", "0")


def is_literal(token: str) -> bool:
    return token[0] in '"0123456789' or token.lower() in ("true", "false", "nil", "null", "none")
