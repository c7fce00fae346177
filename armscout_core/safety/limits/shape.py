"""The limit that keeps an arm's links off each other, and off the obstacles that its profile lists."""

from copy import copy

import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm
from armscout_core.safety.limits.walls import Gaps, WallLimit

CLEARANCE = 0.02  # m between two shapes, or half of their distance at home if that is less
CLOSE_CLEARANCE = 0.004  # m in its place, for an arm that works close to things
SUDDEN_TURN = 0.08  # rad that a joint at rest may turn before the law can answer
FLUSH = 0.0002  # m at home, within which two links slide on each other, so that their distance says nothing
SAMPLES = 400  # configurations that show which links can come near each other


class ShapeLimit(WallLimit):
    """Keeps shapes apart: near = their distance, less their clearance. Not thread-safe; see `fork`."""

    name = "shapes"

    def __init__(self, arm: Arm, home: Array, lower: Array, upper: Array, links_collide: bool) -> None:
        """The joints stay between the angles `lower` and `upper`."""
        shapes = arm.shapes
        at_home = shapes.distances(home)
        is_obstacle = np.array([shapes.obstacle(pair) is not None for pair in range(len(shapes))], dtype=bool)
        for pair in np.flatnonzero(is_obstacle & (at_home <= 0)).tolist():
            touched = f"the obstacle {shapes.obstacle(pair)!r}"
            raise InputError(f"at home, {arm.profile.name} touches {touched}", "robot")
        # A third of the angles lie at an end of their range, where links come nearest.
        shares = np.clip(np.random.default_rng(0).uniform(-0.25, 1.25, (SAMPLES, len(home))), 0, 1)
        lower, upper = np.maximum(lower, home - 2 * np.pi), np.minimum(upper, home + 2 * np.pi)
        angles = lower + shares * (upper - lower) if links_collide else [home]
        # Links that never lose half of their distance, such as those of a wrist, would only slow the arm.
        can_meet = np.min([shapes.distances(each) for each in angles], axis=0) < at_home / 2
        kept = is_obstacle | can_meet & (at_home > FLUSH)
        self.shapes, self._at_home = shapes.subset(kept), at_home[kept]
        self.clearance: Array = np.minimum(CLEARANCE, self._at_home / 2)  # (pairs,) m
        names = map(self.shapes.obstacle, range(len(self.shapes)))
        self._may_touch = np.array([name in arm.profile.touchable for name in names], dtype=bool)
        self.least_gaps: Array = np.full(len(self.shapes), -np.inf)  # (pairs,) m that count, however near
        self._last: tuple[Array, Array] | None = None  # angles (N, n), and m (N, pairs) that no gap is under

    def fork(self) -> "ShapeLimit":
        """The same limit, for another thread."""
        fork = copy(self)
        fork.shapes, fork._last = self.shapes.subset(np.ones(len(self.shapes), dtype=bool)), None
        return fork

    def creeping(self, gap: float) -> "ShapeLimit":
        """A fork, for a law that lets the arm creep at the speed of that gap in m, if it is not zero.

        It may creep into a touchable box as into the table, since the guard's model may be off.
        """
        fork = self.fork()
        fork.clearance = np.minimum(CLOSE_CLEARANCE if gap else CLEARANCE, self._at_home / 2)
        fork.least_gaps = np.where(self._may_touch & (gap > 0), gap, -np.inf)
        return fork

    def too_near(self, position: Array, room: float) -> str:
        """What a link is within `room` m of, and twice as near as at home; or nothing."""
        is_near = self.shapes.distances(position) < np.minimum(room, self._at_home / 2)
        for pair in np.flatnonzero(is_near).tolist():
            return f"the obstacle {name!r}" if (name := self.shapes.obstacle(pair)) else "itself"
        return ""

    def gaps(self, position: Array, sweep: Array | float = 0.0, within: float = 0.0) -> Gaps:
        """At angles (N, n) or (n,). A gap is infinite if turns of `sweep` rad cannot bring it `within` m.

        Only the pairs that the motion since the last call may have brought so near are measured.
        """
        levers = self.shapes.levers.T
        angles = np.array(position, ndmin=2).reshape(-1, len(levers))
        sight = within + (np.abs(sweep) + np.full_like(angles, SUDDEN_TURN)) @ levers
        if self._last is not None and self._last[0].shape == angles.shape:
            least = self._last[1] - np.abs(angles - self._last[0]) @ levers
        else:
            least = np.full_like(sight, -np.inf)
        arms, pairs = np.nonzero(least < sight)
        rates = np.zeros((*sight.shape, len(levers)))
        if len(pairs):
            distances, rates[arms, pairs] = self.shapes.measure(angles, arms, pairs)
            least[arms, pairs] = distances - self.clearance[pairs]
        self._last, is_near = (angles, least), least < sight
        near = np.where(is_near, np.maximum(least, self.least_gaps), np.inf)
        return Gaps(near, np.full_like(least, np.inf), rates * is_near[..., None])
