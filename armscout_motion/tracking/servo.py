"""Following a moving goal, by one step of inverse kinematics for each joint state."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.differential_ik import scaled_within
from armscout_core.kinematics.poses import HandPose
from armscout_motion.ik.solver import SLIGHT_TURN_WEIGHT, TURN_WEIGHT, IkRequest, IkSolver
from armscout_motion.timing.dynamic_limits import DynamicLimits
from armscout_motion.tracking.motions import VelocityRamp
from armscout_motion.validity.checker import SMALL_TURN, Constraint, StateValidityChecker

HORIZON = 0.3  # s in which a step would bring the hand to where the goal will then be
RESPONSE = 0.06  # s in which the joints take up a new velocity, if their torques allow
SPEED_SHARE = 0.95  # of a joint's top speed
DAMPING = 2e-4  # m² for each rad², which keeps the joints calm near a singularity
PADDING = 0.005  # m between parts beyond the least gap, since nothing is planned ahead
SINGULARITY_GAIN = 0.2  # rad of a step away from singularities, for each 1/rad of the manipulability
SPARE_SHARE = 0.6  # of a joint's speed, that may go to that
FADING = 0.015  # m from the goal, within which it fades
LEAST_CLOSING = 0.025  # m/s towards the goal, under which something holds the hand back
AT_CONSTRAINT = 0.015  # of slack, under which a constraint holds the arm
POSE_JOINTS = 6  # with fewer, the position comes first


class PoseServo:
    """Steers the joints' velocities towards a goal, within all the checker's constraints."""

    def __init__(self, checker: StateValidityChecker, limits: DynamicLimits, period: float) -> None:
        self._checker, self._limits, self._period = checker, limits, period
        self._solver = IkSolver(checker, limits)
        has_enough_joints = checker.model.is_movable.sum() >= POSE_JOINTS
        self._turn_weight = TURN_WEIGHT if has_enough_joints else SLIGHT_TURN_WEIGHT

    def step(self, angles: Array, velocity: Array, goal: HandPose) -> tuple[VelocityRamp, float]:
        """From the present reference, towards `goal` as it will be after `HORIZON`.

        It also gives the m by which the hand will miss that, or zero while it is closing in.
        """
        request = IkRequest(goal, *self._checker.bounds(angles), self._turn_weight)
        speeds, speeding, slowing = self._limits.at(angles)
        # No faster than it can stop within a step, or it would overshoot the goal and the constraints.
        longest = HORIZON * np.minimum(SPEED_SHARE * speeds, 1.2 * HORIZON * slowing)
        preferred = scaled_within(self._away_from_singularities(angles, goal), SPARE_SHARE * longest)
        padding = PADDING * self._checker.scale
        change = self._solver.constrained_step(angles, request, padding, longest, DAMPING, preferred)
        acceleration = (change / HORIZON - velocity) / max(RESPONSE, 2 * self._period)
        acceleration = scaled_within(acceleration, np.where(acceleration * velocity < 0, slowing, speeding))
        (before, after), _ = self._solver.misses(np.array([angles, angles + change]), goal)
        is_closing_in = before - after > LEAST_CLOSING * self._checker.scale * HORIZON
        return VelocityRamp(angles, velocity, acceleration, 2 * self._period), 0.0 if is_closing_in else after

    def hindrance(self, angles: Array) -> str:
        """In words: the constraint that the arm is up against, if there is one."""
        [slacks] = self._checker.clearances(angles[None]).slacks
        is_held = slacks.min() < AT_CONSTRAINT * self._checker.scale
        return self._checker.reason(angles, Constraint(slacks.argmin())) if is_held else ""

    def _away_from_singularities(self, angles: Array, goal: HandPose) -> Array:
        """A change (n,) for the spare joints. It fades as the hand arrives, so that the arm comes to rest."""
        if not self._solver.has_spare_joints(goal):
            return np.zeros_like(angles)
        here, *turned = self._solver.manipulability(
            angles + SMALL_TURN * np.eye(len(angles) + 1, len(angles), -1), goal
        )
        [distance], _ = self._solver.misses(angles[None], goal)
        gain = SINGULARITY_GAIN * min(distance / (FADING * self._checker.scale), 1) ** 2
        return np.asarray(gain * (turned - here) / SMALL_TURN * self._checker.model.is_movable)
