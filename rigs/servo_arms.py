"""`scout` on a stand-in that takes angles or velocities, through the guard, judged by the simulator's truth."""

import numpy as np

from armscout_core.kinematics.poses import HandPose
from rigs import work_trials as trials
from rigs.work import WorkCell


def practised(driver, robot, faults, seed, sensing="tracker", **arguments):
    """Checked and enabled as a person does it."""
    task = "recover" if robot else "jaco-recover"
    cell = WorkCell(faults, seed, driver, robot=robot, task=task, sensing=sensing, **arguments)
    return cell.enabled().ready()


def draw_target(cell, rng):
    """As the task's own are drawn: where the true hand is at some angles near home. Returns those too."""
    task, truth = cell.task, cell.truth
    while True:
        angles = np.where(truth.is_free, task.draw_configuration(rng), cell.plant.exact_state().position)
        target = cell.plant.hand_at(angles)
        if task.is_fair_target(target, task.start) and truth.can_take(angles):
            return HandPose(target), angles


def from_either_side(cell, target, rng, distance):
    """The two attempts at it, from points so many m away on opposite sides."""
    aside, attempts = distance * np.append(np.cos(rng.uniform(0, 2 * np.pi) - [0, np.pi / 2]), 0), []
    for side in aside, -aside:
        trials.attempt(cell, HandPose(target.position + side))
        attempts.append(trials.attempt(cell, target))
    return attempts
