"""What every practice has: a clock, a calibrator to feed, and a test of which joints still move."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from armscout_calibration.practice.seizure_test import find_still
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.sensor import Sensor
from armscout_core.scheduler import Job
from armscout_motion.near_home import NearHome
from armscout_motion.tracking.executor import Executor

S = TypeVar("S", bound=Sensor)


class Practice(ABC, Generic[S]):
    """The source of a calibrator's measurements on a live arm."""

    def __init__(
        self,
        sensor: S,
        executor: Executor,
        near_home: NearHome,
        seconds: float,
        rng: np.random.Generator,
        at_random: bool,
    ) -> None:
        """It lasts `seconds`, without any wait for the sensor. Poses `at_random` are a baseline."""
        self.sensor, self.calibrator, self.executor = sensor, sensor.calibrator, executor
        self.near_home, self.seconds, self.rng, self.at_random = near_home, seconds, rng, at_random
        self.is_over = False  # before its time

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.executor.state.seconds + self.sensor.seconds_waited

    @abstractmethod
    def run(self, new_monitor: Callable[[], HandMonitor]) -> Job[None]:
        """The task's clock ends it, unless it `is_over` before."""

    def _test_joints(self) -> Job[None]:
        self.calibrator.seized_at = np.full_like(self.calibrator.seized_at, np.nan)
        self.executor.stuck_joint = None
        self._pass_model_on()
        is_still, self.calibrator.is_one_way = yield from find_still(
            self.executor, self.calibrator.is_one_way
        )
        self.calibrator.seized_at = np.where(is_still, self.executor.state.position, np.nan)
        self._pass_model_on()

    def _pass_model_on(self) -> None:
        self.executor.model = self.calibrator.model
