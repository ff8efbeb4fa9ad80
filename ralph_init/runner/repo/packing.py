"""Has git pack the repository when its own rules say so, as it does after a person's commit."""

from .repository import Repository

# For a command that would otherwise start the packing itself, without the care taken below.
NOT_NOW = ("maintenance.auto=false", "gc.auto=0")
_SWITCHES = ("maintenance.auto", "maintenance.gc.enabled")  # `git gc` does not read these.


def pack_if_due(repository: Repository) -> None:
    """Git does it in the background, unless `gc.autoDetach` is off. A failure costs only space."""
    if not all(repository.is_on(key) for key in _SWITCHES if key in repository.settings):
        return
    settings = []
    # No ref holds work that is being judged. Git's default spares it for two weeks.
    if repository.setting("gc.pruneexpire"):
        settings.append("gc.pruneExpire=never")
    # Each attempt leaves a few such objects. Left loose, thousands of them make git stop packing.
    if not repository.setting("gc.cruftpacks"):
        settings.append("gc.cruftPacks=true")
    repository.git.using(*settings).ask("gc", "--auto", "--quiet")
