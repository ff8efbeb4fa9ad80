"""Where this installation's template is, and which release it belongs to."""

import json
import tomllib
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from .revision import copier_address, read_revision

PACKAGE = Path(__file__).resolve().parent.parent
_PACKAGED = PACKAGE / "packaged"
# Holds copier.yml, pyproject.toml and template/. A wheel has them inside the package.
ROOT = _PACKAGED if _PACKAGED.is_dir() else PACKAGE.parent
Files = dict[str, bytes]


def project() -> dict[str, Any]:
    return dict(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"])


def version() -> str:
    return str(project()["version"])


def read_folder(folder: Path) -> Files:
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if path.is_file() and {"__pycache__", ".DS_Store"}.isdisjoint(name.parts)
    }


def origin() -> dict[str, object]:
    """What the answers file records of this installation.

    `_src_path` and `_commit` serve plain `copier update`. The GitHub workflow installs from them
    too, unless `bundled` is set: only an install from an https URL shows that the commit is there.
    """
    if not (revision := read_revision(ROOT)):
        # Copier refuses politely to update from a plain folder, but crashes without any source.
        return {"_src_path": str(ROOT)}
    installed_from = _installed_from() if ROOT == _PACKAGED else str(ROOT)
    return {
        "_commit": revision["commit"],
        "_revision": revision["order"],
        "_src_path": installed_from or revision["repository"],
        "bundled": not installed_from.startswith("git+https://"),
    }


def _installed_from() -> str:
    """The repository that the installer noted (PEP 610). For a wheel, it notes none."""
    noted = json.loads(metadata.distribution("ralph-init").read_text("direct_url.json") or "{}")
    if "vcs_info" in noted:
        return copier_address(noted["url"], ROOT)
    if "dir_info" in noted:
        folder = Path(unquote(urlsplit(noted["url"]).path))
        return str(folder) if (folder / ".git").exists() else ""
    return ""
