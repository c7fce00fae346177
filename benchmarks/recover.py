"""`scout` and its baselines on rough arms with untold faults, in one process and in simulated time.

    .venv/bin/python -m benchmarks.recover [GROUP ...] [--resume]

A seed is one arm: its faults, its flaws, its camera and its targets. Settings were tuned on seeds from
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
MAIN_CASES = {
    "three faults": Condition(THREE),
    "three faults, tracker": Condition(THREE | TRACKER),
    "healthy": Condition(),
}
SIDE_CASES = {
    "three faults, marker": Condition(THREE | {"sensing": "marker"}),
    "three faults, camera off": Condition(THREE | TRACKER, camera_off=True),
    "three faults, poor reward": Condition(THREE, late_reward=0.1, wrong_reward=0.02),
    "three faults, backlash": Condition(THREE, backlash=np.radians(1)),
    "45 degrees, tracker": Condition(TRACKER, large_offset=np.radians(45)),
}
CASES = MAIN_CASES | SIDE_CASES | {name: Condition(one_fault=name) for name in DRAWN}
ONE_FAULT = [(DRAWN[seed % len(DRAWN)], seed) for seed in range(6 * len(DRAWN))]  # each on an arm of its own
BASELINES = ["jacobian-integral", "jacobian-integral, tracker"]
OTHER_ARMS = ["desk"]  # `benchmarks.arms` has makers' arms
DRIVERS = ["kinova", "ros2_control", "ada", "joint_state"]
STRIKES = ["seized", "weak", "strong", "reversed", "friction", "torque_bias", "payload"]
ARMS, FEW_ARMS, FEWEST_ARMS = range(50), range(6), range(3)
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
    fault = draw_fault(strike, int(rng.choice(joints_for(strike, plant.task))), plant.task, rng)
    plant.injector.strike(fault.model_copy(update={"at": struck}))
    is_noticed = cell.run(WATCH_SECONDS, until=lambda: cell.seen("changed") or not cell.guard.passes_requests)
    return {
        "noticed": int(bool(is_noticed)),
        "seconds_to_notice": round(cell.now - struck, 1) if is_noticed else None,
        "stopped_by_guard": int(not cell.guard.passes_requests),
    }


GROUPS: dict[str, tuple[Callable[..., dict[str, Any]], list[Key]]] = {
    "recover": (
        on_the_jaco,
        [*product(MAIN_CASES, ["scout"], ARMS), *((name, "scout", seed) for name, seed in ONE_FAULT)],
    ),
    "recover-harder": (on_the_jaco, list(product(SIDE_CASES, ["scout"], FEW_ARMS))),
    "recover-arms": (on_another_arm, list(product(OTHER_ARMS, ["scout", BASELINES[0]], FEW_ARMS))),
    "recover-baselines": (
        on_the_jaco,
        [
            *product(["three faults"], BASELINES, ARMS),
            *product(["three faults"], ["random"], FEW_ARMS),
            *product(["healthy"], BASELINES, FEW_ARMS),
            *((name, method, seed) for name, seed in ONE_FAULT[: 3 * len(DRAWN)] for method in BASELINES),
        ],
    ),
    "recover-emuq": (with_emuq, list(product(["three faults"], ["emuq, 500 s"], FEWEST_ARMS))),
    "recover-time": (by_time, list(product(["30 s"], ["uncertainty", "random"], range(10)))),
    "recover-watch": (on_the_watch, list(product(STRIKES, ["scout"], FEWEST_ARMS))),
}


def main() -> None:
    measure_grids("recover", __doc__, GROUPS)


if __name__ == "__main__":
    main()
