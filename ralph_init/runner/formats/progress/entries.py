"""One entry of the log: reading its parts, and writing one."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from ...text import one_line, printable
from .dates import DATE, moment, now
from .sections import STORY_ID

MOST_FILES = 50
MOST_FORGOTTEN = 50  # `Forget:` lines in one entry.
RULE = re.compile(r"\s*(?:-{3,}|={3,}|\*{3,}|_{3,})\s*$")  # A horizontal rule, such as `---`.
_BULLET = re.compile(r"\s*(?:[-+*•–]|\d{1,3}[.)])\s+")
_LABEL = re.compile(
    r"(?:[^\w>`]|_)*+(?:(?P<learnings>(?:(?:key|future|iterations?|what|i|we) ){0,3}"
    r"(?:learn(?:ings?|ed)|lessons?|gotchas?|notes(?= for (?:the )?(?:next|future)))"
    r"(?:(?: ?[/&(]| (?:for|encountered|and|learned)\b)[\w /&()]{0,35}+)?"
    r"|(?:codebase )?patterns(?: discovered)?|useful context)"
    r"|files(?: (?:changed|modified|created|added|touched)(?:/\w+)?)?|(?:changed|modified) files)"
    r"[*_ ]*+(?:[:：][*_]*+(?P<rest>.*)|$)",
    re.IGNORECASE,
)
_OTHER_LABEL = re.compile(r"#|[*_]{2}[^*_]{1,60}(?::[*_]{2}|[*_]{2}:?)$|[\w ]{1,40}:$|Thread: ")
_NOTHING = re.compile(
    r"\W*(?:none|n/a|nothing|no(?= new))?(?: new| yet)?(?: learnings| patterns)?\W*|_?\(.*\)_?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"\([^()]*\)| [-–—] .*|: .*")
_PATH = re.compile(r"[\w@.\[][\w@.+/\[\]-]*")
_DONE_LABEL = re.compile(r"^what (was|I) (implemented|done|did)\W*", re.IGNORECASE)
_FORGET = re.compile(r"[*_`]*forget[*_` ]*:[*_]*\s(.+)", re.IGNORECASE)
_HIDDEN = re.compile(
    r"^ *+(?:<!--(?:(?!<!--).)*?-->|(```|~~~).*?\n *+\1[`~]*)", re.DOTALL | re.MULTILINE
)


class Entry(NamedTuple):
    heading: str
    task_id: str
    when: datetime | None
    text: str  # The whole entry, from its heading on, without the closing `---`.
    learnings: tuple[str, ...]
    files: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The task's id, and the first line that says what was done."""
        lines = (line.strip("#*-+ \t") for line in self.text.split("\n")[1:6])
        done = next(filter(None, (_DONE_LABEL.sub("", line) for line in lines)), "")
        if not done or done.lower().startswith(("thread", "files", "learning", "code:", "forget")):
            return self.task_id or self.heading
        return f"{self.task_id}: {done}" if self.task_id else done

    @property
    def to_forget(self) -> dict[str, str]:
        """Maps the text of each `Forget:` item to the note that it quotes."""
        lines = self.text.split("\n") if "forget" in self.text.lower() else []
        found = filter(None, map(_FORGET.match, items(lines)))
        return {item.string: item[1] for item in islice(found, MOST_FORGOTTEN)}


def lines_of(text: str) -> list[str]:
    """The lines, for reading only: bytes that are not UTF-8 become replacement marks."""
    text = text.encode(errors="surrogateescape").decode(errors="replace")
    return [line.rstrip() for line in text.splitlines()]


def read_entry(text: str) -> Entry:
    lines = lines_of(text)
    while len(lines) > 1 and (not lines[-1] or RULE.match(lines[-1])):
        lines.pop()
    learnings: list[str] = []
    files: list[str] = []
    for is_learnings, block in _labelled_blocks(lines):
        if is_learnings:
            learnings += filter(_is_learning, items(block))
        else:
            files += (path for item in items(block) for path in _paths(item))
    heading = lines[0].strip(" #=")
    return Entry(
        heading,
        *read_heading(heading),
        "\n".join(lines),
        tuple(learnings),
        tuple(dict.fromkeys(files)),
    )


def read_heading(heading: str) -> tuple[str, datetime | None]:
    """The task's id and the time."""
    heading = heading[:300]
    date = DATE.search(heading)
    rest = heading[: date.start()] + heading[date.end() :] if date else heading
    rest = rest.strip(" #*=-–—:|[](),\r\n")
    story = STORY_ID.search(rest) if " " in rest else None
    task_id = story[0] if story else re.split(r": | [-–—|] ", rest)[0]
    return task_id, moment(date) if date else None


def items(lines: Iterable[str]) -> list[str]:
    """Bullets and paragraphs, each on one line, without headings, code and placeholders."""
    found: list[list[str]] = []
    joins = False
    text = "\n".join(lines)
    if "<!--" in text or "```" in text or "~~~" in text:
        text = _HIDDEN.sub("", text)
    for line in text.split("\n"):
        content = line.strip()
        if not content or content.startswith(("#", "```", "~~~")) or RULE.match(content):
            joins = False
        elif bullet := _BULLET.match(line):
            found.append([line[bullet.end() :]])
            joins = bool(found[-1][0])
        elif joins:
            found[-1].append(content)
        else:
            found.append([content])
    joined = (" ".join(parts) for parts in found)
    return [item for item in joined if len(item) > 200 or not _NOTHING.fullmatch(item)]


def format_entry(
    task_id: str,
    summary: str,
    files: Iterable[str],
    learnings: Iterable[str],
    thread: str | None = None,
) -> str:
    """`thread` is an Amp thread's id or address."""
    lines = [heading_for(task_id), *([thread_line(thread)] if thread else [])]
    first, *further = printable(summary.replace("\r", "\n")).strip().splitlines() or ["No summary."]
    lines.append(f"- > {first}" if _LABEL.match(first) or first[0] in "#`~<-=*_" else f"- {first}")
    lines += (f"  > {line}" for line in further if line.strip())
    lines += files_line(files), "- **Learnings for future iterations:**"
    lines += [f"  - {one_line(learning, 1000)}" for learning in learnings] or ["  - None"]
    return "\n".join([*lines, "---", ""])


def heading_for(task_id: str) -> str:
    return f"## {now()} - {one_line(task_id, 100) or 'note'}"


def files_line(files: Iterable[str]) -> str:
    names = [f"`{one_line(name, 300)}`" for name in files]
    more = f" and {len(names) - MOST_FILES:,} more" if len(names) > MOST_FILES else ""
    return f"- Files changed: {', '.join(names[:MOST_FILES]) or 'none'}{more}"


def thread_line(thread: str) -> str:
    address = one_line(thread)
    return f"Thread: {address if '://' in address else 'https://ampcode.com/threads/' + address}"


def _labelled_blocks(lines: list[str]) -> Iterator[tuple[bool, list[str]]]:
    """The lines under each "Learnings" label (True) and "Files changed" label (False)."""
    number = 1
    while number < len(lines):
        label = _LABEL.match(lines[number])
        number += 1
        if label:
            end = _block_end(lines, number, label)
            yield bool(label["learnings"]), [f"- {label['rest'] or ''}", *lines[number:end]]
            number = end


def _is_learning(item: str) -> bool:
    label = _LABEL.match(item[:200])
    is_bare_label = label and _NOTHING.fullmatch((label["rest"] or "").strip())
    return not (is_bare_label or _FORGET.match(item))


def _block_end(lines: list[str], start: int, label: re.Match[str]) -> int:
    """The number of the first line that no longer belongs to the label."""
    margin = _indent(label.string)
    first = next(filter(None, lines[start : start + 2]), "")
    # A label that is a bullet owns what is indented below it, unless its list goes on unindented.
    is_flat = label["learnings"] and not label["rest"] and _indent(first) <= margin
    nested = _BULLET.match(label.string) and not is_flat
    for number in range(start, len(lines)):
        line = lines[number]
        if not line or _indent(line) > margin:
            continue
        if nested or RULE.match(line) or _LABEL.match(line):
            return number
        new_paragraph = number > start + 1 and not lines[number - 1]
        if not _BULLET.match(line) and (new_paragraph or _OTHER_LABEL.match(line.lstrip())):
            return number
    return len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _paths(item: str) -> list[str]:
    if item.startswith("`"):
        quoted = re.findall(r"(?:^|, |\band )`([^`]+)`", item)
        return [name for name in quoted if not name.endswith(")")]
    words = (word.strip("`*") for word in re.split(r"[,;\s]+", _REMARK.sub("", item)))
    names = (word.rstrip(".") for word in words if _PATH.fullmatch(word))
    return [name for name in names if "." in name or "/" in name or name.endswith("file")]
