"""GitHub Copilot CLI."""

import json
import os
from contextlib import suppress
from pathlib import Path

from ..system import places, sandbox
from ..system.process import Finished
from .base import Agent, Json, Request, total
from .cli_files import imports_agents_md, nested, read_settings, writable_except
from .outcomes import Outcome, Reply, diagnose
from .prices import Tokens

_ERROR_TYPES = {
    "authentication": Outcome.AUTH,
    "authorization": Outcome.AUTH,
    "quota": Outcome.CREDIT,
    "rate_limit": Outcome.LIMIT,
    "context_limit": Outcome.CONTEXT,
}


class Copilot(Agent):
    name = "copilot"
    install = "npm install -g @github/copilot"
    sign_in = "Run `copilot login`, or set a valid COPILOT_GITHUB_TOKEN."
    billed_keys = ("COPILOT_PROVIDER_API_KEY",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.tool = "a tool"
        self.home = places.folder("COPILOT_HOME", "~/.copilot")
        self.aborted = False  # Copilot reports success even after a signal.
        name = f"ralph-copilot-{os.urandom(8).hex()}.json"
        self.usage_file = places.folder("TMPDIR", "/tmp") / name  # The events have no token counts.
        self.cleanup.callback(self.usage_file.unlink, missing_ok=True)

    def arguments(self) -> list[str]:
        if self.read_only:
            arguments = ["--deny-tool", "write", "--deny-tool", "shell"]
        else:
            arguments = ["--allow-tool", "write", "--allow-tool", "shell", "--allow-tool", "url"]
            arguments += ["--deny-tool", "shell(git push)"]
            arguments += [word for name in self._servers() for word in ("--allow-tool", name)]
            # Copilot reads only where it may write. The sandbox makes it safe to allow `/`.
            for path in [Path("/")] if sandbox.is_on(self.project) else places.listed(self.project):
                arguments += ["--add-dir", str(path)]
        if not self.loads_agents_md():
            arguments.append("--no-custom-instructions")
        arguments += ["--usage-output-file", str(self.usage_file)]
        return [*arguments, "--output-format", "json", "--no-ask-user"]

    def _servers(self) -> list[str]:
        files = (self.home / "mcp-config.json", self.project.root / ".mcp.json")
        return [name for file in files for name in nested(read_settings(file), "mcpServers")]

    def other_logins(self) -> tuple[str, ...]:
        has_own = any(map(os.environ.get, ("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL")))
        return () if has_own else ("gh", "keyring")

    def own_files(self) -> sandbox.Rules:
        others = ("mcp-config.json", "copilot-instructions.md", "installed-plugins", "hooks")
        return writable_except(self.home, {"settings.json": "{}\n"}, *others, "agents", "skills")

    def loads_agents_md(self) -> bool:
        """False if CLAUDE.md or GEMINI.md imports it: Copilot would then read it once for each."""
        pointers = (self.project.root / name for name in ("CLAUDE.md", "GEMINI.md"))
        return not any(imports_agents_md(path, self.project) for path in pointers)

    def reply(self, done: Finished) -> Reply:
        with suppress(OSError, ValueError, LookupError):
            for model, used in json.loads(self.usage_file.read_bytes())["modelMetrics"].items():
                keys = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
                given, cached, written, out = (total(used["usage"], key) for key in keys)
                self.meter.add(
                    Tokens(max(given - cached - written, 0), cached, written, out), model
                )
        return super().reply(done)

    def read(self, event: Json) -> None:
        data = event.get("data", {})
        match event["type"]:
            case "model.call_start":
                self.meter.model = str(data["model"])
            case "assistant.message":
                self.failure = None
                self.say(data["content"])
            case "tool.execution_start":
                self.tool = data["toolName"]
                self.use(self.tool, data["arguments"])
            case "tool.execution_complete" if not data["success"]:
                if data["error"].get("code") == "denied":
                    self.deny(self.tool)
                self.tool_failed(self.tool, data["error"])
            case "tool.execution_complete" if data["shellExecution"]["exitCode"]:
                self.tool_failed(self.tool, data["result"]["content"])
            case "session.error":
                failure = diagnose(data["message"], data.get("statusCode"))
                outcome = _ERROR_TYPES.get(data.get("errorType"), failure.outcome)
                self.failure = failure._replace(outcome=outcome)
            case "abort":
                self.aborted = True
            case "result":
                self.finished = event["exitCode"] == 0 and not self.aborted
