"""Writes the runner's price table from the package genai-prices."""

from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genai_prices import data

from ralph_init.runner.agents import prices

TABLE = Path(prices.__file__).with_suffix(".txt")
AS_OF = datetime(2027, 1, 2, 15, tzinfo=UTC)  # At an hour without off-peak discounts.
# The makers of models. Where two list one model, the earlier one's price holds.
PROVIDERS = ("anthropic", "openai", "google", "x-ai", "deepseek", "mistral", "moonshotai", "zai")


def table() -> str:
    providers, rows = {provider.id: provider for provider in data.providers}, dict[str, str]()
    for model in (model for name in PROVIDERS for model in providers[name].models):
        listed = model.get_prices(AS_OF)
        fresh, out = _rate(listed, "input_mtok"), _rate(listed, "output_mtok")
        if fresh and out:
            cache = (_rate(listed, f"cache_{use}_mtok") or fresh for use in ("read", "write"))
            row = " ".join(f"{rate:g}" for rate in (fresh, *cache, out))
            for name in (model.id, *_aliases(model.match)):
                rows.setdefault(prices.key(name), row)
    heading = (
        f"# Generated from genai-prices {version('genai-prices')} "
        "(MIT licence, copyright Pydantic Services Inc.).\n"
        "# US dollars for a million tokens: input, cache read, cache write, output.\n"
    )
    return heading + "".join(f"{name} {row}\n" for name, row in sorted(rows.items()))


def _rate(listed: Any, kind: str) -> float:
    """Of tiered prices, that for a request of ordinary length."""
    rate = getattr(listed, kind, None)
    return float(getattr(rate, "base", rate) or 0)


def _aliases(clause: Any) -> Iterator[str]:
    if name := getattr(clause, "equals", None):
        yield name
    for inner in getattr(clause, "or_", ()):
        yield from _aliases(inner)


if __name__ == "__main__":
    TABLE.write_text(table())
