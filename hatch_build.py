"""Puts the template into the wheel, with the repository and commit that it was built from."""

import json
import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TemplateHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        root, included = Path(self.root), build_data["force_include"]
        revision = runpy.run_path(str(root / "ralph_init/scaffold/revision.py"))
        stamp = Path(self.scratch.name, revision["STAMP"])
        stamp.write_text(json.dumps(revision["read_revision"](root)))
        if self.target_name == "sdist":
            included[str(stamp)] = stamp.name
            return
        included[str(stamp)] = f"ralph_init/packaged/{stamp.name}"
        template = [path for path in (root / "template").rglob("*") if path.is_file()]
        for path in (root / "copier.yml", root / "pyproject.toml", *template):
            included[str(path)] = f"ralph_init/packaged/{path.relative_to(root).as_posix()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
