import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require

SCRIPT = """
eval "$(_RALPH_INIT_COMPLETE=bash_source ralph-init)"
COMP_WORDS=(ralph-init "$@") COMP_CWORD=$#
_ralph_init_completion ralph-init
printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(*words, **env):
    require("bash")
    env = os.environ | env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["bash", "-c", SCRIPT, "bash", *words]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["s"], ["spec", "status"]),
        (["status", "--w"], ["--watch"]),
        (["report", "--format", "m"], ["markdown"]),
    ],
)
def test_bash_completes(words, expected):
    assert complete(*words).stdout.split() == expected


def test_listing_the_commands_loads_no_heavy_library():
    done = complete("", PYTHONPROFILEIMPORTTIME="1")
    assert {"new", "status", "demo"} <= set(done.stdout.split())
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"rich", "jinja2", "copier", "questionary"}
