"""The trials of an arm at work. Each judges by the simulator's truth."""

import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from scipy.optimize import least_squares

from armscout_core.errors import InputError
from armscout_core.goals.results import Result
from armscout_core.kinematics.poses import TURN_TOLERANCE, HandPose
from rigs.true_arm import MAX_DRAWS

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "pick_up.py"
AFTERWARDS = 0.3  # s after a result, at which the hand must still be at the goal
RELEARNING = 200  # s that a goal may wait for a new practice
CIRCLE_RADIUS, CIRCLE_SPEED, CIRCLE_RATE = 0.08, 0.05, 30  # m, m/s and Hz
TURN_WEIGHT = 0.135  # m, at which 3° counts as much as 1 cm
CATCHING_UP = 2.0  # s after the circle starts, that are not judged


def attempt(cell, goal):
    """Asks whether the goal can be reached, and then sends it."""
    foretold = answer(cell, partial(cell.preview, goal))
    began, contacts, cell.planning_seconds = cell.now, cell.contacts, 0.0
    result = answer(cell, partial(cell.reach, goal))
    seconds, hands = cell.now - began, [cell.true_pose()]
    cell.run(AFTERWARDS)
    hands.append(cell.true_pose())
    error, turn = (
        max(hand.distance_to(goal) for hand in hands),
        max(hand.angle_to(goal) or 0 for hand in hands),
    )
    is_there = result.status == "reached" and error <= cell.task.tolerance and turn <= TURN_TOLERANCE
    return {
        "foretold": foretold.status == "reached",
        "result": result,
        "is_there": is_there,
        "is_false": result.status == "reached" and not is_there,
        "error": error,
        "turn": turn,
        "seconds": seconds,
        "planning_seconds": cell.planning_seconds,
        "has_touched": cell.contacts > contacts,
    }


def is_hit_by(cell, angles, goal):
    """Whether the true hand would be at the goal, at these encoder angles."""
    hand = cell.truth.pose(angles)
    return hand.distance_to(goal) <= cell.task.tolerance and (hand.angle_to(goal) or 0) <= TURN_TOLERANCE


def nominal_angles(cell, goal, known):
    """Where a faultless position controller would go by the maker's model, if it were told what has seized.

    Its search starts from the `known` angles that truly reach the goal, and ignores every obstacle.
    """
    model, is_free = cell.task.arm.kinematics, cell.truth.is_free

    def misses(angles):
        hand = model.hand_pose(np.where(is_free, angles, known))
        turn = np.zeros(9) if goal.orientation is None else np.ravel(hand.turn - goal.turn)
        return np.append(hand.position - goal.position, TURN_WEIGHT * turn)

    return np.where(is_free, least_squares(misses, known).x, known)


def answer(cell, ask):
    cell.run(RELEARNING, lambda: cell.controller.is_ready)
    try:
        return ask()
    except InputError as error:
        return Result("refused", str(error))


def circle_errors(cell, centre, normal, laps=1.0, noise=0.0, orientation=None):
    """m from the true hand to where a goal that circles about `centre` then is, for each control period."""
    rng = np.random.default_rng(0)

    def place(seconds):
        return _circle(centre, normal, [CIRCLE_SPEED * seconds / CIRCLE_RADIUS])[0]

    cell.reach(HandPose(place(0), orientation))
    began, errors, results = cell.now, [], []
    while (seconds := cell.now - began) < CATCHING_UP + laps * 2 * np.pi * CIRCLE_RADIUS / CIRCLE_SPEED:
        if seconds >= (due := len(results) / CIRCLE_RATE):
            results.append(cell.send(HandPose(rng.normal(place(due), noise), orientation)))
        cell.run(cell.task.arm.period)
        if seconds > CATCHING_UP:
            errors.append(np.linalg.norm(cell.true_pose().position - place(cell.now - began)))
    return np.array(errors), results


def draw_circle(arm, rng):
    """Its centre and its normal, anywhere that the true arm can draw it in one motion."""
    for _ in range(MAX_DRAWS):
        angles, normal = arm.draw_angles(rng), rng.standard_normal(3)
        centre = arm.pose(angles).position
        if arm.can_trace(angles, _circle(centre, normal, np.linspace(0, 2 * np.pi, 25))):
            return centre, normal
    raise AssertionError("this arm can draw no circle")


def _circle(centre, normal, turns):
    across = np.linalg.svd([normal])[2][1:]
    return centre + CIRCLE_RADIUS * np.stack([np.cos(turns), np.sin(turns)], axis=1) @ across


class CellClient:
    """As much of `armscout.Client` as the example uses, on a `WorkCell`."""

    def __init__(self, cell):
        self._cell = cell

    def __enter__(self):
        return self

    def __exit__(self, *_):
        return False

    def reach(self, position, orientation, tolerance):
        goal = HandPose(position, np.roll(orientation, 1) * 1.0)
        result = answer(self._cell, partial(self._cell.reach, goal, tolerance=tolerance))
        return SimpleNamespace(reached=result.status == "reached", status=result.status, reason=result.reason)

    def grip(self, closed):
        self._cell.plant.gripper.is_closing = closed
        self._cell.run(3, lambda: self._cell.plant.gripper.are_fingers_still)

    def object_pose(self):
        return self._cell.plant.block.tracked()


def pick_up(cell):
    """Runs the example. Returns m from the block to its new place, and the m that it was lifted by."""
    client, start, heights = CellClient(cell), cell.plant.block.tracked().position, []
    cell.watch = lambda: heights.append(cell.plant.block.tracked().position[2])
    try:
        with patch("armscout.Client", lambda _: client):
            shift = runpy.run_path(str(EXAMPLE))["SHIFT"]
    except SystemExit:
        return np.inf, 0.0
    return float(np.linalg.norm(cell.plant.block.tracked().position - start - shift)), max(heights) - start[2]
