"""S001 to S003: what a spec lacks."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ralph_init.lint.document import Document
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.lint.phrases import cues, said

_CRITERIA = re.compile(
    r"\bacceptance\b|\b(?:success|completion|done|exit|validation|test|pass) (?:criteri|conditions)"
    r"|definition of done|\bdone (?:when|means|looks|condition)|\bscenarios?\b"
    r"|^(?:dod|acs?|criteria)\b"
    r"|^(?:manual )?(?:verification|verify|how to verify)(?: steps| plan| checklist| criteria)?$"
    r"|\btest cases\b|^expected (?:results?|outcomes?)$|(?:completion|validation) checklist"
    r"|^(?:verification|validation) (?:&|and) |(?:&|and) verification$"
)
_LABELS = ("acceptance", "criteria", "done", "scenario", "verif")
_LABEL = re.compile(r"[\s>*_+-]*([\w ]{2,40})(?:[*_]*:[*_]*|[*_]{2})")
_GIVEN_WHEN_THEN = re.compile(r"\n[\s>*_+\[\]x\d.-]{0,12}(?:given|when)\b[^#]{1,300}?\bthen\b")

_PLACEHOLDER = re.compile(
    r"\b(?:TODO|FIXME|XXX|TKTK)\b(?![./_-]\w)|(?i:\btb[dc]\b|\btodo(?=:)|\blorem ipsum)|\?{3}"
    r"|(?i:\bto be (?:determined|decided|defined|written|filled in)(?=\s*(?:[.)\]|]|later|$)))"
    r"|(?i:[\[<](?:needs clarification|placeholder|insert|describe|fill in|your)\b[^\]>]{0,200}"
    r"[\]>](?![(\[]))"
)
_PLACEHOLDER_CUES = cues(
    """todo fixme xxx tktk tbd tbc lorem determined decided defined written filled clarification
    placeholder insert describe fill your"""
)
# A spec may well be about to-do lists, TODO comments or numbers such as XXX-XXXX.
_AS_A_WORD = re.compile(
    r"(?:TODO|FIXME|XXX)(?:s\b|\s+(?:(?:check)?list|comment|item|marker|app|column|state|status|tag"
    r"|entr|file))|(?i:\b(?:a|an|the|no|any|each|every|as|to|from|in|of)\s+)(?:TODO|FIXME)(?!:)"
    r"|[/$#:.-]XXX|XXX-|TODO\W{1,5}(?:FIXME|IN.PROGRESS|DOING|DONE)|TODO (?:or|and) [A-Z]{4}"
)
_MARKER = re.compile("TODO|FIXME|XXX")
_PLAINLY_A_MARKER = re.compile(r"(?:TODO|FIXME|XXX)(?:[*_]*:|\(|\W*$)")


def no_topic(scope: Scope) -> Iterator[Hit]:
    return (Hit(spec, spec.top, "No topic is declared") for spec in scope.specs if not spec.topic)


@lru_cache(maxsize=4096)
def _names_criteria(name: str) -> bool:
    return bool(_CRITERIA.search(name))


def no_criteria(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        empty = None
        for index in reversed(range(len(spec.headings))):
            heading = spec.headings[index]
            if heading is not spec.title and _names_criteria(heading.name):
                start, end = heading.end, spec.section_end(index)
                if spec.prose[start:end].strip(" \t\n-*[]") or spec.has_code(start, end):
                    break
                empty = heading
        else:
            if _has_unheaded_criteria(spec):
                continue
            if empty:
                yield Hit(spec, empty.start, f'"{empty.text}" is empty')
            else:
                yield Hit(spec, spec.top, "There are no acceptance criteria")


def _has_unheaded_criteria(spec: Document) -> bool:
    for needle in _LABELS:
        for _, line in spec.lines_with(needle):
            if (label := _LABEL.match(line)) and _names_criteria(label[1].strip().lower()):
                return True
    if any(block.language in ("gherkin", "feature") for block in spec.code_blocks):
        return True
    shouted = "THEN" in spec.prose
    return ("given" in spec.lower or shouted) and bool(_GIVEN_WHEN_THEN.search(spec.lower))


def placeholders(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        lines = said(spec, _PLACEHOLDER_CUES, "???")
        uses = {start for start, line in lines if _AS_A_WORD.search(line)}
        for start, line in lines:
            for found in _PLACEHOLDER.finditer(line):
                # Where the spec uses TODO as a word, only "TODO:" and the like count.
                plain = start not in uses and _PLAINLY_A_MARKER.match(line, found.start())
                if plain or not uses or not _MARKER.fullmatch(found[0]):
                    yield Hit(spec, start + found.start(), f'"{found[0]}" is a placeholder')
                    break


RULES = (
    Rule(
        "S001",
        "warning",
        "No topic is declared",
        'Add a line `Topic: ...` under the title: one sentence without "and".',
        "The topic says what belongs in the spec, and lets the linter check its scope with "
        "certainty. A `Topic:` line in any case or emphasis declares it, and so does a heading "
        "named Topic or Topic of Concern.",
        no_topic,
        "# Export",
        "# Export\n\nTopic: The exporter writes a report as CSV",
        whole_file=True,
    ),
    Rule(
        "S002",
        "warning",
        "There are no acceptance criteria",
        "Under `## Acceptance criteria`, list results that a test can observe.",
        "Without criteria, the agent decides for itself when the work is done. A section or label "
        "named Acceptance Criteria, Success Criteria, Definition of Done, Done When, Verification, "
        "Test Cases or Scenario counts, as do Given/When/Then lines. An empty section does not.",
        no_criteria,
        "## Acceptance criteria",
        "## Acceptance criteria\n\n- An empty report gives a file with only the header row.",
        whole_file=True,
    ),
    Rule(
        "S003",
        "warning",
        "A placeholder was left in",
        "Decide it now, or the agent will decide it for you.",
        'Finds TODO, TBD, FIXME, "???", "to be decided", lorem ipsum and prompts such as '
        "`[NEEDS CLARIFICATION]` or `[insert name]`, outside code, comments and quotations.",
        placeholders,
        "- Links expire after TBD hours.",
        "- Links expire after 24 hours.",
    ),
)
