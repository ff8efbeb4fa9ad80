"""GitHub Copilot CLI."""

from .. import places, sandbox
from .base import Agent, Json, Request, imports_agents_md, no_command, state_rules, total
from .outcomes import Outcome, diagnose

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

    def arguments(self) -> list[str]:
        if self.read_only:
            arguments = ["--deny-tool", "write", "--deny-tool", "shell"]
        else:
            arguments = ["--allow-tool", "write", "--allow-tool", "shell"]
            arguments += ["--deny-tool", "shell(git push)"]
            for path in places.listed(self.project):
                arguments += ["--add-dir", str(path)]
        if not self.loads_agents_md():
            arguments.append("--no-custom-instructions")
        return [*arguments, "--output-format", "json", "--no-ask-user"]

    def own_files(self) -> sandbox.Rules:
        folder = places.folder("COPILOT_HOME", "~/.copilot")
        folder.mkdir(parents=True, exist_ok=True)
        others = ("mcp-config.json", "copilot-instructions.md", "agents", "hooks", "skills")
        return state_rules(folder, {"settings.json": "{}\n"}, *others)

    def loads_agents_md(self) -> bool:
        """It also follows other agents' pointers, and would read AGENTS.md once for each."""
        pointers = (self.project.root / name for name in ("CLAUDE.md", "GEMINI.md"))
        return not any(imports_agents_md(path, self.project) for path in pointers)

    def literal(self, prompt: str) -> str:
        return no_command(prompt)

    def read(self, event: Json) -> None:
        data = event.get("data", {})
        match event["type"]:
            case "assistant.message":
                self.failure = None
                self.say(data["content"])
            case "assistant.usage":
                self.add_tokens(total(data, "inputTokens"), total(data, "outputTokens"))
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
