"""Feeds the geometry's posterior with a recorded hand."""

import numpy as np
from scipy.spatial.transform import Rotation

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.points import GROUP_SECONDS, NOISE, HandPoint, LeverPoint, averaged
from armscout_calibration.recorded.evidence import Signal
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.scheduler import finish

LAGS = np.arange(-0.3, 0.301, 0.005)  # s by which a reading's stamp may follow the moment that it shows
LAG_READINGS = 400
MOST_GROUPS, MOST_POSES = 600, 100
SAME_POSE = 0.05  # rad. A model's error is the same there, so a second look is no new evidence.
LEVER = 0.15  # m on the Jaco: an orientation counts as two more points, so far from the hand
COMPUTED_NOISE, COMPUTED_ERROR = 0.0002, 0.003  # m
SAME_FRAME = 0.35  # rad from the model's hand, within which an orientation is taken to be that frame's


def shows_orientation(calibrator: Calibrator, angles: Signal, hand: Signal) -> bool:
    some = _some(hand, LAG_READINGS)
    quaternions = some.values[:, 3:]
    if not (np.abs(np.linalg.norm(hand.values[:, 3:], axis=1) - 1) < 0.1).all():
        return False
    believed = Rotation.from_matrix(
        calibrator.posterior.geometry.chain.hand_frames(angles.at(some.seconds))[1]
    )
    return bool(np.median((believed.inv() * _rotations(quaternions)).magnitude()) < SAME_FRAME)


def seems_computed(calibrator: Calibrator, angles: Signal, hand: Signal) -> bool:
    """From the joint angles, as a driver's tool pose is: it is on the model's hand, and has no noise."""
    chain, some = calibrator.posterior.geometry.chain, _some(hand, LAG_READINGS)
    errors = some.values[:, :3] - chain.hands(angles.at(some.seconds - _best_lag(chain, angles, some)))
    is_smooth = np.median(np.abs(np.diff(errors, axis=0))) < COMPUTED_NOISE
    return bool(is_smooth and np.median(calibrator.hand_misfits()[0]) < COMPUTED_ERROR)


def learn_from_tracker(
    calibrator: Calibrator, angles: Signal, hand: Signal, *, with_orientation: bool
) -> None:
    """A better model gives a better lag and better sightings, so it goes round a few times."""
    posterior, rng = calibrator.posterior, np.random.default_rng(0)
    groups = _distinct_groups(angles, hand)
    levers = np.vstack([np.zeros(3), np.eye(3)[: 2 * with_orientation] * LEVER * calibrator.size])
    for _ in range(3):
        lag = _best_lag(posterior.geometry.chain, angles, _some(hand, LAG_READINGS))
        posterior.measurements = _measurements(posterior.geometry.chain, angles, groups, lag, levers)
        finish(posterior.update(rng))


def _some(signal: Signal, most: int) -> Signal:
    step = len(signal) // most + 1
    return Signal(signal.seconds[::step], signal.values[::step])


def _rotations(quaternions: Array) -> Rotation:
    return Rotation.from_quat(np.roll(quaternions, -1, axis=1))


def _distinct_groups(angles: Signal, hand: Signal) -> list[Signal]:
    starts = np.unique((hand.seconds // GROUP_SECONDS).astype(int)) * GROUP_SECONDS
    starts = starts[:: len(starts) // MOST_GROUPS + 1]
    poses, kept = angles.at(starts + GROUP_SECONDS / 2), [0]
    for row, pose in enumerate(poses):
        if np.abs(poses[kept] - pose).max(axis=1).min() > SAME_POSE:
            kept.append(row)
    groups = (
        hand.between(start, start + GROUP_SECONDS) for start in starts[kept][:: len(kept) // MOST_POSES + 1]
    )
    return [group for group in groups if len(group)]


def _best_lag(chain: Chain, angles: Signal, hand: Signal) -> float:
    moments = (hand.seconds - LAGS[:, None]).ravel()
    errors = hand.values[:, :3] - chain.hands(angles.at(moments)).reshape(len(LAGS), -1, 3)
    spreads = np.linalg.norm(errors - np.median(errors, axis=1, keepdims=True), axis=2).mean(axis=1)
    return float(LAGS[(spreads * (1 + 0.05 * np.abs(LAGS))).argmin()])  # if all do as well, none


def _measurements(
    chain: Chain, angles: Signal, groups: list[Signal], lag: float, levers: Array
) -> MeasurementSet:
    ends = np.cumsum([len(group) for group in groups])[:-1]
    readings = np.vstack([group.values for group in groups])
    poses = angles.at(np.concatenate([group.seconds for group in groups]) - lag)
    batches: list[Measurement] = []
    for lever in levers:
        rows = []
        points = readings[:, :3] + (_rotations(readings[:, 3:]).apply(lever) if lever.any() else 0)
        steps = np.diff(points - chain.hands(poses, lever), axis=0)
        noise = max(NOISE, float(np.median(np.abs(steps))) if len(steps) else 0)  # about one reading's
        for own_poses, own_points in zip(np.split(poses, ends), np.split(points, ends), strict=True):
            middle, point, count = averaged(chain, own_poses, own_points, noise, lever)
            # However many readings there are, a camera's own errors do not average away.
            rows.append((middle, np.eye(3) * np.sqrt(np.clip(count, 0.01, 6)) / noise, point, lever))
        columns = [np.array(column) for column in zip(*rows, strict=True)]
        batches.append(LeverPoint(*columns) if lever.any() else HandPoint(*columns[:3]))
    return MeasurementSet(batches)
