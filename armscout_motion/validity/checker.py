"""Which configurations an arm may take, by its calibrated model."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.chain import KinematicState, cross
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.walls import Gaps
from armscout_motion.validity.margins import WORK, Margins
from armscout_motion.validity.scene import PlanningScene

LOOKOUT = 0.05  # m beyond the least gap, past which nothing slows the arm
MOST_WIDENING = 0.15  # m by which the model's expected error may widen a gap
END_STOP, MOST_OFFSET = 0.05, 0.3  # rad kept from a joint's end stop, and the most for its encoder's error
NEAR = 0.15  # m of slack, under which the inverse kinematics is told of a constraint
# Nearer to the guard's limits, it leaves a joint too little torque to beat its friction:
BOX_ROOM = 0.07  # m/s that it must still allow
RANGE_ROOM = 0.02  # rad
SHAPE_ROOM = 0.25  # of the clearance that it keeps between two shapes
SHAPE_STRIDE, EXACT_SHAPES = 5, 0.01  # configurations that share a measurement, and m under which none does
LEAST_LOAD = 0.1  # of a torque limit, that a joint may carry however stiff it is: no pose would help that
SMALL_TURN = 1e-4  # rad, for a finite difference


class Constraint(IntEnum):
    """The columns of `Clearances.slacks`. Each is in m, but for a share of the torque limit in STRENGTH."""

    CONTACT = 0  # no part touches another
    BOX = 1  # the hand and the watched bodies keep their clearance
    GUARD = 2  # the guard, which judges by the nominal model, lets the arm move
    STRENGTH = 3  # each joint can lift its load


@dataclass(frozen=True)
class Clearances:
    """How far N configurations are from each constraint, and what a path's timing needs to know of them."""

    slacks: Array  # (N, len(Constraint)); negative where one is broken
    heights: Array  # (N,) m of the hand above the table
    nominal: KinematicState  # as the guard sees the arm
    guard_shapes: Gaps

    @property
    def is_valid(self) -> Array:
        return np.asarray(self.slacks.min(axis=1) >= 0)


class StateValidityChecker:
    """Judges configurations by one model, under the guard's `law`. It is quick to make.

    It measures with the scene and with the law's shapes, so no other thread may use those meanwhile.
    """

    def __init__(
        self, scene: PlanningScene, model: CalibratedModel, law: SafetyLaw, margins: Margins = WORK
    ) -> None:
        self.scene, self.model, self._law, self.margins = scene, model, law, margins
        self.scale, self._safety = scene.task.scale, scene.task.arm.profile.safety
        self._box_low, self._box_high = scene.task.working_box()
        if margins.keeps_clearance:
            self._box_low[2] = max(self._box_low[2], self._safety.table_height + self._safety.clearance)
        self._end_stops = scene.end_stops - np.nan_to_num(model.encoder_offsets)  # as the encoders read them
        self._low, self._high = self._ranges()
        self._swing = model.uncertainty.first_joint  # rad, which brings the arm no nearer to table or self

    def bounds(self, start: Array, travel: Array | float = np.inf) -> tuple[Array, Array]:
        """The least and the greatest angles within `travel` of `start`, which always lies between them."""
        travel = np.where(self.model.is_movable, travel, 0.0)
        low, high = np.maximum(self._low, start - travel), np.minimum(self._high, start + travel)
        return np.minimum(low, start), np.maximum(high, start)

    def mechanical_bounds(self, start: Array) -> tuple[Array, Array]:
        low, high = np.where(self.model.is_movable, self._end_stops, start)
        return low, high

    def one_turn(self, start: Array) -> tuple[Array, Array]:
        """The bounds that hold every configuration once."""
        return self.bounds(start, np.where(self.scene.is_continuous, np.pi, np.inf))

    def clearances(self, configurations: Array) -> Clearances:
        """Of configurations (N, n), whatever their bounds. It is quickest for neighbours along a path."""
        chain, least_gaps = self.model.chain, self.least_gaps(configurations)
        own, nominal = chain.state(configurations), self._law.arm.chain.state(configurations)
        shapes = self._guard_shapes(configurations)
        slacks = [
            self.scene.least_gaps(chain, configurations, least_gaps + LOOKOUT * self.scale, self._swing)
            - least_gaps,
            self._box_slacks(own.points, least_gaps).min(axis=1),
            self._guard_slacks(nominal, shapes)[0].min(axis=1),
            self.spare_strength(configurations).min(axis=1),
        ]
        heights = own.points[:, 0, 2] - self._safety.table_height
        return Clearances(np.stack(slacks, axis=1), heights, nominal, shapes)

    def is_valid(self, configuration: Array) -> bool:
        return bool(self.clearances(configuration[None]).is_valid[0])

    def least_gaps(self, configurations: Array) -> Array:
        """m (N,) to keep between parts. They grow where the model is less sure."""
        # A stored model may not say how sure it is. To be trusted, it was within the task's tolerance.
        errors = np.nan_to_num(self.model.expected_errors(configurations), nan=self.scene.task.tolerance)
        widening = np.minimum(self.margins.gap_deviations * errors, MOST_WIDENING * self.scale)
        return np.asarray(self.margins.gap * self.scale + widening)

    def linearised(self, configuration: Array, padding: float) -> tuple[Array, Array]:
        """The slacks (k,) in m that are small there, and their derivatives (k, n) by the joint angles.

        `padding` is the m to keep between parts beyond the least gap.
        """
        chain, here = self.model.chain, configuration[None]
        least_gaps = self.least_gaps(here)
        wanted = least_gaps[0] + padding
        within = wanted + LOOKOUT * self.scale / 2
        gaps, gap_gradients = self.scene.near_gaps(chain, configuration, within, self._swing)
        own = chain.state(here)
        point_gradients = own.jacobians[0].reshape(-1, len(configuration))
        [guard], [guard_gradients] = self._guard_slacks(
            self._law.arm.chain.state(here), self._guard_shapes(here)
        )
        # A hundredth of a torque limit counts as a cm.
        strengths = self.scale * self.spare_strength(
            np.vstack([here, here + SMALL_TURN * np.eye(len(configuration))])
        )
        strength_gradients = (strengths[1:] - strengths[0]).T / SMALL_TURN
        box = self._box_slacks(own.points, least_gaps)[0]
        slacks = np.concatenate([gaps - wanted, box, guard, strengths[0]])
        gradients = [gap_gradients, point_gradients, -point_gradients, guard_gradients, strength_gradients]
        is_near = slacks < NEAR * self.scale
        return slacks[is_near], np.vstack(gradients)[is_near]

    def reason(self, configuration: Array, constraint: Constraint | None = None) -> str:
        """In words: how it breaks that `constraint`, or else the one that it breaks most."""
        chain, here = self.model.chain, configuration[None]
        if constraint is None:  # the guard keeps shapes apart too, but a contact says more
            [slacks] = self.clearances(here).slacks
            constraint = Constraint.CONTACT if slacks[Constraint.CONTACT] < 0 else Constraint(slacks.argmin())
        if constraint is Constraint.CONTACT:
            [gap] = self.least_gaps(here)
            thing = self.scene.nearest_thing(chain, configuration, gap + LOOKOUT * self.scale, self._swing)
            return f"it is in collision: the arm would touch {thing}, or come within {1000 * gap:.0f} mm"
        if constraint is Constraint.BOX:
            return "it is outside the box: a part of the arm would come nearer to a wall than its clearance"
        if constraint is Constraint.GUARD:
            return "it is outside the guard's limits, which the guard judges by the nominal model"
        weakest = self._law.arm.joint_names[self.spare_strength(here).argmin()]
        return f"it is out of reach through damage: {weakest} is too weak to lift the arm back from there"

    def _box_slacks(self, points: Array, least_gaps: Array) -> Array:
        """(N, 6 P) m of the watched points (N, P, 3): to the low walls, and then to the high ones."""
        links = self.model.chain.links
        swings = self._swing * np.abs(cross(links.axes[0], points - links.anchors[0]))
        above, below = points - self._box_low - swings, self._box_high - points - swings
        above[:, 0, 2] -= self.margins.keeps_clearance * least_gaps
        return np.stack([above, below], axis=1).reshape(len(points), -1)

    def spare_strength(self, configurations: Array) -> Array:
        """(N, n) as a share of each torque limit. Without any, the arm could go down but not come back."""
        if self._law.arm.is_servoed:  # whose motors get all the torque that they need
            return np.ones_like(configurations)
        dynamics, limits = self.model.dynamics, self._law.envelope.max_torque
        holding, loads = dynamics.statics(self.model.chain, configurations)
        needed = (np.abs(holding) + dynamics.breakaway(loads)) / limits
        unloaded = (np.abs(dynamics.bias) + dynamics.breakaway(0 * limits)) / limits
        allowed = np.maximum(self.margins.strength_share, unloaded + LEAST_LOAD)
        return np.where(self.model.is_movable, np.minimum(allowed - needed, 1), 1)

    def _guard_slacks(self, nominal: KinematicState, shapes: Gaps) -> tuple[Array, Array]:
        """(N, W) m, and their derivatives (N, W, n)."""
        law, share = self._law, self.margins.guard_room
        near, far, gradients = law.box.gaps(nominal.points, nominal.jacobians)
        room = share * BOX_ROOM * self.scale / (law.box.steepness * law.approach_rate)
        slacks = near - room, far - room, shapes.near - share * SHAPE_ROOM * law.shapes.clearance
        return np.hstack(slacks), np.hstack([gradients, -gradients, shapes.jacobians])

    def _guard_shapes(self, configurations: Array) -> Gaps:
        """The gaps between the guard's shapes, which are dear to measure.

        Each is extrapolated from a neighbour's, if the turn between the two cannot have made it small.
        """
        shapes, clearance, count = self._law.shapes.shapes, self._law.shapes.clearance, len(configurations)
        gaps, gradients = np.zeros((count, len(shapes))), np.zeros((count, *shapes.levers.shape))

        def measure(is_due: Array) -> None:
            rows, pairs = np.nonzero(np.broadcast_to(is_due, gaps.shape))
            if len(pairs):
                distances, gradients[rows, pairs] = shapes.measure(configurations, rows, pairs)
                gaps[rows, pairs] = distances - clearance[pairs]

        neighbours = np.minimum(
            np.arange(count) // SHAPE_STRIDE * SHAPE_STRIDE + SHAPE_STRIDE // 2, count - 1
        )
        is_measured = (neighbours == np.arange(count))[:, None]
        measure(is_measured)
        turns = configurations - configurations[neighbours]
        least = gaps[neighbours] - np.abs(turns) @ shapes.levers.T
        gradients[:] = gradients[neighbours]
        gaps[:] = gaps[neighbours] + np.einsum("npj,nj->np", gradients, turns)
        measure(~is_measured & (least < EXACT_SHAPES * self.scale))
        return Gaps(np.maximum(gaps, self._law.shapes.least_gaps), np.full_like(gaps, np.inf), gradients)

    def _ranges(self) -> tuple[Array, Array]:
        """Inside the guard's and inside the end stops, but never without home."""
        law, margins, dynamics = self._law, self.margins, self.model.dynamics
        offsets = np.fmin(margins.offset_deviations * self.model.uncertainty.offsets, MOST_OFFSET)
        breakaway = dynamics.breakaway(dynamics.statics(self.model.chain, law.home[None])[1][0])
        friction = (breakaway + np.abs(dynamics.bias)) / (law.response.gain * law.approach_rate)  # rad
        room = margins.guard_room * (RANGE_ROOM + np.minimum(friction, 0.2) * (not law.arm.is_servoed))
        lower, upper = (
            law.home + margins.range_share * (end - law.home) for end in (law.range.lower, law.range.upper)
        )
        low = np.maximum(lower + room, self._end_stops[0] + END_STOP + offsets)
        high = np.minimum(upper - room, self._end_stops[1] - END_STOP - offsets)
        return np.minimum(low, law.home), np.maximum(high, law.home)
