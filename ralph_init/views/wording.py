"""Phrases that the terminal and the reports share."""

import re
import time

from ralph_init.runner.formats import proofs
from ralph_init.runner.records.history import Event
from ralph_init.runner.text import count, duration

from .overview import Overview
from .runs import Run, Spend

# For each state: its name, and its tone (good, busy, bad or plain).
STATES = {
    "running": ("Running", "busy"),
    "waiting": ("Waiting", "busy"),
    "crashed": ("Crashed", "bad"),
    "stopped": ("Stopped", "bad"),
    "unreadable_plan": ("No task found", "bad"),
    "unlisted_work": ("Work is left", "bad"),
    "unplanned": ("No plan yet", "plain"),
    "ready": ("Not running", "plain"),
    "blocked": ("Blocked", "bad"),
    "finished": ("All tasks done", "good"),
}


def clock(moment: float, pattern: str = "%a %d %b %H:%M") -> str:
    return time.strftime(pattern, time.localtime(moment))


def span(seconds: float) -> str:
    """A length of time that may run to days."""
    days, rest = divmod(max(seconds, 0), 86400)
    return f"{days:.0f}d {rest // 3600:.0f}h" if days >= 2 else duration(max(seconds, 0))


def state(view: Overview) -> tuple[str, str]:
    """Its name and its tone."""
    is_open = (one.numbered("unmet", "unproven") for one in view.audited)
    if view.state == "finished" and any(is_open):
        return "All tasks done, not all proven", "plain"
    return STATES[view.state]


def headline(view: Overview) -> str:
    counts = view.counts
    if not counts["total"]:
        return STATES[view.state][0]
    return (
        proofs.tally(view.audited) or f"{counts['done']:,} of {count(counts['total'], 'task')} done"
    )


def tally(view: Overview) -> str:
    counts = view.counts
    parts = [f"{counts['done']:,} of {count(counts['total'], 'task')} done"]
    if view.undelivered:
        parts[0] += f" ({count(view.undelivered, 'commit')} not on your branch yet)"
    parts += [f"{counts[kind]:,} {kind}" for kind in ("open", "blocked", "skipped") if counts[kind]]
    return ", ".join(parts)


def cost_caveat(spend: Spend) -> str:
    if not spend.unreported_calls:
        return ""
    if spend.usd is None:
        return "not reported by the agent"
    return f"{spend.unreported_calls:,} of {count(spend.calls, 'call')} reported no cost"


def describe(run: Run) -> str:
    """Such as `build of login on main with claude`."""
    if not run.has_started:
        return "recovery after a crash"
    words = [run.start.get("mode") or "run"]
    for key, lead in (("spec", "of"), ("branch", "on"), ("agent", "with")):
        if run.start.get(key):
            words.append(f"{lead} {run.start[key]}")
    return re.sub("with custom$", "with a custom agent", " ".join(words))


def describe_call(call: Event) -> str:
    spend = Spend.of([call])
    parts = (
        " ".join(filter(None, (call.get("agent"), call.get("model")))),
        f"{call.get('mode')}: {call.get('outcome')}",
        span(call.get("seconds") or 0),
        spend.tokens is not None and count(spend.tokens, "token"),
        f"cost {spend}",
    )
    return " · ".join(part for part in parts if part)


def check_result(check: Event) -> tuple[str, str]:
    if check.get("flaky"):
        return "Flaky", "warn"
    return ("Passed", "good") if check.get("passed") else ("Failed", "bad")
