"""Counts, lists and searches. Each function returns what `--json` prints."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable

from ralph_init.runner.errors import Refusal
from ralph_init.runner.memory.graph import names_by_handle
from ralph_init.runner.memory.insights import advice, last_seen, occurrences, tags_of
from ralph_init.runner.memory.knowledge import Knowledge
from ralph_init.runner.memory.recall import frequency_boost, searchable
from ralph_init.runner.memory.search import best, query_terms
from ralph_init.runner.memory.table import Record
from ralph_init.runner.memory.words import LITTLE_WORDS, fold, stem, words

MAX_QUERY = 2000


def stats(knowledge: Knowledge) -> Record:
    entities, relationships, insights = (table.records for table in knowledge.tables.values())
    recurring = [insight for insight in insights if "recurring" in tags_of(insight)]
    return {
        "entities": len(entities),
        "relationships": len(relationships),
        "insights": len(insights),
        "entity_types": _tally(entity["type"] for entity in entities),
        "relationship_types": _tally(link["type"] for link in relationships),
        "recent_insights": heapq.nlargest(5, reversed(insights), key=last_seen),
        "top_tags": _tally((tag for insight in insights for tag in tags_of(insight)), 10),
        "recurring": [
            {**insight, "suggestion": advice(insight)}
            for insight in heapq.nlargest(3, recurring, key=last_seen)
        ],
    }


def insights(knowledge: Knowledge, tag: str | None, limit: int) -> Record:
    found = [
        insight
        for insight in knowledge.tables["insights"].rows.values()
        if tag is None or tag.casefold() in map(str.casefold, tags_of(insight))
    ]
    found.sort(key=lambda insight: (occurrences(insight), last_seen(insight)), reverse=True)
    tags = _tally(tag for insight in found for tag in tags_of(insight))
    return {"total": len(found), "insights": found[: limit or None], "tags": tags}


def entities(knowledge: Knowledge, kind: str | None, limit: int) -> Record:
    found = [
        entity
        for entity in knowledge.tables["entities"].rows.values()
        if kind is None or entity["type"].casefold() == kind.casefold()
    ]
    found.sort(key=lambda entity: (entity["type"], entity["name"]))
    types = _tally(entity["type"] for entity in found)
    return {"total": len(found), "entities": found[: limit or None], "types": types}


def query(knowledge: Knowledge, text: str, limit: int) -> Record:
    if not text.strip() or len(text) > MAX_QUERY:
        raise Refusal(f"give some words to look for, in at most {MAX_QUERY:,} characters.")
    terms = query_terms(" ".join(text.split())) or dict.fromkeys(map(stem, words(text)), 1.0)
    names = names_by_handle(knowledge.tables["entities"])
    searched: list[tuple[str, str]] = []

    def ends(link: Record) -> tuple[str, str]:
        start, end = link["fromId"], link["toId"]
        return names.get(start) or start, names.get(end) or end

    def search(kind: str) -> list[Record]:
        records = knowledge.tables[kind].records
        if kind == "relationships":
            documents = [(" ".join(ends(link)), link["type"]) for link in records]
        else:
            documents = [searchable(kind, record) for record in records]
        searched.extend(documents)
        most = limit or len(records)
        places = best(
            documents, terms, most, broad=True, boost=lambda place: frequency_boost(records[place])
        )
        return [records[place] for place in places]

    found = {kind: search(kind) for kind in ("insights", "entities", "relationships")}
    found["relationships"] = [
        link | dict(zip(("from", "to"), ends(link), strict=True)) for link in found["relationships"]
    ]
    suggestions = [] if any(found.values()) else _broader(knowledge, searched, text)
    return {"query": text, **found, "suggestions": suggestions}


def _broader(knowledge: Knowledge, documents: list[tuple[str, str]], text: str) -> list[str]:
    """Known words that are near the query's or part of them; failing that, the widest topics."""
    from difflib import get_close_matches

    vocabulary = fold(" ".join(set(" ".join(map(" ".join, documents)).split())))
    found: list[str] = []
    for word in [word for word in words(text) if word not in LITTLE_WORDS][:5]:
        starting = re.findall(rf"(?<![^\W_]){re.escape(word[:2])}[^\W\d_]+", vocabulary)
        known = sorted(set(starting) - LITTLE_WORDS)
        found += get_close_matches(word, known, n=2, cutoff=0.7)
        found += [other for other in known if len(other) > 3 and word.startswith(other)]
    return list(dict.fromkeys(found or stats(knowledge)["top_tags"]))[:5]


def _tally(items: Iterable[str], limit: int | None = None) -> dict[str, int]:
    return dict(Counter(items).most_common(limit))
