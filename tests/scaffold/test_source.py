"""What plain Copier needs of the template's source."""

import re
from pathlib import Path

import pytest

from ralph_init.scaffold.revision import copier_address, read_revision
from ralph_init.scaffold.source import PACKAGE, read_folder
from tests.scaffold.helpers import copier
from tests.support import git, make_repo


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://example.invalid/a/b.git", "git+https://example.invalid/a/b.git"),
        ("https://token@example.invalid:8443/b", "git+https://example.invalid:8443/b"),
        ("https://me:p@s/s#@example.invalid/b?token=1", "git+https://example.invalid/b"),
        ("ssh://git:word@example.invalid:22/b", "git+ssh://git@example.invalid:22/b"),
        ("git@example.invalid:a/b.git", "git+git@example.invalid:a/b.git"),
        ("file:///srv/a@b", "git+file:///srv/a@b"),
        ("../hub one.git", "git+file:///srv/hub%20one.git"),
        ("ext::helper --token=1", ""),
        ("", ""),
    ],
)
def test_an_address_loses_its_credentials(url, address):
    assert copier_address(url, Path("/srv/clone")) == address


def test_without_an_origin_the_checkout_itself_is_recorded(tmp_path):
    assert read_revision(tmp_path) == {}
    assert read_revision(make_repo(tmp_path, {}))["repository"] == str(tmp_path)


def test_copier_can_read_a_bare_origin(template, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", template, "hub one")
    git(tmp_path, "clone", "-q", "hub one", "clone")
    address = read_revision(tmp_path / "clone")["repository"]
    done = copier(tmp_path, "copy", "--defaults", address, "app")
    assert done.returncode == 0, done.stderr
    assert read_folder(tmp_path / "app/.ralph/runner") == read_folder(PACKAGE / "runner")


def test_the_runner_holds_nothing_that_jinja_would_act_on():
    """Plain Copier renders each file. Split the string literal, so that `{{` is not needed."""
    runner = read_folder(PACKAGE / "runner")
    assert [name for name, content in runner.items() if re.search(rb"\{[{%#]", content)] == []
