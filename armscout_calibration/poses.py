"""Measured poses in; out a rigid model for a URDF, and how it fares on poses that it has not seen."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from armscout_calibration.calibrator import GeometryCalibrator
from armscout_calibration.diagnosis.hand import sure_findings
from armscout_calibration.diagnosis.observability import poses_to_add, unknowables
from armscout_calibration.diagnosis.questions import OpenQuestion
from armscout_calibration.estimation.cross_validation import SAME_POSE, held_out_misfits, neighbourhoods
from armscout_calibration.estimation.fit import Fit, fitted
from armscout_calibration.estimation.hypotheses import BACKGROUND, Prior
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import GIVE, PLAY
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.points import HandPoint, HandTurn
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.robot.faults import Diagnosis
from armscout_core.robot.sensor_model import SensorModel
from armscout_core.scheduler import finish

LEAST_POSES = 12  # that differ
MOST_DIAGNOSED, MOST_FITTED = 300, 1000  # poses. More would add nothing, beside what the model leaves out.
REPEAT = 0.001  # rad, to which a repeated pose is the same
BETTER = 0.9  # of the uncorrected error, that a calibrated model may leave
STRAY = 6.0  # times the median misfit
MOST_MISFIT = 0.02  # of the arm's length


@dataclass(frozen=True)
class PoseCalibration:
    """What N measured positions show of an arm. Lengths are in m."""

    chain: Chain  # the best rigid one, which a URDF can hold
    encoder_offsets: Array  # (n,) rad, which the chain includes
    sensor: SensorModel | None  # None for sockets
    diagnosis: Diagnosis  # it has a problem if the measurements cannot be trusted
    questions: list[OpenQuestion]  # what they cannot tell
    to_add: list[OpenQuestion]  # the poses that would help most
    angles: Array  # (N, n)
    residuals: Array  # (N, 3) of the chain
    before: Array  # (N,): the misfit of the uncorrected model, with the sensor fitted to other poses
    after: Array  # (N,): that of a chain that was fitted to other poses. Both are NaN if none can tell.
    is_stray: Array  # (N,)

    @property
    def error_before(self) -> float:
        return float(np.nanmean(self.before[~self.is_stray]))

    @property
    def error_after(self) -> float:
        return float(np.nanmean(self.after[~self.is_stray]))

    @property
    def refusal(self) -> str | None:
        """Why the chain must not be used."""
        if self.diagnosis.problem or self.error_after <= BETTER * self.error_before:
            return self.diagnosis.problem
        figures = f"{1000 * self.error_after:.2f} mm against {1000 * self.error_before:.2f} mm"
        return f"on poses that were not fitted it is no better than the uncorrected model: {figures}"

    @property
    def noise(self) -> float:
        """On each axis: the sensor's own, and all that the chain leaves out."""
        return float(np.sqrt(np.mean(self.residuals[~self.is_stray] ** 2)))


def calibrate_poses(links: Links, measurements: Iterable[Measurement]) -> PoseCalibration:
    """The faults come from a model with give and backlash, and the chain from one without."""
    everything, rng = MeasurementSet(measurements), np.random.default_rng(0)
    is_position = (
        np.concatenate([[], *(np.full(len(each), type(each) is not HandTurn) for each in everything)]) > 0
    )
    groups = _require_variety(everything)
    ranks = _ranks(everything, rng)
    calibrator = GeometryCalibrator(links)
    calibrator.fit(everything[ranks < MOST_DIAGNOSED], rng)
    posterior = calibrator.posterior
    posterior.settle(rng)
    diagnosis, questions = sure_findings(posterior, np.ones(len(links.home), bool))
    questions, to_add = questions + unknowables(posterior), poses_to_add(posterior)

    posterior.measurements, best, is_used = everything, posterior.fits[0], ranks < MOST_FITTED
    rigid, rigid_prior = _without((GIVE, PLAY), posterior, best, best.faults, everything[is_used])
    nominal, nominal_prior = _without(tuple(BACKGROUND), posterior, best, 0, everything[is_used])
    residuals = np.vstack([each.residuals(rigid.geometry) for each in everything[is_position]])
    misfits, layout = np.linalg.norm(residuals, axis=1), rigid.geometry.layout
    after = held_out_misfits(rigid_prior, rigid, everything, groups, is_used)[is_position]
    calibration = PoseCalibration(
        Chain(links, rigid.geometry.chain.frame_corrections),
        rigid.geometry.errors[layout.offsets],
        posterior.mounting.fitted(rigid.geometry) if len(everything.of_kind(HandPoint)) else None,
        diagnosis,
        questions,
        to_add,
        everything.angles[is_position],
        residuals,
        held_out_misfits(nominal_prior, nominal, everything, groups, is_used)[is_position],
        after,
        misfits > STRAY * max(np.median(misfits), np.nanmedian(np.append(after, 0))),
    )
    diagnosis.problem = _problem(calibration, layout.length)
    if calibration.refusal:  # a fault must hold on poses that were not fitted
        diagnosis.faults = []
    return calibration


def _require_variety(measurements: MeasurementSet) -> Array:
    """Returns each row's neighbourhood."""
    groups = neighbourhoods(measurements.angles) if len(measurements) else np.zeros(0, int)
    rows, count = max(map(len, measurements), default=0), len(set(groups.tolist()))
    needed = f"at least {LEAST_POSES} different ones are needed, and 20 or more are better"
    if rows < LEAST_POSES:
        raise InputError(f"there are too few poses: {rows}; {needed}")
    if count < LEAST_POSES:
        near = f"within {np.degrees(SAME_POSE):.0f}° in every joint of just {count} of them"
        raise InputError(f"the poses are too much alike: all {rows} lie {near}; {needed}")
    return groups


def _ranks(measurements: MeasurementSet, rng: np.random.Generator) -> Array:
    """(N,): the poses in a random order. A repeat within one batch is no new evidence, and so comes never."""
    poses = np.unique((measurements.angles / REPEAT).round(), axis=0, return_inverse=True)[1].ravel()
    ranks, is_first = rng.permutation(poses.max() + 1)[poses], []
    for _, own in measurements.split(poses):
        is_first.append(np.isin(np.arange(len(own)), np.unique(own, return_index=True)[1]))
    return np.where(np.concatenate(is_first), ranks, np.inf)


def _without(
    fixed: tuple[str, ...], posterior: GeometryPosterior, best: Fit, faults: int, measurements: MeasurementSet
) -> tuple[Fit, Prior]:
    """A fit in which some groups of unknowns stay at zero."""
    prior = Prior(posterior.prior.layout, sees_base=posterior.prior.sees_base, fixed=fixed)
    return finish(
        fitted(prior, faults, measurements, best.geometry.in_layout(prior.layout).errors, best.spreads)
    ), prior


def _problem(calibration: PoseCalibration, length: float) -> str | None:
    if np.isnan(calibration.after).all():
        return "the model cannot be tested, because no socket has poses that differ"
    if (error := calibration.error_after) > MOST_MISFIT * length:
        remedy = "check the joints' order and signs, and the units"
        return f"no model explains the measurements: the best misses them by {1000 * error:.0f} mm; {remedy}"
    return None
