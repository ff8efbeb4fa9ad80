"""Codex CLI. Its errors have no codes, only the CLI's own sentences."""

import json
import re
from itertools import pairwise
from pathlib import Path

from ..system import activation, places, sandbox
from ..system.process import Finished
from .base import Agent, Json, Request, state_rules, total
from .outcomes import Failure, Outcome, diagnose

_SANDBOX_FLAGS = ("--sandbox", "-s", "--dangerously-bypass-approvals", "--yolo", "--approve-for-me")


class Codex(Agent):
    name = "codex"
    install = "npm install -g @openai/codex"
    sign_in = "Run `codex login`, or set a valid CODEX_API_KEY (OPENAI_API_KEY is ignored)."
    billed_keys = ("CODEX_API_KEY",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.network_waits = 0

    def command(self) -> list[str]:
        if sandbox.kind(self.project) in ("bubblewrap", "own") and not self._user_chose_sandbox():
            return self.command_line()  # Some systems let no sandbox start inside another.
        return super().command()

    def arguments(self) -> list[str]:
        settings = [
            'approval_policy="never"',
            "allow_login_shell=false",  # A login shell would replace PATH.
            "project_doc_max_bytes=1000000",  # AGENTS.md is otherwise cut off at 32 KiB.
        ]
        arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check"]
        if self.read_only:  # A command that a rule allows would run outside the sandbox.
            arguments += ["--sandbox", "read-only", "--ignore-rules"]
        elif self._user_chose_sandbox():
            pass  # It refuses a second choice.
        elif sandbox.kind(self.project) in ("off", "wrapper"):
            arguments += ["--sandbox", "danger-full-access"]  # Its own fails in containers.
        else:
            arguments.append("--ignore-rules")
            # Set for its commands alone: the CLI itself runs outside the sandbox.
            variables = activation.variables(self.project).items()
            settings += [f"shell_environment_policy.set.{k}={_toml(v)}" for k, v in variables]
            settings += ['default_permissions="ralph"', f"permissions.ralph={self._profile()}"]
        return arguments + [word for setting in settings for word in ("-c", setting)]

    def extra_arguments(self) -> list[str]:
        """The reviewer does not take the user's choice of sandbox."""
        words = list(self.role.args)
        if not self.read_only:
            return words
        return [
            word
            for before, word in pairwise(["", *words])
            if not word.startswith(_SANDBOX_FLAGS) and before not in ("--sandbox", "-s")
        ]

    def _user_chose_sandbox(self) -> bool:
        return any(word.startswith(_SANDBOX_FLAGS) for word in self.extra_arguments())

    def _profile(self) -> str:
        top = self.project.top or self.project.root
        rules = {Path("/"): False, **sandbox.rules(self.project)}
        rules.setdefault(top / ".git", True)  # The workspace's own, which it closes by default.
        # Unless a rule names them, it makes these in each open folder, and an empty /tmp/.git
        # would make every temporary folder look like part of a repository.
        for folder in [path for path, writable in rules.items() if writable and path.is_dir()]:
            for name in () if folder.is_relative_to(top) else sandbox.CODEX_PLACEHOLDERS:
                if not (folder / name).exists():
                    rules[folder / name] = True
        entries = ",".join(
            f'{_toml(path)}="{"write" if writable else "read"}"' for path, writable in rules.items()
        )
        return f"{{filesystem={{{entries}}},network={{enabled=true}}}}"

    def own_files(self) -> sandbox.Rules:
        folder = places.folder("CODEX_HOME", "~/.codex")
        others = ("AGENTS.md", "hooks.json", "rules", "prompts")
        return state_rules(folder, {"config.toml": ""}, *others)

    def loads_agents_md(self) -> bool:
        return not (self.project.root / "AGENTS.override.md").exists()

    def read(self, event: Json) -> None:
        match event["type"]:
            case "thread.started":
                self.thread = event["thread_id"]
            case "item.started" | "item.completed" if event["item"]["type"] != "error":
                self.failure, self.network_waits = None, 0
                self._item(event["item"], event["type"] == "item.completed")
            case "error" if event["message"].startswith("Reconnecting"):
                self.retrying(diagnose(event["message"], otherwise=Outcome.TRANSIENT))
                self.network_waits += "waiting for network" in event["message"]
                self.hopeless = self.network_waits >= 2
            case "error":
                self.failure = diagnose(event["message"])
            case "turn.failed":
                self.failure = diagnose(event["error"]["message"])
            case "turn.completed":
                self.failure, self.finished = None, True
                usage = event["usage"]
                self.add_tokens(total(usage, "input_tokens"), total(usage, "output_tokens"))

    def _item(self, item: Json, completed: bool) -> None:
        match item["type"], completed:
            case "agent_message", True:
                self.say(item["text"])
            case "command_execution", False:
                command = re.sub(r"""(?s)^\S+sh -l?c (['"]?)(.*)\1$""", r"\2", item["command"])
                self.use("shell", {"command": command})
            case "command_execution", True if item["status"] == "declined":
                self.deny("shell")
            case "command_execution", True if item["exit_code"]:
                self.tool_failed("shell", item["aggregated_output"])
            case "file_change", True:
                self.use("edit", {"path": ", ".join(change["path"] for change in item["changes"])})
            case "mcp_tool_call", False:
                self.use(item["tool"], item.get("arguments"))

    def verdict(self, done: Finished) -> Failure | None:
        if "error=patch rejected" in done.stderr:
            self.deny("apply_patch")
        if self.started and done.code == 1 and done.ended_by == "itself":
            done = done._replace(code=143)  # How it ends on a signal: 1, with no last event.
        return super().verdict(done)


def _toml(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)
