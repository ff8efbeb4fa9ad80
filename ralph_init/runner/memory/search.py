"""Finds records by their words. Texts are only split at spaces; a word is analysed once a query
comes near it.

SQLite's FTS5 is slower to fill, its stemmer parts `verify` from `verification`, and not every
Python is built with it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from .graph import summary_of
from .notes import occurrences, tags_of, text_of
from .table import Keys, Record, Table
from .words import fold, stems, words


def own_words(record: Record) -> list[str]:
    return f"{text_of(record)} {summary_of(record)}".split()


def labels(record: Record) -> list[str]:
    """What an insight is filed under: its context and its tags."""
    return [
        " ".join(str(label).split()) for label in (record.get("context") or "", *tags_of(record))
    ]


def hits(
    table: Table, keys: Keys, terms: Iterable[str], *, broad: bool = False
) -> Iterator[tuple[str, str, set[int]]]:
    """Each term, each key that holds it, and that key's rows. `broad` takes a word's start too."""
    index = table.index(keys)
    known = list(index)
    folded = fold("\n".join(known)) + "\n"  # One search covers every key.
    for term in filter(None, terms):
        line = start = 0
        while (hit := folded.find(term, start)) >= 0:
            line += folded.count("\n", start, hit)
            key, start = known[line], folded.index("\n", hit)
            begins = broad and len(term) > 2 and any(word.startswith(term) for word in words(key))
            if begins or term in stems(key) or (broad and not term.isascii()):
                yield term, key, index[key]


def by_term(found: Iterable[tuple[str, str, set[int]]]) -> defaultdict[str, set[int]]:
    rows: defaultdict[str, set[int]] = defaultdict(set)
    for term, _, more in found:
        rows[term] |= more
    return rows


def rarity(table: Table, rows: set[int]) -> float:
    """What a term that these rows hold is worth, as in BM25."""
    return math.log(1 + len(table.rows) / (len(rows) or 1))


def ranked(table: Table, scores: Mapping[int, float]) -> list[Record]:
    """Brevity, frequency and then newness settle near ties."""

    def rank(row: int) -> tuple[float, int]:
        record = table.rows[row]
        frequency = 1.2 - 1 / (5 * occurrences(record))
        return scores[row] * frequency / (1 + len(text_of(record)) / 400), row

    return [table.rows[row] for row in sorted(scores, key=rank, reverse=True)]
