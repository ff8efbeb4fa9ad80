"""S004 and S005: requirements that no test can check, or that say how in place of what."""

import re
from collections.abc import Iterator

from ralph_init.lint.document import Document
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.lint.phrases import cues, said

_VAGUE_CUES = cues(
    """fast quickly snappy intuitive intuitively friendly easy easily robust scalable efficient
    efficiently performant seamless seamlessly appropriate appropriately reasonable reasonably
    adequate adequately etc needed possible nice gracefully smooth smoothly"""
)
_VAGUE = re.compile(
    r"(?i)(?<![\w/.-])(?:(?P<open>etc\b\.?|and so on|as needed|(?:as|where) appropriate"
    r"|(?:where|if|when|whenever) possible)"
    r"|(?<!fail )(?<!fails )fast(?! (?:path|mode|forward|lane|refresh))|quickly|snappy"
    r"|gracefully(?=\W*$)|smooth(?:ly)?(?! scroll)"
    r"|intuitive(?:ly)?|user[- ]friendly|easy to \w+|easily|robust|scalable|efficient(?:ly)?"
    r"|performant|seamless(?:ly)?|appropriately|reasonabl[ey]|adequate(?:ly)?"
    r"|looks? nice)(?![\w/-])"
)
_MEASURE = re.compile(
    r"(?i)\d\s?(?:%|[mµn]?s\b|sec|min|hour|fps|hz|[kmg]i?b\b|px|click|tap|step)|[<>≤≥]\s?\d"
    r"|\b(?:under|within|least|most|than|up to) \d"
)
_BINDING = re.compile(r"(?i)\b(?:must|shall|should|needs? to|has to)\b")
_REASON = re.compile(r"(?i)\b(?:so that|so (?:I|we|they|users?)|because|rationale)\b")
_DEMANDS = re.compile(r"requirement|criteria|acceptance|behaviou?r|done|constraints|^rules")
_ASIDE = re.compile(
    r"^(?:background|context|why|current|references|problem)\b|motivation|rationale|\bnotes$"
    r"|out of scope|non.goal|not in scope|future|alternatives|risks|questions|user stor"
)

_DEFINITION = re.compile(
    r"\n[ \t]*(?:(?:export|default|async|pub|public|private|static|final)[ \t]+)*"
    r"(?:def|func|fn|function|fun|class|impl)[ \t]+[\w(]"
)
_STATEMENT = re.compile(r"\n[ \t]*(?:return|if|for|while|guard|try|await|match)\b")
_NOT_PROGRAMS = ("", "text", "txt", "md", "markdown", "mermaid", "sh", "bash", "shell", "console")
_SHOWS_BEHAVIOUR = re.compile(r"example|usage|test|scenario|input|output|current|problem|before")
_HOW_CUES = cues(
    """hash hashmap hashtable hashset linked loop singleton mutex factory observer strategy
    repository regex recursion variable usestate useeffect library crate npm class function
    method"""
)
_HOW = re.compile(
    r"(?i)\b(?:use|using) (?:an? |the )?(?:[\w`.-]+ ){0,2}?(?:hash ?(?:map|table|set)|linked list"
    r"|(?:for|while)[ -]loop|singleton|mutex|(?:factory|observer|strategy|repository) pattern"
    r"|regex|recursion|global variable|useState|useEffect|library|crate|npm package)\b"
    r"|\b(?:create|add|write|define|implement) an? (?:new |private |helper )*(?:[\w`]+ )?"
    r"(?:class|function|method) (?:called|named|in|`)"
)


def _under(spec: Document, offset: int, names: re.Pattern[str]) -> bool:
    return any(names.search(heading.name) for heading in spec.sections_at(offset))


def _is_requirement(spec: Document, start: int, line: str) -> bool:
    if line.lstrip().startswith("#") or _under(spec, start, _ASIDE):
        return False
    return bool(_BINDING.search(line)) or _under(spec, start, _DEMANDS)


def untestable(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        for start, line in said(spec, _VAGUE_CUES, "and so on"):
            demand = _REASON.split(line, maxsplit=1)[0]
            found = [m for m in _VAGUE.finditer(demand) if m["open"] or not _MEASURE.search(line)]
            if found and _is_requirement(spec, start, line):
                words = ", ".join(dict.fromkeys(f'"{match[0]}"' for match in found))
                yield Hit(spec, start + found[0].start(), f"No test can check {words}")


def implementation(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        if hit := _written_code(spec) or _dictated_means(spec):
            yield hit


def _written_code(spec: Document) -> Hit | None:
    blocks = [
        block
        for block in spec.code_blocks
        if block.language not in _NOT_PROGRAMS
        and _DEFINITION.search(block.code)
        and _STATEMENT.search(block.code)
        and not _under(spec, block.start, _SHOWS_BEHAVIOUR)
    ]
    if not blocks:
        return None
    others = f", as do {len(blocks) - 1} more" if blocks[2:] else ""
    return Hit(spec, blocks[0].start, f"This code block holds an implementation{others}")


def _dictated_means(spec: Document) -> Hit | None:
    for start, line in said(spec, _HOW_CUES):
        if (found := _HOW.search(line)) and _is_requirement(spec, start, line):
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
        "measure passes, and so do background, user stories and reasons.",
        untestable,
        "- Search must be fast.",
        "- Search must answer within 200 ms.",
    ),
    Rule(
        "S005",
        "warning",
        "Implementation detail stands in place of behaviour",
        "Say what must be true. Put lasting technical choices in AGENTS.md.",
        "Code in a spec goes stale, and the closing audit then holds the project to it. Finds code "
        "blocks with function bodies, and requirements that dictate a data structure, a class or "
        "a library. Signatures, schemas and examples pass. It is reported once for each spec.",
        implementation,
        "- The cache must use a hash map.",
        "- A repeated request must not reach the database.",
    ),
)
