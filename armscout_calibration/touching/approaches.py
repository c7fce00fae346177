"""The descent to a candidate: where it starts, and how far it may go."""

from dataclasses import dataclass

import numpy as np

from armscout_calibration.touching.candidates import Candidates
from armscout_calibration.touching.descent import RAMP, STEADY, Descent
from armscout_calibration.touching.faces import Face
from armscout_calibration.touching.routes import Routes
from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.validity.checker import Constraint

RUN_UP = RAMP + STEADY + 0.15  # s
SWEEP = np.linspace(0, 1.2, 61)  # rad, each way from the candidate
STRIDE, LEAST_STEPS = 4, 3  # of those: between two that are checked, and that must be open beyond the face
BEYOND = 0.06  # m on the Jaco that a descent goes on beyond its doubt, for a face that is not as stated
JOINTS_TRIED = 2


@dataclass(frozen=True)
class Approach:
    """A touch, as planned."""

    face: Face
    contact: Array  # (n,), where the model has the hand on it
    start: Array  # (n,), clear of the face whatever the faults
    descent: Descent
    seconds: float  # of the descent, if the face is as far as it may be
    is_whole: bool  # whether it can go that far


def plan_approach(routes: Routes, found: Candidates, index: int) -> Job[Approach | None]:
    """By the joint with the longest lever that can."""
    face, contact, levers, doubt = found.face, found.angles[index], found.levers[index], found.doubts[index]
    clearance, press, lengths = routes.clearance, routes.cell.press, np.abs(levers)
    for joint in np.argsort(-lengths)[: min(np.count_nonzero(levers), JOINTS_TRIED)].tolist():
        up, speed = np.sign(levers[joint]) * np.eye(len(levers))[joint], float(press.speeds(lengths)[joint])
        start = yield from _start(routes, face, contact + np.outer(SWEEP, up), doubt + RUN_UP * speed)
        if start is None:
            continue
        below = contact - np.outer(SWEEP, up)
        depths = -clearance.heights(face, below)
        below = below[: _leading(depths < doubt + BEYOND * routes.executor.task.scale) + 1]
        if (steps := _leading((yield from routes.room(face, below)) >= 0)) >= LEAST_STEPS:
            descent = Descent(
                velocity=-up * speed / lengths[joint],
                turn=abs(start - below[steps - 1])[joint],
                speed=speed,
                shortfall=float(press.shortfalls(lengths)[joint]),
                height=lambda at: float(clearance.heights(face, at[None])[0]),
            )
            return Approach(
                face, contact, start, descent, 2 * doubt / speed + RUN_UP, depths[steps - 1] > doubt
            )
    return None


def _start(routes: Routes, face: Face, above: Array, height: float) -> Job[Array | None]:
    """The first of the poses `above` (N, n) that is so high and clear of everything, if the way is open."""
    yield
    high = np.flatnonzero(routes.clearance.heights(face, above) > height)
    if not len(high):
        return None
    way = above[high[0] % STRIDE : high[0] + 1 if face.is_table else None : STRIDE]
    starts = way[high[0] // STRIDE : _leading((yield from routes.room(face, way)) >= 0)]
    if not len(starts):
        return None
    yield
    is_clear = routes.clearance.table_slacks(routes.cell.table, starts) > 0
    if not face.is_table:  # which `room` has left out
        is_clear &= routes.checker.clearances(starts).slacks[:, Constraint.CONTACT] >= 0
    return starts[is_clear.argmax()] if is_clear.any() else None


def _leading(is_true: Array) -> int:
    """How many come before the first that is false."""
    return int(np.append(is_true, False).argmin())
