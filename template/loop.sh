#!/bin/sh
# Starts the Ralph loop: see ./loop.sh --help. Settings are in ralph.toml.
# Written by ralph-init, and replaced by `ralph-init update`.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

if [ ! -f "$root/.ralph/runner/main.py" ]; then
    echo "error: .ralph/runner is missing. Bring it back with: git checkout HEAD -- .ralph" >&2
    exit 2
fi

# No folder that an agent can write to stays on the import path; -I and -S see to the others.
start='import signal, sys
signal.signal(signal.SIGINT, lambda *_: sys.exit(130))
def load():
    sys.path.insert(0, sys.argv[1] + "/.ralph")
    try:
        import runner
    finally:
        del sys.path[0]
    from runner.main import main
    return main
try:
    main = load()
except (EOFError, ValueError):  # A full disk has left truncated bytecode.
    import pathlib
    for cached in pathlib.Path(sys.argv[1], ".ralph/runner").rglob("*.pyc"):
        cached.unlink()
    main = load()
main()'
probe='import sys; print(sys.executable if sys.version_info >= (3, 11) else "")'
for python in "${RALPH_PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python; do
    found=$("$python" -I -S -c "$probe" 2>/dev/null) &&
        [ -x "$found" ] && exec "$found" -I -S -X utf8 -c "$start" "$root" "$@"
done
echo "error: the loop needs Python 3.11 or newer. Install it, or set RALPH_PYTHON to its path." >&2
exit 2
