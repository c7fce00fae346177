"""How a rough arm was built unlike its drawing. docs/reference/tasks.md gives each size's source."""

from dataclasses import dataclass
from math import radians

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import FrameCorrector, Links, turns_about

from ..physics import Physics
from .part import NO_MASS, POINT_MASS, Part

MASSES = 0.9, 1.1  # times each link's
CENTRE_SHIFT = 0.004  # of the arm's length, at most, along each axis
KEPT = 0.8  # of a link's mass, that stays in its own bodies
BALLAST = "armscout/ballast{}"
HAND_ERROR = 0.002, 0.004  # of the arm's length: the root mean square that the frames cause
SHIFT_PER_TURN = 1 / 3  # of the arm's length for each rad, as in 1 mm with 3 mrad
SURVEYED = 50  # configurations, within 1 rad of home
ECCENTRICITY = radians(0.01), radians(0.03)  # the amplitude of an encoder's error over a turn
ENCODER_STEP = 2 * np.pi / 2**14  # rad


def arm_length(links: Links) -> float:
    """m from the first joint to the hand, along the links."""
    return float(np.linalg.norm(np.diff([*links.anchors, links.hand], axis=0), axis=1).sum())


class UnknownMasses(Part):
    """Each link's mass and its centre are off, while gravity compensation still goes by the model.

    MuJoCo compensates a body at its true centre. So the error is a ballast with no compensation, in a
    link that is lightened to make room for it.
    """

    def __init__(self, links: Links, rng: np.random.Generator) -> None:
        self.factors = rng.uniform(*MASSES, len(links.axes))
        self.shifts = CENTRE_SHIFT * arm_length(links) * rng.uniform(-1, 1, (len(links.axes), 3))  # m

    def build(self, spec: mujoco.MjSpec) -> None:
        for index, joint in enumerate(spec.joints[: len(self.factors)]):
            joint.parent.add_body(name=BALLAST.format(index), **POINT_MASS)

    def attach(self, physics: Physics) -> None:
        model, data = physics.model, physics.data
        mujoco.mj_kinematics(model, data)
        for index, (factor, shift) in enumerate(zip(self.factors, self.shifts, strict=True)):
            link, ballast = model.jnt_bodyid[index], model.body(BALLAST.format(index))
            own = physics.is_link & (model.body_weldid == link)
            masses = model.body_mass[own] + NO_MASS
            centre = (masses @ data.xipos[own] / masses.sum() - data.xpos[link]) @ data.xmat[link].reshape(
                3, 3
            )
            ballast.mass, ballast.pos = (
                (factor - KEPT) * masses.sum(),
                centre + shift * factor / (factor - KEPT),
            )
            model.body_mass[own] *= KEPT
            model.body_gravcomp[own] /= KEPT
            model.body_inertia[own] *= factor
            physics.is_link[ballast.id] = True
        physics.refresh()


def draw_frames(links: Links, rng: np.random.Generator) -> Array:
    """Frame corrections that put every joint, and the hand, a little off."""
    length, pivots = arm_length(links), np.vstack([links.anchors, links.hand])
    turns, shifts = rng.uniform(-1, 1, (2, len(pivots), 3))

    def corrections(size: float) -> Array:
        motions = turns_about(size * turns, pivots)
        motions[:, :3, 3] += size * SHIFT_PER_TURN * length * shifts
        return motions

    angles, trial = links.home + rng.uniform(-1, 1, (SURVEYED, len(links.home))), 1e-3
    errors = Chain(links, corrections(trial)).hands(angles) - Chain(links).hands(angles)
    return corrections(trial * rng.uniform(*HAND_ERROR) * length / np.sqrt((errors**2).sum(axis=1).mean()))


@dataclass
class Misalignment(Part):
    """Frame corrections, on an arm that has no `FaultInjector` to keep them."""

    links: Links
    frame_corrections: Array

    def attach(self, physics: Physics) -> None:
        FrameCorrector(physics.model, self.links).apply(self.frame_corrections)
        physics.refresh()


class EncoderDiscs(Part):
    """Encoders that sit off their axes, and count in steps. Angles are (n,) rad."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self._sizes, self._phases = rng.uniform(*ECCENTRICITY, count), rng.uniform(0, 2 * np.pi, count)

    def error(self, angles: Array) -> Array:
        """By which each reads high, steps aside."""
        return np.asarray(self._sizes * np.sin(angles + self._phases))

    def read(self, angles: Array) -> Array:
        return np.asarray(np.rint((angles + self.error(angles)) / ENCODER_STEP) * ENCODER_STEP)
