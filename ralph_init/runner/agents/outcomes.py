"""How a call ended. Only a CLI's own error reports are read here, never what a model wrote."""

import re
import time
from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple

from ..system.process import Finished
from ..text import one_line


class Outcome(Enum):
    OK = "ok"
    DENIED = "denied"  # The agent finished, though some of its tool calls were refused.
    CONTEXT = "context"  # The model's context was full.
    CAPPED = "capped"  # The call used up its budget, or the CLI's cap on turns.
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    LIMIT = "limit"  # The provider's usage limit or rate limit.
    TRANSIENT = "transient"  # An outage, or no network.
    AUTH = "auth"
    CREDIT = "credit"
    USAGE_ERROR = "usage-error"  # A bad flag or model.
    INTERRUPTED = "interrupted"


class Reply(NamedTuple):
    outcome: Outcome
    text: str = ""  # The final message.
    detail: str = ""  # The cause of a failure, and the fix.
    denied: tuple[str, ...] = ()
    tokens_in: int | None = None  # Cached tokens included.
    tokens_out: int | None = None
    cost: float | None = None
    reset_at: float | None = None
    thread: str | None = None  # The id of an Amp thread.
    seconds: float = 0
    estimated: bool = False  # The loop worked the cost out itself.
    is_false_start: bool = False  # The call failed for no known reason, before any work.
    # Sentences on hidden credentials that a failed command may have needed.
    hints: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        """The agent ran to its own end, which says nothing about its work."""
        return self.outcome in (Outcome.OK, Outcome.DENIED)


class Failure(NamedTuple):
    outcome: Outcome
    message: str
    reset_at: float | None = None


# The first match wins. Phrases are needed because providers often send a misleading HTTP status.
_PHRASES = {
    Outcome.CONTEXT: r"context (window|length)|prompt (is|as) too long|input token count",
    Outcome.CREDIT: r"credit balance|insufficient.(quota|credit|funds|balance)|out of credits"
    r"|^quota exceeded\. check your plan|spend(ing)? cap|with your chatgpt plan, upgrade",
    Outcome.LIMIT: r"usage limit|rate.limit|too many requests|daily quota|resource.{1,10}exhausted",
    Outcome.AUTH: r"api key not valid|invalid.{1,3}api.key|no api key|not (logged|signed) in"
    r"|no authentication|set an auth method|login failed|(log|sign) ?in again|unauthorized",
    Outcome.USAGE_ERROR: r"model\b.{0,80}(not (exist|found|supported|available))|model.?not.?found",
    Outcome.TRANSIENT: r"high demand|at capacity|overloaded|network|connection|disconnected"
    r"|timed out|fetch failed|unable to connect|econn|enotfound|eai_again",
}
_STATUSES = {
    401: Outcome.AUTH,
    402: Outcome.CREDIT,
    403: Outcome.AUTH,
    404: Outcome.USAGE_ERROR,
    408: Outcome.TRANSIENT,
    413: Outcome.CONTEXT,
    429: Outcome.LIMIT,
}
_SIGNALLED = (-1, -2, -15, 129, 130, 143)  # SIGHUP, SIGINT and SIGTERM, also through a shell.
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d{1,9}(?:\.\d+)?) ?(ms|[smhd])[a-z]*,? ?"


def diagnose(message: str, status: object = None, otherwise: Outcome = Outcome.CRASHED) -> Failure:
    """Classifies an error by its message and its HTTP status."""
    message = message[:2000]
    lower = message.lower()
    if not isinstance(status, int):
        named = re.search(r"(?:status|http|api error):? (\d{3})\b", lower)
        status = int(named[1]) if named else 0
    outcome = next((kind for kind, words in _PHRASES.items() if re.search(words, lower)), None)
    if outcome not in (Outcome.CONTEXT, Outcome.CREDIT, Outcome.LIMIT):
        outcome = Outcome.TRANSIENT if status >= 500 else _STATUSES.get(status, outcome)
    reset_at = reset_time(lower, time.time()) if outcome is Outcome.LIMIT else None
    return Failure(outcome or otherwise, message, reset_at)


def diagnose_exit(done: Finished, *, had_events: bool) -> Failure:
    """Classifies the failure of a CLI that exited without an error event."""
    if done.code in _SIGNALLED:
        return Failure(Outcome.INTERRUPTED, "it was stopped from outside the loop")
    cause = _error_line(done.stderr or ("" if had_events else done.stdout))
    message = f"exit code {done.code}" + (f": {cause}" if cause else "")
    if cause and not had_events and 0 < done.code < 128:
        if re.search(r"(?i)(unknown|unexpected|invalid) (option|argument|value)", cause):
            return Failure(Outcome.USAGE_ERROR, message)
        return diagnose(message, otherwise=Outcome.USAGE_ERROR)
    return Failure(Outcome.CRASHED, message)


def _error_line(output: str) -> str:
    """The line that says what went wrong, among warnings, usage text and stack traces."""
    lines = [one_line(line, 400) for line in output.splitlines()[-200:] if line.strip()]
    errors = (line for line in lines if re.match(r"(?i)(\w+ ?)?(error|failed)|unknown|bwrap", line))
    return next(errors, lines[-1] if lines else "")


def reset_time(message: str, now: float) -> float | None:
    """Reads "try again in 2h 5m" and "try again at Jan 3rd, 2027 9:05 AM" (local time)."""
    message = message.lower()
    if span := re.search(rf"(?:again|retry|resets?) (?:in|after) ((?:{_SPAN})+)", message):
        return now + sum(float(n) * _UNITS[unit] for n, unit in re.findall(_SPAN, span[1]))
    clock = re.search(r"again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [ap]m)", message)
    if not clock:
        return None
    today = datetime.fromtimestamp(now)
    day = clock[1] + clock[2] if clock[1] else today.strftime("%b %d, %Y")
    try:
        # The message drops the seconds, so the limit may last to the end of that minute.
        moment = datetime.strptime(f"{day} {clock[3]}", "%b %d, %Y %I:%M %p") + timedelta(minutes=1)
    except ValueError:
        return None
    if not clock[1] and moment < today - timedelta(hours=1):
        moment += timedelta(days=1)
    return moment.timestamp()
