"""What a sender asks of a controller, and the one answer that it gets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.robot.trajectory import GoalToleranceViolated

Status = Literal["reached", "refused", "cancelled", "replaced", "stopped"]
CONFIDENCE = 0.98  # that the hand is within the tolerance, under which a goal is not `reached`
# A standard normal in three dimensions, spread evenly by a Kronecker sequence.
_NORMALS = ndtri((0.5 + np.outer(np.arange(4000), np.sqrt([2, 3, 5]))) % 1)


class OrientationOutOfReach(InputError):
    """The hand can get to a goal's point, but turned no nearer to the goal than `nearest` is."""

    def __init__(self, reason: str, goal: HandPose, nearest: HandPose) -> None:
        self.nearest, self.angle = nearest, nearest.angle_to(goal) or 0.0
        quaternion = " ".join(f"{each:.4f}" for each in nearest.xyzw)
        off = f"{np.degrees(self.angle):.1f}° off"
        super().__init__(f"{reason}. The nearest orientation that was found there is {off}: {quaternion}")


@dataclass(frozen=True)
class Errors:
    """How far from a goal the controller believes that the hand is. None where that does not apply."""

    position: float | None = None  # m; the object's, in a task that has one
    orientation: float | None = None  # rad
    expected: float | None = None  # m by which that belief itself is likely to be off
    is_measured: bool = False  # whether `position` is from the cell's signal, and not from a model
    margin: float = 0.0  # m beyond `position`, within which the hand is with `CONFIDENCE`

    @classmethod
    def of(cls, hand: HandPose, covariance: Array, goal: HandPose, *, is_measured: bool = False) -> "Errors":
        """Of a hand whose position has a normal error, with that covariance (3, 3) in m²."""
        variances, axes = np.linalg.eigh(np.nan_to_num(covariance))
        errors = (_NORMALS * np.sqrt(np.maximum(variances, 0))) @ axes.T
        farthest = np.quantile(np.linalg.norm(hand.position + errors - goal.position, axis=1), CONFIDENCE)
        distance, expected = hand.distance_to(goal), float(np.sqrt(np.abs(covariance.trace())))
        return cls(distance, hand.angle_to(goal), expected, is_measured, float(farthest) - distance)

    @classmethod
    def by_model(cls, model: CalibratedModel, position: Array, goal: HandPose) -> "Errors":
        """At the joint angles `position`."""
        return cls.of(model.hand_pose(position), model.hand_covariances(position[None])[0], goal)

    def excess(self, tolerance: Tolerance) -> str:
        """Why the hand may be outside the tolerance. Empty if it is inside."""
        position, allowed = self.position or 0.0, f"the tolerance is {1000 * tolerance.position:.3g} mm"
        if position > tolerance.position:
            return f"it came no nearer than {1000 * position:.1f} mm, and {allowed}"
        if position + self.margin > tolerance.position:
            return f"the hand may be up to {1000 * (position + self.margin):.1f} mm off, and {allowed}"
        if (self.orientation or 0.0) > tolerance.orientation:
            off, most = np.degrees([self.orientation or 0.0, tolerance.orientation])
            return f"it is turned by {off:.1f}°, and the tolerance is {most:.3g}°"
        return ""


@dataclass(frozen=True)
class Result:
    """The one answer to a goal."""

    status: Status
    reason: str = ""
    errors: Errors = Errors()
    nearest_orientation: list[float] | None = None  # x, y, z, w, for a goal whose own is out of reach
    violates_goal_tolerance: bool = False  # a trajectory's, in angle or in time

    @classmethod
    def of(cls, status: Status, problem: BaseException | str) -> "Result":
        if isinstance(problem, OrientationOutOfReach):
            return cls(status, str(problem), Errors(orientation=problem.angle), problem.nearest.xyzw)
        return cls(status, str(problem), violates_goal_tolerance=isinstance(problem, GoalToleranceViolated))


Reply = Callable[[Result], None]


def ignore(_: Result) -> None:
    """The reply to a sender who does not listen."""


@dataclass(frozen=True)
class GoalRequest:
    """A goal as it came, not yet checked."""

    pose: HandPose
    frame: str | None  # None means the base's
    reply: Reply = ignore
    tolerance: float | None = None  # m; None means the task's
    may_stream: bool = True  # whether it may be one reading of a goal that moves
    orientation_tolerance: float | None = None  # rad; None means 3°
