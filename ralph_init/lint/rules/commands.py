"""A001: AGENTS.md and `checks` must name the same commands."""

import re
from collections.abc import Iterator

from ralph_init.lint.document import Document
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.runner.text import some

_LISTS_CHECKS = re.compile(r"\b(?:commands?|checks?|validation|verification|test(?:s|ing)?)\b")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_SHELLS = ("", "sh", "bash", "shell", "console", "zsh")
# How `ralph-init new` introduces its list, which must hold the checks and nothing else.
_GENERATED = "(`checks` in `ralph.toml`):"


def other_commands(scope: Scope) -> Iterator[Hit]:
    checks = scope.project.config.checks
    for agents in (file for file in scope.instructions if file.path == "AGENTS.md"):
        if generated := _generated_list(agents):
            offset, listed = generated
            wanted = [step for check in checks for step in _steps(check)]
            if surplus := [step for step in listed if step not in wanted]:
                yield Hit(agents, offset, f"`checks` lacks {_shown(surplus)}, which is listed here")
            elif missing := [step for step in wanted if step not in listed]:
                yield Hit(agents, offset, f"This list lacks {_shown(missing)}, which `checks` has")
        elif (start := _command_section(agents)) and (missing := _unlisted(checks, agents)):
            yield Hit(agents, start, f"These commands lack {_shown(missing)}, which `checks` has")


def _generated_list(agents: Document) -> tuple[int, list[str]] | None:
    for block in agents.code_blocks:
        if agents.text[max(block.start - 80, 0) : block.start].rstrip().endswith(_GENERATED):
            return block.start, _steps(block.code)
    return None


def _command_section(agents: Document) -> int | None:
    """The offset of the first section that tells how to check the work."""
    for index, heading in enumerate(agents.headings):
        if heading is not agents.title and _LISTS_CHECKS.search(heading.name):
            span = range(heading.end, agents.section_end(index))
            in_spans = _CODE_SPAN.findall(agents.prose, span.start, span.stop)
            has_block = any(b.start in span and b.language in _SHELLS for b in agents.code_blocks)
            if has_block or any(" " in code for code in in_spans):
                return heading.start
    return None


def _unlisted(checks: tuple[str, ...], agents: Document) -> list[str]:
    """The checks that AGENTS.md does not name. A person's own list may name more commands."""
    text = _plain(agents.text)
    return [step for check in checks for step in _steps(check) if _plain(step) not in text]


def _steps(script: str) -> list[str]:
    lines = (line.partition(" #")[0].strip().removeprefix("$ ") for line in script.split("\n"))
    steps = (" ".join(step.split()) for line in lines for step in line.split("&&"))
    return [step for step in steps if step and not step.startswith("#")]


def _plain(text: str) -> str:
    """A form in which `npm test` and `npm run test` are the same."""
    return " ".join(text.split()).replace(" run ", " ")


def _shown(commands: list[str]) -> str:
    return some([f"`{command}`" for command in commands])


RULES = (
    Rule(
        "A001",
        "warning",
        "AGENTS.md lists other commands than `checks`",
        "Make AGENTS.md and `checks` in ralph.toml agree.",
        "The agent runs what AGENTS.md lists, and the loop judges its work by `checks`. The list "
        "that `ralph-init new` wrote must match `checks`. A section of your own on commands or "
        "tests may list more, but each check must be named somewhere in the file.",
        other_commands,
        whole_file=True,
    ),
)
