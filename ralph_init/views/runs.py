"""Folds the history's events into runs and their iterations."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ralph_init.runner.records.history import Event


def short(title: str) -> str:
    """Drops the `(specs/NAME.md)` that ends most tasks' titles."""
    return re.sub(r" \([^\s()]*specs/[^\s()]+\.md\)$", "", title)


class Spend(NamedTuple):
    """What some agent calls cost. A cost that was not reported is unknown, never zero."""

    usd: float | None
    calls: int
    unreported_calls: int
    tokens: int | None
    estimated_calls: int = 0  # The loop priced their tokens itself.

    @classmethod
    def of(cls, calls: Iterable[Event]) -> "Spend":
        calls = list(calls)
        costs = [call["cost"] for call in calls if call.get("cost") is not None]
        tokens = [
            call[side]
            for call in calls
            for side in ("tokens_in", "tokens_out")
            if call.get(side) is not None
        ]
        usd = round(sum(costs), 6) if costs else None
        estimated = sum(bool(call.get("estimated")) for call in calls)
        unreported = len(calls) - len(costs)
        return cls(usd, len(calls), unreported, sum(tokens) if tokens else None, estimated)

    @classmethod
    def sum(cls, parts: Iterable["Spend"]) -> "Spend":
        known = (
            [n for n in field if n is not None] for field in zip(cls.of([]), *parts, strict=True)
        )
        usd, calls, unreported, tokens, estimated = known
        return cls(
            round(sum(usd), 6) if usd else None,
            sum(calls),
            sum(unreported),
            sum(tokens) if tokens else None,
            sum(estimated),
        )

    def __str__(self) -> str:
        if self.usd is None:
            return "unknown" if self.calls else "none"
        amount = "<$0.01" if 0 < self.usd < 0.005 else f"${self.usd:,.2f}"
        amount = f"≥ ${self.usd:,.2f}" if self.unreported_calls else amount
        return amount + " estimated" * bool(self.estimated_calls)


class Iteration:
    """One attempt at a task or a plan, with the calls that it made."""

    def __init__(self, first: Event) -> None:
        self.start = first
        self.started: float = first["time"]
        self.number: int = first.get("iteration") or 0
        self.mode: str = first.get("mode") or "build"
        self.task: str = first.get("task") or ""
        self.task_id: str = first.get("task_id") or ""
        self.specs: list[str] = first.get("specs") or []
        self.attempt: int = first.get("attempt") or 1
        self.worker: int = first.get("worker") or 1
        self.calls: list[Event] = []
        self.set_aside: list[Event] = []
        self.waited: float = first.get("waited", 0.0)
        self.end: Event = {}

    @property
    def title(self) -> str:
        audit = f"Audit of {', '.join(self.specs) or 'the specs'}"
        return {"plan": "Planning", "audit": audit}.get(self.mode, short(self.task))

    @property
    def result(self) -> str:
        return self.end.get("result") or "unfinished"

    @property
    def has_failed(self) -> bool:
        return self.result in ("rejected", "blocked")

    @property
    def seconds(self) -> float:
        """Less the waits for a provider, which are not the task's doing."""
        if self.end:
            return max((self.end.get("seconds") or 0.0) - self.waited, 0.0)
        return sum(call.get("seconds") or 0.0 for call in self.calls)

    @property
    def verified_counts(self) -> dict[str, int] | None:
        return None if self.result == "interrupted" else self.end.get("tasks")

    @property
    def spend(self) -> Spend:
        return Spend.of(self.calls)


class Run:
    def __init__(self, first: Event) -> None:
        self.id: str = first["run"]
        self.start = first
        self.latest = first
        self.end: Event = {}
        self.planned: Event | None = None  # Its last planning.
        self.iterations: list[Iteration] = []
        self.in_flight: dict[int, Iteration] = {}  # By number.
        self.calls: list[Event] = []
        self.waits: list[Event] = []
        self.notices: list[str] = []
        self.recovered: list[Event] = []  # Set aside before any iteration, after a crash.
        # What a digest of the history has left out.
        self.stands_for, self.earlier_iterations, self.earlier_spend = 1, 0, Spend.of([])

    @property
    def iteration_count(self) -> int:
        return self.earlier_iterations + len(self.iterations)

    @property
    def has_started(self) -> bool:
        """A start can recover from a crash, and then be refused."""
        return bool(self.start["event"] == "run_started")

    @property
    def branch(self) -> str:
        return self.start.get("branch") or ""

    @property
    def base(self) -> str:
        """The commit that it began at. Version 0.1 stored neither that nor the last one."""
        first = next(self._commits(self.iterations), "")
        return self.start.get("base") or (first and f"{first}^")

    @property
    def tip(self) -> str:
        by_end = sorted(self.iterations, key=lambda one: one.end.get("time", 0), reverse=True)
        return self.end.get("tip") or next(self._commits(by_end), "")

    @staticmethod
    def _commits(iterations: Iterable[Iteration]) -> Iterator[str]:
        return filter(None, (one.end.get("commit") for one in iterations))

    @property
    def jobs(self) -> int:
        return self.start.get("jobs") or 1

    @property
    def seconds(self) -> float:
        return float(max(self.latest["time"] - self.start["time"], 0))

    @property
    def spend(self) -> Spend:
        return Spend.sum([self.earlier_spend, Spend.of(self.calls)])

    def add(self, event: Event) -> None:
        for iteration in self.in_flight.values() if self.latest["event"] == "waiting" else ():
            iteration.waited += event["time"] - self.latest["time"]
        self.latest = event
        match event["event"]:
            case "run_started":
                self.start = event
            case "attempt_started":
                self.iterations.append(started := Iteration(event))
                self.in_flight[started.number] = started
            case "attempt_ended":
                self._end_iteration(event)
            case "call":
                self.calls.append(event)
                if caller := self.in_flight.get(event.get("iteration") or 0):
                    caller.calls.append(event)
            case "set_aside":
                owner = self._last_at(event.get("task")) or next(reversed(self.iterations), None)
                (owner.set_aside if owner else self.recovered).append(event)
            case "planned":
                self.planned = event
            case "waiting":
                self.waits.append(event)
            case "notice":
                self.notices.append(event.get("text") or "")
            case "totals":
                self.stands_for, self.earlier_iterations = event["runs"], event["iterations"]
                self.earlier_spend = Spend(*event["spend"])
            case "run_ended":
                self.end = event

    def _end_iteration(self, event: Event) -> None:
        is_block = event.get("result") == "blocked"
        ending = self.in_flight.get(event.get("iteration") or 0)
        if ending and not (is_block and ending.task != event.get("task")):
            self.in_flight.pop(ending.number).end = event
        elif is_block and (last := self._last_at(event.get("task"))):
            # Blocking is the outcome of the task's last attempt, and no iteration of its own.
            last.end = last.end | {key: event.get(key) for key in ("result", "reason", "tasks")}
        else:
            self.iterations.append(Iteration(event))
            self.iterations[-1].end = event

    def _last_at(self, task: str | None) -> Iteration | None:
        return next((one for one in reversed(self.iterations) if task and one.task == task), None)


def fold(events: Iterable[Event]) -> list[Run]:
    """Oldest first."""
    runs: dict[str, Run] = {}
    by_commit: dict[str, Event] = {}
    for event in events:
        if event["run"] not in runs:
            runs[event["run"]] = Run(event)
        runs[event["run"]].add(event)
        if event["event"] == "attempt_ended" and event.get("commit"):
            by_commit[event["commit"]] = event
        elif event["event"] == "replayed" and (ended := by_commit.pop(event["old"], None)):
            ended["commit"], by_commit[event["new"]] = event["new"], ended
    return list(runs.values())
