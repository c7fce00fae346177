"""`scout` with no camera on rough arms, through the guard, in one process and in simulated time.

    ARMSCOUT_ARMS=FOLDER .venv/bin/python -m benchmarks.touch [GROUP ...] [--resume]

FOLDER is as for `benchmarks.arms`. A seed is one arm. Settings were tuned on seeds from 1000 up.
"""

from collections.abc import Callable
from itertools import count, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from armscout_core.robot.faults import Fault
from armscout_core.tasks.registry import task_from_arguments
from benchmarks.arms import drafted
from benchmarks.grid import measure_grids
from benchmarks.table import Key
from rigs import work_trials as trials
from rigs.profiles import confirmed, write_profile
from rigs.recover import RIG_STREAM, judged
from rigs.servo_arms import POSITION, TRAJECTORY, draw_target, visit
from rigs.touch import BOOK, BOX, MISHAPS, TouchCell, for_touching
from sim.plants.fault_list import DRAWN, as_text, draw_fault, joints_for, load_faults

THREE, GEOMETRIC = "random:3", ["encoder_offset", "bent_link"]
WITH_A_BOX, TABLE_ALONE, BY_POSITION = "Jaco, table and box", "Jaco, table alone", "Jaco by position"
SERVOED = {BY_POSITION: POSITION, "UR5e": TRAJECTORY, "SO-101": "lerobot"}
SERVO_SECONDS, FEEDBACK_RATE, TARGETS, SURVEYED = 180, 50, 6, 40
CURVE = 2, 4, 6, 8, 10, 12, 14, 16  # touches, after which the error is kept
ENOUGH = 0.9  # of the surveyed poses within the tolerance, from which no further touch was needed
SLIP, SPOT_CHECKED = np.radians(2), 20  # and how many of the healthy arms get one
MOST_FORCE = 40.0  # N
JACO = task_from_arguments(task="jaco-recover")


def reaching(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    rng = np.random.default_rng([seed, RIG_STREAM])
    if case in (WITH_A_BOX, TABLE_ALONE):
        robot = write_profile(folder, obstacles={"box": BOX}) if case == WITH_A_BOX else None
        cell = TouchCell(THREE, seed, robot=robot, joint_1_zeroed=case == TABLE_ALONE)
    else:
        is_jaco = case == BY_POSITION
        robot = for_touching(
            Path(write_profile(folder) if is_jaco else confirmed(Path(drafted(case, folder))))
        )
        task = "jaco-recover" if is_jaco else "recover"
        slower = {} if case == "SO-101" else {"feedback_rate": FEEDBACK_RATE}
        faults = _geometric(task_from_arguments(task=task, robot=robot), rng, first=0)
        cell = TouchCell(faults, seed, SERVOED[case], robot, task, practice_seconds=SERVO_SECONDS, **slower)
    row, errors, by_model, by_chance, said = _about(cell.practised()), [], [], [], []
    for target, known in [draw_target(cell, rng) for _ in range(TARGETS)]:
        is_reached, hand = visit(cell, target, cell.task.tolerance) if cell.can_work else (False, np.inf)
        errors.append(np.linalg.norm(hand - target.position))
        said.append(is_reached)
        by_model.append(cell.truth.pose(trials.nominal_angles(cell, target, known)).distance_to(target))
        by_chance.append(draw_target(cell, rng)[0].distance_to(target))
    is_there = np.less_equal(errors, cell.task.tolerance)
    return {
        "success": is_there.mean(),
        "baseline": np.mean(np.less_equal(by_model, cell.task.tolerance)),
        "chance": np.mean(np.less_equal(by_chance, cell.task.tolerance)),
        "median_error_mm": round(1000 * float(np.median(errors)), 1) if cell.can_work else None,
        "reached": sum(said),
        "falsely_reached": int((said & ~is_there).sum()),
    } | row


def diagnosing(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """A healthy arm then gets a spot check, a slip of one encoder that the table can show, and another."""
    rng = np.random.default_rng([seed, RIG_STREAM])
    faults = [draw_fault(case, int(rng.choice(joints_for(case, JACO))), JACO, rng)] if case in DRAWN else []
    cell = TouchCell(as_text(faults), seed, robot=write_profile(folder, obstacles={"box": BOX})).practised()
    row = judged(cell.scout.model.diagnosis, cell.plant.faults) | _about(cell)
    checks = dict.fromkeys(["check_passed", "check_seconds", "slip_found"])
    if not faults and seed < SPOT_CHECKED and cell.can_work:
        first = cell.spot_check()
        checks |= {"check_passed": int(first["fits"] is True), "check_seconds": first["seconds"]}
        slip = Fault(kind="encoder_offset", joint=2 + seed % 4, size=SLIP * rng.choice([-1, 1]))
        cell.plant.injector.strike(slip)
        checks["slip_found"] = int(cell.spot_check()["fits"] is False) if first["fits"] else None
    return row | checks


def by_touches(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """The model's error after each touch of the table, over the task's targets."""
    rng = np.random.default_rng([seed, RIG_STREAM])
    cell = TouchCell(_geometric(JACO, rng, first=1), seed, practice_goals=method, practice_seconds=240)
    poses = np.array([draw_target(cell, rng)[1] for _ in range(SURVEYED)])
    hands, errors, seconds = np.array([cell.plant.hand_at(each) for each in poses]), [], []

    def note_before_each_descent() -> None:
        if cell.scout.sensor.is_pressing and len(errors) == len(cell.seen("touch")):
            errors.append(np.linalg.norm(cell.scout.model.chain.hands(poses) - hands, axis=1))
            seconds.append(cell.scout.executor.state.seconds)

    cell.watch = note_before_each_descent
    cell.practised(until=lambda: len(errors) > CURVE[-1])
    lacking = [number for number, own in enumerate(errors) if np.mean(own <= cell.task.tolerance) < ENOUGH]
    needed = max(lacking, default=-1) + 1
    return {
        "touches_needed": needed if needed < len(errors) else CURVE[-1] + 1,
        "seconds_needed": round(seconds[min(needed, len(errors) - 1)]),
    } | {
        f"after_{number}_mm": round(1000 * float(np.median(errors[min(number, len(errors) - 1)])), 1)
        for number in (0, *CURVE)
    }


def with_a_mishap(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    rng = np.random.default_rng([seed, RIG_STREAM])
    robot = write_profile(folder, obstacles={"box": BOX, "book": BOOK})
    cell = TouchCell(_geometric(JACO, rng, first=0), seed, robot=robot).suffer(case).practised()
    poses = np.array([draw_target(cell, rng)[1] for _ in range(SURVEYED)])
    errors = np.linalg.norm(cell.scout.model.chain.hands(poses) - [*map(cell.plant.hand_at, poses)], axis=1)
    return {"within_tolerance": np.mean(errors <= cell.task.tolerance)} | _about(cell)


def _geometric(task: Any, rng: np.random.Generator, first: int) -> str:
    """An offset of a joint from the index `first` on, and a bend."""
    joints = rng.choice(joints_for(GEOMETRIC[0], task)[first:]), rng.choice(joints_for(GEOMETRIC[1], task))
    return as_text(
        [draw_fault(kind, int(joint), task, rng) for kind, joint in zip(GEOMETRIC, joints, strict=True)]
    )


def _about(cell: TouchCell) -> dict[str, Any]:
    forces = cell.forces
    return {
        "trusted": int(cell.can_work),
        "touches": len(cell.seen("touch")),
        "false_touches": cell.false_touches,
        "hard_touches": sum(force >= MOST_FORCE for force in forces),
        "force_n": round(max(forces, default=0.0), 1),
        "blows": int(cell.blows > 0),
        "stops": int(not cell.guard.passes_requests),
        "reason": (cell.scout.model.diagnosis.problem or "")
        if cell.guard.passes_requests
        else cell.guard.reason,
    }


def _without_a_first_offset() -> list[int]:
    has_none = (
        seed
        for seed in count()
        if all((each.kind, each.joint) != ("encoder_offset", 1) for each in load_faults(THREE, JACO, seed))
    )
    return list(islice(has_none, 20))


def main() -> None:
    arms = {WITH_A_BOX: range(50), TABLE_ALONE: _without_a_first_offset()} | dict.fromkeys(SERVOED, range(20))
    one_fault = [(DRAWN[seed % len(DRAWN)], "scout", seed) for seed in range(3 * len(DRAWN))]
    groups: dict[str, tuple[Callable[..., dict[str, Any]], list[Key]]] = {
        "touch": (reaching, [(case, "scout", seed) for case, seeds in arms.items() for seed in seeds]),
        "touch-diagnosis": (diagnosing, [*one_fault, *product(["healthy"], ["scout"], range(50))]),
        "touch-choice": (by_touches, list(product(["two faults"], ["uncertainty", "random"], range(20)))),
        "touch-mishaps": (with_a_mishap, list(product(MISHAPS, ["scout"], range(2)))),
    }
    measure_grids("touch", __doc__, groups)


if __name__ == "__main__":
    main()
