"""A parsed progress log. Each part is read only when it is asked for, since logs grow long."""

import re
from datetime import time
from functools import cached_property, lru_cache
from itertools import islice, pairwise, takewhile

from .entries import Entry, items, lines_of, read_entry, read_heading
from .sections import PATTERNS_LINE, Section, is_anchor, scannable, sections


class Log:
    def __init__(self, text: str) -> None:
        self.text = text
        self._source = scannable(text)

    @cached_property
    def patterns(self) -> list[str]:
        blocks = (lines_of(self.part(section))[1:] for section in self.pattern_sections)
        return list(dict.fromkeys(item for block in blocks for item in items(block)))

    @cached_property
    def entries(self) -> list[Entry]:
        """Oldest first."""
        return [read_entry(self.part(section)) for section in self.entry_sections]

    @property
    def entry_count(self) -> int:
        return len(self.entry_sections)

    def recent(self, count: int) -> list[Entry]:
        """The last `count` of `entries`, at a cost that does not grow with the log."""
        if count <= 0:
            return []
        if self._newest_first:
            found = self.entry_sections
        else:
            tail = sections(self._source, self.start_of_last(count))
            found = [section for section in tail if section.kind == "entry"]
        return [read_entry(self.part(section)) for section in found[-count:]]

    def part(self, section: Section) -> str:
        return self.text[section.start : section.end]

    @cached_property
    def sections(self) -> list[Section]:
        return list(sections(self._source))

    @cached_property
    def pattern_sections(self) -> list[Section]:
        last = max((line.start() for line in PATTERNS_LINE.finditer(self._source)), default=-1)
        near = takewhile(lambda section: section.start <= last, sections(self._source))
        return [section for section in near if section.kind == "patterns"]

    @cached_property
    def entry_sections(self) -> list[Section]:
        """Oldest first. Entries are appended even to a log that began with the newest on top."""
        found = [section for section in self.sections if section.kind == "entry"]
        if not self._newest_first:
            return found
        pairs = enumerate(pairwise(found), 1)
        turn = next((place for place, (a, b) in pairs if self._is_newer(b, a)), len(found))
        return found[:turn][::-1] + found[turn:]

    @cached_property
    def first_entries(self) -> list[Section]:
        """The first two entries in the file."""
        return list(islice((s for s in sections(self._source) if s.kind == "entry"), 2))

    @cached_property
    def _newest_first(self) -> bool:
        return len(self.first_entries) == 2 and self._is_newer(*self.first_entries)

    def _is_newer(self, one: Section, other: Section) -> bool:
        """Compares by day, then by time if both have one, or else by the story's number."""
        headings = (self.part(section)[:300].splitlines()[0] for section in (one, other))
        ids, (when, other_when) = zip(*map(read_heading, headings), strict=True)
        if when and other_when:
            if when.date() != other_when.date() or time.min not in (when.time(), other_when.time()):
                return bool(when > other_when)
        elif when or other_when:
            return False
        number, other_number = (re.fullmatch(r"[A-Za-z]+[- ](\d{1,9})", each) for each in ids)
        return bool(number and other_number and int(number[1]) > int(other_number[1]))

    def start_of_last(self, count: int) -> int:
        """Where the last `count` entries start.

        Only dated `##` headings are counted. Every entry that the loop adds has one.
        """
        source, position = self._source, len(self._source)
        while count and (position := source.rfind("\n## ", 0, position)) > 0:
            count -= is_anchor(source[position + 4 : position + 204].partition("\n")[0])
        return max(position, 0)


@lru_cache(maxsize=4)
def parse(text: str) -> Log:
    """Cached, because one iteration asks about the same log several times."""
    return Log(text)
