"""Runs the repository's hooks in a workspace, confined."""

import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from ..repo.git import program
from ..repo.workspace import Workspace
from ..system import commands
from ..system.commands import Result

_ON_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")


class Committed(NamedTuple):
    result: Result
    message: str


def commit(workspace: Workspace, parent: str, message: str) -> Committed | None:
    """A real `git commit` of the workspace's tree, which is thrown away. None without hooks."""
    if not (events := [event for event in _ON_COMMIT if _has(workspace, event)]):
        return None
    tree, scratch = workspace.tree, workspace.scratch
    workspace.expose(parent)
    folder, hooks = _folder(workspace), workspace.repository.configured_hooks
    settings = [f"hook.{name}.enabled=false" for name in hooks if hooks[name] == ["post-commit"]]
    if workspace.repository.hooks_path:  # Their folder may hold `post-commit` too.
        for hook in (folder / event for event in _ON_COMMIT if os.access(folder / event, os.X_OK)):
            script = os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(hook))} "$@"\n')
            scratch.write(f"hooks/{hook.name}", script).chmod(0o755)
        settings.append("core.hooksPath=.git/hooks")
    draft = scratch.write("RALPH_MESSAGE", message.encode(errors="replace"))
    argv = [_git(workspace), *(word for setting in settings for word in ("-c", setting))]
    argv += ["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file", str(draft)]
    name = f"{events[0]} hook" if len(events) == 1 else "commit hooks"
    result = commands.run(workspace.project, name, argv, workspace.env, cwd=scratch.folder.parent)
    inside = workspace.repository.from_top(".git/")
    edited = workspace.clone.read(f"{inside}COMMIT_EDITMSG", 100_000) if result.passed else None
    workspace.absorb("", _staged(workspace, tree))
    return Committed(commands.show(result), edited.decode(errors="replace") if edited else message)


def before_push(workspace: Workspace, head: str, remote: str, url: str, refs: str) -> bool:
    """Whether the `pre-push` hook lets it go ahead."""
    if not _has(workspace, "pre-push"):
        return True
    workspace.expose(head, remotes=True)
    if (large := workspace.repository.project.common_dir / "lfs" / "objects").is_dir():
        workspace.clone.vacate(workspace.repository.from_top(".git/lfs/objects")).symlink_to(large)
    argv = ["sh", "-c", '"$0" "$@"', str(_folder(workspace) / "pre-push"), remote, url]
    if any("pre-push" in events for events in workspace.repository.configured_hooks.values()):
        listing = workspace.scratch.write("RALPH_PUSH", refs.encode())
        argv = [
            _git(workspace),
            "hook",
            "run",
            f"--to-stdin={listing}",
            "pre-push",
            "--",
            remote,
            url,
        ]
    project, top = workspace.project, workspace.clone.folder
    result = commands.run(project, "pre-push hook", argv, workspace.env, cwd=top, stdin=refs)
    return commands.show(result).passed


def _has(workspace: Workspace, event: str) -> bool:
    repository = workspace.repository
    folder = repository.project.common_dir / "hooks"
    if repository.hooks_path:
        folder = workspace.clone.folder / repository.hooks_path
    is_configured = any(event in events for events in repository.configured_hooks.values())
    return is_configured or os.access(folder / event, os.X_OK)


def _folder(workspace: Workspace) -> Path:
    """Hooks in the git directory are copied, so that a link among them leads into the workspace."""
    repository = workspace.repository
    if repository.hooks_path:
        return workspace.clone.folder / repository.hooks_path
    theirs, ours = repository.project.common_dir / "hooks", workspace.scratch.folder / "hooks"
    if theirs.is_dir():
        left_out = shutil.ignore_patterns("*.sample", "post-commit")
        shutil.copytree(theirs, ours, symlinks=True, ignore=left_out)
        for link in (one for one in ours.iterdir() if not one.exists()):
            link.unlink()  # It leads to a file that only the checkout has.
            link.symlink_to((theirs / link.name).resolve())
    return ours


def _git(workspace: Workspace) -> str:
    return "git" if workspace.project.config.wrapper else program("git")


def _staged(workspace: Workspace, tree: str) -> list[str]:
    """The new files that a hook has added."""
    git = workspace.repository.with_index(workspace.scratch.folder / "index")
    added = git.ask("diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", tree) or ""
    return list(map(workspace.repository.from_top, added.split("\0")[:-1]))
