"""OpenCode. Its stream has no final event, and is silent while it waits for a provider."""

import json
import time

from ..files import read_text
from ..system import places, sandbox
from ..system.process import Finished
from .base import Agent, Json, Request, total
from .cli_files import writable_except
from .outcomes import Failure, Outcome, diagnose
from .prices import Tokens

_REFUSALS = ("rejected permission", "rule which prevents you")


class OpenCode(Agent):
    name = "opencode"
    install = "npm install -g opencode-ai --allow-scripts=opencode-ai"
    sign_in = "Run `opencode auth login`, and check that the model is written as provider/model."
    billed_keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.overflows = 0

    def arguments(self) -> list[str]:
        return ["run", "--format", "json"]

    def environment(self) -> dict[str, str]:
        # Nothing may be left at "ask", which ends an unattended run.
        folders = (*places.temporary(), *places.listed(self.project))
        outside = {"*": "deny"} | {f"{folder}/*": "allow" for folder in folders}
        if sandbox.is_on(self.project):  # OpenCode has one rule for both reading and writing.
            outside = {"*": "allow"}
        permission: Json = {"external_directory": outside, "doom_loop": "deny"}
        if self.read_only:
            permission |= {"edit": "deny", "bash": "deny"}
        else:
            permission["bash"] = {"*": "allow", "git push*": "deny"}
        return {"OPENCODE_PERMISSION": json.dumps(permission)}

    def provider_settings(self) -> str:
        folder = places.folder("XDG_CONFIG_HOME", "~/.config") / self.name
        files = [*folder.glob("opencode.json*"), *self.project.root.glob("opencode.json*")]
        return " ".join(read_text(file) for file in files if file.is_file())

    def other_logins(self) -> tuple[str, ...]:
        """OpenCode takes a provider's key from the variable that the provider's own CLI reads."""
        provider = self.role.model.partition("/")[0]
        keys = {
            "anthropic": "ANTHROPIC_API_KEY",
            "google": "GEMINI_API_KEY",
            "github-copilot": "GITHUB_TOKEN",
        }
        return tuple(key for name, key in keys.items() if provider in ("", name))

    def own_files(self) -> sandbox.Rules:
        # OpenCode does not start unless this .gitignore exists or can be written.
        generated = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n"
        settings = places.folder("XDG_CONFIG_HOME", "~/.config") / self.name
        closed = dict.fromkeys(writable_except(settings, {".gitignore": generated}), False)
        data = writable_except(places.folder("XDG_DATA_HOME", "~/.local/share") / self.name, {})
        state = writable_except(places.folder("XDG_STATE_HOME", "~/.local/state") / self.name, {})
        return closed | data | state

    def read(self, event: Json) -> None:
        part = event.get("part", {})
        match event["type"]:
            case "step_start":
                self.finished = False
            case "text" if not part.get("synthetic"):
                self.say(part["text"])
            case "tool_use" if part["tool"] == "invalid":
                if "unavailable tool" in part["state"]["input"]["error"]:
                    self.deny(part["state"]["input"]["tool"])
            case "tool_use":
                self.overflows = 0
                self.use(part["tool"], part["state"]["input"])
                error = str(part["state"].get("error"))
                if any(words in error for words in _REFUSALS):
                    self.deny(part["tool"])
                exited = part["state"].get("metadata", {}).get("exit")
                self.tool_failed(part["tool"], part["state"]["output"] if exited else error)
            case "step_finish":
                self._step(part)
            case "error":
                self._error(event["error"]["name"], event["error"].get("data", {}))

    def _step(self, part: Json) -> None:
        self.failure, self.finished = None, part["reason"] == "stop"
        tokens = part["tokens"]
        cached, written = (total(tokens.get("cache", {}), use) for use in ("read", "write"))
        used = Tokens(total(tokens, "input"), cached, written, total(tokens, "output", "reasoning"))
        self.meter.add(used)
        # OpenCode reports 0 for a model whose price it does not know.
        self.meter.reported = (self.meter.reported or 0) + total(part, "cost")

    def _error(self, name: str, data: Json) -> None:
        message = str(data.get("message", name))
        otherwise = Outcome.TRANSIENT if data.get("isRetryable") else Outcome.CRASHED
        if name == "ProviderAuthError" or (name == "UnknownError" and not self.meter.tokens):
            otherwise = Outcome.AUTH  # A missing login is reported as an unknown error.
        self.failure = diagnose(message, data.get("statusCode"), otherwise)
        wait = str(data.get("responseHeaders", {}).get("retry-after"))
        if name == "ContextOverflowError":
            self.failure = Failure(Outcome.CONTEXT, message)
            self.overflows += 1
            self.hopeless = self.overflows >= 3  # OpenCode would compact and retry without end.
        elif self.failure.outcome is Outcome.LIMIT and wait.isdecimal():
            self.failure = self.failure._replace(reset_at=time.time() + int(wait[:9]))

    def final_failure(self, done: Finished) -> Failure | None:
        failure = super().final_failure(done)
        stopped = failure and failure.outcome in (Outcome.TIMEOUT, Outcome.INTERRUPTED)
        if stopped and not self.started:
            return Failure(Outcome.LIMIT, "it stayed silent, as it does while it is rate limited")
        if done.code and done.stderr.lstrip().startswith("opencode run ["):
            return Failure(Outcome.USAGE_ERROR, "it answered its arguments with its usage text")
        return failure
