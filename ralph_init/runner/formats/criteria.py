"""A spec's acceptance criteria: bullets, boxes, numbered items, table rows and scenarios.

Each is one line of text without its marker or box, so ticking or renumbering it changes nothing.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..text import printable
from .layout import Heading, Layout

_NAMES = re.compile(
    r"\bacceptance\b|\b(?:success|completion|done|exit|validation|test|pass) (?:criteri|conditions)"
    r"|definition of done|\bdone (?:when|means|looks|condition)|\bscenarios?\b"
    r"|^(?:dod|acs?|criteria)\b"
    r"|^(?:manual )?(?:verification|verify|how to verify)(?: steps| plan| checklist| criteria)?$"
    r"|\btest cases\b|^expected (?:results?|outcomes?)$|(?:completion|validation) checklist"
    r"|^(?:verification|validation) (?:&|and) |(?:&|and) verification$"
)
_NAMES_ONE = re.compile(r"scenario\b|(?:ac|criterion|test case)[ #-]?\d")
_LABEL_CUES = ("acceptance", "criteria", "done", "scenario", "verif")
_LABEL = re.compile(r"[\s>*_+-]*([\w ]{2,40})(?:[*_]*:[*_]*|[*_]{2}:?)")
_ITEM = re.compile(r"(?:[-+*•◦▪‣–—✓✔✅☐☑]|\d{1,4}[.)]|\(\d{1,4}\))(?:\s+|$)|-?(?=\[[ xX]\] )")
_BOX = re.compile(r"\[[ xX✓✔~/-]?\](?:\s+|$)")
_RULE = re.compile(r"[-=*_ |:]{3,}$")
_STEP = re.compile(r"(?i)[*_]*(given|when|then|and|but)\b")
_GIVEN_THEN = re.compile(r"(?:(?i:given)|WHEN\b)\b.*\b(?i:then)\b|(?i:when)\b.*\bTHEN\b")
_SCENARIO = re.compile(r"(?im)^[ \t]*(?:scenario(?: outline| template)?|example):")


class _Block(NamedTuple):
    kind: str  # "item", "row" or "paragraph"
    lines: list[str]  # Without the margin of the first.


def read(text: str) -> list[str]:
    return list(each(Layout(text)))


def each(spec: Layout) -> Iterator[str]:
    """In the spec's order. Lazy, since the linter only asks whether there is one."""
    starts = [heading.start for heading in spec.headings]
    section_end = scenario_end = 0
    for index, (start, end) in enumerate(pairwise([0, *starts, len(spec.text)]), -1):
        heading = spec.headings[index] if index >= 0 else None
        is_named = heading and heading is not spec.title and _names_criteria(heading.name)
        if start < scenario_end:
            continue
        if heading and is_named and _NAMES_ONE.match(heading.name):
            scenario_end = spec.section_end(index)
            body = _flat(_without_comments(spec, heading.end, scenario_end).split("\n"))
            found = [f"{heading.text}: {body}"] if body else [heading.text] * (":" in heading.name)
        else:
            if is_named and start >= section_end:
                section_end = spec.section_end(index)
            body_start = heading.end if heading else 0
            if start < section_end:
                found = _in_section(spec, body_start, end, None if is_named else heading)
            else:
                found = _elsewhere(spec, body_start, end)
        yield from (printable(text) for text in found if text and not text.endswith("?"))


def headings(spec: Layout) -> Iterator[Heading]:
    return (one for one in spec.headings if one is not spec.title and _names_criteria(one.name))


@lru_cache(maxsize=4096)
def _names_criteria(name: str) -> bool:
    return bool(_NAMES.search(name) or _NAMES_ONE.match(name))


def _in_section(spec: Layout, start: int, end: int, group: Heading | None) -> list[str]:
    blocks = _blocks(spec.prose[start:end].split("\n"))
    if labelled := _labelled(blocks):
        return labelled + _gherkin(spec, start, end)
    texts = [(block.kind, text) for block, text in _joining_steps(blocks)]
    if found := [text for kind, text in texts if kind != "paragraph" or _is_scenario(text)]:
        return found + _gherkin(spec, start, end)
    if scenarios := _gherkin(spec, start, end):
        return scenarios
    if group or spec.has_code(start, end):  # Its heading or its code belongs to the prose.
        text = _flat(_without_comments(spec, start, end).split("\n"))
        return [f"{group.text}: {text}" if group and text else text]
    return [text for _, text in texts]


def _elsewhere(spec: Layout, start: int, end: int) -> list[str]:
    lower, found = spec.lower[start:end], []
    has_steps = "then" in lower and ("given" in lower or "THEN" in spec.prose[start:end])
    if has_steps or any(cue in lower for cue in _LABEL_CUES):
        blocks = _blocks(spec.prose[start:end].split("\n"))
        found = _labelled(blocks) or [t for _, t in _joining_steps(blocks) if _is_scenario(t)]
    return found + _gherkin(spec, start, end)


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
    ends = (n for n in range(start, len(blocks)) if blocks[n].kind == "paragraph")
    return blocks[start : next(ends, len(blocks))]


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
        elif is_open and not (_LABEL.match(text) and text.startswith(("**", "__"))):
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


def _gherkin(spec: Layout, start: int, end: int) -> list[str]:
    first = bisect_left(spec.code_blocks, start, key=lambda block: block.start)
    last = bisect_left(spec.code_blocks, end, key=lambda block: block.start)
    found = []
    for block in spec.code_blocks[first:last]:
        if block.language in ("gherkin", "feature"):
            places = [scenario.start() for scenario in _SCENARIO.finditer(block.code)] or [0]
            spans = pairwise([*places, len(block.code)])
            found += [" ".join(block.code[begin:stop].split()) for begin, stop in spans]
    return found


def _without_comments(spec: Layout, start: int, end: int) -> str:
    """The prose, with its code blocks."""
    first = bisect_left(spec.code_blocks, start, key=lambda block: block.start)
    last = bisect_left(spec.code_blocks, end, key=lambda block: block.start)
    parts = []
    for block in spec.code_blocks[first:last]:
        parts += [spec.prose[start : block.start], f"`{' '.join(block.code.split())}`"]
        start = block.end
    return "".join(parts) + spec.prose[start:end]


def _flat(lines: list[str]) -> str:
    """One line, without markers, boxes and rules."""
    parts = []
    for line in map(str.strip, lines):
        for mark in (_ITEM, _BOX):
            line = line[found.end() :] if (found := mark.match(line)) else line
        parts += [] if _RULE.match(line) else line.split()
    return " ".join(parts)
