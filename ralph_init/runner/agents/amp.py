"""Amp, as its documentation describes it."""

from pathlib import Path

from .. import places, sandbox
from .claude import ClaudeStream


class Amp(ClaudeStream):
    name = "amp"
    install = "npm install -g @ampcode/cli"
    sign_in = "Run `amp login`, or set a valid AMP_API_KEY."
    model_flag = "--mode"  # Amp picks the model, by mode.

    def arguments(self) -> list[str]:
        return ["--execute", "--stream-json"]

    def environment(self) -> dict[str, str]:
        reviewer = Path(__file__).with_name("amp_review.json")
        return {"AMP_SETTINGS_FILE": str(reviewer)} if self.read_only else {}

    def own_files(self) -> sandbox.Rules:
        data = places.folder("XDG_DATA_HOME", "~/.local/share") / "amp"
        data.mkdir(parents=True, exist_ok=True)
        return {data: True}
