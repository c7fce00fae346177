"""The cubes of space that an arm can bring its hand into, by many random configurations."""

from dataclasses import dataclass

import numpy as np

from armscout_core.arrays import Array
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.validity.checker import StateValidityChecker
from armscout_motion.validity.scene import PlanningScene

EDGE = 0.1  # m
BATCHES, BATCH = 30, 10_000  # configurations
TRIES = 12  # of the configurations that put the hand in one cube


@dataclass(frozen=True)
class ReachMap:
    """Cubes of space, which lie on a grid from the base's axis and the table."""

    edge: float  # m
    cubes: Array  # (N, 3) whole numbers: each one's lowest corner over `edge`
    is_healthys: Array  # (N,): whether the arm as its profile describes it can bring the hand into the cube
    errors: Array  # (N,) m that the calibrated model expects to be off by; NaN where this arm cannot reach

    @property
    def share_left(self) -> float:
        return float(np.isfinite(self.errors[self.is_healthys]).mean())


def reach_map(task: RecoverTask, model: CalibratedModel) -> ReachMap:
    """What is left of the workspace, beside a healthy arm's. It takes a few seconds."""
    scene, law = PlanningScene(task), task.cell.work_law
    own, healthy = (
        _errors_by_cube(StateValidityChecker(scene, each, law))
        for each in (model, task.nominal_model(healthy=True))
    )
    cubes = sorted(own | healthy)
    errors = np.array([own.get(cube, np.nan) for cube in cubes])
    return ReachMap(EDGE * task.scale, np.array(cubes), np.array([cube in healthy for cube in cubes]), errors)


def _errors_by_cube(checker: StateValidityChecker) -> dict[tuple[int, ...], float]:
    """The expected error in m, at the first valid configuration that is found for each."""
    task, model, rng = checker.scene.task, checker.model, np.random.default_rng(0)
    start = np.where(np.isnan(model.seized_at), task.home, model.seized_at)
    drawn = rng.uniform(*checker.one_turn(start), (BATCHES * BATCH, len(start)))
    hands = np.concatenate([model.chain.hands(batch) for batch in np.split(drawn, BATCHES)])
    above_table, (low, high) = hands - [0, 0, task.arm.profile.safety.table_height], task.working_box()
    is_in_box = ((low <= hands) & (hands <= high)).all(axis=1)
    is_inside = is_in_box & (above_table[:, 2] >= task.definition.least_height)
    cubes = np.floor(above_table[is_inside] / (EDGE * task.scale)).astype(int)
    corner = cubes.min(axis=0, initial=0)
    # One number for each cube is quicker to sort.
    numbers = np.ravel_multi_index((cubes - corner).T, cubes.max(axis=0, initial=0) - corner + 1)
    _, firsts, owners = np.unique(numbers, return_index=True, return_inverse=True)
    cubes, drawn = cubes[firsts], drawn[is_inside]
    errors: Array = np.full(len(cubes), np.nan)
    for _ in range(TRIES):
        tried = np.unique(owners, return_index=True)[1]
        if not len(tried):
            break
        valid = tried[checker.clearances(drawn[tried]).is_valid]
        errors[owners[valid]] = model.expected_errors(drawn[valid]) if len(valid) else []
        is_left = np.isnan(errors[owners])
        is_left[tried] = False
        drawn, owners = drawn[is_left], owners[is_left]
    return {
        tuple(cube): error for cube, error in zip(cubes.tolist(), errors, strict=True) if np.isfinite(error)
    }
