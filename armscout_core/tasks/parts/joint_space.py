"""The state of a task that is played in joint space."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw

GRID_CELLS = 10  # per free joint


class JointSpace:
    """The free joints' angles from home and then their velocities, as shares of their limits."""

    def __init__(self, law: SafetyLaw, travel: Array) -> None:
        self.free, self.travel = law.free, travel  # (n,) rad either side of home
        self._home, self._top_speed = law.home, law.arm.top_speed

    def observe(self, state: ArmState) -> Array:
        speeds = np.clip(state.velocity / self._top_speed, -1, 1)[self.free]
        return np.concatenate([self.shares(state.position), speeds])

    def shares(self, configuration: Array) -> Array:
        """The free joints' angles (f,) in [-1, 1], from all joint angles (n,)."""
        return np.asarray(np.clip((configuration - self._home) / self.travel, -1, 1)[self.free])

    def configuration(self, shares: Array) -> Array:
        """The inverse of `shares`."""
        configuration = self._home.copy()
        configuration[self.free] += shares * self.travel[self.free]
        return configuration

    def label(self, index: int) -> str:
        is_velocity, place = divmod(index, len(self.free))
        return f"joint {self.free[place] + 1}'s {'velocity' if is_velocity else 'angle'}"

    def cells(self, states: Array) -> set[int]:
        """Those of a grid over the angles that `states` (T, 2f) lie in."""
        angles = states[:, : len(self.free)]
        bins = np.minimum((angles + 1) / 2 * GRID_CELLS, GRID_CELLS - 1).astype(int)
        return set((bins @ GRID_CELLS ** np.arange(len(self.free))).tolist())
