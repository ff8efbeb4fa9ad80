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
    commits = log.stdout.decode().splitlines()
    commit, time = commits[0].split()
    return {"commit": commit, "order": [int(time), len(commits)]}
