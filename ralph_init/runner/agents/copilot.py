"""GitHub Copilot CLI."""

import json
import os
from contextlib import suppress

from ..system import places, sandbox
from ..system.process import Finished
from .base import Agent, Json, Request, imports_agents_md, state_rules, total
from .outcomes import Outcome, Reply, diagnose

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
        self.aborted = False  # It reports success even after a signal.
        name = f"ralph-copilot-{os.urandom(8).hex()}.json"
        self.usage_file = places.folder("TMPDIR", "/tmp") / name  # The stream has no token counts.

    def arguments(self) -> list[str]:
        if self.read_only:
            arguments = ["--deny-tool", "write", "--deny-tool", "shell"]
        else:
            arguments = ["--allow-tool", "write", "--allow-tool", "shell", "--allow-tool", "url"]
            arguments += ["--deny-tool", "shell(git push)"]
            for path in places.listed(self.project):
                arguments += ["--add-dir", str(path)]
        if not self.loads_agents_md():
            arguments.append("--no-custom-instructions")
        arguments += ["--usage-output-file", str(self.usage_file)]
        return [*arguments, "--output-format", "json", "--no-ask-user"]

    def own_files(self) -> sandbox.Rules:
        folder = places.folder("COPILOT_HOME", "~/.copilot")
        others = ("mcp-config.json", "copilot-instructions.md", "installed-plugins", "hooks")
        return state_rules(folder, {"settings.json": "{}\n"}, *others, "agents", "skills")

    def loads_agents_md(self) -> bool:
        """It also follows other agents' pointers, and would read AGENTS.md once for each."""
        pointers = (self.project.root / name for name in ("CLAUDE.md", "GEMINI.md"))
        return not any(imports_agents_md(path, self.project) for path in pointers)

    def reply(self, done: Finished) -> Reply:
        with suppress(OSError, ValueError, LookupError):
            for model in json.loads(self.usage_file.read_bytes())["modelMetrics"].values():
                usage = model["usage"]
                self.add_tokens(total(usage, "inputTokens"), total(usage, "outputTokens"))
        self.usage_file.unlink(missing_ok=True)
        return super().reply(done)

    def read(self, event: Json) -> None:
        data = event.get("data", {})
        match event["type"]:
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
                self.thread = event["sessionId"]
                self.finished = event["exitCode"] == 0 and not self.aborted
