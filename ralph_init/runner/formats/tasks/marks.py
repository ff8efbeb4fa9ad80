"""What a checkbox says, and which headings hold work that nobody wants built."""

import re

DONE, OPEN, BLOCKED, SKIPPED = "done", "open", "blocked", "skipped"
_WORDS = {
    DONE: ("done", "complete", "completed"),
    BLOCKED: ("blocked",),
    SKIPPED: ("skip", "skipped", "cancelled", "canceled", "deferred", "n/a", "wontfix"),
    OPEN: ("todo", "to do", "wip", "open", "pending", "in progress", "in-progress", "partial"),
}
_STATES = {word: state for state, words in _WORDS.items() for word in words}
_STATES |= dict.fromkeys("x✓✔✅☑☒х×", DONE)
_ANY_WORD = "|".join(word for words in _WORDS.values() for word in words)
# Any one character is a mark, except a reference's digit and Spec Kit's `[P]`.
BOX = re.compile(
    r"(?P<emphasis>\*\*|__|)"
    rf"(?P<box>\\?\[[ \xa0]*+(?P<mark>(?i:{_ANY_WORD})|[^\s\d\[\]\\P]?)\ufe0f?[ \xa0]*+\\?\]"
    r"|(?P<glyph>[☐☑☒])\ufe0f?)"
    r"(?P<optional>\\?\*(?=[\s\d]))?(?P<closed>(?P=emphasis))?"
    r"(?=\s++(?!= )\S|(?<=\[[ xX]\])(?:[\w*`]|: \S)|(?<=\]\*)\d|(?<=[☐☑☒])\w)"
)
ID_BEFORE_BOX = re.compile(r"[*_]*+T-?\d++[*_:]*+ ++(?=\[[ xX]\])")  # As in `**T018** [X] Pour`.
_HEADING_MARK = re.compile(
    r"(?<!\S)[*_]*+(?:\[[ ~]\]|(?P<done>(?i:\[(?:x|done|completed?)\])|[✓✔✅☑]\ufe0f?+))"
    r"[*_]*+(?!\w| [a-z])"  # A mark in mid-sentence is only text.
)
_STRUCK = re.compile(  # The id is struck out, or all but the id and a remark.
    r"[*_]*+~~[*_]*+[A-Z][A-Z-]*+\d++\b[^~]*+~~"
    r"|(?:\S*\d\S*+ ++)?(?:\[\w++\] *+)*+[*_]*+~~[^~]++~~[*_]*+\s*+(?:$|[(—–]|- |\*\*)"
)
_SKIP_TAG = re.compile(
    rf"(?:\S*\d\S*+ ++)?(?:\[\w++\] *+)*?[*_]*+\[(?i:{'|'.join(_WORDS[SKIPPED])})\](?!\()"
)
_UNWANTED = (
    r"out[ -]of[ -]scope|not in scope|non[ -]?goals?|(?:won['’]?t|do not|don['’]t) "
    r"(?:do|fix|build|implement)|not planned|cancell?ed|deferred|skipped"
)
_UNWANTED_SECTION = (
    r"(?i)[\W\d_]*+(?:phase \w++[\W\d_]++)?"
    rf"(?:{_UNWANTED}|optional|future|nice[ -]to[ -]haves?|stretch|post-completion)"
    r"(?: (?:tasks|items|work|features|enhancements|improvements|ideas|extras|goals))?"
    rf"(?:\W*+$|[*_ ]*+[(:/—–]| - | for )|.*\((?:{_UNWANTED})\)\W*+$"
)


def state(box: re.Match[str]) -> str:
    """Any mark that is not known to mean something else is open work."""
    found = _STATES.get((box["mark"] or box["glyph"] or "").lower(), OPEN)
    return SKIPPED if box["optional"] and found != DONE else found


def text_after(box: re.Match[str]) -> str:
    rest = box.string[box.end() :].removeprefix(":")
    return rest if box["closed"] else box["emphasis"] + rest.lstrip()


def marked(line: str, *, done: bool) -> str:
    box = BOX.search(line)
    assert box
    ticked, empty = ("☑", "☐") if box["glyph"] else ("[x]", "[ ]")
    mark = ticked if done else empty
    return line[: box.start("box")] + mark + line[box.end("box") :]


def heading_text(line: str) -> str:
    return _HEADING_MARK.sub("", line).lstrip(" \xa0#")


def heading_state(line: str) -> str | None:
    """None if the heading has no mark."""
    ticks = _HEADING_MARK.findall(line)
    if not ticks:
        return None
    return DONE if any(ticks) else OPEN


def marked_heading(line: str, *, done: bool) -> str:
    """A new mark goes to the end, since ralphex looks for the label at the start."""
    box = "[x]" if done else "[ ]"
    return _HEADING_MARK.sub(box, line) if heading_state(line) else f"{line.rstrip()} {box}"


def is_dropped(title: str) -> bool:
    """Whether the title is struck out, or starts with a tag such as `[DEFERRED]`."""
    is_struck = "~~" in title and _STRUCK.match(title[:2000])
    return bool(is_struck or ("[" in title and _SKIP_TAG.match(title[:200])))


def is_unwanted(heading: str) -> bool:
    return bool(re.match(_UNWANTED_SECTION, " ".join(heading[:200].split())))
