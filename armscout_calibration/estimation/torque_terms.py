"""The torque model as a linear regression: its terms, and how far each may be from the profile's model.

With the model's inertial torque I, its gravity torque g and its damping d, joint j needs

    τ = inertia · (I + g) + rotor · q̈ + what the links have beyond the model's + load · 9.81 · lift − bias
        + (dry + per_load · |the gear's load| + slow · slowness(q̇) + brisk · briskness(q̇)) · sign(q̇)
        + (damping · d + viscous) · q̇

Torques on top of gravity compensation lack g. The links' part is shared by the joints: ten inertial
parameters for each link's motion, and four moments for its weight. Where gravity is in the torques, the
moments are four of those ten. Otherwise they are the compensation's own errors.
"""

from itertools import product

import numpy as np
from scipy.linalg import block_diag

from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.windows import UPPER, Windows
from armscout_core.arrays import Array
from armscout_core.description.urdf_inertia import STAND_IN_MASS, TOKEN_MASS
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.regressors import Regressors
from armscout_core.robot.torque_model import TorqueModel
from armscout_core.tasks.recover import RecoverTask

# A joint's own terms. `EARLY` is for a driver whose torques act sooner or later than thought.
INERTIA, DRY, DAMPING, BIAS, LOAD, EARLY, ROTOR, VISCOUS, PER_LOAD, SLOW, BRISK = OWN = range(11)
FRICTIONS = [DRY, DAMPING, VISCOUS, PER_LOAD, SLOW, BRISK]
GRAVITY = 9.81  # m/s²
USUAL_SHARE = 1 / 3  # of its peak torque, that a joint usually works with
ROUGHNESSES = 0.005, 0.03, 0.1, 0.3, 1.0  # shares by which each link's mass may be off; the data choose
ALL_MASSES = 0.3  # the share by which they may be off together
LIGHTEST_LINK = 0.15  # of the mean mass. A link that the model makes lighter may be off by as much.
OFF_CENTRE = 0.05  # of the arm's length, by which a payload may lie beside the hand's point
# Gears lose 3 to 11% of their load in a UR10e and a TX40, and 17 to 23% in those of github.com/Rhoban/bam.
USUAL_PER_LOAD, ALL_PER_LOAD, OWN_PER_LOAD = 0.1, 0.12, 0.05
GRID = np.array(list(product([-0.5, 0, 0.5], repeat=3)))


class TorqueTerms:
    """For one arm and one kind of torques. Its P parameters are each joint's own, and then the links'."""

    def __init__(self, task: RecoverTask, *, are_efforts: bool = False, has_gravity: bool = False) -> None:
        self.task, self.are_efforts, self.has_gravity = task, are_efforts, has_gravity
        links, self._model = task.links, task.arm.kinematics
        self._joints, hinges = len(task.home), len(links.axes)
        first = self._joints * len(OWN)
        self.inertias, self.moments = slice(first, first + 10 * hinges), slice(first + 10 * hinges, None)
        self.size = first + 14 * hinges
        # (n,) N·m. The task bounds what is applied, but not a recorded arm's efforts.
        self.usual: Array = USUAL_SHARE * task.arm.peak_torque
        if not are_efforts:
            self.usual = np.minimum(self.usual, task.law.envelope.max_torque)
        self._length = float(links.lengths.sum())  # m
        self.usual_payload = 0.6 * float(self.usual.max()) / (GRAVITY * self._length)  # kg
        masses = links.moments[:, 3]
        self.knows_masses = bool(
            np.mean((masses <= TOKEN_MASS) | (abs(masses - STAND_IN_MASS) < 0.005)) < 0.5
        )
        self._at_home = Regressors(Chain(links), task.home[None])
        self._link_errors = self._of_rough_links()

    def own(self, parameters: Array) -> Array:
        """A view (..., n, 11) of `parameters` (..., P)."""
        return parameters[..., : self.inertias.start].reshape(*parameters.shape[:-1], self._joints, len(OWN))

    def only(self, terms: list[int]) -> Array:
        """(P,): true for those terms of each joint."""
        is_meant = np.zeros(self.size, bool)
        self.own(is_meant)[:, terms] = True
        return is_meant

    def by_joint(self, columns: dict[int, Array | float], shape: tuple[int, ...] = ()) -> Array:
        """(*shape, n, P): rows in which each joint has these own terms, each (*shape, n), and no other."""
        rows, joints = np.zeros((*shape, self._joints, self.size)), np.arange(self._joints)
        for term, column in columns.items():
            rows[..., joints, joints * len(OWN) + term] = column
        return rows

    def rows(self, windows: Windows, early: Array | float, mean: Array) -> Array:
        """(W, n, P): the torques are these times the parameters. Those in `mean` give the gears' loads."""
        columns = {
            INERTIA: windows.inertial + self.has_gravity * windows.gravity,
            DRY: windows.directions,
            DAMPING: self._model.damping * windows.speeds,
            BIAS: -1,
            LOAD: GRAVITY * windows.lifts,
            EARLY: early,
            ROTOR: windows.accelerations,
            VISCOUS: windows.speeds,
            PER_LOAD: windows.directions * self.gear_loads(windows, mean),
            SLOW: windows.slow_directions,
            BRISK: windows.brisk_directions,
        }
        rows = self.by_joint(columns, (len(windows),))
        rows[..., self.inertias], rows[..., self.moments] = windows.by_inertias, windows.by_moments
        return rows

    def gear_loads(self, windows: Windows, mean: Array) -> Array:
        """(W, n) N·m, without their signs."""
        beyond = windows.by_inertias @ mean[self.inertias] + windows.by_moments @ mean[self.moments]
        payload = GRAVITY * windows.lifts * self.own(mean)[:, LOAD]
        return np.asarray(np.abs(windows.gravity + windows.of_links + beyond + payload))

    def prior(self, roughness: float, strengths: Array | float) -> Gaussian:
        """An arm with no payload or bias. Each joint's torques may be off by its share in `strengths`."""
        model, usual, rotors = self._model, self.usual, np.diag(self.task.links.rotors)
        means: dict[int, Array | float] = {
            INERTIA: 1,
            DRY: model.friction,
            DAMPING: 1,
            PER_LOAD: USUAL_PER_LOAD,
        }
        # A sensor after the gears shows no rotor at all, and a URDF states none.
        rotors = np.maximum(rotors, 0.03 * usual) if self.are_efforts else 0.3 * rotors
        own = self.apart({INERTIA: strengths, EARLY: 1, ROTOR: rotors, PER_LOAD: OWN_PER_LOAD})
        together = self.together(ALL_PER_LOAD * self.only([PER_LOAD]))
        all_masses = self.together(self._of_links(self.task.links.inertias))
        if not self.has_gravity:
            compensation = np.zeros(self.size)
            compensation[self.moments] = roughness * self.task.links.moments.ravel()
            together += self.together(compensation)
        links = roughness**2 * self._link_errors + ALL_MASSES**2 * all_masses
        return Gaussian(self.by_joint(means).sum(axis=0), own + self.any_friction() + together + links)

    def any_friction(self) -> Array:
        """(P, P): the covariance of friction that is not known."""
        usual, dry = self.usual, np.hypot(0.5 * self._model.friction, 0.2 * self.usual)
        return self.apart({DRY: dry, DAMPING: 0.5, VISCOUS: 0.1 * usual, SLOW: 0.3 * dry, BRISK: 0.3 * dry})

    def any_load(self, strengths: Array | float) -> Array:
        """(P, P): the covariance of biases and a payload that are not known."""
        own = self.apart({BIAS: 0.2 * self.usual, LOAD: self.usual_payload * strengths})
        return np.asarray(own + self.usual_payload**2 * self.together(self.payload()))

    def payload(self, gains: Array | float = 1.0) -> Array:
        """(4, P): the parameters of 1 kg at the hand, and of its lying off-centre along each axis."""
        hand, parameters = np.append(self.task.links.hand, 1), np.zeros((4, self.size))
        shifts = OFF_CENTRE * self._length * np.eye(4)[:3]
        inertias = [np.outer(hand, hand), *(np.outer(hand, way) + np.outer(way, hand) for way in shifts)]
        parameters[:, self.inertias][:, -10:] = [each[UPPER] for each in inertias]
        parameters[1:, -4:] = shifts
        self.own(parameters)[0, :, LOAD] = 1 / gains
        return parameters

    def apart(self, deviations: dict[int, Array | float]) -> Array:
        """(P, P): the covariance of own terms that are independent, with these standard deviations (n,)."""
        return np.diag(self.by_joint(deviations).sum(axis=0) ** 2)

    @staticmethod
    def together(directions: Array) -> Array:
        """(P, P): the covariance of a standard normal step along each of the `directions` (..., P)."""
        steps = np.atleast_2d(directions)
        return np.asarray(steps.T @ steps)

    def torque_model(self, mean: Array) -> TorqueModel:
        """For control, so with no negative inertia or damping, whatever little data may say."""
        own, links = self.own(mean).T, self.task.links
        inertias = np.zeros_like(links.inertias)
        inertias[:, UPPER[0], UPPER[1]] = inertias[:, UPPER[1], UPPER[0]] = mean[self.inertias].reshape(
            -1, 10
        )
        modelled, beyond = (
            np.diag(self._at_home.mass_matrices(each)[0]) for each in (links.inertias, inertias)
        )
        modelled = modelled + np.diag(links.rotors)
        ratios = own[INERTIA] + (beyond + own[ROTOR]) / modelled
        bounded, viscous = np.clip(ratios, 0.2, 6), own[DAMPING] * self._model.damping + own[VISCOUS]
        falling = np.minimum(viscous, 0) * self.task.law.speed.most / 2
        return TorqueModel(
            per_model_torque=bounded,
            dry=np.maximum(own[DRY] + falling, 0),
            viscous=np.maximum(viscous, 0),
            bias=-own[BIAS],
            per_lever=own[LOAD] * GRAVITY,
            mass_scale=own[INERTIA] + bounded - ratios,
            rotor=own[ROTOR].copy(),
            per_load=own[PER_LOAD].copy(),
            slow=own[SLOW].copy(),
            brisk=own[BRISK].copy(),
            inertias=inertias,
            moments=mean[self.moments].reshape(-1, 4).copy(),
        )

    def _of_links(self, inertias: Array) -> Array:
        """(..., P), for pseudo-inertias (..., m, 4, 4). They weigh something only where gravity shows."""
        parameters = np.zeros((*inertias.shape[:-3], self.size))
        flat = (*parameters.shape[:-1], -1)
        parameters[..., self.inertias] = inertias[..., UPPER[0], UPPER[1]].reshape(flat)
        parameters[..., self.moments] = self.has_gravity * inertias[..., 3, :].reshape(flat)
        return parameters

    def _of_rough_links(self) -> Array:
        """(P, P), at a roughness of 1: each link is scaled, and gains or loses mass at points around it."""
        links = self.task.links
        masses = np.maximum(links.moments[:, 3], 1e-9)
        centres = links.moments[:, :3] / masses[:, None]
        spreads = np.trace(links.inertias[:, :3, :3], axis1=1, axis2=2) / masses - (centres**2).sum(axis=1)
        sizes = np.maximum.reduce(
            [links.lengths, 2 * np.sqrt(np.abs(spreads)), 0.1 * self._length + 0 * masses]
        )
        usual = self.usual_payload if not self.knows_masses else LIGHTEST_LINK * masses.mean()
        points = np.insert(centres + GRID[:, None] * sizes[:, None], 3, 1, axis=-1)  # (27, m, 4)
        shares = np.maximum(masses, usual)[:, None, None] / np.sqrt(2 * len(GRID))
        changes = np.concatenate([shares * points[..., None] * points[..., None, :], links.inertias[None]])
        each_link = changes[:, None] * np.eye(len(masses))[..., None, None]  # (28, m, m, 4, 4)
        covariance = self.together(self._of_links(each_link).reshape(-1, self.size))
        if not self.has_gravity:
            covariance[self.moments, self.moments] = block_diag(
                *map(self.together, changes[:, :, 3].swapaxes(0, 1))
            )
        return covariance
