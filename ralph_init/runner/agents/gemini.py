"""Gemini CLI."""

import os
import re
from pathlib import Path

from ..system import places, sandbox
from ..system.process import KEPT_TAIL, Finished
from .base import Agent, Json, Request, defused, total
from .cli_files import imports_agents_md, nested, read_settings, variables_set, writable_except
from .outcomes import Failure, Outcome, diagnose
from .prices import Tokens

_OWN_EXIT_CODES = {41: Outcome.AUTH, 53: Outcome.CAPPED}
# No policy lets the file tools edit build files. Adding outside folders to them would add those
# folders to every search.
_USE_THE_SHELL = """
Your file tools refuse build files such as package.json, and all outside this folder, such as
temporary files and a dependency's source. Use the shell for those.
"""
_STATUSES = (400, 401, 402, 403, 404, 413, 429, 500, 502, 503, 504)


def home() -> Path:
    return places.folder("GEMINI_CLI_HOME", "~") / ".gemini"


class Gemini(Agent):
    name = "gemini"
    install = "npm install -g @google/gemini-cli"
    sign_in = "Run `gemini` once and sign in, or set a valid GEMINI_API_KEY."
    billed_keys = ("GEMINI_API_KEY",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.remark = ""
        self.tool = "a tool"

    def arguments(self) -> list[str]:
        name = "gemini_review.toml" if self.read_only else "gemini.toml"
        policies = [os.path.relpath(self.shipped(name), self.project.root)]
        if (home() / "policies").is_dir():  # Naming any policy turns off the person's own.
            policies.append(str(home() / "policies"))
        arguments = ["--policy", ",".join(policies)]
        if not any(word.startswith(("--approval-mode", "--yolo", "-y")) for word in self.role.args):
            arguments += ["--approval-mode", "default" if self.read_only else "auto_edit"]
        return [*arguments, "--output-format", "stream-json"]

    def environment(self) -> dict[str, str]:
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def provider_settings(self) -> str:
        chosen = nested(read_settings(home() / "settings.json"), "security", "auth")
        return f"{chosen} {variables_set(os.environ, 'GOOGLE_GENAI_USE_')}"

    def other_logins(self) -> tuple[str, ...]:
        return () if os.environ.get("GEMINI_API_KEY") else ("keyring",)

    def own_files(self) -> sandbox.Rules:
        others = ("GEMINI.md", ".env", "commands", "extensions", "policies", "skills")
        return writable_except(home(), {"settings.json": "{}\n"}, *others)

    def loads_agents_md(self) -> bool:
        for folder in (self.project.root / ".gemini", home()):
            if (settings := folder / "settings.json").is_file():
                text = settings.read_text(errors="replace")
                if names := re.search(r'"fileName"\s*:\s*(\[[^\]]*|"[^"]*")', text):
                    if '"AGENTS.md"' in names[1]:
                        return True
                    break
        return imports_agents_md(self.project.root / "GEMINI.md", self.project, lenient=False)

    def literal(self, prompt: str) -> str:
        prompt += "" if self.read_only else _USE_THE_SHELL
        # Gemini CLI searches the whole project for any name after an @, even within a word.
        return defused(prompt, re.sub(r"(?<!\\)@(?!\s)", r"\\@", prompt))

    def read(self, event: Json) -> None:
        if event["type"] == "message" and event["role"] == "assistant":
            self.remark = (self.remark + event["content"])[-KEPT_TAIL:]
            return
        self.say(self.remark)  # A message arrives in pieces, and ends with the next event.
        self.remark = ""
        match event["type"]:
            case "init":
                self.meter.model = str(event["model"])
            case "tool_use":
                self.tool = event["tool_name"]
                self.use(self.tool, event["parameters"])
            case "tool_result":
                tool = (
                    event["tool_id"].partition("__")[0] if "__" in event["tool_id"] else self.tool
                )
                error = event.get("error") or {}
                if error.get("type") in ("policy_violation", "tool_not_registered"):
                    self.deny(tool)
                # Gemini CLI reports a failed command as a success, and gives no exit code.
                output = event.get("output") if tool == "run_shell_command" else ""
                self.tool_failed(tool, error or output)
            case "result":
                self.finished = event["status"] == "success"
                if not self.finished:
                    self.failure = diagnose(event.get("error", {}).get("message", "it failed"))
                for model, used in (event["stats"].get("models") or {"": event["stats"]}).items():
                    given, cached = total(used, "input_tokens"), total(used, "cached")
                    # The total also counts its thinking, which is billed as output.
                    out = max(total(used, "output_tokens"), total(used, "total_tokens") - given)
                    self.meter.add(Tokens(max(given - cached, 0), cached, 0, out), model)

    def final_failure(self, done: Finished) -> Failure | None:
        failure = super().final_failure(done)
        if failure and done.code in _OWN_EXIT_CODES:
            return failure._replace(outcome=_OWN_EXIT_CODES[done.code])
        if self.failure and not self.hopeless:
            # The exit code is the HTTP status modulo 256.
            status = next((status for status in _STATUSES if status % 256 == done.code), None)
            return diagnose(self.failure.message, status)
        return failure
