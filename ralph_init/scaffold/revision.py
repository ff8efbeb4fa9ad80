"""The commit that the template comes from. The build hook runs this too: standard library only."""

import json
import subprocess
from pathlib import Path
from typing import Any

STAMP = "revision.json"


def read_revision(root: Path) -> dict[str, Any]:
    """`order` tells older from newer among releases with the same version number."""
    if (root / STAMP).exists():
        return dict(json.loads((root / STAMP).read_text()))
    if not (root / ".git").exists():
        return {}
    log = subprocess.run(["git", "log", "--format=%H %ct"], cwd=root, capture_output=True)
    if log.returncode:
        return {}
    words = log.stdout.decode().split()
    # The latest time of all, so that a wrong clock cannot put a commit before its parent.
    times = [int(time) for time in words[1::2]]
    return {"commit": words[0], "order": [max(times), len(times)]}
