"""Amp, as its documentation describes it."""

from ..system import places, sandbox
from .base import Json
from .claude import ClaudeStream
from .cli_files import writable_except


class Amp(ClaudeStream):
    name = "amp"
    install = "npm install -g @ampcode/cli --allow-scripts=@ampcode/cli"
    sign_in = "Run `amp login`, or set a valid AMP_API_KEY."
    model_flag = "--mode"  # Amp picks the model, by mode.

    def arguments(self) -> list[str]:
        return ["--execute", "--stream-json"]

    def environment(self) -> dict[str, str]:
        reviewer = self.shipped("amp_review.json")
        return {"AMP_SETTINGS_FILE": str(reviewer)} if self.read_only else {}

    def read(self, event: Json) -> None:
        self.thread = event.get("session_id") or self.thread
        super().read(event)

    def own_files(self) -> sandbox.Rules:
        data = writable_except(places.folder("XDG_DATA_HOME", "~/.local/share") / self.name, {})
        # Amp runs chmod on this folder as it starts, so only the files in it can be read-only.
        folder = places.folder("XDG_CONFIG_HOME", "~/.config") / self.name
        settings = "settings.jsonc" if (folder / "settings.jsonc").exists() else "settings.json"
        return data | writable_except(folder, {settings: "{}\n"}, "AGENTS.md", "plugins")
