"""Runs the benchmarks named as arguments, or all, and prints a Markdown table."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

AREAS = (
    "loop",
    "jobs",
    "context",
    "agents",
    "lint",
    "views",
    "commands",
    "scaffold",
    "archive",
    "memory",
)


def main(areas: list[str]) -> None:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. Choose from {', '.join(AREAS)}.")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.invalid"}
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "RALPH_PYTHON": sys.executable}
    print("| What | Measured | Target | Met |\n|---|---|---|---|")
    for area in areas or AREAS:
        with tempfile.TemporaryDirectory() as scratch:
            for row in import_module(f"benchmarks.{area}").measure(Path(scratch)):
                met = "yes" if row.met else "**no**"
                print(f"| {row.what} | {row.measured} | {row.target} | {met} |", flush=True)


main(sys.argv[1:])
