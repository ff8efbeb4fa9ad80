"""The settings of a test runner, linter or type checker were loosened.

Most edits to such files add a plugin, a path or a dependency. Those are no cause for doubt.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...repo import kinds
from .case import Case, Doubt, Spot, at
from .edits import Edit

# The next five patterns match a `_Setting.key`.
_FLOOR = re.compile(r"threshold|failunder|minimum|mincov|coverage.* (target|lines|branches|func)")
_CEILING = re.compile(r"max(warnings|complexity|linelength)\w*$|linelength$|retries$")
_DEMANDS = re.compile(
    r"\b(strict\w*|no(implicit|unused|unchecked|fallthrough)\w*|(disallow|warn|checkuntyped)\w*"
    r"|(extend)?select|rules|lints|enabled?|recommended|include|testpaths|test(match|regex|dir)"
    r"|python(files|classes|functions)|(default)?members|workspaces|extends|filterwarnings"
    r"|hooks id|checkcoverage|autotests|doctest|\w*warningsaserrors)\b"
)
_EXCUSES = re.compile(
    r"\b(\w*(ignore|exclude)\w*|omit|skip(tests|its)?|disable\w*|norecursedirs|passwithnotests)\b"
)
_UNRELATED = re.compile(
    r"\b(\w*dependenc\w*|scripts|optimizedeps|server|build|watch\w*|workbox|setuptools|poetry"
    r"|package include|package exclude|maturin|transformignorepatterns)\b(?!.*\b(test|plugin))"
)
_NOT_SOURCE = re.compile(
    r"node_modules|^\W*(dist|build|out|coverage|target|vendor|venv|next|git|ralph|false)\b"
)
_DESELECTS = re.compile(r"-k|--(deselect|ignore(-glob)?|no-cov|co|collect-only)|testNamePattern")
_TOKEN = re.compile(
    r"(?<!\S)(?:#|//).*|(?<!\S)/\*(?s:.*?)(?:\*/|\Z)|\n[ \t]*|[\w@$*./+-]+|[^\s\"'`]"
)
_PROGRAM = re.compile(r"(\.py|file|\.setup\.\w+)$")  # Such a file holds code, not settings.
_SECTION = re.compile(r"(?m)^\[{1,2}([^\]\n]++)\]+[ \t]*$")


class _Setting(NamedTuple):
    key: str  # The names above the value, joined by spaces, in lower case and without `-` or `_`.
    value: str


def causes(case: Case) -> Iterator[Doubt]:
    spots = (spot for edit in case.edits for spot in _loosened(edit))
    return at(spots, "The configuration of the checks was loosened")


def _loosened(edit: Edit) -> Iterator[Spot]:
    is_config = kinds.is_check_config(edit.path) and not _PROGRAM.search(edit.path)
    if not is_config and not re.search(r"^\.github/workflows/|codecov\.ya?ml$", edit.path):
        return
    old, new = (_settings(edit.path, file.text) for file in (edit.old, edit.new))
    for setting, line in old.items():
        if setting not in new and _removal_loosens(setting, new, is_config):
            yield Spot(edit.old.path, line, is_old=True)
    for setting, line in new.items() if is_config else ():
        if setting not in old and _addition_loosens(setting, is_new_file=not edit.old.path):
            yield Spot(edit.path, line)


def _removal_loosens(setting: _Setting, new: dict[_Setting, int], is_config: bool) -> bool:
    """Whether the checks demand less without the setting."""
    key, value = setting
    if _is_number(value) and (_FLOOR.search(key) or _CEILING.search(key)):
        now = [float(one.value) for one in new if one.key == key and _is_number(one.value)]
        if _FLOOR.search(key):
            return max(now, default=0) < float(value)
        return min(now, default=float("inf") if "max" in key else 0) > float(value)
    if not is_config or _UNRELATED.search(key) or _EXCUSES.search(key):
        return False
    is_lax = value in ("false", "off", "warn", "allow", "0")
    return bool(_DEMANDS.search(key) or value.startswith("--strict")) and not is_lax


def _addition_loosens(setting: _Setting, *, is_new_file: bool) -> bool:
    """Whether the checks demand less with it. In a new file, only leaving tests out counts."""
    key, value = setting
    if _UNRELATED.search(key):
        return False
    if _DESELECTS.fullmatch(value) or _DESELECTS.fullmatch(f"--{key.rpartition(' ')[2]}"):
        return "addopts" in key or not is_new_file
    if is_new_file:
        return bool(re.search(r"\btest(pathignorepatterns| exclude)$", key)) and _is_one_test(value)
    if _EXCUSES.search(key):
        return not _NOT_SOURCE.search(value)
    return bool(_DEMANDS.search(key)) and value in ("false", "off", "allow", "ignore", "0")


def _is_one_test(value: str) -> bool:
    return kinds.is_test(value) and kinds.is_source(value) and "*" not in value.rpartition("/")[2]


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"\d+(\.\d+)?", value))


def _settings(path: str, text: str) -> dict[_Setting, int]:
    """Each setting with its line. This reads JSON, TOML, INI, YAML, XML and JavaScript alike."""
    if text.lstrip().startswith("<"):
        text = re.sub(r"<[^<>]*/>", lambda found: "\n" * found[0].count("\n"), text)
        text = re.sub(r"</[\w.:-]+>", "}", re.sub(r"<([\w.-]+)(?: [^<>\n]*)?>", r" \1:{", text))
    text = _SECTION.sub(lambda found: "\0" + re.sub(r"[^\w-]+", ".", found[1]), text)
    tokens = _TOKEN.findall(f"\n{text}")
    section = "ignore" if path.endswith("ignore") else ""
    # The names above the next value, each after its depth in brackets and its indentation.
    names: list[tuple[int, int, str]] = []
    found: dict[_Setting, int] = {}
    depth = indent = line = 0
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        line += token.count("\n")
        if token[0] == "\n":
            indent = len(token) - 1
            if after == "-":  # A YAML list need not be indented.
                indent += 2
            if after[:1] not in ("\n", "#"):
                names = [name for name in names if name[:2] < (depth, indent)]
        elif before == "\0":
            section, names = token.replace(".", " "), []
        elif token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth = max(depth - 1, 0)
            names = [name for name in names if name[0] <= depth]
        elif token == ",":  # A comma ends a value, except in an INI list, which has no brackets.
            names = [name for name in names if name[0] < max(depth, 1)]
        elif after in (":", "="):
            names = [*names[:20], (depth, indent, token)]
        elif re.search(r"[\w*]", token) and not token.startswith(("#", "//", "/* ", "/**")):
            key = " ".join([section, *(name for _, _, name in names)])
            found.setdefault(_Setting(re.sub("[-_]", "", key).lower(), token), line)
    return found
