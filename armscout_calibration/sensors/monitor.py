"""Watching a finished model for a slip, by whichever sensor the cell has."""

from abc import ABC, abstractmethod

import numpy as np

from armscout_calibration.sensors.offsets import HandOffset, OffsetFilter
from armscout_calibration.sensors.sensor import Sensor
from armscout_core.arrays import Array
from armscout_motion.tracking.executor import Executor

# Away from where it practised, the fitted camera is extrapolated, and misses by more than its posterior says.
FAR_DEVIATIONS, MOST_FAR = 6.0, 3.0  # times the expected error, up to so many of the task's tolerances


class HandMonitor(ABC):
    """Tests a finished model against a sensor: at the end of a practice, and all the time at work."""

    def __init__(self, sensor: Sensor, executor: Executor) -> None:
        """A slip goes to the validation of the sensor's calibrator."""
        self._sensor, self._executor, self._validation = sensor, executor, sensor.calibrator.validation
        self._scatter = sensor.calibrator.posterior.scatter()  # m by which it misses its own measurements
        self._least_allowed = self._validation.allowed_misfit(0.0, self._scatter)
        self._filter = OffsetFilter(sensor.calibrator)
        self._is_asked = self._is_useless = False
        self._began: float | None = None  # s, when the present offset was first asked for
        self._offset: HandOffset | None = None

    @property
    def is_blind(self) -> bool:
        """Whether the signal is silent, or says nothing of use."""
        return self._is_useless or self._sensor.outage() is not None

    @property
    def sees(self) -> bool:
        """Whether it has been heard, and is not blind. At first neither holds."""
        return self._sensor.has_heard and not self.is_blind

    def step(self) -> None:
        """Once for each joint state, after the sensor has listened."""
        if not self._is_asked:
            self._began, self._offset, self._is_useless = None, None, False
        self._is_asked = False
        self._watch()

    def offset(self) -> HandOffset | None:
        """None until it is known. Call it for each joint state, or its measurement starts again."""
        self._is_asked = True
        if self._began is None:
            self._began = self._executor.state.seconds
        return self._offset_since(self._began)

    def expected_offset(self, angles: Array) -> HandOffset:
        """At the joint angles (n,), by what the sensor has seen elsewhere, and will see there if it can."""
        return self._filter.expected(angles, once_seen=self.sees)

    @abstractmethod
    def _watch(self) -> None:
        """Looks for a slip in the latest reading."""

    @abstractmethod
    def _offset_since(self, began: float) -> HandOffset | None: ...

    def _allowed_misfit(self) -> float:
        """m by which the model may be off here, as the sensor sees it. An error of its pose then cancels."""
        errors = self._sensor.calibrator.posterior.hand_errors(self._executor.state.position)
        expected = float(np.sqrt(3 * np.mean(errors**2)))
        far = min(FAR_DEVIATIONS * expected, MOST_FAR * self._executor.task.tolerance)
        return max(self._validation.allowed_misfit(expected, self._scatter), far)

    def _is_beyond_allowed(self, size: float) -> bool:
        return size > self._least_allowed and size > self._allowed_misfit()  # the first is far cheaper

    def _hand_velocity(self) -> Array:
        """(3,) m/s that is asked of it, which has no noise."""
        angles, velocity, _ = self._executor.controller.reference()
        return np.asarray(self._executor.model.chain.with_joint_jacobians(angles[None])[1][0] @ velocity)
