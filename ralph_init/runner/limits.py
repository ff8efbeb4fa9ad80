"""The limits of one run, and what has been spent against them."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .agents import rota
from .arguments import Options
from .config import Config
from .stops import Stop, Stopped
from .system import signals
from .text import count, duration


class Spending:
    def __init__(self) -> None:
        self.dollars, self.tokens, self.calls, self.unpriced_calls = 0.0, 0, 0, 0
        self.is_estimated = False

    def add(self, dollars: float | None, tokens: int, *, estimated: bool = False) -> None:
        self.dollars += dollars or 0
        self.tokens += tokens
        self.calls += 1
        self.unpriced_calls += dollars is None
        self.is_estimated |= estimated

    @property
    def is_known(self) -> bool:
        return bool(self.tokens) or self.unpriced_calls < self.calls

    def __str__(self) -> str:
        cost = f"${self.dollars:.2f}" + " estimated" * self.is_estimated
        if self.unpriced_calls == self.calls > 0:
            cost = "cost unknown"
        elif self.unpriced_calls:
            cost += f" plus {count(self.unpriced_calls, 'call')} of unknown cost"
        return f"{count(self.tokens, 'token')}, {cost}" if self.tokens else cost


class Limits:
    def __init__(self, config: Config, options: Options) -> None:
        self.config, self.options = config, options
        self.started = time.time()  # The wall clock: it also runs while a laptop sleeps.
        self.iterations = 0
        self.spent = Spending()
        self._allowed: list[float] = []  # The dollars that each call in flight may spend.

    @property
    def seconds_left(self) -> float:
        return (self.config.max_time or math.inf) - (time.time() - self.started)

    @property
    def dollars_left(self) -> float:
        return (self.config.max_cost or math.inf) - self.spent.dollars

    @property
    def out_of_iterations(self) -> bool:
        return 0 < self.config.max_iterations <= self.iterations

    def check(self) -> None:
        if self.seconds_left <= 0:
            raise Stopped(Stop.TIME_LIMIT, f"The limit is {duration(self.config.max_time)}.")
        if self.dollars_left < 1e-9:
            raise Stopped(Stop.COST_LIMIT, f"The limit is ${self.config.max_cost:.2f}.")

    @contextmanager
    def allowance(self, *, whole: bool) -> Iterator[float | None]:
        """What one call may spend: an equal share of what is free, or the `whole` that is left."""
        if not self.config.max_cost:
            yield None
            return
        while self._allowed and (whole or self.dollars_left - sum(self._allowed) < 0.01):
            signals.sleep(0.1)
        self.check()
        sharing = 1 if whole else self.config.jobs - len(self._allowed)
        self._allowed.append(share := (self.dollars_left - sum(self._allowed)) / sharing)
        try:
            yield share
        finally:
            self._allowed.remove(share)

    def __str__(self) -> str:
        config = self.config
        is_priced = any(role.agent != "custom" for role in rota.roles(config, self.options))
        limits = [
            config.max_iterations and count(config.max_iterations, "iteration"),
            config.max_time and duration(config.max_time),
            is_priced and config.max_cost and f"${config.max_cost:g}",
        ]
        return ", ".join(str(limit) for limit in limits if limit) or "none"
