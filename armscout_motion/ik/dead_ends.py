"""Which of a goal's solutions leave the hand room to move on.

A goal may turn out to be the first of a stream, and while the arm follows one it cannot change its branch of
the inverse kinematics, such as elbow up or elbow down.
"""

from dataclasses import replace

import numpy as np

from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.ik.solver import IkRequest, IkSolver
from armscout_motion.validity.checker import StateValidityChecker

SAME_BRANCH = 0.7  # rad
MOST_BRANCHES = 4  # that are compared
LOOK_AHEAD, STEPS = 0.14, 6  # m by which the hand is moved each way, and the steps for that
DIRECTIONS = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])  # the first leaves it where it is
LEAST_GAP = 0.01  # m, under which a contact counts as in the way
CONTACT_WEIGHT = 3.0  # m of the hand's travel that are lost for each m of that gap
DEAD_END = 0.5  # of the travel in one direction, whose loss earns the whole penalty


def dead_end_penalties(
    solutions: Array, seconds: Array, request: IkRequest, solver: IkSolver, checker: StateValidityChecker
) -> Job[Array]:
    """s (K,) to add to the `seconds` that it takes to get to each of the solutions (K, n).

    They at most double the quickest time, so that a small motion stays small.
    """
    most, order = min(checker.margins.dead_end_seconds, seconds.min()), np.argsort(seconds, kind="stable")
    leaders = np.empty_like(order)  # for each solution, the quickest one of its branch
    leaders[order] = order[first_within(solutions[order], SAME_BRANCH)]
    rivals = order[(leaders[order] == order) & (seconds[order] < seconds.min() + most)][:MOST_BRANCHES]
    if len(rivals) < 2:
        return np.zeros(len(solutions))

    chain, reach = checker.model.chain, LOOK_AHEAD * checker.scale
    shifts, seeds = (
        np.tile(reach * DIRECTIONS, (len(rivals), 1)),
        solutions[rivals].repeat(len(DIRECTIONS), 0),
    )
    ends = yield from solver.descend(seeds, replace(request, shifts=shifts), STEPS)
    misses = np.linalg.norm(request.goal.position + shifts - chain.hands(ends), axis=1)
    gaps = checker.scene.least_gaps(chain, ends, np.full(len(ends), LEAST_GAP * checker.scale))
    misses, gaps = misses.reshape(len(rivals), -1), gaps.reshape(len(rivals), -1)
    losses = np.minimum((misses + CONTACT_WEIGHT * np.maximum(gaps[:, :1] - gaps, 0)) / reach, 1).sum(axis=1)
    penalties = np.full(len(solutions), most)
    penalties[rivals] = most * np.minimum((losses - losses.min()) / DEAD_END, 1)
    return np.asarray(penalties[leaders])


def first_within(configurations: Array, angle: float) -> Array:
    """For each of them (K, n): the index of the first that is within `angle` rad of it in every joint."""
    is_near = np.abs(configurations[:, None] - configurations).max(axis=2) < angle
    return np.asarray(is_near.argmax(axis=1)) if len(configurations) else np.zeros(0, int)
