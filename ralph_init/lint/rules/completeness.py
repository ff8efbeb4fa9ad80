"""S001 to S003: what a spec lacks."""

import re
from collections.abc import Iterator

from ralph_init.lint.cues import cues
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.lint.phrases import said

_PLACEHOLDER = re.compile(
    r"\b(?:TODO|FIXME|XXX|TKTK)\b(?![./_-]\w)|(?i:\btb[dc]\b|\btodo(?=:)|\blorem ipsum)|\?{3}"
    r"|(?i:\bto be (?:determined|decided|defined|written|filled in)(?=\s*(?:[.)\]|]|later|$)))"
    r"|(?i:[\[<](?:needs clarification|placeholder(?!>)|insert|describe|fill in)\b[^\]>]{0,400}"
    r"[\]>](?![(\[]))"
)
_PLACEHOLDER_CUES = cues(
    "todo fixme xxx tktk tbd tbc lorem clarification placeholder insert describe fill",
    phrases=("be determined", "be decided", "be defined", "be written", "be filled"),
)
# What the tools write themselves: Spec Kit's "No [NEEDS CLARIFICATION] markers remain", and the
# purpose that OpenSpec gives to a spec whose requirements are complete.
_BOILERPLATE = re.compile(
    r"(?i)\b(?:no|zero|any|all|use|mark(?:ed)?(?: with)?) \W{0,2}\[needs"
    r"|\[needs clarification\W+marker|^TBD - created by archiving"
)
# A spec may well be about to-do lists, TODO comments or numbers such as XXX-XXXX.
_AS_A_WORD = re.compile(
    r"(?:TODO|FIXME|XXX)(?:s\b|\s+(?:(?:check)?list|comment|item|marker|app|column|state|status|tag"
    r"|entr|file))|(?i:\b(?:a|an|the|no|any|each|every|as|to|from|in|of)\s+)(?:TODO|FIXME)(?!:)"
    r"|[/$#:.-]XXX|XXX-|TODO\W{1,5}(?:FIXME|IN.PROGRESS|DOING|DONE)|TODO (?:or|and) [A-Z]{4}"
)
_MARKER = re.compile("TODO|FIXME|XXX")
_PLAINLY_A_MARKER = re.compile(r"(?:TODO|FIXME|XXX)(?:[*_]*:|\(|\W*$)")
# The commonest forms of criteria. A match saves parsing the spec. An OpenSpec change that only
# removes or renames requirements matches too, since it needs no criteria.
_NEEDS_NO_MORE = re.compile(
    r"\n(?:#{2,4} Scenario: \w|## RE(?:MOV|NAM)ED Requirements"
    r"|(?:#{2,4} |\*\*)(?:Acceptance|Success) (?:[Cc]riteria|Scenarios)[*:]*\n+"
    r"(?:### .*\n+)?(?:-|1\.) (?:\[[ x]\] )?[*`]*\w)"
)


def no_topic(scope: Scope) -> Iterator[Hit]:
    return (Hit(spec, spec.top, "No topic is declared") for spec in scope.specs if not spec.topic)


def no_criteria(scope: Scope) -> Iterator[Hit]:
    for spec in (spec for spec in scope.specs if not _NEEDS_NO_MORE.search(spec.prose)):
        from ralph_init.runner.formats import criteria  # Slow to import, and often not needed.

        if not criteria.has_any(spec):
            if empty := next(criteria.headings(spec), None):
                yield Hit(spec, empty.start, f'"{empty.text}" is empty')
            else:
                yield Hit(spec, spec.top, "There are no acceptance criteria")


def placeholders(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        lines = said(spec, _PLACEHOLDER_CUES, "???" if "?" in spec.prose else "")
        lines = [(start, line) for start, line in lines if not _BOILERPLATE.search(line)]
        uses = {start for start, line in lines if _AS_A_WORD.search(line)}
        for start, line in lines:
            for found in _PLACEHOLDER.finditer(line):
                # Where the spec uses TODO as a word, only "TODO:" and the like count.
                plain = start not in uses and _PLAINLY_A_MARKER.match(line, found.start())
                if plain or not uses or not _MARKER.fullmatch(found[0]):
                    shown = re.sub("``+", "…", found[0])  # Quotations are masked with backticks.
                    yield Hit(spec, start + found.start(), f'"{shown}" is a placeholder')
                    break


RULES = (
    Rule(
        "S001",
        "warning",
        "No topic is declared",
        "Run `ralph-init spec topics`, or add a line `Topic: ...` under the title.",
        "The topic says what belongs in the spec, and lets the linter check its scope with "
        "certainty. A `Topic:` line in any case or emphasis declares it, and so does a heading "
        "named Topic or Topic of Concern. Text output reports this once for all specs.",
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
        "The loop proves each criterion, and without any it can prove nothing. A section or label "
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
