"""How well the nominal model and a fit predict recorded torques."""

import numpy as np

from armscout_calibration.estimation.dynamics import DRY, INERTIA, VISCOUS
from armscout_calibration.estimation.torque_fit import TorqueFit, fit_efforts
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
    return {name: float(np.sqrt(np.mean(own[count:, fit.is_measured] ** 2))) for name, own in errors.items()}


def nominal_torques(task: RecoverTask, fit: TorqueFit, count: int | None = None) -> Array:
    """(W, n) N·m. Without the rotors and the friction, if that suits the first `count` efforts better."""
    windows = fit.windows
    friction = windows.terms[..., DRY] / task.law.envelope.max_torque * task.arm.kinematics.friction
    of_motion = windows.terms[..., INERTIA] + windows.terms[..., VISCOUS] + friction
    if fit.gravity_scale is None:
        return np.asarray(of_motion)
    choices = windows.gravity, windows.gravity + of_motion
    return min(choices, key=lambda each: float((fit.seen - each)[:count].var(axis=0).sum()))
