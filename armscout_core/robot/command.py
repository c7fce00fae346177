"""What a controller asks of an arm's joints."""

from dataclasses import dataclass
from typing import Literal

from armscout_core.arrays import Array
from armscout_core.errors import RunError

InterfaceName = Literal["position", "velocity", "effort"]  # as in ros2_control, and in a JointState


@dataclass(frozen=True, eq=False, kw_only=True)
class JointCommand:
    """One control period's setpoints (..., n), of which a command interface sends the one that it takes.

    Each asks for the same motion. What a controller does not know is None: a policy that chooses torques has
    neither angles nor velocities, and one that chooses velocities has no angles.
    """

    position: Array | None = None  # rad. It may be far away, so an arm that takes angles must not leap there.
    velocity: Array | None = None  # rad/s
    effort: Array  # N·m, without the arm's own weight

    def select(self, interface: InterfaceName) -> Array:
        """The setpoint for an arm with this command interface."""
        setpoint: Array | None = getattr(self, interface)
        if setpoint is None:
            raise RunError(f"the arm takes a {interface} for each joint, and this controller gives none")
        return setpoint
