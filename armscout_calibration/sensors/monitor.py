"""Watching a finished model for a slip, by whichever sensor the cell has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from armscout_calibration.sensors.sensor import Sensor
from armscout_core.arrays import Array
from armscout_motion.tracking.executor import Executor

# Away from where it practised, the fitted camera is extrapolated, and misses by more than its posterior says.
FAR_DEVIATIONS, MOST_FAR = 6.0, 3.0  # times the expected error, up to so many of the task's tolerances
LASTING_ERROR = 0.2  # of that tolerance on each axis, by which a sensor may be off however long it looks


@dataclass(frozen=True)
class HandOffset:
    """The true hand less the model's, in the base frame, by the model and the sensor together."""

    shift: Array  # (3,) m
    covariance: Array  # (3, 3) m², which includes what the sensor cannot see, such as an error of its pose
    is_final: bool  # or else it still gets more exact


class HandMonitor(ABC):
    """Tests a finished model against a sensor: at the end of a practice, and all the time at work."""

    def __init__(self, sensor: Sensor, executor: Executor) -> None:
        """A slip goes to the validation of the sensor's calibrator."""
        self._sensor, self._executor, self._validation = sensor, executor, sensor.calibrator.validation
        self._scatter = sensor.calibrator.posterior.scatter()  # m by which it misses its own measurements
        self._least_allowed = self._validation.allowed_misfit(0.0, self._scatter)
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

    def _offset_by(self, shift: Array, noise: Array, *, is_final: bool) -> HandOffset:
        """The posterior of the hand, once the sensor has read `shift` (3,) m more than it should have.

        `noise` (3, 3) m² is that of `shift`. Both are in the sensor's frame.
        """
        model, angles = self._executor.model, self._executor.state.position
        posterior, turn = self._sensor.calibrator.posterior, model.sensor.pose[:3, :3]
        moments = _moments(
            np.hstack([posterior.true_hand_errors(angles), posterior.hand_errors(angles) @ turn.T])
        )
        of_hand, shared, of_reading = moments[:3, :3], moments[:3, 3:], moments[3:, 3:]
        lasting = (LASTING_ERROR * self._executor.task.tolerance) ** 2 * np.eye(3)
        shift, noise = turn @ shift, turn @ noise @ turn.T + lasting
        # Backlash moves both alike. So does whatever has made the shift larger than expected.
        common = model.hand_covariances(angles[None])[0] - of_hand
        common += np.eye(3) * max(shift @ shift - (of_reading + common + noise).trace(), 0) / 3
        gain = (shared + common) @ np.linalg.inv(of_reading + common + noise)
        return HandOffset(gain @ shift, of_hand + common - gain @ (shared + common).T, is_final)

    def _hand_velocity(self) -> Array:
        """(3,) m/s that is asked of it, which has no noise."""
        angles, velocity, _ = self._executor.controller.reference()
        return np.asarray(self._executor.model.chain.with_joint_jacobians(angles[None])[1][0] @ velocity)


def _moments(samples: Array) -> Array:
    return np.asarray(samples.T @ samples / len(samples))
