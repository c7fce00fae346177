"""A recording cut into the short windows that `DynamicsPosterior` learns from."""

from dataclasses import dataclass, fields

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.estimation.dynamics import DRY, SLIDING
from armscout_calibration.recorded.evidence import Evidence, Signal
from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import FrameCorrector

WINDOW = 0.235  # s. Longer than in practice, because gentle motion has little acceleration beside its noise.
MOST_MOVING, MOST_STILL = 1200, 200  # windows, spread over a long recording
GAP = 2.5  # usual periods between two joint states, beyond which a window is left out
LONGEST_PERIOD = 0.15  # s between joint states; at less than that rate, no acceleration can be told
FITTED_SHARE = 0.7  # of the windows with motion. The rest test the fit.


@dataclass(frozen=True)
class Windows:
    """W windows of n joints, in the order of time."""

    starts: Array  # (W,) s
    ends: Array
    angles: Array  # (W, n) rad, in the middle
    speeds: Array  # (W, n) rad/s
    accelerations: Array  # (W, n) rad/s²
    gravity: Array  # (W, n) N·m, by the model
    terms: Array  # (W, n, 5) N·m, as `DynamicsPosterior` orders them
    is_sliding: Array  # (W, n)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Array | slice) -> "Windows":
        return Windows(*(getattr(self, each.name)[rows] for each in fields(self)))

    def means(self, integral: Signal, delay: float) -> Array:
        """(W, n): a signal's mean over each window, if it acts `delay` s after its stamps."""
        areas = integral.at(self.ends - delay) - integral.at(self.starts - delay)
        return np.asarray(areas / (self.ends - self.starts)[:, None])

    def fitted_count(self) -> int:
        """How many of the first windows a fit may use, if the others are to test it."""
        moving = np.flatnonzero(self.is_sliding.any(axis=1))
        return int(moving[int(FITTED_SHARE * len(moving))]) if len(moving) else 0


def cut(evidence: Evidence, calibrator: Calibrator, torques: Signal) -> Windows | None:
    """Those in which both the joint states and `torques` are unbroken. None if there is none."""
    seconds, angles = evidence.angles.seconds, evidence.angles.values
    period = float(np.median(np.diff(seconds)))
    length = int(np.ceil(WINDOW / period))
    rows = np.arange(0, len(seconds) - length, length)[:, None] + np.arange(length + 1)
    if period > LONGEST_PERIOD or not len(rows):
        return None
    latest = torques.seconds[np.maximum(np.searchsorted(torques.seconds, seconds, side="right") - 1, 0)]
    has_torque = np.abs(seconds - latest) <= GAP * max(period, np.median(np.diff(torques.seconds)))
    is_sound = has_torque & (evidence.is_driven | (torques is not evidence.applied))
    rows = rows[is_sound[rows].all(axis=1) & (np.diff(seconds[rows]) <= GAP * period).all(axis=1)]
    if not len(rows):
        return None
    lengths = np.ptp(seconds[rows], axis=1)[:, None]
    speeds = (angles[rows[:, -1]] - angles[rows[:, 0]]) / lengths
    is_moving = (np.abs(speeds) > SLIDING).any(axis=1)
    kept = np.sort(np.append(_spread(is_moving, MOST_MOVING), _spread(~is_moving, MOST_STILL)))
    rows, speeds, lengths = rows[kept], speeds[kept], lengths[kept]
    velocities = evidence.velocities[rows]
    each_window = (
        calibrator.dynamics.motion_terms(
            seconds[own], angles[own], velocity, calibrator.posterior.geometry.chain
        )
        for own, velocity in zip(rows, velocities, strict=True)
    )
    terms, is_sliding = (np.array(part) for part in zip(*each_window, strict=True))
    terms = terms.swapaxes(1, 2)
    # A joint that starts or stops within a window meets only a part of its friction.
    partial = np.clip(speeds / SLIDING, -1, 1) * calibrator.task.law.envelope.max_torque
    terms[..., DRY] = np.where(is_sliding, terms[..., DRY], partial)
    middles = angles[rows[:, (length + 1) // 2]]
    return Windows(
        starts=seconds[rows[:, 0]],
        ends=seconds[rows[:, -1]],
        angles=middles,
        speeds=speeds,
        accelerations=(velocities[:, -1] - velocities[:, 0]) / lengths,
        gravity=gravity_torques(calibrator, middles),
        terms=terms,
        is_sliding=is_sliding,
    )


def gravity_torques(calibrator: Calibrator, angles: Array) -> Array:
    """(N, n) N·m at the joint angles (N, n), by the model's masses in the corrected geometry."""
    model = calibrator.task.arm.new_model()
    FrameCorrector(model.model, calibrator.task.links).apply(
        calibrator.posterior.geometry.chain.frame_corrections
    )
    return np.array([model.gravity_torques(each) for each in angles])


def _spread(is_meant: Array, most: int) -> Array:
    rows = np.flatnonzero(is_meant)
    return rows[:: len(rows) // most + 1]
