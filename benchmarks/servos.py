"""Rough stand-ins that take angles or velocities, through the guard, in one process and in simulated time.

    ARMSCOUT_ARMS=FOLDER .venv/bin/python -m benchmarks.servos [GROUP ...] [--resume]

FOLDER is as for `benchmarks.arms`. A seed is one arm. Settings were tuned on seeds from 1000 up.
"""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from armscout_core.robot.faults import Fault
from armscout_core.tasks.registry import task_from_arguments
from benchmarks.arms import drafted
from benchmarks.grid import measure_grids
from benchmarks.table import Key
from rigs import work_trials as trials
from rigs.profiles import confirmed
from rigs.recover import RIG_STREAM, judged
from rigs.servo_arms import DRIVERS, TRAJECTORY, draw_target, from_either_side, practised, pushes, visit
from rigs.work import WorkCell
from sim.plants.fault_list import as_text, draw_fault, joints_for

ARMS, TARGETS, PUSHES = range(20), 8, 5
HOBBY, GEOMETRIC = "SO-101", ["encoder_offset", "bent_link"]
HOBBY_TARGETS, HOBBY_TOLERANCE, ASIDE, MOST_OFFSET = 4, 0.005, 0.04, np.radians(10)  # m, m and rad
# A stiff servo hides a weak motor, friction and a load. A soft one shows weakness where it carries weight.
SHOWN = {"Jaco": [*GEOMETRIC, "seized"], HOBBY: [*GEOMETRIC, "seized", "weak"]}
CARRYING = [1, 2]


def _practised(
    arm: str, driver: str, seed: int, folder: Path, kinds: list[str]
) -> tuple[WorkCell, np.random.Generator]:
    """With one fault of each of the `kinds`. `offsets` is one on every joint."""
    robot = None if arm == "Jaco" else confirmed(Path(drafted(arm, folder)))
    task = task_from_arguments(task="recover" if robot else "jaco-recover", robot=robot)
    rng, faults = np.random.default_rng([seed, RIG_STREAM]), []
    for kind in kinds:
        if kind == "offsets":
            sizes = rng.uniform(-MOST_OFFSET, MOST_OFFSET, len(task.home))
            faults += [Fault(kind="encoder_offset", joint=k, size=size) for k, size in enumerate(sizes, 1)]
        else:
            joint = rng.choice(CARRYING if kind == "weak" else joints_for(kind, task))
            faults.append(draw_fault(kind, int(joint), task, rng))
    return practised(driver, robot, as_text(faults), seed), rng


def reaching(arm: str, driver: str, seed: int, folder: Path) -> dict[str, Any]:
    """A hobby arm's target counts only if it is hit from both sides."""
    cell, rng = _practised(arm, driver, seed, folder, ["offsets"] if arm == HOBBY else GEOMETRIC)
    tolerance, count = (HOBBY_TOLERANCE, HOBBY_TARGETS) if arm == HOBBY else (cell.task.tolerance, TARGETS)
    errors, spreads, by_model, by_chance, false = [], [], [], [], 0
    for target, known in [draw_target(cell, rng) for _ in range(count)]:
        if arm == HOBBY:
            visits = from_either_side(cell, target, tolerance, ASIDE, rng)
            spreads.append(np.linalg.norm(visits[0][1] - visits[1][1]))
        else:
            visits = [visit(cell, target, tolerance)]
        misses = [np.linalg.norm(hand - target.position) for _, hand in visits]
        false += sum(
            is_reached and miss > tolerance for (is_reached, _), miss in zip(visits, misses, strict=True)
        )
        errors.append(max(misses))
        by_model.append(cell.truth.pose(trials.nominal_angles(cell, target, known)).distance_to(target))
        by_chance.append(draw_target(cell, rng)[0].distance_to(target))
    return {
        "success": np.mean(np.less_equal(errors, tolerance)),
        "baseline": np.mean(np.less_equal(by_model, tolerance)),
        "chance": np.mean(np.less_equal(by_chance, tolerance)),
        "median_error_mm": _median_mm(errors),
        "baseline_error_mm": _median_mm(by_model),
        "sides_apart_mm": _median_mm(spreads),
        "falsely_reached": int(false),
    } | _mishaps(cell)


def diagnosing(case: str, arm: str, seed: int, folder: Path) -> dict[str, Any]:
    """The arms take the kinds of fault in turn, and the Jacos the drivers."""
    driver = "lerobot" if arm == HOBBY else DRIVERS[seed % len(DRIVERS)]
    kinds = [SHOWN[arm][seed % len(SHOWN[arm])]] * (case == "one fault")
    cell, _ = _practised(arm, driver, seed, folder, kinds)
    diagnosis = cell.controller.run.agent.calibrated_model.diagnosis
    return {"kind": "".join(kinds)} | judged(diagnosis, cell.plant.faults) | _mishaps(cell)


def pushing(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """The arms take the drivers in turn. After a stop, the targets that are left count as missed."""
    driver = "ros2_control" if method == "torques" else DRIVERS[seed % len(DRIVERS)]
    won, reason = pushes(driver, seed, PUSHES)
    return {"success": won / PUSHES, "driver": driver, "stops": int(bool(reason)), "reason": reason}


def _median_mm(distances: list[Any]) -> float | None:
    return round(1000 * float(np.median(distances)), 1) if distances else None


def _mishaps(cell: WorkCell) -> dict[str, int]:
    stops = int(not cell.guard.passes_requests)
    return {"contacts": int(cell.contacts), "stops": stops, "practised_again": len(cell.seen("changed"))}


CELLS = [*product(["Jaco"], DRIVERS), ("UR5e", TRAJECTORY), (HOBBY, "lerobot")]
GROUPS: dict[str, tuple[Callable[..., dict[str, Any]], list[Key]]] = {
    "servos": (reaching, [(*cell, seed) for cell in CELLS for seed in ARMS]),
    "servo-diagnosis": (diagnosing, list(product(["one fault", "healthy"], SHOWN, ARMS))),
    "servo-push": (pushing, list(product(["jaco-push"], ["torques", "angles or velocities"], ARMS))),
}


def main() -> None:
    measure_grids("servos", __doc__, GROUPS)


if __name__ == "__main__":
    main()
