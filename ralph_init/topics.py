"""One topic is one sentence without "and". The rule itself is in topic_rule.txt."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ralph_init.topics_grammar import whole_sentences, with_subject

MAX_LENGTH = 1000
SEVERAL_SENTENCES = "is several sentences"


class _Block(NamedTuple):
    """One paragraph of topic_rule.txt."""

    needles: list[str]  # The pattern is tried only on a sentence that holds one of these.
    fault: str
    pattern: str


class _Rule(NamedTuple):
    words: dict[str, frozenset[str]]
    exempt: list[_Block]
    joiners: list[_Block]


def problem(sentence: str, allow: Iterable[str] = ()) -> str | None:
    """Why the sentence is not one topic. `allow` holds more phrases that name one thing."""
    found = fault(sentence, allow)
    return found and f'A topic is one sentence without "and", but this one {found}.'


def fault(sentence: str, allow: Iterable[str] = ()) -> str | None:
    """What is wrong with the topic, worded to follow "This topic". None if nothing is."""
    sentence = sentence.strip()
    if not sentence:
        return "is empty"
    if len(sentence) > MAX_LENGTH:
        return f"is over {MAX_LENGTH:,} characters long"
    for block, match in _joiners(_blanked(sentence, allow)):
        return block.fault.replace("{}", " ".join(match[0].lower().split()))
    return None


def split(sentence: str, allow: Iterable[str] = ()) -> list[str]:
    """The topics that the sentence joins, each a whole sentence. Empty where that is unsure."""
    sentence = " ".join(sentence.split())[:MAX_LENGTH]
    blanked = _blanked(sentence, allow)
    joiners = list(_joiners(blanked))
    if not joiners:
        return [sentence] if sentence else []
    stops = [(m.end(), m.end()) for block, m in joiners if block.fault == SEVERAL_SENTENCES]
    if stops:
        first, *others = _cut(sentence, stops)
        parts = [first, *(with_subject(other, first, _rule().words) for other in others)]
        found = [split(part, allow) if part.count(" ") > 1 else [] for part in parts]
        return [topic for each in found for topic in each] if all(found) else []
    # Beside any joiner, each comma that is not exempt parts the items of a list.
    cuts = [match.span() for _, match in joiners]
    cuts += [comma.span() for comma in re.finditer(",", blanked)]
    proposed = whole_sentences(_cut(sentence, cuts), _rule().words)
    return proposed if proposed[1:] and not any(fault(each, allow) for each in proposed) else []


def _cut(text: str, spans: list[tuple[int, int]]) -> list[str]:
    parts, position = [], 0
    for start, end in sorted(spans):
        parts.append(text[position:start])
        position = max(position, end)
    return [part.strip() for part in (*parts, text[position:]) if part.strip()]


def _blanked(sentence: str, allow: Iterable[str]) -> str:
    """The sentence, at the same length, with "_" over whatever only looks like a joiner."""
    for phrase in sorted(allow, key=len, reverse=True):
        words = r"\s+".join(map(re.escape, phrase.split()))
        sentence = re.sub(rf"(?i)()(?<!\w){words}(?!\w)", _blank, sentence)
    for block in _applicable(_rule().exempt, sentence):
        sentence = _compiled(block.pattern).sub(_blank, sentence)
    return sentence


def _blank(match: re.Match[str]) -> str:
    return match[1].ljust(len(match[0]), "_")


def _joiners(blanked: str) -> Iterator[tuple[_Block, re.Match[str]]]:
    for block in _applicable(_rule().joiners, blanked):
        for match in _compiled(block.pattern).finditer(blanked):
            yield block, match


def _applicable(blocks: list[_Block], sentence: str) -> list[_Block]:
    text = f"{sentence.lower()}*"  # The needle `*` stands for any sentence.
    return [block for block in blocks if any(needle in text for needle in block.needles)]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile("(?isx)" + pattern)


@cache
def _rule() -> _Rule:
    rule = _Rule({}, [], [])
    alternatives: dict[str, str] = {}
    for block in Path(__file__).with_name("topic_rule.txt").read_text("utf-8").split("\n\n")[1:]:
        header, body = block.split("\n", 1)
        kind, name, why = f"{header} ".split(" ", 2)
        for placeholder, words in alternatives.items():
            body = body.replace(placeholder, words)
        if kind == "words":
            rule.words[name] = frozenset(body.split())
            alternatives[f"<{name}>"] = f"(?:{'|'.join(body.split())})"
        else:
            blocks = rule.exempt if kind == "exempt" else rule.joiners
            blocks.append(_Block(name.split("|"), why.strip(), body))
    return rule
