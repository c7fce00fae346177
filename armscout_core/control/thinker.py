"""Planning between torques. A second thread would take Python's interpreter lock from the first."""

from collections import deque
from concurrent.futures import Future
from typing import Any, TypeVar

from armscout_core.errors import InputError
from armscout_core.learning.work import Thought

T = TypeVar("T")


class Thinker:
    def __init__(self) -> None:
        self._queue: deque[tuple[Thought[Any], Future[Any]]] = deque()

    def __len__(self) -> int:
        return len(self._queue)

    def submit(self, thought: Thought[T], *, first: bool = False) -> "Future[T]":
        """Cancel the future to drop the thought. It may end in an `InputError`."""
        future: Future[T] = Future()
        self._queue.insert(0 if first else len(self._queue), (thought, future))
        return future

    def think(self) -> bool:
        """Does one piece. Returns whether there was any."""
        if not self._queue:
            return False
        thought, future = self._queue[0]
        if future.cancelled():
            self._queue.popleft()
            return True
        try:
            next(thought)
        except StopIteration as end:
            self._queue.popleft()
            future.set_result(end.value)
        except InputError as error:
            self._queue.popleft()
            future.set_exception(error)
        return True
