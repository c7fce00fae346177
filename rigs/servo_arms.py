"""Controllers on a stand-in that takes angles or velocities, through the guard."""

from functools import partial
from unittest.mock import patch

import numpy as np

from armscout_core.control.routine import Agenda
from armscout_core.errors import RunError
from armscout_core.kinematics.poses import HandPose
from rigs import work_trials as trials
from rigs.cell import Cell
from rigs.work import WorkCell

POSITION, VELOCITY, TRAJECTORY = (f"ros2_control_{each}" for each in ("position", "velocity", "trajectory"))
DRIVERS = [POSITION, VELOCITY, TRAJECTORY, "kinova_velocity"]


def practised(driver, robot, faults, seed, **arguments):
    """`scout` with the tracker, checked and enabled as a person does it."""
    task = "recover" if robot else "jaco-recover"
    return WorkCell(faults, seed, driver, robot=robot, task=task, **arguments).enabled().ready()


def draw_target(cell, rng):
    """As the task's own are drawn: where the true hand is at some angles near home. Returns those too."""
    task, truth = cell.task, cell.truth
    while True:
        angles = np.where(truth.is_free, task.draw_configuration(rng), cell.plant.exact_state().position)
        target = cell.plant.hand_at(angles)
        if task.is_fair_target(target, task.start) and truth.can_take(angles):
            return HandPose(target), angles


def visit(cell, target, tolerance):
    """Returns whether it was said to be reached, and where the true hand then is."""
    result = trials.answer(cell, partial(cell.reach, target, tolerance=tolerance))
    cell.run(trials.AFTERWARDS)
    return result.status == "reached", cell.true_pose().position


def from_either_side(cell, target, tolerance, distance, rng):
    """Two visits, from points so many m away on opposite sides."""
    aside, visits = rng.standard_normal(3), []
    for way in 1, -1:
        visit(cell, HandPose(target.position + way * distance * aside / np.linalg.norm(aside)), distance / 2)
        visits.append(visit(cell, target, tolerance))
    return visits


def pushes(driver, seed, episodes):
    """How many the shipped policy wins, and why it stopped early. Somebody puts the block back for each."""
    cell = Cell(driver, None, task="jaco-push", seed=seed, eval_episodes=episodes).enabled()

    def with_a_helper(**fields):
        return Agenda(**fields | {"reset_scene": cell.reset_scene})

    with patch("armscout_core.wiring.loop.Agenda", with_a_helper):
        cell.control()
    try:
        cell.run(40 * episodes, lambda: cell.controller.is_ready or not cell.guard.passes_requests)
        reason = "" if cell.guard.passes_requests else cell.guard.reason
    except RunError as error:
        reason = str(error)
    return sum(end["success"] for end in cell.seen("episode_end")), reason
