"""B: what fits into an agent's context. F: files that cannot be read at all."""

from collections.abc import Iterator

from ralph_init.lint.document import BYTES_PER_TOKEN, Document
from ralph_init.lint.model import Card, Hit, Rule, Scope

FILE_BUDGET = 5_000
CONTEXT_BUDGET = 176_000


def _always_loaded(scope: Scope) -> int:
    """AGENTS.md and the longest prompt."""
    prompts = [each.tokens for each in scope.instructions if each.path != "AGENTS.md"]
    return sum(each.tokens for each in scope.instructions) - sum(prompts) + max(prompts, default=0)


def _sizes(scope: Scope) -> Iterator[tuple[Document | Card, int, bool]]:
    """Each file that is over its budget, its size, and whether an agent can load it at all."""
    fixed = _always_loaded(scope)
    room = CONTEXT_BUDGET - fixed if fixed < CONTEXT_BUDGET else CONTEXT_BUDGET
    for files, limit in ((scope.instructions, CONTEXT_BUDGET), (scope.cards, room)):
        for file in files:
            if file.tokens > FILE_BUDGET:
                yield file, file.tokens, file.tokens <= limit


def over_budget(scope: Scope) -> Iterator[Hit]:
    for file, tokens, fits in _sizes(scope):
        if fits:
            yield Hit(file, 1, f"About {tokens:,} tokens, over the budget of {FILE_BUDGET:,}")


def crowded(scope: Scope) -> Iterator[Hit]:
    feature = scope.project.feature_specs()
    planned = [
        spec
        for spec in scope.cards
        if (spec.path in feature if feature else spec.path.startswith("specs/"))
    ]
    files = [*map(Card.of, scope.instructions), *planned]
    total = _always_loaded(scope) + sum(spec.tokens for spec in planned)
    if total > CONTEXT_BUDGET and all(fits for _, _, fits in _sizes(scope)):
        message = f"Planning loads about {total:,} tokens, over the budget of {CONTEXT_BUDGET:,}"
        yield Hit(
            max(files, key=lambda file: file.tokens), 1, f"{message}. This is the largest file"
        )


def cannot_fit(scope: Scope) -> Iterator[Hit]:
    for file, tokens, fits in _sizes(scope):
        if not fits:
            yield Hit(file, 1, f"About {tokens:,} tokens, which overflows the agent's context")


def unreadable(scope: Scope) -> Iterator[Hit]:
    return (Hit(file, len(file.text) - 1, reason) for file, reason in scope.unreadable)


RULES = (
    Rule(
        "B001",
        "warning",
        "A spec, a prompt or AGENTS.md is over its token budget",
        "Shorten it or split it: every token loaded is one that the agent cannot work with.",
        f"Each has a budget of {FILE_BUDGET:,} tokens. A token is taken to be {BYTES_PER_TOKEN} "
        "bytes of UTF-8.",
        over_budget,
        whole_file=True,
    ),
    Rule(
        "B002",
        "warning",
        "Together, the specs are over the context budget",
        "Move finished specs out of specs/, or plan in parts with `./loop.sh plan --scope`.",
        f"The prompt, AGENTS.md and the specs share about {CONTEXT_BUDGET:,} tokens. Planning "
        "reads every spec in `specs/`, or else those of the feature that is being built.",
        crowded,
        whole_file=True,
    ),
    Rule(
        "B003",
        "error",
        "A file cannot fit into the agent's context",
        "Split it, and move data into files that the agent can search.",
        f"With the prompt and AGENTS.md, this one file takes more than {CONTEXT_BUDGET:,} tokens, "
        "so no agent can work from it.",
        cannot_fit,
        whole_file=True,
    ),
    Rule(
        "F001",
        "error",
        "A file cannot be read",
        "Correct the file: no other rule has checked it.",
        "The file is not UTF-8, holds the markers of a merge conflict, is too large, or may not "
        "be opened.",
        unreadable,
    ),
)
