"""One entry of the log: reading its parts, and writing one."""

import re
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from ..text import one_line, printable
from .dates import DATE, moment
from .sections import STORY_ID

MOST_FILES = 50
RULE = re.compile(r"\s*(?:-{3,}|={3,}|\*{3,}|_{3,})\s*$")
_BULLET = re.compile(r"\s*(?:[-+*•–]|\d{1,3}[.)])\s+")
_LABEL = re.compile(
    r"[\s#*_+•–-]*+(?:(?P<learnings>(?:key )?(?:learnings?|lessons(?: learned)?|gotchas?)"
    r"(?: (?:for|encountered|and|&) [\w ]{1,30}+)?|(?:codebase )?patterns(?: discovered)?)"
    r"|files(?: (?:changed|modified|created|added|touched)(?:/\w+)?)?|(?:changed|modified) files)"
    r"[*_ ]*+(?::[*_]*+(?P<rest>.*)|$)",
    re.IGNORECASE,
)
_OTHER_LABEL = re.compile(r"#|[*_]{2}[^*_]{1,60}(?::[*_]{2}|[*_]{2}:?)$|[\w ]{1,40}:$|Thread: ")
_NOTHING = re.compile(r"\W*(?:none|n/a|nothing)?(?: new| yet)?\W*|\(.*\)|_\(.*\)_", re.IGNORECASE)
_REMARK = re.compile(r"\([^()]*\)| [-–—] .*|: .*")
_PATH = re.compile(r"[\w@.\[][\w@.+/\[\]-]*")
_COMMENT = re.compile(r"^ *<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)


class Entry(NamedTuple):
    heading: str
    task_id: str
    when: datetime | None
    text: str  # All of it, from the heading on, without the closing rule.
    learnings: tuple[str, ...]
    files: tuple[str, ...]


def lines_of(text: str) -> list[str]:
    """For reading only: bytes that are not UTF-8 become replacement marks."""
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
            learnings += items(block)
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
    joins = fenced = False
    text = "\n".join(lines)
    for line in (_COMMENT.sub("", text) if "<!--" in text else text).split("\n"):
        content = line.strip()
        fence = content.startswith(("```", "~~~"))
        fenced ^= fence
        if fenced or fence or not content or content.startswith("#") or RULE.match(content):
            joins = False
        elif bullet := _BULLET.match(line):
            found.append([line[bullet.end() :]])
            joins = True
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
    lines = [heading_for(task_id)]
    if thread := one_line(thread or ""):
        address = thread if "://" in thread else f"https://ampcode.com/threads/{thread}"
        lines.append(f"Thread: {address}")
    first, *further = printable(summary.replace("\r", "\n")).strip().splitlines() or ["No summary."]
    lines.append(f"- > {first}" if _LABEL.match(first) or first[0] in "#`~<-=*_" else f"- {first}")
    lines += (f"  > {line}" for line in further if line.strip())
    names = [f"`{one_line(name, 300)}`" for name in files]
    more = f" and {len(names) - MOST_FILES:,} more" if len(names) > MOST_FILES else ""
    lines.append(f"- Files changed: {', '.join(names[:MOST_FILES]) or 'none'}{more}")
    lines.append("- **Learnings for future iterations:**")
    lines += [f"  - {one_line(learning, 1000)}" for learning in learnings] or ["  - None"]
    return "\n".join([*lines, "---", ""])


def heading_for(task_id: str) -> str:
    return f"## {time.strftime('%Y-%m-%d %H:%M')} - {one_line(task_id, 100) or 'note'}"


def _labelled_blocks(lines: list[str]) -> Iterator[tuple[bool, list[str]]]:
    """The lines under each "Learnings" label (True) and "Files changed" label (False)."""
    number = 1
    while number < len(lines):
        line = lines[number]
        number += 1
        if not (label := _LABEL.match(line)):
            continue
        rest = (label["rest"] or "").strip()
        block = [f"- {rest}"] if rest else []
        # Below a bullet, only what is indented belongs to it, unless the list goes on unindented.
        nested = bool(_BULLET.match(line)) and (
            bool(rest) or not label["learnings"] or _is_indented_below(lines, number)
        )
        while number < len(lines):
            below = lines[number]
            if below and _indent(below) <= _indent(line):
                plain = not _BULLET.match(below)
                ends = plain and (
                    _OTHER_LABEL.match(below.lstrip())
                    or (block and not lines[number - 1] and any(block))
                )
                if nested or ends or RULE.match(below) or _LABEL.match(below):
                    break
            block.append(below)
            number += 1
        yield bool(label["learnings"]), block


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_indented_below(lines: list[str], number: int) -> bool:
    below = next(filter(None, lines[number : number + 2]), "")
    return _indent(below) > _indent(lines[number - 1])


def _paths(item: str) -> list[str]:
    if item.startswith("`"):
        quoted = re.findall(r"(?:^|, |\band )`([^`]+)`", item)
        return [name for name in quoted if not name.endswith(")")]
    words = (word.strip("`*") for word in re.split(r"[,;\s]+", _REMARK.sub("", item)))
    names = (word.rstrip(".") for word in words if _PATH.fullmatch(word))
    return [name for name in names if "." in name or "/" in name or name.endswith("file")]
