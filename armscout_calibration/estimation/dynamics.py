"""How each joint answers its torque, by Bayesian linear regression over short windows of motion.

For joint j, with the model's mass matrix M and stiffness K, and all terms as shares of its torque limit:

    τ = inertia · (M q̈ + K q)_j + dry · sign(q̇) + viscous · d q̇ − bias + load · g J_z

d is the model's damping, and g J_z the torque of 1 kg at the hand. A weak motor raises every coefficient, a
heavy rotor the first, and wear the next two. So the diagnosis tells them apart only by how far each can
plausibly be off.
"""

from collections.abc import Mapping

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.forward import Kinematics
from armscout_core.robot.joints import ArmState
from armscout_core.robot.torque_model import TorqueModel
from armscout_core.safety.law import SafetyLaw

INERTIA, DRY, VISCOUS, BIAS, LOAD, EARLY = range(6)
WINDOW = 0.155  # s
SLIDING = 0.03  # rad/s, above which a joint's friction is known to oppose its motion
NOISE = 0.008  # of the torque limit, that a window's equation is off by
GRAVITY = 9.81  # m/s²
PRIOR_PRECISION = 1 / np.array([0.5, 0.2, 1.0, 0.2, 0.5, 1.0]) ** 2
LEAST_WINDOWS = 8  # of motion, under which nothing is said of a joint
PAYLOAD_FLOOR = 0.03  # kg that a healthy arm may seem to carry
SURE_WINDOWS, FEWEST_WINDOWS = 25, 10  # before which nothing is a surprise: in practice, and after it
SURPRISE = 0.06  # of the torque limit, by which a window differs from the model to count as a surprise
DEVIATIONS = 4.0  # standard deviations of the model's own error that widen that
SURPRISES = 4  # windows in a row that show a change in the joint
GROSS = 2.5  # times the least surprise, from which one counts whatever its sign


class DynamicsPosterior:
    """A Gaussian over each joint's six coefficients. It also counts the windows that it did not foretell."""

    def __init__(self, law: SafetyLaw, model: Kinematics) -> None:
        self._model, self._limit, count = model, law.envelope.max_torque, len(law.home)
        self.model_friction: Array = model.friction / self._limit
        self._prior_mean = np.tile([1.0, 0, 1, 0, 0, 0], (count, 1))
        self._prior_mean[:, DRY] = self.model_friction
        self._precision = np.tile(np.diag(PRIOR_PRECISION), (count, 1, 1))  # (n, 6, 6)
        self._pull = self._prior_mean * PRIOR_PRECISION
        self.windows = np.zeros(count)  # how many each joint has learned from
        self._squares = np.zeros(count)  # the sum of their whitened left sides, squared
        self._prior_squares = (self._prior_mean**2 * PRIOR_PRECISION).sum(axis=1)
        self._agreement = np.zeros(count)  # between requests and the torques that the motors were told
        self.surprises = np.zeros(count, int)
        self._last_misfit = np.zeros(count)
        self.forget_window()
        self._solve()

    @property
    def is_reversed(self) -> Array:
        """For each joint, whether the guard has to turn its torque round."""
        return np.asarray(self._agreement < 0)

    @property
    def changed_joints(self) -> list[int]:
        """Those that no longer move as it has learned."""
        return list(np.flatnonzero(self.surprises >= SURPRISES).tolist())

    def forget_window(self) -> None:
        """After a gap in the joint states."""
        self._window: list[ArmState] = []

    def take(self, state: ArmState, last_request: Array, chain: Chain, *, learning: bool) -> None:
        """`last_request` is in N·m. Without `learning`, it only counts surprises."""
        if state.applied is None:
            return self.forget_window()
        self._agreement += np.sign(last_request * state.applied) * learning
        self._window.append(state)
        if state.seconds - self._window[0].seconds < WINDOW:
            return
        window, self._window = self._window, [state]
        terms, torque, is_sliding = self._equations(window, chain)
        # Where a joint has not been before, its model is a guess, and to be wrong there is no surprise.
        deviation = np.sqrt(np.einsum("ja,jab,jb->j", terms, self.covariances(), terms))
        misfit = (torque - (terms * self.mean).sum(axis=1)) / np.hypot(SURPRISE, DEVIATIONS * deviation)
        is_surprise = (np.abs(misfit) > 1) & (self.windows >= (SURE_WINDOWS if learning else FEWEST_WINDOWS))
        is_counted = is_sliding & (self.surprises < SURPRISES)  # a change stays noticed
        # Noise in one velocity pulls two windows opposite ways, most on a weak joint. A change does not.
        goes_on = (misfit * self._last_misfit > 0) | (np.abs(misfit) > GROSS)
        self.surprises = np.where(is_counted, (goes_on * self.surprises + 1) * is_surprise, self.surprises)
        self._last_misfit = np.where(is_counted, misfit, self._last_misfit)
        if learning:
            self._forget(self.surprises >= SURPRISES)
            self._learn(terms[None], torque[None], (is_sliding & ~is_surprise)[None])

    def motion_terms(
        self, seconds: Array, positions: Array, velocities: Array, chain: Chain
    ) -> tuple[list[Array], Array]:
        """Of one window: all terms (n,) but the last, in N·m, and whether each joint keeps moving one way."""
        length, middle = np.diff(seconds).sum(), positions[len(positions) // 2]
        lever = chain.lifts(middle[None])[0]
        direction, speed = np.sign(velocities[0]), (positions[-1] - positions[0]) / length
        acceleration = (velocities[-1] - velocities[0]) / length
        terms = [
            self._model.mass_matrix(middle) @ acceleration + self._model.stiffness * middle,
            direction * self._limit,
            self._model.damping * speed,
            -self._limit,
            GRAVITY * lever,
        ]
        return terms, (direction * velocities).min(axis=0) > SLIDING

    def relearn(self, terms: Array, torques: Array, weights: Array, is_reversed: Array) -> None:
        """From recorded windows alone: terms (W, n, 6), and the left sides (W, n).

        A weight (W, n) is `NOISE` over that equation's own noise, and 0 leaves it out.
        """
        self._forget(np.ones_like(is_reversed))
        self._agreement[:] = np.where(is_reversed, -1, 1)
        self._learn(terms, torques, weights)

    def keep_only(self, is_kept: Array) -> None:
        """The other joints are taken to be as the model says."""
        self._forget(~is_kept)
        self._solve()

    def covariances(self) -> Array:
        """(n, 6, 6), by each joint's own scatter about its equation."""
        left_over = self._squares + self._prior_squares - (self.mean * self._pull).sum(axis=1)
        scatter = (left_over + 5) / (self.windows + 5)
        return np.asarray(scatter[:, None, None] * np.linalg.inv(self._precision))

    def tensors(self) -> dict[str, Array]:
        parts = self._precision, self._pull, self.windows, self._squares, self._agreement
        names = "precision", "pull", "windows", "squares", "agreement"
        return {f"dynamics.{name}": part for name, part in zip(names, parts, strict=True)}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        for name, part in self.tensors().items():
            part[:] = tensors[name]
        self._solve()

    def _learn(self, terms: Array, torques: Array, weights: Array) -> None:
        rows, targets = terms * weights[..., None] / NOISE, torques * weights / NOISE
        self._precision += np.einsum("wja,wjb->jab", rows, rows)
        self._pull += np.einsum("wja,wj->ja", rows, targets)
        self._squares += (targets**2).sum(axis=0)
        self.windows += (weights > 0).sum(axis=0)
        self._solve()

    def _forget(self, has_changed: Array) -> None:
        """Those joints are learned afresh."""
        self._precision[has_changed] = np.diag(PRIOR_PRECISION)
        self._pull[has_changed] = self._prior_mean[has_changed] * PRIOR_PRECISION
        for sums in (self.windows, self._squares, self.surprises):
            sums[has_changed] = 0

    def _equations(self, window: list[ArmState], chain: Chain) -> tuple[Array, Array, Array]:
        """For each joint: the terms (n, 6) of the right side, the left side (n,), and whether they hold."""
        seconds = np.array([each.seconds for each in window])
        shares = np.diff(seconds) / np.diff(seconds).sum()
        positions = np.array([each.position for each in window])
        velocities = np.array([each.velocity for each in window])
        terms, is_sliding = self.motion_terms(seconds, positions, velocities, chain)
        # A torque acts one period late, so the one that a state reports acts just after that state.
        applied = np.array([each.applied for each in window]) * np.where(self.is_reversed, -1, 1)
        torque = shares @ applied[:-1]
        early = torque - shares @ applied[1:]  # for a driver whose torques act sooner or later than that
        return np.array([*terms, early]).T / self._limit[:, None], torque / self._limit, is_sliding

    def _solve(self) -> None:
        self.mean: Array = np.linalg.solve(self._precision, self._pull[..., None])[..., 0]  # (n, 6)
        self.torques = TorqueModel(
            per_model_torque=np.clip(self.mean[:, INERTIA], 0.2, 6),
            dry=np.maximum(self.mean[:, DRY], 0) * self._limit,
            viscous=np.maximum(self.mean[:, VISCOUS], 0.2) * self._model.damping,
            bias=-self.mean[:, BIAS] * self._limit,
            per_lever=self.mean[:, LOAD] * GRAVITY,
        )
