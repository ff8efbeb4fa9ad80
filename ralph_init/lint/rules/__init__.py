"""Every rule, by code."""

from collections.abc import Iterable

from ralph_init.lint.rules import (
    budget,
    commands,
    completeness,
    duplicates,
    links,
    plan,
    scope,
    wording,
)
from ralph_init.runner.errors import Refusal

_GROUPS = (scope, completeness, wording, duplicates, links, plan, commands, budget)
RULES = {rule.code: rule for group in _GROUPS for rule in group.RULES}


def matching(prefix: str) -> set[str]:
    return {code for code in RULES if code.startswith(prefix.strip().upper())}


def named(prefixes: Iterable[str], source: str) -> set[str]:
    """The codes that the prefixes stand for. `source` says where the user wrote them."""
    codes: set[str] = set()
    for prefix in (part for given in prefixes for part in given.replace(",", " ").split()):
        if not matching(prefix):
            raise Refusal(
                f"{source}: no rule's code starts with `{prefix}`. Use {', '.join(RULES)}."
            )
        codes |= matching(prefix)
    return codes
