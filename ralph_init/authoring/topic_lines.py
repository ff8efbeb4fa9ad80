"""`spec topics`: the agent words the topic of each spec that lacks one, and we add the line."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from ralph_init import topics
from ralph_init.authoring import answers
from ralph_init.authoring.author import Author, Say, hired
from ralph_init.lint.collect import LARGEST_SPEC
from ralph_init.lint.document import Document
from ralph_init.runner.config import Role
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import BOM, decode, read_bytes, write_atomic
from ralph_init.runner.project import Project
from ralph_init.runner.records.state import read_state, write_state
from ralph_init.runner.text import count, head, printable

SPECS_IN_A_CALL = 40
LONGEST_OUTLINE = 2500  # Characters of one spec in the prompt.
_LINE_END = re.compile(r"\r\n?|\n")


def ask(project: Project, specs: Sequence[Document], role: Role, say: Say) -> dict[str, str]:
    """The agent's sentences by the spec's path. If a later call fails, the earlier ones stay."""
    sentences: dict[str, str] = {}
    with hired(project, role, say) as author:
        for start in range(0, len(specs), SPECS_IN_A_CALL):
            batch = specs[start : start + SPECS_IN_A_CALL]
            say(f"{role.agent} is reading {count(len(batch), 'spec')}.")
            for spec in batch:  # The workspace lacks what is not committed.
                author.workspace.clone.vacate(spec.path).write_text(spec.text[1:-1], "utf-8")
            reply = author.ask("Write topics", _prompt(batch), lambda _: None)
            if not reply.finished:
                if not sentences:
                    raise Refusal(f"{author.failure(reply)}\nNo spec was changed.")
                say(author.failure(reply))
                break
            given = answers.sentences(reply.text, batch) | dict(_edited_in(author, batch))
            sentences |= {path: text for path in given if (text := _as_declared(given[path]))}
            if author.is_out_of_money:
                say("The cost limit is reached.")
                break
    return {spec.path: sentences[spec.path] for spec in specs if spec.path in sentences}


def add(file: Path, sentence: str) -> bool:
    """Adds the line under the title, and changes nothing else. False if it has no place there."""
    text = decode(read_bytes(file, LARGEST_SPEC), file)
    spec = _document(text)
    if spec.topic or not text:
        return False
    line_ends = list(_LINE_END.finditer(text))
    newline = line_ends[0][0] if line_ends else "\n"
    lines_above = spec.text.count("\n", 0, spec.title.end if spec.title else spec.body_start)
    places = [int(text.startswith(BOM)), *(end.end() for end in line_ends), len(text)]
    above, below = text[: places[lines_above]], text[places[lines_above] :]
    before = newline if lines_above else ""
    if lines_above > len(line_ends):  # The file ends with the title, and with no line end.
        before += newline
    after = newline * (2 if _LINE_END.split(below, 1)[0].strip() else 1)
    changed = f"{above}{before}Topic: {sentence}{after}{below}"
    if not _document(changed).topic:
        return False
    write_atomic(file, changed)
    return True


class Shown:
    """Sentences that were shown but not added, so that `--yes` adds those very ones."""

    def __init__(self, project: Project, specs: Sequence[Document]) -> None:
        self.folder = project.state_dir / "drafts"
        self.file = self.folder / "topics.json"
        self.keys = {spec.path: f"{spec.path} {zlib.crc32(spec.text.encode())}" for spec in specs}

    def recall(self) -> dict[str, str]:
        """The sentences that were shown for specs that have not changed since."""
        kept = read_state(self.file)
        return {path: kept[key] for path, key in self.keys.items() if key in kept}

    def keep(self, sentences: Mapping[str, str]) -> None:
        write_state(self.file, {self.keys[path]: sentences[path] for path in sentences})

    def forget(self) -> None:
        self.file.unlink(missing_ok=True)


def _prompt(specs: Sequence[Document]) -> str:
    brief = Path(__file__).with_name("topics_prompt.md").read_text("utf-8")
    return brief + "".join(f'\n<spec path="{s.path}">\n{_outline(s)}\n</spec>\n' for s in specs)


def _outline(spec: Document) -> str:
    """A short spec's whole text, or an equal share of every main section of a long one."""
    if len(spec.text) <= LONGEST_OUTLINE:
        return spec.text.strip()
    starts = [heading.start for heading in spec.headings if heading.level <= 3]
    spans = pairwise([0, *starts, len(spec.text)])
    sections = [text for start, end in spans if (text := " ".join(spec.prose[start:end].split()))]
    share = max(LONGEST_OUTLINE // max(len(sections), 1) - 1, 40)
    return head("\n".join(head(section, share) for section in sections), LONGEST_OUTLINE)


def _edited_in(author: Author, specs: Sequence[Document]) -> Iterator[tuple[str, str]]:
    """The topics that the agent wrote into the specs themselves, in place of its reply."""
    for spec in specs:
        edited = author.workspace.clone.read(spec.path, LARGEST_SPEC) or b""
        if topic := _document(edited.decode(errors="replace")).topic:
            yield spec.path, topic.sentence


def _as_declared(sentence: str) -> str:
    """The sentence as the linter will read it. Empty if it is too long or opens a comment."""
    topic = Document("", f"Topic: {' '.join(printable(sentence).split())}").topic
    is_fit = topic and len(sentence) <= topics.MAX_LENGTH and "<!--" not in sentence
    return topic.sentence if topic and is_fit else ""


def _document(text: str) -> Document:
    return Document("", _LINE_END.sub("\n", text.removeprefix(BOM)))
