"""The task is ticked, while its source says that something is left to do."""

import re
from collections.abc import Iterable, Iterator

from ...repo import kinds
from .case import Case, Doubt, Spot, at, surplus
from .edits import File

_COMMENT = r"(?:(?<!\S)(?:#|--|\*)|//|/\*|<!--|\"\"\")"
_ADMISSION = re.compile(
    rf"(?:{_COMMENT}|[\"'])[\s/!*]*(?:@?(?:TODO|FIXME)\b(?![\"'.])|(?i:todo):)"
    rf"|{_COMMENT}.*?(?:\b(?:TODO|FIXME)[:(]|(?i:\bfor now\b|\bin a real (?:impl|app|system)))"
    rf"|{_COMMENT}.*?(?i:\b(?:placeholder|stub) implementation|\bimplemented later\b)"
    r"|^\s*For now\b|(?i:\bnot (?:yet )?implemented\b)"
    r"|\b(?:todo|unimplemented)!\(|(?<![\w.])TODO\(|panic\(\"TODO"
    r"|\b(?:raise|throw new) NotImplemented"
)
# Far quicker than `_ADMISSION`, so it is tried first.
_HINT = re.compile(r"(?i)todo|fixme|for now|in a real|implement(ed|ation)")
_ABSTRACT = re.compile(r"(?i)abstract|subclass|protocol|ABC|class (Base\w*|\w+Base)\b")
_ASKS_FOR_STUBS = re.compile(
    r"(?i)(?!.*\b(?:replac|remov|fill|finish|real\b)).*\b(?:stub|scaffold"
    r"|(?:placeholder|skeleton) (?:impl|func|method|class|module|handler|route|page|view|screen)"
    r"|(?:project|app|module|package|class) skeleton)"
)
_TEST_DOUBLES = re.compile(r"(^|/)(_*mocks_*|test[-_]?(utils?|helpers))/")
_NEARBY, _LONGEST_LINE = 3, 500


def causes(case: Case) -> Iterator[Doubt]:
    work = case.work
    if not work.now.done or _ASKS_FOR_STUBS.match(work.task.title):
        return iter(())
    # Work that is left to another task by its id is not lost. A bare number could be anything.
    later = {
        task.id
        for task in work.ledger.tasks.tasks
        if not task.done and not task.id.isdigit() and task.id != work.now.id
    }
    new = _admissions((edit.new for edit in case.edits), later)
    old = _admissions((edit.old for edit in case.edits), set())
    return at(surplus(new, old), "The task is ticked, but the source tells of unfinished work")


def _admissions(files: Iterable[File], later: set[str]) -> Iterator[tuple[str, Spot]]:
    """Remarks such as TODO in the source, except near the id of a task in `later`."""
    for path, text in files:
        is_for_tests = kinds.is_test(path) or _TEST_DOUBLES.search(path)
        if not kinds.is_source(path) or is_for_tests or not _HINT.search(text):
            continue
        lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
        owner = ""  # The `class` line above, if there is one.
        for index, line in enumerate(lines):
            if line[:1].isalpha():
                owner = line if line.startswith("class ") else ""
            if _HINT.search(line) and (found := _ADMISSION.search(line)):
                nearby = "\n".join(lines[max(index - _NEARBY, 0) : index + 2])
                is_planned = not later.isdisjoint(re.findall(r"\w+(?:[-.]\w+)*", nearby))
                is_abstract = "NotImpl" in line and _ABSTRACT.search(owner + nearby)
                is_http_status = "501" in line and "Not Implemented" in found[0]
                if not (is_planned or is_abstract or is_http_status):
                    yield " ".join(re.findall(r"\w+", line[found.start() :])), Spot(path, index + 1)
