"""What a practice has found out about an arm, in a form that any controller can act through."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics

SLIPS, TORQUES, SEIZED_AT = "arm.slips", "arm.torques", "seized_at"  # in a checkpoint


@dataclass(frozen=True)
class Torques:
    """What each joint needs, in N·m of request. Arrays are (n,)."""

    per_model_torque: Array  # for each N·m that the model would need
    dry: Array
    viscous: Array  # for each rad/s
    bias: Array
    per_lever: Array  # for each m/rad by which the joint lifts the hand

    def holding(self, levers: Array) -> Array:
        """N·m (..., n) that keep each joint still, where they lift the hand by `levers` m/rad."""
        return np.asarray(self.bias + self.per_lever * levers)


@dataclass(frozen=True)
class LearnedArm:
    frame_corrections: Array  # (m + 1, 4, 4), as `misalignment` describes them
    torques: Torques
    seized_at: Array  # (n,) rad; NaN for a joint that moves

    @classmethod
    def as_modelled(cls, model: Kinematics, links: Links) -> "LearnedArm":
        nothing = np.zeros_like(model.friction)
        torques = Torques(nothing + 1, model.friction, model.damping, nothing, nothing)
        return cls(links.no_corrections(), torques, nothing + np.nan)

    @classmethod
    def restored(cls, tensors: Mapping[str, Array]) -> "LearnedArm":
        return cls(tensors[SLIPS], Torques(*tensors[TORQUES]), tensors[SEIZED_AT])

    def tensors(self) -> dict[str, Array]:
        torques = np.array([getattr(self.torques, each.name) for each in fields(Torques)])
        return {SLIPS: self.frame_corrections, TORQUES: torques, SEIZED_AT: self.seized_at}
