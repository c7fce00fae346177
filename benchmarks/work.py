"""`scout` at work on arms with three untold faults, in one process and in simulated time.

    .venv/bin/python -m benchmarks.work [GROUP ...] [--resume]

A seed is one arm: its faults, its rotors and frictions, and its goals. Settings were tuned on seeds from
1000 up.
"""

from collections.abc import Callable
from itertools import count, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from armscout_core.config.run_config import TaskConfig
from armscout_core.kinematics.poses import HandPose
from armscout_core.tasks.registry import load_arm_task
from benchmarks.grid import measure_grids
from benchmarks.table import Key
from rigs import work_trials as trials
from rigs.recover import RIG_STREAM
from rigs.work import WorkCell
from rigs.work_shift import Shift
from sim.plants.fault_list import draw_fault, joints_for, load_faults

FAULTS, ARMS, GOALS = "random:3", range(20), 25
STRAY_GOALS = 10  # drawn anywhere in the box, so that `can_reach` must also say no
SLOW_PLAN = 0.3  # s of the processor's time
BLOCK = (-0.1, -0.45)  # m, as in the guide
AROUND_A_SLIP, SLIP_AFTER = 4, 0.7  # goals before a slip and after it, and s into the goal between
SHIFT_SECONDS = 1650  # for each arm. With the groups `work` and `work-circle`, that makes over 10 hours.
LIFTED, PLACED = 0.1, 0.025  # m; the second is half the block's edge


def goals_in_turn(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    cell, rng = WorkCell(FAULTS, seed).ready(), np.random.default_rng([seed, RIG_STREAM])
    drawn = [cell.truth.draw_angles(rng) for _ in range(GOALS)]
    tried, ratios, by_model, by_chance = [], [], [], []
    for known in drawn:
        pose, start = cell.truth.pose(known), cell.plant.exact_state().position
        goal = pose if case == "poses" else HandPose(pose.position)
        tried.append(trials.attempt(cell, goal))
        if tried[-1]["is_there"]:
            ratios.append(tried[-1]["seconds"] / cell.truth.least_seconds(start, goal, known, rng))
        by_model.append(trials.is_hit_by(cell, trials.nominal_angles(cell, goal, known), goal))
        by_chance.append(trials.is_hit_by(cell, cell.truth.draw_angles(rng), goal))
    safety = cell.task.arm.profile.safety
    points = rng.uniform(safety.box_low, safety.box_high, (STRAY_GOALS * (case == "points"), 3))
    strays = [trials.attempt(cell, HandPose(point)) for point in points]
    return {
        "success": np.mean([each["is_there"] for each in tried]),
        "falsely_reached": sum(each["is_false"] for each in tried + strays),
        "baseline": np.mean(by_model),
        "chance": np.mean(by_chance),
        "median_error_mm": round(1000 * float(np.median([each["error"] for each in tried])), 1),
        "median_seconds": round(float(np.median([each["seconds"] for each in tried])), 2),
        "time_ratio": round(float(np.median(ratios)), 2) if ratios else None,
        "slow_plans": sum(each["planning_seconds"] >= SLOW_PLAN for each in tried),
        "asked": len(tried + strays),
        "foretold_no": sum(not each["foretold"] for each in tried + strays),
        "foretold_rightly": sum(each["foretold"] == each["is_there"] for each in tried + strays),
    } | _mishaps(cell)


def on_a_circle(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    cell, rng = WorkCell(FAULTS, seed).ready(), np.random.default_rng([seed, RIG_STREAM])
    errors, results = trials.circle_errors(cell, *trials.draw_circle(cell.truth, rng))
    return {
        "success": int(errors.max() <= cell.task.tolerance),
        "refused": int(any(each.status == "refused" for answers in results for each in answers)),
        "median_error_mm": round(1000 * float(np.median(errors)), 1),
        "worst_error_mm": round(1000 * float(errors.max()), 1),
    } | _mishaps(cell)


def with_a_slip(sensing: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """An encoder slips on the way to a goal. Before and after it, the arm is sent other points."""
    cell, rng = WorkCell(FAULTS, seed, sensing=sensing).ready(), np.random.default_rng([seed, RIG_STREAM])

    def point() -> HandPose:
        return HandPose(cell.truth.pose(cell.truth.draw_angles(rng)).position)

    before = [trials.attempt(cell, point()) for _ in range(AROUND_A_SLIP)]
    false_alarms, joint = len(cell.seen("changed")), int(rng.choice(joints_for("encoder_offset", cell.task)))
    fault, struck, noticed = draw_fault("encoder_offset", joint, cell.task, rng), cell.now + SLIP_AFTER, []

    def slip_and_watch() -> None:
        if struck <= cell.now < struck + cell.task.arm.period:
            cell.plant.injector.strike(fault.model_copy(update={"at": cell.now}))
        if not noticed and len(cell.seen("changed")) > false_alarms:
            noticed.append(cell.now - struck)

    cell.watch = slip_and_watch
    after = [trials.attempt(cell, point()) for _ in range(1 + AROUND_A_SLIP)]
    return {
        "success": np.mean([each["is_there"] for each in before]),
        "success_after": np.mean([each["is_there"] for each in after[1:]]),
        "falsely_reached": sum(each["is_false"] for each in before + after),
        "false_alarms": false_alarms,
        "seconds_to_notice": round(noticed[0], 2) if noticed else None,
    } | _mishaps(cell)


def through_a_shift(sensing: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """Nothing about the arm changes but its warmth, so an alarm is false. It ends that arm's shift."""
    cell = WorkCell(FAULTS, seed, sensing=sensing).ready()
    shift, is_trusted = Shift(cell), not cell.controller.run.agent.calibrated_model.diagnosis.problem
    visits = shift.work(SHIFT_SECONDS * is_trusted, np.random.default_rng([seed, RIG_STREAM]))
    reached = [each.error for each in visits if each.status == "reached"]
    return {
        "seconds": round(shift.seconds),
        "false_alarms": int(bool(shift.scout.change)),
        "goals": len(visits),
        "refused": sum(each.status == "refused" for each in visits),
        "within_tolerance": sum(each.error <= cell.task.tolerance for each in visits if each.error),
        "reached": len(reached),
        "falsely_reached": sum(error > cell.task.tolerance for error in reached),
        "reason": shift.scout.change or "",
    }


def with_a_block(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    error, lifted = trials.pick_up(WorkCell(FAULTS, seed, block=BLOCK).ready())
    return {
        "success": int(lifted >= LIFTED and error <= PLACED),
        "error_mm": round(1000 * error, 1) if np.isfinite(error) else None,
        "lifted_mm": round(1000 * lifted),
    }


def _mishaps(cell: WorkCell) -> dict[str, int]:
    return {
        "contacts": int(cell.contacts),
        "stops": int(not cell.guard.passes_requests),
        "practised_again": len(cell.seen("changed")),
        "seconds": round(cell.seconds_at_work),
    }


def unseized_arms() -> list[int]:
    """The first seeds whose faults leave every joint moving."""
    task = load_arm_task(TaskConfig(task="jaco-recover"))
    seeds = (
        seed for seed in count() if all(each.kind != "seized" for each in load_faults(FAULTS, task, seed))
    )
    return list(islice(seeds, len(ARMS)))


def main() -> None:
    groups: dict[str, tuple[Callable[..., dict[str, Any]], list[Key]]] = {
        "work": (goals_in_turn, list(product(["points", "poses"], ["scout"], ARMS))),
        "work-circle": (on_a_circle, list(product(["circle"], ["scout"], ARMS))),
        "work-slip": (with_a_slip, list(product(["tracker", "reward"], ["scout"], ARMS[:10]))),
        "work-shift": (through_a_shift, [(("tracker", "reward")[seed % 2], "scout", seed) for seed in ARMS]),
        "work-pick-up": (with_a_block, list(product(["block"], ["scout"], unseized_arms()))),
    }
    measure_grids("work", __doc__, groups)


if __name__ == "__main__":
    main()
