"""What a sender asks of a controller, and the one answer that it gets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from armscout_core.robot.poses import HandPose

Status = Literal["reached", "refused", "cancelled", "replaced", "stopped"]


@dataclass(frozen=True)
class Errors:
    """How far from a goal the controller believes that the hand is. None where that does not apply."""

    position: float | None = None  # m; the object's, in a task that has one
    orientation: float | None = None  # rad
    expected: float | None = None  # m by which that belief itself is likely to be off


@dataclass(frozen=True)
class Result:
    status: Status
    reason: str = ""
    errors: Errors = Errors()


Reply = Callable[[Result], None]


def ignore(_: Result) -> None:
    """The reply to a sender who does not listen."""


@dataclass(frozen=True)
class Order:
    """A goal as it came, not yet checked."""

    pose: HandPose
    frame: str | None  # None means the base's
    reply: Reply = ignore
    tolerance: float | None = None  # m; None means the task's
    may_stream: bool = True  # whether it may be one reading of a goal that moves
