"""Lends the packages of the Python that runs this to a workspace's virtual environment.

What is installed there comes first, and the lender is never written to. Python 3.8 can run it.
"""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import site
import subprocess
import sys
import venv
from pathlib import Path

LAUNCHER = """#!/bin/sh
'''exec' {python} "$0" "$@"
' '''
import sys
import {module}
sys.exit({module}.{function}())
"""
LOAD_SITECUSTOMIZE = (
    "import os, pathlib; os.path.exists({path!a}) and "
    "exec(pathlib.Path({path!a}).read_bytes(), dict(__file__={path!a}, __name__='lent'))\n"
)


def lend(target: Path) -> None:
    python = target / "bin" / "python"
    if not (target / "pyvenv.cfg").exists():
        venv.create(target, symlinks=True)
        (target / ".gitignore").write_text("*\n")
        if not importlib.util.find_spec("pip"):
            subprocess.run([python, "-m", "ensurepip", "--default-pip"])
    packages = target / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    if not packages.is_dir():
        return  # The environment is for another version of Python.
    folders = site.getsitepackages()
    if site.ENABLE_USER_SITE:
        folders = [site.getusersitepackages(), *folders]
    lines = [f"import site; site.addsitedir({folder!a})\n" for folder in folders]
    # PYTHONPATH loads it too, but a check may set its own.
    script_path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "sitecustomize.py")
    lines.append(LOAD_SITECUSTOMIZE.format(path=script_path))
    (packages / "zz-lent.pth").write_text("".join(lines))
    for package in importlib.metadata.distributions(path=folders):
        # The lender's own scripts would start the lender's Python.
        for entry in package.entry_points:
            script = target / "bin" / entry.name
            if entry.group == "console_scripts" and not os.path.lexists(script):
                module, function = entry.value.partition("[")[0].replace(" ", "").split(":")
                quoted = shlex.quote(str(python))
                script.write_text(LAUNCHER.format(python=quoted, module=module, function=function))
                script.chmod(0o755)
        for path in re.findall(r"(?m)^[./]+/bin/[^/,]+", package.read_text("RECORD") or ""):
            link = target / "bin" / os.path.basename(path)
            if not os.path.lexists(link):
                link.symlink_to(str(package.locate_file(path)))


if __name__ == "__main__":
    lend(Path(sys.argv[1]))
