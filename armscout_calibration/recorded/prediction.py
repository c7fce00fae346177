"""How well the nominal model and a fit predict recorded torques."""

import numpy as np

from armscout_calibration.estimation.recorded_torques import fit_efforts
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.windows import Windows
from armscout_calibration.measurements.motion import Signal
from armscout_core.arrays import Array
from armscout_core.tasks.recover import RecoverTask


def held_out_errors(task: RecoverTask, windows: Windows, efforts: Signal, count: int) -> dict[str, float]:
    """Root mean squares in N·m, on the later windows, of predictions from the first `count`."""
    fit = fit_efforts(task, windows, efforts, count)
    misfits = fit.seen - nominal_torques(task, fit, count)
    errors = {
        "model": misfits,
        "model_with_offset": misfits - misfits[:count].mean(axis=0),
        "fitted": fit.seen - fit.expected,
    }
    return {name: _rms(own[count:, fit.is_measured]) for name, own in errors.items()}


def baseline_errors(fit: TorqueFit, earlier: TorqueFit) -> dict[str, float]:
    """Root mean squares in N·m while the joints move, of the model's predictions and of an earlier fit's."""
    mean, is_sliding = earlier.posterior.mean, fit.windows.is_sliding
    expected = {
        "model": nominal_torques(fit.terms.task, fit),
        "baseline": earlier.terms.rows(fit.windows, 0.0, mean) @ mean,
    }
    return {name: _rms((fit.seen - own)[is_sliding]) for name, own in expected.items()}


def nominal_torques(task: RecoverTask, fit: TorqueFit, count: int | None = None) -> Array:
    """(W, n) N·m. Without the rotors and the friction, if that suits the first `count` efforts better."""
    windows, model = fit.windows, task.arm.kinematics
    of_motion = windows.inertial + model.damping * windows.speeds + model.friction * windows.directions
    if not fit.terms.are_efforts:
        return np.asarray(of_motion)
    choices = (fit.terms.has_gravity * windows.gravity + each for each in (windows.of_links, of_motion))
    return np.asarray(min(choices, key=lambda each: float((fit.seen - each)[:count].var(axis=0).sum())))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
