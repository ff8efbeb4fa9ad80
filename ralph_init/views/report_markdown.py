"""The report as GitHub's Markdown, short enough for a pull request's description."""

import re
from collections.abc import Iterable, Iterator

from ralph_init.runner.formats import proofs
from ralph_init.runner.text import count, one_line, some, tail

from . import wording
from .report import Report, SpecPart
from .runs import Iteration

# Bytes for each section. GitHub takes 65,536 characters in all.
_NEEDS, _NOTICES, _SPECS, _TASKS, _ITERATIONS = 10_000, 2_000, 28_000, 4_000, 16_000
_FILES = 20
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$]|^[-+=]|(?<=\d)[.)](?= |$)")
# GitHub finds mentions, issue references and addresses after it has removed the escapes.
_LINK = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=GH)(?=-\d)", re.IGNORECASE)


def render(report: Report) -> str:
    return "\n\n".join(filter(None, _Writer(report).blocks())) + "\n"


class _Writer:
    def __init__(self, report: Report) -> None:
        self.report = report

    def text(self, text: str, limit: int = 300) -> str:
        escaped = _MARKUP.sub(r"\\\g<0>", one_line(self.report.clean(text), limit))
        return _LINK.sub("&#8203;", escaped)

    def inline_code(self, text: str) -> str:
        """A code span can be copied as it is, and GitHub makes no link of it."""
        text = one_line(self.report.clean(text), 300)
        ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{ticks} {text} {ticks}"

    def code(self, text: str) -> str:
        text = self.report.clean(text).strip("\n")
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
        return f"{fence}text\n{tail(text, 2000)}\n{fence}"

    def blocks(self) -> Iterator[str]:
        report, view = self.report, self.report.view
        state = wording.state(view)[0]
        yield f"# {self.text(view.project.root.name)}: {wording.headline(view)}"
        yield f"**{state}.** {wording.tally(view)}." if view.counts["total"] else ""
        yield self.text(proofs.lacking(view.audited))
        if report.runs:
            caveat = wording.cost_caveat(report.spend)
            yield (
                f"{count(len(report.iterations), 'iteration')} and "
                f"{count(report.commits, 'commit')} in {wording.span(report.seconds)}. "
                f"Cost: {report.spend}{f' ({caveat})' if caveat else ''}."
            )
            yield self.text(report.runs[-1].end.get("summary") or "", 600)
        yield "## Needs you"
        yield _fit(self.needs(), _NEEDS, "\n\n") or "Nothing."
        yield _fit((f"- {self.text(notice)}" for notice in report.notices), _NOTICES)
        if report.diff_command:
            yield "## The whole diff"
            yield self.code(report.diff_command)
        if report.specs:
            yield "## Specs"
            share = max(_SPECS // len(report.specs), 1500)
            yield _fit((_fit(self.spec(part), share) for part in report.specs), _SPECS, "\n\n")
        if report.tasks:
            yield "## Cost and time per task"
            yield _table("Task | State | Attempts | Time | Cost", self.tasks(), _TASKS)
        if report.iterations:
            yield "## Iterations: failures first, then the latest"
            ordered = sorted(report.iterations, key=lambda each: each.has_failed)[::-1]
            folds = ("\n\n".join(self.iteration(each)) for each in ordered)
            yield _fit(folds, _ITERATIONS, "\n\n")

    def needs(self) -> Iterator[str]:
        for need in self.report.needs:
            detail = "<br>".join(self.text(line, 600) for line in need.detail.splitlines())
            pieces = enumerate(need.advice.split("`"))
            advice = " ".join(self.inline_code(x) if n % 2 else self.text(x) for n, x in pieces)
            command = need.command and self.code(need.command)
            parts = [f"### {self.text(need.title)}", detail, advice.strip(), command]
            yield "\n\n".join(filter(None, parts))

    def spec(self, part: SpecPart) -> Iterator[str]:
        row = part.progress
        yield f"### {self.text(row.path) or 'Tasks that name no spec'}\n"
        yield f"{row.done:,} of {count(row.wanted, 'task')} done.\n"
        for one in part.criteria:
            shown = self.text(one.remark or one.proof.note, 200)
            shown = self.inline_code(one.proof.run) if one.proof.run else shown
            yield f"- **{one.state}:** {self.text(one.text, 200)}" + f"<br>{shown}" * bool(shown)
        yield "\nCommits:\n" * bool(part.commits)
        for commit, made_by in part.commits:
            line = f"- {commit.id[:10]} {self.text(commit.subject)}"
            line += f"<br>{self.text(some(commit.files, 8), 400)}" * bool(commit.files)
            if review := made_by and made_by.end.get("review"):
                line += f"<br>Second opinion: {self.text(tail(review.get('text') or '', 400), 400)}"
            yield line
        if said := part.audits and part.audits[-1].end.get("said"):
            yield f"\nThe auditor: {self.text(tail(said, 800), 800)}"

    def tasks(self) -> Iterator[tuple[object, ...]]:
        for row in self.report.tasks:
            time = wording.span(row.seconds)
            yield self.text(row.title), row.state, len(row.iterations), time, row.spend

    def iteration(self, each: Iteration) -> Iterator[str]:
        end = each.end
        commit = f", commit {self.text(end['commit'][:10])}" if end.get("commit") else ""
        attempt = f"attempt {each.attempt}, " if each.attempt > 1 else ""
        result = self.text(self.report.result(each)[0])
        facts = f"{attempt}{wording.span(each.seconds)}{commit}"
        yield f"**{result}:** {self.text(each.title)} ({facts})"
        if details := list(self.details(each)):
            yield from ("<details><summary>Details</summary>", *details, "</details>")

    def details(self, each: Iteration) -> Iterator[str]:
        end = each.end
        if end.get("reason"):
            yield self.text(end["reason"], 600)
        if files := end.get("files"):
            yield "Changed: " + self.text(some(files, _FILES), 1500)
        for check in end.get("checks") or ():
            yield f"Check {wording.check_result(check)[0].lower()}: {self.text(check['command'])}"
            if (check.get("flaky") or not check.get("passed")) and check.get("output"):
                yield self.code(check["output"])
        if review := end.get("review"):
            verdict = "approved" if review.get("approved") else "not approved"
            doubts = self.text("; ".join(review.get("doubts") or ()), 600)
            yield f"Second opinion: {verdict}." + (f" Asked because: {doubts}" if doubts else "")
            if review.get("text"):
                yield self.code(review["text"])
        for event in (event for event in each.set_aside if event.get("ref")):
            yield "To see what was set aside:"
            yield self.code(f"git show {event['ref']}")


def _table(heading: str, rows: Iterable[tuple[object, ...]], budget: int) -> str:
    lines = (f"| {' | '.join(map(str, row))} |" for row in rows)
    return f"| {heading} |\n|---|{'--:|' * heading.count('|')}\n{_fit(lines, budget)}"


def _fit(parts: Iterable[str], budget: int, between: str = "\n") -> str:
    kept: list[str] = []
    for part in parts:
        budget -= len(part.encode()) + len(between)
        if budget < 0:
            return between.join(kept) + "\n\n*The rest is in the HTML report.*"
        kept.append(part)
    return between.join(kept)
