"""Turns the parts of a joined sentence into sentences, by lending them the first part's words.

It knows too little grammar to be always right, so its results are only ever proposals.
"""

import re
from collections.abc import Mapping

Words = Mapping[str, frozenset[str]]

_MODALS = {"can", "must", "should", "shall", "will", "may"}
_AUXILIARIES = {"is", "are", "has", "have"}
_PARTICLES = {"up", "out", "down", "off", "back"}
_LEFTOVERS = re.compile(r"(?i)\b(?:not only|both) |^(?:but |then |also |etc\b\.?)+| as well\b")
_CONNECTIVE = re.compile(r"(?i)^(?:also|additionally|then|plus|and),? (?=\w)")
_WORD = re.compile(r'(?:`[^`]*`|"[^"]*"|“[^”]*”|\S)+')


def whole_sentences(parts: list[str], words: Words) -> list[str]:
    stop = "." if parts and parts[-1].endswith(".") else ""
    clauses = [clause for part in parts if (clause := _WORD.findall(_tidy(part)))]
    if not clauses:
        return []
    first, *others = clauses
    verb = _main_verb(first, words)
    if len(first) == 1 and all(each[0].lower() in words["verb"] for each in clauses):
        verb = 0
    sentences = [first]
    for other in others:
        sentences.append(_complete(other, sentences[-1], words))
    if verb == len(first) - 1:  # "validates and stores orders": the object belongs to every verb.
        shared = sentences[-1][verb + 1 :]
        sentences = [each + shared if len(each) == len(first) else each for each in sentences]
    return list(dict.fromkeys(_capitalised(" ".join(each)) + stop for each in sentences))


def with_subject(sentence: str, before: str, words: Words) -> str:
    """Replaces an opening "It" with the subject of the sentence before."""
    sentence = _capitalised(_CONNECTIVE.sub("", sentence))
    first, _, rest = sentence.partition(" ")
    clause = _WORD.findall(before)
    if first.lower() in ("it", "they") and rest and _main_verb(clause, words):
        return " ".join(_complete([first, rest.removeprefix("also ")], clause, words))
    return sentence


def _tidy(part: str) -> str:
    part = _LEFTOVERS.sub("", part).strip(" .,;:—–-")
    if part.count("(") != part.count(")"):
        part = part.replace("(", "").replace(")", "")
    return part


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:] if sentence.split()[0].islower() else sentence


def _complete(part: list[str], before: list[str], words: Words) -> list[str]:
    verb = _main_verb(before, words)
    if verb is None:
        return part
    subject, lead = before[:verb], part[0].lower()
    bare_subject = [word for word in subject if word.lower() not in _MODALS]
    if lead in ("it", "they") and subject:
        return bare_subject + part[1:]
    if lead in _MODALS | _AUXILIARIES:
        return bare_subject + part
    if _starts_with_verb(part, before[verb].lower(), verb == len(before) - 1, words):
        return subject + part
    if lead in words["determiner"] and 0 < (_main_verb(part, words) or 0) < len(part) - 1:
        return part
    if lead.endswith("ing") and len(part) > 1 and before[verb].lower().endswith("s"):
        stem = next((s for s in (lead[:-3], lead[:-3] + "e") if s in words["verb"]), None)
        if stem and not before[min(verb + 1, len(before) - 1)].endswith("ing"):
            return [*subject, stem + ("es" if stem.endswith(("s", "h")) else "s"), *part[1:]]
    return before[: _shared_length(part, before, verb, words)] + part


def _shared_length(part: list[str], before: list[str], verb: int, words: Words) -> int:
    """How many words of the sentence before lead up to the item that `part` stands beside."""
    places = [at for at in range(verb + 1, len(before) - 1) if before[at] in words["preposition"]]
    if part[0] in words["preposition"]:
        return places[-1] if places else len(before)
    if places and not words["preposition"].intersection(part):
        return 0 if before[places[-1]] == "between" else places[-1] + 1
    return verb + 1 + (verb + 2 < len(before) and before[verb + 1] in _PARTICLES)


def _starts_with_verb(part: list[str], model: str, objectless: bool, words: Words) -> bool:
    """Whether `part` begins with a verb in the same form as `model`."""
    lead = part[0].lower()
    if len(part) == 1:
        return objectless
    if lead in words["determiner"] | words["preposition"]:
        return False
    if objectless or part[1].lower() in words["determiner"] | _PARTICLES | {"it", "them"}:
        return True
    if model in words["verb"] or not model.endswith("s"):
        return lead in words["verb"]
    return _third_person(lead, words) or (_ends_in_s(lead) and part[1] not in words["preposition"])


def _main_verb(clause: list[str], words: Words) -> int | None:
    lower = [word.lower() for word in clause]
    start = 0
    if lower[0] in words["subordinator"] | words["preposition"]:
        start = next((at + 1 for at, word in enumerate(lower[:-1]) if word.endswith(",")), 0)
    command = lower[start] in words["verb"]
    places = [at for at in range(start + 1, len(lower)) if lower[at - 1] not in words["determiner"]]
    for at in places[:6]:
        word, following = lower[at], lower[at + 1] if at + 1 < len(lower) else ""
        if command and (not following or word in words["preposition"]):
            break
        if word in _MODALS:
            return at + 1 if following else at
        has_object = following in words["determiner"] or _ends_in_s(following)
        if word in _AUXILIARIES or _third_person(word, words) or (_ends_in_s(word) and has_object):
            return at
        if word in words["verb"] and _ends_in_s(lower[at - 1]) and (following or at == 1):
            return at
    if command:
        return start if len(lower) > 1 else None
    if len(lower) > start + 2 and _ends_in_s(lower[start]) and not _ends_in_s(lower[start + 1]):
        return None if lower[start + 1] in words["preposition"] else start + 1
    return next((at for at in places[:6] if _ends_in_s(lower[at]) and at < len(lower) - 1), None)


def _ends_in_s(word: str) -> bool:
    return word.isalpha() and word.endswith("s") and not word.endswith(("ss", "us", "is", "as"))


def _third_person(word: str, words: Words) -> bool:
    return word.endswith("s") and not words["verb"].isdisjoint(
        (word[:-1], word[:-2], word[:-3] + "y")
    )
