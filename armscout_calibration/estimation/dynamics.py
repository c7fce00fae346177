"""How an arm answers its torques, learned while it moves: a Kalman filter over `TorqueTerms`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.torque_fit import (
    ANY_STRENGTH,
    LEAST_NOISE,
    TAILS,
    TorqueFit,
    any_arm,
    fit_torques,
)
from armscout_calibration.estimation.torque_terms import FRICTIONS, OWN, PER_LOAD, TorqueTerms
from armscout_calibration.estimation.windows import MOST_MOVING, Windows
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.joints import ArmState
from armscout_core.robot.torque_model import TorqueModel
from armscout_core.tasks.recover import RecoverTask

WINDOW = 0.155  # s
ROUGHNESS = 0.05  # of the links, until a whole practice can tell
FIRST_SCATTER, FIRST_WINDOWS = 0.02, 5  # of a joint's usual torque, and the windows that this guess is worth
REPEATS = 2.0  # windows that are worth one that is independent
GROSS = 4.0  # standard deviations, beyond which a misfit does not widen the scatter further


class TorqueMisfit(NamedTuple):
    """One window against the model as it was before it. Arrays are (n,), and torques in N·m of request."""

    torques: Array  # applied, less expected
    deviations: Array  # of the model's own error there
    scatter: Array  # of a window's noise
    friction: Array  # the part of the expected torque that is friction
    is_sliding: Array  # only then does the model say what the torque must be
    rows: Array  # (n, P): the expected torques are these times the parameters


class _Lesson(NamedTuple):
    """A window that was learned from, with its torques (n,)."""

    window: Windows
    torques: Array
    early: Array


class DynamicsPosterior:
    """A Gaussian over the torque model's parameters, and the `torques` that its mean gives."""

    belief: Gaussian
    torques: TorqueModel

    def __init__(self, task: RecoverTask) -> None:
        self.terms = terms = TorqueTerms(task)
        self._prior = terms.prior(ROUGHNESS, ANY_STRENGTH).widened(terms.any_load(ANY_STRENGTH))
        self._is_friction, count = terms.only(FRICTIONS), len(task.home)
        self.windows: Array = np.zeros(count)  # how many each joint has learned from
        self.scatter = FIRST_SCATTER * terms.usual
        self._agreement: Array = np.zeros(count)  # between requests and the torques that the motors were told
        self._lessons: list[_Lesson] = []
        self.forget_window()
        self._believe(self._as_modelled(self._prior, np.ones(count, bool)))

    @property
    def is_reversed(self) -> Array:
        """For each joint, whether the guard has to turn its torque round."""
        return np.asarray(self._agreement < 0)

    def forget_window(self) -> None:
        """After a gap in the joint states."""
        self._states: list[ArmState] = []

    def take(
        self, state: ArmState, last_request: Array, chain: Chain, *, learning: bool
    ) -> TorqueMisfit | None:
        """`last_request` is in N·m. Returns a misfit whenever a window is complete."""
        if state.applied is None:
            self.forget_window()
            return None
        self._agreement += np.sign(last_request * state.applied) * learning
        self._states.append(state)
        if state.seconds - self._states[0].seconds < WINDOW:
            return None
        lesson, self._states = self._lesson(chain), [state]
        window, mean = lesson.window, self.belief.mean
        rows = self.terms.rows(window, lesson.early, mean)[0]
        misfit = TorqueMisfit(
            torques=lesson.torques - rows @ mean,
            deviations=np.sqrt(self.belief.variances(rows)),
            scatter=self.scatter,
            friction=rows @ (mean * self._is_friction),
            is_sliding=window.is_sliding[0].copy(),
            rows=rows,
        )
        if learning and misfit.is_sliding.any():
            self._learn(misfit)
            self._lessons.append(lesson)
            if len(self._lessons) > MOST_MOVING:
                del self._lessons[::2]
        return misfit

    def forget(self, has_changed: Array) -> None:
        """Those joints (n,) are learned afresh."""
        if not has_changed.any():
            return
        is_own = self._own_parameters(has_changed)
        self.belief = self.belief.widened(np.diag(np.diag(self._prior.covariance) * is_own))
        self.windows[has_changed] = 0
        for lesson in self._lessons:
            lesson.window.is_sliding[0, has_changed] = False

    def settle(self) -> TorqueFit | None:
        """Fits all that it has learned from at once, as a recording is fitted. It may be slow."""
        if not self._lessons:
            return None
        windows, torques, early = zip(*self._lessons, strict=True)
        fit = fit_torques(
            self.terms, any_arm(self.terms), Windows.joined(windows), np.array(torques), np.array(early)
        )
        fit = replace(fit, units=np.where(self.is_reversed, -1.0, 1.0))
        self.adopt(fit, self.windows > 0)
        return fit

    def adopt(self, fit: TorqueFit, is_sound: Array) -> None:
        """Takes a fit to applied torques. Joints that are not sound (n,) stay as the model says."""
        self.windows = fit.is_used.sum(axis=0) * is_sound.astype(float)
        self.scatter, self._agreement = fit.scatter.copy(), np.sign(fit.units)
        self._believe(self._as_modelled(fit.posterior if is_sound.any() else self._prior, ~is_sound))

    def tensors(self) -> dict[str, Array]:
        parts = *self.belief, self.scatter, self.windows, self._agreement
        names = "mean", "covariance", "scatter", "windows", "agreement"
        return {f"dynamics.{name}": part for name, part in zip(names, parts, strict=True)}

    def restore(self, tensors: Mapping[str, Array]) -> None:
        parts = (tensors[name].reshape(own.shape).copy() for name, own in self.tensors().items())
        mean, covariance, self.scatter, self.windows, self._agreement = parts
        self._believe(Gaussian(mean, covariance))

    def _learn(self, misfit: TorqueMisfit) -> None:
        """A window counts the less the worse it fits, as under Cauchy's noise."""
        is_sliding = misfit.is_sliding
        variances = misfit.scatter**2 + misfit.deviations**2
        squares = misfit.torques**2 / variances
        noises = (REPEATS * misfit.scatter**2 * (1 + squares / TAILS**2))[is_sliding]
        self._believe(self.belief.updated(misfit.rows[is_sliding], misfit.torques[is_sliding], noises))
        self.windows += is_sliding
        growth = is_sliding * (np.minimum(squares, GROSS**2) - 1) / (self.windows + FIRST_WINDOWS)
        self.scatter = np.maximum(self.scatter * np.sqrt(1 + growth), LEAST_NOISE * self.terms.usual)

    def _lesson(self, chain: Chain) -> _Lesson:
        states = [(each.position, each.velocity, each.applied) for each in self._states]
        angles, velocities, applied = np.array(states).swapaxes(0, 1)
        seconds = np.array([each.seconds for each in self._states])
        shares = np.diff(seconds) / np.ptp(seconds)
        # A torque acts one period late, so the one that a state reports acts just after that state.
        applied = applied * np.where(self.is_reversed, -1, 1)
        torques = shares @ applied[:-1]
        window = Windows.of(chain, seconds[None], angles[None], velocities[None])
        return _Lesson(window, torques, torques - shares @ applied[1:])

    def _own_parameters(self, is_meant: Array) -> Array:
        """(P,): true for all terms of those joints (n,)."""
        return np.asarray(self.terms.by_joint(dict.fromkeys(OWN, is_meant)).any(axis=0))

    def _as_modelled(self, belief: Gaussian, is_meant: Array) -> Gaussian:
        """With those joints (n,) as the profile has them, and as uncertain as before any motion."""
        is_own = self._own_parameters(is_meant)
        modelled = self._prior.mean * ~self.terms.only([PER_LOAD])
        covariance = np.where(is_own[:, None] | is_own, 0, belief.covariance)
        return Gaussian(
            np.where(is_own, modelled, belief.mean),
            covariance + self._prior.covariance * np.outer(is_own, is_own),
        )

    def _believe(self, belief: Gaussian) -> None:
        self.belief, self.torques = belief, self.terms.torque_model(belief.mean)
