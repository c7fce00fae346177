"""Measured poses in; out a rigid model for a URDF, and how it fares on poses that it has not seen."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from armscout_calibration.calibrator import GeometryCalibrator
from armscout_calibration.diagnosis.hand import sure_findings
from armscout_calibration.diagnosis.observability import correction_and_doubt, poses_to_add, unknowables
from armscout_calibration.diagnosis.questions import OpenQuestion
from armscout_calibration.estimation.cross_validation import SAME_POSE, held_out_misfits, neighbourhoods
from armscout_calibration.estimation.fit import Fit, fitted
from armscout_calibration.estimation.hypotheses import BACKGROUND, Prior
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import GIVE, OFFSETS, PLAY, Geometry
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.points import LEVER, HandPoint, HandTurn
from armscout_calibration.measurements.touches import Touch
from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import Links
from armscout_core.robot.faults import Diagnosis
from armscout_core.robot.sensor_model import SensorModel
from armscout_core.scheduler import finish

LEAST_POSES = 12  # that differ
MOST_DIAGNOSED, MOST_FITTED = 200, 1000  # poses. More would add nothing, beside what the model leaves out.
# What a rigid chain leaves out is much the same in neighbouring poses, so beyond so many each is worth less.
INDEPENDENT = 25
REPEAT = 0.001  # rad, to which a repeated pose is the same
BETTER = 0.9  # of the uncorrected error, that a calibrated model may leave
# A fit at one place of a Gen3 lite left 68% there, and was no better elsewhere. Useful ones left under 40%.
BETTER_AT_ONE_PLACE, ONE_PLACE = 0.5, 0.15  # the latter of the arm's length
# Times the hand's uncertainty. Smaller corrections by planes made a real arm worse as often as better.
CLEAR_CORRECTION = 1.0
STRAY = 6.0  # times the median misfit
MOST_STRETCH = 0.005  # by which an arm may be larger or smaller than its model
MOST_TURN_MISFIT = 0.15  # rad
MOST_MISFIT = 0.02  # of the arm's length


@dataclass(frozen=True)
class PoseCalibration:
    """What N measured positions show of an arm. Lengths are in m."""

    chain: Chain  # the best rigid one, which a URDF can hold
    encoder_offsets: Array  # (n,) rad, which the chain includes
    sensor: SensorModel | None  # None for sockets and touches
    diagnosis: Diagnosis  # it has a problem if the measurements cannot be trusted
    questions: list[OpenQuestion]  # what they cannot tell
    to_add: list[OpenQuestion]  # the poses that would help most
    angles: Array  # (N, n)
    residuals: Array  # (N, 3) of the chain
    before: Array  # (N,): the misfit of the uncorrected model, with the sensor fitted to other poses
    after: Array  # (N,): that of a chain that was fitted to other poses. Both are NaN if none can tell.
    is_stray: Array  # (N,)
    # If only planes were touched: how far the chain moves the hand, and how uncertain the hand is.
    correction_and_doubt: tuple[float, float] | None

    @property
    def error_before(self) -> float:
        return float(np.nanmean(self.before[~self.is_stray]))

    @property
    def error_after(self) -> float:
        return float(np.nanmean(self.after[~self.is_stray]))

    @property
    def refusal(self) -> str | None:
        """Why the chain must not be used."""
        if self.diagnosis.problem:
            return self.diagnosis.problem
        left = self.error_after / max(self.error_before, 1e-12)
        figures = f"{1000 * self.error_after:.2f} mm against {1000 * self.error_before:.2f} mm"
        if left > BETTER:
            return f"on poses that were not fitted it is no better than the uncorrected model: {figures}"
        moved, doubt = self.correction_and_doubt or (np.inf, 0)
        if moved < CLEAR_CORRECTION * doubt:
            sizes = f"it moves the hand by {1000 * moved:.1f} mm, and is uncertain by {1000 * doubt:.1f} mm"
            return (
                f"planes cannot show that it is better in all directions: {sizes}; use sockets or a tracker"
            )
        hands = self.chain.hands(self.angles[~self.is_stray])
        if (
            left > BETTER_AT_ONE_PLACE
            and np.ptp(hands, axis=0).max() < ONE_PLACE * self.chain.links.lengths.sum()
        ):
            gain = f"it gains so little where it was measured ({figures}) that it may be worse elsewhere"
            return f"{gain}; measure at a second place too"
        return None

    @property
    def noise(self) -> float:
        """On each axis: the sensor's own, and all that the chain leaves out."""
        return float(np.sqrt(np.mean(self.residuals[~self.is_stray] ** 2)))


def calibrate_poses(links: Links, measurements: Iterable[Measurement]) -> PoseCalibration:
    """The faults come from a model with give and backlash, and the chain from one without."""
    calibrator, rng = GeometryCalibrator(links), np.random.default_rng(0)
    given = MeasurementSet(measurements)
    positions = MeasurementSet(each for each in given if not isinstance(each, HandTurn))
    _require_variety(positions)
    calibrator.fit(positions[_ranks(positions) < MOST_DIAGNOSED], rng)
    posterior = calibrator.posterior
    turns, notes = _credible_turns(given.of_kind(HandTurn), posterior.geometry)
    everything = MeasurementSet([*positions, *turns])
    ranks = _ranks(everything)
    posterior.measurements = everything[ranks < MOST_DIAGNOSED]
    posterior.settle(rng)
    diagnosis, questions = sure_findings(posterior, np.ones(len(links.home), bool))
    diagnosis.notes += notes
    questions, to_add = questions + unknowables(posterior), poses_to_add(posterior)

    # The arm's size and the tracker's scale look alike. The tracker is believed, if the arm can explain it.
    best, scale = posterior.fits[0], posterior.sensor.scale
    exact = (posterior.mounting.key("scale"),) if abs(scale - 1) < MOST_STRETCH else ()
    if not exact:
        text = f"the tracker's lengths are {scale:.3f} times the model's, so the arm's size is left as it was"
        questions.append(OpenQuestion(text, "check the tracker against a known length"))
    posterior.measurements, is_used = everything, ranks < MOST_FITTED
    rigid, after = _tested(posterior, best, best.faults, (GIVE, PLAY, *exact), is_used)
    before = _tested(posterior, best, 0, (*BACKGROUND, *exact), is_used)[1]
    residuals = np.vstack(
        [each.residuals(rigid) * (each.normals if isinstance(each, Touch) else 1) for each in positions]
    )
    misfits = np.linalg.norm(residuals, axis=1)
    chain = Chain(links, rigid.chain.frame_corrections)
    by_planes_alone = len(positions.of_kind(Touch)) == len(positions)
    calibration = PoseCalibration(
        chain,
        rigid[OFFSETS],
        posterior.mounting.fitted(rigid) if len(positions.of_kind(HandPoint)) else None,
        diagnosis,
        questions,
        to_add,
        positions.angles,
        residuals,
        before[: len(positions)],
        after[: len(positions)],
        misfits > STRAY * max(np.median(misfits), np.nanmedian(np.append(after[: len(positions)], 0))),
        correction_and_doubt(posterior, chain) if by_planes_alone else None,
    )
    diagnosis.problem = _problem(calibration, rigid.layout.length)
    if calibration.refusal:  # a fault must hold on poses that were not fitted
        diagnosis.faults = []
    return calibration


def _require_variety(measurements: MeasurementSet) -> None:
    rows = len(measurements)
    needed = f"at least {LEAST_POSES} different ones are needed, and 20 or more are better"
    if rows < LEAST_POSES:
        raise InputError(f"there are too few poses: {rows}; {needed}")
    if (count := neighbourhoods(measurements.angles).max() + 1) < LEAST_POSES:
        differ = f"only {count} of the {rows} differ from each other by {np.degrees(SAME_POSE):.0f}° or more"
        raise InputError(f"the poses are too much alike: {differ}; {needed}")


def _ranks(measurements: MeasurementSet) -> Array:
    """(N,): the poses in a random order. A repeat within one batch is no new evidence, and so comes never."""
    poses = np.unique((measurements.angles / REPEAT).round(), axis=0, return_inverse=True)[1].ravel()
    ranks, is_first = np.random.default_rng(0).permutation(poses.max() + 1)[poses], []
    for _, own in measurements.split(poses):
        is_first.append(np.isin(np.arange(len(own)), np.unique(own, return_index=True)[1]))
    return np.where(np.concatenate(is_first), ranks, np.inf)


def _credible_turns(turns: MeasurementSet, geometry: Geometry) -> tuple[list[HandTurn], list[str]]:
    """Those that agree with a geometry from the positions alone, and a note on any others."""
    kept, notes = [], []
    for batch in turns:
        assert isinstance(batch, HandTurn)
        # A steady turn on the hand may be the last joint's offset, which the positions do not show.
        free = replace(batch, mounting=replace(batch.mounting, marker_turn=None))
        misfits = np.linalg.norm(free.residuals(geometry.with_values(free.start(geometry))), axis=1)
        if (miss := np.median(misfits) / LEVER) < MOST_TURN_MISFIT:
            kept.append(batch)
        else:
            notes.append(
                f"the orientations miss by {np.degrees(miss):.0f}°, and are left out; check their convention"
            )
    return kept, notes


def _tested(
    posterior: GeometryPosterior, start: Fit, faults: int, fixed: tuple[str, ...], is_used: Array
) -> tuple[Geometry, Array]:
    """A fit in which the groups `fixed` stay at zero, and its misfits (N,) in cross-validation."""
    prior = Prior(posterior.prior.layout, sees_base=posterior.prior.sees_base, fixed=fixed)
    errors, measurements = start.geometry.in_layout(prior.layout).errors, posterior.measurements
    worth = float(np.clip(INDEPENDENT / is_used.sum(), max(each.least_worth for each in measurements), 1))
    fit = finish(fitted(prior, faults, measurements[is_used], errors, start.spreads, worth=worth))
    return fit.geometry, held_out_misfits(prior, fit, measurements, is_used, worth)


def _problem(calibration: PoseCalibration, length: float) -> str | None:
    if np.isnan(calibration.after).all():
        return "the model cannot be tested, because no socket or plane has enough poses that differ"
    if (error := calibration.error_after) > MOST_MISFIT * length:
        remedy = "check the joints' order and signs, and the units"
        return f"no model explains the measurements: the best misses them by {1000 * error:.0f} mm; {remedy}"
    return None
