"""Finds records by their words.

The index holds text that is only split at spaces, so it is quick to build. A key is stemmed only
when a term occurs in it.

SQLite's FTS5 is slower to fill, gives `verify` and `verification` different stems, and is not in
every Python.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from .graph import summary_of
from .notes import occurrences, tags_of, text_of
from .table import Keys, Record, Table
from .words import fold, stems


def own_words(record: Record) -> list[str]:
    return f"{text_of(record)} {summary_of(record)}".split()


def labels(record: Record) -> list[str]:
    """What an insight is filed under: its context and its tags."""
    return [
        " ".join(str(label).split()) for label in (record.get("context") or "", *tags_of(record))
    ]


def keys_containing(
    table: Table, keys: Keys, terms: Iterable[str]
) -> Iterator[tuple[str, str, set[int]]]:
    """Each term, each key in which it occurs as a substring, and that key's rows."""
    index = table.index(keys)
    known = list(index)
    folded = fold("\n".join(known)) + "\n"  # One search covers every key.
    for term in filter(None, terms):
        line = start = 0
        while (hit := folded.find(term, start)) >= 0:
            line += folded.count("\n", start, hit)
            start = folded.index("\n", hit)
            yield term, known[line], index[known[line]]


def rows_by_term(
    table: Table,
    keys: Keys,
    terms: Iterable[str],
    matches: Callable[[str, str], bool] = lambda term, key: term in stems(key),
) -> defaultdict[str, set[int]]:
    found: defaultdict[str, set[int]] = defaultdict(set)
    for term, key, rows in keys_containing(table, keys, terms):
        if matches(term, key):
            found[term] |= rows
    return found


def rarity(table: Table, rows: set[int]) -> float:
    """What a term that these rows hold is worth, as in BM25."""
    return math.log(1 + len(table.rows) / (len(rows) or 1))


def ranked(table: Table, scores: Mapping[int, float]) -> list[Record]:
    """The records by score. Brevity, frequency and then newness settle near ties."""

    def rank(row: int) -> tuple[float, int]:
        record = table.rows[row]
        frequency = 1.2 - 1 / (5 * occurrences(record))
        return scores[row] * frequency / (1 + len(text_of(record)) / 400), row

    return [table.rows[row] for row in sorted(scores, key=rank, reverse=True)]
