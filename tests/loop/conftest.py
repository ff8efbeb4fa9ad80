import os
from functools import partial

import pytest

from tests.loop.harness import Loop, stand_in


@pytest.fixture
def project(tmp_path):
    return partial(Loop, tmp_path)


@pytest.fixture
def with_cli(project, tmp_path, monkeypatch):
    def make(name="claude", **settings):
        script = f'echo "$@" >>{tmp_path}/arguments; exec sh {tmp_path}/out/agent.sh'
        monkeypatch.setenv("PATH", str(stand_in(tmp_path, name, script)), prepend=os.pathsep)
        return project(**{"agent": name, **settings})

    return make
