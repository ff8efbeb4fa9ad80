from functools import partial

import pytest

from tests.loop.harness import Loop


@pytest.fixture
def project(tmp_path):
    return partial(Loop, tmp_path)
