"""S007: links to files and headings that do not exist."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ralph_init.lint.document import Document
from ralph_init.lint.model import Hit, Rule, Scope
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import read_text
from ralph_init.runner.project import Project

_MAYBE_LOCAL_LINK = re.compile(r"\](?:\(|: *)(?! *https?:)")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|//|~|.*[{<$*]")
_HTML_ANCHOR = re.compile(r"""(?:\b(?:id|name)=["']?|\{#)([\w.:-]+)""")
_NOT_IN_ANCHOR = re.compile(r"\]\([^()]*\)|[^\w\s-]")


def links(spec: Document) -> Iterator[tuple[int, str]]:
    """Where each link or image starts, and its destination."""
    if "]" not in spec.prose or not _MAYBE_LOCAL_LINK.search(spec.prose):
        return
    import pyromark  # Many specs hold no link, and start-up counts.

    source, passed, offset = spec.prose.encode(), 0, 0
    for event, span in pyromark.events_with_range(spec.prose):
        tag = event.get("Start") if isinstance(event, dict) else None
        if isinstance(tag, dict) and (link := tag.get("Link") or tag.get("Image")):
            offset += len(source[passed : span["start"]].decode())
            passed = span["start"]
            if link["link_type"] != "Email":
                yield offset, link["dest_url"]


def dead_links(scope: Scope) -> Iterator[Hit]:
    targets = _Targets(scope.project)
    for spec in scope.specs:
        for offset, destination in links(spec):
            if not _ELSEWHERE.match(destination) and (lack := targets.lack(spec, destination)):
                yield Hit(spec, offset, f'The link to "{destination}" is dead: no such {lack}')


class Anchors:
    """What may follow the "#" in a link to this text."""

    def __init__(self, text: str) -> None:
        names = Counter(_squeezed(heading.text) for heading in Document("", text).headings)
        repeats = {f"{name}{number}" for name, times in names.items() for number in range(1, times)}
        self.names = {*names, *repeats, *map(_squeezed, _HTML_ANCHOR.findall(text))}

    def __contains__(self, anchor: str) -> bool:
        return _squeezed(unquote(anchor)) in self.names


class _Targets:
    def __init__(self, project: Project) -> None:
        self.root = str(project.root)
        self.top = str(project.top or project.root)
        self.anchors: dict[str, Anchors | None] = {}

    def lack(self, spec: Document, destination: str) -> str | None:
        """What the link's target lacks, "file" or "heading". None if the link works."""
        address, _, anchor = destination.partition("#")
        name = re.sub(r":\d+(-\d+)?$", "", unquote(address.partition("?")[0]))
        own = os.path.join(self.root, spec.path)
        if name.startswith("/"):
            if "." not in name:
                return None  # A route of the product, not a file.
            places = [self.top + name, name]
        else:
            # Agents work from the project's root, so a path from there serves them too.
            places = [os.path.join(os.path.dirname(own), name), os.path.join(self.root, name)]
        file = next(filter(os.path.exists, places), None) if name else own
        if file is None:
            return "file"
        if anchor and file.lower().endswith(".md") and not re.fullmatch(r"top|L\d+.*", anchor):
            anchors = self._anchors(os.path.normpath(file))
            if anchors is not None and anchor not in anchors:
                return "heading"
        return None

    def _anchors(self, file: str) -> Anchors | None:
        if file not in self.anchors:
            try:
                self.anchors[file] = Anchors(read_text(Path(file)))
            except (Refusal, OSError):
                self.anchors[file] = None
        return self.anchors[file]


def _squeezed(text: str) -> str:
    """An anchor without punctuation, which renderers turn into hyphens in different ways."""
    return re.sub(r"[\s_-]", "", _NOT_IN_ANCHOR.sub("", text.lower()))


RULES = (
    Rule(
        "S007",
        "warning",
        "A link is dead",
        "Correct the link, or remove it.",
        "Checks links and images that point to a file, or to a heading in a Markdown file. A path "
        "may start from the spec's folder or from the project's. Web addresses are never fetched.",
        dead_links,
        "See [the limits](#limits).",
        "See [the limits](#limits).\n\n## Limits",
    ),
)
