"""Where the arm may go between touches, and how it gets there."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from armscout_calibration.touching.clearance import Clearance
from armscout_calibration.touching.faces import Face, faces_of
from armscout_calibration.touching.press import PressLimits
from armscout_core.arrays import Array
from armscout_core.kinematics.chain import cross
from armscout_core.kinematics.outline import Outline
from armscout_core.kinematics.posed import PosedChain
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.scheduler import Job
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.near_home import UNCALIBRATED
from armscout_motion.timing import paths
from armscout_motion.timing.dynamic_limits import DynamicLimits, Scaling
from armscout_motion.timing.time_optimal import TimedPath, time_path
from armscout_motion.tracking.executor import Executor
from armscout_motion.validity.checker import Clearances, Constraint, StateValidityChecker
from armscout_motion.validity.scene import PlanningScene

MARGINS = replace(
    UNCALIBRATED, gap=0.02, keeps_clearance=False, range_share=1.0, guard_room=0.5, strength_share=1.0
)
BRISK = Scaling(speed=0.9, torque=0.8, ramp_seconds=0.15, allowed_lag=0.025)
TRAVEL = np.pi  # rad from home, at most
# As tried in turn: m beyond the doubt that a route keeps above the table, and rad that joint 1 turns aside.
DETOURS = [(0.015, 0.0), (0.06, 0.0), (0.03, -0.35), (0.03, 0.35), (0.18, 0.0)]
SHARES, SWUNG_SHARES = [0, 0.25, 0.5, 0.75, 1], [0, 0, 0.5, 1, 1]  # of the way, at each waypoint
ROUNDING = 0.15  # rad
DIP, STRENGTH_DIP = 0.004, 0.05  # m, and a share of the torque, by which a route may have less than its ends
LONGEST_STEP, DAMPING, POINTER = 0.6, 0.03, 0.3  # rad, m/rad and m/rad, of the inverse kinematics


class TouchCell:
    """What a practice by touch needs of a task. It is slow to build, and not thread-safe."""

    def __init__(self, task: RecoverTask, top_speed: float | None) -> None:
        """`top_speed` is a descent's in m/s, if it is not the default."""
        self.faces, self.outline = faces_of(task.arm.profile), Outline(task.arm.profile, task.links)
        self.scene = PlanningScene(task, has_table=False)  # whose clearance comes from the touches
        self.law = task.cell.work_law.slowed(1.0)  # with shapes that no other thread measures
        self.table, self.press = self.faces[0], PressLimits(self.law, top_speed)

    def close_fingers(self, closure: float | None) -> None:
        if closure is not None:
            self.outline.close_fingers(closure)
            self.scene.close_fingers(closure)


@dataclass(frozen=True)
class Routes:
    """By one fit."""

    cell: TouchCell
    executor: Executor
    clearance: Clearance
    checker: StateValidityChecker
    limits: DynamicLimits

    @classmethod
    def of(cls, cell: TouchCell, executor: Executor, clearance: Clearance, spared: set[int]) -> "Routes":
        """The `spared` joints stay where they are."""
        model = reduce(CalibratedModel.without, spared, executor.model)
        checker = StateValidityChecker(cell.scene, model, cell.law, MARGINS)
        return cls(cell, executor, clearance, checker, executor.limits(cell.law, BRISK))

    @property
    def home(self) -> Array:
        """With a joint that does not move where it is."""
        return np.where(self.checker.model.is_movable, self.executor.task.home, self.executor.destination)

    def bounds(self) -> tuple[Array, Array]:
        return self.checker.bounds(self.home, TRAVEL)

    def levers(self, angles: Array, corners: Array) -> Array:
        """(N, 3, n) m/rad of the hand's `corners` (N, 3), for the joints that move."""
        posed = PosedChain(self.clearance.chain, angles)
        return np.asarray(posed.by_joints(posed.point_jacobians(corners)) * self.checker.model.is_movable)

    def forwardness(self, angles: Array) -> Array:
        """(N,) m, negative where the arm has folded over backwards. There may be no table behind it."""
        chain, home = self.clearance.chain, self.executor.task.home
        unturned = np.vstack([home, angles])
        unturned[:, 0] = home[0]
        outwards = cross(chain.links.axes[0], chain.hands(unturned) - chain.links.anchors[0])
        return np.asarray(outwards[1:] @ outwards[0] / chain.links.lengths.sum())

    def stepped(self, face: Face, angles: Array, heights: Array | float, inset: float = 0.0) -> Array:
        """One step (N, n) towards those heights above the face, and to `inset` m inside its edges."""
        now, corners = self.clearance.lowest(face, angles)
        overhangs = face.overhangs(self.clearance.chain.hands(angles, corners), inset)
        rows = self.levers(angles, corners) * ((overhangs != 0) | (face.plane.normal != 0))[..., None]
        return self._step(angles, rows, overhangs + (now - heights)[:, None] * face.plane.normal)

    def pointed(self, angles: Array, directions: Array) -> Array:
        """One step (N, n) that turns the hand's tip towards those directions (N, 3), and moves it little."""
        posed, tip = PosedChain(self.clearance.chain, angles), -self.cell.outline.hand.mean(axis=0)
        tips = posed.turns @ tip / np.linalg.norm(tip)
        axes = posed.by_joints(posed.turn_jacobians()) * self.checker.model.is_movable
        length = POINTER * self.executor.task.scale
        rows = [
            length * cross(axes.swapaxes(1, 2), tips[:, None]).swapaxes(1, 2),
            self.levers(angles, 0 * tips),
        ]
        return self._step(angles, np.hstack(rows), np.hstack([length * (tips - directions), 0 * tips]))

    def room(self, face: Face, angles: Array) -> Job[Array]:
        """(N,) m by which nothing but the face is in the way. Strength is judged where the hand touches."""
        yield
        slacks = self.checker.clearances(angles).slacks
        slacks[:, Constraint.STRENGTH] = np.inf
        if not face.is_table:  # the box is in the scene, and the table is not
            slacks[:, Constraint.CONTACT] = self.clearance.table_slacks(self.cell.table, angles)
        return np.where((angles == np.clip(angles, *self.bounds())).all(axis=1), slacks.min(axis=1), -np.inf)

    def to(self, end: Array) -> Job[TimedPath | None]:
        """From the present destination, on a line that is bent away from the table and from boxes."""
        table, clearance, task = self.cell.table, self.clearance, self.executor.task
        start, inner = self.executor.destination, slice(1, -1)
        may_swing = task.arm.profile.obstacles and self.checker.model.is_movable[0]
        for beyond, swing in DETOURS if may_swing else [each for each in DETOURS if not each[1]]:
            waypoints = start + np.outer(SWUNG_SHARES if swing else SHARES, end - start)
            waypoints[inner, 0] += swing
            for _ in range(2):
                missing = np.maximum(beyond * task.scale - clearance.table_slacks(table, waypoints[inner]), 0)
                heights = clearance.heights(table, waypoints[inner]) + missing
                waypoints[inner] = self.stepped(table, waypoints[inner], heights)
                yield
            if motion := (yield from self.along(paths.through(waypoints, ROUNDING))):
                return motion
        return None

    def along(self, path: paths.Path) -> Job[TimedPath | None]:
        """None if it is not clear. It may have as little slack as either end has."""
        least = (yield from self._slacks(path.curve(path.places[[0, -1]])))[1].min(axis=0).clip(max=0)
        least -= DIP * self.executor.task.scale
        least[Constraint.STRENGTH] -= STRENGTH_DIP
        nearness = []
        for places in path.pieces():
            yield
            near, slacks = yield from self._slacks(path.curve(places))
            if (slacks < least).any():
                return None
            nearness.append(near)
        return (yield from time_path(path, self.limits, nearness))

    def follow(self, motion: TimedPath) -> Job[bool]:
        """Returns whether it arrived."""
        self.executor.controller.follow(motion, BRISK.allowed_lag)
        return (yield from self.executor.keep_up())

    def _slacks(self, angles: Array) -> Job[tuple[Clearances, Array]]:
        """The checker's, and its slacks with that to the table as one more column."""
        near = self.checker.clearances(angles)
        yield
        return near, np.column_stack([near.slacks, self.clearance.table_slacks(self.cell.table, angles)])

    def _step(self, angles: Array, rows: Array, misses: Array) -> Array:
        """By damped least squares, for misses (N, d) in m and their derivatives (N, d, n)."""
        damping = (DAMPING * self.executor.task.scale) ** 2 * np.eye(rows.shape[1])
        steps = -(
            rows.swapaxes(1, 2) @ np.linalg.solve(rows @ rows.swapaxes(1, 2) + damping, misses[..., None])
        )[..., 0]
        steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        return np.asarray(np.clip(angles + steps, *self.bounds()))
