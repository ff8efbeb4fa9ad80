"""What one call has used so far, so that even a call that is killed has a cost."""

from . import prices
from .prices import Tokens

# For a CLI that reports nothing until it ends: its own instructions and tools, and one answer.
_PREAMBLE_TOKENS, _ANSWER_TOKENS, _CHARACTERS_IN_A_TOKEN = 15_000, 500, 4
_LARGEST_CONTEXT = 200_000


class Meter:
    def __init__(self, model: str) -> None:
        self.model = model  # Until the CLI names the one in use.
        self.reported: float | None = None  # Dollars, by the CLI's own account.
        self.tokens: tuple[int, int] | None = None  # In, cached ones included, and out.
        self.least = 0.0
        self._priced = self._guessed = 0.0
        self._context, self._unsent = 0.0, float(_PREAMBLE_TOKENS)

    def add(self, used: Tokens, model: str = "") -> None:
        before = self.tokens or (0, 0)
        self.tokens = before[0] + int(sum(used) - used.out), before[1] + int(used.out)
        self._priced += prices.dollars(model or self.model, used)

    def start_over(self) -> None:
        """For totals, which take the place of what was counted on the way."""
        self.tokens, self._priced = None, 0.0

    def heard(self, characters: int) -> None:
        """Text that the next request will carry."""
        self._unsent += characters / _CHARACTERS_IN_A_TOKEN

    def requested(self) -> None:
        """A request has been seen, though perhaps not its size."""
        fresh = min(self._unsent, _LARGEST_CONTEXT)
        self._guessed += prices.dollars(self.model, Tokens(fresh, self._context, 0, _ANSWER_TOKENS))
        self._context, self._unsent = min(self._context + fresh, _LARGEST_CONTEXT), 0

    @property
    def dollars(self) -> float:
        return max(self.reported or self._priced or self._guessed, self.least)

    @property
    def is_estimated(self) -> bool:
        return not self.reported and self.dollars > 0
