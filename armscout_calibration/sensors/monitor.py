"""Watching a finished model for a slip, by whichever sensor the cell has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from armscout_calibration.diagnosis.validation import Validation
from armscout_calibration.sensors.sensor import Sensor
from armscout_core.arrays import Array
from armscout_motion.tracking.executor import Executor


@dataclass(frozen=True)
class HandOffset:
    """What a sensor shows of the true hand, less the model's."""

    shift: Array  # (3,) m
    uncertainty: float  # m, the root mean square of its own error
    is_final: bool  # or else it still gets more exact


class HandMonitor(ABC):
    """Tests a finished model against a sensor: at the end of a practice, and all the time at work."""

    def __init__(self, sensor: Sensor, executor: Executor, validation: Validation, scatter: float) -> None:
        """A slip goes to `validation`. `scatter` is the m by which the model misses its own measurements."""
        self._sensor, self._executor, self._validation, self._scatter = sensor, executor, validation, scatter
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
        """m by which the model may be off here."""
        expected = self._executor.model.expected_errors(self._executor.state.position[None])[0]
        return self._validation.allowed_misfit(float(expected), self._scatter)

    def _hand_velocity(self) -> Array:
        """(3,) m/s that is asked of it, which has no noise."""
        angles, velocity, _ = self._executor.controller.reference()
        return np.asarray(self._executor.model.chain.with_joint_jacobians(angles[None])[1][0] @ velocity)
