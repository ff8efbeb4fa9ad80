"""Points the task file and the other specs at the files that a split has made."""

import os
import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ralph_init import spec_files
from ralph_init.authoring.parts import Matcher
from ralph_init.lint.collect import relative
from ralph_init.lint.rules.links import Anchors
from ralph_init.runner.files import decode, read_bytes
from ralph_init.runner.formats import tasks
from ralph_init.runner.project import Project

_NewFiles = Mapping[Path, Anchors]


def updated(
    project: Project, old: Path, texts: dict[Path, str], matcher: Matcher
) -> dict[Path, str]:
    """The new text of each file that names `old`. `texts` are the specs that replace it."""
    new = {file: Anchors(text) for file, text in texts.items()}
    edits = {}
    for path in spec_files.markdown_files(project.specs_dir):
        data = read_bytes(path)
        if path != old and old.name.encode() in data.replace(b"%20", b" "):
            text = decode(data, path)
            names = {relative(project, old), os.path.relpath(old, path.parent)}
            edits[path] = _replaced(text, names, new, lambda _: list(new))
    if project.task_file.is_file():
        edits[project.task_file] = _task_file(project, old, new, matcher)
    return {path: text for path, text in edits.items() if text.encode() != path.read_bytes()}


def _task_file(project: Project, old: Path, new: _NewFiles, matcher: Matcher) -> str:
    """The task file's new text. A task gets the spec that its title points to, or else all."""
    task_list, name = tasks.load(project), relative(project, old)
    lines, files = task_list.text.split("\n"), list(new)
    starts = [task.line for task in task_list.tasks]
    chosen = [
        matcher.places(task.title.replace(old.name, "")) if name in task.specs else frozenset()
        for task in task_list.tasks
    ]
    if frozenset().union(*chosen) != matcher.everywhere:
        chosen = [matcher.everywhere] * len(chosen)

    def files_at(line: int) -> Sequence[Path]:
        index = bisect(starts, line) - 1
        inside = index >= 0 and (line == starts[index] or lines[line - 1].startswith((" ", "\t")))
        return [files[at] for at in sorted(chosen[index])] if inside and chosen[index] else files

    return _replaced(task_list.text, {name, name.removeprefix("specs/")}, new, files_at)


def _replaced(
    text: str, names: set[str], new: _NewFiles, files_at: Callable[[int], Sequence[Path]]
) -> str:
    """Writes each mention once for every new file, with the link or code span that it is in."""
    spellings = {spelling for name in names for spelling in (name, name.replace(" ", "%20"))}
    path = rf"(?<![\w./-])(?:\.{{1,2}}/|/)*(?:{'|'.join(map(re.escape, spellings))})(?!\.?\w)"
    mention = re.compile(rf"\[[^\[\]]*\]\({path}[^()]*\)|`{path}[^`]{{0,80}}`|{path}(?:#[\w%-]+)?")
    old = os.path.basename(min(names))
    old_name = re.compile(re.escape(old).replace(r"\ ", "(?: |%20)"))

    def rewrite(number: int, line: str) -> str:
        def repeat(found: re.Match[str]) -> str:
            files = files_at(number)
            if anchor := re.search(r"\.\w+#([\w%-]+)", found[0]):  # A link to a heading follows it.
                holders = [file for file in new if anchor[1] in new[file]]
                files = [file for file in files if file in holders] or holders or files
            return ", ".join(old_name.sub(file.name, found[0]) for file in files)

        return mention.sub(repeat, line)

    return "\n".join(rewrite(*numbered) for numbered in enumerate(text.split("\n"), 1))
