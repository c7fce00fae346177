"""The cubes of space that an arm can bring its hand into, by many random poses."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.results import ReachMap
from armscout_motion.scale import arm_size, healthy_model
from armscout_motion.validity.checker import StateValidityChecker

EDGE = 0.1  # m
BATCHES, BATCH = 30, 10_000  # poses
TRIES = 12  # of the poses that put the hand in one cube


def reach_map(task: RecoverTask, model: CalibratedModel) -> ReachMap:
    """What is left of the workspace, beside a healthy arm's. It takes a few seconds."""
    own, healthy = _errors_by_cube(task, model), _errors_by_cube(task, healthy_model(task))
    cubes = sorted(own | healthy)
    errors = np.array([own.get(cube, np.nan) for cube in cubes])
    return ReachMap(
        EDGE * arm_size(task), np.array(cubes), np.array([cube in healthy for cube in cubes]), errors
    )


def _errors_by_cube(task: RecoverTask, model: CalibratedModel) -> dict[tuple[int, ...], float]:
    """The expected error in m, at the first allowed pose that is found for each."""
    rng = np.random.default_rng(0)
    freedom = StateValidityChecker(task, model, task.cell.work_law)
    here = np.where(np.isnan(model.seized_at), task.home, model.seized_at)
    poses = rng.uniform(*freedom.whole_turn(here), (BATCHES * BATCH, len(here)))
    hands = np.concatenate([model.chain.hands(batch) for batch in np.split(poses, BATCHES)])
    above_table = hands - [0, 0, task.arm.profile.safety.table_height]
    low, high = task.working_box()
    is_inside = (above_table[:, 2] >= task.definition.least_height) & ((low <= hands) & (hands <= high)).all(
        axis=1
    )
    cubes = np.floor(above_table[is_inside] / (EDGE * arm_size(task))).astype(int)
    corner = cubes.min(axis=0, initial=0)
    numbers = np.ravel_multi_index(
        (cubes - corner).T, cubes.max(axis=0, initial=0) - corner + 1
    )  # quick to sort
    _, firsts, owners = np.unique(numbers, return_index=True, return_inverse=True)
    cubes, poses = cubes[firsts], poses[is_inside]
    errors: Array = np.full(len(cubes), np.nan)
    for _ in range(TRIES):
        tried = np.unique(owners, return_index=True)[1]
        if not len(tried):
            break
        allowed = tried[freedom.survey(poses[tried]).is_allowed]
        errors[owners[allowed]] = model.expected_errors(poses[allowed]) if len(allowed) else []
        is_left = np.isnan(errors[owners])
        is_left[tried] = False
        poses, owners = poses[is_left], owners[is_left]
    return {
        tuple(cube): error for cube, error in zip(cubes.tolist(), errors, strict=True) if np.isfinite(error)
    }
