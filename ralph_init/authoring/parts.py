"""A spec as a tree of sections and items, in which each line has exactly one place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ralph_init.lint.document import Document
from ralph_init.lint.keywords import keywords

_ITEM = re.compile(r"(?:[-*+•]|\d+[.)])\s")
_LINK_DEFINITION = re.compile(r"\[[^\]]+\]:\s")
_ONE_REQUIREMENT = re.compile(r"(?i)(?:requirement|user story)\b")
_NUMBER = re.compile(r"^\d[\d.]*[.)]? +")
_IN_ANY_SPEC = re.compile(
    r"\b(?:overview|introduction|purpose|summary|background|goals?|scope|glossary|requirements?"
    r"|examples?|criteria|scenarios?|assumptions|notes|questions)\b"
)


@dataclass
class Part:
    """A section or an item of the spec. A "place" is the index of one of the new topics."""

    line: int
    label: str
    lines: list[str] = field(default_factory=list)  # A section's heading, or an item's text.
    children: list["Part"] = field(default_factory=list)
    places: frozenset[int] = frozenset()  # The topics that a part without children goes to.

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def text(self) -> str:
        return "\n".join(line for part in self.walk() for line in part.lines)

    def destinations(self) -> set[frozenset[int]]:
        return {part.places for part in self.walk() if not part.children}

    def send(self, places: frozenset[int]) -> None:
        for part in self.walk():
            part.places = places

    def add_to(self, lines: list[str], place: int) -> None:
        """Adds what goes to the topic. A heading goes wherever anything under it does."""
        if any(place in places for places in self.destinations()):
            lines += self.lines if _ITEM.match(self.lines[0]) else gap(lines) + self.lines
            for child in self.children:
                child.add_to(lines, place)


def gap(lines: list[str]) -> list[str]:
    """A blank line, where the lines do not end in one."""
    return [""] if lines and lines[-1].strip() else []


@dataclass
class Outline:
    front_matter: list[str]
    replaced: list[str]  # The title and the declared topic.
    parts: list[Part]


def outline(spec: Document) -> Outline:
    result = Outline([], [], [])
    headings = {heading.start: heading for heading in spec.headings}
    replaced = [range(*spec.topic.span)] if spec.topic else []
    replaced += [range(spec.title.start, spec.title.end)] if spec.title else []
    sections: list[tuple[int, Part]] = []
    last: Part | None = None
    start, heading_end, after_blank = 1, 0, True
    for number, line in enumerate(spec.text[1:-1].removesuffix("\n").split("\n"), 1):
        # This is blank for code and comments, so they stay with whatever introduces them.
        visible = spec.prose[start : start + len(line)].rstrip()
        siblings = sections[-1][1].children if sections else result.parts
        continues = siblings and not _starts_item(visible, after_blank)
        if any(start in span for span in replaced):
            result.replaced.append(line)
        elif start < spec.body_start:
            result.front_matter.append(line)
        elif heading := headings.get(start):
            while sections and sections[-1][0] >= heading.level:
                sections.pop()
            last, heading_end = Part(number, heading.text, [line]), heading.end
            (sections[-1][1].children if sections else result.parts).append(last)
            sections.append((heading.level, last))
        elif last and (start < heading_end or not line.strip() or continues):
            last.lines.append(line)
        elif line.strip():
            last = Part(number, line.strip(), [line])
            siblings.append(last)
        start, after_blank = start + len(line) + 1, not line.strip()
    return result


def section_names(spec: Document) -> list[str]:
    """The main sections that have a subject of their own."""
    own = (each for each in spec.headings if each.level == 2 and not _IN_ANY_SPEC.search(each.name))
    return [_NUMBER.sub("", heading.text) for heading in own]


def _starts_item(line: str, after_blank: bool) -> bool:
    return bool(_ITEM.match(line)) or (after_blank and bool(line[:1].strip()))


class Matcher:
    """Tells which topics a text is about, by the words that only one of them has."""

    def __init__(self, topics: Sequence[str]) -> None:
        words = [_roots(topic) for topic in topics]
        self.own = [mine.difference(*(o for o in words if o is not mine)) for mine in words]
        self.everywhere = frozenset(range(len(topics)))

    def places(self, text: str) -> frozenset[int]:
        roots = _roots(text)
        scores = [len(own & roots) for own in self.own]
        return frozenset(at for at, score in enumerate(scores) if score == max(scores) > 0)

    def suggest(self, part: Part) -> None:
        """Sends the part to the topics that it is about, or to all of them if it gives no clue."""
        if (places := self.places(part.label)) and len(places) == 1 and part.children:
            part.send(places)
        elif part.children and _ONE_REQUIREMENT.match(part.label):
            part.send(self.places(part.text()) or self.everywhere)
        elif part.children and part.label != "Purpose":  # OpenSpec wants one in every spec.
            for child in part.children:
                self.suggest(child)
        elif part.children or _LINK_DEFINITION.match(part.label):
            part.send(self.everywhere)
        else:
            part.send(self.places(part.text()) or self.everywhere)


def _roots(text: str) -> set[str]:
    return {word[:5] for word in keywords(text)}
