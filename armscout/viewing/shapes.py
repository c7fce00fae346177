"""What is drawn beside an arm, the same in MuJoCo and in RViz."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.linalg import null_space

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask

Colour = tuple[float, float, float, float]
BLUE, ORANGE, GREEN = (0.0, 0.45, 0.7, 1.0), (0.95, 0.5, 0.0, 0.5), (0.0, 0.7, 0.45, 0.35)
RED, GREY = (0.85, 0.1, 0.1, 1.0), (0.6, 0.6, 0.6, 1.0)
WORKSPACE_POINTS = 1500
TRAIL_POINTS = 250


@dataclass(frozen=True)
class Snapshot:
    state: ArmState
    goal: Array | None
    trail: Array  # (k, 3): where the hand has been in this episode
    locked: list[int]
    caption: str
    true_hand: Array | None = None  # (3,) m, of a simulated arm that differs from its model
    slips: Array | None = None  # of that arm, as `armscout_core.robot.misalignment` describes them


@dataclass(frozen=True)
class Shape:
    name: str
    points: Array  # (k, 3) centres of spheres, or (k, 2, 3) ends of lines
    width: float  # m
    colour: Colour

    @property
    def is_lines(self) -> bool:
        return self.points.ndim == 3


def marks(task: ArmTask, seen: Snapshot) -> list[Shape]:
    """The goal, which turns green when reached, the hand's trail, and a ring on each locked joint."""
    radius, state = task.definition.goal_radius, seen.state
    achieved = state.tracked.position if state.tracked else task.arm.kinematics.hand(state.position)
    achieved = achieved if seen.true_hand is None else seen.true_hand
    is_reached = seen.goal is not None and task.reached(achieved, seen.goal)
    return [
        Shape(
            "goal",
            np.reshape([] if seen.goal is None else seen.goal, (-1, 3)),
            max(2 * task.tolerance, radius),
            GREEN if is_reached else ORANGE,
        ),
        Shape("trail", _segments(seen.trail[-TRAIL_POINTS:]), 0.2 * radius, BLUE),
        Shape("locked", _rings(task, state, seen.locked, 1.3 * radius), 0.22 * radius, RED),
    ]


def skeleton(task: ArmTask, state: ArmState) -> list[Shape]:
    """The arm and the object, for a display that has no model."""
    width, hand = task.definition.goal_radius, task.arm.kinematics.hand(state.position)
    joints = np.vstack([np.zeros(3), task.arm.kinematics.hinges(state.position)[1], hand])
    return [
        Shape("arm", _segments(joints), 0.8 * width, GREY),
        Shape("joints", joints, 1.2 * width, GREY),
        Shape("object", np.reshape(state.tracked.position if state.tracked else [], (-1, 3)), width, BLUE),
    ]


def surroundings(task: ArmTask) -> list[Shape]:
    """The safety box, and a cloud of goals that gives RViz's Publish Point something to hit."""
    corners = np.array(list(product(*zip(task.law.box.low, task.law.box.high, strict=True))))
    edges = np.array([pair for pair in combinations(corners, 2) if (pair[0] != pair[1]).sum() == 1])
    rng = np.random.default_rng(0)
    goals = np.array([task.draw_target(rng) for _ in range(WORKSPACE_POINTS)])
    return [
        Shape("safety box", edges, 0.005, RED),
        Shape("workspace", goals, 0.4 * task.definition.goal_radius, (*ORANGE[:3], 0.2)),
    ]


def _rings(task: ArmTask, state: ArmState, joints: list[int], radius: float) -> Array:
    task.arm.kinematics.hand(state.position)
    data, turn = task.arm.kinematics.data, np.linspace(0, 2 * np.pi, 17)
    circle = radius * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    rings = [
        _segments(data.xanchor[joint] + circle @ null_space(data.xaxis[[joint]]).T)
        for joint in task.arm.kinematics.linkage.driven[joints]
    ]
    return np.reshape(rings, (-1, 2, 3))


def _segments(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)
