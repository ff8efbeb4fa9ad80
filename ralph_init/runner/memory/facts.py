"""What a source file defines and refers to: read from Python, or declared by the agent."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..repo.kinds import is_test
from ..text import one_line, printable

MAX_SOURCE = 300_000  # Bytes. A syntax tree takes about a hundred times the room of its source.
_VERB = re.compile(
    r"(?:^|\s)(?:and\s+)?(imports|exports|uses|extends|implements|tests):?\s", re.IGNORECASE
)
_CODE_LINE = re.compile(r"^[ \t>*+•\d.)-]*code[*_ ]*:[*_ ]*(.+)", re.IGNORECASE | re.MULTILINE)
_DEFINITION = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_CLASS_WORDS = ("class", "interface", "struct", "type", "trait", "enum", "protocol", "record")


class Thing(NamedTuple):
    """A file, function or class, as a fact names it. `graph.py` stores it as an entity."""

    type: str  # "file", "function" or "class"
    name: str
    file: str = ""  # The file that holds it, if that is known.
    summary: str = ""

    @classmethod
    def at(cls, path: str) -> "Thing":
        return cls("file", path, path)


class Fact(NamedTuple):
    subject: Thing
    verb: str
    object: Thing


def source_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_SOURCE else None
    except (OSError, ValueError):
        return None


def declared(entries: Iterable[str]) -> Iterator[Fact]:
    """The facts in lines such as `- Code: cart.ts exports function add; imports price.ts`."""
    for line in _CODE_LINE.findall("\n".join(entries).replace("\xa0", " ")):
        subject, home = None, ""
        plain = re.sub(r"[`*'\"]|\([^()]*\)|<[^<>]*>", "", printable(line[:2000]))
        for clause in plain.split(";"):
            before, *rest = _VERB.split(clause)
            if rest and before.strip():
                subject = _thing(before, inherits=rest[0].lower() in ("extends", "implements"))
                if subject and subject.type == "file":
                    home = subject.name
                elif subject:
                    subject = subject._replace(file=home)
            for verb, objects in zip(map(str.lower, rest[::2]), rest[1::2], strict=True):
                inherits = verb in ("extends", "implements")
                for thing in (_thing(each, inherits) for each in re.split(",| and ", objects)):
                    if subject and thing:
                        if verb == "exports" and not thing.file:
                            thing = thing._replace(file=subject.file)
                        yield Fact(subject, verb, thing)


def _thing(text: str, inherits: bool) -> Thing | None:
    *before, name = text.rstrip(" \t.:").split() or [""]
    if "/" in name or re.search(r"\.[a-z]{1,6}$", name):
        return Thing.at(name.removeprefix("./") or name)
    if len(before) > 2 or not re.fullmatch(r"[\w$][\w$.:]*", name):
        return None
    is_class = before[-1].lower().startswith(_CLASS_WORDS) if before else name[0].isupper()
    return Thing("class" if is_class or inherits else "function", name)


def of_python(root: Path, path: str) -> list[Fact] | None:
    """The facts in a Python file. None if it is too large or does not parse."""
    if (source := source_of(root / path)) is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    file, homes = Thing.at(path), dict(_imports(root, path, module))
    verb = "tests" if is_test(path) else "imports"
    found = [Fact(file, verb, Thing.at(home)) for home in homes.values() if not is_test(home)]
    for node in () if is_test(path) else module.body:
        if isinstance(node, _DEFINITION) and not node.name.startswith("_"):
            summary = one_line((ast.get_docstring(node) or "").partition("\n")[0], 120)
            kind = "class" if isinstance(node, ast.ClassDef) else "function"
            found.append(Fact(file, "exports", thing := Thing(kind, node.name, path, summary)))
            for base in getattr(node, "bases", ()):
                if isinstance(base, ast.Name) and (home := homes.get(base.id)):
                    found.append(Fact(thing, "extends", Thing("class", base.id, home)))
            homes[node.name] = path
    return found


def _imports(root: Path, path: str, module: ast.Module) -> Iterator[tuple[str, str]]:
    """Each name that is imported from a file of the project, and that file."""
    folders = list(PurePosixPath(path).parents)
    tops = [folder for folder in folders if not (root / folder / "__init__.py").exists()]
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            starts = folders[level - 1 : level] if level else [*tops, PurePosixPath("src")]
            for alias in node.names:
                modules = [f"{package}.{alias.name}"]
                if package or level:  # The name may be defined in the package, and be no module.
                    modules.append(package)
                places = (start.joinpath(*m.split(".")) for m in modules for start in starts)
                files = (file for p in places for file in (f"{p}.py", str(p / "__init__.py")))
                if found := next((f for f in files if os.path.isfile(f"{root}/{f}")), None):
                    yield alias.name, found
