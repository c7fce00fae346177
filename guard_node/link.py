"""What the guard asks of its link to a driver, and of its backstop. Times are seconds on a steady clock."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from guard_node.check.findings import Finding
from guard_node.weight import Weight

UNDISCOVERED = "_NODE_NAME_UNKNOWN_"  # DDS finds a subscription before its node's name
OBSERVER_PREFIXES = ("rosbag2_recorder", "_ros2cli_")  # `ros2 bag record` and `ros2 topic echo`
BACKSTOP_PREFIX = "guard_backstop_"
SECOND_COMMANDER = "a second node publishes commands to the driver"
MODE_RETRY = 0.5  # s after which an unanswered change of mode is asked for again


class Subscriber(NamedTuple):
    """A node that subscribes to the commands."""

    name: str  # its node's
    id: bytes  # a restart changes it

    @property
    def is_observer(self) -> bool:
        return self.name.startswith(OBSERVER_PREFIXES)


class DriverLink(ABC):
    """Sends the guard's setpoints and its stop to one kind of driver."""

    weight: Weight  # whose torques it adds to every command, and to its stop

    def __init__(self, driver: Driver | None) -> None:
        self._interface = driver.interface if driver else "effort"
        signs = driver and (driver.torque_signs if self._interface == "effort" else driver.angle_signs)
        self._signs = np.array(signs or 1.0)
        self.turns: Array | float = 0.0  # (n,) rad that the driver counted beyond ours, when it was started

    @property
    def knows_order(self) -> bool:
        """Whether the driver is sure to give each value of a command to the joint that it is meant for."""
        return False

    def for_driver(self, setpoint: Array) -> Array:
        """(n,) in the driver's directions and turns, with the arm's weight unless the driver adds that."""
        turns = self.turns if self._interface == "position" else 0.0
        return np.asarray(self._signs * (self.weight.added_to(setpoint) + turns))

    @abstractmethod
    def start(self) -> None:
        """Comes before the first setpoint."""

    @abstractmethod
    def send(self, setpoint: Array) -> None:
        """(n,) in the model's directions: rad, rad/s, or N·m on top of gravity compensation."""

    @abstractmethod
    def stop(self) -> None:
        """The driver's own stop, which needs no feedback. It is repeated, since one may be lost."""

    @abstractmethod
    def fall_silent(self) -> None:
        """Repeats the stop only briefly, for a subscriber that may be somebody else's arm."""

    @abstractmethod
    def poll(self, now: float) -> None:
        """Does timed work."""

    @abstractmethod
    def subscribers(self) -> list[Subscriber]:
        """As far as discovery has come."""

    @abstractmethod
    def receiver_count(self) -> int:
        """How many would get a command that is sent now. It can run ahead of `subscribers`."""

    @abstractmethod
    def has_second_commander(self) -> bool:
        """Whether a node publishes commands that is neither the guard nor its own backstop."""

    @abstractmethod
    def findings(self) -> list[Finding]:
        """The check's lines about the driver's topics."""

    def mode_findings(self, now: float) -> list[Finding]:
        """The check's lines about its service for changing mode, if it has one."""
        return []

    def unanswered_for(self, now: float) -> float:
        """The s that the driver has owed an answer to a change of mode."""
        return 0.0


class Backstop:
    """Stops the arm if the guard dies.

    This base stands for none: in lock-step and in simulated time, no arm moves without the guard.
    """

    names: Sequence[str] = ()  # of the nodes that it has started, the running one last

    @property
    def is_running(self) -> bool:
        return True

    @property
    def reaches_driver(self) -> bool:
        return True

    def findings(self) -> list[Finding]:
        """The check's lines about it."""
        return []

    def beat(self, now: float, is_armed: bool) -> None:
        """Call every few ms. If the calls end while it `is_armed`, it sends the driver's own stop."""

    def take_stop(self, now: float) -> bool:
        """True once after each stop that it sent for a guard that then came back."""
        return False

    def take_loss(self, now: float) -> str:
        """Once for each backstop that is lost: how. Another is then starting."""
        return ""

    def close(self) -> None:
        """Ends it without a stop."""
