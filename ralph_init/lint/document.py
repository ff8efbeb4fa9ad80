"""A spec as the rules see it: its prose, headings, code blocks and declared topic.

A few scans that each start at a literal find these several times faster than a Markdown parser's
events can be walked in Python.
"""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

_OPENER = re.compile(r"\n[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`\n]*\n)|~{3,})([^\n]*)")
_FRONT_MATTER = re.compile(r"\n---[ \t]*\n(?=[\w#-][^\n]*:)(?:[^\n]*\n){1,100}?---[ \t]*(?=\n)")
_HEADING = re.compile(r"\n {0,3}(#{1,6})[ \t]+([^\n]*)")
_UNDERLINE = re.compile(r"\n(?:={2,}|-{2,})[ \t]*(?=\n)")
_NUMBERING = re.compile(r"[\W_]*(?:\d+(?:\.\d+)*[.):]?\s+)?")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_TOPIC = r"topic(?: of concern| sentence| statement)?(?: \([^()\n]{1,40}\))?"
_EMPHASIS = r"(?:[*_`]|</?(?:b|strong|i|em)>){0,4}"
_TOPIC_LINE = re.compile(
    r"(?i)[ \t>]*(?P<bullet>(?:[-*+•|]|\d+[.)])[ \t]+)?(?:#+[ \t]+(?:\d+\.? )?)?(?:[^\w -~]{1,3} )?"
    rf"{_EMPHASIS}{_TOPIC}(?:{_EMPHASIS}[ \t]*(?:[:：|]|[—–-] )"
    rf"(?:{_EMPHASIS}(?=\s)|\*+)?(?:[ \t]*\|)?|\*\*(?= +(?-i:[A-Z])))\s*"
)
_TOPIC_HEADING = re.compile(f"(?:the )?{_TOPIC}")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+")
_LABEL = re.compile(r"[*_]*\w[\w ]{0,24}[*_]*:")
_PLAIN_LINE = re.compile(r"\n[^\W\d_](?:[^\n ]* ){4}")
_NEW_BLOCK = re.compile(rf"[#|]|[-=*_]{{3}}|{_BULLET.pattern}|{_LABEL.pattern}")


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


class Topic(NamedTuple):
    start: int
    sentence: str
    span: tuple[int, int]  # With its label or heading.


class Document:
    """Offsets count from a line feed put before the text, so that every line follows one."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = f"\n{text}\n"
        self.code_blocks: list[CodeBlock] = []
        # Of the same length as the text, with spaces for code blocks, comments and front matter.
        self.prose = self._without_code_or_comments()
        front_matter = _FRONT_MATTER.match(self.prose)
        labelled = self.prose
        self.body_start = front_matter.end() if front_matter else 0
        if front_matter:
            self.prose = "\n".ljust(self.body_start) + self.prose[self.body_start :]
        self.lower = _lower(self.prose)
        self.cues: set[bytes] | None = None  # Kept here by `phrases.said`.
        self.headings = _headings(self.prose)
        first = self.headings[0] if self.headings else None
        self.title = first if first and first.level == 1 else None
        self.topic = self._declared_topic(
            labelled, _lower(labelled) if front_matter else self.lower
        )

    @property
    def top(self) -> int:
        """Where a finding about the whole spec goes."""
        return self.title.start if self.title else 1

    @property
    def name(self) -> str:
        """The file's name without its suffix, or the folder's for `NAME/spec.md`."""
        folder, _, file = self.path.rpartition("/")
        stem = file.rpartition(".")[0]
        return folder.rpartition("/")[2] if stem.lower() == "spec" and folder else stem

    def line_at(self, offset: int) -> tuple[int, str]:
        """The line of prose that holds the offset, and where it starts."""
        start = self.prose.rfind("\n", 0, offset) + 1
        return start, self.prose[start : self.prose.find("\n", offset)]

    def lines_with(self, needle: str) -> list[tuple[int, str]]:
        """The lines of prose that hold the lower-case needle in any case."""
        lines = []
        at = self.lower.find(needle)
        while at >= 0:
            start, line = self.line_at(at)
            lines.append((start, line))
            at = self.lower.find(needle, start + len(line))
        return lines

    def sections_at(self, offset: int) -> list[Heading]:
        """The headings that the offset stands under, innermost first, without the title."""
        index = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        above: list[Heading] = []
        for heading in reversed(self.headings[max(index - 200, 0) : index]):
            if heading is not self.title and (not above or heading.level < above[-1].level):
                above.append(heading)
                if heading.level <= 2:
                    break
        return above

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
        fence = _OPENER.search(text) if "```" in text or "~~~" in text else None
        comment = text.find("<!--")
        parts, done = [], 0
        while fence or comment >= 0:
            if fence and not 0 <= comment < fence.start():
                start, end = fence.start() + 1, self._read_code_block(fence)
            elif text[max(done, comment - 500) : comment].rpartition("\n")[2].count("`") % 2:
                comment = text.find("<!--", comment + 1)  # That one is in a code span.
                continue
            elif (close := text.find("-->", comment)) >= 0:
                start, end = comment, close + 3
            else:
                comment = -1
                continue
            parts += [text[done:start], " " * (end - start)]
            done = end
            if fence and fence.start() < end:
                fence = _OPENER.search(text, end)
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

    def _declared_topic(self, text: str, lower: str) -> Topic | None:
        at = lower.find("topic")
        while at >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
            if label := _TOPIC_LINE.match(text, start, end):
                topic = _paragraph(text, start, label.end(), wrapped_only=True)
                # Further down, "Topic: orders" is more likely to name a message queue.
                early = len(self.headings) < 3 or start < self.headings[2].start
                if topic and (early or (not label["bullet"] and topic.sentence.count(" ") > 1)):
                    return topic
            elif _TOPIC_HEADING.fullmatch(_plain_name(text[start:end].strip())):
                below = _UNDERLINE.match(text, end)
                emphasised = below or text[start:end].lstrip().startswith(("#", "**", "__"))
                if emphasised and (topic := _paragraph(text, start, below.end() if below else end)):
                    return topic
            at = lower.find("topic", end)
        return None


def opening_sentence(document: Document) -> str:
    """Of the first paragraph that is neither a heading, a list nor a labelled line."""
    for line in _PLAIN_LINE.finditer(document.prose, 0, 3000):
        start = line.start() + 1
        if not _LABEL.match(document.prose, start):
            paragraph = _paragraph(document.prose, start, start)
            return paragraph.sentence.partition(". ")[0].rstrip(".") if paragraph else ""
    return ""


def _paragraph(text: str, origin: int, start: int, *, wrapped_only: bool = False) -> Topic | None:
    """The words from `start` on. With `wrapped_only`, a line that starts afresh ends them."""
    window = text[start : start + 4000]
    body = window.lstrip()
    skipped = window[: len(window) - len(body)]
    first, *others = body.partition("\n\n")[0].split("\n")
    start += len(skipped)
    end, words = start + len(first), first.strip().lstrip("> ")
    if words.startswith(("#", "---")) or (wrapped_only and "\n" in skipped and _LABEL.match(words)):
        return None
    if bullet := _BULLET.match(words):
        words = words[bullet.end() :]
    for raw in others:
        line = raw.strip().lstrip("> ")
        if another := (bullet and _BULLET.match(line)) or _TOPIC_LINE.match(line):
            words = f"{words.rstrip('.')}. {line[another.end() :]}"
        elif not line or _NEW_BLOCK.match(line) or (wrapped_only and _starts_afresh(words, line)):
            break
        else:
            words += " " + line
        end += len(raw) + 1
    sentence = _undecorated(words)
    return Topic(start, sentence, (origin, end)) if sentence else None


def _starts_afresh(before: str, line: str) -> bool:
    """Editors wrap only long lines, so a capital after a short one starts something else."""
    unfinished = len(before) >= 60 or len(before.rpartition(" ")[2]) <= 3
    return before.rstrip("*_").endswith((".", "!", "?")) or (line[0].isupper() and not unfinished)


def _undecorated(words: str) -> str:
    if "](" in words:
        words = _LINK.sub(r"\1", words)
    words = " ".join(words.replace("**", "").split()).strip("*_| ")
    inside = words.rstrip(".")[1:-1]
    if words[:1] + words.rstrip(".")[-1:] in ('""', "''", "“”") and words[0] not in inside:
        return inside
    return words


def _lower(text: str) -> str:
    return text.replace("İ", "I").lower()  # The one letter that grows longer in lower case.


def _headings(prose: str) -> list[Heading]:
    headings = [
        Heading(match.start() + 1, match.end(), len(match[1]), *_labels(match[2]))
        for match in _HEADING.finditer(prose)
    ]
    if "\n--" in prose or "\n==" in prose:
        for match in _UNDERLINE.finditer(prose):
            start = prose.rfind("\n", 0, match.start()) + 1
            line = prose[start : match.start()]
            if (
                line[:1].isalpha()
                and not prose[prose.rfind("\n", 0, start - 1) + 1 : start].strip()
            ):
                level = 1 if "=" in match[0] else 2
                headings.append(Heading(start, match.end(), level, *_labels(line)))
        headings.sort()
    return headings


@lru_cache(maxsize=4096)
def _labels(text: str) -> tuple[str, str]:
    text = text.strip()
    if text.endswith("#") and text.rstrip("#").endswith(" "):
        text = text.rstrip("#").rstrip()
    return text, _plain_name(text)


def _plain_name(text: str) -> str:
    if not text[:1].isalpha():
        text = _NUMBERING.sub("", text, count=1)
    return text.rstrip("*_:# \t").lower()
