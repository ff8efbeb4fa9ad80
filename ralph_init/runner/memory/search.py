"""BM25 ranking. Texts are only split at spaces; a word is analysed once a query comes near it.

SQLite's FTS5 is slower to fill, its stemmer parts `verify` from `verification`, and not every
Python is built with it.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from .words import fold, stems, words

MAX_TERMS = 80
ASIDE = 0.4  # The worth of a match in a record's context, tags or properties.
SAME_REASON = 0.8  # Each further result that matches the very same terms counts for less.


def query_terms(query: str) -> dict[str, float]:
    """The first line says what the query is about; later lines are detail."""
    title, _, detail = query.strip()[:8000].partition("\n")
    terms = dict.fromkeys(stems(title), 1.0)
    terms |= {term: 0.5 for term in stems(detail) if term not in terms}
    return dict(islice(terms.items(), MAX_TERMS))


def best(
    documents: Sequence[tuple[str, str]],
    terms: Mapping[str, float],
    limit: int,
    *,
    broad: bool = False,
    boost: Callable[[int], float] = lambda place: 1,
) -> list[int]:
    """The places of the best documents, each a text and an aside.

    `broad` also takes the start of a word, and leaves no match out.
    """
    texts, asides = (_Index(document[part] for document in documents) for part in (0, 1))
    matches = []
    for term, weight in terms.items():
        in_text = texts.find(term, broad)
        matches.append((in_text | asides.find(term, broad), in_text, weight))
    scores: defaultdict[int, float] = defaultdict(float)
    reasons: defaultdict[int, int] = defaultdict(int)  # A bit for each term in the text.
    for number, (places, in_text, weight) in enumerate(sorted(matches, key=lambda m: len(m[0]))):
        worth = weight * math.log(1 + len(documents) / (len(places) or 1))
        # A common term ranks what rarer ones have found, but brings in nothing more.
        is_common = scores and not broad and len(places) > max(50, len(documents) / 10)
        for place in places.intersection(scores) if is_common else places:
            scores[place] += worth if place in in_text else worth * ASIDE
            reasons[place] |= (place in in_text) << number
    mean_length = sum(texts.lengths) / (len(documents) or 1) or 1
    for place in scores:
        scores[place] *= boost(place) / (0.8 + 0.2 * texts.lengths[place] / mean_length)
    alike: Counter[int] = Counter()
    for place in () if broad else sorted(scores, key=scores.__getitem__, reverse=True):
        scores[place] *= SAME_REASON ** alike[reasons[place]]
        alike[reasons[place]] += 1
    return heapq.nlargest(limit, scores, key=lambda place: (scores[place], place))


class _Index:
    def __init__(self, texts: Iterable[str]) -> None:
        self.lengths = []
        places = self._places = defaultdict[str, list[int]](list)
        for place, text in enumerate(map(str.split, texts)):
            self.lengths.append(len(text))
            for word in text:
                places[word].append(place)
        self._words = list(places)
        self._folded = fold("\n".join(self._words)) + "\n"  # One search covers every word.

    def find(self, term: str, broad: bool) -> set[int]:
        found: set[int] = set()
        line = start = 0
        while term and (hit := self._folded.find(term, start)) >= 0:
            line += self._folded.count("\n", start, hit)
            word, start = self._words[line], self._folded.index("\n", hit)
            starts = broad and len(term) > 2 and any(w.startswith(term) for w in words(word))
            if starts or term in stems(word) or (broad and not term.isascii()):
                found.update(self._places[word])
        return found
