"""A practice's commands and angles, on an arm that takes angles."""

from collections import deque

import numpy as np

from armscout_calibration.estimation.gaps import GapFit, fit_gaps
from armscout_calibration.measurements.motion import Signal
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.joints import ArmState

PERIOD, MOST_STATES = 0.025, 20_000  # s at least between the states that are kept


class ServoLog:
    """Keeps each joint state with the command that came before it."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, Array, Array]] = deque(maxlen=MOST_STATES)

    def take(self, state: ArmState) -> None:
        if state.applied is not None and not (self._rows and state.seconds < self._rows[-1][0] + PERIOD):
            self._rows.append((state.seconds, state.position, state.applied))

    def fit(self, chain: Chain) -> GapFit | None:
        """It may be slow."""
        if not self._rows:
            return None
        seconds, angles, commands = map(np.array, zip(*self._rows, strict=True))
        return fit_gaps(chain, Signal(seconds, angles), Signal(seconds, commands))
