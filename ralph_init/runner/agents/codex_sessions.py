"""Codex's session files. They hold what its events lack: the model, tokens so far, and refusals."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from .base import MISSHAPEN, Json, total
from .prices import Tokens

_WANTED = (b'"turn_context"', b'"token_usage_record"', b'"token_count"')
_REFUSED = (b"Permission denied", b"Operation not permitted")


def tokens_in(usage: Json) -> Tokens:
    cached, written = total(usage, "cached_input_tokens"), total(usage, "cache_write_input_tokens")
    fresh = max(total(usage, "input_tokens") - cached - written, 0)
    return Tokens(fresh, cached, written, total(usage, "output_tokens"))


class Sessions:
    """The session files of one call: the agent's own, and those of its subagents."""

    def __init__(self, home: Path, on_refusal: Callable[[str], None]) -> None:
        self.on_refusal = on_refusal  # Called with the output of a command that was refused.
        self.folder, self.first_day = home / "sessions", date.today()
        # A file that belongs to another call has None.
        self.files: dict[Path, _Session | None] = dict.fromkeys(self._listed())

    def new_usage(self, session_id: str) -> Iterator[tuple[Tokens, str]]:
        """The tokens used since the last look, each with its model."""
        for path in self._listed():
            with suppress(OSError):
                if path not in self.files:
                    with path.open("rb") as file:
                        opening = file.readline()
                    if opening.endswith(b"\n"):
                        is_ours = session_id in path.name or session_id.encode() in opening
                        self.files[path] = _Session(path) if is_ours else None
                if session := self.files.get(path):
                    yield from session.new_usage(self.on_refusal)

    def _listed(self) -> Iterator[Path]:
        for number in range((date.today() - self.first_day).days + 1):
            day = self.first_day + timedelta(number)
            yield from (self.folder / f"{day:%Y/%m/%d}").glob("*.jsonl")


class _Session:
    def __init__(self, path: Path) -> None:
        self.path, self.offset, self.model, self.counted = path, 0, "", Tokens()

    def new_usage(self, on_refusal: Callable[[str], None]) -> Iterator[tuple[Tokens, str]]:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self.offset += len(line)
                if any(word in line[:200] for word in _WANTED):
                    with suppress(*MISSHAPEN):
                        yield self._more(json.loads(line)["payload"]), self.model
                elif b'_call_output"' in line[:200] and any(word in line for word in _REFUSED):
                    on_refusal(line.decode(errors="replace"))

    def _more(self, record: Json) -> Tokens:
        """The tokens that the record adds. Two kinds of record repeat one running total."""
        self.model = str(record.get("model") or self.model)
        usage = record.get("thread_token_usage") or record["info"]["total_token_usage"]
        before, self.counted = self.counted, Tokens(*map(max, tokens_in(usage), self.counted))
        return Tokens(*(now - was for now, was in zip(self.counted, before, strict=True)))
