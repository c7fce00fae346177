"""Poses in which the hand would touch a face."""

from dataclasses import dataclass

import numpy as np

from armscout_calibration.touching.faces import Face
from armscout_calibration.touching.routes import Routes
from armscout_core.arrays import Array
from armscout_core.scheduler import Job

PROPOSED, KEPT, ENOUGH, ROUNDS, STEPS = 90, 30, 25, 5, 6
TILT = 0.6  # at most: the standard deviation of the direction in which the hand is pointed at a face
NEAR_SHARE, SCATTER = 0.4, (0.1, 0.7)  # of the proposals that lie about the present pose; and rad
# Lengths are in m on the Jaco.
ON_FACE, EDGE, BOX_DOUBT = 0.003, 0.03, 0.025
LEAST_LEVER = 0.12  # of the joint that turns
STEEPNESS, BOX_STEEPNESS = 0.7, 0.55  # of the hand's speed, towards the face. A flatter one can wedge it.
SPARE, STRONGEST = 0.18, 0.5  # of its torque that a joint keeps, or else as much as this quantile of poses
FIRST_STRONGEST = 0.9  # before a first lift has shown the friction under a load
CHECKED = 12  # poses in one piece of work
VISIT_SECONDS = 1.6  # of a touch, besides the way there and the descent


@dataclass(frozen=True)
class Candidates:
    """N poses in which the model has the hand on one face."""

    face: Face
    angles: Array  # (N, n)
    rows: Array  # (N, P): the heights' derivatives by the errors
    doubts: Array  # (N,) m
    levers: Array  # (N, n) m/rad away from the face, or 0 for a joint that cannot serve
    seconds: Array  # (N,) that each would take, about


class Proposer:
    """Finds candidates by random search, and remembers the good ones for the next fit."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._pools: dict[Face, Array] = {}
        self._spare = SPARE

    def start_afresh(self) -> None:
        """Once none of its candidates would do. From then on a pose needs no strength to spare."""
        self._pools, self._spare = {}, 0.0

    def candidates(self, routes: Routes, face: Face, given: Array | None = None) -> Job[Candidates]:
        """Those among the poses `given`, or else new ones."""
        if given is not None:
            for _ in range(STEPS // 2):  # the fingers may have moved since
                given = routes.stepped(face, given, 0.0)
                yield
            return (yield from self._judged(routes, face, given))[0]
        for _ in range(ROUNDS if face not in self._pools else 2):
            angles, aimed = (
                self._proposed(routes, face),
                slice(PROPOSED // 3 if face in self._pools else None),
            )
            directions = self._rng.normal(-face.plane.normal, self._rng.uniform(0, TILT, (PROPOSED, 1)))
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
            for step in range(STEPS):
                if step < STEPS - 1:
                    angles[aimed] = routes.pointed(angles[aimed], directions[aimed])
                angles = routes.stepped(face, angles, 0.0, 1.2 * EDGE * routes.executor.task.scale)
                yield
            found, slacks = yield from self._judged(routes, face, angles)
            self._pools[face] = angles[np.argsort(-np.minimum(slacks, 0), kind="stable")[:KEPT]]
            yield
            if len(found.angles) >= ENOUGH:
                break
        return found

    def _proposed(self, routes: Routes, face: Face) -> Array:
        rng, (low, high), here = self._rng, routes.bounds(), routes.executor.destination
        if face.is_table:  # which is known to be there only in front of the arm
            task_range = routes.executor.task.law.range
            low[0], high[0] = np.clip([task_range.lower[0], task_range.upper[0]], low[0], high[0])
        angles = rng.uniform(low, high, (PROPOSED, len(here)))
        if (pool := self._pools.get(face)) is not None:
            is_near = rng.random((PROPOSED, 1)) < NEAR_SHARE
            centres = np.where(is_near, here, pool[rng.integers(len(pool), size=PROPOSED)])
            scattered = centres + rng.uniform(*SCATTER, (PROPOSED, 1)) * rng.standard_normal(angles.shape)
            angles[PROPOSED // 8 :] = np.clip(scattered, low, high)[PROPOSED // 8 :]
        return angles

    def _judged(self, routes: Routes, face: Face, angles: Array) -> Job[tuple[Candidates, Array]]:
        """Those that will do, and the m (N,) by which each has room."""
        clearance, executor, scale = routes.clearance, routes.executor, routes.executor.task.scale
        (heights, corners), press = clearance.lowest(face, angles), routes.cell.press
        rows = clearance.rows(face, angles, corners)
        velocities = routes.levers(angles, corners)
        levers, doubts = face.plane.normal @ velocities, clearance.doubts(rows)
        yield
        # Neither a box's place nor joint 1's zero can tilt the wrist, so the table's doubt tells that.
        tilts = doubts if face.is_table else clearance.heights_and_doubts(routes.cell.table, angles)[1]
        # Until a box is touched, neither its place nor joint 1's zero is among the errors.
        unseen = executor.model.uncertainty.first_joint * np.abs(levers[:, 0])
        is_new = not face.is_table and face.plane.body not in clearance.touched
        doubts = doubts + unseen + BOX_DOUBT * scale * is_new
        steepness = STEEPNESS if face.is_table else BOX_STEEPNESS
        least = np.maximum(LEAST_LEVER * scale, press.least_levers)
        levers *= np.abs(levers) > np.maximum(least, steepness * np.linalg.norm(velocities, axis=1))
        levers *= press.speeds(np.abs(levers)) >= press.least_speed
        levers[:, 1:] *= not (face.is_upright and unseen.any())  # only joint 1 sweeps over all its zeros
        overhangs = face.overhangs(clearance.chain.hands(angles, corners), EDGE * scale)
        yield
        columns = [
            ON_FACE * scale - np.abs(heights) - np.linalg.norm(overhangs, axis=1),
            clearance.link_slacks(face, angles, tilts),
            routes.forwardness(angles),
            np.where(levers.any(axis=1), 1, -LEAST_LEVER * scale),
            *([] if face.is_table else [clearance.table_slacks(routes.cell.table, angles)]),
        ]
        yield
        slacks = np.min(columns, axis=0)
        fitting = np.flatnonzero(slacks >= 0)
        for some in np.split(fitting, range(CHECKED, len(fitting), CHECKED)) if len(fitting) else ():
            slacks[some] = yield from routes.room(face, angles[some])
        speeds = press.speeds(np.abs(levers)).max(axis=1).clip(1e-6)
        seconds = routes.limits.seconds(angles - executor.destination) + doubts / speeds + VISIT_SECONDS
        yield
        if (is_fitting := slacks >= 0).any():
            # The friction under a load is at first a guess, and an arm that cannot lift itself is trapped.
            spare = routes.checker.spare_strength(angles[is_fitting]).min(axis=1)
            usual = np.quantile(spare, STRONGEST if clearance.touched else FIRST_STRONGEST)
            slacks[is_fitting] = spare - np.clip(usual, 0, self._spare)
        is_kept = slacks >= 0
        return Candidates(face, *(each[is_kept] for each in (angles, rows, doubts, levers, seconds))), slacks
