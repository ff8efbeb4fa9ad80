"""What a project remembers of its set-up: the answers, and the texts that updates merge from."""

import json
from pathlib import Path

import yaml

from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import MEGABYTE, read_bytes, read_text, refuse_conflict_markers

from .questions import Answers, is_users
from .source import Files

# The second name is for a project that another Copier template made.
ANSWERS_FILES = (".copier-answers.yml", ".copier-answers.ralph.yml")
MERGE_BASE = ".ralph/merge-base"
VERSION_KEY = "_ralph_init"
INVENTORY_KEY = "_files"


def answers_file(root: Path) -> str | None:
    """The name of our answers file, if ralph-init set this folder up."""
    for name in ANSWERS_FILES:
        if f"{VERSION_KEY}:".encode() in read_bytes(root / name):
            return name
    return None


def free_answers_file(root: Path) -> str:
    return ANSWERS_FILES[(root / ANSWERS_FILES[0]).exists()]


def load_answers(root: Path, name: str) -> Answers:
    text = read_text(root / name, 10 * MEGABYTE)
    refuse_conflict_markers(text, name)
    try:
        answers = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        answers = None
    if not isinstance(answers, dict):
        raise damaged(name)
    return {str(key): value for key, value in answers.items()}


def parse_merge_base(content: bytes) -> Files:
    """The files that both the template and the user edit, as the template wrote them."""
    try:
        return {path: text.encode() for path, text in json.loads(content)["files"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise damaged(MERGE_BASE) from None


def inventory(files: Files, answers_file: str) -> bytes:
    """The answers' list of the template's own files, so that an update can remove dropped ones."""
    others = {answers_file, *parse_merge_base(files[MERGE_BASE])}
    own = [path for path in files if path not in others and not is_users(path)]
    return yaml.safe_dump({INVENTORY_KEY: own}).encode()


def damaged(name: str) -> Refusal:
    return Refusal(
        f"{name} is missing or damaged. Bring back its last good version from git "
        f"(see `git log -- {name}`)."
    )
