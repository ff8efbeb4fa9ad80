"""The branch that prd.json names."""

from ..errors import Refusal
from .repository import Repository

_SHARED_BRANCHES = ("main", "master", "trunk", "develop")


def enter(repository: Repository, branch: str, current: str) -> None:
    git, name = repository.git, repository.ownership.task_file
    switch = ("switch", "-q", "--no-overwrite-ignore")
    found = git("for-each-ref", "--format=%(refname)", f"refs/heads/{branch}")
    found = found or git("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")
    if not found:
        git(*switch, "-c", branch)
        return
    ref = found.split("\n")[0]
    if repository.is_ancestor(ref, "HEAD") and branch not in _SHARED_BRANCHES:
        git("branch", "--force", branch, "HEAD")  # A fast-forward: it holds nothing that we lack.
        git(*switch, branch)
        return
    tips = (ref, "HEAD", git.ask("merge-base", ref, "HEAD") or ref)
    theirs, ours, shared = (repository.read(tip, name) for tip in tips)
    has_loop = repository.read(ref, "ralph.toml") is not None
    if not (has_loop and ours in (theirs, shared) and git.ask(*switch, branch) is not None):
        raise Refusal(
            f"{name} names the branch {branch}, which exists and cannot take your files as they "
            f"are. Commit them, then run `git switch {branch}` and `git merge {current}`; or "
            "choose a new `branchName`."
        )
