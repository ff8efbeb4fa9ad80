"""What tokens cost, for agents that do not say. scripts/generate_prices.py writes the table."""

import re
from pathlib import Path
from typing import NamedTuple


class Tokens(NamedTuple):
    """Counts of each kind of token, or their prices in US dollars for a million."""

    fresh: float = 0
    cached: float = 0  # Read from the provider's cache.
    written: float = 0  # Written to that cache.
    out: float = 0


# The prices of a model that the table lacks. They are high, so that `max_cost` holds.
UNKNOWN = Tokens(fresh=15, cached=1.5, written=18.75, out=75)
_LINES = Path(__file__).with_name("prices.txt").read_text().splitlines()
_TABLE = dict(line.split(" ", 1) for line in _LINES if line[0] != "#")


def key(model: str) -> str:
    """The table's name for a model, without its provider, its date or a suffix such as `[1m]`."""
    name = model.lower().rpartition("/")[2].replace(".", "-")
    return re.sub(r"(-latest|[-@]\d{8}|-\d{4}-\d\d-\d\d)?(\[\w+\])?$", "", name)


def dollars(model: str, used: Tokens) -> float:
    listed = _TABLE.get(key(model))
    prices = map(float, listed.split()) if listed else UNKNOWN
    return sum(price * number for price, number in zip(prices, used, strict=True)) / 1e6
