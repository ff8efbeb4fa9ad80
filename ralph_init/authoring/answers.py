"""Finds each spec's sentence in an agent's reply: in lines, a list, a table or JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ralph_init.lint.document import Document
from ralph_init.lint.keywords import keywords

_DECORATION = r"(?:[\s#>*|`\"'\[•-]|\d+[.)] )*"
_LABEL = re.compile(rf"(?i){_DECORATION}(?:topic|sentence)\**:\**\s*")
_SHORTEST = 8  # "Done" is no topic.


def sentences(reply: str, specs: Sequence[Document]) -> dict[str, str]:
    """The sentences by the spec's path. Of several for one spec, the last counts."""
    paths = _paths_by_name(specs)
    names = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    starts_with_name = re.compile(
        rf"(?i:{_DECORATION}(?:(?:path|file|spec)\**:[\s*`]*)?)(?:\S*/(?=[^/\s]+/))??(?:\./)?({names})"
        r"[*`\"'\]]*(?:\([^()]*\))?(?:\s*(?:[:|=\t—–→-]>?|$)|(?<=\.md)\s)[\s*]*"
    )
    lines = [line for line in _json_lines(reply) or reply.split("\n") if line.strip(" \r`")]
    found, path = {}, ""
    for line in (line[:4000] for line in lines):
        if named := starts_with_name.match(line):
            path, line = paths[named[1]], line[named.end() :]
        if path and len(sentence := _unlabelled(line)) >= _SHORTEST:
            found[path], path = sentence, ""
    if len(specs) == 1 and not found and (bare := list(_bare_sentences(lines, specs[0]))):
        return {specs[0].path: bare[-1]}
    return found


def _paths_by_name(specs: Sequence[Document]) -> dict[str, str]:
    """Each spec's path, under itself and under any shorter name that no other spec has."""
    short = [(name, s.path) for s in specs for name in {s.name, s.path.rpartition("/")[2]} if name]
    uses = Counter(name for name, _ in short)
    return {name: path for name, path in short if uses[name] == 1} | {s.path: s.path for s in specs}


def _unlabelled(line: str) -> str:
    label = _LABEL.match(line)
    return line[label.end() if label else 0 :].strip(" \r\t|>")


def _bare_sentences(lines: list[str], spec: Document) -> Iterator[str]:
    """Sentences that name no spec: labelled lines, or a one-line reply that is about the spec."""
    yield from (_unlabelled(line) for line in lines if _LABEL.match(line))
    if len(lines) == 1 and len(lines[0]) >= _SHORTEST and keywords(lines[0]) & keywords(spec.text):
        yield _unlabelled(lines[0])


def _json_lines(reply: str) -> list[str]:
    """A reply in JSON, as lines of `PATH: SENTENCE`."""
    if start := re.search(r'(?m)^\s*(?=\[\s*\{|\{\s*")', reply):
        with suppress(ValueError, RecursionError):
            return list(_pairs(json.JSONDecoder().raw_decode(reply, start.end())[0]))
    return []


def _pairs(value: object) -> Iterator[str]:
    if isinstance(value, list):
        yield from (pair for item in value for pair in _pairs(item))
    elif isinstance(value, dict):
        name = value.get("path") or value.get("file") or value.get("spec")
        if sentence := value.get("topic") or value.get("sentence"):
            yield f"{name or 'Topic'}: {sentence}"
            return
        for key, item in value.items():
            yield from [f"{key}: {item}"] if isinstance(item, str) else [key, *_pairs(item)]
