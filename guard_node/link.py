"""What the guard asks of its link to a driver. Times are seconds on a steady clock."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from armscout_core.arrays import Array
from guard_node.check.findings import Finding

UNDISCOVERED = "_NODE_NAME_UNKNOWN_"  # DDS finds a subscription before its node's name
OBSERVER_PREFIXES = ("rosbag2_recorder", "_ros2cli_")  # `ros2 bag record` and `ros2 topic echo`
SECOND_COMMANDER = "a second node publishes commands to the driver"
MODE_RETRY = 0.5  # s after which an unanswered change of mode is asked for again


class Subscriber(NamedTuple):
    """To the commands."""

    name: str  # its node's
    id: bytes  # a restart changes it

    @property
    def is_observer(self) -> bool:
        return self.name.startswith(OBSERVER_PREFIXES)


class DriverLink(ABC):
    @abstractmethod
    def start(self) -> None:
        """Comes before the first torque."""

    @abstractmethod
    def send(self, torque: Array) -> None:
        """(n,) N·m, in the model's directions."""

    @abstractmethod
    def stop(self) -> None:
        """The driver's own stop, which needs no feedback. It is repeated until `start`."""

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
        """Whether another node publishes commands too."""

    @abstractmethod
    def findings(self) -> list[Finding]:
        """The check's lines about the driver's topics."""

    def mode_findings(self, now: float) -> list[Finding]:
        """The check's lines about its service for changing mode, if it has one."""
        return []

    def unanswered_for(self, now: float) -> float:
        """The s that the driver has owed an answer to a change of mode."""
        return 0.0
