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
REST = 600  # Seconds to leave a failing agent alone, since a CLI may take minutes to fail.


def roles(config: Config, options: Options) -> list[Role]:
    """Every role that a run may call."""
    modes = ("plan",) if options.mode == "plan" else ("build", "plan", "review")
    kinds = ("fallback",) if options.mode == "plan" else ("retry", "fallback")
    stand_ins = (config.stand_in(kind, options.agent) for kind in kinds)
    usual = (options.role(config, mode) for mode in modes)
    return list(dict.fromkeys([*usual, *filter(None, stand_ins)]))


def choices(config: Config, options: Options, mode: str, attempt: int) -> list[Role]:
    """The roles that may take one call, in order of preference."""
    retry = config.stand_in("retry", options.agent) if mode == "build" and attempt > 1 else None
    first = retry or options.role(config, mode)
    fallback = config.stand_in("fallback", options.agent)
    return [first, fallback] if fallback and fallback != first else [first]


def name_of(role: Role) -> str:
    return f"{role.agent} ({role.model})" if role.model else role.agent


class Absence(NamedTuple):
    """A time in which a role is not called, because of a limit, an outage or an error."""

    until: float
    reason: str  # Worded to follow "waiting for".
    failures: tuple[Outcome, ...]  # The role's failures since its last success.
    # `until` is settled: the provider named it, or it has been put off once.
    is_announced: bool = False
    hopeless: str = ""  # Why the role is not worth waiting for.


_PRESENT = Absence(0, "", ())


class Rota:
    def __init__(self) -> None:
        self._absences: dict[Role, Absence] = {}

    def __getitem__(self, role: Role) -> Absence:
        return self._absences.get(role, _PRESENT)

    def next_of(self, candidates: Sequence[Role]) -> Role:
        """The first role that is not absent. Failing that, the best one to wait for."""
        now = time.time()
        present = (role for role in candidates if self[role].until <= now)
        soonest = min(candidates, key=lambda role: (bool(self[role].hopeless), self[role].until))
        return next(present, soonest)

    def record(self, role: Role, reply: Reply, candidates: Sequence[Role]) -> bool:
        """Notes an absence if the reply shows one. Returns whether the agent had its chance."""
        absence = _absence_after(reply, self[role].failures)
        if self[role].until > time.time():  # Another call has met the same trouble meanwhile.
            return not absence
        if absence:
            self._absences[role] = absence
            return False
        self._absences.pop(role, None)
        first = self[candidates[0]]  # While the fallback works, the usual agent is left alone.
        if first.failures and not first.is_announced and first.until < time.time() + REST:
            self._absences[candidates[0]] = first._replace(
                until=time.time() + REST, is_announced=True
            )
        return True


def _absence_after(reply: Reply, before: tuple[Outcome, ...]) -> Absence | None:
    outcome, now, cause = reply.outcome, time.time(), one_line(reply.detail, 100)
    failures, earlier = (*before, outcome), before.count(outcome)

    def backing_off(waits: Sequence[int], reason: str, hopeless: str) -> Absence:
        if earlier < len(waits):
            return Absence(now + waits[earlier], reason, failures)
        return Absence(now + REST, reason, failures, hopeless=f"{hopeless} {reply.detail}")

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
