"""Finds an earlier sentence that says the same. In doubt, two sentences stay apart.

Rewording may change word forms, little words and common synonyms, move one phrase, or add one
plain word before a noun. It may not change what is denied, what comes first or which way round.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from .words import LITTLE_WORDS, base, fold

_TOKEN = re.compile(r"-{0,2}\w+(?:[-./']\w+)*[+#]*|[<>=!&|?]{2,}|[<>=]|[,;:.()—–]")
_PADDING = re.compile(
    r"^(?:useful )?(?:gotcha|note|pattern|context|tip|important|reminder|learning)s?(?: \w+ed)?\W*:"
    r"|\b(?:(?:don't|do not|never) forget|remember|(?:make|be) sure|ensure|in order"
    r"|(?:need|needs|has|have) to|it(?:'s| is) important|note(?= that)|(?:keep|bear) in mind"
    r"|again|actually|first(?=,|\W*$))\b(?: to\b| that\b)?"
)
_DENIAL = re.compile(
    r"\b(?:\w+n't|dont|cannot|never|no|avoid(?:s|ing)?|without|instead of|rather than)\b"
)
_FILLERS = LITTLE_WORDS - {"not", "or", "can", "may", "might", "could", "some", "then"}
_PREPOSITIONS = frozenset("as at by for from in into of on than to via with".split())  # noqa: SIM905
# These govern the words that follow, up to a preposition or the end of the clause.
_GOVERNORS = frozenset(("not", "before", "after", "over", "unless", "until", "except"))
_BREAKS = frozenset((*",;:.()—–", "but", "when", "because", "so"))
_NO_NOUNS = LITTLE_WORDS | _GOVERNORS | _BREAKS
_SYNONYMS = {
    base(word): base(group.split()[0])
    for group in (
        "need require",
        "run execute",
        "database db",
        "config configuration",
        "environment env",
        "variable var",
        "directory dir folder",
        "repository repo",
        "remove delete",
        "call invoke",
        "start launch",
        "live reside",
        "before prior",
    )
    for word in group.split()
}
# One of these, added, can turn advice round.
_LOADED = re.compile(
    r"(?:un|non|dis|anti|mis|in(?:correct|valid|secure)|skip|stop|omit|ignor|exclud|remov|drop|fail"
    r"|break|brok|wrong|bad|harm|danger|deprecat|obsolet|forbid|prevent|reject|refus|block|option"
    r"|rare|seldom|bypas|replac|zero|noth|hardl|slow|manual|fals|tru|nicht|kein|nunca|jamais)\w*"
    r"|\w+les|off?|out|onl|or|nor|neither|les|few|som|mor|last|old|nie|pas|nao|sin|sem|sans|niet|int"
)


class Gist(NamedTuple):
    terms: list[str]  # In order, each once; as `not:mock` where a governor rules it.
    objects: dict[str, str]  # The term after each preposition.
    optional: set[str]  # Terms whose absence leaves the advice as it is.
    uses: bool  # "Use" is no term, yet another verb in its place is no mere addition.


@lru_cache(maxsize=8)
def gist(sentence: str) -> Gist:
    text = _DENIAL.sub("not", _PADDING.sub("", fold(sentence).replace("’", "'").replace("*", "")))
    terms: dict[str, None] = {}
    objects, optional = {}, set()
    governor = preposition = previous = ""
    tokens = [token.removesuffix("'s") for token in _TOKEN.findall(text)]
    for token, following in pairwise([*tokens, "."]):
        if token in _PREPOSITIONS:
            governor, preposition = governor if previous == governor[:-1] else "", token
        elif token in _BREAKS:
            governor = preposition = ""
        elif token in ("uses", "has"):
            preposition = token
        elif token not in _FILLERS:
            word = base(token) if token.isalpha() else token
            word = _SYNONYMS.get(word, word)
            if token in _GOVERNORS or token == "prior":
                token = "before" if token == "prior" else token
                terms[governor + token] = None
                governor += token + ":"
            else:
                term = governor + word
                terms[term] = None
                if preposition:
                    objects[preposition], preposition = term, ""
                plain = word.isalpha() and word.isascii() and not _LOADED.fullmatch(word)
                if plain and previous not in ("is", "are", "be") and following not in _NO_NOUNS:
                    optional.add(term)
        previous = token
    ordered = list(terms) or [text]
    inner = ordered[1:-1] if len(ordered) > 3 else ()
    return Gist(ordered, objects, optional.intersection(inner), "use" in tokens)


def same_advice(one: Gist, other: Gist) -> bool:
    short, long = sorted((one, other), key=lambda each: len(each.terms))
    extra = set(long.terms).difference(short.terms)
    if len(extra) > 1 or len(long.terms) - len(extra) != len(short.terms) or extra - long.optional:
        return False
    if extra and short.uses and not long.uses:
        return False
    kept = [term for term in long.terms if term not in extra]
    moved = [at for at, term in enumerate(kept) if term != short.terms[at]]
    if not moved:
        turned = [("from", "to"), ("to", "from"), ("from", "into"), ("into", "from")]
        return not any(one.objects.get(a, "") == other.objects.get(b) for a, b in turned)
    if any(short.objects.get(word, term) != term for word, term in long.objects.items()):
        return False  # "dollars to cents", "cents to dollars"
    before, after = (terms[moved[0] : moved[-1] + 1] for terms in (short.terms, kept))
    cut = before.index(after[0])
    return before[cut:] + before[:cut] == after


class Repeats:
    """Filed by a sum of their terms' hashes, so a look-up costs the same however many there are.

    Filing is slow, so the first look-ups file only the sentences that hold one of their words.
    """

    def __init__(self, sentences: dict[int, str]) -> None:
        self._sentences = sentences
        self._unfiled = [(row, fold(sentence)) for row, sentence in sentences.items()]
        self._filed: defaultdict[int, tuple[int, ...]] = defaultdict(tuple)
        self._look_ups = 0

    def add(self, row: int, sentence: str) -> None:
        self._sentences[row] = sentence
        for key in _keys(gist(sentence)):
            self._filed[key] = (*self._filed[key][:3], row)

    def find(self, sentence: str) -> int | None:
        said = gist(sentence)
        self._look_ups += 1
        clue = _word_of_every_repeat(said) if self._look_ups < 30 else ""
        for row, text in self._unfiled:
            if clue in text:
                self.add(row, self._sentences[row])
        self._unfiled = [unfiled for unfiled in self._unfiled if clue not in unfiled[1]]
        alike = (row for key in _keys(said) for row in self._filed.get(key, ()))
        return next((row for row in alike if same_advice(said, gist(self._sentences[row]))), None)


def _word_of_every_repeat(said: Gist) -> str:
    needed = (term.rpartition(":")[2] for term in said.terms if term not in said.optional)
    literal = (word for word in needed if word not in _SYNONYMS and word not in _GOVERNORS)
    return max(filter(str.isalnum, literal), key=len, default="")


def _keys(said: Gist) -> Iterator[int]:
    yield (whole := sum(map(hash, said.terms)))
    for term in said.terms:
        if term in said.optional:
            yield whole - hash(term)
