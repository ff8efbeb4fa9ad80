"""The limits of one run, and what has been spent against them."""

import math
import time

from .agents import rota
from .arguments import Options
from .config import Config
from .stops import Stop, Stopped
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

    def __str__(self) -> str:
        config = self.config
        is_priced = any(role.agent != "custom" for role in rota.roles(config, self.options))
        limits = [
            config.max_iterations and count(config.max_iterations, "iteration"),
            config.max_time and duration(config.max_time),
            is_priced and config.max_cost and f"${config.max_cost:g}",
        ]
        return ", ".join(str(limit) for limit in limits if limit) or "none"
