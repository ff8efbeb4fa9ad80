"""Counts, lists and searches. Each function returns what `--json` prints."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from ralph_init.runner.errors import Refusal
from ralph_init.runner.memory import Memory, search
from ralph_init.runner.memory.graph import both_ends, handle
from ralph_init.runner.memory.notes import advice, last_seen, occurrences, tags_of
from ralph_init.runner.memory.table import Keys, Record, Table, properties
from ralph_init.runner.memory.words import LITTLE_WORDS, fold, stem, stems, words

MAX_QUERY = 2000
ASIDE = 0.4  # The worth of a match in a record's context, tags or properties.


def stats(memory: Memory) -> Record:
    entities, relationships, insights = (table.records for table in memory.tables.values())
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


def insights(memory: Memory, tag: str | None, limit: int) -> Record:
    found = [
        insight
        for insight in memory.insights.rows.values()
        if tag is None or tag.casefold() in map(str.casefold, tags_of(insight))
    ]
    found.sort(key=lambda insight: (occurrences(insight), last_seen(insight)), reverse=True)
    tags = _tally(tag for insight in found for tag in tags_of(insight))
    return {"total": len(found), "insights": found[: limit or None], "tags": tags}


def entities(memory: Memory, kind: str | None, limit: int) -> Record:
    found = [
        entity
        for entity in memory.tables["entities"].rows.values()
        if kind is None or entity["type"].casefold() == kind.casefold()
    ]
    found.sort(key=lambda entity: (entity["type"], entity["name"]))
    types = _tally(entity["type"] for entity in found)
    return {"total": len(found), "entities": found[: limit or None], "types": types}


def query(memory: Memory, text: str, limit: int) -> Record:
    if not text.strip() or len(text) > MAX_QUERY:
        raise Refusal(f"give some words to look for, in at most {MAX_QUERY:,} characters.")
    terms = set(stems(text) or map(stem, words(text)))
    names = {handle(entity): entity["name"] for entity in memory.tables["entities"].records}

    def ends(link: Record) -> list[str]:
        return [names.get(end, end).replace("\n", " ") for end in both_ends(link)]

    def best(table: Table, own: Keys, aside: Keys) -> list[Record]:
        scores: defaultdict[int, float] = defaultdict(float)
        for keys, weight in ((own, 1), (aside, ASIDE)):
            for rows in search.rows_by_term(table, keys, terms, _matches).values():
                worth = weight * search.rarity(table, rows)
                for row in rows:
                    scores[row] += worth
        return search.ranked(table, scores)[: limit or None]

    links = best(memory.tables["relationships"], ends, lambda link: link["type"].split())
    found = {
        "insights": best(memory.insights, lambda each: each["learning"].split(), _filed_under),
        "entities": best(memory.tables["entities"], lambda each: each["name"].split(), _details),
        "relationships": [
            link | dict(zip(("from", "to"), ends(link), strict=True)) for link in links
        ],
    }
    suggestions = [] if any(found.values()) else _broader(memory, text)
    return {"query": text, **found, "suggestions": suggestions}


def _matches(term: str, key: str) -> bool:
    """A query is more lenient than a prompt's recall: the start of a word is enough."""
    begins = len(term) > 2 and any(word.startswith(term) for word in words(key))
    return begins or term in stems(key) or not term.isascii()


def _filed_under(insight: Record) -> list[str]:
    return " ".join(search.labels(insight)).split()


def _details(entity: Record) -> list[str]:
    return " ".join([str(v) for key, v in properties(entity).items() if key != "source"]).split()


def _broader(memory: Memory, text: str) -> list[str]:
    """Other terms to try: known words that resemble the query's, or else the top tags."""
    from difflib import get_close_matches

    records = [*memory.insights.records, *memory.tables["entities"].records]
    texts = (search.own_words(each) + _filed_under(each) + _details(each) for each in records)
    vocabulary = fold(" ".join({word for some in texts for word in some}))
    found: list[str] = []
    for word in [word for word in words(text) if word not in LITTLE_WORDS][:5]:
        starting = re.findall(rf"(?<![^\W_]){re.escape(word[:2])}[^\W\d_]+", vocabulary)
        known = sorted(set(starting) - LITTLE_WORDS)
        found += get_close_matches(word, known, n=2, cutoff=0.7)
        found += [other for other in known if len(other) > 3 and word.startswith(other)]
    return list(dict.fromkeys(found or stats(memory)["top_tags"]))[:5]


def _tally(items: Iterable[str], limit: int | None = None) -> dict[str, int]:
    return dict(Counter(items).most_common(limit))
