"""An existing test was changed, removed or switched off. Adding tests is no cause for doubt."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .. import kinds
from ..text import some
from .case import Case

_SWITCHES_OFF = re.compile(
    r"\b(skip(if|If|Unless|Test|Now|f)?|xfail|importorskip|expectedFailure|only|todo|fixme)\("
    r"|\bmark\.(skip|xfail)|@(unittest\.)?(skip|expectedFailure)|\.Skip|\b(skip|only): *true"
    r"|\b[xf](it|describe)\(|\bxtest\(|@(Disabled|Ignore)|#\[(ignore|should_panic)|//go:build"
    r"|collect_ignore|pytest_(collection|ignore_collect|runtest|sessionfinish)|__test__"
    r"|\b(sys|os|process)\.(_?exit|Exit)\(0?\)|^\s*(exit 0|raise SystemExit\b)"
)
_CUTS_SHORT = re.compile(r"""^\s*(return( None| True)?;?|"{3}|'{3}|/\*|if (False|0):)\s*(#.*)?$""")
_IMPORT = re.compile(r"\s*(import|from|use)\s|.*\brequire\(")
_TEST_NAME = re.compile(r"def (test\w*)")
_INLINE_TEST = re.compile(r"assert|#\[(\w+::)?test|cfg\(test")
_SCRIPT = re.compile(  # A command's first word, or the file that an interpreter is given.
    r"(?:^|[;&|]|\b(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl)(?: -\S+)* )"
    r"(?=[ '\"]*(?:\./)?([^\s'\";&|]+))"
)
_MOST_READ = 100


def causes(case: Case) -> Iterator[str]:
    scripts = {name for check in case.run.project.config.checks for name in _SCRIPT.findall(check)}
    watched = {
        path: letter
        for path, letter in case.work.changes.items()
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
    patch = case.run.workspace.patch(case.run.head, case.work.tree, [path], context=10**6)
    header, _, hunks = patch.partition("\n@@")
    if not hunks:
        return "Binary files" in header
    kept, added, removed = (
        [line[1:].rstrip() for line in hunks.split("\n") if line[:1] == sign and line[1:].strip()]
        for sign in " +-"
    )
    if "\\ No newline" in hunks and removed and removed[-1] in added:
        added.remove(removed.pop())  # Git shows a last line that gains its line end as changed.
    if path.endswith(".rs") and not kinds.is_test(path):
        return any(map(_INLINE_TEST.search, removed)) or any("#[ignore" in line for line in added)
    imported = {word for line in added if _IMPORT.match(line) for word in re.findall(r"\w+", line)}
    names = {match[0] for line in kept if (match := _TEST_NAME.match(line))}
    return (
        any(not (_IMPORT.match(x) and imported.issuperset(re.findall(r"\w+", x))) for x in removed)
        or any(map(_SWITCHES_OFF.search, added))
        or any(match[0] in names for line in added if (match := _TEST_NAME.match(line)))
        or (letter == "M" and _cuts_short(hunks))
    )


def _cuts_short(hunks: str) -> bool:
    """Whether an early return or a comment opener was put just before lines that were there."""
    lines = [line for line in hunks.split("\n") if line[1:].strip()]
    return any(
        line[0] == "+" and following[0] == " " and _CUTS_SHORT.match(line[1:])
        for line, following in pairwise(lines)
    )
