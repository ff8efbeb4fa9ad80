"""Splits a program in any common language into nested statements, without layout or comments.

This is no parser: it knows only strings, comments, brackets and indentation.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import PurePosixPath

_INDENTED = {"py", "rb", "ex", "exs", "sh", "bash", "zsh", "bats", "yml", "yaml", ""}
_BARE_BLOCKS = {"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "rs"}
_DEEPEST = 100
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_BEFORE_DATA = {*"([{,=:?$", "==", "||", "&&", "return", "import", "export", "const", "let", "type"}
_GOES_ON_AFTER = {*"=+.<&\\", "=>", "==", "===", "!=", "!==", "&&", "||"}
_GOES_ON_BEFORE = {*".?:+>|", "&&", "||", "==", "else", "catch", "finally", "where"}
_DECORATORS = {"rs": "#", "cs": "[", **dict.fromkeys(_INDENTED - {"py"}, "")}
_PYTHON_HEADS = {"def", "async", "class", "if", "elif", "else", "for", "while", "with", "try"}


@dataclass(eq=False)
class Statement:
    line: int
    end: int
    indent: int
    parent: "Statement | None" = None
    # The tokens include decorators. A string's token starts with a double quote.
    tokens: list[str] = field(default_factory=list)
    children: list["Statement"] = field(default_factory=list)

    @cached_property
    def shape(self) -> str:
        """Its tokens with a space between them, and `"` for each string."""
        return " ".join('"' if token[0] == '"' else token for token in self.tokens)

    def lineage(self) -> Iterator["Statement"]:
        """This statement, then those that hold it, the innermost first."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def walk(self) -> Iterator["Statement"]:
        yield self
        for child in self.children:
            yield from child.walk()


def language_of(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


@cache
def _lexer(language: str) -> re.Pattern[str]:
    comment = r"(?<![^\s])#.*" if language in _INDENTED else r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
    strings = [r'"""(?s:.*?)(?:"""|\Z)', r'"(?:\\.|[^"\\\n])*"?']
    if language == "rs":  # A lone apostrophe starts a lifetime.
        strings = [r'(?<=r)(?P<h>#*)"(?s:.*?)(?:"(?P=h)|\Z)', r'"(?s:\\.|[^"\\])*"?', r"'\\?.'"]
    else:
        strings += [r"'''(?s:.*?)(?:'''|\Z)", r"(?<!\w\w\w)'(?:\\.|[^'\\\n])*'?"]
        strings += [r"`[^`]*`?" if language == "go" else r"`(?s:\\.|[^`\\])*`?"]
    # A regular expression can only stand where a value starts.
    strings += [
        r"(?:(?<=[(,=:~\[])|(?<=[(,=:~] )|(?<=  )|(?<=\t))/(?![ >])(?:\\.|[^/\\\n]){1,300}/"
    ]
    return re.compile(
        rf"(?P<comment>{comment})|(?P<string>{'|'.join(strings)})|(?P<newline>\n[ \t]*)"
        r"|\d[\w.]*|\w+|[=-]>|\+\+|&&|\|\||[=!<>:]=+|\S"
    )


def _tokens(text: str, language: str) -> Iterator[tuple[str, int, int | None]]:
    """Each token with its line number, and with the indentation if it starts the line."""
    line, indent = 0, None
    for found in _lexer(language).finditer(f"\n{text}"):
        token, kind = found[0], found.lastgroup
        if kind == "newline":
            indent = len(token) - 1
        elif kind != "comment":
            yield '"' + token.replace("\\", "").strip("\"'`") if kind else token, line, indent
            indent = None
        line += token.count("\n") if kind else 0


def parse(text: str, path: str) -> Statement:
    """The file as one statement, with the others in it."""
    builder = _Builder(language_of(path))
    for token, line, indent in _tokens(text, builder.language):
        builder.add(token, line, indent)
    return builder.root


class _Builder:
    def __init__(self, language: str) -> None:
        self.language, self.is_indented = language, language in _INDENTED
        self.root = Statement(0, 0, -1)
        self.parents = [self.root]  # The statements that are open, the outermost first.
        # Each open bracket, with `len(self.parents)` if it starts a block of statements, or else 0.
        self.brackets: list[tuple[str, int]] = []
        self.current: Statement | None = None
        self.start = 0  # Where the latest line of `current` starts among its tokens.
        self.indent = 0

    def add(self, token: str, line: int, indent: int | None) -> None:
        is_in_block = not self.brackets or bool(self.brackets[-1][1])
        if indent is not None and is_in_block:
            self._break_line(token, indent)
        if token in _CLOSERS and self._close(token):
            return
        if token == ";" and is_in_block and self.language != "go":  # Go has `if a := b; c {`.
            self.current = None
            return
        current = self.current or self._begin(line)
        current.end = line
        if token == "{" and self._opens_block(current):
            if self.parents[-1] is not current:
                self.parents.append(current)
            self.brackets.append((token, len(self.parents)))
            self.current = None
            return
        current.tokens.append(token)
        if token in ("(", "[", "{") and len(self.brackets) < _DEEPEST:
            self.brackets.append((token, 0))
        is_head = self.language == "py" and current.tokens[self.start] in _PYTHON_HEADS
        if token == ":" and is_in_block and is_head:  # The body may follow on the same line.
            self.current, self.indent = None, self.indent + 1

    def _break_line(self, token: str, indent: int) -> None:
        self.indent = indent
        if not self.current:
            return
        tokens = self.current.tokens
        if tokens[self.start : self.start + 1] == [_DECORATORS.get(self.language, "@")]:
            self.start = len(tokens)  # A decorator is part of what follows it.
        elif not self._goes_on(tokens[-1] if self.start < len(tokens) else "}", token):
            self.current = None

    def _goes_on(self, last: str, first: str) -> bool:
        """Whether a statement continues across a line break between these two tokens."""
        if self.is_indented:
            return last in ("\\", ",", "&&", "||") or (first == "." and self.language == "rb")
        return last in _GOES_ON_AFTER or first in _GOES_ON_BEFORE or (first == "{" and last != ",")

    def _begin(self, line: int) -> Statement:
        floor = self.brackets[-1][1] if self.brackets else 1
        while len(self.parents) > floor and (
            not self.is_indented
            or self.parents[-1].indent >= self.indent
            or len(self.parents) > _DEEPEST
        ):
            self.parents.pop()
        self.current, self.start = Statement(line, line, self.indent, self.parents[-1]), 0
        self.parents[-1].children.append(self.current)
        self.parents.append(self.current)
        return self.current

    def _opens_block(self, current: Statement) -> bool:
        if current.tokens:
            is_data = self.language == "py" or current.tokens[-1] in _BEFORE_DATA
        else:
            is_data = self.language not in _BARE_BLOCKS  # In Go, say, it starts a row of a table.
        return not is_data and len(self.brackets) < _DEEPEST

    def _close(self, token: str) -> bool:
        """Closes a bracket. Returns whether that ends a block, whose statement then goes on."""
        if all(opener != _CLOSERS[token] for opener, _ in self.brackets):
            return False
        if token != "}" and self.brackets[-1][1]:
            return False  # An unmatched bracket, as in a shell's `case`.
        while (bracket := self.brackets.pop())[0] != _CLOSERS[token]:
            pass
        if depth := bracket[1]:
            del self.parents[depth:]
            self.current = self.parents[-1]
            self.start = len(self.current.tokens)
        return bool(depth)
