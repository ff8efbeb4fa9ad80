"""The loop's own small files under the git directory: JSON objects with a version."""

import json
from pathlib import Path
from typing import Any

from ..errors import Refusal
from ..files import read_bytes, write_atomic
from ..project import Project

VERSION = 2


def read_state(path: Path) -> dict[str, Any]:
    try:
        state: dict[str, Any] = json.loads(read_bytes(path, 10**9) or b"{}")
    except ValueError:
        raise Refusal(f"{path} is damaged. Delete it; no commit depends on it.") from None
    if state.pop("version", VERSION) > VERSION:
        raise Refusal(f"{path} is from a newer loop. Run `ralph-init update`.")
    return state


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_atomic(path, json.dumps({"version": VERSION, **state}))


def refuse_older_attempt(project: Project) -> None:
    """Version 0.1 worked in the checkout, where its leftovers would now pass for the person's."""
    if not (folder := project.state_dir / "flight").joinpath("record.json").exists():
        return
    if (project.root / ".ralph/runner/flight.py").exists():
        raise Refusal(
            "the last run was cut short, and has an attempt in flight. "
            "Run `./loop.sh 1` to settle it, then try again."
        )
    raise Refusal(
        "the loop was updated while an attempt was in flight, so your checkout may hold an "
        "agent's unverified edits, ticks or commits. Undo those that `git status` and "
        f"`git log` show, then delete {folder}."
    )
