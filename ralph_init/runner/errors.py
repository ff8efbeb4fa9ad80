"""Failures that the user can fix. Each entry point catches them once; bugs keep their traceback."""

import errno


class Refusal(Exception):
    """The message names the cause and the way out."""


def explain(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = "Free some disk space" if full else "Check the path and its permissions"
    return f"{place}{error.strerror or error}. {fix}, then run the command again."
