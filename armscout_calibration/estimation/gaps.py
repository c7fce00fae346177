"""The gap between a servo's command and its angle, live or recorded.

    command(t − delay) − angle(t) = bias − full sag · load + half the play · sign(velocity)

It is fitted to the moments at which the joint moves: at rest it may stand anywhere in its play.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from armscout_calibration.measurements.motion import Signal
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.servo_model import ServoModel

STEP, LONGEST_DELAY = 0.1, 0.5  # s between the moments that are used; and s
DELAYS = 51  # that are tried
MOVING, LEAST_MOMENTS = 0.04, 10  # rad/s, throughout three steps; and how many such each way
MOST_MOMENTS = 3000
REPEATS = 8.0  # moments that are worth one that is independent
ROUNDS, TAILS = 3, 2.5  # of reweighting; and the misfits from which a moment counts half
PRIORS = np.array([0.002, 0.2, 0.05])  # rad: the deviations of the bias, the full sag and half the play
LEAST_NOISE = 0.0003  # rad


@dataclass(frozen=True)
class GapFit:
    """Arrays are (n,), in rad, and zero for a joint that has not moved enough both ways."""

    delay: float  # s
    servos: ServoModel
    sag_deviations: Array  # of the full sags
    greatest_sags: Array  # in this motion
    is_judged: Array


def fit_gaps(chain: Chain, angles: Signal, commands: Signal) -> GapFit | None:
    """None if no joint has moved enough."""
    first, last = (
        max(angles.seconds[0], commands.seconds[0] + LONGEST_DELAY),
        min(angles.seconds[-1], commands.seconds[-1]),
    )
    times = np.arange(first, last, STEP)
    if len(times) < 2 * LEAST_MOMENTS:
        return None
    positions = angles.at(times)
    velocities = np.gradient(positions, STEP, axis=0)
    ways = (minimum_filter1d(velocities, 3, axis=0) > MOVING) * 1.0 - (
        maximum_filter1d(velocities, 3, axis=0) < -MOVING
    )
    is_unbroken = _is_unbroken(angles.seconds, times) & _is_unbroken(commands.seconds, times)
    rows = np.flatnonzero(is_unbroken & ways.any(axis=1))
    rows = rows[:: len(rows) // MOST_MOMENTS + 1]
    times, positions, ways = times[rows], positions[rows], ways[rows]
    is_judged = np.minimum((ways > 0).sum(axis=0), (ways < 0).sum(axis=0)) >= LEAST_MOMENTS
    if not is_judged.any():
        return None
    loads, delays = chain.loads(positions), np.linspace(0, LONGEST_DELAY, DELAYS)
    gaps = np.array([commands.at(times - delay) - positions for delay in delays])  # (D, N, n)
    means, deviations = np.zeros((2, DELAYS, len(is_judged), 3))
    costs = np.zeros(DELAYS)
    for joint in np.flatnonzero(is_judged):
        used = ways[:, joint] != 0
        columns = np.column_stack([np.ones(used.sum()), -loads[used, joint], ways[used, joint]])
        means[:, joint], deviations[:, joint], noises = _regressed(columns, gaps[:, used, joint])
        costs += used.sum() * np.log(noises)
    best = int(costs.argmin())
    servos = ServoModel(means[best, :, 1].clip(0), 2 * means[best, :, 2].clip(0))
    greatest = servos.full_sag * np.abs(loads).max(axis=0)
    return GapFit(float(delays[best]), servos, deviations[best, :, 1], greatest, is_judged)


def _is_unbroken(seconds: Array, times: Array) -> Array:
    """Whether no pause of a signal lies in the moments before or just after each of the `times`."""
    pauses = np.append(0, np.cumsum(np.diff(seconds) > 2 * STEP))
    before, after = (np.interp(times + shift, seconds, pauses) for shift in (-LONGEST_DELAY, 2 * STEP))
    return np.asarray(before == after)


def _regressed(columns: Array, gaps: Array) -> tuple[Array, Array, Array]:
    """For each delay's gaps (D, N): the terms (D, 3), their deviations, and the noise (D,). It is robust."""
    weights, noises = np.ones_like(gaps), np.full(len(gaps), 10 * LEAST_NOISE)
    for _ in range(ROUNDS):
        weighed = columns.T * (weights / (REPEATS * noises[:, None] ** 2))[:, None]  # (D, 3, N)
        covariances = np.linalg.inv(weighed @ columns + np.diag(PRIORS**-2))
        means = (covariances @ weighed @ gaps[..., None])[..., 0]
        misfits = np.abs(gaps - means @ columns.T)
        noises = np.hypot(1.25 * misfits.mean(axis=1), LEAST_NOISE)
        weights = 1 / (1 + (misfits / (TAILS * noises[:, None])) ** 2)
    return means, np.sqrt(np.einsum("dkk->dk", covariances)), noises
