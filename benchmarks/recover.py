"""`scout` and its baselines on arms with untold faults, in one process and in simulated time.

    .venv/bin/python -m benchmarks.recover [GROUP ...] [--resume]

A seed is one arm: its faults, its rotors and frictions, and its targets. Settings were tuned on seeds from
1000 up.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from armscout.drafting.command import draft
from benchmarks.arms import MODELS
from benchmarks.grid import measure_grids
from benchmarks.table import Key
from rigs.cell import Cell
from rigs.profiles import corrected_profile
from rigs.recover import RIG_STREAM, Condition, trial
from sim.plants.fault_list import DRAWN, draw_fault, joints_for

THREE, TRACKER = {"faults": "random:3"}, {"sensing": "tracker"}
ONE_FAULT = {name: Condition(one_fault=name) for name in DRAWN}
CASES = {
    "three faults": Condition(THREE),
    "three faults, 120 s": Condition(THREE | {"practice_seconds": 120}),
    "three faults, tracker, 30 s": Condition(THREE | TRACKER | {"practice_seconds": 30}),
    "healthy": Condition(),
    **ONE_FAULT,
    "frames off, tracker": Condition(TRACKER, frames_off=True),
    "45 degrees, tracker": Condition(TRACKER, large_offset=np.radians(45)),
    "three faults, backlash": Condition(THREE, backlash=np.radians(1)),
    "three faults, late reward": Condition(THREE, late_reward=0.1),
    "three faults, wrong reward": Condition(THREE, wrong_reward=0.02),
    "three faults, camera off": Condition(THREE | TRACKER, camera_off=True),
}
BASELINE_CASES = ["healthy", *ONE_FAULT, "frames off, tracker", "45 degrees, tracker"]
BASELINES = ["jacobian-integral", "jacobian-integral, tracker"]
SECONDS = [10, 15, 20, 30, 60]
OTHER_ARMS = ["desk"]  # `benchmarks.arms` has makers' arms
DRIVERS = ["kinova", "ros2_control", "ada", "joint_state"]
STRIKES = ["none", "seized", "weak", "strong", "reversed", "friction", "torque_bias", "payload"]
ARMS, FEWER_ARMS, FEW_ARMS = range(50), range(20), range(10)
WATCH_SECONDS = 30  # for which a fault may go unnoticed


def on_the_jaco(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    condition, (agent, _, has_tracker) = CASES[case], method.partition(", ")
    if has_tracker:
        condition = replace(condition, settings=condition.settings | TRACKER, tracker_at_targets=True)
    return trial(condition, seed, agent)[0]


def by_time(case: str, goals: str, seed: int, folder: Path) -> dict[str, Any]:
    settings = {"practice_seconds": float(case.removesuffix(" s")), "practice_goals": goals}
    return trial(Condition(THREE | settings), seed)[0]


def with_emuq(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    agent, _, seconds = method.partition(", ")
    settings = CASES[case].settings | {"practice_seconds": float(seconds.removesuffix(" s"))}
    return trial(Condition(settings), seed, agent)[0]


def on_another_arm(arm: str, agent: str, seed: int, folder: Path) -> dict[str, Any]:
    """From its drafted profile, unchanged."""
    profile = folder / f"{arm}.yaml"
    draft(MODELS[arm], profile, None, None)
    return trial(Condition(THREE | {"task": "recover", "robot": str(profile)}), seed, agent)[0]


def on_the_watch(strike: str, agent: str, seed: int, folder: Path) -> dict[str, Any]:
    """A fault strikes a healthy stand-in after its practice, while it reaches for targets."""
    driver, rng = DRIVERS[seed % len(DRIVERS)], np.random.default_rng([seed, RIG_STREAM])
    cell = Cell(driver, None, corrected_profile(folder, driver), seed, "jaco-recover").enabled()
    cell.control(task="jaco-recover", agent=agent, seed=seed, eval_episodes=100)
    assert cell.run(100, until=lambda: cell.seen("diagnosis"))
    cell.run(rng.uniform(2, 6))
    plant, struck = cell.standin.plant, cell.now
    if strike != "none":
        task = plant.task
        fault = draw_fault(strike, int(rng.choice(joints_for(strike, task))), task, rng)
        plant.injector.strike(fault.model_copy(update={"at": struck}))
    is_noticed = cell.run(WATCH_SECONDS, until=lambda: cell.seen("changed") or not cell.guard.passes_requests)
    return {
        "noticed": int(bool(is_noticed)),
        "seconds_to_notice": round(cell.now - struck, 1) if is_noticed else None,
        "stopped_by_guard": int(not cell.guard.passes_requests),
    }


GROUPS: dict[str, tuple[Callable[..., dict[str, Any]], list[Key]]] = {
    "recover": (on_the_jaco, list(product(CASES, ["scout"], ARMS))),
    "recover-arms": (
        on_another_arm,
        [*product(OTHER_ARMS, ["scout"], FEWER_ARMS), *product(OTHER_ARMS, BASELINES[:1], FEW_ARMS)],
    ),
    "recover-baselines": (
        on_the_jaco,
        [
            *product(["three faults"], BASELINES, ARMS),
            *product(BASELINE_CASES, BASELINES, FEW_ARMS),
            *product(["three faults"], ["random"], FEW_ARMS),
        ],
    ),
    "recover-emuq": (with_emuq, list(product(["healthy", "three faults"], ["emuq, 500 s"], FEW_ARMS))),
    "recover-time": (
        by_time,
        list(product([f"{each} s" for each in SECONDS], ["uncertainty", "random"], FEWER_ARMS)),
    ),
    "recover-watch": (on_the_watch, list(product(STRIKES, ["scout"], range(8)))),
}


def main() -> None:
    measure_grids("recover", __doc__, GROUPS)


if __name__ == "__main__":
    main()
