"""Writes the reference pages from the code. With --picture, also redraws the README's picture."""

import io
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from ralph_init.cli import cli
from ralph_init.lint.reference import reference
from ralph_init.runner import arguments, config

DOCS = Path(__file__).resolve().parent.parent / "docs"
NOTICE = "<!-- Written by scripts/generate_docs.py. Change the code, then run it. -->"
CONFIGURATION = """\
# Configuration

{notice}

`ralph.toml` stands beside `loop.sh`, and may hold up to 1 MB. Every key is optional, and an unknown
key is an error. Times read `"90s"`, `"10m"`, `"8h"` or `"1h30m"`. A flag of
[`./loop.sh`](commands.md#loopsh) overrides its key for one run.

| Key | Default | Meaning |
|---|---|---|
{rows}

[Agents](agents.md), [workspaces](workspaces.md), [the sandbox](sandbox.md),
[steering](steering.md) and [writing specs](writing-specs.md) have examples.

`loop.sh` looks for Python 3.11 or newer on `PATH`, or takes the one in `RALPH_PYTHON`. `NO_COLOR`
turns colour off.
"""
# Rich's own template loads a font from the web.
PICTURE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace;
  font-size: {char_height}px; line-height: {line_height}px; }}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def pages() -> dict[str, str]:
    return {"commands.md": commands(), "configuration.md": configuration(), "rules.md": reference()}


def commands() -> str:
    os.environ["COLUMNS"] = "100"
    helps = [("./loop.sh", arguments.parser().format_help()), *_helps(cli, "ralph-init", None)]
    sections = (f"## `{name}`\n\n```text\n{text.rstrip()}\n```\n" for name, text in helps)
    opening = "`ralph-init` exits 0, 1 for findings or conflicts, or 2 for a refusal."
    return "\n".join([f"# Commands\n\n{NOTICE}\n\n{opening}\n", *sections])


def _helps(
    command: click.Command, name: str, parent: click.Context | None
) -> Iterator[tuple[str, str]]:
    context = click.Context(command, parent, name, terminal_width=98, **command.context_settings)
    yield context.command_path, command.get_help(context)
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            if found := command.get_command(context, inner):
                yield from _helps(found, inner, context)


def configuration() -> str:
    def shown(value: object) -> str:
        if value is None:
            return "detected"
        return f'"{value}"' if isinstance(value, str) else str(value).lower()

    rows = (
        f"| `{key}` | `{shown(s.default)}` | {s.meaning} |" for key, s in config.SETTINGS.items()
    )
    return CONFIGURATION.format(notice=NOTICE, rows="\n".join(rows))


def picture() -> str:
    """The demo as a terminal shows it, up to its closing hints, as if run in the home folder."""
    import pexpect
    from rich.console import Console
    from rich.text import Text

    with tempfile.TemporaryDirectory() as folder:
        command = f"{sys.executable} -m ralph_init demo {folder}/tips"
        terminal = {**os.environ, "TERM": "xterm"}
        output = pexpect.spawn(command, env=terminal, dimensions=(50, 104), encoding="utf-8").read()
    lines = output.replace(folder, "~").partition("The report:")[0].rstrip().split("\r\n")
    console = Console(record=True, width=104, file=io.StringIO())
    for line in lines:
        console.print(Text.from_ansi(line.rpartition("\r")[2]), highlight=False)
    return console.export_svg(title="ralph-init demo", code_format=PICTURE, unique_id="run")


if __name__ == "__main__":
    for page, content in pages().items():
        (DOCS / page).write_text(content)
    if "--picture" in sys.argv:
        (DOCS / "run.svg").write_text(picture())
