"""Installs ralph-init outside the checkout, as users do, but offline and in seconds.

bin_dir = install(scratch / "venv", build_wheel(snapshot(scratch / "source"), scratch / "dist"))
subprocess.run([bin_dir / "ralph-init", "new", ...])
"""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support import ROOT, git

_SOURCES = ("copier.yml", "hatch_build.py", "pyproject.toml", "LICENSE", "README.md", ".gitignore")
_IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")


def snapshot(folder):
    """The working tree's sources, committed or not, as a repository of one commit."""
    for name in ("ralph_init", "template"):
        no_caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=no_caches)
    for name in _SOURCES:
        shutil.copy(ROOT / name, folder)
    git(folder, "init", "-q")
    commit_all(folder, "First release")
    return folder


def commit_all(folder, message):
    git(folder, "add", "-A")
    git(folder, *_IDENTITY, "commit", "-q", "--no-gpg-sign", "-m", message)


def build_wheel(source, out):
    """With no other option, `build` makes the sdist and then the wheel from the sdist."""
    _run(sys.executable, "-m", "build", "--no-isolation", "--outdir", out, source)
    [wheel] = Path(out).glob("*.whl")
    return wheel


def install(folder, requirement):
    """Installs a wheel, a folder or a git URL in a new venv, and returns that venv's `bin`."""
    venv.create(folder, symlinks=True)
    [packages] = Path(folder).glob("lib/*/site-packages")
    # This lends the dependencies. Python does not follow the editable install's .pth from here.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    bin_dir = Path(folder, "bin")
    quickly = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir")
    _run(bin_dir / "python", "-m", "pip", "install", "--ignore-installed", *quickly, requirement)
    return bin_dir


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True, cwd=sys.prefix)
    assert done.returncode == 0, done.stdout + done.stderr
