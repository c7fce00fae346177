"""What a controller node asks of the plain object that decides."""

from abc import ABC, abstractmethod

from armscout_core.arrays import Array
from armscout_core.goals.results import GoalRequest, Reply
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.command import JointCommand
from armscout_core.robot.joints import ArmState
from armscout_core.robot.trajectory import TrajectoryMessage


class ControllerInterface(ABC):
    """Gives one command for each joint state."""

    is_prepared = True  # whether it may be given joint states yet

    @property
    @abstractmethod
    def status(self) -> str:
        """What it is doing, for a person."""

    @property
    @abstractmethod
    def is_ready(self) -> bool:
        """Whether training and evaluation are over, so that a goal is served at once."""

    @abstractmethod
    def update(self, state: ArmState, *, paused: bool = False) -> JointCommand | None:
        """The answer to a joint state. `paused` says that the guard is not passing requests on.

        None means that simulated time must not go on yet: call again with the same state.
        """

    @abstractmethod
    def note_stop(self, guard_state: str) -> None:
        """Takes what the guard says of a stop, which may come without any joint state. Empty ends it."""

    @abstractmethod
    def set_goal(self, order: GoalRequest) -> bool:
        """Replaces any earlier goal, and replies once. Or else it raises an `InputError` that says why not.

        Returns False for a repeat, as `ros2 topic pub` or a camera sends.
        """

    @abstractmethod
    def set_trajectory(self, message: TrajectoryMessage, reply: Reply) -> None:
        """As `set_goal`, for a trajectory."""

    def check_trajectory(self, message: TrajectoryMessage) -> None:
        """Raises the `InputError` that `set_trajectory` would."""

    @abstractmethod
    def preview(self, order: GoalRequest) -> None:
        """Replies or raises as `set_goal` would, but moves nothing."""

    def cancel(self) -> bool:
        """Ends every goal and holds the arm. Returns whether a goal was still to be answered."""
        return False

    def end(self) -> None:
        """Answers every goal, because the node is ending."""

    def plan_a_piece(self) -> bool:
        """Does a few ms of planning. Returns whether there was any to do."""
        return False

    def hand_pose(self) -> HandPose | None:
        """Where it believes the hand to be, at the last joint state."""
        return None

    def reference(self) -> tuple[Array, Array] | None:
        """The angles and the velocities (n,) that its present motion asks for."""
        return None

    @abstractmethod
    def note_replay(self, schedules: str) -> None:
        """Takes a player's JSON list of the recorded episodes."""
