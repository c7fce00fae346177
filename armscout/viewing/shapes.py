"""What is drawn beside an arm, the same in MuJoCo and in RViz."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import null_space

from armscout_core.arrays import Array
from armscout_core.control.routine import Suspect
from armscout_core.robot.faults import Fault, FoundFault, describe
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask

Colour = tuple[float, float, float, float]
BLUE, ORANGE, GREEN = (0.0, 0.45, 0.7, 1.0), (0.95, 0.5, 0.0, 0.5), (0.0, 0.7, 0.45, 0.35)
RED, GREY = (0.85, 0.1, 0.1, 1.0), (0.6, 0.6, 0.6, 1.0)
MAGENTA, CYAN, SLATE = (0.8, 0.1, 0.75, 1.0), (0.0, 0.75, 0.85, 0.75), (0.3, 0.35, 0.45, 1.0)
WORKSPACE_POINTS = 1500
TRAIL_POINTS = 250
RING_SEGMENTS = 16
LABEL_COLUMNS = 19
_ASCII = str.maketrans({"°": " deg", "·": ""})


@dataclass(frozen=True)
class Snapshot:
    """All that one picture shows."""

    state: ArmState
    goal: Array | None
    trail: Array  # (k, 3): where the hand has been in this episode
    locked: list[int]
    caption: str
    true_hand: Array | None = None  # (3,) m, of a simulated arm that differs from its model
    frame_corrections: Array | None = None  # of that arm's links
    estimated_hand: Array | None = None  # (3,) m, by the controller's model
    faults: Sequence[Fault | FoundFault | Suspect] = ()
    closure: float | None = None  # of the gripper, from 0 for open to 1


@dataclass(frozen=True)
class Shape:
    """Spheres or lines of one colour and width."""

    name: str
    points: Array  # (k, 3) centres of spheres, or (k, 2, 3) ends of lines
    width: float  # m
    colour: Colour
    labels: Sequence[str] = ()  # one for each sphere

    @property
    def is_lines(self) -> bool:
        return self.points.ndim == 3


def marks(task: ArmTask, seen: Snapshot) -> list[Shape]:
    """The goal, which turns green when reached, both hands, the trail, and a ring on each faulty joint."""
    radius, state = task.definition.goal_radius, seen.state
    achieved = state.tracked.position if task.scene and state.tracked else best_hand(task, seen)
    is_reached = seen.goal is not None and np.linalg.norm(achieved - seen.goal) <= task.tolerance
    faulty = [int(fault.joint) - 1 for fault in seen.faults if fault.joint]
    return [
        Shape("goal", _spheres(seen.goal), max(2 * task.tolerance, radius), GREEN if is_reached else ORANGE),
        Shape("trail", _segments(seen.trail[-TRAIL_POINTS:]), 0.16 * radius, BLUE),
        Shape("true hand", _spheres(seen.true_hand), 0.5 * radius, CYAN),
        Shape("believed hand", _crosses(seen.estimated_hand, 0.8 * radius), 0.14 * radius, MAGENTA),
        Shape(
            "locked", _rings(task, state, sorted({*seen.locked, *faulty}), 1.3 * radius), 0.22 * radius, RED
        ),
        _fault_labels(task, seen),
    ]


def label_lines(label: str, *, in_ascii: bool) -> list[str]:
    """The fonts of MuJoCo's viewer and of RViz have only ASCII."""
    return textwrap.wrap(label.translate(_ASCII) if in_ascii else label, LABEL_COLUMNS)


def best_hand(task: ArmTask, seen: Snapshot) -> Array:
    """The true one if it is known, or else the estimated one, or else the model's."""
    known = (hand for hand in (seen.true_hand, seen.estimated_hand) if hand is not None)
    return next(known, task.arm.kinematics.hand(seen.state.position))


def legend(seen: Snapshot) -> list[tuple[str, str, Colour]]:
    """The hands that it shows: each one's name, and its colour in a word and in numbers."""
    hands = (
        (seen.true_hand, ("true hand", "cyan", CYAN)),
        (seen.estimated_hand, ("estimated hand", "magenta", MAGENTA)),
    )
    return [entry for place, entry in hands if place is not None]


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
    """The safety box and obstacles, and a cloud of goals that gives RViz's Publish Point something to hit."""
    rng, obstacles = np.random.default_rng(0), task.arm.profile.obstacles.values()
    goals = np.array([task.draw_target(rng) for _ in range(WORKSPACE_POINTS)])
    return [
        replace(safety_box(task), colour=RED),
        Shape(
            "obstacles", np.reshape([_edges(box.low, box.high) for box in obstacles], (-1, 2, 3)), 0.01, GREY
        ),
        Shape("workspace", goals, 0.4 * task.definition.goal_radius, (*ORANGE[:3], 0.2)),
    ]


def safety_box(task: ArmTask) -> Shape:
    """What the hand stays inside. Where the hand may creep, it goes down to the table."""
    low, high = task.working_box()
    low = np.maximum(low, [-np.inf, -np.inf, task.arm.profile.safety.table_height])
    return Shape("safety box", _edges(low, high), 0.1 * task.definition.goal_radius, SLATE)


def _fault_labels(task: ArmTask, seen: Snapshot) -> Shape:
    """Each at its joint, and a payload's at the hand."""
    kinematics = task.arm.kinematics
    hand = kinematics.hand(seen.state.position)
    places = np.vstack([hand, kinematics.data.xanchor[kinematics.linkage.driven]])
    joints = [int(fault.joint or 0) for fault in seen.faults]
    labels = [describe(fault.kind, fault.joint, fault.size) for fault in seen.faults]
    return Shape("faults", places[joints], 0.1 * task.definition.goal_radius, RED, labels)


def _edges(low: ArrayLike, high: ArrayLike) -> Array:
    corners = np.array(list(product(*np.transpose([low, high]))))
    return np.array([pair for pair in combinations(corners, 2) if (pair[0] != pair[1]).sum() == 1])


def _crosses(point: Array | None, reach: float) -> Array:
    """Three lines through the point, which show even inside a sphere."""
    return np.reshape(
        [] if point is None else [[point - arm, point + arm] for arm in reach * np.eye(3)], (-1, 2, 3)
    )


def _spheres(point: Array | None) -> Array:
    return np.reshape([] if point is None else point, (-1, 3))


def _rings(task: ArmTask, state: ArmState, joints: list[int], radius: float) -> Array:
    task.arm.kinematics.hand(state.position)
    data, turn = task.arm.kinematics.data, np.linspace(0, 2 * np.pi, RING_SEGMENTS + 1)
    circle = radius * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    rings = [
        _segments(data.xanchor[joint] + circle @ null_space(data.xaxis[[joint]]).T)
        for joint in task.arm.kinematics.linkage.driven[joints]
    ]
    return np.reshape(rings, (-1, 2, 3))


def _segments(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)
