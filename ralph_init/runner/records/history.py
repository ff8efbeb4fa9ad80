"""The append-only run history: one JSON object a line. Every view of a run reads it.

Each event has `v`, `time` (epoch seconds), `run` (an id) and `event`. The other fields:

run_started      mode, spec, branch, agent, jobs, pid, tasks {total, done, open, blocked},
                 base (the commit that it began at), again (the build command with its flags)
attempt_started  iteration, mode (build, plan, audit), task, task_id, specs, attempt, worker
call             iteration, mode (build, plan, review), task, agent, model, outcome, seconds,
                 tokens_in, tokens_out, cost (each null when unknown), estimated (the cost is), log
waiting          until (epoch seconds), reason
attempt_ended    iteration, mode, task, task_id, specs, attempt, seconds, tasks,
                 result (done, partial, planned, audited, rejected, blocked, interrupted), reason,
                 commit (or null), files, said (the end of an auditor's last message),
                 checks [{command, passed, flaky, seconds, output, log (the whole of a failure)}],
                 review (null, or {doubts, approved, text})
                 A blocked task has a second attempt_ended for its last attempt.
planned          specs {path: digest}, commit (the tip that holds the plan)
set_aside        iteration, task, kind (parked, guarded, saved), ref, paths
resumed          task, ref (parked work that went back into a workspace)
replayed         old, new (a commit was rebuilt on a person's, before it was delivered)
notice           text (something that a person should read)
run_ended        stop, exit_code, summary, next (a command), tasks, tip (its last commit),
                 obstacle (why that is not on the branch)
"""

import json
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

from ..errors import Refusal
from ..project import Project
from ..secrecy.masking import mask_json

VERSION = 1
FILE = "history.jsonl"
Event = dict[str, Any]
_ALL = range(sys.maxsize)


class History:
    def __init__(self, project: Project, name: str = FILE) -> None:
        self.path = project.state_dir / name
        self.run = time.strftime("%Y%m%d-%H%M%S-") + f"{time.time_ns() // 10**6 % 1000:03}"

    def add(self, event: str, **fields: object) -> Event:
        record = {"v": VERSION, "time": time.time(), "run": self.run, "event": event}
        record |= mask_json(fields)
        with self.path.open("ab+") as file:
            file.seek(max(file.tell() - 1, 0))
            torn = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * torn + json.dumps(record).encode() + b"\n")
        return record


def _mark(kind: str) -> bytes:
    """What a line of this kind holds. Text inside an event cannot, as its quotes are escaped."""
    return f'"event": "{kind}"'.encode()


def read(project: Project, *kinds: str, name: str = FILE, span: range = _ALL) -> Iterator[Event]:
    """The events of the given kinds, or all, in a span of bytes. A torn line is skipped."""
    if project.top is None or not (path := project.state_dir / name).exists():
        return
    wanted = re.compile(b"|".join(map(_mark, kinds)))
    with path.open("rb", buffering=1 << 20) as file:
        end = file.seek(span.start)
        for line in file:
            if (end := end + len(line)) > span.stop:
                return
            if not wanted.search(line, 0, 120):
                continue
            try:
                event = json.loads(line.decode())
            except ValueError:
                continue
            if isinstance(event, dict) and event.keys() >= {"v", "time", "run", "event"}:
                if event["v"] > VERSION:
                    raise Refusal(f"{path} is from a newer ralph-init. Upgrade ralph-init.")
                yield event


def go_on(start: Event, end: Event) -> str:
    """The build command after the run that has these two events. It keeps that run's flags."""
    is_spec_done = start.get("spec") and end.get("stop") == "done" and end["run"] == start["run"]
    return "./loop.sh" if is_spec_done else start.get("again") or "./loop.sh"


def actions_file(worker: int) -> str:
    """What that worker's agent has done so far, a line each."""
    return f"actions-{worker}.log"
