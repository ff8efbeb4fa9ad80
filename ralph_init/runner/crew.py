"""The run's workers. Each job has a thread of its own."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .errors import Refusal
from .formats.tasks import TaskList, report
from .records import console
from .stops import Stopped
from .system import signals, turns
from .worker import Worker

_PATIENCE = 2.0  # Seconds after which a free worker looks again, for a person's new tasks.


class Job(NamedTuple):
    task_list: TaskList
    place: int | None = None  # The place of the task that it builds, if it builds one.
    spec: str = ""  # The spec that it audits, if it audits one.
    is_alone: bool = False  # No other job may start beside it.


class Crew:
    def __init__(self, first: Worker, size: int) -> None:
        self.workers, self.size = [first], size
        self.jobs: dict[Worker, Job] = {}
        self._ended: queue.SimpleQueue[threading.Thread] = queue.SimpleQueue()
        self._threads: set[threading.Thread] = set()
        self._failures: list[BaseException] = []

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Whatever ends the run, the jobs in flight come to their own end first."""
        with turns.taking_part():
            try:
                yield
            except BaseException as failure:
                self._failures.append(failure)
            while self._threads:
                self.wait()
        if self._failures:
            with suppress(signals.Interrupted):
                signals.check()  # Clears the signal, now that every thread has seen it.
            raise max(self._failures, key=_gravity)

    def free_worker(self) -> Worker:
        """Waits for one. Raises what a job has failed with."""
        while len(self.jobs) >= self.size or not self._ended.empty():
            self.wait()
        if self._failures:
            raise self._failures[0]
        if len(self.jobs) == len(self.workers):
            self.workers.append(self.workers[0].colleague(len(self.workers) + 1))
        return next(worker for worker in self.workers if worker not in self.jobs)

    def start(self, worker: Worker, job: Job, work: Callable[[], None]) -> None:
        def run() -> None:
            console.speak_as(f"{worker.workspace.number}│" if self.size > 1 else "")
            with turns.taking_part():
                try:
                    work()
                except BaseException as failure:
                    self._failures.append(failure)
                del self.jobs[worker]
                self._ended.put(thread)

        if self._failures:
            raise self._failures[0]
        self.jobs[worker] = job
        self._threads.add(thread := threading.Thread(target=run))
        thread.start()

    def building(self, task_list: TaskList) -> list[int]:
        """The places that the tasks in flight have in this version of the task file."""
        for worker, job in self.jobs.items():
            if job.place is not None:
                place = report.places(job.task_list, task_list)[job.place]
                self.jobs[worker] = job._replace(task_list=task_list, place=place)
        return [job.place for job in self.jobs.values() if job.place is not None]

    @property
    def auditing(self) -> set[str]:
        return {job.spec for job in self.jobs.values() if job.spec}

    def wait(self) -> None:
        """Returns when a job has ended, or after `_PATIENCE`."""
        with suppress(queue.Empty):
            with turns.waiting():
                (thread := self._ended.get(timeout=_PATIENCE)).join()
            self._threads.remove(thread)


def _gravity(failure: BaseException) -> int:
    """A limit never hides a failure, and nothing hides a bug."""
    match failure:
        case Stopped():
            return failure.stop.exit_code
        case Refusal() | OSError():
            return 4
        case signals.Interrupted():
            return 128
    return 256
