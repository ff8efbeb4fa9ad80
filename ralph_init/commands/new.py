"""`ralph-init new`"""

from pathlib import Path
from typing import Any

import click

from ralph_init.scaffold.options import answer_options, given_answers


@click.command("new")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@click.option(
    "--topic",
    "topics",
    multiple=True,
    metavar="SENTENCE",
    help='One sentence without "and". Repeat it for each topic; each becomes a spec.',
)
@click.option(
    "--criterion",
    "criteria",
    type=(int, str),
    multiple=True,
    metavar="N TEXT",
    help="An acceptance criterion for the Nth topic. Can be repeated.",
)
@answer_options
def command(folder: Path, defaults: bool, yes: bool, dry_run: bool, **flags: Any) -> None:
    """Set up a Ralph loop in DIR (by default, here), and commit it.

    DIR can be new, an existing repository or a folder in a monorepo. In an existing project the
    stack and the checks are detected, and your files are kept.
    """
    from ralph_init.scaffold.dialogue import set_up

    set_up(folder, given_answers(flags), defaults=defaults, yes=yes, dry_run=dry_run)
