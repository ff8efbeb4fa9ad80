"""`ralph-init update`"""

from pathlib import Path
from typing import Any

import click

from ralph_init.scaffold.options import answer_options, given_answers


@click.command("update")
@answer_options
def command(defaults: bool, yes: bool, dry_run: bool, **flags: Any) -> None:
    """Upgrade this project to the installed ralph-init, or change your answers.

    The runner is replaced, your edits to the prompts and ralph.toml are merged, and the result
    is committed. A flag changes that answer; --check replaces the whole list. Exits 1 if
    conflicts are left for you to resolve.
    """
    from ralph_init import first_release
    from ralph_init.runner.project import Project
    from ralph_init.scaffold.dialogue import upgrade

    answers = given_answers(flags)
    is_clean = upgrade(Path.cwd(), answers, defaults=defaults, yes=yes, dry_run=dry_run)
    if not dry_run:
        first_release.carry_over(Project.find())
    if not is_clean:
        raise SystemExit(1)
