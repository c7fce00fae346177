"""What a calibration has found of the torques that an arm needs."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.kinematics.forward import Kinematics
from armscout_core.kinematics.regressors import Regressors

DYNAMICS, INERTIAS, MOMENTS = "model.dynamics", "model.inertias", "model.moments"  # in a checkpoint
STRIBECK_SPEED = 0.1  # rad/s
THINNING_SPEED = 0.5  # rad/s. Of five curves, this one best predicted a UR10e's other logs.
BREAKAWAY = 1.3  # times the friction at rest that is learned from sliding, which misses stiction and ripple


def slowness(velocities: Array) -> Array:
    """1 at rest, and 0 at speed: the exponential form of the Stribeck curve."""
    return np.asarray(np.exp(-np.abs(velocities) / STRIBECK_SPEED))


def briskness(velocities: Array) -> Array:
    """0 at rest, and 1 at speed. Grease thins as it is sheared, so its friction levels off."""
    return np.asarray(-np.expm1(-np.abs(velocities) / THINNING_SPEED))


@dataclass(frozen=True)
class TorqueModel:
    """What each joint needs, in N·m of request on top of gravity compensation.

    Arrays are (n,) unless they say otherwise. Angles, velocities and accelerations are (N, n).
    """

    per_model_torque: Array  # typically, for each N·m that the profile's model would need to accelerate
    dry: Array
    viscous: Array  # for each rad/s
    bias: Array
    per_lever: Array  # for each m/rad by which the joint lifts the hand
    mass_scale: Array  # on the model's own inertial torque
    rotor: Array  # for each rad/s², beyond that
    per_load: Array  # friction for each N·m that the gear carries
    slow: Array  # friction that comes on top at rest, and fades with speed
    brisk: Array  # friction that comes on top at speed, and levels off
    inertias: Array  # (m, 4, 4): the links' pseudo-inertias beyond the model's
    moments: Array  # (m, 4): what gravity compensation misses of each link

    @classmethod
    def nominal(cls, model: Kinematics, links: Links) -> "TorqueModel":
        none, one = np.zeros_like(model.friction), np.ones_like(model.friction)
        of_links = 0 * links.inertias, 0 * links.moments
        return cls(one, model.friction, model.damping, none, none, one, none, none, none, none, *of_links)

    @classmethod
    def restored(cls, tensors: Mapping[str, Array]) -> "TorqueModel":
        return cls(*[*tensors[DYNAMICS], tensors[INERTIAS], tensors[MOMENTS]])

    def tensors(self) -> dict[str, Array]:
        return {DYNAMICS: np.array(astuple(self)[:-2]), INERTIAS: self.inertias, MOMENTS: self.moments}

    def statics(self, chain: Chain, angles: Array) -> tuple[Array, Array]:
        """What keeps each joint still; and the weight that its gear carries, compensated or not."""
        regressors = Regressors(chain, angles)
        weights = self._weights(regressors)
        return self.bias + weights, regressors.weights(chain.links.moments) + weights

    def friction(self, velocities: Array, loads: Array) -> Array:
        """Its size, without the part that is in proportion to the speed."""
        by_speed = self.slow * slowness(velocities) + self.brisk * briskness(velocities)
        return np.asarray(np.maximum(self.dry + self.per_load * np.abs(loads) + by_speed, 0))

    def breakaway(self, loads: Array) -> Array:
        """The friction that a joint at rest may have to beat."""
        return BREAKAWAY * self.friction(np.zeros(1), loads)

    def mass_matrices(self, chain: Chain, angles: Array) -> Array:
        """(N, n, n), for each rad/s²."""
        links, regressors = chain.links, Regressors(chain, angles)
        modelled = self.mass_scale[:, None] * (regressors.mass_matrices(links.inertias) + links.rotors)
        return np.asarray(modelled + regressors.mass_matrices(self.inertias) + np.diag(self.rotor))

    def torques(self, chain: Chain, angles: Array, velocities: Array, accelerations: Array) -> Array:
        """All that this motion needs."""
        links, regressors = chain.links, Regressors(chain, angles)
        by_inertias = regressors.by_inertias(velocities, accelerations)
        modelled, beyond = (
            np.einsum("wjkab,kab->wj", by_inertias, own) for own in (links.inertias, self.inertias)
        )
        weights = self._weights(regressors)
        loads = regressors.weights(links.moments) + weights + modelled + beyond
        modelled += accelerations @ links.rotors + links.stiffness * angles
        inertial = self.mass_scale * modelled + beyond + self.rotor * accelerations
        friction = np.sign(velocities) * self.friction(velocities, loads) + self.viscous * velocities
        return np.asarray(inertial + friction + weights + self.bias)

    def _weights(self, regressors: Regressors) -> Array:
        return np.asarray(regressors.weights(self.moments) + self.per_lever * regressors.lifts)
