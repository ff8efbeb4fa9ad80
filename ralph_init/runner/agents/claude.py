"""Claude Code."""

import json
import os
import re
from pathlib import Path

from ..files import read_bytes
from ..system import places, sandbox
from .base import Agent, Json, Request, defused, imports_agents_md, state_rules, total
from .outcomes import Failure, Outcome, diagnose

_ERRORS = {
    "authentication_failed": Outcome.AUTH,
    "billing_error": Outcome.CREDIT,
    "model_not_found": Outcome.USAGE_ERROR,
    "rate_limit": Outcome.LIMIT,
    "server_error": Outcome.TRANSIENT,
    "prompt_too_long": Outcome.CONTEXT,
    "error_max_turns": Outcome.CAPPED,
    "error_max_budget_usd": Outcome.CAPPED,
    "aborted_tools": Outcome.INTERRUPTED,
    "aborted_streaming": Outcome.INTERRUPTED,
}
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MODEL_INPUT = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
_REMEMBERED = 200


class ClaudeStream(Agent):
    """The event format, which Amp shares."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.error = ""
        self.reset_at: float | None = None
        self.tools: dict[str, str] = {}
        self.counted: dict[str, tuple[float, float]] = {}

    def read(self, event: Json) -> None:
        self.thread = event.get("session_id") or self.thread
        match event["type"], event.get("subtype"):
            case "assistant", _:
                self._assistant(event)
            case "user", _:
                for block in event["message"]["content"]:
                    tool = self.tools.pop(block.get("tool_use_id"), "a tool")
                    if block.get("is_error"):
                        self.tool_failed(tool, block.get("content"))
            case "system", "api_retry":
                status = event.get("error_status")
                message = f"{event.get('error')} ({status or 'no connection'})"
                self.retrying(diagnose(message, status, Outcome.TRANSIENT))
                self.hopeless = status == 401 and event["attempt"] >= 3
            case "system", "permission_denied":
                self.deny(event["tool_name"])
            case "rate_limit_event", _:
                info = event["rate_limit_info"]
                self.reset_at = total(info, "resetsAt") if info["status"] == "rejected" else None
            case "result", _:
                self._result(event)

    def _assistant(self, event: Json) -> None:
        self.error, self.failure, self.finished = str(event.get("error") or ""), None, False
        if self.error:
            return
        message = event["message"]
        for block in message["content"]:
            if block["type"] == "text" and not event.get("parent_tool_use_id"):
                self.say(block["text"])
            elif block["type"] == "tool_use":
                self.tools[block["id"]] = block["name"]
                self.use(block["name"], block["input"])
        # A message comes as one event for each of its blocks, and each repeats the usage.
        usage = total(message["usage"], *_INPUT), total(message["usage"], "output_tokens")
        before = self.counted.get(message.get("id"), (0, 0))
        self.add_tokens(usage[0] - before[0], usage[1] - before[1])
        if "id" in message:
            self.counted[message["id"]] = usage
        for recent in (self.tools, self.counted):
            while len(recent) > _REMEMBERED:
                del recent[next(iter(recent))]

    def _result(self, event: Json) -> None:
        self.failure = self._failure(event) if event.get("is_error") else None
        self.finished = not self.failure
        if "total_cost_usd" in event:
            self.cost = total(event, "total_cost_usd")
        if self.finished and isinstance(event.get("result"), str):
            self.text = event["result"]
        for denial in event.get("permission_denials") or []:
            self.deny(denial["tool_name"] if isinstance(denial, dict) else denial)
        if models := event.get("modelUsage"):  # Unlike `usage`, this includes subagents.
            self.tokens = None
            for usage in models.values():
                self.add_tokens(total(usage, *_MODEL_INPUT), total(usage, "outputTokens"))
        elif usage := event.get("usage"):
            self.tokens = int(total(usage, *_INPUT)), int(total(usage, "output_tokens"))

    def _failure(self, event: Json) -> Failure | None:
        if event.get("terminal_reason") == "completed" and event.get("permission_denials"):
            return None
        report = " ".join(map(str, event.get("errors") or [])) or str(event.get("error") or "")
        if not report and (self.error or event.get("terminal_reason") != "completed"):
            report = str(event.get("result") or "")  # Otherwise these are the model's words.
        report = report or "it failed and gave no cause"
        never_began = event.get("num_turns") == 0
        otherwise = Outcome.USAGE_ERROR if never_began else Outcome.CRASHED
        failure = diagnose(report, event.get("api_error_status"), otherwise)
        codes = (event.get("terminal_reason"), event.get("subtype"), self.error)
        outcome = next((_ERRORS[code] for code in codes if code in _ERRORS), failure.outcome)
        reset_at = self.reset_at or failure.reset_at
        return Failure(outcome, report, reset_at if outcome is Outcome.LIMIT else None)


class Claude(ClaudeStream):
    name = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    sign_in = "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY."
    billed_keys = ("ANTHROPIC_API_KEY",)

    def arguments(self) -> list[str]:
        arguments = ["-p", "--output-format", "stream-json", "--verbose"]
        if self.budget:
            arguments += ["--max-budget-usd", f"{max(self.budget, 0.0001):.4f}"]
        if sandbox.kind(self.project) == "bubblewrap":
            # If the user's settings turn its own sandbox on, no command could start inside ours.
            arguments += ["--settings", '{"sandbox":{"enabled":false}}']
        if self.read_only:
            arguments += ["--tools", "Read,Glob,Grep", "--strict-mcp-config"]
            return [*arguments, "--permission-mode", "dontAsk"]
        arguments += ["--allowedTools", "Bash", "--disallowedTools", "Bash(git push *)"]
        if sandbox.kind(self.project) == "own":
            arguments += ["--settings", json.dumps(self._own_sandbox())]
        for path in filter(Path.is_dir, places.listed(self.project)):
            arguments += ["--add-dir", str(path)]
        # Last, because the options above would take what follows them for more values.
        return [*arguments, "--permission-mode", "acceptEdits"]

    def _own_sandbox(self) -> Json:
        rules = sandbox.rules(self.project)
        opened = [path for path, writable in rules.items() if writable]
        # Here a denial beats any permission, so none may lie above an open path.
        closed = [
            path
            for path in rules
            if any(other in path.parents for other in opened)
            and not any(other.is_relative_to(path) for other in opened)
        ]
        return {
            "sandbox": {
                "enabled": True,
                "failIfUnavailable": True,
                "allowUnsandboxedCommands": False,
                "network": {"allowedDomains": ["*"], "allowLocalBinding": True},
                "filesystem": {
                    "allowWrite": list(map(str, opened)),
                    "denyWrite": list(map(str, closed)),
                },
            },
            # The sandbox covers the shell only. In a rule, `//` starts an absolute path.
            "permissions": {"deny": [f"Edit(/{p}{'/**' * p.is_dir()})" for p in closed]},
        }

    def environment(self) -> dict[str, str]:
        return {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}

    def own_files(self) -> sandbox.Rules:
        folder = places.folder("CLAUDE_CONFIG_DIR", "~/.claude")
        if not (folder / ".credentials.json").exists():
            # It has no login to refresh. Without its snapshots, its shell would lose PATH.
            return {folder: False} | state_rules(folder / "shell-snapshots", {})
        others = ("CLAUDE.md", ".claude.json", "agents", "commands", "hooks", "plugins", "skills")
        return state_rules(folder, {"settings.json": "{}\n"}, *others)

    def loads_agents_md(self) -> bool:
        if {"--bare", "--safe-mode"} & set(self.role.args):
            return False
        root, personal = self.project.root, Path.home() / ".claude" / "CLAUDE.md"
        names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        files = [up / name for up in (root, *root.parents) for name in names]
        files = [path for path in files if os.path.isfile(path) and path != personal]
        if any(imports_agents_md(path, self.project) for path in files):
            return True
        # With no instructions of its own, it turns to AGENTS.md.
        return not any(re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", read_bytes(p)).strip() for p in files)

    def literal(self, prompt: str) -> str:
        def escape(mention: re.Match[str]) -> str:
            name = mention[1] or re.sub(r"#.*|\W+$", "", mention[2][:4096])
            exists = name and os.path.exists(self.project.root / os.path.expanduser(name))
            return "\\" + mention[0] if exists else mention[0]

        mentions = r'(?<![^\s。、？！])@(?:"([^"\0\n]{1,4096})"|([^\s\0]+))'
        return defused(prompt, re.sub(mentions, escape, prompt))
