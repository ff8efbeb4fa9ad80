"""What a source file defines and refers to: read from Python, or declared by the agent."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..repo.kinds import is_test
from ..text import one_line, printable

MAX_SOURCE = 300_000  # Bytes. A syntax tree takes about a hundred times the room of its source.
_VERB = re.compile(
    r"(?:^|\s)(?:and\s+)?(imports|exports|uses|extends|implements|tests):?\s", re.IGNORECASE
)
_CODE_LINE = re.compile(r"^[ \t>*+•\d.)-]*code[*_ ]*:[*_ ]*(.+)", re.IGNORECASE | re.MULTILINE)
_ABSTRACT = re.compile(r"\b(Protocol|ABC|ABCMeta)\b")
_CLASS_WORDS = ("class", "interface", "struct", "type", "trait", "enum", "protocol", "record")


class Thing(NamedTuple):
    type: str  # "file", "function" or "class"
    name: str
    file: str = ""  # Where it is, if that is known.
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


def declared(entry: str) -> Iterator[Fact]:
    """From lines such as `- Code: src/cart.ts exports function add, class Cart; imports a.ts`."""
    for line in _CODE_LINE.findall(printable(entry).replace("\xa0", " ")):
        subject, home = None, ""
        for clause in re.sub(r"[`*'\"]|\([^()]*\)|<[^<>]*>", "", line[:2000]).split(";"):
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


class PythonReader:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._definitions: dict[str, dict[str, tuple[str, str]]] = {}

    def facts(self, path: str) -> list[Fact] | None:
        """None if the file is too large or does not parse."""
        if (source := source_of(self.root / path)) is None:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        file, facts = Thing.at(path), []
        known: dict[str, Thing] = {}
        for alias, target, name in self._imports(module, path):
            facts.append(Fact(file, "imports", Thing.at(target)))
            if is_test(path) and not is_test(target):
                facts.append(Fact(file, "tests", Thing.at(target)))
            known[alias] = self._defined(target, name) or Thing.at(target)
        nodes = [
            node
            for node in module.body
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            and not (is_test(path) and node.name.lower().startswith("test"))
        ]
        for node in nodes:
            summary = one_line((ast.get_docstring(node) or "").partition("\n")[0], 120)
            kind = "class" if isinstance(node, ast.ClassDef) else "function"
            known[node.name] = Thing(kind, node.name, path, summary)
        for node in nodes:
            if not node.name.startswith("_"):
                facts.append(Fact(file, "exports", known[node.name]))
                facts += self._references(node, known[node.name], known)
        return facts

    def _references(self, node: ast.AST, subject: Thing, known: dict[str, Thing]) -> Iterator[Fact]:
        def resolve(reference: ast.AST) -> Thing | None:
            if isinstance(reference, ast.Attribute):
                owner = known.get(_dotted(reference.value))
                is_module = owner and owner.type == "file"
                return self._defined(owner.file, reference.attr) if owner and is_module else None
            thing = known.get(reference.id) if isinstance(reference, ast.Name) else None
            return thing if thing and thing.type != "file" else None

        bases = getattr(node, "bases", ())
        parents = {resolve(b.value if isinstance(b, ast.Subscript) else b) for b in bases}
        for thing in dict.fromkeys(map(resolve, ast.walk(node))):
            if thing and thing != subject and not thing.name.startswith("_"):
                its_bases = self._definitions_in(thing.file).get(thing.name, ("", ""))[1]
                inherits = "implements" if _ABSTRACT.search(its_bases) else "extends"
                yield Fact(subject, inherits if thing in parents else "uses", thing)

    def _imports(self, module: ast.Module, path: str) -> Iterator[tuple[str, str, str]]:
        """The local name, the project's file behind it, and the name within that file."""
        folders = list(PurePosixPath(path).parents)
        roots = [folder for folder in folders if not (self.root / folder / "__init__.py").exists()]
        roots += PurePosixPath(), PurePosixPath("src")
        for node in ast.walk(module):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    if target := self._module(roots, alias.name):
                        yield alias.asname or alias.name, target, ""
            elif isinstance(node, ast.ImportFrom):
                starts = folders[node.level - 1 : node.level] if node.level else roots
                package = self._module(starts, node.module or "")
                for alias in node.names:
                    if target := self._module(starts, f"{node.module or ''}.{alias.name}"):
                        yield alias.asname or alias.name, target, ""
                    elif package:
                        yield alias.asname or alias.name, package, alias.name

    def _module(self, starts: list[PurePosixPath], dotted: str) -> str | None:
        name = dotted.strip(".").replace(".", "/")
        for start in starts:
            for candidate in (f"{start / name}.py", str(start / name / "__init__.py")):
                if os.path.isfile(f"{self.root}/{candidate}"):
                    return candidate
        return None

    def _defined(self, path: str, name: str) -> Thing | None:
        keyword, _ = self._definitions_in(path).get(name, ("", "")) if name else ("", "")
        return Thing("class" if keyword == "class" else "function", name, path) if keyword else None

    def _definitions_in(self, path: str) -> dict[str, tuple[str, str]]:
        """Each top-level name's keyword and bases. A pattern, as parsing every import is slow."""
        if path not in self._definitions:
            text = "\n" + (source_of(self.root / path) or b"").decode("utf-8-sig", "replace")
            found = re.findall(r"\n(?:async )?(class|def) (\w+)([^:]{0,300})", text)
            self._definitions[path] = {name: (keyword, rest) for keyword, name, rest in found}
        return self._definitions[path]


def _dotted(node: ast.AST) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""
