"""The report as one HTML file: no script, and nothing to fetch."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ralph_init.runner.formats import proofs
from ralph_init.runner.text import count

from . import chart, commits, wording
from .overview import SpecProgress
from .report import RESULTS, Report


def render(report: Report) -> str:
    def finalize(value: object) -> object:
        return value if isinstance(value, Markup) else report.clean(str(value))

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count=count, span=wording.span, clock=wording.clock)
    anchors = {each: f"i{place}" for place, each in enumerate(report.iterations, 1)}
    page = environment.get_template("report.html").render(
        report=report,
        view=report.view,
        chart=chart.burn_down(report.runs),
        anchor=anchors.get,
        lacking=proofs.lacking(report.view.audited),
        results=RESULTS,
        diff_command=commits.diff_command,
        whole=SpecProgress("", **report.view.counts),
        wording=wording,
    )
    return page.lstrip()
