"""This installation as a file that pip can install, for a workflow that cannot reach its source."""

import io
import json
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from . import source

PATH = ".ralph/ralph-init.zip"
_PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "ralph-init"
version = "{version}"
dependencies = {dependencies}
scripts.ralph-init = "ralph_init.cli:main"
"""


def build() -> bytes:
    """The zip file, the same each time. It can lint and report, but holds no template."""
    dependencies = json.dumps(source.project()["dependencies"])
    pyproject = _PYPROJECT.format(version=source.version(), dependencies=dependencies)
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(ZipInfo("pyproject.toml"), pyproject)
        for name, content in source.read_folder(source.PACKAGE).items():
            if not name.startswith("packaged/"):
                archive.writestr(ZipInfo(f"ralph_init/{name}"), content, ZIP_DEFLATED)
    return buffer.getvalue()
