"""Amp, as its documentation describes it."""

from ..system import places, sandbox
from .base import state_rules
from .claude import ClaudeStream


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

    def own_files(self) -> sandbox.Rules:
        data = state_rules(places.folder("XDG_DATA_HOME", "~/.local/share") / self.name, {})
        # It sets this folder's mode when it starts, so only what is in there can be closed.
        folder = places.folder("XDG_CONFIG_HOME", "~/.config") / self.name
        settings = "settings.jsonc" if (folder / "settings.jsonc").exists() else "settings.json"
        return data | state_rules(folder, {settings: "{}\n"}, "AGENTS.md", "plugins")
