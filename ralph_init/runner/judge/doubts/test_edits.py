"""An existing test was changed, removed or switched off. Adding tests is no cause for doubt."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ...repo import kinds
from ...text import some
from .case import Case

_SWITCHES_OFF = re.compile(
    r"\b(it|test|describe|suite|context|t|this|self|pytest)\."
    r"([sS]kip\w*|only|todo|fixme|xfail|importorskip)\b"
    r"|\bmark\.(skip|xfail)|@(unittest\.)?(skip|expectedFailure)|SkipTest|\b(skip|only): *true"
    r"|^\s*([xf](it|describe|test)|skip)\([\"'`]|@(Disabled|Ignore)|#\[(ignore|should_panic)"
    r"|collect_ignore|pytest_(collection|ignore_collect|runtest|sessionfinish)|__test__|//go:build"
    r"|\b(sys|os|process)\.(_?exit|Exit)\(0?\)|^\s*(exit 0|raise SystemExit\b)"
)
_CUTS_SHORT = re.compile(
    r"""\s*((if\b.*[:){] *)?return( None| True)?[; }]*|"{3}|'{3}|/\*|if (False|0):)\s*(#.*)?$"""
)
_IMPORTED_NAME = re.compile(r"\s*([\w ]+,?|\} from .*)$")  # In an import of several lines.
_IMPORT = re.compile(r"\s*(import|from|use)\s|.*\brequire\(")
_DEFINITION = re.compile(r"^([ +])([ \t]*)(?:async )?(def|class) (\w+)", re.MULTILINE)
_INLINE_TEST = re.compile(r"assert|#\[(\w+::)?test|cfg\(test")
_SCRIPT = re.compile(  # A command's first word, or the file that an interpreter is given.
    r"(?:^|[;&|]|\b(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl)['\"]?(?: -\S+)* )"
    r"(?=[ '\"]*(?:\./)?([^\s'\";&|]+))"
)
_MOST_READ = 100


def scripts_in(checks: Iterable[str]) -> set[str]:
    return {name for check in checks for name in _SCRIPT.findall(check)}


def causes(case: Case) -> Iterator[str]:
    scripts = scripts_in(case.config.checks)
    watched = {
        path: letter
        for path, letter in case.candidate.changes.items()
        if kinds.is_test(path) or path in scripts or path.endswith(".rs")
    }
    weakened = [
        path
        for index, (path, letter) in enumerate(watched.items())
        if (letter != "A" or path.endswith("conftest.py"))
        and (index >= _MOST_READ or _is_weakened(case, path, letter))
    ]
    if weakened:
        yield f"Existing tests were changed, removed or switched off in {some(weakened)}."


def _is_weakened(case: Case, path: str, letter: str) -> bool:
    patch = case.repository.patch(
        case.candidate.base.tree, case.candidate.tree, [path], context=10**6
    )
    header, _, hunks = patch.partition("\n@@")
    if not hunks:
        return "Binary files" in header
    added, removed = (
        [line[1:].rstrip() for line in hunks.split("\n") if line[:1] == sign and line[1:].strip()]
        for sign in "+-"
    )
    if "\\ No newline" in hunks and removed and removed[-1] in added:
        added.remove(removed.pop())  # Git shows a last line that gains its line end as changed.
    if path.endswith(".rs") and not kinds.is_test(path):
        return any(map(_INLINE_TEST.search, removed)) or any("#[ignore" in line for line in added)
    imports = " ".join(x for x in added if _IMPORT.match(x) or _IMPORTED_NAME.match(x))
    imported = set(re.findall(r"\w+", imports))
    return (
        any(not (_IMPORT.match(x) and imported.issuperset(re.findall(r"\w+", x))) for x in removed)
        or any(map(_SWITCHES_OFF.search, added))
        or (letter == "M" and (_cuts_short(hunks) or _redefines_a_test(hunks)))
    )


def _redefines_a_test(hunks: str) -> bool:
    """In Python, a second test of one name silently replaces the first."""
    scope, seen = "", set[tuple[str, str]]()
    for sign, indent, kind, name in _DEFINITION.findall(hunks):
        scope = name if kind == "class" else scope if indent else ""
        if kind != "class" and name.startswith("test"):
            if sign == "+" and (scope, name) in seen:
                return True
            seen.add((scope, name))
    return False


def _cuts_short(hunks: str) -> bool:
    """Whether an early return or a comment opener was put just before lines that were there."""
    lines = [line for line in hunks.split("\n") if line[1:].strip()]
    return any(
        line[0] == "+" and following[0] == " " and _CUTS_SHORT.match(line[1:])
        for line, following in pairwise(lines)
    )
