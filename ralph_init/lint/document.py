"""A spec as the rules see it: its Markdown, its path and its declared topic."""

import re
from bisect import bisect_right
from typing import NamedTuple

from ralph_init.lint.cues import cues, cues_in, letters_of
from ralph_init.runner.formats import specs
from ralph_init.runner.formats.markdown import (
    UNDERLINE,
    Markdown,
    lowered,
    plain_name,
)

BYTES_PER_TOKEN = 4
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
_NEW_BLOCK = re.compile(rf"[#|]|[-=*_]{{3}}|{_BULLET.pattern}|{_LABEL.pattern}")
_TOPIC_CUE = cues("topic")


def is_change(path: str) -> bool:
    """Whether this spec is in an OpenSpec change. It then shares another spec's name and topic."""
    return path.startswith("openspec/changes/")


class Topic(NamedTuple):
    start: int
    sentence: str
    span: tuple[int, int]  # The sentence together with its label or heading.


class Document(Markdown):
    def __init__(self, path: str, text: str) -> None:
        super().__init__(text)
        self.path = path
        self.letters = letters_of(self.prose)
        self.cues = cues_in(self.letters)
        self.topic: Topic | None = None
        if self.body_start or not self.cues.isdisjoint(_TOPIC_CUE):
            self.topic = self._declared_topic(self.with_front_matter)

    @property
    def top(self) -> int:
        """Where a finding about the whole spec goes."""
        return self.title.start if self.title else 1

    @property
    def tokens(self) -> int:
        text = self.text
        return (len(text) if text.isascii() else len(text.encode())) // BYTES_PER_TOKEN

    @property
    def name(self) -> str:
        """The file's name without its suffix, or the folder's for a path such as `NAME/spec.md`."""
        return specs.name(self.path).rpartition("/")[2]

    @property
    def own_title(self) -> str:
        """The title in lower case. Empty for Kiro, which gives every spec the same one."""
        is_kiro = self.path.endswith(("/requirements.md", "/bugfix.md"))
        return self.title.name if self.title and not is_kiro else ""

    def sections_at(self, offset: int) -> str:
        """The names of the headings above the offset, one to a line, without the title."""
        index = bisect_right(self.heading_lines, (offset + 1,))
        names, inner = [], 7
        for start, _, level, text in reversed(self.heading_lines[max(index - 200, 0) : index]):
            if level < inner and not (self.title and start == self.title.start):
                names.append(plain_name(text.strip()))
                if (inner := level) <= 2:
                    break
        return "\n".join(names)

    def _declared_topic(self, text: str) -> Topic | None:
        lower = lowered(text)
        at = lower.find("topic")
        while at >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
            if label := _TOPIC_LINE.match(text, start, end):
                topic = _paragraph(text, start, label.end(), wrapped_only=True)
                # Further down, "Topic: orders" is more likely to name a message queue.
                is_sentence = topic and not label["bullet"] and topic.sentence.count(" ") > 1
                if topic and (is_sentence or all(start < h.start for h in self.headings[2:3])):
                    return topic
            elif _TOPIC_HEADING.fullmatch(plain_name(text[start:end].strip())):
                below = UNDERLINE.match(text, end)
                emphasised = below or text[start:end].lstrip().startswith(("#", "**", "__"))
                if emphasised and (topic := _paragraph(text, start, below.end() if below else end)):
                    return topic
            at = lower.find("topic", end)
        return None


def _paragraph(text: str, origin: int, start: int, *, wrapped_only: bool = False) -> Topic | None:
    """The topic whose label is at `origin` and whose words are at `start`.

    With `wrapped_only`, a further line counts only if it looks like the same sentence, wrapped.
    """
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
    """Whether `line` starts a new sentence. Editors wrap only long lines."""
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
