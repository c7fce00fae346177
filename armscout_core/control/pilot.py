"""What a controller node asks of the plain object that decides."""

from abc import ABC, abstractmethod

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState


class Pilot(ABC):
    """Gives one torque request for each joint state."""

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
    def step(self, state: ArmState, *, paused: bool = False) -> Array | None:
        """The request (n,) in N·m. `paused` says that the guard is not passing requests on.

        None means that simulated time must not go on yet: call again with the same state.
        """

    @abstractmethod
    def note_stop(self, guard_state: str) -> None:
        """Takes what the guard says of a stop, which may come without any joint state. Empty ends it."""

    @abstractmethod
    def set_goal(self, place: Array, frame: str) -> bool:
        """Replaces any earlier goal, or raises an `InputError` that says why not.

        Returns False for a repeat, as `ros2 topic pub` or a camera sends.
        """

    @abstractmethod
    def note_replay(self, schedules: str) -> None:
        """Takes a player's JSON list of the recorded episodes."""
