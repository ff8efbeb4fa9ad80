"""Comments that switch rules off, such as `<!-- lint: ignore S004 -->`."""

import re
from collections import defaultdict

from ralph_init.lint.document import Document
from ralph_init.lint.rules import RULES, named

_DIRECTIVE = re.compile(
    r"(?i)<!--\s{0,9}(?:ralph-(?:init[ -]?)?)?lint:?\s*(ignore-file|ignore|select)\b:?"
    r"([^<>\n(]{0,200}?)(?:\([^<>\n]{0,300}?)?-->"
)


class Silenced:
    def __init__(self, document: Document) -> None:
        self.everywhere: set[str] = set()
        self.by_line: dict[int, set[str]] = defaultdict(set)
        text, line, passed = document.text, 0, 0
        for found in _DIRECTIVE.finditer(text):
            line += text.count("\n", passed, found.start())
            passed = found.start()
            if document.prose[passed] != " " or document.has_code(passed, passed + 1):
                continue
            given = named([found[2]], f"{document.path}:{line}")
            codes = given or set(RULES)
            if found[1].lower() == "select":
                self.everywhere |= set(RULES) - codes
            elif found[1].lower() == "ignore-file":
                self.everywhere |= codes
            else:
                self.by_line[line + _lines_to_target(text, found)] |= codes
                # A finding about the whole file has no line of its own to be ignored on.
                self.everywhere |= {code for code in given if RULES[code].whole_file}

    def covers(self, code: str, line: int) -> bool:
        return code in self.everywhere or code in self.by_line.get(line, ())


def _lines_to_target(text: str, comment: re.Match[str]) -> int:
    """A comment beside text is for that line, and one that stands alone for the next text."""
    if text[max(comment.start() - 200, 0) : comment.start()].rpartition("\n")[2].strip():
        return 0
    after = text[comment.end() : comment.end() + 200]
    return after.count("\n", 0, len(after) - len(after.lstrip()))
