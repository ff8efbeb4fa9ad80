"""Turns prose and identifiers into comparable words."""

import re
import unicodedata
from functools import lru_cache

LITTLE_WORDS = frozenset(
    """a about all also always am an and any are as at be because been being both but by can could
    did do does each etc every for from had has have here how i if in into is it its just let may
    me might must my no not of on or our please s shall should so some such t than that the their
    them then there these they this those to too us use used uses using very via was we were what
    when where which while who why will with would you your""".split()  # noqa: SIM905
)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese...
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_PLURAL = re.compile(r"(?:(?<=..[^su])|(?<=id))s$")
_TENSE = re.compile(r"(?<!e)(?<!emb)ed$|ing$")
_ENDING = re.compile(r"(?:(?<=..[^e])e|(?<=..)(?:ie|i|y)|(?<=.([b-df-hj-np-tv-z]))\1)$")
_ADVERB = re.compile(r"(?<=...[cdeghklmnrst])ly$")
_SUFFIX = re.compile(
    r"(?:(?<=.{4})(?:ment|nes|abil|abl|ibil|ibl|anc|enc|ur|er|or|iv|(?<=[st])ion)"
    r"|(?<=.{5})(?:at|iz|is|ic|al|ent|ant|it|ful))$"
)
# A sentence's words, and the signs that are more than punctuation: `--force`, `.env`, `!=`, `3.1`.
_TOKEN = re.compile(
    r"(?:(?<![\w.-])[-.]{1,2})?[^\W_]+(?:\.\d+)*|!(?=[=\w])|[^\w\s!-\"(-*,-.:;?\[\]`{}«»¿¡‐-‧、。]"
)
_IRREGULAR = {"are": "is", "has": "have", "does": "do", "used": "use", "using": "use"}
# A short root, to which an `e` matters: `not` and `note`.
_SHORT = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")


def fold(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=50_000)
def base(word: str) -> str:
    """One form for `retry`, `retries` and `retried`, but two for `note` and `not`."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    word = _PLURAL.sub("", word)
    if (root := _TENSE.sub("", word)) != word and len(root) > 2 and re.search("[aeiouy]", root):
        word = root + "e" if _SHORT.fullmatch(root) else re.sub(r"(?<=..)([^flsz])\1$", r"\1", root)
    return word if _SHORT.fullmatch(word[:-1]) else re.sub(r"(?<=..)(?:ie|i|y|e)$", "", word)


def stem(word: str) -> str:
    """Cuts more than `base`: one form for `migrate` and `migrations`.

    It is a prefix of the word.
    """
    word = _trim(base(_ADVERB.sub("", word)))
    while (shorter := _SUFFIX.sub("", word)) != word:
        word = _trim(shorter)
    return word


def _trim(word: str) -> str:
    while (shorter := _ENDING.sub("", word)) != word:
        word = shorter
    return word


def wording(sentence: str) -> str:
    """The same for sentences that differ only in case, punctuation and word forms.

    It has a space around each word, so that `in` finds whole words.
    """
    text = unicodedata.normalize("NFKC", sentence).casefold().replace("'", "").replace("’", "")
    forms = [base(token) if token.isalpha() else token for token in _TOKEN.findall(text)]
    return f" {' '.join(forms)} "


def words(text: str) -> list[str]:
    """`parseURL_list` gives parseurl, parse, url and list. Unspaced scripts give pairs of signs."""
    found: list[str] = []
    for run, word in _WORD.findall(unicodedata.normalize("NFC", text)):
        if run:
            found += (fold(run[at : at + 2]) for at in range(max(len(run) - 1, 1)))
            continue
        parts = [] if word.islower() else _HUMP.split(word)
        found += map(fold, [word, *parts] if len(parts) > 1 else [word])
    return [word for word in found if len(word) <= 60]


@lru_cache(maxsize=20_000)
def stems(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in words(text) if word not in LITTLE_WORDS)
