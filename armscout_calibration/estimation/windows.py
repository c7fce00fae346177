"""A recording cut into the short windows that `DynamicsPosterior` learns from."""

from dataclasses import dataclass, fields

import numpy as np

from armscout_calibration.estimation.dynamics import DRY, LEAST_WINDOWS, SLIDING, DynamicsPosterior
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.tasks.recover import RecoverTask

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

    @property
    def has_slid(self) -> Array:
        """(n,): whether each joint moved through enough of them to say anything."""
        return np.asarray(self.is_sliding.sum(axis=0) >= LEAST_WINDOWS)

    def means(self, integral: Signal, delay: float) -> Array:
        """(W, n): a signal's mean over each window, if it acts `delay` s after its stamps."""
        areas = integral.at(self.ends - delay) - integral.at(self.starts - delay)
        return np.asarray(areas / (self.ends - self.starts)[:, None])

    def fitted_count(self) -> int:
        """How many of the first windows a fit may use, if the others are to test it."""
        moving = np.flatnonzero(self.is_sliding.any(axis=1))
        return int(moving[int(FITTED_SHARE * len(moving))]) if len(moving) else 0


def cut(task: RecoverTask, chain: Chain, motion: RecordedMotion, torques: Signal) -> Windows | None:
    """Those in which both the joint states and `torques` are unbroken. None if there is none."""
    seconds, angles = motion.angles.seconds, motion.angles.values
    period = float(np.median(np.diff(seconds)))
    length = int(np.ceil(WINDOW / period))
    rows = np.arange(0, len(seconds) - length, length)[:, None] + np.arange(length + 1)
    if period > LONGEST_PERIOD or not len(rows):
        return None
    latest = torques.seconds[np.maximum(np.searchsorted(torques.seconds, seconds, side="right") - 1, 0)]
    has_torque = np.abs(seconds - latest) <= GAP * max(period, np.median(np.diff(torques.seconds)))
    is_sound = has_torque & (motion.is_driven | (torques is not motion.applied))
    rows = rows[is_sound[rows].all(axis=1) & (np.diff(seconds[rows]) <= GAP * period).all(axis=1)]
    if not len(rows):
        return None
    lengths = np.ptp(seconds[rows], axis=1)[:, None]
    speeds = (angles[rows[:, -1]] - angles[rows[:, 0]]) / lengths
    is_moving = (np.abs(speeds) > SLIDING).any(axis=1)
    kept = np.sort(np.append(_spread(is_moving, MOST_MOVING), _spread(~is_moving, MOST_STILL)))
    rows, speeds, lengths = rows[kept], speeds[kept], lengths[kept]
    velocities, dynamics = motion.velocities[rows], DynamicsPosterior(task.law, task.arm.new_model())
    each_window = (
        dynamics.motion_terms(seconds[own], angles[own], velocity, chain)
        for own, velocity in zip(rows, velocities, strict=True)
    )
    terms, is_sliding = (np.array(part) for part in zip(*each_window, strict=True))
    terms = terms.swapaxes(1, 2)
    # A joint that starts or stops within a window meets only a part of its friction.
    partial = np.clip(speeds / SLIDING, -1, 1) * task.law.envelope.max_torque
    terms[..., DRY] = np.where(is_sliding, terms[..., DRY], partial)
    middles = angles[rows[:, (length + 1) // 2]]
    return Windows(
        starts=seconds[rows[:, 0]],
        ends=seconds[rows[:, -1]],
        angles=middles,
        speeds=speeds,
        accelerations=(velocities[:, -1] - velocities[:, 0]) / lengths,
        gravity=gravity_torques(task, chain, middles),
        terms=terms,
        is_sliding=is_sliding,
    )


def why_no_windows(motion: RecordedMotion) -> str:
    period = float(np.median(np.diff(motion.angles.seconds)))
    if period > LONGEST_PERIOD:
        return f"the joint states come at {1 / period:.2g} Hz, which is too slow to fit the torques"
    return f"the torques never drove the arm for {WINDOW:.2f} s without a gap in them or in the joint states"


def gravity_torques(task: RecoverTask, chain: Chain, angles: Array) -> Array:
    """(N, n) N·m at the joint angles (N, n), by the model's masses in the geometry of `chain`."""
    model = task.arm.new_model()
    FrameCorrector(model.model, task.links).apply(chain.frame_corrections)
    return np.array([model.gravity_torques(each) for each in angles])


def _spread(is_meant: Array, most: int) -> Array:
    rows = np.flatnonzero(is_meant)
    return rows[:: len(rows) // most + 1]
