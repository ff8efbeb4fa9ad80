import gc
import sys
from pathlib import Path

import click

from ralph_init.lint import formats
from ralph_init.lint.run import Choice, lint_paths
from ralph_init.runner.errors import Refusal
from ralph_init.runner.project import Project


@click.command("lint")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "github"], case_sensitive=False),
    default="text",
    help="Text for people, JSON for scripts, or annotations for GitHub Actions.",
)
@click.option("--strict", is_flag=True, help="Exit 1 for warnings too.")
@click.option("--select", metavar="CODES", multiple=True, help="Run only these, such as T,S004.")
@click.option("--ignore", metavar="CODES", multiple=True, help="Skip these codes or prefixes.")
@click.option("--explain", metavar="CODE", help="Describe a rule, with examples, and exit.")
@click.option("--allow-empty", is_flag=True, help="Exit 0 if no PATH is a spec, as a hook needs.")
def command(
    paths: tuple[Path, ...],
    style: str,
    strict: bool,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    explain: str | None,
    allow_empty: bool,
) -> None:
    """Check specs, prompts and the plan.

    Finds specs with more than one topic, untestable or unfinished requirements, dead links,
    specs and tasks that do not name each other, and files too large for an agent. It works in
    any folder with specs/, and in Spec Kit, OpenSpec and Kiro projects. A PATH is a spec, a
    folder of specs or a project.

    Exits 0 with no errors, 1 with errors, and 2 if there is nothing to lint.
    """
    if explain is not None:
        from ralph_init.lint import reference

        click.echo(reference.explain(explain))
        return
    gc.disable()  # All that is read stays in use until the end, so collecting only costs time.
    base = Path.cwd()
    if style == "github":  # Annotations name files from the top of the repository.
        base = Project(base).top or base
    findings, specs, other_files = lint_paths(paths, Choice(select, ignore), base)
    if not (specs or other_files or allow_empty):
        place = ", ".join(map(str, paths)) or Project.find().specs_dir
        raise Refusal(
            f"nothing to lint: no specs in {place} (indexes, changelogs and templates are not "
            'specs). Name their folder, or write one with `ralph-init spec add "SENTENCE"`.'
        )
    if style == "json":
        click.echo(formats.format_json(findings))
    else:
        findings = formats.condensed(findings) if style == "text" else findings
        if findings and style == "github":
            click.echo(formats.format_github(findings))
        elif findings:
            click.echo(formats.format_text(findings, colour=sys.stdout.isatty()))
        click.echo(formats.summary(findings, specs))
    if any(strict or finding.severity == "error" for finding in findings):
        sys.exit(1)
