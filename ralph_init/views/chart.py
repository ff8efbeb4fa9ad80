"""The burn-down chart's geometry, in percent of the plot, so that it fits any screen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .runs import Iteration, Run

_MOST_LARGE_DOTS = 60


class Point(NamedTuple):
    x: float
    y: float
    left: int
    iteration: Iteration | None


class Chart(NamedTuple):
    points: list[Point]
    dots: list[Point]  # Each is a link. Failures come last, so that no other dot covers them.
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]

    @property
    def is_crowded(self) -> bool:
        return len(self.dots) > _MOST_LARGE_DOTS

    @property
    def line(self) -> str:
        return "M" + "L".join(f"{point.x},{point.y}" for point in self.points)


def burn_down(runs: Sequence[Run]) -> Chart | None:
    """The tasks that are not done, at the start and after each iteration, once there are any."""
    ended = [each for run in runs for each in run.iterations if each.verified_counts]
    ended.sort(key=lambda each: each.end["time"])  # Jobs end in another order than they start.
    if not ended:
        return None
    first = next(run for run in runs if ended[0] in run.iterations)
    counts = [first.start.get("tasks") or ended[0].end["tasks"], *(i.end["tasks"] for i in ended)]
    start = next((number for number, each in enumerate(counts) if each["total"]), len(ended))
    if start == len(ended):
        return None
    lefts = [each["open"] + each["blocked"] for each in counts]
    y_step, x_step = _step(max(lefts)), _step(len(ended))
    top = max(math.ceil(max(lefts) / y_step), 1) * y_step

    def across(number: int) -> float:
        return round(100 * (number - start) / (len(ended) - start), 2)

    def down(left: int) -> float:
        return round(100 - 100 * left / top, 2)

    numbers = range(start, len(counts))
    points = [
        Point(
            across(number),
            down(lefts[number]),
            lefts[number],
            ended[number - 1] if number else None,
        )
        for number in numbers
    ]
    dots = [point for point in points if point.iteration]
    return Chart(
        points,
        sorted(dots, key=lambda dot: bool(dot.iteration and dot.iteration.has_failed)),
        [(across(number), number) for number in numbers if number % x_step == 0],
        [(down(left), left) for left in range(0, top + 1, y_step)],
    )


def _step(largest: int) -> int:
    """A round step that makes at most six intervals."""
    power: int = 10 ** max(len(str(largest)) - 2, 0)
    return next(power * size for size in (1, 2, 5, 10, 20) if largest <= 6 * power * size)
