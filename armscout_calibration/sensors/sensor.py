"""What shows a practice where the hand is: a signal from the cell, or the hand's own touch."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.touching.record import TouchRecord
from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

CANDIDATES = 40  # configurations in one proposal


class Sensor(ABC):
    """What a controller and a monitor need to know of any."""

    def __init__(self, executor: Executor, calibrator: Calibrator) -> None:
        self._executor, self.calibrator = executor, calibrator
        self.goal = executor.task.start  # (3,) m, the practice goal
        self.problem: str | None = None  # while the arm holds for it
        self.seconds_waited = 0.0
        self.has_heard = False
        self.closure: float | None = None  # of the gripper, as the cell tells it
        self.is_pressing = False  # the torques and the servos' lag then say nothing of the arm
        self.touches: list[TouchRecord] = []  # that have yet to be reported

    @abstractmethod
    def outage(self) -> str | None:
        """Why there are no readings of use, if there are none."""

    def listen(self) -> None:
        """Once for each joint state."""


class SignalSensor(Sensor):
    """Proposes configurations, and takes a measurement at one. Its jobs hold the arm while it is silent."""

    topic: ClassVar[str]
    patience: ClassVar[float]  # s without a reading, after which it counts as silent
    visit_seconds: ClassVar[float]  # that one configuration costs, besides the way there
    measures_in_motion: ClassVar[bool]

    def __init__(self, executor: Executor, calibrator: Calibrator, *, is_learning: bool) -> None:
        """Unless it `is_learning`, it gives the calibrator nothing, and only serves a monitor."""
        super().__init__(executor, calibrator)
        self.is_learning = is_learning
        self._last_reading: float | None = None  # s
        self._last_seconds = 0.0
        self._is_waiting = False  # for the signal to come back

    @abstractmethod
    def measure(self) -> Job[None]:
        """Records a measurement where the arm stands. It stays there until it has one."""

    def propose(self, low: Array, high: Array, rng: np.random.Generator) -> Array:
        """Configurations (N, n) within the bounds, near and far, at which it could measure."""
        here, reach = self._executor.destination, rng.uniform(0.3, 1, (CANDIDATES, 1))
        return np.asarray(here + reach * (rng.uniform(low, high, (CANDIDATES, len(here))) - here))

    def aim_at(self, angles: Array) -> None:
        """Shows, by the practice goal, the configuration (n,) that the arm is setting off for."""
        self.goal = self._executor.model.chain.hand(angles)

    def expected(self, angles: Array, directions: Array) -> Array:
        """m (3,) in its own frame, where it should see the hand at the angles (n,), once at rest."""
        model = self._executor.model
        return np.asarray(model.readings(angles + model.chain.lag(angles[None], directions[None]))[0])

    def self_test(self) -> Job[None]:
        """Holds the arm for as long as the signal could pass for a perfect model."""
        yield from ()

    def listen(self) -> None:
        state = self._executor.state
        self.has_heard |= state.hand_reading is not None
        if state.hand_reading or self._last_reading is None:
            self._last_reading = state.seconds
        self.seconds_waited += (state.seconds - self._last_seconds) * self._is_waiting
        self._last_seconds = state.seconds

    def is_heard_within(self, seconds: float) -> Job[bool]:
        """Waits for the next reading."""
        end = self._executor.state.seconds + seconds
        while self._executor.state.hand_reading is None and self._executor.state.seconds < end:
            yield
        return self._executor.state.hand_reading is not None

    def outage(self) -> str | None:
        last = self._last_reading
        is_silent = last is not None and self._executor.state.seconds - last > self.patience
        return f"{self.topic} is silent" if is_silent else None

    def require_signal(self) -> Job[None]:
        """Holds the arm for as long as there is an outage."""
        before = self.problem, self._is_waiting
        while problem := self.outage():
            self.problem, self._is_waiting = problem, True
            yield
        self.problem, self._is_waiting = before
