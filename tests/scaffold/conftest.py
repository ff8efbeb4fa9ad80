import pytest

from tests.installs import snapshot


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """The template as a repository without tags. Tests only read it."""
    return snapshot(tmp_path_factory.mktemp("template"))
