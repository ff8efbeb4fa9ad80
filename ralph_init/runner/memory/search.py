"""BM25 ranking. Texts are only split at spaces; a word is analysed once a query comes near it."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from .words import fold, stems, words

MAX_TERMS = 80
ASIDE = 0.4  # The worth of a match in a record's context, tags or properties.
SAME_REASON = 0.8  # Each further result that matches the very same terms counts for less.


def query_terms(query: str) -> dict[str, float]:
    """The first line says what the query is about; later lines are detail."""
    title, _, detail = query.strip()[:8000].partition("\n")
    terms: dict[str, float] = {}
    for text, weight in ((title, 1.0), (detail, 0.5)):
        for term in stems(text):
            terms.setdefault(term, weight)
    return dict(islice(terms.items(), MAX_TERMS))


class Index:
    def __init__(self) -> None:
        self._places: defaultdict[str, list[int]] = defaultdict(list)  # ~document for an aside.
        self._vocabulary: list[str] = []
        self._folded = ""  # The vocabulary, a word a line, for `find` to run through.
        self._documents: list[tuple[int, int]] = []  # Row and length.
        self._current: dict[int, int] = {}  # A row's latest document.
        self._outdated: set[int] = set()
        self._words = 0

    def put(self, row: int, text: str, aside: str = "") -> None:
        if row in self._current:
            self.drop(row)
        places, main = self._places, text.split()
        document = self._current[row] = len(self._documents)
        self._documents.append((row, len(main)))
        self._words += len(main)
        for word in main:
            places[word].append(document)
        document = ~document
        for word in aside.split():
            places[word].append(document)

    def drop(self, row: int) -> None:
        if (document := self._current.pop(row, None)) is not None:
            self._outdated.update((document, ~document))

    def search(
        self,
        terms: Mapping[str, float],
        limit: int,
        *,
        broad: bool = False,
        boost: Callable[[int], float] = lambda row: 1,
    ) -> list[int]:
        """Rows, best first. `broad` also takes the start of a word, and leaves no match out."""
        total = len(self._current)
        matches = [(self._find(term, broad), weight) for term, weight in terms.items()]
        matches = sorted((match for match in matches if match[0]), key=lambda match: len(match[0]))
        scores: defaultdict[int, float] = defaultdict(float)
        reasons: defaultdict[int, int] = defaultdict(int)
        for number, (places, weight) in enumerate(matches):
            worth = weight * math.log(1 + total / min(len(places), total))
            if scores and not broad and len(places) > max(50, total / 10):
                # So common a term ranks what rarer ones found, but brings in nothing more.
                places = {*places.intersection(scores), *places.intersection(~d for d in scores)}
            for place in places:
                if place >= 0:
                    scores[place] += worth
                    reasons[place] |= 1 << number
                elif ~place not in places:
                    scores[~place] += worth * ASIDE
        mean_length = self._words / len(self._documents) if self._words else 1
        ranked = []
        for document, score in scores.items():
            row, length = self._documents[document]
            ranked.append((score * boost(row) / (0.8 + 0.2 * length / mean_length), row, document))
        ranked.sort(reverse=True)
        repeats: Counter[int] = Counter()
        varied = []
        for score, row, document in ranked:
            if (rank := repeats[reasons[document]]) < limit:
                repeats[reasons[document]] += 1
                varied.append((score if broad else score * SAME_REASON**rank, row))
        return [row for _, row in heapq.nlargest(limit, varied)]

    def vocabulary(self) -> list[str]:
        if fresh := list(islice(self._places, len(self._vocabulary), None)):
            self._vocabulary += fresh
            self._folded += fold("\n".join(fresh)) + "\n"
        return self._vocabulary

    def _find(self, term: str, broad: bool) -> set[int]:
        found: set[int] = set()
        for word in self._containing(term):
            starts = broad and len(term) > 2 and any(w.startswith(term) for w in words(word))
            if starts or term in stems(word) or (broad and not term.isascii()):
                found.update(self._places[word])
        return found - self._outdated if self._outdated else found

    def _containing(self, term: str) -> Iterator[str]:
        vocabulary, line, start = self.vocabulary(), 0, 0
        while term and (hit := self._folded.find(term, start)) >= 0:
            line += self._folded.count("\n", start, hit)
            yield vocabulary[line]
            start = self._folded.index("\n", hit)
