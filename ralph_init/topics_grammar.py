"""Turns the parts of a joined sentence into sentences, by lending them the first part's words.

It knows little grammar. Wherever it is unsure it proposes nothing, which beats a garbled topic.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

Words = Mapping[str, frozenset[str]]

_MODALS = {"can", "must", "should", "shall", "will", "may"}
_AUXILIARIES = {"is", "are", "has", "have"}
_PARTICLES = {"up", "out", "down", "off", "back"}
_PRONOUNS = {"it", "they", "them"}
_RELATIVES = {"that", "which", "who", "whose", "how", "what", "using", "including"}
_LEFTOVERS = re.compile(r"(?i)\b(?:not only|both) |^(?:but |then |also |etc\b\.?)+| as well\b")
_CONNECTIVE = re.compile(r"(?i)^(?:also|additionally|then|plus|and),? (?=\w)")
_WORD = re.compile(r'(?:`[^`]*`|"[^"]*"|“[^”]*”|\S)+')


class _Clause(NamedTuple):
    subject: list[str]  # With any opening phrase and modal verb. A command may have none.
    verb: str
    rest: list[str]


def whole_sentences(parts: list[str], words: Words) -> list[str]:
    """A sentence for each part, or none at all."""
    stop = "." if parts and parts[-1].endswith(".") else ""
    worded = [found for part in parts if (found := _WORD.findall(_tidy(part)))]
    if len(worded) < 2 or any(part.count("(") != part.count(")") for part in parts):
        return []
    grammar = _Grammar(words)
    if not (first := grammar.opening(worded[0], worded[1])):
        return []
    clauses = [first]
    for part in worded[1:]:
        if not (clause := grammar.following(part, clauses[-1])):
            return []
        clauses.append(clause)
    # In "validates and stores orders", the object belongs to every verb.
    shared = clauses[-1].rest
    if not all(clause.rest for clause in clauses) and (
        not grammar.is_object(shared) or shared[0] in _PARTICLES
    ):
        return []
    sentences = (" ".join([*subject, verb, *(rest or shared)]) for subject, verb, rest in clauses)
    return list(dict.fromkeys(_capitalised(sentence) + stop for sentence in sentences))


def with_subject(sentence: str, before: str, words: Words) -> str:
    """Replaces an opening "It" with the subject of the sentence before."""
    first, *rest = _CONNECTIVE.sub("", sentence).split()
    clause = _Grammar(words).opening(_WORD.findall(before), rest or [first])
    if first.lower() in _PRONOUNS and rest and clause and clause.subject:
        predicate = rest[1:] if rest[0] == "also" else rest
        return " ".join(_without_modal(clause.subject) + predicate)
    return _capitalised(" ".join([first, *rest]))


class _Grammar:
    def __init__(self, words: Words) -> None:
        self.verbs, self.determiners = words["verb"], words["determiner"]
        self.prepositions = words["preposition"]
        self.starts_clause = words["subordinator"] | _RELATIVES
        self.ends_noun = self.prepositions | self.starts_clause

    def opening(self, part: list[str], following: list[str]) -> _Clause | None:
        """The part as a statement or a command. The part that follows helps to tell which."""
        lower, next_word = [word.lower() for word in part], following[0].lower()
        start = 0
        if lower[0] in self.ends_noun:  # "When a payment fails, ..."
            start = next((at + 1 for at, word in enumerate(lower[:-1]) if word.endswith(",")), 0)
        is_command = lower[start] in self.verbs
        has_twin = next_word in self.verbs and (len(following) > 1 or len(part) == 1)
        verb = None if is_command and has_twin else self._verb(lower, start, next_word)
        # Two words, such as "Email alerts", are a name as likely as a command.
        if verb is None and is_command and (has_twin or self._has_long_object(lower[start + 1 :])):
            verb = start
        return None if verb is None else _Clause(part[:verb], part[verb], part[verb + 1 :])

    def following(self, part: list[str], before: _Clause) -> _Clause | None:
        """The part, with what it borrows from the clause before."""
        lead, second, *_ = (*(word.lower() for word in part), "")
        if self.starts_clause.intersection(before.rest):
            return None  # The part may belong to that clause.
        if lead in _PRONOUNS and second:
            part = part[2:] if second == "also" and len(part) > 2 else part[1:]
            subject = _without_modal(before.subject)
            return _Clause(subject, part[0], part[1:]) if subject else None
        if lead in _MODALS | _AUXILIARIES:
            subject = _without_modal(before.subject)
            return _Clause(subject, part[0], part[1:]) if subject and second else None
        if lead in self.determiners and (own := self.opening(part, part)):
            return own
        is_statement = _ends_in_s(before.verb.lower())
        agrees = _ends_in_s(lead) if is_statement else lead in self.verbs
        has_object = self.is_object(part[1:])
        if (agrees and (has_object or not before.rest)) or self._has_determiner(part):
            return before._replace(verb=part[0], rest=part[1:])
        is_noun = part[0].isupper() or lead.endswith(("ion", "ment", "user"))
        may_be_verb = lead.endswith("ing") or agrees or not (is_statement or is_noun)
        return None if second and may_be_verb else self._beside_object(part, before)

    def is_object(self, words: list[str]) -> bool:
        word = words[0].lower() if words else ""
        return bool(word) and word not in self.ends_noun and not re.search(r"\w{3}ly$", word)

    def _verb(self, lower: list[str], start: int, next_word: str) -> int | None:
        """Where a statement's verb stands, after a plain subject."""
        guess = None
        for at in range(start + 1, min(len(lower), start + 6)):
            word, before, after = lower[at], lower[at - 1], lower[at + 1 :]
            if word in self.ends_noun - {"of"} or before in self.ends_noun - {"of"}:
                break
            if word in _MODALS and after:
                return at + 1
            if word in _AUXILIARIES:
                return at
            if before in self.determiners or before == "of":
                continue
            has_twin = self._is_third_person(next_word)
            goes_on = self.is_object(after) or (
                has_twin and (not after or lower[start] in self.determiners)
            )
            if _ends_in_s(word) and goes_on:
                if self._is_third_person(word) or self._has_determiner(lower[at:]):
                    return guess if guess == at - 1 and lower[start] in self.determiners else at
                is_plain = lower[start] in self.determiners or (after and _ends_in_s(after[0]))
                guess = guess or (at if is_plain and lower[start] not in self.verbs else None)
            elif word in self.verbs and _ends_in_s(before) and after and not guess:
                return None if lower[start] in self.verbs else at  # "Users upload videos"
        return guess

    def _beside_object(self, part: list[str], before: _Clause) -> _Clause | None:
        """The clause before, with the part as its object, as in "handles login and billing"."""
        rest = before.rest
        places = [at for at, word in enumerate(rest) if word in self.prepositions]
        if not rest or part[0] in self.ends_noun or rest[0] in _PARTICLES:
            return None
        if places:  # After "to CSV", only another single word can follow.
            is_alike = len(part) == len(rest) - places[-1] - 1 == 1 and "between" not in rest
            return before._replace(rest=rest[:-1] + part) if is_alike else None
        # In "light and dark themes", the first part has no noun of its own.
        is_noun = _ends_in_s(rest[-1]) or rest[-1].endswith(("ing", "ion", "ment"))
        if not is_noun and any(map(_ends_in_s, part[1:])):
            return None
        shares_article = rest[0] in ("the", "their", "its") and part[0] not in self.determiners
        return before._replace(rest=[rest[0], *part] if shares_article else part)

    def _has_long_object(self, rest: list[str]) -> bool:
        return len(rest) > 1 and self.is_object(rest)

    def _has_determiner(self, part: list[str]) -> bool:
        """Whether the second word shows the first to be a verb: "ranks the results"."""
        marks = self.determiners | _PARTICLES | _PRONOUNS
        return len(part) > 2 and part[0].lower() not in self.ends_noun | marks and part[1] in marks

    def _is_third_person(self, word: str) -> bool:
        stems = (word[:-1], word[:-2], word[:-3] + "y")
        return word.endswith("s") and not self.verbs.isdisjoint(stems)


def _without_modal(subject: list[str]) -> list[str]:
    return [word for word in subject if word.lower() not in _MODALS]


def _tidy(part: str) -> str:
    return _LEFTOVERS.sub("", part).strip(" .,;:—–-")


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:] if sentence.split()[0].islower() else sentence


def _ends_in_s(word: str) -> bool:
    return word.isalpha() and word.endswith("s") and not word.endswith(("ss", "us", "is", "as"))
