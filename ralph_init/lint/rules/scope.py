"""T: one topic for each spec. Only a declared topic is firm enough to carry an error."""

import re
from collections.abc import Iterator

from ralph_init import topics
from ralph_init.lint.document import Document, is_change
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.runner.text import head

_TITLE_LABEL = re.compile(
    r"^(?:(?:feature )?(?:spec(?:ification)?|feature|task|prd|rfc)\b)?[\s\d.#-]*(?:[:—–]\s*|- )"
    r"|^[\d.]+\s|\s(?:spec|specification)$"
)
_UMBRELLA = re.compile(
    r"(?:user|account|admin|app|application|core|main|general|backend|whole|full|complete)s?"
    r" (?:system|platform|features|functionality|stuff)"
    r"|(?:.* )?(?:misc|miscellaneous|various|assorted)(?: .*)?"
    r"|everything|features|backend|frontend|platform|app|application|mvp|prd|other|polish|fixes"
    r"|improvements|enhancements|(?P<vague>core|general|common|utils|utilities|system)"
)


def _declared(scope: Scope, *, several_sentences: bool) -> Iterator[Hit]:
    allow = scope.project.config.lint_allow
    for spec in scope.specs:
        fault = spec.topic and topics.fault(spec.topic.sentence, allow)
        if spec.topic and fault and fault.startswith("joins") != several_sentences:
            halves = [f'"{head(half, 160)}"' for half in topics.split(spec.topic.sentence, allow)]
            proposal = f". Split it into {', '.join(halves[:6])}" if halves[1:] else ""
            yield Hit(spec, spec.topic.start, f"The topic {fault}{proposal}")


def joined_topics(scope: Scope) -> Iterator[Hit]:
    return _declared(scope, several_sentences=False)


def several_sentences(scope: Scope) -> Iterator[Hit]:
    return _declared(scope, several_sentences=True)


def wide_name(spec: Document, allow: tuple[str, ...]) -> str | None:
    """Why the spec's name or title points to several topics."""
    name = spec.name.replace("-", " ").replace("_", " ").lstrip("0123456789. ").lower()
    title = _TITLE_LABEL.sub("", spec.own_title[:200]).replace("-", " ")
    if any(phrase.lower() in (name, title) for phrase in allow):
        return None
    # Both the name and the title must join topics: "Billing & payments" alone may be one thing.
    if " and " in name and all(topics.fault(text, allow) for text in (name, title or name)):
        return f'The name "{spec.name}" joins topics by "and"'
    for kind, text in (("name", name), ("title", title)):
        found = _UMBRELLA.fullmatch(text)
        # A title may narrow `core.md` down to one thing.
        if found and not (found["vague"] and title.count(" ") > 1):
            return f'The {kind} "{text}" is an umbrella for many topics'
    return None


def wide_names(scope: Scope) -> Iterator[Hit]:
    allow = scope.project.config.lint_allow
    for spec in scope.specs:
        if not (spec.topic or is_change(spec.path)) and (reason := wide_name(spec, allow)):
            yield Hit(spec, spec.top, reason)


RULES = (
    Rule(
        "T001",
        "error",
        "The declared topic joins several topics",
        "Run `ralph-init spec split FILE`. If the phrase names one thing, add it to `lint.allow`.",
        'A topic is one sentence without "and". Its stand-ins count too: "&", "as well as", '
        '"along with", "plus", "also", a semicolon, a comma list and a slash. Fixed compounds '
        '("drag and drop", "Q&A"), ranges ("between 1 and 10"), paths, code spans and '
        "quotations are left alone, and so is any phrase under `lint.allow` in `ralph.toml`.",
        joined_topics,
        "Topic: Authentication handles user login and session management",
        "Topic: Authentication handles user login",
    ),
    Rule(
        "T002",
        "error",
        "The declared topic is several sentences",
        "Keep one sentence and move the rest down, or run `ralph-init spec split FILE`.",
        "A topic that needs a second sentence is usually two topics. Under a Topic heading, the "
        "first paragraph is the topic. The limit is 1,000 characters.",
        several_sentences,
        "Topic: The worker resizes images. It sends the weekly digest.",
        "Topic: The worker resizes images.",
    ),
    Rule(
        "T003",
        "warning",
        "The spec's name points to several topics",
        "Run `ralph-init spec split FILE`, or settle it with a `Topic:` line.",
        "Where no topic is declared, only the name is evidence: an umbrella such as "
        '`user-system.md` or `misc.md`, or a name with "and", such as `search-and-billing.md`, '
        "whose title joins topics too. This is a guess, so it is never an error, and a declared "
        "topic ends it.",
        wide_names,
        "# User system",
        "# User login",
        whole_file=True,
    ),
)
