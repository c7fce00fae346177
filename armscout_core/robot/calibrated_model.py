"""What is known of one arm, in a form that any controller can move it by."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics
from armscout_core.kinematics.posed import PosedChain, error_count
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.faults import Diagnosis
from armscout_core.robot.sensor_model import SensorModel
from armscout_core.robot.servo_model import ServoModel
from armscout_core.robot.torque_model import TorqueModel

# The names of its tensors in a checkpoint.
FRAME_CORRECTIONS, SEIZED_AT = "model.frame_corrections", "model.seized_at"
DIAGNOSIS = "diagnosis"
DEFLECTIONS, SENSOR = "model.deflections", "model.sensor"  # without them, it is rigid and its sensor exact
SERVOS = "model.servos"


@dataclass(frozen=True)
class Uncertainty:
    """How far a geometry may be from the true arm's. It is NaN where that is not known."""

    frames: Array  # (K, K): the second moments of the errors that a `PosedChain` has Jacobians for
    offsets: Array  # (n,) rad: the root mean square of each encoder offset's error
    unexplained: float = 0.0  # m by which it misses its measurements, beyond their own noise
    first_joint: float = 0.0  # rad by which its zero may be off on top of all that, since nothing shows it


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
    sensor: SensorModel = field(default_factory=SensorModel)  # no part of the chain, which is the arm's alone
    servos: ServoModel | None = None  # of an arm that has practised by angles

    @classmethod
    def nominal(cls, model: Kinematics, links: Links, is_free: Array) -> "CalibratedModel":
        """The arm as its profile describes it, taken as exact."""
        zeros, chain = np.zeros_like(model.friction), Chain(links, links.no_corrections())
        certainty = Uncertainty(np.zeros((error_count(links),) * 2), zeros)
        dynamics = TorqueModel.nominal(model, links)
        return cls(chain, zeros, certainty, dynamics, zeros + np.nan, is_free)

    @classmethod
    def restored(cls, tensors: Mapping[str, Array], links: Links, is_free: Array) -> "CalibratedModel":
        """Its uncertainty and offsets are unknown: a `Calibrator` works them out from its own tensors."""
        chain, seized_at = (
            Chain(links, tensors[FRAME_CORRECTIONS], tensors.get(DEFLECTIONS)),
            tensors[SEIZED_AT],
        )
        sensor = SensorModel.restored(tensors[SENSOR]) if SENSOR in tensors else SensorModel()
        unknown = np.full_like(seized_at, np.nan)
        uncertainty = Uncertainty(np.full((error_count(links),) * 2, np.nan), unknown)
        dynamics, is_movable = TorqueModel.restored(tensors), is_free & np.isnan(seized_at)
        diagnosis = stored_diagnosis(tensors)
        return cls(
            chain,
            unknown,
            uncertainty,
            dynamics,
            seized_at,
            is_movable,
            diagnosis,
            sensor,
            stored_servos(tensors),
        )

    def tensors(self) -> dict[str, Array]:
        optional = {} if self.chain.is_rigid else {DEFLECTIONS: self.chain.deflections}
        if (self.sensor.tensor() != SensorModel().tensor()).any():
            optional[SENSOR] = self.sensor.tensor()
        if self.servos:
            optional[SERVOS] = self.servos.tensor()
        return optional | {
            FRAME_CORRECTIONS: self.chain.frame_corrections,
            **self.dynamics.tensors(),
            SEIZED_AT: self.seized_at,
            DIAGNOSIS: np.frombuffer(self.diagnosis.model_dump_json().encode(), np.uint8),
        }

    def without(self, joint: int) -> "CalibratedModel":
        """With one more joint that must not be asked to move."""
        return replace(self, is_movable=self.is_movable & (np.arange(len(self.is_movable)) != joint))

    def hand_pose(self, angles: Array) -> HandPose:
        return self.chain.hand_pose(angles)

    def readings(self, angles: Array, velocities: Array | None = None) -> Array:
        """(N, 3): what the sensor should read, where the joints have these angles (N, n) at its stamp."""
        shown = angles if velocities is None else angles - self.sensor.delay * velocities
        return self.sensor.from_base(self.chain.hands(shown, self.sensor.marker))

    def hand_covariances(self, angles: Array) -> Array:
        """m² (N, 3, 3): the second moments of the true hand about the chain's, at the angles (N, n)."""
        posed, uncertainty = PosedChain(self.chain, angles), self.uncertainty
        jacobians = posed.point_jacobians()
        # A joint that gravity does not load may lie at either side of its play.
        loose = posed.by_joints(jacobians) * (self.chain.play * (1 - np.abs(posed.sides)))[:, None]
        known = jacobians @ uncertainty.frames @ jacobians.swapaxes(1, 2) + loose @ loose.swapaxes(1, 2)
        return np.asarray(known + np.eye(3) * uncertainty.unexplained**2 / 3)

    def expected_errors(self, angles: Array) -> Array:
        """m (N,): the root mean square of the true hand's distance from the chain's, at the angles (N, n)."""
        variances = self.hand_covariances(angles).trace(axis1=1, axis2=2)
        return np.asarray(np.sqrt(np.maximum(variances, 0)))


def stored_servos(tensors: Mapping[str, Array]) -> ServoModel | None:
    return ServoModel.restored(tensors[SERVOS]) if SERVOS in tensors else None


def stored_diagnosis(tensors: Mapping[str, Array]) -> Diagnosis:
    return Diagnosis.model_validate_json(tensors[DIAGNOSIS].tobytes())
