"""What a controller's activities share.

An activity is a generator that yields a command and resumes with the next joint state, so that a sequence of
motions reads from top to bottom.
"""

from collections.abc import Callable, Generator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TypeVar

from armscout_core.arrays import Array
from armscout_core.control.stalls import Stall
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.scheduler import Scheduler
from armscout_core.tasks.arm_task import ArmTask

T = TypeVar("T")
Activity = Generator[JointCommand | None, None, T]


@dataclass
class ControlSpan:
    """A stretch of time in which every request of one activity reached the arm."""

    is_interrupted: bool = False


class ControlContext:
    """The latest joint state, and the ways to hold the arm and to do slow work meanwhile."""

    state: ArmState  # the latest
    hold_configuration: Array  # (n,) rad, where `hold` keeps the arm

    def __init__(self, task: ArmTask, worker: Executor | None) -> None:
        self.task, self._worker = task, worker
        self.span, self.scheduler = ControlSpan(), Scheduler()
        self.suspect: Stall | None = None  # a joint that an activity asks to have tested

    @property
    def is_lockstep(self) -> bool:
        """Whether time waits for the controller, which then needs no worker."""
        return self._worker is None

    def interrupt(self) -> None:
        """Tells whichever activity took the present span that it has lost the arm."""
        self.span.is_interrupted = True
        self.span = ControlSpan()

    def hold(self) -> JointCommand:
        return self.task.actions.hold(self.hold_configuration, self.state)

    def hold_here(self) -> None:
        self.hold_configuration = self.state.position

    def slowly(self, work: Callable[[], T]) -> Activity[T]:
        """Holds the arm while the worker does `work`."""
        if self._worker is None:
            return work()
        future = self._worker.submit(work)
        while not future.done():
            yield self.hold()
        return future.result()
