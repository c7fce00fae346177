"""What a profile lets the hand touch."""

from dataclasses import dataclass

import numpy as np

from armscout_calibration.measurements.touches import TABLE, Plane
from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile

SIDES = {"+x": (0, 1), "-x": (0, -1), "+y": (1, 1), "-y": (1, -1), "top": (2, 1)}


@dataclass(frozen=True, eq=False)
class Face:
    """The table's top, or a side of a box."""

    name: str  # `table`, or such as `crate/+x`
    plane: Plane
    reach: Array  # (3,) m from the plane's pivot to the face's edges; infinite where it has none

    @property
    def is_table(self) -> bool:
        return self.plane.body == TABLE

    @property
    def is_upright(self) -> bool:
        return not self.plane.normal[2]

    def overhangs(self, points: Array, inset: Array | float) -> Array:
        """(..., 3) m by which points (..., 3) lie beyond the face, with its edges moved in by `inset`."""
        offsets, reach = points - self.plane.pivot, np.maximum(self.reach - inset, 0)
        return np.asarray(offsets - np.clip(offsets, -reach, reach))


def faces_of(profile: RobotProfile) -> list[Face]:
    """The table comes first."""
    table = Plane(TABLE, np.array([0, 0, profile.safety.table_height]), np.eye(3)[2], 0.0)
    faces = [Face("table", table, np.full(3, np.inf))]
    for body, (name, box) in enumerate(profile.touchable.items(), TABLE + 1):
        middle, half = np.add(box.low, box.high) / 2, np.subtract(box.high, box.low) / 2
        for side, (axis, sign) in SIDES.items():
            plane = Plane(body, middle, sign * np.eye(3)[axis], half[axis])
            faces.append(Face(f"{name}/{side}", plane, np.where(plane.normal, np.inf, half)))
    return faces
