"""Which poses the corrected arm may take."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.batch import BatchKinematics
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.safety.law import SafetyLaw
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.planning.near_home import DOUBTS
from armscout_motion.scale import arm_size
from armscout_motion.validity.practice_space import END_STOP
from armscout_motion.validity.scene import Scene

LEAST_GAP = 0.003  # m between any two parts, besides the model's doubt
SIGHT = 0.05  # m beyond that, past which nothing slows the arm
MOST_DOUBT = 0.15  # m
STIRRING_SPEED = 0.07  # m/s that the guard must allow, or it leaves too little torque to beat friction
RANGE_ROOM = 0.02  # rad, likewise
SHAPE_ROOM = 0.25  # of the clearance that the guard keeps between two shapes, likewise
STRENGTH_SHARE = 0.98  # of a joint's torque limit, that lifting the arm slowly may take
NEAR = 0.15  # m of slack, under which the inverse kinematics is told of a rule


class Rule(IntEnum):
    """The columns of `Survey.slacks`. Each is in m, but for a share of the torque limit in STRENGTH."""

    CONTACT = 0  # no part touches another
    BOX = 1  # the hand and the watched bodies keep their clearance
    GUARD = 2  # the guard, by its uncorrected model, lets the arm move
    STRENGTH = 3  # each joint can lift its load


@dataclass(frozen=True)
class Survey:
    """Of N poses."""

    slacks: Array  # (N, len(Rule)); negative where a rule is broken
    heights: Array  # (N,) m of the hand above the table
    loads: Array  # (N, n) N·m of request that hold each joint still
    guards_points: Array  # (N, P, 3): the hand and the watched bodies by the uncorrected model
    guards_jacobians: Array  # (N, P, 3, n)

    @property
    def is_allowed(self) -> Array:
        return np.asarray(self.slacks.min(axis=1) >= 0)


class StateValidityChecker:
    def __init__(self, task: RecoverTask, model: CalibratedModel, law: SafetyLaw) -> None:
        """`law` is the guard's."""
        safety = task.arm.profile.safety
        self._model, self._torques, self._law, self.size = (
            model,
            model.dynamics,
            law,
            arm_size(task),
        )
        self._guards_shapes = law.shapes.fork()
        self.is_usable = model.is_movable
        self.scene = Scene(task, model.chain.frame_corrections, (LEAST_GAP + SIGHT + MOST_DOUBT) * self.size)
        self._kinematics, self._linkage = task.arm.new_model(), task.links.linkage
        self._batch = BatchKinematics(self._kinematics, task.home)
        self._table, self._box_low, self._box_high = safety.table_height, *task.working_box()
        self.is_continuous = np.array([joint.range is None for joint in task.arm.profile.joints])
        joints = task.arm.profile.joints
        ranges = np.array([joint.range or (-np.inf, np.inf) for joint in joints]).T
        self._ends = ranges - model.encoder_offsets  # (2, n) rad, as the encoders read them
        self._low, self._high = self._ranges()

    def bounds(self, here: Array, travel: Array | float = np.inf) -> tuple[Array, Array]:
        """The least and the greatest angles within `travel` of `here`, which always lies between them."""
        travel = np.where(self.is_usable, travel, 0.0)
        low, high = np.maximum(self._low, here - travel), np.minimum(self._high, here + travel)
        return np.minimum(low, here), np.maximum(high, here)

    def mechanical_bounds(self, here: Array) -> tuple[Array, Array]:
        low, high = np.where(self.is_usable, self._ends, here)
        return low, high

    def whole_turn(self, here: Array) -> tuple[Array, Array]:
        """The bounds that hold every pose once."""
        return self.bounds(here, np.where(self.is_continuous, np.pi, np.inf))

    def survey(self, poses: Array) -> Survey:
        margins = self.margins(poses)
        gaps, points = self.scene.survey(poses, margins + SIGHT * self.size)
        guards = self._batch.pose(self._linkage.angles(poses))
        jacobians, loads = guards.jacobians @ self._linkage.matrix, self.loads(poses)
        slacks = [
            gaps - margins,
            np.minimum(points - self._box_low, self._box_high - points).min(axis=(1, 2)),
            self._guards_slacks(poses, guards.points, jacobians)[0].min(axis=1),
            self.spare_strength(loads).min(axis=1),
        ]
        return Survey(
            np.stack(slacks, axis=1), points[:, 0, 2] - self._table, loads, guards.points, jacobians
        )

    def margins(self, poses: Array) -> Array:
        """m (N,) to keep between parts. They grow where the model is less sure."""
        doubts = np.minimum(DOUBTS * self._model.expected_errors(poses), MOST_DOUBT * self.size)
        return np.asarray(LEAST_GAP * self.size + doubts)

    def loads(self, poses: Array) -> Array:
        levers = self._model.chain.lifts(poses)
        return self._torques.holding(levers)

    def spare_strength(self, loads: Array) -> Array:
        """(N, n) as a share of each torque limit. Without any, the arm could go down but not come back."""
        needed = (np.abs(loads) + self._torques.dry) / self._law.envelope.max_torque
        return np.where(self.is_usable, STRENGTH_SHARE - needed, 1.0)

    def near_rules(self, pose: Array, margin: float) -> tuple[Array, Array]:
        """The slacks (k,) in m that are small at `pose`, and their derivatives (k, n) by the joint angles.

        `margin` is to be kept between parts. The uncorrected model's derivatives serve the box too.
        """
        gaps, gap_rates = self.scene.near_gaps(pose, margin + SIGHT * self.size / 2)
        points = self.scene.watched_points()
        guards_points, jacobians = self._kinematics.watched_points(pose)
        [guards], [guards_rates] = self._guards_slacks(pose[None], guards_points[None], jacobians[None])
        rates = jacobians.reshape(-1, len(pose))
        slacks = np.concatenate(
            [gaps - margin, (points - self._box_low).ravel(), (self._box_high - points).ravel(), guards]
        )
        is_near = slacks < NEAR * self.size
        return slacks[is_near], np.vstack([gap_rates, rates, -rates, guards_rates])[is_near]

    def _guards_slacks(self, poses: Array, points: Array, jacobians: Array) -> tuple[Array, Array]:
        """(N, W) m, and their derivatives (N, W, n)."""
        box, shapes = self._law.box, self._guards_shapes
        near, far, rows = box.gaps(points, jacobians)
        stirring = STIRRING_SPEED * self.size / (box.steepness * self._law.approach_rate)
        between, _, rates = shapes.gaps(poses, within=SIGHT * self.size)
        slacks = near - stirring, far - stirring, between - SHAPE_ROOM * shapes.clearance
        return np.concatenate(slacks, axis=1), np.concatenate([rows, -rows, rates], axis=1)

    def _ranges(self) -> tuple[Array, Array]:
        """Inside the guard's, and inside the mechanical ones, which an encoder's offset moves."""
        law, ends = self._law, self._ends
        doubt = np.minimum(DOUBTS * self._model.uncertainty.offsets, 0.3)
        effort = (self._torques.dry + np.abs(self._torques.bias)) / law.response.gain
        room = RANGE_ROOM + np.minimum(effort / law.approach_rate, 0.2)
        low = np.maximum(law.range.lower + room, ends[0] + END_STOP + doubt)
        high = np.minimum(law.range.upper - room, ends[1] - END_STOP - doubt)
        return low, high
