"""Checks out an archived run's branch without losing the archives, the loop or a person's edits."""

from ralph_init.runner import config
from ralph_init.runner.errors import Refusal
from ralph_init.runner.files import write_atomic
from ralph_init.runner.formats import progress
from ralph_init.runner.project import Project
from ralph_init.runner.repo.archive import last_branch_file
from ralph_init.runner.repo.git import PATHS_ON_STDIN, Git, GitError, open_operation, path_list
from ralph_init.runner.repo.ownership import Ownership
from ralph_init.runner.text import some

from .catalog import archives


def current_branch(project: Project) -> str | None:
    return (project.top and Git(project.root).ask("branch", "--show-current")) or None


class BranchSwitch:
    """The constructor refuses an unsafe switch. Nothing changes before `carry_out`."""

    def __init__(self, project: Project, branch: str) -> None:
        self.project, self.branch, self.git = project, branch, Git(project.root)
        self.ownership = Ownership.of(project)
        self.git.require_identity()
        if not self.git.ask("rev-parse", "--verify", "-q", "HEAD"):
            raise Refusal("this repository has no commit yet. Make one, then try again.")
        if open_operation(project.git_dir):
            raise Refusal("a merge or rebase is open. Finish or abort it, then try again.")
        if not current_branch(project):
            raise Refusal("HEAD is detached. Run `git switch BRANCH`, then try again.")
        if f"branch refs/heads/{branch}" in self.git("worktree", "list", "--porcelain").split("\n"):
            raise Refusal(f"{branch} is checked out in another worktree. Restore the run there.")
        changed = self._changed()
        if theirs := [path for path in changed if not self._is_input(path)]:
            raise Refusal(
                f"restoring checks out {branch}, but there are uncommitted changes to "
                f"{some(theirs)}. Commit or stash them, then try again."
            )

    def carry_out(self) -> None:
        """The current run must be archived by now."""
        project = self.project
        self.commit(f"Save the current run before switching to {self.branch}")
        previous = self.git("rev-parse", "HEAD")
        tracked = set(self.git.paths("ls-files"))
        run_files = (project.task_file, project.progress_file, last_branch_file(project))
        # git will not put the branch's own version in the place of an ignored file.
        ignored = {
            path: path.read_bytes()
            for path in (*run_files, *progress.side_logs(project))
            if path.is_file() and not path.is_symlink() and project.relative(path) not in tracked
        }
        carried = {run.path for run in archives(project)}
        refs = (f"refs/heads/{self.branch}", f"refs/remotes/*/{self.branch}")
        create = [] if self.git("for-each-ref", *refs) else ["-c"]
        try:
            for path in ignored:
                path.unlink()
            self.git("switch", "-q", "--no-overwrite-ignore", *create, self.branch)
        except GitError as error:
            raise Refusal(f"{error} Nothing was restored. Clear that up, then try again.") from None
        finally:
            project.root.mkdir(parents=True, exist_ok=True)
            for path, content in ignored.items():
                if not path.exists():
                    write_atomic(path, content)
        self._bring_along(previous, tracked, carried)

    def commit(self, subject: str) -> None:
        """Commits only what the loop would commit at its start. Other staged work stays staged."""
        changed = self._changed()
        untracked = self.git.paths("ls-files", "--others", "--exclude-standard")
        new = [path for path in untracked if self.ownership.is_input(path, tracked=False)]
        if new:
            self.git("add", *PATHS_ON_STDIN, stdin=path_list(new))
        if paths := [*filter(self._is_input, changed), *new]:
            message = ("-m", subject, "-m", "Ralph-Mode: record")
            self.git("commit", "-q", "--only", *message, *PATHS_ON_STDIN, stdin=path_list(paths))

    def _bring_along(self, previous: str, tracked: set[str], archived: set[str]) -> None:
        """Copies in the archives that the branch lacks, and the loop's files if it lacks those."""
        root = self.project.root
        lacks_loop = config.FILE in tracked and not (root / config.FILE).exists()
        folders = tuple(f"{folder}/" for folder in archived)
        wanted = [
            path
            for path in tracked
            if (path.startswith(folders) or (lacks_loop and self.ownership.steers(path)))
            and (not (root / path).exists() or path == "loop.sh")
        ]
        if wanted:
            self.git("checkout", "-q", previous, *PATHS_ON_STDIN, stdin=path_list(wanted))

    def _is_input(self, path: str) -> bool:
        return self.ownership.is_input(path, tracked=True)

    def _changed(self) -> list[str]:
        return self.git.paths("diff", "--name-only", "--no-renames", "--relative", "HEAD", "--")
