"""Jinja as Copier sets it up, so that Python can use the template's own macros and rules."""

from functools import cache

from jinja2 import Environment, FileSystemLoader

from .source import PACKAGE


@cache
def environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(PACKAGE.parent),
        extensions=["jinja2_ansible_filters.AnsibleCoreFiltersExtension"],
        keep_trailing_newline=True,
    )
