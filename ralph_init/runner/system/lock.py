"""One loop for each working tree. The kernel frees the lock when its holder dies."""

import fcntl
import os
import time

from ..errors import Refusal
from ..project import Project


def acquire(project: Project) -> int:
    """Returns the descriptor; closing it releases the lock."""
    project.state_dir.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(project.git_dir / "ralph" / "lock", os.O_RDWR | os.O_CREAT, 0o644)
    for _ in range(5):  # `holder` takes the lock for an instant.
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
            continue
        os.ftruncate(descriptor, 0)
        # `status` reads the pid and the folder from this line.
        started = time.strftime("%Y-%m-%d %H:%M")
        os.write(descriptor, os.fsencode(f"pid {os.getpid()}, since {started}, in {project.root}"))
        return descriptor
    os.close(descriptor)
    raise Refusal(
        f"another loop is running ({holder(project)}). Wait for it, or run `./loop.sh stop`."
    )


def holder(project: Project) -> str | None:
    """Describes the running loop, if there is one."""
    if project.top is None:
        return None
    try:
        with open(project.git_dir / "ralph" / "lock", errors="replace") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read() or "just starting"
    except FileNotFoundError:
        pass
    return None
