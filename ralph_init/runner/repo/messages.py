"""The messages of the loop's commits."""

import re

from ..text import one_line


def message(subject: str, mode: str, body: str = "", task: str = "") -> str:
    trailers = f"Ralph-Mode: {mode}\n" + (f"Ralph-Task: {one_line(task)}\n" if task else "")
    return "\n\n".join(filter(None, (one_line(subject, 100), body, trailers)))


def subject_from(final_message: str) -> str:
    given = re.findall(r"(?im)^[ *_`#>-]{0,8}commit(?: message)?[*_]{0,2}:(.*)$", final_message)
    subject = given[-1].strip(" *\r") if given else ""
    return subject[1:-1] if re.fullmatch(r'`[^`]*`|"[^"]*"', subject) else subject
