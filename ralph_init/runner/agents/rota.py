"""Who works when: the usual agent, the one for retries, and the fallback while either is away."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from ..arguments import Options
from ..config import Config, Role
from ..text import one_line
from .outcomes import Outcome, Reply

OUTAGE_WAITS = (2, 6, 20, 60, 180, 600, 600, 600)
FALSE_START_WAITS = (2, 6)
FIRST_LIMIT_WAIT, LONGEST_LIMIT_WAIT = 10, 1800
RELIEF = 600  # A CLI may take minutes to fail, so it is not tried often while another works.


def roles(config: Config, options: Options) -> list[Role]:
    """All that a run may call."""
    modes = ("plan",) if options.mode == "plan" else ("build", "plan", "review")
    kinds = ("fallback",) if options.mode == "plan" else ("retry", "fallback")
    stand_ins = (config.stand_in(kind, options.agent) for kind in kinds)
    usual = (options.role(config, mode) for mode in modes)
    return list(dict.fromkeys([*usual, *filter(None, stand_ins)]))


def choices(config: Config, options: Options, mode: str, attempt: int) -> list[Role]:
    """For one call, in order of preference."""
    retry = config.stand_in("retry", options.agent) if mode == "build" and attempt > 1 else None
    first, fallback = (
        retry or options.role(config, mode),
        config.stand_in("fallback", options.agent),
    )
    return [first, fallback] if fallback and fallback != first else [first]


def name_of(role: Role) -> str:
    return role.agent + f" ({role.model})" * bool(role.model)


class Absence(NamedTuple):
    until: float
    reason: str  # As in "waiting for ...".
    failures: tuple[Outcome, ...]  # Those in a row.
    is_announced: bool = False  # The provider named the time.
    hopeless: str = ""  # Why it is not worth waiting for.


_PRESENT = Absence(0, "", ())


class Rota:
    def __init__(self) -> None:
        self._absences: dict[Role, Absence] = {}

    def __getitem__(self, role: Role) -> Absence:
        return self._absences.get(role, _PRESENT)

    def next_of(self, candidates: Sequence[Role]) -> Role:
        """The first that is there, or else the one that is worth waiting for and back soonest."""
        now = time.time()
        present = (role for role in candidates if self[role].until <= now)
        soonest = min(candidates, key=lambda role: (bool(self[role].hopeless), self[role].until))
        return next(present, soonest)

    def record(self, role: Role, reply: Reply, candidates: Sequence[Role]) -> bool:
        """Returns whether the agent had its chance at the work."""
        absence = _absence_after(reply, self[role].failures)
        if self[role].until > time.time():  # Another call has met the same trouble meanwhile.
            return not absence
        if absence:
            self._absences[role] = absence
            return False
        self._absences.pop(role, None)
        first = self[candidates[0]]
        if first.failures and not first.is_announced and first.until < time.time() + RELIEF:
            self._absences[candidates[0]] = first._replace(
                until=time.time() + RELIEF, is_announced=True
            )
        return True


def _absence_after(reply: Reply, before: tuple[Outcome, ...]) -> Absence | None:
    outcome, now, cause = reply.outcome, time.time(), one_line(reply.detail, 100)
    failures, earlier = (*before, outcome), before.count(outcome)

    def backing_off(waits: Sequence[int], reason: str, hopeless: str) -> Absence:
        if earlier < len(waits):
            return Absence(now + waits[earlier], reason, failures)
        return Absence(now + RELIEF, reason, failures, hopeless=f"{hopeless} {reply.detail}")

    if outcome in (Outcome.AUTH, Outcome.CREDIT, Outcome.USAGE_ERROR):
        return Absence(math.inf, f"an error ({cause})", failures, hopeless=reply.detail)
    if outcome is Outcome.LIMIT:
        if reply.reset_at and reply.reset_at > now:
            return Absence(reply.reset_at + 1, "a usage limit", failures, is_announced=True)
        wait = min(FIRST_LIMIT_WAIT * 2 ** min(earlier, 20), LONGEST_LIMIT_WAIT)
        return Absence(now + wait, "a usage limit", failures)
    if outcome is Outcome.TRANSIENT:
        return backing_off(OUTAGE_WAITS, f"an outage ({cause})", "The outage goes on.")
    if reply.is_false_start:
        hopeless = "The agent keeps failing before it does any work, so no task is to blame."
        return backing_off(FALSE_START_WAITS, f"a failed start ({cause})", hopeless)
    return None
