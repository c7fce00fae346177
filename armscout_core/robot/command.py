"""What a controller asks of an arm's joints."""

from dataclasses import dataclass

from armscout_core.arrays import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class JointCommand:
    """One control period's setpoints (..., n), of which a command interface sends the one that it takes.

    Each asks for the same motion. What a controller does not know is None: a policy that chooses torques has
    neither angles nor velocities.
    """

    position: Array | None = None  # rad. It may be far away, so an arm that takes angles must not leap there.
    velocity: Array | None = None  # rad/s
    effort: Array  # N·m, without the arm's own weight
