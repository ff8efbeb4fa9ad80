"""`spec split`: one spec becomes several, and no line is lost."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ralph_init import topics
from ralph_init.authoring import references
from ralph_init.authoring.add import names_in, require_one_topic
from ralph_init.authoring.parts import Matcher, Part, gap, outline, section_names
from ralph_init.lint.collect import LARGEST_SPEC, relative
from ralph_init.lint.document import Document
from ralph_init.lint.rules.scope import wide_name
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import BOM, decode, read_bytes, refuse_conflict_markers, write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.repo import inputs
from ralph_init.runner.repo.branch import at_work
from ralph_init.runner.system import lock
from ralph_init.runner.text import one_line
from ralph_init.scaffold.specs import file_name, skeleton

_NUMBERED = re.compile(r"[0-9]{3}-")


class Split:
    def __init__(self, file: Path) -> None:
        if not file.is_file() or file.suffix.lower() not in (".md", ".markdown"):
            raise Refusal(f"{file} is not a Markdown file. Name the spec to split.")
        self.project = Project.find(file.absolute().parent)
        self.path = Path(os.path.abspath(file))
        if not self.path.is_relative_to(self.project.root):
            self.path = self.path.parent.resolve() / file.name
        self.original = read_bytes(self.path, LARGEST_SPEC)
        text = decode(self.original, file).removeprefix(BOM).replace("\r\n", "\n")
        refuse_conflict_markers(text, file)
        self.spec = Document(relative(self.project, self.path), text.replace("\r", "\n"))
        self.outline = outline(self.spec)
        self.has_own_folder = self.spec.name == self.path.parent.name != self.path.stem

    def proposed_topics(self) -> list[str]:
        allow = self.project.config.lint_allow
        if self.spec.topic:
            return topics.split(self.spec.topic.sentence, allow)
        names = section_names(self.spec) if wide_name(self.spec, allow) else []
        return [] if any(topics.fault(name, allow) for name in names) else names

    def choose_topics(self, sentences: Sequence[str]) -> None:
        """Sets the new topics, names their files, and suggests where each part goes."""
        self.topics = list(dict.fromkeys(" ".join(sentence.split()) for sentence in sentences))
        if len(self.topics) < 2:
            raise Refusal("a split needs two topics or more. Pass each as --topic SENTENCE.")
        for topic in self.topics:
            require_one_topic(self.project, topic, " --topic ")
        self.files = self._in_folders() if self.has_own_folder else self._side_by_side()
        self.matcher = Matcher(self.topics)
        for part in self.outline.parts:
            self.matcher.suggest(part)

    def move(self, order: str) -> list[Part]:
        """Follows an order such as "Billing=2", "14=1,3" or "Notes=all"."""
        name, _, numbers = (side.strip() for side in order.lower().rpartition("="))
        everything = [part for top in self.outline.parts for part in top.walk()]
        parts = [part for part in everything if name in (str(part.line), part.label.lower())]
        if not parts:
            raise Refusal(
                f"--move {one_line(order)}: no section or item has that heading or line number. "
                "Write it as HEADING=N; --dry-run lists them."
            )
        known = {str(place + 1): frozenset([place]) for place in self.matcher.everywhere}
        known["all"] = self.matcher.everywhere
        wanted = [number.strip() for number in numbers.split(",")]
        if not known.keys() >= set(wanted):
            raise Refusal(f"--move {one_line(order)}: after `=` comes one of {', '.join(known)}.")
        for part in parts:
            part.send(frozenset().union(*(known[number] for number in wanted)))
        return parts

    def write(self) -> list[Path]:
        """Writes the new specs, and replaces the old one last. Returns the other files updated."""
        if self.path.read_bytes() != self.original:
            raise Refusal(f"{self.spec.path} has changed meanwhile. Run the command again.")
        specs = {file: self._text(place) for place, file in enumerate(self.files)}
        edits = {}
        if not self.has_own_folder:
            edits = references.updated(self.project, self.path, specs, self.matcher)
        files = specs | edits
        for path in sorted(files, key=lambda path: path == self.path):
            write_atomic(path, files[path])
        if not any(file.samefile(self.path) for file in self.files):
            self.path.unlink()
        return list(edits)

    def commit_for_the_loop(self, updated: Sequence[Path]) -> bool:
        """Commits the split if a loop is running, and returns whether it did.

        The loop would otherwise take in the task file before the new specs that it names.
        """
        project = self.project
        if not (branch := lock.holder(project) and at_work(project)):
            return False
        paths = [project.relative(path) for path in {self.path, *self.files, *updated}]
        status = branch.repository.status("--branch", "-uall", paths=paths)
        if status.branch != branch.name:
            return False
        inputs.commit(branch.repository, status, [*status.changed, *status.untracked])
        return True

    def _side_by_side(self) -> list[Path]:
        taken = [name for name in names_in(self.path.parent) if name != self.path.name]
        for topic in self.topics:
            taken.append(file_name(topic, taken))
        return [self.path.with_name(name) for name in taken[-len(self.topics) :]]

    def _in_folders(self) -> list[Path]:
        """A folder for each spec, as in Spec Kit, OpenSpec and Kiro. The first stays in place."""
        home, files = self.path.parent.parent, [self.path]
        taken = [f"{name}.md" for name in names_in(home)]
        numbers = [int(name[:3]) for name in taken if _NUMBERED.match(name)]
        for number, topic in enumerate(self.topics[1:], max(numbers, default=0) + 1):
            taken.append(file_name(topic, taken))
            prefix = f"{number:03}-" if _NUMBERED.match(self.spec.name) else ""
            files.append(home / f"{prefix}{taken[-1].removesuffix('.md')}" / self.path.name)
        return files

    def _text(self, place: int) -> str:
        title_and_topic = skeleton(self.topics[place]).partition("\n## ")[0].split("\n")
        front_matter = self.outline.front_matter
        lines = [*front_matter, *gap(front_matter), *title_and_topic]
        for part in self.outline.parts:
            part.add_to(lines, place)
        if place == 0 and self.outline.replaced:
            old = [line.replace("-->", "-- >") for line in self.outline.replaced]
            lines += [*gap(lines), "<!-- Before this spec was split, it began:", *old, "-->"]
        text = "\n".join(lines).rstrip("\n") + "\n"
        return text.replace("\n", "\r\n") if b"\r\n" in self.original else text
