"""The rule reference, for docs/rules.md and `lint --explain`."""

import textwrap

from ralph_init.lint.model import Rule
from ralph_init.lint.rules import RULES, named

_INTRODUCTION = """\
# Lint rules

<!-- Generated from ralph_init/lint/rules. Edit the rules, not this page. -->

`ralph-init lint` exits 1 for an error, and for a warning only with `--strict`.
[Writing specs](writing-specs.md) shows how to select and ignore rules.

| Code | Severity | Finds |
|---|---|---|"""


def reference() -> str:
    rows = [
        f"| [{r.code}](#{r.code.lower()}) | {r.severity} | {r.summary} |" for r in RULES.values()
    ]
    return "\n\n".join(["\n".join([_INTRODUCTION, *rows]), *map(_describe, RULES.values())]) + "\n"


def explain(prefix: str) -> str:
    codes = named([prefix], "--explain") or RULES
    return "\n\n".join(_describe(rule) for rule in RULES.values() if rule.code in codes)


def _describe(rule: Rule) -> str:
    prose = [f"{rule.summary} ({rule.severity}).", rule.explanation, rule.hint]
    parts = [
        f"## {rule.code}",
        *(textwrap.fill(part, 96, break_on_hyphens=False) for part in prose),
    ]
    if rule.failing:
        parts += ["Reported:", f"```markdown\n{rule.failing}\n```"]
        parts += ["Passes:", f"```markdown\n{rule.passing}\n```"]
    return "\n\n".join(parts)
