"""Finds the sections of a spec that are about a subject of their own."""

import re
from functools import lru_cache

from ralph_init.lint.document import Document, Heading

_FILLERS = """a an the of for to in on at by as with from into via its their this that each every
all any is are be can will shall should must and or it spec specification feature"""
# Words of the headings that any spec may have, whatever it is about.
_STOCK = """acceptance addition additional affected algorithm alternative analysis api appendix
approach architecture assumption background before after behavior behaviour benefit block blocked
case change checklist class cli code command compatibility complete completion component concept
concern config configuration consideration constant constraint context contract core created
criteria current data decision default definition dependency description design detail detailed
diagram directory do documentation done edge endpoint enhancement entity error estimate example
existing expected experience field file first flow format function functional future general goal
guidance guideline handling how identification identity impact implementation input integration
intended interface interaction issue item job jtbd key layout level limitation location log logging
manual message method metric migration mitigation model modified modify module motivation name need
new next non not note objective open option order other out outcome outline output overview
parameter path pattern performance plan point prerequisite principle priority problem property
proposal proposed purpose question rationale reference related relationship requirement resolved
responsibility risk rollout root cause rule scenario schema scope security solution solve source
state statement status step story strategy structure success summary system target task technical
technology test testing topic tradeoff type ui unit update usage use user ux validation verification
view what when why work workflow"""
_SEQUENCE = re.compile(
    r"(?:phase|step|stage|tier|scenario|test|example|task|option|ac|r|fr|us)\W*\d"
)
_WORD = re.compile(r"[^\W_]+")
_BODY = ("requirement", "feature", "capabilit", "functional", "changes", "specification")


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if word.endswith("s") and not word.endswith("ss") else word


_FILLER_WORDS = frozenset(_FILLERS.split())
_STOCK_WORDS = frozenset(map(_stem, _STOCK.split()))


def keywords(text: str) -> frozenset[str]:
    """The words that carry meaning, without plural or third-person endings."""
    return frozenset(map(_stem, set(_WORD.findall(text.lower())) - _FILLER_WORDS))


@lru_cache(maxsize=4096)
def _own_words(name: str) -> frozenset[str]:
    if _SEQUENCE.match(name) or "`" in name:
        return frozenset()
    return keywords(name.partition("(")[0]) - _STOCK_WORDS


def subjects(document: Document) -> list[Heading]:
    """Main sections, and parts of the requirements, that the title does not account for."""
    found, parent = [], ""
    for heading in document.headings:
        if heading.level == 2:
            parent = heading.name
        in_body = heading.level == 3 and parent.startswith(_BODY)
        if (heading.level == 2 or in_body) and _own_words(heading.name):
            found.append(heading)
    if not found:
        return []
    title = {
        word[:5] for word in keywords(document.title.name if document.title else document.name)
    }
    return [each for each in found if title.isdisjoint(word[:5] for word in _own_words(each.name))]
