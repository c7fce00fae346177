"""What is known of one arm, in a form that any controller can move it by."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.faults import Diagnosis
from armscout_core.robot.torque_model import TorqueModel

# The names of its tensors in a checkpoint.
FRAME_CORRECTIONS, DYNAMICS, SEIZED_AT = "model.frame_corrections", "model.dynamics", "model.seized_at"
DIAGNOSIS = "diagnosis"


@dataclass(frozen=True)
class Uncertainty:
    """How far a geometry may be from the true arm's. It is NaN where that is not known."""

    frames: Array  # (6 (m + 1), 6 (m + 1)): the second moments of each frame's turn and shift
    offsets: Array  # (n,) rad: the root mean square of each encoder offset's error


@dataclass(frozen=True, eq=False)
class CalibratedModel:
    """An arm's geometry and dynamics, their uncertainty and its diagnosis, however they were found."""

    chain: Chain
    encoder_offsets: Array  # (n,) rad. The chain includes them; they also move each joint's mechanical ends.
    uncertainty: Uncertainty
    dynamics: TorqueModel  # the profile's, for a joint whose own have not been measured
    seized_at: Array  # (n,) rad; NaN for a joint that has not seized
    is_movable: Array  # (n,): neither seized nor locked
    diagnosis: Diagnosis = field(default_factory=Diagnosis)

    @classmethod
    def nominal(cls, model: Kinematics, links: Links, is_free: Array) -> "CalibratedModel":
        """The arm as its profile describes it, taken as exact."""
        zeros, chain = np.zeros_like(model.friction), Chain(links, links.no_corrections())
        certainty = Uncertainty(np.zeros((6 * len(chain.frame_corrections),) * 2), zeros)
        dynamics = TorqueModel(zeros + 1, model.friction, model.damping, zeros, zeros)
        return cls(chain, zeros, certainty, dynamics, zeros + np.nan, is_free)

    @classmethod
    def restored(cls, tensors: Mapping[str, Array], links: Links, is_free: Array) -> "CalibratedModel":
        """Its uncertainty and offsets are unknown: a `Calibrator` works them out from its own tensors."""
        chain, seized_at = Chain(links, tensors[FRAME_CORRECTIONS]), tensors[SEIZED_AT]
        unknown = np.full_like(seized_at, np.nan)
        uncertainty = Uncertainty(np.full((6 * len(chain.frame_corrections),) * 2, np.nan), unknown)
        dynamics, is_movable = TorqueModel(*tensors[DYNAMICS]), is_free & np.isnan(seized_at)
        return cls(chain, unknown, uncertainty, dynamics, seized_at, is_movable, stored_diagnosis(tensors))

    def tensors(self) -> dict[str, Array]:
        return {
            FRAME_CORRECTIONS: self.chain.frame_corrections,
            DYNAMICS: np.array(astuple(self.dynamics)),
            SEIZED_AT: self.seized_at,
            DIAGNOSIS: np.frombuffer(self.diagnosis.model_dump_json().encode(), np.uint8),
        }

    def without(self, joint: int) -> "CalibratedModel":
        """With one more joint that must not be asked to move."""
        return replace(self, is_movable=self.is_movable & (np.arange(len(self.is_movable)) != joint))

    def hand_pose(self, angles: Array) -> HandPose:
        return self.chain.hand_pose(angles)

    def hand_covariances(self, angles: Array) -> Array:
        """m² (N, 3, 3): the second moments of the true hand about the chain's, at the angles (N, n)."""
        jacobians = self.chain.twist_jacobians(angles)
        return np.asarray(jacobians @ self.uncertainty.frames @ jacobians.swapaxes(1, 2))

    def expected_errors(self, angles: Array) -> Array:
        """m (N,): the root mean square of the true hand's distance from the chain's, at the angles (N, n)."""
        jacobians = self.chain.twist_jacobians(angles)
        variances = (jacobians @ self.uncertainty.frames * jacobians).sum(axis=(1, 2))
        return np.asarray(np.sqrt(np.maximum(variances, 0)))


def stored_diagnosis(tensors: Mapping[str, Array]) -> Diagnosis:
    return Diagnosis.model_validate_json(tensors[DIAGNOSIS].tobytes())
