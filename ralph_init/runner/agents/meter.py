"""What one call has used so far, so that even a call that is killed has a cost."""

from . import prices
from .prices import Tokens

# Rough sizes, for a CLI that reports no tokens until it ends. The preamble is the CLI's own
# instructions and tools.
_PREAMBLE_TOKENS, _ANSWER_TOKENS, _CHARACTERS_IN_A_TOKEN = 15_000, 500, 4
_LARGEST_CONTEXT = 200_000


class Meter:
    def __init__(self, model: str) -> None:
        self.model = model  # The configured model, until the CLI names the one in use.
        self.reported: float | None = None  # Dollars, by the CLI's own account.
        self.tokens: tuple[int, int] | None = None  # Input, with cached tokens, and output.
        self.floor = 0.0  # `dollars` is never less.
        self._priced = self._guessed = 0.0
        self._context, self._unsent = 0.0, float(_PREAMBLE_TOKENS)

    def add(self, used: Tokens, model: str = "") -> None:
        before = self.tokens or (0, 0)
        self.tokens = before[0] + int(sum(used) - used.out), before[1] + int(used.out)
        self._priced += prices.dollars(model or self.model, used)

    def start_over(self) -> None:
        """Forgets the tokens counted so far, before the CLI's final totals are added."""
        self.tokens, self._priced = None, 0.0

    def add_text(self, characters: int) -> None:
        """Notes text that the next request will carry."""
        self._unsent += characters / _CHARACTERS_IN_A_TOKEN

    def guess_request(self) -> None:
        """Estimates the cost of one request, in case the CLI never reports its size."""
        fresh = min(self._unsent, _LARGEST_CONTEXT)
        self._guessed += prices.dollars(self.model, Tokens(fresh, self._context, 0, _ANSWER_TOKENS))
        self._context, self._unsent = min(self._context + fresh, _LARGEST_CONTEXT), 0

    @property
    def dollars(self) -> float:
        return max(self.reported or self._priced or self._guessed, self.floor)

    @property
    def is_estimated(self) -> bool:
        return not self.reported and self.dollars > 0
