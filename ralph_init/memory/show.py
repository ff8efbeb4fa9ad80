"""The commands' results as lines for a terminal."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping

import click

from ralph_init.runner.memory.graph import summary_of
from ralph_init.runner.memory.notes import MAX_LENGTH, occurrences, tags_of
from ralph_init.runner.memory.table import Record, properties
from ralph_init.runner.text import count, one_line

Lines = Iterator[str]
_SINGULAR = {"entities": "entity", "relationships": "relationship", "insights": "insight"}
_PREVIEW = 20


def amounts(numbers: Mapping[str, int]) -> str:
    return ", ".join(count(numbers[kind], noun, kind) for kind, noun in _SINGULAR.items())


def sizes(records: Mapping[str, list[Record]]) -> str:
    return amounts({kind: len(records[kind]) for kind in _SINGULAR})


def stats(result: Record) -> Lines:
    yield _bold(f"Memory: {amounts(result)}")
    if not any(result[kind] for kind in _SINGULAR):
        yield 'It fills as the loop runs. Add to it with `ralph-init memory add-insight "TEXT"`.'
    for title, key in (
        ("Entities", "entity_types"),
        ("Relationships", "relationship_types"),
        ("Top tags", "top_tags"),
    ):
        if result[key]:
            yield f"  {title:<14} {_tally(result[key])}"
    yield from _section("Recent insights", result["recent_insights"], _insight)
    yield from _section(
        "Recurring causes of rejection",
        result["recurring"],
        lambda each: f"{_insight(each)}\n        {_wrapped(one_line(each['suggestion'], 600))}",
    )


def query(result: Record) -> Lines:
    found = any(result[kind] for kind in _SINGULAR)
    yield f'{sizes(result) + " for" if found else "Nothing matches"} "{one_line(result["query"])}".'
    if result["suggestions"]:
        yield f"Try a broader term: {one_line(', '.join(result['suggestions']))}"
    elif not found:
        yield "Try a broader term, or see what there is with `ralph-init memory`."
    yield from _by_kind(result, None)


def insights(result: Record) -> Lines:
    yield _bold(f"{count(result['total'], 'insight')}, the most frequent first")
    yield from map(_insight, result["insights"])
    yield from _more(result["total"] - len(result["insights"]), "--limit 0")
    if result["tags"]:
        yield f"\n{_bold('By tag')} (choose one with --tag)\n  {_tally(result['tags'])}"


def entities(result: Record) -> Lines:
    types = f": {_tally(result['types'])}" if result["types"] else ""
    yield _bold(count(result["total"], "entity", "entities")) + types
    yield from map(_entity, result["entities"])
    yield from _more(result["total"] - len(result["entities"]), "--limit 0")


def added(result: Record) -> Lines:
    yield "Added:" if result["added"] else "Already known, and counted once more:"
    yield _insight(result["insight"])


def notes(title: str, records: Mapping[str, list[Record]]) -> Lines:
    yield _bold(title)
    yield from map(_insight, records["insights"])
    yield from map(_entity, records["entities"])


def stale(records: Mapping[str, list[Record]], everything: bool) -> Lines:
    yield _bold(f"To remove: {sizes(records)}")
    yield from _by_kind(records, None if everything else _PREVIEW)


def _by_kind(records: Mapping[str, list[Record]], limit: int | None) -> Lines:
    for kind, line in (("insights", _insight), ("entities", _entity), ("relationships", _link)):
        yield from _section(kind.title(), shown := records[kind][:limit], line)
        yield from _more(len(records[kind]) - len(shown), "--dry-run")


def _section(title: str, records: list[Record], line: Callable[[Record], str]) -> Lines:
    if records:
        yield "\n" + _bold(title)
        yield from map(line, records)


def _more(number: int, flag: str) -> Lines:
    if number:
        yield f"  ... and {number:,} more ({flag} lists them all)"


def _insight(insight: Record) -> str:
    tags = ", ".join(tags_of(insight))
    notes = one_line(f"{f'[{tags}]' if tags else ''} {insight.get('context') or ''}", 120)
    text = f"{occurrences(insight):>5}×  {_wrapped(one_line(insight['learning'], MAX_LENGTH))}"
    return f"{text}\n        {click.style(_wrapped(notes), dim=True)}" if notes else text


def _entity(entity: Record) -> str:
    notes = [str(note) for note in (properties(entity).get("file"), summary_of(entity)) if note]
    text = f"  {one_line(entity['type']):<9} {one_line(entity['name'], MAX_LENGTH)}"
    return f"{text}  {click.style(one_line(': '.join(notes)), dim=True)}" if notes else text


def _link(link: Record) -> str:
    start, end = (link.get(side) or link[f"{side}Id"] for side in ("from", "to"))
    return "  " + one_line(f"{start} {link['type']} {end}", 400)


def _wrapped(text: str) -> str:
    """Wraps text that starts in the ninth column. A pipe gets whole lines, for `grep`."""
    if not sys.stdout.isatty():
        return text
    width = max(os.get_terminal_size().columns or 80, 40) - 8
    return click.wrap_text(text, width).replace("\n", "\n" + " " * 8)


def _tally(numbers: Mapping[str, int]) -> str:
    return one_line(", ".join(f"{name} {number:,}" for name, number in numbers.items()), 600)


def _bold(text: str) -> str:
    return click.style(text, bold=True)
