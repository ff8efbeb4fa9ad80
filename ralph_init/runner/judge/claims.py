"""Reads the file that an auditor has written. Each problem is worded for the next auditor."""

import json
from collections.abc import Collection

from ..files import MEGABYTE
from ..formats.proofs import Proof
from ..secrecy.masking import mask_json
from ..text import one_line

LARGEST = MEGABYTE
_LONGEST_TEXT, _LONGEST_NOTE = 10_000, 1000
_SHAPE = 'give either "run" with "break": {"file", "old", "new"}, or "unmet", or "manual", as text'


class Unreadable(Exception):
    pass


def read(content: bytes | None, asked: Collection[int]) -> dict[int, Proof]:
    """The claims by criterion number. The state "proven" is only a claim until it is tried."""
    if content is None:
        raise Unreadable("no proofs file was written")
    if len(content) > LARGEST:
        raise Unreadable(f"the proofs file is over {LARGEST // MEGABYTE} MB")
    try:
        document = mask_json(json.loads(content.decode("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the proofs file is not valid JSON: {one_line(str(error))}") from None
    entries = document.get("proofs") if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise Unreadable('the proofs file must hold {"proofs": [...]}')
    numbers, found = {str(number): number for number in asked}, dict[int, Proof]()
    for entry in entries:
        number = numbers.get(str(entry.get("criterion"))) if isinstance(entry, dict) else None
        # Of two entries for one criterion the first counts, but "unmet" always wins.
        if number and (number not in found or entry.get("unmet")):
            found[number] = _claim(entry)
    return found


def _claim(entry: dict[str, object]) -> Proof:
    for state in ("unmet", "manual"):
        if isinstance(note := entry.get(state), str) and note.strip():
            return Proof(state, one_line(note, _LONGEST_NOTE))
    broken = entry.get("break")
    parts = [broken.get(key) for key in ("file", "old", "new")] if isinstance(broken, dict) else []
    texts = [part for part in (entry.get("run"), *parts) if isinstance(part, str)]
    if len(texts) < 4 or not texts[0].strip():
        return Proof(note=f"Its entry is malformed: {_SHAPE}.")
    if any(len(text) > _LONGEST_TEXT for text in texts):
        return Proof(note=f"A part of its entry is over {_LONGEST_TEXT:,} characters. Shorten it.")
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for text in texts for letter in text):
        return Proof(note="Its entry holds a character that is not text. Take that out.")
    return Proof("proven", "", *texts)
