"""`push = true`: sends delivered commits to the remote, never by force."""

from .judge import hooks
from .records import console
from .records.journal import Journal
from .repo import provisioning
from .repo.git import program
from .repo.versions import Version
from .repo.workspace import Workspace
from .system import process
from .text import one_line

TIMEOUT = 120


def push(workspace: Workspace, branch: str, version: Version, journal: Journal) -> None:
    repository, ref, head = workspace.repository, f"refs/heads/{branch}", version.commit
    remote = repository.git("for-each-ref", "--format=%(push:remotename)", ref) or "origin"
    theirs = repository.resolve(f"refs/remotes/{remote}/{branch}") or "0" * len(head)
    url = repository.git.ask("remote", "get-url", "--push", remote) or remote
    # The hook may run the agent's code, so it runs confined and not under `git push`.
    provisioning.provide(workspace, version)
    workspace.scratch.read_refs()
    if not hooks.before_push(workspace, head, remote, url, f"{ref} {head} {ref} {theirs}\n"):
        journal.notice("The pre-push hook failed, so nothing was pushed.")
        return
    done = process.run(
        [program("git"), "push", "--no-verify", "--quiet", "--", remote, f"{head}:{ref}"],
        cwd=repository.top,
        env={"GIT_TERMINAL_PROMPT": "0"},
        timeout=TIMEOUT,
    )
    if done.code:
        journal.notice(
            f"Could not push to {remote}; the commits are safe here. {one_line(done.stderr)}"
        )
    else:
        console.good(f"pushed to {remote}")
