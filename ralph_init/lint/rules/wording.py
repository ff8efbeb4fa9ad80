"""S004 and S005: requirements that no test can check, or that say how in place of what."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from ralph_init.lint.cues import cues
from ralph_init.lint.document import Document
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.lint.phrases import said

_VAGUE_CUES = cues(
    """fast quickly snappy intuitive intuitively friendly easy easily robust scalable efficient
    efficiently performant seamless seamlessly possible appropriately reasonable reasonably
    adequate adequately etc nice gracefully smooth smoothly good""",
    phrases=("and so on", "as needed", "as appropriate", "where appropriate"),
)
_VAGUE = re.compile(
    r"(?i)(?<![\w/.-])(?:(?P<open>etc\b\.?(?![^()]*\))|and so on|as needed|(?:as|where) appropriate"
    r"|(?:where|if|when|whenever|as soon as) possible)"
    r"|(?<!fail )(?<!fails )fast(?! (?:path|mode|forward|lane|refresh))|quickly|snappy"
    r"|gracefully(?=\W*$)|smooth(?:ly)?(?! scroll)"
    r"|intuitive(?:ly)?|user[- ]friendly|easy to \w+|easily|robust|scalable|efficient(?:ly)?"
    r"|performant|seamless(?:ly)?|appropriately|reasonabl[ey]|adequate(?:ly)?"
    r"|looks? (?:nice|good)|good (?:performance|ux|user experience))(?![\w/-])"
)
_MEASURE = re.compile(
    r"(?i)\d\s?(?:%|[mµn]?s\b|sec|min|hour|fps|hz|[kmg]i?b\b|px|char|click|tap|step)|[<>≤≥]\s?\d"
    r"|\b(?:under|within|least|most|than|up to) \d"
)
_BINDING = re.compile(r"\b(?:must|shall|should|needs? to|has to)\b")
_REASON = re.compile(r"(?i)\b(?:so that|so (?:I|we|they|users?)|because|rationale)\b")
# What leads up to a demand: a bold label, a condition, or a whole user story.
_LEAD = re.compile(
    r"\W*(?:\d+\. )?(?:(?i:user story|objective|as an? \w+).*"
    r"|(?<=\*\*)(?i:given|when)\b.*?(?:\b(?i:then)\b|$)"
    r"|(?:GIVEN|WHEN|IF|WHILE|WHERE)\b.*?(?:THEN|SHALL|$)|(?<=\*\*)[^*]{1,60}(?:\*\*:|:\*\*))"
)
_SHUTDOWN = re.compile(r"(?i)\b(?:stop|shut|exit|clos|terminat|fail|degrad|disconnect)")
_DEMANDS = re.compile(r"(?m)requirement|criteria|acceptance|behaviou?r|done|constraints|^rules")
_ASIDE = re.compile(
    r"(?m)^(?:background|context|why|current|references|problem)\b|motivation|rationale|\bnotes$"
    r"|out of scope|non.goal|not in scope|future|alternatives|risks|questions|user stor"
    r"|^(?:purpose|introduction|glossary|key entities|assumptions|clarifications|removed )"
)

_DEFINITION = re.compile(
    r"\n[ \t]*(?:(?:export|default|async|pub|public|private|static|final)[ \t]+)*"
    r"(?:(?:def|func|fn|function|fun|class|impl)[ \t]+[\w(]|const \w+ = (?:async )?\([^()]*\) =>"
    r"|(?<=[ce] )[\w<>\[\]]+ \w+\([^()]*\) \{)"  # The last is a method in Java or C#.
)
_STATEMENT = re.compile(r"\n[ \t]*(?:return|if|for|while|guard|try|await|match)\b")
_NOT_PROGRAMS = ("", "text", "txt", "md", "markdown", "mermaid", "sh", "bash", "shell", "console")
_SHOWS_BEHAVIOUR = re.compile(r"example|usage|test|scenario|input|output|current|problem|before")
_HOW_CUES = cues(
    """hash hashmap hashtable hashset linked loop singleton mutex factory observer strategy
    repository variable usestate useeffect library crate npm called named
    redis postgres postgresql mysql mongodb sqlite sqlalchemy prisma redux lodash"""
)
_ORDERS = re.compile(r"us(?:e|ing) |(?:class|function|method) (?:called|named)")
_HOW = re.compile(
    r"(?i)\b(?:use|using) (?:an? |the )?(?:[\w`.-]+ ){0,2}?(?:hash ?(?:map|table|set)|linked list"
    r"|(?:for|while)[ -]loop|singleton|mutex|(?:factory|observer|strategy|repository) pattern"
    r"|global variable|useState|useEffect|(?<!the )(?<!an )(?<! a )(?:library|crate|npm package)"
    r"|redis|postgres(?:ql)?|mysql|mongodb|sqlite|sqlalchemy|prisma|redux|lodash)\b"
    r"|\b(?:create|add|write|define|implement) an? (?:new |private |helper )*(?:[\w`]+ )?"
    r"(?:class|function|method) (?:called|named)"
)


@lru_cache(maxsize=1024)
def _kind(sections: str) -> Literal["aside", "demands", "other"]:
    if _ASIDE.search(sections):
        return "aside"
    return "demands" if not sections or _DEMANDS.search(sections) else "other"


def _is_requirement(spec: Document, start: int, line: str) -> bool:
    kind = "aside" if line.lstrip().startswith("#") else _kind(spec.sections_at(start))
    return kind == "demands" or (kind == "other" and bool(_BINDING.search(line.lower())))


def _demand(line: str) -> tuple[int, int]:
    """The span of the line that says what must be true, without its condition or reason."""
    lead, reason = _LEAD.match(line), _REASON.search(line)
    return lead.end() if lead else 0, reason.start() if reason else len(line)


def untestable(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        for start, line in said(spec, _VAGUE_CUES):
            if not _is_requirement(spec, start, line):
                continue
            if found := [m for m in _VAGUE.finditer(line, *_demand(line)) if _is_vague(m, line)]:
                words = ", ".join(dict.fromkeys(f'"{match[0]}"' for match in found))
                yield Hit(spec, start + found[0].start(), f"No test can check {words}")


def _is_vague(vague: re.Match[str], line: str) -> bool:
    """False where the line gives a measure, or the word has a fixed meaning."""
    if vague[0].lower() == "gracefully" and _SHUTDOWN.search(line):
        return False
    return bool(vague["open"]) or not _MEASURE.search(line)


def implementation(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        if hit := _written_code(spec) or _dictated_means(spec):
            yield hit


def _written_code(spec: Document) -> Hit | None:
    blocks = [
        block
        for block in spec.code_blocks
        if block.language not in _NOT_PROGRAMS
        and _STATEMENT.search(block.code)
        and _DEFINITION.search(block.code)
        and not _SHOWS_BEHAVIOUR.search(spec.sections_at(block.start))
    ]
    if not blocks:
        return None
    others = f" (the first of {len(blocks)})" if blocks[1:] else ""
    return Hit(spec, blocks[0].start, f"This code block holds an implementation{others}")


def _dictated_means(spec: Document) -> Hit | None:
    for start, line in said(spec, _HOW_CUES):
        found = _ORDERS.search(line.lower()) and _HOW.search(line, *_demand(line))
        if found and _is_requirement(spec, start, line):
            words = spec.prose[start + found.start() : start + found.end()].rstrip("` ")
            return Hit(spec, start + found.start(), f'"{words}" says how to build it, not what')
    return None


RULES = (
    Rule(
        "S004",
        "warning",
        "A requirement cannot be tested",
        "Give a number, the full list or a result that can be observed.",
        'Finds words such as "fast", "intuitive", "robust", "where possible" and "etc." in '
        'requirements, in criteria and in sentences with "must" or "should". A line that gives a '
        "measure passes, and so do background, user stories, conditions, reasons and examples in "
        "brackets.",
        untestable,
        "- Search must be fast.",
        "- Search must answer within 200 ms.",
    ),
    Rule(
        "S005",
        "warning",
        "Implementation detail stands in place of behaviour",
        "Say what must be true. Put lasting technical choices in AGENTS.md.",
        "Code in a spec goes stale, and its audit then holds the project to it. Finds code "
        "blocks with function bodies, and requirements that dictate a data structure, a class, a "
        "library or a database. Signatures, schemas and examples pass. It is reported once for "
        "each spec.",
        implementation,
        "- The cache must use a hash map.",
        "- A repeated request must not reach the database.",
    ),
)
