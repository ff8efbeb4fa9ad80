"""A new spec's file name and first text, from the macros that the template uses."""

from collections.abc import Collection, Sequence

from .jinja import environment

WHY_CRITERIA = (
    "Acceptance criteria say what done means: the loop proves each one with a test, "
    "and can prove nothing of a spec that has none."
)


def file_name(topic: str, taken: Collection[str]) -> str:
    """Such as `color-extraction.md`, and none of the file names in `taken`."""
    return _call("file_name", topic, list(taken))


def skeleton(topic: str, criteria: Sequence[str] = ()) -> str:
    return _call("skeleton", topic, criteria)


def _call(macro: str, *args: object) -> str:
    module = environment().get_template("ralph_init/scaffold/specs.jinja").module
    return str(getattr(module, macro)(*args))
