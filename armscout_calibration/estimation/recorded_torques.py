"""Fits a recorded signal of torques, whose delay, signs, units and share of gravity nobody has stated."""

from dataclasses import replace

import numpy as np

from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.torque_fit import ANY_STRENGTH, TorqueFit, any_arm, fit_torques
from armscout_calibration.estimation.torque_terms import INERTIA, TorqueTerms
from armscout_calibration.estimation.windows import LEAST_WINDOWS, Windows
from armscout_calibration.measurements.motion import Signal
from armscout_core.arrays import Array
from armscout_core.tasks.recover import RecoverTask

DELAYS = np.arange(-0.06, 0.2, 0.0025)  # s
DELAY_DEVIATION = 0.01  # s that are left for each joint's own equation to find
CORRELATED = 0.7  # between a joint's efforts and the model's, from which their sign is plain
USUAL_FRICTION = 0.04  # of the peak torque: a UR10e has 3 to 6%, and a TX40 5 to 7%
LEAST_GRAVITY = 0.5  # of the model's. Less in the efforts may be a payload on top of gravity compensation.
IN_NEWTON_METRES = 0.4, 2.8  # times the model's torques. Its masses, or a failing motor, can do that much.
SAME_UNIT = 1.45  # the factor by which rough masses put one joint off from the others
OTHER_UNIT = 1.8  # and that from which several such joints have another unit
ANY_GUESS = 12.0  # the factor by which a guess at a joint's friction may be off
ANY_WEIGHT = 4.0  # and that for one at its weight and friction together
KNOWN_STRENGTH = 0.03  # the share by which efforts in N·m are off
KNOWN_UNIT = 0.25  # the standard deviation, as a share, under which the links show a joint's unit


def fit_applied(
    task: RecoverTask, windows: Windows, applied: Signal, prior: Gaussian | None = None
) -> TorqueFit:
    terms, integral = TorqueTerms(task), applied.integral()
    delay = _best_delay(windows, integral)
    torques = windows.means(integral, delay)
    early = torques - windows.means(integral, delay - DELAY_DEVIATION)
    of_motion = _rough_parts(windows, torques)[0]
    agreement = windows.while_sliding(of_motion * _of_motion(task, windows))
    signs = np.where((agreement < 0) & windows.has_slid, -1.0, 1.0)
    fit = fit_torques(terms, [prior] if prior else any_arm(terms), windows, signs * torques, signs * early)
    return replace(fit, units=signs, delay=delay)


def fit_efforts(task: RecoverTask, windows: Windows, efforts: Signal, fitted: int | None = None) -> TorqueFit:
    """With `fitted`, only so many of the first windows are learned from, and all are predicted."""
    integral = efforts.integral()
    # A driver may report zero for most of a joint's motion, as a TIAGo's does for its wrist.
    is_measured = (np.ptp(efforts.values, axis=0) > 0) & (
        windows.while_sliding(efforts.at(windows.starts) == 0) < 0.4
    )
    windows = replace(windows, is_sliding=windows.is_sliding & is_measured)
    delay = _best_delay(windows[:fitted], integral)
    seen = windows.means(integral, delay)
    terms = TorqueTerms(
        task, are_efforts=True, has_gravity=_has_gravity(task, windows[:fitted], seen[:fitted])
    )

    def fit_in(units: Array, strengths: Array | float) -> TorqueFit:
        priors = any_arm(terms, strengths)
        fit = fit_torques(terms, priors, windows, seen / units, is_measured=is_measured, fitted=fitted)
        return replace(fit, units=units, strengths=strengths, delay=delay)

    guesses = _guessed_units(terms, windows[:fitted], seen[:fitted])
    if not terms.knows_masses:  # so nothing gives a scale, unless the efforts can hardly be N·m
        is_other = ~_is_within(np.median(np.abs(seen).max(axis=0) / task.arm.peak_torque), (0.01, 1.5))
        return fit_in(guesses if is_other else np.sign(guesses), KNOWN_STRENGTH)
    loose = fit_in(guesses, ANY_STRENGTH)
    return fit_in(*_units(loose))


def refit(fit: TorqueFit, earlier: TorqueFit, prior: Gaussian, signal: Signal) -> TorqueFit:
    """The torques of `fit` once more, in the units of an `earlier` fit and under another prior."""
    if not fit.terms.are_efforts:
        return fit_applied(fit.terms.task, fit.windows, signal, prior)
    units = np.copysign(earlier.units, fit.units)
    seen = fit.seen * fit.units / units
    new = fit_torques(earlier.terms, [prior], fit.windows, seen, is_measured=fit.is_measured)
    return replace(new, units=units, strengths=earlier.strengths, delay=fit.delay)


def _units(loose: TorqueFit) -> tuple[Array, Array | float]:
    """(n,) each joint's, and the share by which they may be off. They are N·m unless that cannot be."""
    scales, deviations = _link_scales(loose)
    is_telling = loose.has_moved_enough | _is_loaded(loose.terms, loose.windows)
    is_known = (deviations < KNOWN_UNIT) & (scales > 0) & loose.is_measured & is_telling
    units, signs = np.abs(loose.units) * np.where(is_known, scales, 1), np.sign(loose.units)
    if not is_known.any():
        is_other = not _is_within(float(np.median(units)), (1 / ANY_WEIGHT, ANY_WEIGHT))
        return (loose.units, ANY_STRENGTH) if is_other else (signs, KNOWN_STRENGTH)
    # Of two joints that differ, the sound one is nearer to N·m.
    middles = [np.quantile(units[is_known], 0.5, method=way) for way in ("lower", "higher")]
    level = min(middles, key=lambda each: abs(np.log(each)))
    apart = np.abs(np.log(units / level))
    is_odd = np.where(
        is_known, apart > np.maximum(np.log(SAME_UNIT), 3 * deviations), apart > np.log(ANY_GUESS)
    )
    is_odd &= loose.is_measured & (is_known | loose.has_moved_enough)
    are_motors = (apart[is_odd] > np.log(OTHER_UNIT)).sum() <= 1
    if are_motors and _is_within(np.append(units[is_odd] / level, level), IN_NEWTON_METRES).all():
        plainly_off = np.where(is_known, apart / 2 - deviations, 0)
        return signs, np.where(is_odd, ANY_STRENGTH, np.clip(plainly_off, KNOWN_STRENGTH, ANY_STRENGTH / 2))
    # A joint whose links show little has the unit of the nearest that does, unless its friction denies it.
    known = np.flatnonzero(is_known)
    nearest = units[known[np.abs(known - np.arange(len(units))[:, None]).argmin(axis=1)]]
    room = np.where(loose.terms.task.arm.kinematics.friction > 0, SAME_UNIT, ANY_WEIGHT)
    return signs * np.where(np.abs(np.log(units / nearest)) < np.log(room), nearest, units), ANY_STRENGTH


def _link_scales(fit: TorqueFit) -> tuple[Array, Array]:
    """(n,): the links' fitted torques over the model's, and their deviations as shares of that."""
    windows, terms = fit.windows, fit.terms
    modelled = windows.of_links + terms.has_gravity * windows.gravity
    shares = modelled * (fit.weights > 0)
    shares = shares / np.maximum((shares**2).sum(axis=0), 1e-12)
    sums = terms.by_joint({INERTIA: 1})
    sums[:, terms.inertias] = np.einsum("wj,wjp->jp", shares, windows.by_inertias)
    sums[:, terms.moments] = np.einsum("wj,wjp->jp", shares, windows.by_moments) * terms.has_gravity
    scales = sums @ fit.posterior.mean
    is_lost = np.sqrt((modelled**2).mean(axis=0)) < fit.scatter  # then only the prior on the rotor speaks
    return scales, np.where(is_lost, np.inf, fit.deviations(sums) / np.maximum(np.abs(scales), 1e-9))


def _is_loaded(terms: TorqueTerms, windows: Windows) -> Array:
    """(n,): whether the torques carry so much weight that it shows without any motion."""
    return np.asarray(terms.has_gravity * np.abs(windows.gravity).mean(axis=0) > terms.usual / 3)


def _is_within(values: Array | float, ends: tuple[float, float]) -> Array:
    return np.asarray((ends[0] < values) & (values < ends[1]))


def _of_motion(task: RecoverTask, windows: Windows) -> Array:
    """(W, n) N·m without gravity, by the model, or with a usual friction where that states none."""
    model = task.arm.kinematics
    friction = np.where(model.friction > 0, model.friction, USUAL_FRICTION * task.arm.peak_torque)
    return np.asarray(windows.inertial + friction * windows.directions + model.damping * windows.speeds)


def _has_gravity(task: RecoverTask, windows: Windows, efforts: Array) -> bool:
    """Whether the loaded joints show their weight, in N·m or in whatever unit their motion shows."""
    of_motion, steady = _rough_parts(windows, efforts)
    loads = (windows.gravity**2).sum(axis=0) * efforts.any(axis=0)
    joint = int(loads.argmax())
    if not loads[joint]:
        return False
    gravity = abs(steady[:, joint] @ windows.gravity[:, joint]) / loads[joint]
    modelled = float(np.linalg.norm(_of_motion(task, windows)[:, joint]))
    moving = float(np.linalg.norm(of_motion[:, joint])) / max(modelled, 1e-9)
    unit = moving if windows.has_slid[joint] else min(gravity, 1) if gravity > 0.02 else 1
    if _is_within(unit, (1 / OTHER_UNIT, ANY_WEIGHT)):
        return bool(gravity > LEAST_GRAVITY)
    return bool(gravity > LEAST_GRAVITY * unit / ANY_GUESS or _is_within(gravity, IN_NEWTON_METRES))


def _guessed_units(terms: TorqueTerms, windows: Windows, efforts: Array) -> Array:
    """(n,) with their signs. A joint whose motion and weight show nothing is like the others."""
    task, gravity = terms.task, terms.has_gravity * windows.gravity
    choices = gravity + _of_motion(task, windows), gravity + windows.of_links  # before and after the gears
    modelled = max(choices, key=lambda each: np.abs(_correlations(efforts, each)) @ windows.has_slid)
    correlations = _correlations(efforts, modelled)
    by_motion = np.sign(correlations) * (np.abs(correlations) > CORRELATED) * windows.has_slid
    is_loaded = _is_loaded(terms, windows)
    own = np.where(by_motion, by_motion, np.sign((efforts * gravity).sum(axis=0)) * is_loaded)
    usual = own.sum() or (efforts * modelled).sum()
    sizes = np.linalg.norm(efforts, axis=0) / np.maximum(np.linalg.norm(modelled, axis=0), 1e-9)
    is_shown = (is_loaded | (by_motion != 0)) & (sizes > 0)
    sizes = np.where(is_shown, sizes, np.median(sizes[is_shown]) if is_shown.any() else 1)
    return np.asarray(sizes * np.where(own, own, -1 if usual < 0 else 1))


def _correlations(first: Array, second: Array) -> Array:
    """(n,) between their columns."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    lengths = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return np.asarray((first * second).sum(axis=0) / np.maximum(lengths, 1e-9))


def _rough_columns(windows: Windows) -> Array:
    """(W, n, 6): three terms of motion, and three that are steady."""
    steady = windows.gravity, windows.lifts, np.ones_like(windows.lifts)
    return np.stack([windows.inertial, windows.directions, windows.speeds, *steady], axis=-1)


def _rough_parts(windows: Windows, torques: Array) -> tuple[Array, Array]:
    """(W, n) each: the part of `torques` that goes with the motion, and the rest. It needs no unit."""
    of_motion, columns = np.zeros_like(torques), _rough_columns(windows)
    for joint in np.flatnonzero(windows.has_slid):
        own = columns[:, joint]
        rows = windows.is_sliding[:, joint]
        if np.ptp(windows.directions[rows, joint]) < 1:  # one way only: friction and a bias are alike
            own, rows = own[:, :-1], np.ones_like(rows)
        factors = np.linalg.lstsq(own[rows], torques[rows, joint], rcond=1e-4)[0]
        of_motion[:, joint] = own[:, :3] @ factors[:3]
    return of_motion, torques - of_motion


def _best_delay(windows: Windows, integral: Signal) -> float:
    """The one with which the torques are best explained. Of those that do as well, the shortest."""
    torques, columns = np.array([windows.means(integral, delay) for delay in DELAYS]), _rough_columns(windows)
    costs = 1e-3 * np.abs(DELAYS)
    for joint in np.flatnonzero(windows.is_sliding.sum(axis=0) >= 2 * LEAST_WINDOWS):
        rows = windows.is_sliding[:, joint]
        own, terms = torques[:, rows, joint].T, columns[rows, joint]
        misfits = own - terms @ np.linalg.lstsq(terms, own, rcond=1e-6)[0]
        costs += np.log(np.abs(misfits).mean(axis=0) + 1e-9)
    return round(float(DELAYS[costs.argmin()]), 4)
