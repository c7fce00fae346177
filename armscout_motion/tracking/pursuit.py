"""Following a moving goal, by one step of inverse kinematics for each joint state."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose
from armscout_motion.ik.solutions import GENTLE_TURN, Destinations
from armscout_motion.ik.solver import TURN_COST, Aim
from armscout_motion.timing.time_optimal import LAG
from armscout_motion.tracking.computed_torque import Motion

HORIZON = 0.3  # s in which a step would bring the hand to where the goal will then be
RESPONSE = 0.06  # s in which the joints take up a new velocity, if their torques allow
SPEED_SHARE = 0.95  # of a joint's top speed
DAMPING = 2e-4  # m² for each rad², which keeps the joints calm near a singularity
GAP = 0.005  # m between parts beyond the least gap, since nothing is planned ahead


class Glide(Motion):
    """For a period the velocity changes. Then it stays, so that a brake has a line to slow down on."""

    allowed_lag, duration = LAG, np.inf

    def __init__(self, angles: Array, velocity: Array, acceleration: Array, period: float) -> None:
        self.end, self._velocity, self._acceleration, self._period = angles, velocity, acceleration, period

    def at(self, seconds: float) -> tuple[Array, Array, Array]:
        pushed = min(seconds, self._period)
        angles = self.end + self._velocity * seconds + self._acceleration * pushed * (seconds - pushed / 2)
        return angles, self._velocity + self._acceleration * pushed, self._acceleration * (seconds <= pushed)


class Pursuit:
    def __init__(self, destinations: Destinations, period: float) -> None:
        self._freedom, self._inverse = destinations.freedom, destinations.inverse
        self._agility, self._period = destinations.agility, period
        self._turn_cost = GENTLE_TURN if destinations.has_too_few_joints else TURN_COST

    def glide(self, angles: Array, velocity: Array, goal: HandPose) -> Glide:
        """From the present reference, towards `goal` as it will be after `HORIZON`."""
        margin = float(self._freedom.margins(angles[None])[0]) + GAP * self._freedom.size
        aim = Aim(goal, *self._freedom.bounds(angles), margin, self._turn_cost)
        speeds, speeding, slowing = self._agility.under(self._freedom.loads(angles[None])[0])
        # No faster than it can stop within a step, or it would overshoot the goal and the rules.
        speeds = np.minimum(SPEED_SHARE * speeds, 1.2 * HORIZON * slowing)
        change = self._inverse.step(angles, aim, HORIZON * speeds, DAMPING)
        if change is None or self._is_weakened_by(angles, change):
            change = np.zeros_like(angles)
        acceleration = (change / HORIZON - velocity) / max(RESPONSE, 2 * self._period)
        most = np.where(acceleration * velocity < 0, slowing, speeding)
        acceleration /= max(np.abs(acceleration / most).max(), 1.0)
        return Glide(angles, velocity, acceleration, 2 * self._period)

    def _is_weakened_by(self, angles: Array, change: Array) -> bool:
        loads = self._freedom.loads(np.array([angles, angles + change]))
        before, after = self._freedom.spare_strength(loads).min(axis=1)
        return bool(after < min(before - 1e-4, 0))
