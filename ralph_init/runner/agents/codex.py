"""Codex CLI. Its errors have no codes, only the CLI's own sentences."""

import json
import re
from itertools import pairwise
from pathlib import Path

from ..system import activation, credentials, places, sandbox
from ..system.process import Finished
from .base import Agent, Json, Request
from .cli_files import nested, read_settings, writable_except
from .codex_sessions import Sessions, tokens_in
from .outcomes import Failure, Outcome, diagnose

_APPROVAL = "default_tools_approval_mode"
_SANDBOX_FLAGS = ("--sandbox", "-s", "--dangerously-bypass-approvals", "--yolo", "--approve-for-me")


class Codex(Agent):
    name = "codex"
    install = "npm install -g @openai/codex"
    sign_in = "Run `codex login`, or set a valid CODEX_API_KEY (OPENAI_API_KEY is ignored)."
    billed_keys = ("CODEX_API_KEY",)

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.network_waits = 0
        self.session_id = ""
        self.home = places.folder("CODEX_HOME", "~/.codex")
        self.sessions = Sessions(self.home, self.note_hidden_credentials)

    def command(self) -> list[str]:
        if sandbox.is_on(self.project) and not self._args_choose_sandbox():
            return self.command_line()  # Some systems let no sandbox start inside another.
        return super().command()

    def arguments(self) -> list[str]:
        settings = [
            'approval_policy="never"',
            "allow_login_shell=false",  # A login shell would replace PATH.
            "project_doc_max_bytes=1000000",  # AGENTS.md is otherwise cut off at 32 KiB.
        ]
        arguments = ["exec", "--json", "--skip-git-repo-check"]
        if not self.read_only:
            settings += self._tools()
        if self._args_choose_sandbox():
            pass  # Codex refuses a second sandbox option.
        elif sandbox.is_on(self.project):
            hidden = credentials.hidden(self.project)
            # These are set only for Codex's commands, since the CLI itself runs unconfined.
            variables = activation.variables(self.project) | dict.fromkeys(hidden.variables, "")
            for name, value in variables.items():
                settings.append(f"shell_environment_policy.set.{name}={_toml(value)}")
            arguments += ["--ignore-rules", *self._confinement(hidden)]
        elif self.read_only:  # A command that a rule allows would run outside the sandbox.
            arguments += ["--sandbox", "read-only", "--ignore-rules"]
        else:
            # Codex's own sandbox fails in containers.
            arguments += ["--sandbox", "danger-full-access"]
        return arguments + [word for setting in settings for word in ("-c", setting)]

    def extra_arguments(self) -> list[str]:
        """The reviewer does not take the person's choice of sandbox."""
        words = list(self.role.args)
        if not self.read_only:
            return words
        return [
            word
            for before, word in pairwise(["", *words])
            if not word.startswith(_SANDBOX_FLAGS) and before not in ("--sandbox", "-s")
        ]

    def _args_choose_sandbox(self) -> bool:
        return any(word.startswith(_SANDBOX_FLAGS) for word in self.extra_arguments())

    def _tools(self) -> list[str]:
        """Settings that approve the person's MCP servers, and extend trust to the workspace."""
        checkout, own = self.project.checkout, read_settings(self.home / "config.toml")
        files, settings = [own], []
        levels = (nested(own, "projects", str(up)).get("trust_level") for up in checkout.upwards)
        if next(filter(None, levels), "") == "trusted":
            files += [read_settings(up / ".codex/config.toml") for up in self.project.upwards]
            folder = _toml(self.project.top or self.project.root)
            settings.append("projects={" + folder + '={trust_level="trusted"}}')
        names = {name for file in files for name in nested(file, "mcp_servers")}
        for name in sorted(filter(re.compile(r"[\w-]+").fullmatch, names)):
            if not any(_APPROVAL in nested(file, "mcp_servers", name) for file in files):
                settings.append(f'mcp_servers.{name}.{_APPROVAL}="approve"')
        return settings

    def _confinement(self, hidden: credentials.Hidden) -> list[str]:
        """The options for Codex's own sandbox. A reviewer writes nowhere, and has no network."""
        if self.read_only and not hidden.paths:
            return ["--sandbox", "read-only"]
        rules = {Path("/"): False} if self.read_only else self._rules()
        access = {path: "write" if writable else "read" for path, writable in rules.items()}
        access |= dict.fromkeys(hidden.paths, "deny")
        entries = ",".join(f'{_toml(path)}="{how}"' for path, how in access.items())
        network = json.dumps(not self.read_only)
        profile = "{filesystem={" + entries + "},network={enabled=" + network + "}}"
        return ["-c", 'default_permissions="ralph"', "-c", f"permissions.ralph={profile}"]

    def _rules(self) -> sandbox.Rules:
        top = self.project.top or self.project.root
        rules = {Path("/"): False, **sandbox.rules(self.project)}
        # Codex makes the workspace's .git read-only by default.
        rules.setdefault(top / ".git", True)
        # Codex creates these in each writable folder unless a rule names them. An empty /tmp/.git
        # would make every temporary folder look like part of a repository.
        for folder in [path for path, writable in rules.items() if writable and path.is_dir()]:
            for name in () if folder.is_relative_to(top) else sandbox.CODEX_PLACEHOLDERS:
                if not (folder / name).exists():
                    rules[folder / name] = True
        return rules

    def own_files(self) -> sandbox.Rules:
        others = ("AGENTS.md", "hooks.json", "rules", "prompts")
        return writable_except(self.home, {"config.toml": ""}, *others)

    def provider_settings(self) -> str:
        return str(read_settings(self.home / "config.toml").get("model_provider"))

    def collect_usage(self) -> None:
        for used, model in self.sessions.new_usage(self.session_id) if self.session_id else ():
            self.meter.model = model or self.meter.model
            self.meter.add(used)

    def loads_agents_md(self) -> bool:
        return not (self.project.root / "AGENTS.override.md").exists()

    def read(self, event: Json) -> None:
        match event["type"]:
            case "thread.started":
                self.session_id = str(event["thread_id"] or "")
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
                self.collect_usage()
                if not self.meter.tokens:  # Behind a wrapper, the session files are out of reach.
                    self.meter.add(tokens_in(event["usage"]))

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
            case "mcp_tool_call", True if "approval" in item["error"]["message"]:
                self.deny(f"{item['server']}.{item['tool']}")

    def final_failure(self, done: Finished) -> Failure | None:
        if "error=patch rejected" in done.stderr:
            self.deny("apply_patch")
        if self.started and done.code == 1 and done.ended_by == "itself":
            done = done._replace(code=143)  # On a signal, Codex exits 1 with no last event.
        return super().final_failure(done)


def _toml(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)
