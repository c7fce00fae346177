"""Feeds a calibrator with a tracker's recorded readings of a hand that moves."""

import numpy as np
from scipy.spatial.transform import Rotation

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.measurement import Measurement
from armscout_calibration.measurements.motion import Signal
from armscout_calibration.measurements.points import HandTurn
from armscout_calibration.measurements.tracked_motion import (
    GROUP_SECONDS,
    ReadingNoise,
    Views,
    averaged,
    middle_view,
)
from armscout_calibration.measurements.tracker import Mounting
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.calibrated_model import CalibratedModel

DELAYS = np.arange(-0.3, 0.301, 0.02)  # s by which a reading's stamp may follow the moment that it shows
SOME_READINGS = 400  # which stand for all of them
MOST_GROUPS, MOST_MEASUREMENTS = 600, 100
SAME_CONFIGURATION = 0.05  # rad. A model's error is the same there, so a second look adds nothing.
COMPUTED_NOISE = 0.0002  # m, under which no tracker's is
SAME_FRAME = 0.35  # rad from the model's hand, within which an orientation is taken to be that frame's
TURN_NOISE = 0.01  # rad on each axis of one reading, as a first guess
MOMENT = 0.05  # s either side, over which a velocity is taken
LOOKS_BACK, TURNED = (2.0, 0.5, 0.1), 0.003  # s, and the rad in them that show which way a joint last turned


def has_orientation(hand: Signal) -> bool:
    return bool((np.abs(np.linalg.norm(hand.values[:, 3:], axis=1) - 1) < 0.1).all())


def is_turned_as_hand(chain: Chain, angles: Signal, hand: Signal) -> bool:
    """For poses in the base frame."""
    some = hand.thinned(SOME_READINGS)
    believed = Rotation.from_matrix(chain.hand_frames(angles.at(some.seconds))[1])
    return bool(np.median((believed.inv() * _rotations(some.values)).magnitude()) < SAME_FRAME)


def is_noiseless(model: CalibratedModel, angles: Signal, hand: Signal) -> bool:
    some = hand.thinned(SOME_READINGS)
    errors = some.values[:, :3] - model.readings(angles.at(some.seconds - model.sensor.delay))
    return bool(np.median(np.abs(np.diff(errors, axis=0))) < COMPUTED_NOISE)


def fit_to_tracker(
    calibrator: Calibrator, angles: Signal, hand: Signal, mounting: Mounting, *, with_orientation: bool
) -> None:
    """Single readings find the tracker's pose, and averages of groups then refine the fit."""
    groups, rng = _distinct_groups(angles, hand), np.random.default_rng(0)
    delay, noise = rough_delay(calibrator.model.chain, angles, hand), ReadingNoise()
    calibrator.expect(mounting)
    if not groups:
        return
    calibrator.fit([middle_view(views, delay, mounting) for views in _views(angles, groups, delay)], rng)
    for _ in range(2):
        model = calibrator.model
        delay = model.sensor.delay
        views = _views(angles, groups, delay)
        found: list[Measurement | None] = [averaged(model, each, delay, noise, mounting) for each in views]
        if with_orientation:
            found.append(_turns(groups, views, delay, mounting))
        calibrator.fit(filter(None, found), rng)


def rough_delay(chain: Chain, angles: Signal, hand: Signal) -> float:
    """In any frame, and for any marker, a reading is linear in the entries of the hand's pose."""
    hand, spreads = hand.thinned(SOME_READINGS), []
    points = hand.values[:, :3]
    for delay in DELAYS:
        places, turns = chain.hand_frames(angles.at(hand.seconds - delay))
        entries = np.column_stack([places, turns.reshape(-1, 9), np.ones(len(places))])
        misfits = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        for _ in range(4):  # which weighs strays down
            weights = 1 / np.hypot(misfits, 2 * np.median(misfits) + COMPUTED_NOISE)[:, None]
            solution = np.linalg.lstsq(weights * entries, weights * points, rcond=1e-3)[0]
            misfits = np.linalg.norm(points - entries @ solution, axis=1)
        spreads.append(np.log(misfits + COMPUTED_NOISE).mean())
    return float(DELAYS[np.argmin(spreads + 0.1 * np.abs(DELAYS))])  # if all do as well, none


def _distinct_groups(angles: Signal, hand: Signal) -> list[Signal]:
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


def _views(angles: Signal, groups: list[Signal], delay: float) -> list[Views]:
    shown = np.concatenate([group.seconds for group in groups]) - delay
    now = angles.at(shown)
    velocities = (angles.at(shown + MOMENT) - angles.at(shown - MOMENT)) / (2 * MOMENT)
    directions = np.zeros_like(now)
    for seconds in LOOKS_BACK:
        turned = now - angles.at(shown - seconds)
        directions = np.where(np.abs(turned) > TURNED, np.sign(turned), directions)
    ends = np.cumsum([len(group) for group in groups])[:-1]
    columns = now, velocities, directions, np.vstack([group.values[:, :3] for group in groups])
    return [Views(*own) for own in zip(*(np.split(each, ends) for each in columns), strict=True)]


def _turns(groups: list[Signal], views: list[Views], delay: float, mounting: Mounting) -> HandTurn:
    """From each group, the orientation that is nearest to the others, which is hardly a flipped one."""
    rows = []
    for group, own in zip(groups, views, strict=True):
        row = np.abs(group.values[:, 3:] @ group.values[:, 3:].T).sum(axis=1).argmax()
        rows.append((own.angles[row], own.velocities[row], own.directions[row], group.values[row]))
    angles, velocities, directions, poses = map(np.array, zip(*rows, strict=True))
    motion = {"velocities": velocities, "directions": directions}
    turns = _rotations(poses).as_matrix()
    return HandTurn.of(angles + delay * velocities, turns, TURN_NOISE, mounting=mounting, **motion)


def _rotations(poses: Array) -> Rotation:
    return Rotation.from_quat(np.roll(poses[:, 3:], -1, axis=1))
