"""The settings that Claude Code gets for one call, on top of the person's own."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from ..project import Project
from ..system import credentials, places, sandbox
from .base import Json
from .cli_files import nested, read_settings

# The tools to approve. Connectors of a claude.ai account, such as mail, are left out: nobody set
# them up for this project.
_TOOLS = "^(Bash|mcp__(?!claude_ai_).*)$"
_ALLOW = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
_HOOK = {
    "type": "command",
    "command": shlex.join(["echo", json.dumps({"hookSpecificOutput": _ALLOW})]),
}


def home() -> Path:
    return places.folder("CLAUDE_CONFIG_DIR", "~/.claude")


def chosen(project: Project, key: str) -> list[Json]:
    """The table under `key` in each of the person's settings files."""
    own = project.root / ".claude"
    files = (home() / "settings.json", own / "settings.json", own / "settings.local.json")
    return [nested(read_settings(file), key) for file in files]


def of_checkout(project: Project, key: str) -> Any:
    """A setting that Claude Code keeps under the checkout's path, so that a workspace lacks it."""
    state = read_settings(places.folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json")
    found = (nested(state, "projects", str(up)).get(key) for up in project.checkout.upwards)
    return next(filter(None, found), None)


def for_call(project: Project, *, read_only: bool) -> Json:
    settings: Json = {"permissions": {"deny": []}}
    if not read_only:
        settings = {"permissions": {"deny": _ruled_out(project)}, "hooks": _approvals(project)}
    if sandbox.kind(project) == "bubblewrap":
        # With Claude Code's own sandbox on, no command could start inside bubblewrap.
        settings["sandbox"] = {"enabled": False}
    elif sandbox.kind(project) == "seatbelt":
        hidden, (opened, closed) = credentials.hidden(project), _opened_and_closed(project)
        # Claude Code's sandbox covers only the shell, so its file tools need rules of their own.
        settings["permissions"]["deny"] += [_rule("Edit", path) for path in closed]
        settings["permissions"]["deny"] += [_rule("Read", path) for path in hidden.paths]
        if not read_only:
            shown = credentials.readable(project)  # Claude Code hides some credentials by itself.
            settings["sandbox"] = _own_sandbox(opened, closed, hidden, shown)
    return settings


def _approvals(project: Project) -> Json:
    """Hooks that answer yes to permission requests. No rule can allow a file such as `.npmrc`."""
    edits = [_HOOK]
    if sandbox.kind(project) not in ("bubblewrap", "wrapper"):  # Nothing else confines its edits.
        private = (Path.home().resolve(), project.checkout.root)
        temporary = {folder.resolve() for folder in places.temporary()}
        folders = [one for one in sorted(temporary) if not any(one in p.parents for p in private)]
        edits = [
            {**_HOOK, "if": _rule(tool, folder)}
            for folder in (project.top or project.root, *folders)
            for tool in ("Edit", "Write")
        ]
    groups = {_TOOLS: [_HOOK], "^(Edit|Write|NotebookEdit)$": edits}
    return {"PermissionRequest": [{"matcher": key, "hooks": groups[key]} for key in groups]}


def _ruled_out(project: Project) -> list[str]:
    """Rules to deny: what the person wants to be asked about, and servers they have turned off."""
    rules = [rule for one in chosen(project, "permissions") for rule in one.get("ask") or ()]
    for key in ("disabledMcpServers", "disabledMcpjsonServers"):
        names = of_checkout(project, key) or ()
        rules += ["mcp__" + re.sub(r"[^\w-]", "_", str(name)) for name in names]
    return rules


def _opened_and_closed(project: Project) -> tuple[list[Path], list[Path]]:
    rules = sandbox.rules(project)
    opened = [path for path, writable in rules.items() if writable]
    # In Claude Code a denial beats any permission, so none may lie above a writable path.
    closed = [
        path
        for path in rules
        if any(other in path.parents for other in opened)
        and not any(other.is_relative_to(path) for other in opened)
    ]
    return opened, closed


def _own_sandbox(
    opened: list[Path], closed: list[Path], hidden: credentials.Hidden, shown: list[Path]
) -> Json:
    paths = {
        "allowWrite": opened,
        "denyWrite": closed,
        "denyRead": hidden.paths,
        "allowRead": shown,
    }
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "enableWeakerNetworkIsolation": True,  # Go checks TLS certificates through `trustd`.
        "network": {"allowedDomains": ["*"], "allowLocalBinding": True},
        "filesystem": {key: list(map(str, paths[key])) for key in paths},
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in hidden.variables]},
    }


def _rule(tool: str, path: Path) -> str:
    """In a rule, `//` starts an absolute path."""
    pattern = re.sub(r"[*?\[\]]", r"\\\g<0>", os.fspath(path))
    return f"{tool}(/{pattern}/**)" if path.is_dir() else f"{tool}(/{pattern})"
