"""How far a fit misses the poses that it has not seen."""

import numpy as np

from armscout_calibration.estimation.fit import Fit, fitted
from armscout_calibration.estimation.hypotheses import Prior
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_core.arrays import Array
from armscout_core.scheduler import finish

FOLDS = 5
CONVERGED = 1.0  # the gain in log probability at which a fold's fit ends, once it has taken a step
MOST_NEIGHBOURHOODS = 30
SAME_POSE = (
    0.1  # rad in every joint. A model's error is the same there, so one pose would give away the other.
)


def neighbourhoods(angles: Array) -> Array:
    """(N,) numbers from 0, which poses share with their neighbours. Each new centre is the farthest pose."""
    nearest, numbers = np.abs(angles - angles[0]).max(axis=1), np.zeros(len(angles), int)
    for number in range(1, MOST_NEIGHBOURHOODS):
        if nearest.max() < SAME_POSE:
            break
        distances = np.abs(angles - angles[nearest.argmax()]).max(axis=1)
        numbers[distances < nearest], nearest = number, np.minimum(nearest, distances)
    return numbers


def held_out_misfits(
    prior: Prior, fit: Fit, measurements: MeasurementSet, is_used: Array, worth: float
) -> Array:
    """m (N,) by fits to the rows `is_used`, without each row's neighbours. NaN where none can predict it."""
    misfits, groups = np.full(len(measurements), np.nan), neighbourhoods(measurements.angles)
    for fold in range(FOLDS):
        is_fitted = is_used & (groups % FOLDS != fold)
        own = finish(
            fitted(
                prior,
                fit.faults,
                measurements[is_fitted],
                fit.geometry.errors,
                fit.spreads,
                converged=CONVERGED,
                worth=worth,
            )
        )
        can_be_tested = np.concatenate(
            [each.can_be_tested(rows) for each, rows in measurements.split(is_fitted)]
        )
        is_tested = can_be_tested & (groups % FOLDS == fold)
        misfits[is_tested] = measurements[is_tested].misfits(own.geometry)
    return misfits
