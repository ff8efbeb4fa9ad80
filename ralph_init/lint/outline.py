"""Finds the sections of a spec that are about a subject of their own."""

import re
from functools import lru_cache

from ralph_init.lint.document import Document
from ralph_init.runner.formats.layout import Heading

_FILLERS = """a an the of for to in on at by as with from into via its their this that each every
all any is are be can will shall should must and or it spec specification feature"""
# Words of the headings that any spec may have, whatever it is about.
_STOCK = """acceptance accessibility addition additional affected after algorithm also alternative
analysis api appendix approach architecture assumption background before behavior behaviour benefit
block blocked brief case cause change checklist class cli code command compatibility complete
completion component concept concern config configuration consideration constant constraint context
contract core coverage created criteria current data database debug decision default definition
delivery dependency description design desired detail detailed diagram directory do documentation
done e2e edge endpoint enhancement entity environment error estimate example executive existing
expected experience field file first flow format function functional future general goal guidance
guideline handling how identification identity impact implementation input integration intended
interaction interface issue item job jtbd key layout level limitation limiting location log logging
manual message method metric migration milestone mitigation mobile model modified modify module
motivation name need new next non not note objective open option order other out outcome outline
output overview parameter path pattern performance plan point prerequisite principle priority
privacy problem product property proposal proposed purpose question rate rationale recommended
reference related relationship request required requirement resolved response responsibility risk
rollout root rule running scenario schema scope security see shape solution solve source stack state
statement status step story strategy structure success summary system target task technical
technology test testing topic tradeoff truth type ui unit update usage use used user ux validation
variable verification view visual what when where why work workflow"""
# Sections that end so show one side of the subject: "Multiplayer considerations".
_SIDES = """consideration requirement note reference guideline breakdown integration schema
mechanism strategy example test check"""
_SEQUENCE = re.compile(
    r"(?:phase|step|stage|tier|scenario|test|example|task|option|ac|r|fr|us)\W*\d"
)
_NUMBER = re.compile(r"(?i)^\W*(?:requirement:|(?:[a-z]+[ -]?)?\d[\d.]*[.):]|\d[\d.]*(?= ))\s*")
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
    name = name.partition("(")[0].rstrip()
    is_side = _stem(name.rpartition(" ")[2]) in _SIDES.split()
    return frozenset() if is_side else keywords(name) - _STOCK_WORDS


def label(heading: Heading) -> str:
    """Without its number, or a word such as "Requirement:"."""
    return _NUMBER.sub("", heading.text) or heading.text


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
