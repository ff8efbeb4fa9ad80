"""A spec's prose, headings and code blocks. The loop and the linter both read specs through it.

A few scans that each start at a literal find these several times faster than a Markdown parser's
events can be walked in Python.
"""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from typing import NamedTuple

_OPENER = re.compile(r"\n[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`\n]*\n)|~{3,})([^\n]*)")
_FRONT_MATTER = re.compile(r"\n---[ \t]*\n(?=[\w#-][^\n]*:)(?:[^\n]*\n){1,100}?---[ \t]*(?=\n)")
_HEADING = re.compile(r"\n {0,3}(#{1,6})[ \t]+([^\n]*)")
UNDERLINE = re.compile(r"\n(?:={2,}|-{2,})[ \t]*(?=\n)")
_NUMBERING = re.compile(r"[\W_]*(?:\d+(?:\.\d+)*[.):]?\s+)?")
_HeadingLine = tuple[int, int, int, str]  # Its start, end, level and raw text.


class Heading(NamedTuple):
    start: int  # Of its line.
    end: int
    level: int
    text: str
    name: str  # In lower case, without numbering or decoration.


class CodeBlock(NamedTuple):
    start: int
    end: int
    language: str
    code: str


class Markdown:
    """Offsets count from a line feed put before the text, so that every line follows one."""

    def __init__(self, text: str) -> None:
        self.text = f"\n{text}\n"
        self.code_blocks: list[CodeBlock] = []
        # `prose` is as long as the text, with spaces for code blocks, comments and front matter.
        self.prose = self.with_front_matter = self._without_code_or_comments()
        front_matter = _FRONT_MATTER.match(self.prose)
        self.body_start = front_matter.end() if front_matter else 0
        if front_matter:
            self.prose = "\n".ljust(self.body_start) + self.prose[self.body_start :]
        marked = _HEADING.search(self.prose)
        first = _heading_lines(self.prose[: marked.end()] if marked else self.prose)
        self.title = _heading(first[0]) if first and first[0][2] == 1 else None

    @cached_property
    def lower(self) -> str:
        return lowered(self.prose)

    @cached_property
    def heading_lines(self) -> list[_HeadingLine]:
        """The headings as raw tuples, which are quicker to get than `headings`."""
        return _heading_lines(self.prose)

    @cached_property
    def headings(self) -> list[Heading]:
        found = list(map(_heading, self.heading_lines))
        return [self.title, *found[1:]] if self.title else found

    def has_code(self, start: int, end: int) -> bool:
        """Whether a code block overlaps the span."""
        index = bisect_right(self.code_blocks, start, key=lambda block: block.end)
        return index < len(self.code_blocks) and self.code_blocks[index].start < end

    def section_end(self, index: int) -> int:
        level = self.headings[index].level
        for later in range(index + 1, len(self.headings)):
            if self.headings[later].level <= level:
                return self.headings[later].start
        return len(self.text)

    def _without_code_or_comments(self) -> str:
        text = self.text
        fence = _next_fence(text, 0, has_tildes := "~" in text and "~~~" in text)
        comment = text.find("<!--") if "<" in text else -1
        parts, done = [], 0
        while fence or comment >= 0:
            if fence and not 0 <= comment < fence.start():
                start, end = fence.start() + 1, self._read_code_block(fence)
            elif text[max(done, comment - 500) : comment].rpartition("\n")[2].count("`") % 2:
                comment = text.find("<!--", comment + 1)  # This `<!--` is in a code span.
                continue
            elif (close := text.find("-->", comment)) >= 0:
                start, end = comment, close + 3
            else:
                comment = -1
                continue
            parts += [text[done:start], " " * (end - start)]
            done = end
            if fence and fence.start() < end:
                fence = _next_fence(text, end, has_tildes)
            if 0 <= comment < end:
                comment = text.find("<!--", end)
        return "".join(parts) + text[done:] if parts else text

    def _read_code_block(self, fence: re.Match[str]) -> int:
        """Returns where the block ends."""
        text, marker, end = self.text, fence[1], fence.end()
        while (close := text.find(marker, end)) >= 0:
            start, end = text.rfind("\n", 0, close), text.find("\n", close)
            if not text[start:end].lstrip("\n \t>").rstrip().strip(marker[0]):
                break
        else:
            start = end = len(text) - 1
        language = fence[2].strip().partition(" ")[0].lower()
        code = text[fence.end() : start]
        self.code_blocks.append(CodeBlock(fence.start() + 1, end, language, code))
        return end


def _next_fence(text: str, start: int, has_tildes: bool) -> re.Match[str] | None:
    """Skips to the first line that could open a code block, since trying every line is slow."""
    at = start if has_tildes else text.find("```", start)
    return _OPENER.search(text, max(text.rfind("\n", start, at), start)) if at >= 0 else None


def lowered(text: str) -> str:
    """Keeps every offset: İ is the one letter that would grow longer in lower case."""
    return text.replace("İ", "I").lower()


def _heading_lines(prose: str) -> list[_HeadingLine]:
    found = [(m.start() + 1, m.end(), len(m[1]), m[2]) for m in _HEADING.finditer(prose)]
    for match in UNDERLINE.finditer(prose):
        above = prose.rfind("\n", 0, match.start()) + 1
        line = prose[above : match.start()]
        if line[:1].isalpha() and not prose[prose.rfind("\n", 0, above - 1) + 1 : above].strip():
            found.append((above, match.end(), 1 if "=" in match[0] else 2, line))
    return sorted(found)


def _heading(line: _HeadingLine) -> Heading:
    return Heading(*line[:3], *_labels(line[3]))


@lru_cache(maxsize=4096)
def _labels(text: str) -> tuple[str, str]:
    text = text.strip()
    if text.endswith("#") and text.rstrip("#").endswith(" "):
        text = text.rstrip("#").rstrip()
    return text, plain_name(text)


def plain_name(text: str) -> str:
    if not text[:1].isalpha():
        text = _NUMBERING.sub("", text, count=1)
    return text.rstrip("*_:# \t").lower()
