"""Every way in which a run can end."""

from enum import Enum


class Stop(Enum):
    """The exit code, and the headline of the closing summary."""

    DONE = 0, "Done"
    PLANNED = 0, "Planned"
    ITERATION_LIMIT = 3, "Iteration limit reached"
    TIME_LIMIT = 3, "Time limit reached"
    COST_LIMIT = 3, "Cost limit reached"
    ASKED_TO_STOP = 3, "Stopped as asked"
    BLOCKED = 4, "Blocked"
    NO_PLAN = 4, "No usable plan"
    CHECKS_FAIL = 4, "The checks fail"
    UNPROVEN = 4, "Not proven"
    SETUP_FAILS = 4, "The set-up fails"
    UNDELIVERED = 4, "Verified work is not on the branch yet"
    BROKE_DOWN = 4, "Could not go on"
    AGENT_UNAVAILABLE = 5, "The agent cannot run"
    INTERRUPTED = 130, "Interrupted"
    TERMINATED = 143, "Terminated"

    def __init__(self, exit_code: int, headline: str) -> None:
        self.exit_code, self.headline = exit_code, headline


class Stopped(Exception):
    def __init__(self, stop: Stop, detail: str = "", next_command: str = "") -> None:
        self.stop, self.detail, self.next_command = stop, detail, next_command
