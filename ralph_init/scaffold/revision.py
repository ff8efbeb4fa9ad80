"""The repository and the commit that the template comes from.

The build hook runs this too, so it uses only the standard library.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

STAMP = "revision.json"


def read_revision(root: Path) -> dict[str, Any]:
    """The `commit`, its `repository`, and an `order` for releases of the same version number."""
    if (root / STAMP).exists():
        return dict(json.loads((root / STAMP).read_text()))
    if not (root / ".git").exists() or not (log := _git(root, "log", "--format=%H %ct").split()):
        return {}
    # The latest time of all, so that a wrong clock cannot put a commit before its parent.
    times = [int(time) for time in log[1::2]]
    # `git remote get-url` would apply this machine's `insteadOf` rules, which may add a token.
    origin = _git(root, "config", "--get-all", "remote.origin.url").partition("\n")[0]
    repository = copier_address(origin, root) or str(root)
    return {"commit": log[0], "order": [max(times), len(times)], "repository": repository}


def copier_address(url: str, root: Path) -> str:
    """Git's address of a repository, as Copier takes it and without credentials.

    Empty for one that goes through a remote helper, where any part could be a secret.
    """
    if not url or re.match(r"[\w+.-]+::", url):
        return ""
    if "://" in url:
        scheme, _, rest = url.partition("://")
        login, _, place = rest.rpartition("@") if scheme != "file" else ("", "", rest)
        # SSH needs the user's name. Over HTTP, that name is often a token.
        user = login.partition(":")[0] if "ssh" in scheme else ""
        address = urlsplit(f"{scheme}://{user}@{place}" if user else f"{scheme}://{place}")
        return "git+" + address._replace(query="", fragment="").geturl()
    if ":" in url.partition("/")[0]:  # As in git@host:path.
        return f"git+{url}"
    # Given a plain path, Copier runs `git status` there, which fails in a bare repository.
    return "git+" + (root / Path(url).expanduser()).resolve().as_uri()


def _git(root: Path, *args: str) -> str:
    return subprocess.run(["git", *args], cwd=root, capture_output=True, text=True).stdout
