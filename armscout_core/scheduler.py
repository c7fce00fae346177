"""Planning between commands. A second thread would take Python's interpreter lock from the first."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any, TypeVar

from armscout_core.errors import InputError

T = TypeVar("T")
Job = Generator[None, None, T]  # slow work in pieces of a few ms, which are done between commands


def finish(job: Job[T]) -> T:
    """Does all its pieces at once."""
    while True:
        try:
            next(job)
        except StopIteration as end:
            result: T = end.value
            return result


class Scheduler:
    """A queue of jobs, of which the first is resumed whenever no joint state waits."""

    def __init__(self) -> None:
        self._queue: deque[tuple[Job[Any], Future[Any]]] = deque()

    def __len__(self) -> int:
        return len(self._queue)

    def submit(self, job: Job[T], *, first: bool = False) -> "Future[T]":
        """Cancel the future to drop the job. It may end in an `InputError`."""
        future: Future[T] = Future()
        self._queue.insert(0 if first else len(self._queue), (job, future))
        return future

    def run_piece(self) -> bool:
        """Does one piece. Returns whether there was any."""
        if not self._queue:
            return False
        job, future = self._queue[0]
        if future.cancelled():
            self._queue.popleft()
            return True
        try:
            next(job)
        except StopIteration as end:
            self._queue.popleft()
            future.set_result(end.value)
        except InputError as error:
            self._queue.popleft()
            future.set_exception(error)
        return True
