"""Inverse kinematics on the corrected model, by mink."""

from dataclasses import dataclass

import mink
import numpy as np
from scipy.linalg import null_space

from armscout_core.arrays import Array
from armscout_core.robot.kinematics import Linkage
from armscout_core.robot.model import HAND
from armscout_core.robot.poses import HandPose
from emuq_node.scout.work.freedom import Freedom

LONGEST_STEP = 0.5  # rad
STALLED = 0.001  # rad of a step, under which it has got as near as it can
RECOVERY = 0.01  # m by which one step must mend a broken rule, at most
INSIDE = 0.0005  # m of slack that a step aims for, since the rules are not linear
TURN_COST = 0.2  # m that count as much as a radian


@dataclass(frozen=True)
class Aim:
    """What a descent heads for, and what it must keep to."""

    goal: HandPose
    low: Array  # (n,) rad
    high: Array
    margin: float | None = None  # m between parts; None ignores all rules but the joints' bounds
    turn_cost: float = TURN_COST


class Inverse:
    def __init__(self, freedom: Freedom, linkage: Linkage) -> None:
        self._freedom, self._linkage, self._configuration = freedom, linkage, freedom.scene.configuration
        self._hand_task = mink.FrameTask(HAND, "site", position_cost=1.0, orientation_cost=0.0)
        self._driven = np.eye(len(linkage.matrix))[linkage.driven]  # (n, m): from the model's joints to ours
        self._usable = self._driven[freedom.is_usable]
        ties = null_space(linkage.matrix[:, freedom.is_usable].T).T
        self._ties = [_Ties(ties)] if len(ties) else []

    def descend(self, pose: Array, aim: Aim, steps: int) -> Array:
        """From `pose` towards the goal, which it may not get to."""
        pose = np.clip(pose, aim.low, aim.high)
        for _ in range(steps):
            change = self.step(pose, aim, np.full(len(pose), LONGEST_STEP))
            if change is None:
                break
            pose = pose + change
            if np.abs(change).max() < STALLED:
                break
        return pose

    def step(self, pose: Array, aim: Aim, longest: Array, damping: float = 1e-6) -> Array | None:
        """One quadratic program. Returns the change (n,) of the angles, or None if the rules allow none."""
        size, is_usable = self._freedom.size, self._freedom.is_usable
        rows = [self._usable, -self._usable]
        room = [
            np.minimum(aim.high - pose, longest)[is_usable],
            np.minimum(pose - aim.low, longest)[is_usable],
        ]
        if aim.margin is not None:
            slacks, rates = self._freedom.near_rules(pose, aim.margin)
            rows.append(-rates @ self._driven)
            room.append(np.maximum(slacks - INSIDE * size, -RECOVERY * size))
        self._aim_from(pose, aim)
        limits = [_Rows(np.vstack(rows), np.concatenate(room))]
        try:
            change = mink.solve_ik(
                self._configuration,
                [self._hand_task],
                dt=1.0,
                solver="daqp",
                damping=damping * size**2,
                limits=limits,
                constraints=self._ties,
            )
        except mink.NoSolutionFound:
            return None
        return np.asarray(self._driven @ change * is_usable)

    def hand(self, pose: Array) -> HandPose:
        self._configuration.update(self._linkage.angles(pose))
        site = self._configuration.data.site(HAND)
        return HandPose.of_matrix(site.xpos, site.xmat)

    def _aim_from(self, pose: Array, aim: Aim) -> None:
        hand, goal, task = self.hand(pose), aim.goal, self._hand_task
        is_point = goal.orientation is None
        orientation = hand.orientation if is_point else goal.orientation
        assert orientation is not None
        task.cost[3:] = 0.0 if is_point else aim.turn_cost * self._freedom.size
        task.lm_damping = 0.05  # so that a goal out of reach does not make the steps swing
        task.set_target(mink.SE3(np.concatenate([orientation, goal.position])))


class _Rows(mink.Limit):
    def __init__(self, rows: Array, room: Array) -> None:
        self._constraint = mink.Constraint(rows, room)

    def compute_qp_inequalities(self, configuration: mink.Configuration, dt: float) -> mink.Constraint:
        return self._constraint


class _Ties(mink.Task):
    """Keeps a seized joint still, and a mimic with its leader."""

    def __init__(self, rows: Array) -> None:
        super().__init__(cost=np.ones(len(rows)))
        self._rows = rows

    def compute_error(self, configuration: mink.Configuration) -> Array:
        return np.zeros(len(self._rows))

    def compute_jacobian(self, configuration: mink.Configuration) -> Array:
        return self._rows
