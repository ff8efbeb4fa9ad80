"""The branch that prd.json names, and what lets branches of one plan merge."""

from . import commits
from .errors import Refusal
from .files import write_atomic
from .formats import tasks
from .repo.git import Git
from .run import Run

_SHARED_BRANCHES = ("main", "master", "trunk", "develop")


def enter(run: Run, current: str) -> bool:
    """Check out prd.json's branch. Returns whether HEAD had to move."""
    branch, git = run.read_tasks().branch, run.workspace.their_git
    if run.options.spec or not branch or branch == current:  # Each spec may have its own branch.
        return False
    found = git("for-each-ref", "--format=%(refname)", f"refs/heads/{branch}")
    found = found or git("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")
    if not found:
        git("switch", "-q", "-c", branch)
        return True
    ref, name = found.split("\n")[0], run.ownership.task_file
    is_behind = git.ask("merge-base", "--is-ancestor", ref, "HEAD") is not None
    if is_behind and branch not in _SHARED_BRANCHES:
        git("branch", "--force", branch, "HEAD")  # A fast-forward: it holds nothing that we lack.
        git("switch", "-q", branch)
        return True
    tips = (ref, "HEAD", git.ask("merge-base", ref, "HEAD") or ref)
    theirs, ours, shared = (git.ask("rev-parse", f"{tip}:./{name}") for tip in tips)
    has_loop = git.ask("cat-file", "-e", f"{ref}:./ralph.toml") is not None
    if not (has_loop and ours in (theirs, shared) and git.ask("switch", "-q", branch) is not None):
        raise Refusal(
            f"{name} names the branch {branch}, which exists and cannot take your files as they "
            f"are. Commit them, then run `git switch {branch}` and `git merge {current}`; or "
            "choose a new `branchName`."
        )
    return True


def separate_tasks(run: Run) -> None:
    """Git cannot merge ticks on neighbouring lines, so put a blank line between such tasks.

    The commit depends on its parent alone: every branch makes the same one, and merges from it.
    """
    task_list, workspace, name = run.read_tasks(), run.workspace, run.ownership.task_file
    if (text := tasks.spaced(task_list)) == task_list.text or workspace.is_ignored(name):
        return
    write_atomic(run.project.task_file, text)
    who = workspace.git("log", "-1", "--date=raw", "--format=%cn%n%ce%n%cd")
    env = {
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in zip(("NAME", "EMAIL", "DATE"), who.split("\n"), strict=True)
    }
    workspace.reset(run.head)
    message = commits.message("Separate the tasks of different specs", "record").encode()
    tree = workspace.stage([name])
    commit = Git(run.project.root, env)("commit-tree", "-p", run.head, tree, stdin=message)
    workspace.move_branch(run.branch, run.head, commit, "separate tasks")
    run.head = commit
    workspace.sync_their_index()
