"""Claude Code."""

import json
import os
import re
from pathlib import Path
from tempfile import NamedTemporaryFile

from ..files import read_bytes
from ..repo.git import program
from ..secrecy.masking import mask
from ..system import activation, places, sandbox
from . import claude_settings
from .base import Agent, Json, Request, defused, total
from .cli_files import imports_agents_md, variables_set, writable_except
from .outcomes import Failure, Outcome, diagnose
from .prices import Tokens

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
# The keys of the token counts, in the order of the fields of `Tokens`.
_USAGE = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
_MODEL_USAGE = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
_REMEMBERED = 200  # The most tool calls and messages to keep, so that memory use is constant.


class ClaudeStream(Agent):
    """Reads Claude Code's events. Amp uses the same format."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.error = ""
        self.reset_at: float | None = None
        self.tools: dict[str, str] = {}
        self.counted: dict[str, Tokens] = {}

    def read(self, event: Json) -> None:
        match event["type"], event.get("subtype"):
            case "system", "init":
                self.meter.model = str(event.get("model") or self.meter.model)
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
        usage = _tokens(message["usage"], _USAGE)
        before = self.counted.get(message.get("id"), Tokens())
        more = Tokens(*(max(now - was, 0) for now, was in zip(usage, before, strict=True)))
        self.meter.add(more, str(message.get("model") or ""))
        if "id" in message:
            self.counted[message["id"]] = usage
        for recent in (self.tools, self.counted):
            while len(recent) > _REMEMBERED:
                del recent[next(iter(recent))]

    def _result(self, event: Json) -> None:
        self.failure = self._failure(event) if event.get("is_error") else None
        self.finished = not self.failure
        if "total_cost_usd" in event:
            self.meter.reported = total(event, "total_cost_usd")
        if self.finished and isinstance(event.get("result"), str):
            self.text = mask(event["result"])
        for denial in event.get("permission_denials") or []:
            self.deny(denial["tool_name"] if isinstance(denial, dict) else denial)
        if models := event.get("modelUsage"):  # Unlike `usage`, this includes subagents.
            self.meter.start_over()
            for model, usage in models.items():
                self.meter.add(_tokens(usage, _MODEL_USAGE), model)
        elif any(used := _tokens(event.get("usage") or {}, _USAGE)):
            self.meter.start_over()
            self.meter.add(used)

    def _failure(self, event: Json) -> Failure | None:
        if event.get("terminal_reason") == "completed" and event.get("permission_denials"):
            return None
        report = " ".join(map(str, event.get("errors") or [])) or str(event.get("error") or "")
        if not report and (self.error or event.get("terminal_reason") != "completed"):
            # After a completed turn, `result` holds the model's words and not an error.
            report = str(event.get("result") or "")
        report = report or "it failed and gave no cause"
        never_began = event.get("num_turns") == 0
        otherwise = Outcome.USAGE_ERROR if never_began else Outcome.CRASHED
        failure = diagnose(report, event.get("api_error_status"), otherwise)
        codes = (event.get("terminal_reason"), event.get("subtype"), self.error)
        outcome = next((_ERRORS[code] for code in codes if code in _ERRORS), failure.outcome)
        reset_at = self.reset_at or failure.reset_at
        return Failure(outcome, report, reset_at if outcome is Outcome.LIMIT else None)


def _tokens(usage: Json, keys: tuple[str, ...]) -> Tokens:
    return Tokens(*(total(usage, key) for key in keys))


class Claude(ClaudeStream):
    name = "claude"
    install = "npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code"
    sign_in = "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY."
    billed_keys = ("ANTHROPIC_API_KEY",)

    def command(self) -> list[str]:
        # On macOS Claude Code uses its own sandbox, and sandboxes do not nest.
        if sandbox.kind(self.project) == "seatbelt":
            name, *arguments = self.command_line()
            return activation.around(self.project, [program(name), *arguments])
        return super().command()

    def arguments(self) -> list[str]:
        arguments = ["-p", "--output-format", "stream-json", "--verbose"]
        if self.budget:
            arguments += ["--max-budget-usd", f"{max(self.budget, 0.0001):.4f}"]
        settings = claude_settings.for_call(self.project, read_only=self.read_only)
        arguments += ["--settings", json.dumps(settings)]
        if self.read_only:
            arguments += ["--tools", "Read,Glob,Grep", "--strict-mcp-config"]
            return [*arguments, "--permission-mode", "dontAsk"]
        arguments += ["--allowedTools", "Bash", "Read", "WebFetch", "WebSearch"]
        arguments += ["--disallowedTools", "Bash(git push *)", *self._servers()]
        for path in filter(Path.is_dir, places.listed(self.project)):
            arguments += ["--add-dir", str(path)]
        # This option goes last: those above take every word that follows them as a value.
        return [*arguments, "--permission-mode", "acceptEdits"]

    def _servers(self) -> list[str]:
        """Passes the checkout's MCP servers in a file, since a command line would show their
        tokens.
        """
        servers = claude_settings.of_checkout(self.project, "mcpServers")
        if not servers or sandbox.kind(self.project) == "wrapper":
            return []
        file = self.cleanup.enter_context(NamedTemporaryFile("w", suffix=".json"))  # noqa: SIM115
        print(json.dumps({"mcpServers": servers}), file=file, flush=True)
        return ["--mcp-config", file.name]

    def is_over_budget(self) -> bool:
        return False  # Claude Code stops by itself, and then reports the exact cost.

    def provider_settings(self) -> str:
        variables = [os.environ, *claude_settings.chosen(self.project, "env")]
        return " ".join(variables_set(one, "CLAUDE_CODE_USE_") for one in variables)

    def environment(self) -> dict[str, str]:
        return {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}

    def own_files(self) -> sandbox.Rules:
        folder = claude_settings.home()
        if not (folder / ".credentials.json").exists():
            # There is no login to refresh. Its shell needs the snapshots, or it loses PATH.
            return {folder: False} | writable_except(folder / "shell-snapshots", {})
        others = ("CLAUDE.md", ".claude.json", "agents", "commands", "hooks", "plugins", "skills")
        return writable_except(folder, {"settings.json": "{}\n"}, *others)

    def loads_agents_md(self) -> bool:
        if {"--bare", "--safe-mode"} & set(self.role.args):
            return False
        root, personal = self.project.root, Path.home() / ".claude" / "CLAUDE.md"
        names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        files = [up / name for up in (root, *root.parents) for name in names]
        files = [path for path in files if os.path.isfile(path) and path != personal]
        if any(imports_agents_md(path, self.project) for path in files):
            return True
        # Claude Code reads AGENTS.md only if it finds no instructions of its own.
        return not any(re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", read_bytes(p)).strip() for p in files)

    def literal(self, prompt: str) -> str:
        def escape(mention: re.Match[str]) -> str:
            name = mention[1] or re.sub(r"#.*|\W+$", "", mention[2][:4096])
            exists = name and os.path.exists(self.project.root / os.path.expanduser(name))
            return "\\" + mention[0] if exists else mention[0]

        mentions = r'(?<![^\s。、？！])@(?:"([^"\0\n]{1,4096})"|([^\s\0]+))'
        return defused(prompt, re.sub(mentions, escape, prompt))
