"""What an agent with a model of its own arm does once it has practised."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.robot.trajectory import JointTrajectory
from armscout_core.scheduler import Job


class OrientationOutOfReach(InputError):
    """The hand can get to a goal's point, but turned no nearer to the goal than `nearest` is."""

    def __init__(self, reason: str, goal: HandPose, nearest: HandPose) -> None:
        self.nearest, self.angle = nearest, nearest.angle_to(goal) or 0.0
        quaternion = " ".join(f"{each:.4f}" for each in nearest.xyzw)
        off = f"{np.degrees(self.angle):.1f}° off"
        super().__init__(f"{reason}. The nearest orientation that was found there is {off}: {quaternion}")


@dataclass(frozen=True)
class Plan:
    end: Array  # (n,) rad
    seconds: float  # that the motion takes


@dataclass(frozen=True)
class ReachMap:
    """Cubes of space, which lie on a grid from the base's axis and the table."""

    edge: float  # m
    cubes: Array  # (N, 3) whole numbers: each one's lowest corner over `edge`
    is_healthys: Array  # (N,): whether the arm as its profile describes it can bring the hand into the cube
    errors: Array  # (N,) m that the corrected model expects to be off by; NaN where this arm cannot reach

    @property
    def share_left(self) -> float:
        return float(np.isfinite(self.errors[self.is_healthys]).mean())


class Progress(Enum):
    UNDER_WAY = auto()
    ARRIVED = auto()  # at rest at the plan's end, or keeping up with a stream
    LOST = auto()  # a stream has gone where the hand cannot follow without a new plan
    FAILED = auto()


class Work(ABC):
    """`Agent.act` gives the torques for each motion.

    A plan starts where the present motion ends. Each raises an `InputError` that says why there is none.
    """

    progress: Progress  # of the plan that is being carried out
    problem: InputError  # why it has failed

    @abstractmethod
    def plan(self, goal: HandPose, tolerance: Tolerance) -> Job[Plan]:
        """To a pose that lies well within the tolerance."""

    @abstractmethod
    def plan_trajectory(self, trajectory: JointTrajectory, *, on_trial: bool = False) -> Job[Plan]:
        """Slower than the trajectory wherever the arm could not keep up.

        A plan `on_trial` starts where the arm is passing, and only shows whether there is one.
        """

    @abstractmethod
    def plan_return(self) -> Job[Plan]:
        """Home, or to a pose near it from which the agent can practise."""

    @abstractmethod
    def carry_out(self, plan: Plan) -> None:
        """As soon as the arm has braked."""

    @abstractmethod
    def follow(self, goal: HandPose) -> None:
        """Takes a stream's new reading of the plan's goal."""

    @abstractmethod
    def brake(self) -> None:
        """Comes to rest on the present way, and holds there."""

    @abstractmethod
    def reference(self) -> tuple[Array, Array]:
        """The angles and the velocities (n,) that the arm should have now."""

    @abstractmethod
    def close_fingers(self, closure: float) -> None:
        """Tells later plans how the gripper stands, from 0 for open to 1."""
