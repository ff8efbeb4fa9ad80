"""The person's credentials, which the sandbox hides from whatever does not need them."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..config import FILE
from ..errors import Refusal
from ..project import Project
from ..secrecy import shapes


class Credential(NamedTuple):
    title: str
    paths: str  # Split at spaces. One with a variable that is not set is passed over.
    variables: str = ""
    symptom: str = ""  # What programs print when they lack it, besides those names.


CREDENTIALS = {
    "ssh": Credential(
        "SSH keys",
        "~/.ssh $SSH_AUTH_SOCK",
        "SSH_AUTH_SOCK",
        r"\(publickey|host key verification|authentication agent|read from remote repository",
    ),
    "git": Credential(
        "git's stored passwords",
        "~/.git-credentials ~/.config/git/credentials $XDG_CONFIG_HOME/git/credentials ~/.netrc "
        "~/.git-credential-cache ~/.cache/git/credential $XDG_CACHE_HOME/git/credential",
        symptom=r"could not read (username|password)|authentication failed for|401 (client|unauth)",
    ),
    "gh": Credential(
        "the GitHub login",
        "~/.config/gh $XDG_CONFIG_HOME/gh $GH_CONFIG_DIR",
        "GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN",
        r"gh auth login|npm\.pkg\.github\.com",
    ),
    "aws": Credential(
        "the AWS login",
        "~/.aws $AWS_SHARED_CREDENTIALS_FILE",
        "AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK",
        r"(locate|load|partial) credentials|NoCredential|config profile .* not be found",
    ),
    "gcloud": Credential(
        "the Google Cloud login",
        "~/.config/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS",
        symptom=r"default ?credentials|gcloud auth",
    ),
    "azure": Credential(
        "the Azure login", "~/.azure $AZURE_CONFIG_DIR", "AZURE_CLIENT_SECRET", "az login"
    ),
    "kube": Credential("the Kubernetes login", "~/.kube $KUBECONFIG", symptom="kubectl"),
    "gpg": Credential("GnuPG keys", "~/.gnupg $GNUPGHOME", symptom="no secret key"),
    "keyring": Credential(
        "the desktop keyring",
        "$XDG_RUNTIME_DIR/bus $XDG_RUNTIME_DIR/keyring ~/.local/share/keyrings ~/Library/Keychains",
        symptom=r"org\.freedesktop\.secrets|secret ?service|keychain",
    ),
    "docker": Credential(
        "the Docker socket",
        "$DOCKER_HOST /var/run/docker.sock $XDG_RUNTIME_DIR/docker.sock ~/.docker/run/docker.sock "
        "~/.docker/desktop/docker.sock ~/.colima/default/docker.sock ~/.orbstack/run/docker.sock "
        "$XDG_RUNTIME_DIR/podman/podman.sock ~/.docker/config.json",
        symptom=r"docker (daemon|api|environment)|DockerException|container runtime",
    ),
    "claude": Credential(
        "Claude Code's login",
        "~/.claude/.credentials.json ~/.claude.json $CLAUDE_CONFIG_DIR/.credentials.json "
        "$CLAUDE_CONFIG_DIR/.claude.json",
        "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN",
    ),
    "codex": Credential(
        "Codex's login", "~/.codex/auth.json $CODEX_HOME/auth.json", "CODEX_API_KEY"
    ),
    "gemini": Credential(
        "Gemini CLI's login",
        "~/.gemini/oauth_creds.json ~/.gemini/.env $GEMINI_CLI_HOME/.gemini/oauth_creds.json",
        "GEMINI_API_KEY",
    ),
    "opencode": Credential(
        "OpenCode's logins", "~/.local/share/opencode/auth.json $XDG_DATA_HOME/opencode/auth.json"
    ),
    "copilot": Credential(
        "Copilot's login",
        "~/.copilot/config.json $COPILOT_HOME/config.json ~/.config/github-copilot",
        "COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY",
    ),
    "amp": Credential(
        "Amp's login",
        "~/.local/share/amp/secrets.json $XDG_DATA_HOME/amp/secrets.json",
        "AMP_API_KEY",
    ),
}
_VARIABLES = [name for credential in CREDENTIALS.values() for name in credential.variables.split()]


class Hidden(NamedTuple):
    """Real paths that exist, and variables that are set."""

    paths: list[Path]
    variables: list[str]


def require(project: Project) -> None:
    for name in project.config.readable:
        if not (name.startswith(("~", "/", "$")) or name in _VARIABLES):
            raise Refusal(
                f'{FILE}: `readable` lists "{name}", which the sandbox does not hide. Give a path, '
                f'such as "~/.ssh", or one of these variables: {", ".join(_VARIABLES)}.'
            )


def hidden(project: Project, needed: Collection[str] = ()) -> Hidden:
    """`needed` holds keys of CREDENTIALS, or single variables."""
    found = [_hidden(project, one) for key, one in CREDENTIALS.items() if key not in needed]
    paths = {path for one in found for path in one.paths}
    outermost = sorted(path for path in paths if paths.isdisjoint(path.parents))
    variables = [name for one in found for name in one.variables if name not in needed]
    return Hidden(outermost, variables)


def readable(project: Project) -> list[Path]:
    return _existing(project.config.readable)


def suspects(project: Project, output: str, needed: Collection[str] = ()) -> list[str]:
    """A sentence for each hidden credential that a failure's output may be about."""
    sentences = []
    for credential in (one for key, one in CREDENTIALS.items() if key not in needed):
        paths, variables = _hidden(project, credential)
        variables = [name for name in variables if name not in needed]
        home = f"{Path.home().resolve()}/"
        names = [*(str(path).replace(home, "~/", 1) for path in paths), *variables]
        named = [name for name in names if name.removeprefix("~") in output]
        has_symptom = credential.symptom and re.search(credential.symptom, output, re.IGNORECASE)
        if named or (names and has_symptom):
            fix = f'`readable = ["{(named or names)[0]}"]`'
            sentences.append(
                f"The sandbox hides {credential.title}: if needed, set {fix} in {FILE}."
            )
    return sentences


def _hidden(project: Project, credential: Credential) -> Hidden:
    """If `readable` names one of its paths or variables, all of them are shown."""
    paths = _existing(credential.paths.split())
    variables = [name for name in credential.variables.split() if _is_real(name)]
    config = project.config
    if not (paths or variables) or {*credential.variables.split()} & {*config.readable}:
        return Hidden([], [])
    shown = [*readable(project), *_existing(config.writable)]
    if any(path in shown or {*path.parents} & {*readable(project)} for path in paths):
        return Hidden([], [])
    # A variable may name a folder that holds much more, such as the home folder.
    vital = (project.root, project.checkout.root, Path.home().resolve())
    paths = [path for path in paths if not any(one.is_relative_to(path) for one in vital)]
    paths = [path for path in paths if not path.is_relative_to(project.checkout.root)]
    return Hidden([part for path in paths for part in _around(path, shown)], variables)


def _around(path: Path, shown: list[Path]) -> list[Path]:
    """Not every sandbox can show a file in a hidden folder, so its neighbours are hidden."""
    if not any(one.is_relative_to(path) for one in shown):
        return [path]
    inside = [] if path in shown else (one for one in path.iterdir() if not one.is_symlink())
    return [part for one in inside for part in _around(one, shown)]


def _is_real(variable: str) -> bool:
    """A key such as `test`, for a local stand-in of the service, is no credential."""
    value = os.environ.get(variable, "")
    return value.startswith("/") or not shapes.is_placeholder(value)


def _existing(names: Collection[str]) -> list[Path]:
    expanded = (os.path.expanduser(os.path.expandvars(name)) for name in names)
    paths = (path for name in expanded for path in name.removeprefix("unix://").split(os.pathsep))
    found = (Path(path).resolve() for path in paths if path[:1] == "/" and os.path.exists(path))
    return [path for path in dict.fromkeys(found) if not path.is_char_device()]
