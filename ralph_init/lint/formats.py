"""Findings as text for people, as JSON, and as annotations for GitHub Actions."""

import json
from collections.abc import Sequence

import click

from ralph_init.lint.model import Finding
from ralph_init.runner.text import count, printable

JSON_VERSION = 1
_COLOURS = {"error": "red", "warning": "yellow"}


def _safe(text: str) -> str:
    return text if text.isprintable() else " ".join(printable(text).split())


def condensed(findings: Sequence[Finding]) -> list[Finding]:
    """The findings for a terminal: one, put first, stands for all specs that declare no topic."""
    no_topic = [finding for finding in findings if finding.code == "S001"]
    if no_topic[1:]:
        message = f"No topic is declared here, nor in {count(len(no_topic) - 1, 'other spec')}"
        no_topic = [no_topic[0]._replace(message=message)]
    return no_topic + [finding for finding in findings if finding.code != "S001"]


def format_text(findings: Sequence[Finding], *, colour: bool = False) -> str:
    lines = []
    for path, line, column, code, severity, message, hint in findings:
        advice = f"    {severity}: {hint}"
        if colour:
            code = click.style(code, fg=_COLOURS[severity], bold=True)
            advice = click.style(advice, dim=True)
        lines.append(f"{_safe(path)}:{line}:{column}: {code} {_safe(message)}\n{advice}")
    return "\n".join(lines)


def summary(findings: Sequence[Finding], specs: int) -> str:
    checked = f"Checked {count(specs, 'spec')}" if specs else "Checked"
    if not findings:
        return f"{checked}: no findings."
    errors = sum(finding.severity == "error" for finding in findings)
    found = f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}"
    return f"\n{checked}: {found}. `ralph-init lint --explain CODE` says more."


def format_json(findings: Sequence[Finding]) -> str:
    return json.dumps({"version": JSON_VERSION, "findings": [each._asdict() for each in findings]})


def format_github(findings: Sequence[Finding]) -> str:
    return "\n".join(
        f"::{each.severity} file={_property(each.path)},line={each.line},col={each.column},"
        f"title={each.code}::{_data(f'{each.code} {each.message}')}%0A{_data(each.hint)}"
        for each in findings
    )


def _data(text: str) -> str:
    return _safe(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
