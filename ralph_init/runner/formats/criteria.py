"""A spec's acceptance criteria: bullets, boxes, numbered items, table rows and scenarios.

Each is one line of text without its marker or box, so ticking or renumbering it changes nothing.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ..text import printable
from .markdown import CodeBlock, Heading, Markdown

# The headings and labels under which criteria stand.
_NAMES = re.compile(
    r"\bacceptance\b|\b(?:success|completion|done|exit|validation|test|pass) (?:criteri|conditions)"
    r"|definition of done|\bdone (?:when|means|looks|condition)|\bscenarios?\b"
    r"|^(?:dod|acs?|criteria)\b"
    r"|^(?:manual )?(?:verification|verify|how to verify)(?: steps| plan| checklist| criteria)?$"
    r"|\btest cases\b|^expected (?:results?|outcomes?)$|(?:completion|validation) checklist"
    r"|^(?:verification|validation) (?:&|and) |(?:&|and) verification$"
    r"|^(?:expected|unchanged) behaviou?r \((?:correct|regression)"
)
# Spec Kit and OpenSpec put prose under these. Their criteria have labels or headings of their own.
_NAMES_PROSE = re.compile(r"user scenarios (?:&|and) testing|user story\b|requirement:")
# A heading or label that is itself one criterion.
_NAMES_ONE = re.compile(r"scenario\b|(?:ac|criterion|test case)[ #-]?\d")
# Sections that hold no criteria, whatever their text looks like.
_NAMES_OTHERS = re.compile(
    r"(?:out of|not in) scope|non.?goals?|notes?$|open questions?|removed\b|review (?:&|and) accept"
    r"|current behaviou?r \(defect"
)
_LABEL_CUES = ("acceptance", "criteria", "done", "scenario", "verif")
# Every name above holds one of these, so a text without them need not be taken apart.
_CUES = (
    *(*_LABEL_CUES, "criteri", "conditions", "test case", "expected", "validation", "checklist"),
    *("then", "gherkin", "feature", "dod"),
)
_AC = re.compile(r"ac(?<![^\W_]ac)s?(?![a-z])")
_LABEL = re.compile(r"[\s>*_+-]*([\w ]{2,40})(?:[*_]*:[*_]*|[*_]{2}:?)")
_ITEM = re.compile(
    r"(?:[-+*•◦▪‣–—✓✔✅☐☑]|\d{1,4}[.)]|\(\d{1,4}\))(?:\s+|$)|-?(?=\[[ xX]\] )"
    r"|\d{1,3}\.\d{1,3}\.? (?=[A-Z]{2})|(?=[*_]{0,2}AC[ -]?\d[\d.]{0,8}[*_]{0,2}:)"
)
_GROUP = re.compile(r"([*_]{1,3})[^*_:]{1,60}\1")  # A line such as **Errors**.
_STRUCK = re.compile(r"~~[^~]+~~")
_CODE = "\0"  # Starts a line that holds a whole code block.
_BOX = re.compile(r"\[[ xX✓✔~/-]?\](?:\s+|$)")
_RULE = re.compile(r"[-=*_ |:]{3,}$")
_STEP = re.compile(r"(?i)[*_]*(given|when|then|and|but)\b")
_GIVEN_THEN = re.compile(r"(?:(?i:given)|WHEN\b)\b.*\b(?i:then)\b|(?i:when)\b.*\bTHEN\b")
_GHERKIN = ("gherkin", "feature")
_SCENARIO = re.compile(r"(?im)^[ \t]*(?:scenario(?: outline| template)?|example):")


class _Block(NamedTuple):
    kind: str  # "item", "row" or "paragraph"
    lines: list[str]  # Without the margin of the first.


class _Found(NamedTuple):
    text: str
    context: str = ""  # The heading and the paragraph that the criterion stands under.


def read(text: str) -> list[str]:
    """The same words under two headings are two criteria, and each gets its heading."""
    lower = text.lower()
    if not (any(cue in lower for cue in _CUES) or _AC.search(lower)):
        return []
    found = list(_each(Markdown(text)))
    meanings = Counter(one.text for one in set(found))
    return [
        f"{one.context}: {one.text}" if meanings[one.text] > 1 and one.context else one.text
        for one in found
    ]


def has_any(spec: Markdown) -> bool:
    """Looks under headings that name criteria first, which is quicker and mostly enough."""
    return any(_each(spec, unnamed=False)) or any(_each(spec))


def _each(spec: Markdown, *, unnamed: bool = True) -> Iterator[_Found]:
    """The criteria in order. Without `unnamed`, only those under a heading that names criteria."""
    starts = [heading.start for heading in spec.headings]
    section_end = skipped_to = 0
    above = ""  # The last heading that does not name criteria.
    for index, (start, end) in enumerate(pairwise([0, *starts, len(spec.text)]), -1):
        heading = spec.headings[index] if index >= 0 else None
        name = heading.name if heading and heading is not spec.title else ""
        if start < skipped_to:
            continue
        if _NAMES_OTHERS.match(name):
            skipped_to = spec.section_end(index)
            continue
        is_named = _names_criteria(name)
        above = heading.text if heading and not is_named else above
        if heading and _NAMES_ONE.match(name):
            skipped_to = spec.section_end(index)
            body = _flat(_lines(spec, heading.end, skipped_to, gherkin=True))
            if body:
                found = [_Found(f"{heading.text}: {body}")]
            else:  # "Scenario: An empty cart" says something, but "Scenario 1" does not.
                found = [_Found(heading.text)] if ":" in name else []
        else:
            if is_named and start >= section_end:
                section_end = spec.section_end(index)
            body_start = heading.end if heading else 0
            if start < section_end:
                found = _in_section(spec, body_start, end, None if is_named else heading)
            else:
                found = _elsewhere(spec, body_start, end) if unnamed else []
        for text, context in found:
            if (shown := printable(text).strip()) and not _STRUCK.match(shown):
                yield _Found(shown, printable(f"{above} {context}".strip(" :")))


def headings(spec: Markdown) -> Iterator[Heading]:
    return (one for one in spec.headings if one is not spec.title and _names_criteria(one.name))


@lru_cache(maxsize=4096)
def _names_criteria(name: str) -> bool:
    is_named = bool(_NAMES.search(name) or _NAMES_ONE.match(name))
    return is_named and not (_NAMES_OTHERS.match(name) or _NAMES_PROSE.match(name))


def _in_section(spec: Markdown, start: int, end: int, group: Heading | None) -> list[_Found]:
    """The criteria under a heading that names criteria, or under its subheading `group`."""
    lines, scenarios = _lines(spec, start, end), _gherkin(spec, start, end)
    blocks = _joining_steps(_blocks(lines))
    if any(block.kind != "paragraph" or _is_scenario(text) for block, text in blocks):
        return [*_listed(blocks), *scenarios]
    if scenarios:
        return scenarios
    if group or spec.has_code(start, end):  # The text is one criterion, with its heading or code.
        text = _flat(lines)
        return [_Found(f"{group.text}: {text}" if group and text else text)]
    return list(_listed(blocks))


def _listed(blocks: list[tuple[_Block, str]]) -> Iterator[_Found]:
    """A paragraph above a list only introduces it, unless it names a scenario."""
    runs = [list(run) for _, run in groupby(blocks, lambda one: one[0].kind == "paragraph")]
    lead = ""
    for place, run in enumerate(runs):
        texts = [text for _, text in run]
        if run[0][0].kind == "paragraph":
            has_list = place + 1 < len(runs) and not _is_scenario(texts[-1])
            lead = texts.pop() if has_list else ""
            texts = [text for text in texts if not _NAMES_OTHERS.match(_label_of(text))]
            yield from (_Found(text) for text in texts if not _GROUP.fullmatch(text))
        elif _NAMES_ONE.match(_label_of(lead)):
            yield _Found(" ".join([lead, *texts]))
        elif not _NAMES_OTHERS.match(_label_of(lead)):
            yield from (_Found(text, lead) for text in texts)


def _label_of(text: str) -> str:
    return text[:80].partition(":")[0].strip("*_ ").lower()


def _elsewhere(spec: Markdown, start: int, end: int) -> list[_Found]:
    """The labelled criteria and the scenarios in a section whose heading names no criteria."""
    lower, found = spec.lower[start:end], []
    has_steps = "then" in lower and ("given" in lower or "THEN" in spec.prose[start:end])
    if has_steps or any(cue in lower for cue in _LABEL_CUES):
        blocks = _blocks(_lines(spec, start, end))
        found = _labelled(blocks) or [t for _, t in _joining_steps(blocks) if _is_scenario(t)]
    return [*map(_Found, found), *_gherkin(spec, start, end)]


def _labelled(blocks: list[_Block]) -> list[str]:
    """What stands after labels such as `**Acceptance:**` and `Scenario: ...`."""
    found = []
    for place, block in enumerate(blocks):
        for number, line in enumerate(block.lines):
            label = _LABEL.match(_ITEM.sub("", line, count=1) if _ITEM.match(line) else line)
            if not (label and _names_criteria(name := label[1].strip().lower())):
                continue
            rest, below = label.string[label.end() :].strip(), block.lines[number + 1 :]
            following = _blocks(below) if block.kind == "item" else _list_from(blocks, place + 1)
            if block.kind == "item" and _NAMES_ONE.match(name):
                return []  # "AC 1: ..." is an item like any other.
            if _NAMES_ONE.match(name):
                listed = [text for _, text in _joining_steps(following)]
                found.append(_flat([f"{label[1].strip()}: {rest}", *below, *listed]))
            elif rest or (below and block.kind == "paragraph"):
                found.append(_flat([rest, *below]))
            else:
                found += [text for _, text in _joining_steps(following)]
            break
    return found


def _list_from(blocks: list[_Block], start: int) -> list[_Block]:
    """The items up to the next paragraph. A list in groups goes on past each group's name."""
    has_groups = start < len(blocks) and _GROUP.fullmatch(blocks[start].lines[0])
    found = []
    for block in (blocks[place] for place in range(start, len(blocks))):
        if block.kind != "paragraph":
            found.append(block)
        elif not (has_groups and _GROUP.fullmatch(block.lines[0])):
            break
    return found


def _blocks(lines: list[str]) -> list[_Block]:
    """The outermost list items, table rows and paragraphs."""
    blocks: list[_Block] = []
    margin, is_open = 0, False
    header: list[str] = []
    for raw in lines:
        line = raw.expandtabs(4).replace("\xa0", " ").rstrip()
        line = line.lstrip()[1:] if line.lstrip().startswith(">") else line
        text = line.lstrip()
        indent, last = len(line) - len(text), blocks[-1].kind if blocks else ""
        if not text:
            is_open, header = False, []
        elif text.startswith(_CODE) and last:
            blocks[-1].lines.append(f"    {text}")
        elif last == "item" and indent > margin + 1:
            blocks[-1].lines.append(text.rjust(len(line) - margin))
            is_open = True
        elif _RULE.match(text):
            if "|" in text and is_open and last == "paragraph":
                header = _cells(blocks[-1].lines.pop())
            is_open = False
        elif header and "|" in text:
            pairs = zip(header, _cells(text), strict=False)
            cells = [
                f"{name}: {cell}".lstrip(": ") for name, cell in pairs if re.search(r"\w", cell)
            ]
            blocks.append(_Block("row", ["; ".join(cells)]))
        elif _ITEM.match(text):
            blocks.append(_Block("item", [text]))
            margin, is_open = indent, True
        elif is_open and not (
            (_LABEL.match(text) and text.startswith(("**", "__"))) or _GROUP.fullmatch(text)
        ):
            blocks[-1].lines.append(text)
        else:
            blocks.append(_Block("paragraph", [text]))
            is_open = True
    return [block for block in blocks if block.lines]


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.removeprefix("|"))]


def _joining_steps(blocks: list[_Block]) -> list[tuple[_Block, str]]:
    """Given, When and Then may each have a bullet or a paragraph of their own."""
    joined: list[tuple[_Block, list[str]]] = []
    last = ""  # The step at which the criterion before stopped.
    for block in blocks:
        text = _flat(block.lines)
        step = found[1].lower() if (found := _STEP.match(text)) else ""
        if (last and step in ("then", "and", "but")) or (last, step) == ("given", "when"):
            joined[-1][1].append(text)
        else:
            joined.append((block, [text]))
            last = ""
        if step in ("given", "when") or (last and step == "then"):
            last = "then" if _GIVEN_THEN.search(text) else step
    return [(block, " ".join(parts)) for block, parts in joined]


def _is_scenario(text: str) -> bool:
    return bool(_GIVEN_THEN.match(text.lstrip("*_")[:2000]))


def _gherkin(spec: Markdown, start: int, end: int) -> list[_Found]:
    found = []
    for block in _code_between(spec, start, end):
        if block.language in _GHERKIN:
            places = [scenario.start() for scenario in _SCENARIO.finditer(block.code)] or [0]
            spans = pairwise([*places, len(block.code)])
            found += [_Found(" ".join(block.code[begin:stop].split())) for begin, stop in spans]
    return found


def _lines(spec: Markdown, start: int, end: int, *, gherkin: bool = False) -> list[str]:
    """The prose without comments, and each code block as one line."""
    parts = []
    for block in _code_between(spec, start, end):
        if gherkin or block.language not in _GHERKIN:
            parts += [spec.prose[start : block.start], f"{_CODE}`{' '.join(block.code.split())}`"]
            start = block.end
    return "\n".join([*parts, spec.prose[start:end]]).split("\n")


def _code_between(spec: Markdown, start: int, end: int) -> list[CodeBlock]:
    first = bisect_left(spec.code_blocks, start, key=lambda block: block.start)
    last = bisect_left(spec.code_blocks, end, key=lambda block: block.start)
    return spec.code_blocks[first:last]


def _flat(lines: list[str]) -> str:
    """One line, without markers, boxes and rules."""
    parts = []
    for line in (one.strip().removeprefix(_CODE) for one in lines):
        for mark in (_ITEM, _BOX):
            line = line[found.end() :] if (found := mark.match(line)) else line
        parts += [] if _RULE.match(line) else line.split()
    return " ".join(parts)
