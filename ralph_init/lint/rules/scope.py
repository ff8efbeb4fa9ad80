"""T: one topic for each spec. Only a declared topic is firm enough to carry an error."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ralph_init import topics
from ralph_init.lint import outline
from ralph_init.lint.document import Document, opening_sentence
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.runner.text import head

_TITLE_LABEL = re.compile(
    r"(?i)^(?:(?:feature )?(?:spec(?:ification)?|feature|task|prd|rfc)\b)?[\s\d.#-]*(?:[:—–]\s*|- )"
    r"|^[\d.]+\s|\s(?:spec|specification)$"
)
_UMBRELLA = re.compile(
    r"(?:user|account|admin|auth|app|application|core|main|general|backend|business|content"
    r"|data|customer|whole|full|complete)s? (?:system|platform|features|functionality|stuff|module)"
    r"|(?:.* )?(?:misc|miscellaneous|various|assorted)(?: .*)?"
    r"|everything|features|backend|frontend|platform|app|application|mvp|prd|other|polish|fixes"
    r"|improvements|enhancements|(?P<vague>core|general|common|utils|utilities|system|infrastructure)"
)
# "Image upload & preview" and "Checkout: cart, address, payment" name the sides of one thing.
_SIDES_OF_ONE = re.compile(r"[^&,]+ [^&, ]+ & [^&, ]+|[^&,:]+(?::| [—–-]) [^&,]+,[^&]+")
_SEVERAL = re.compile(
    r"(?i)\b(?:adds?|covers?|introduces?|defines?|describes?|specifies|implements?|combines?"
    r"|bundles?|addresses)\s+(?:two|three|four|five|six|several|[2-9])\s+(?:\w+\s+){0,2}?"
    r"(?:apis|features|capabilities|subsystems|systems|concerns|improvements|enhancements|changes"
    r"|fixes|issues|areas|topics|commands|tools)\b"
)
_AND = re.compile(r"(?i)[&+,]| (?:and|plus) ")
_SYSTEM = re.compile(r" (?:system|platform)(?: spec| specification)?$")
_COVERING = re.compile(r"(?i)\b(?:covering|covers|spanning|bundles|bundling)\s")
_LEADS_TO_DETAILS = re.compile(
    r"(?i)\b(?:with|using|that|which|for|to|by|of|is|are|can|the|as)\b|[(:]"
)
_NUMBERED_FEATURE = re.compile(r"(?:f|feature |part |fix |issue |improvement )\d+\b")
# Weak signs add up. A section counts if it has a subject of its own.
_SECTION, _SUBSECTION, _LIST_IN_OPENING, _SYSTEM_IN_TITLE, _ENOUGH = 3, 2, 6, 6, 15


class Sign(NamedTuple):
    """Evidence of several topics."""

    what: str
    parts: list[str]


def _proposal(parts: Sequence[str]) -> str:
    if len(parts) < 2:
        return "Split it into one spec for each activity"
    shown = ", ".join(f'"{head(part, 160)}"' for part in parts[:6])
    return f"Split it into {shown}{', …' if len(parts) > 6 else ''}"


def _declared(scope: Scope, *, several_sentences: bool) -> Iterator[Hit]:
    allow = scope.project.config.lint_allow
    for spec in scope.specs:
        fault = spec.topic and topics.fault(spec.topic.sentence, allow)
        if spec.topic and fault and fault.startswith("joins") != several_sentences:
            parts = topics.split(spec.topic.sentence, allow)
            yield Hit(spec, spec.topic.start, f"The topic {fault}. {_proposal(parts)}")


def _names(spec: Document) -> dict[str, str]:
    file_name = spec.name.rpartition("__")[2].replace("-", " ").replace("_", " ")
    names = {"title": spec.title.text} if spec.title else {}
    names["file name"] = file_name.lstrip("0123456789. ")
    return {kind: _TITLE_LABEL.sub("", name[:200]).strip("* ") for kind, name in names.items()}


def _joined_name(names: dict[str, str], opening: str, allow: tuple[str, ...]) -> Sign | None:
    title, file_joins = names.get("title", ""), _AND.search(names["file name"])
    # A file name cannot show that "and" is part of a quotation or a name, but a title can.
    kind = "file name" if file_joins and not _AND.search(title) else "title"
    name = names.get(kind, "")
    fault = topics.fault(name, allow) or ""
    if fault.startswith("joins") and (file_joins or not _is_loose(name, opening, allow)):
        return Sign(f"The {kind} {fault}", topics.split(name, allow))
    return None


def _is_loose(title: str, opening: str, allow: tuple[str, ...]) -> bool:
    """Titles often join the sides of one thing, or two words for it: "Persistence & storage"."""
    if _SIDES_OF_ONE.fullmatch(title):
        return True
    described = not outline.keywords(title).isdisjoint(outline.keywords(opening))
    return " & " in title and "," not in title and described and not topics.fault(opening, allow)


def _umbrella(spec: Document, names: dict[str, str], allow: tuple[str, ...]) -> Sign | None:
    if any(phrase.lower() == name.lower() for phrase in allow for name in names.values()):
        return None
    for kind, name in names.items():
        found = _UMBRELLA.fullmatch(name.lower())
        # A title may narrow `core.md` down to one thing.
        if found and not (found["vague"] and names.get("title", "").count(" ") > 1):
            parts = [outline.label(heading) for heading in outline.subjects(spec)]
            return Sign(f'The {kind} "{name}" is an umbrella for many topics', parts)
    return None


def _wide_structure(spec: Document, opening: str, allow: tuple[str, ...]) -> Sign | None:
    features = [outline.label(each) for each in spec.headings if _NUMBERED_FEATURE.match(each.name)]
    if len(features) >= 3:
        return Sign(f"The spec lists {len(features)} separate features", features)
    if listed := _listed_subjects(opening, allow):
        return Sign("The opening lists separate subjects", listed)
    subjects = outline.subjects(spec)
    weight = sum(_SECTION if heading.level == 2 else _SUBSECTION for heading in subjects)
    if opening.count(",") > 1 and " and " in opening:
        weight += _LIST_IN_OPENING
    if spec.title and _SYSTEM.search(spec.title.name):
        weight += _SYSTEM_IN_TITLE
    if weight < _ENOUGH:
        return None
    labels = [outline.label(heading) for heading in subjects]
    return Sign(f"{len(labels)} sections have subjects that the title lacks", labels)


def _listed_subjects(sentence: str, allow: tuple[str, ...]) -> list[str]:
    """What the first sentence lists, if it lists subjects and not the details of one."""
    if several := _SEVERAL.search(sentence):
        listed = sentence[several.end() :]
        return topics.split(listed.partition(": ")[2] or listed, allow) or [sentence]
    if sentence.count(",") < 2:
        return []
    if covering := _COVERING.search(sentence):
        sentence = sentence[covering.end() :]
    elif _LEADS_TO_DETAILS.search(first := sentence.partition(",")[0]) or " " not in first:
        return []
    parts = topics.split(sentence, allow)
    # A list of objects shares its verb: "Shows names, dates and sizes".
    distinct = len({part.split()[0] for part in parts})
    return parts if distinct >= 3 else []


def joined_topics(scope: Scope) -> Iterator[Hit]:
    return _declared(scope, several_sentences=False)


def several_sentences(scope: Scope) -> Iterator[Hit]:
    return _declared(scope, several_sentences=True)


def inferred_split(spec: Document, allow: tuple[str, ...]) -> Sign | None:
    names, opening = _names(spec), opening_sentence(spec)
    return (
        _joined_name(names, opening, allow)
        or _umbrella(spec, names, allow)
        or _wide_structure(spec, opening, allow)
    )


def inferred_topics(scope: Scope) -> Iterator[Hit]:
    for spec in scope.specs:
        if not spec.topic and (sign := inferred_split(spec, scope.project.config.lint_allow)):
            yield Hit(spec, spec.top, f"{sign.what}. {_proposal(sign.parts)}")


RULES = (
    Rule(
        "T001",
        "error",
        "The declared topic joins several topics",
        "Run `ralph-init spec split FILE`. If the phrase names one thing, add it to `lint.allow`.",
        'A topic is one sentence without "and". Its stand-ins count too: "&", "as well as", '
        '"along with", "plus", "also", a semicolon, a comma list and a slash. Fixed compounds '
        '("drag and drop", "Q&A"), names, ranges ("between 1 and 10"), paths, code spans and '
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
        "The spec seems to cover several topics",
        "Run `ralph-init spec split FILE`, or settle it with a `Topic:` line.",
        "Where no topic is declared, the evidence is a title or file name that joins topics, an "
        "umbrella name such as `user-system.md` or `misc.md`, three or more numbered features, an "
        "opening that lists separate subjects, or many sections whose subjects the title lacks. A "
        'title that seems to name two sides of one thing ("Image upload & preview") passes. '
        "This is a guess, so it is never an error, and a declared topic ends it.",
        inferred_topics,
        "# Billing & notifications",
        "# Billing",
        whole_file=True,
    ),
)
