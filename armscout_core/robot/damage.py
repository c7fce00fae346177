"""How an arm differs from its model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError


@dataclass(frozen=True)
class Damage:
    """An arm's locked and reversed joints. They count from 0 here, and from 1 wherever a user sees them."""

    locked: list[int] = field(default_factory=list)  # in rising order
    locked_at: dict[int, float] = field(default_factory=dict)  # rad, for those that are not at home
    reversed: list[int] = field(default_factory=list)  # those that turn against their torque

    @classmethod
    def declared(
        cls, profile: RobotProfile, locked: Sequence[str], locked_at: Mapping[int | str, float]
    ) -> "Damage":
        """From the settings of these names, which give each joint by number or by name."""
        indices = sorted({profile.joint_index(joint) for joint in locked})
        if len(indices) == len(profile.joints):
            raise InputError(f"all joints of {profile.name} are locked; leave one free", "locked")
        angles = {}
        for name, angle in locked_at.items():
            index = profile.joint_index(str(name))
            joint = profile.joints[index]
            if index not in indices:
                raise InputError(f"joint {name} is not among the locked ones", "locked_at")
            if joint.range and not joint.range[0] <= angle <= joint.range[1]:
                raise InputError(f"{angle:g} rad is outside the range of {joint.name}", "locked_at")
            angles[index] = angle
        return cls(indices, angles)

    def homes(self, usual: Array) -> Array:
        """(n,) rad. A locked joint's home is where it stands."""
        return np.array([self.locked_at.get(joint, angle) for joint, angle in enumerate(usual)])

    @property
    def locked_numbers(self) -> list[int]:
        """As a user gives them."""
        return [joint + 1 for joint in self.locked]
