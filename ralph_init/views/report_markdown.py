"""The report as GitHub's Markdown, short enough for a pull request's description."""

import re
from collections.abc import Iterable, Iterator

from ralph_init.runner.formats import proofs
from ralph_init.runner.text import count, one_line, some, tail

from . import wording
from .report import Report
from .runs import Iteration

# Bytes for each section. GitHub takes 65,536 characters in all.
_NEEDS, _NOTICES, _CRITERIA, _TASKS, _SPECS = 12_000, 2_000, 10_000, 8_000, 5_000
_ITERATIONS = 22_000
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

    def code(self, text: str) -> str:
        text = self.report.clean(text).strip("\n")
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
        return f"{fence}text\n{tail(text, 1500)}\n{fence}"

    def blocks(self) -> Iterator[str]:
        report, view = self.report, self.report.view
        state = wording.STATES[view.state][0]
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
        if any(standing.criteria for standing in view.audited):
            yield "## Criteria"
            yield _table("Criterion | Spec | State | Shown by", self.criteria(), _CRITERIA)
        if report.tasks:
            yield "## Cost and time per task"
            yield _table("Task | State | Attempts | Time | Cost", self.tasks(), _TASKS)
        if view.by_spec:
            yield "## Progress by spec"
            rows = ((self.text(s.name), s.done, s.open, s.blocked) for s in view.by_spec)
            yield _table("Spec | Done | Open | Blocked", rows, _SPECS)
        if report.iterations:
            yield "## Iterations, latest first"
            folds = ("\n\n".join(self.iteration(each)) for each in reversed(report.iterations))
            yield _fit(folds, _ITERATIONS, "\n\n")

    def needs(self) -> Iterator[str]:
        for need in self.report.needs:
            parts = [f"### {self.text(need.title)}", self.text(need.detail, 600)]
            parts += [self.text(need.advice), need.command and self.code(need.command)]
            yield "\n\n".join(filter(None, parts))

    def criteria(self) -> Iterator[tuple[object, ...]]:
        for standing in self.report.view.audited:
            for text in standing.criteria:
                proof = standing.proof(text)
                shown = self.text(proof.run or proof.note, 150)
                yield self.text(text, 150), self.text(standing.spec), proof.state, shown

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
            if not check.get("passed") and check.get("output"):
                yield self.code(check["output"])
        if review := end.get("review"):
            verdict = "approved" if review.get("approved") else "not approved"
            doubts = self.text("; ".join(review.get("doubts") or ()), 600)
            yield f"Second opinion: {verdict}." + (f" Asked because: {doubts}" if doubts else "")
            if review.get("text"):
                yield self.code(review["text"])
        for event in each.set_aside:
            yield "To get back what was set aside:"
            yield self.code(event.get("command") or event.get("ref") or "")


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
