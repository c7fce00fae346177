"""Measurements from a tracker's recorded readings of a hand that moves."""

import numpy as np
from scipy.spatial.transform import Rotation

from armscout_calibration.measurements.measurement import Measurement
from armscout_calibration.measurements.motion import Signal
from armscout_calibration.measurements.points import GROUP_SECONDS, NOISE, HandPoint, LeverPoint, averaged
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain

LAGS = np.arange(-0.3, 0.301, 0.005)  # s by which a reading's stamp may follow the moment that it shows
LAG_READINGS = 400
MOST_GROUPS, MOST_MEASUREMENTS = 600, 100
SAME_CONFIGURATION = 0.05  # rad. A model's error is the same there, so a second look adds nothing.
COMPUTED_NOISE = 0.0002  # m, under which no tracker's is
SAME_FRAME = 0.35  # rad from the model's hand, within which an orientation is taken to be that frame's


def shows_orientation(chain: Chain, angles: Signal, hand: Signal) -> bool:
    if not (np.abs(np.linalg.norm(hand.values[:, 3:], axis=1) - 1) < 0.1).all():
        return False
    some = hand.thinned(LAG_READINGS)
    believed = Rotation.from_matrix(chain.hand_frames(angles.at(some.seconds))[1])
    return bool(np.median((believed.inv() * _rotations(some.values[:, 3:])).magnitude()) < SAME_FRAME)


def is_noiseless(chain: Chain, angles: Signal, hand: Signal) -> bool:
    some = hand.thinned(LAG_READINGS)
    errors = some.values[:, :3] - chain.hands(angles.at(some.seconds - best_lag(chain, angles, hand)))
    return bool(np.median(np.abs(np.diff(errors, axis=0))) < COMPUTED_NOISE)


def _rotations(quaternions: Array) -> Rotation:
    return Rotation.from_quat(np.roll(quaternions, -1, axis=1))


def distinct_groups(angles: Signal, hand: Signal) -> list[Signal]:
    """Short runs of readings, each in another configuration."""
    starts = np.unique((hand.seconds // GROUP_SECONDS).astype(int)) * GROUP_SECONDS
    starts = starts[:: len(starts) // MOST_GROUPS + 1]
    middles, kept = angles.at(starts + GROUP_SECONDS / 2), [0]
    for row, middle in enumerate(middles):
        if np.abs(middles[kept] - middle).max(axis=1).min() > SAME_CONFIGURATION:
            kept.append(row)
    groups = (
        hand.between(start, start + GROUP_SECONDS)
        for start in starts[kept][:: len(kept) // MOST_MEASUREMENTS + 1]
    )
    return [group for group in groups if len(group)]


def best_lag(chain: Chain, angles: Signal, hand: Signal) -> float:
    hand = hand.thinned(LAG_READINGS)
    moments = (hand.seconds - LAGS[:, None]).ravel()
    errors = hand.values[:, :3] - chain.hands(angles.at(moments)).reshape(len(LAGS), -1, 3)
    spreads = np.linalg.norm(errors - np.median(errors, axis=1, keepdims=True), axis=2).mean(axis=1)
    return float(LAGS[(spreads * (1 + 0.05 * np.abs(LAGS))).argmin()])  # if all do as well, none


def group_measurements(
    chain: Chain, angles: Signal, groups: list[Signal], lag: float, lever: Array
) -> Measurement:
    """One for each group, of the point at `lever` (3,) m in the hand's frame."""
    ends = np.cumsum([len(group) for group in groups])[:-1]
    readings = np.vstack([group.values for group in groups])
    configurations = angles.at(np.concatenate([group.seconds for group in groups]) - lag)
    points = readings[:, :3] + (_rotations(readings[:, 3:]).apply(lever) if lever.any() else 0)
    steps = np.diff(points - chain.hands(configurations, lever), axis=0)
    noise = max(NOISE, float(np.median(np.abs(steps))) if len(steps) else 0)  # about one reading's
    rows = []
    for own_angles, own_points in zip(np.split(configurations, ends), np.split(points, ends), strict=True):
        middle, point, count = averaged(chain, own_angles, own_points, noise, lever)
        # However many readings there are, a camera's own errors do not average away.
        rows.append((middle, np.eye(3) * np.sqrt(np.clip(count, 0.01, 6)) / noise, point, lever))
    columns = [np.array(column) for column in zip(*rows, strict=True)]
    return LeverPoint(*columns) if lever.any() else HandPoint(*columns[:3])
