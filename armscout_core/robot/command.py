"""What a controller asks of an arm's joints."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from armscout_core.arrays import Array
from armscout_core.errors import RunError

RequestField = Literal["velocity", "effort"]  # as in a JointState


@dataclass(frozen=True, eq=False, kw_only=True)
class JointCommand:
    """One control period's setpoints (..., n), of which the guard is sent the one that suits the arm.

    Both ask for the same motion. An arm that takes angles gets them from the guard, which integrates the
    velocities, so no request can make it leap.
    """

    velocity: Array | None = None  # rad/s; None from a policy that chooses torques
    effort: Array  # N·m, without the arm's own weight

    def select(self, field: RequestField) -> Array:
        setpoint: Array | None = getattr(self, field)
        if setpoint is None:
            raise RunError("this arm takes no torques, and this controller gives nothing else")
        return setpoint


class ServoResponse(NamedTuple):
    """How an arm that takes angles or velocities answers them, as the guard's check has measured."""

    delay: float = 0.1  # s from a command to the joint state that shows it
    pace: float = 1.0  # its speed, over the one that it was told


UNMEASURED = ServoResponse()
