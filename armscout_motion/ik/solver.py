"""Inverse kinematics on the calibrated model, by damped least squares."""

from dataclasses import dataclass

import daqp
import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics import differential_ik
from armscout_core.kinematics.poses import HandPose
from armscout_core.scheduler import Job
from armscout_motion.timing.dynamic_limits import TINY, DynamicLimits
from armscout_motion.validity.checker import StateValidityChecker

LONGEST_STEP = 0.5  # rad
CONVERGED = 0.004  # rad of a step, under which a descent has got as far as it can
BATCH_PIECE, CONSTRAINED_PIECE = 6, 3  # steps in one piece of work
DAMPING = 1e-6  # m² for each rad²
ERROR_DAMPING = 0.05  # more for each m² of error, so that a goal out of reach does not make the steps swing
TURN_WEIGHT, SLIGHT_TURN_WEIGHT = (
    0.2,
    0.02,
)  # m that count as much as a radian; the second puts position first
LEAST_LEVER = 0.02  # m for each rad, under which a direction counts as lost
RECOVERY = 0.01  # m by which one step must restore a broken constraint, at most
INSIDE = 0.0005  # m of slack that a step aims for, since the constraints are not linear
TIME_POWER, TIME_PULL = (
    4,
    0.4,
)  # of the joints' times whose sum is lessened, and the share that a step takes back


@dataclass(frozen=True)
class IkRequest:
    """A goal for the hand, and the bounds (n,) in rad that the joints must keep to."""

    goal: HandPose
    low: Array
    high: Array
    turn_weight: float = TURN_WEIGHT
    shifts: Array | float = 0.0  # (N, 3) m that move the goal for each of N seeds


class IkSolver:
    """Descends from many seeds at once within the joints' bounds, or from one within all constraints."""

    def __init__(self, checker: StateValidityChecker, limits: DynamicLimits) -> None:
        self._checker, self._limits, self._scale = checker, limits, checker.scale
        self._chain, self._is_movable = checker.model.chain, checker.model.is_movable
        self._turn_at_home = self._chain.hand_pose(self._chain.links.home).turn

    def has_spare_joints(self, goal: HandPose) -> bool:
        return int(self._is_movable.sum()) > (3 if goal.orientation is None else 6)

    def misses(self, configurations: Array, goal: HandPose) -> tuple[Array, Array]:
        """The m and the rad (N,) from the hand to the goal. An orientation that is not asked for is met."""
        positions, turns = self._chain.hand_frames(configurations)
        distances = np.linalg.norm(goal.position - positions, axis=1)
        return distances, 0 * distances if goal.orientation is None else _turns_to(goal, turns)[1]

    def manipulability(self, configurations: Array, goal: HandPose) -> Array:
        """(N,): the logarithm of how far the hand moves for a turn of the joints, summed over its axes."""
        unbounded = IkRequest(goal, configurations, configurations)
        jacobians = self._linearised(configurations, unbounded, 0.0)[1] * self._is_movable
        floor = (LEAST_LEVER * self._scale) ** 2 * np.eye(jacobians.shape[1])
        return np.asarray(np.linalg.slogdet(jacobians @ jacobians.swapaxes(1, 2) + floor)[1] / 2)

    def descend(self, seeds: Array, request: IkRequest, steps: int, start: Array | None = None) -> Job[Array]:
        """From each of `seeds` (N, n) towards the goal, which it may not get to. It heeds only the bounds.

        With a `start`, spare joints are spent on getting there quickly from that configuration.
        """
        configurations = np.clip(seeds, request.low, request.high)
        for number in range(1, steps + 1):
            errors, jacobians, damping = self._linearised(configurations, request, DAMPING)
            preferred, units = self._time_saving(configurations, start)
            # In these units, and over its own damping, each row is a problem with a damping of 1.
            weights = 1 / np.sqrt(damping)[:, None]
            bounds = (request.low - configurations) / units, (request.high - configurations) / units
            changes = units * differential_ik.solve_saturating(
                jacobians * weights[..., None] * units[:, None],
                errors * weights,
                1.0,
                preferred / units,
                np.broadcast_to(self._is_movable, units.shape),
                bounds,
            )
            changes = differential_ik.scaled_within(changes, LONGEST_STEP)
            configurations = np.clip(configurations + changes, request.low, request.high)
            if np.abs(changes).max() < CONVERGED:
                break
            if number % BATCH_PIECE == 0:
                yield
        return configurations

    def refine(self, configuration: Array, request: IkRequest, padding: float, steps: int) -> Job[Array]:
        """Towards the goal and into the constraints, with `padding` m more between parts."""
        longest = np.full(len(configuration), LONGEST_STEP)
        for number in range(1, steps + 1):
            change = self.constrained_step(configuration, request, padding, longest)
            configuration = configuration + change
            if np.abs(change).max() < CONVERGED:
                break
            if number % CONSTRAINED_PIECE == 0:
                yield
        yield
        return configuration

    def constrained_step(
        self,
        configuration: Array,
        request: IkRequest,
        padding: float,
        longest: Array,
        damping: float = DAMPING,
        preferred: Array | float = 0.0,
    ) -> Array:
        """The change (n,) of the angles, by one quadratic program. It is zero if the constraints allow none.

        No joint turns further than `longest` (n,), and spare joints come near the `preferred` change.
        """
        [error], [jacobian], [ridge] = self._linearised(configuration[None], request, damping)
        slacks, gradients = self._checker.linearised(configuration, padding)
        room = np.maximum(slacks - INSIDE * self._scale, -RECOVERY * self._scale)
        moving = self._is_movable
        most = np.minimum(request.high - configuration, longest)[moving]
        least = np.maximum(request.low - configuration, -longest)[moving]
        hessian = jacobian.T @ jacobian + ridge * np.eye(len(configuration))
        solution, _, status, _ = daqp.solve(
            hessian[np.ix_(moving, moving)],
            -(jacobian.T @ error + ridge * preferred)[moving],
            np.ascontiguousarray(-gradients[:, moving]),
            np.append(most, room),
            np.append(least, np.full_like(room, -np.inf)),
        )
        change = np.zeros_like(configuration)
        change[moving] = solution if status > 0 else 0.0
        return change

    def _linearised(
        self, configurations: Array, request: IkRequest, damping: float
    ) -> tuple[Array, Array, Array]:
        """The hand's errors (N, 3 or 6) in m, their Jacobians, and the dampings (N,) in m² for each rad²."""
        state, goal = self._chain.state(configurations), request.goal
        errors, jacobians = goal.position + request.shifts - state.points[:, 0], state.jacobians[:, 0]
        if goal.orientation is not None:
            axes, angles = _turns_to(goal, state.turn @ self._turn_at_home)
            weight = request.turn_weight * self._scale
            errors = np.hstack([errors, weight * angles[:, None] * axes])
            jacobians = np.hstack([jacobians, weight * state.axes])
        return errors, jacobians, damping * self._scale**2 + ERROR_DAMPING * (errors**2).sum(axis=1)

    def _time_saving(self, configurations: Array, start: Array | None) -> tuple[Array, Array]:
        """A Newton step (N, n) that shortens the longest times from `start`, and each joint's unit in it."""
        if start is None:
            return np.zeros_like(configurations), np.ones_like(configurations)
        turns = (configurations - start) * self._is_movable
        travels = np.maximum(self._limits.travel(self._limits.seconds(turns)), TINY)
        urgency = np.abs(turns / travels) ** (TIME_POWER - 2)
        units = travels / np.sqrt(urgency + 0.05)
        return -TIME_PULL * turns * urgency / (urgency + 0.05), units / units.min(axis=1, keepdims=True)


def _turns_to(goal: HandPose, turns: Array) -> tuple[Array, Array]:
    """The axes (N, 3) and the angles (N,) that take the rotation matrices (N, 3, 3) to the goal's."""
    between = goal.turn @ turns.swapaxes(1, 2)
    axes = between[:, [2, 0, 1], [1, 2, 0]] - between[:, [1, 2, 0], [2, 0, 1]]  # of length 2 sin(angle)
    lengths = np.linalg.norm(axes, axis=1)
    angles = np.arctan2(lengths, np.trace(between, axis1=1, axis2=2) - 1)
    return axes / np.maximum(lengths, TINY)[:, None], angles
