"""Whether each agent CLI has a credential. Only the provider knows whether it is still valid."""

import os
import re
from collections.abc import Callable

from ralph_init.runner.agents import gemini
from ralph_init.runner.project import Project
from ralph_init.runner.system import places, process, sandbox
from ralph_init.runner.system.process import Finished

_PATIENCE = 60


def ask(project: Project, *argv: str) -> Finished:
    """Runs an agent CLI where the loop would find it."""
    wrapped = sandbox.kind(project) == "wrapper"
    command = sandbox.confine(project, argv) if wrapped else argv
    return process.run(command, cwd=project.root, timeout=_PATIENCE, merge_stderr=True)


def _any_set(*variables: str) -> bool:
    return any(map(os.environ.get, variables))


def _claude(project: Project) -> bool | None:
    return ask(project, "claude", "auth", "status").code == 0


def _codex(project: Project) -> bool | None:
    # `codex login status` knows nothing of CODEX_API_KEY, or of other providers.
    if _any_set("CODEX_API_KEY") or ask(project, "codex", "login", "status").code == 0:
        return True
    settings = places.folder("CODEX_HOME", "~/.codex") / "config.toml"
    chosen = settings.read_text(errors="replace") if settings.is_file() else ""
    chosen += " ".join(project.config.agent_args)
    return None if re.search(r"model_provider\b|--oss", chosen) else False


def _gemini(project: Project) -> bool | None:
    if _any_set("GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"):
        return True
    if (gemini.home() / "oauth_creds.json").exists():
        return True
    elsewhere = [gemini.home() / name for name in (".env", "google_accounts.json")]
    elsewhere += [project.root / ".env", project.root / ".gemini/.env"]
    settings = gemini.home() / "settings.json"
    chose_a_method = settings.is_file() and b"selectedType" in settings.read_bytes()
    return None if chose_a_method or any(path.exists() for path in elsewhere) else False


def _opencode(project: Project) -> bool | None:
    listed = ask(project, "opencode", "auth", "list").stdout
    # Some providers, such as local ones, need no credential.
    return bool(re.search(r"\b[1-9]\d* (credential|environment variable)", listed)) or None


def _copilot(_: Project) -> bool | None:
    tokens = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL")
    return _any_set(*tokens) or None  # A login is in the system's keychain.


def _amp(_: Project) -> bool | None:
    saved = places.folder("XDG_DATA_HOME", "~/.local/share") / "amp" / "secrets.json"
    return _any_set("AMP_API_KEY") or saved.exists() or None


# Each returns None if only a call to the model could tell.
SIGNED_IN: dict[str, Callable[[Project], bool | None]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "copilot": _copilot,
    "amp": _amp,
}
