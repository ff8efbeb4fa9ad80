"""Folders of raw output under the git directory. The oldest files make room for new ones."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from ..files import MEGABYTE

MOST_BYTES = 100 * MEGABYTE


def make_room(folder: Path, most_files: int) -> None:
    """Deletes the oldest files until one more fits. Their names start with the time."""
    room = MOST_BYTES
    for number, old in enumerate(sorted(glob.glob("*.log", root_dir=folder), reverse=True), 1):
        with suppress(FileNotFoundError):
            room -= os.stat(f"{folder}/{old}").st_size
            if room < 0 or number >= most_files:
                (folder / old).unlink()
