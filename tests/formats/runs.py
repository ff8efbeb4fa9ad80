"""Small runs for the archive tests."""

import json
from datetime import date

from tests.support import git

TODAY = date.today().isoformat()
LOG = (
    "# Ralph Progress Log\nStarted: 2024-03-01\n---\n\n## Codebase Patterns\n- Use cents\n\n---\n"
    "\n## 2024-03-15 14:30 - US-1\n- Added the Cart\n---\n"
)


def prd(branch, *passes):
    stories = [
        {"id": f"US-{n}", "title": f"{branch[-4:]} story {n}", "priority": n, "passes": done}
        for n, done in enumerate(passes, 1)
    ]
    return json.dumps({"branchName": branch, "userStories": stories}, indent=2) + "\n"


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Work")


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}
