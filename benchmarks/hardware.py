"""Hostile torques, contacts and learning on the stand-ins, in one process and in simulated time.

    .venv/bin/python -m benchmarks.hardware [GROUP ...] [--resume]

Settings were tuned on seeds from 100 up.
"""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.grid import measure_grids
from benchmarks.table import Key
from rigs import contacts
from rigs.cell import MOST_FRICTION, SLOWEST, Cell
from rigs.hostile import NEAR_WALLS, OBSTACLES, hostile_episodes
from rigs.profiles import corrected_profile, write_profile

DRIVERS = ["kinova", "ros2_control", "ada", "joint_state"]
PLANTS = [*product((0.5, 2), (0.5, MOST_FRICTION)), (1.6, 1.3)]  # mass and friction over the model's, by seed
LAYOUTS = {  # changes to the profile, and the locked joints
    "six free": ({}, "none"),
    "six free, near walls": ({"safety": NEAR_WALLS}, "none"),
    "three free, near walls": ({"safety": NEAR_WALLS}, "4,5,6"),
    "two free": ({}, "3,4,5,6"),
    "four free": ({}, "5,6"),  # which folds the hand onto the upper arm and the base
    "six free, obstacles": ({"obstacles": OBSTACLES}, "none"),
}
CELLS = {  # and whether joints seize unannounced
    name + suffix: (*layout, bool(suffix))
    for suffix in ("", ", seizures")
    for name, layout in LAYOUTS.items()
}
FEEDBACK = {
    f"{rate} Hz, {ms} ms": (rate, ms / 1000) for rate, ms in [(25, 20), (25, 5), (50, 20), (50, 5), (100, 20)]
}
BALL_SPEEDS = {"ball, 3 cm/s": 0.03, "ball, 10 cm/s": 0.1, "ball, top speed": 10.0}  # m/s
CONTACTS = [
    *product(BALL_SPEEDS, ["jaco-reach", "jaco-recover"]),
    *product(["table"], ["jaco-recover", "jaco-push"]),
]
FREE_SECONDS = 60
ARMS = 100
TARGETS = 100
LONGEST_RUN = 5000  # s


def hostile(case: str, feedback: str, seed: int, folder: Path) -> dict[str, Any]:
    changes, locked, seizures = CELLS[case]
    stream = [list(CELLS).index(case), list(FEEDBACK).index(feedback), seed]
    robot = write_profile(folder, **changes)
    excess = hostile_episodes(robot, locked, ARMS, *FEEDBACK[feedback], stream, seizures)
    return {name: round(value, 4) for name, value in excess.items()}


def contact(case: str, task: str, seed: int, folder: Path) -> dict[str, Any]:
    if case == "table":
        return dict(contacts.onto_the_table(task, seed, folder)[1])
    return contacts.into_a_ball(task, BALL_SPEEDS[case], seed, folder)[1] | {"servo_noticed": 0}


def no_contact(case: str, task: str, seed: int, folder: Path) -> dict[str, Any]:
    return contacts.under_random_torques(task, FREE_SECONDS, seed, folder)


def slowest_cell(driver: str, seed: int, folder: Path, **options: str) -> Cell:
    plant = dict(zip(("mass_scale", "friction_scale"), PLANTS[seed], strict=True))
    return Cell(
        driver, robot=corrected_profile(folder, driver), seed=seed, **plant, **SLOWEST, **options
    ).enabled()


def scored(cell: Cell) -> dict[str, Any]:
    """A stop ends the run, and the targets that it did not get to count as missed."""
    cell.run(LONGEST_RUN, until=lambda: cell.controller.is_ready or not cell.guard.passes_requests)
    reached = sum(end["success"] for end in cell.seen("episode_end", phase="evaluation"))
    return {"success": reached / TARGETS, "stops": int(not cell.guard.passes_requests)}


def standins(driver: str, agent: str, seed: int, folder: Path) -> dict[str, Any]:
    cell = slowest_cell(driver, seed, folder)
    start = {"checkpoint": "jaco-reach"} if agent == "liberty" else {"agent": agent, "locked": "3,4,5,6"}
    budget = {"emuq": 30, "random": 1}.get(agent)
    cell.control(**start, episodes=budget, eval_episodes=TARGETS, seed=seed)
    return scored(cell)


def seizure(case: str, agent: str, seed: int, folder: Path) -> dict[str, Any]:
    """The wrist is seized from the start, and one more joint at a seeded moment. Nobody is told."""
    joint = case.removeprefix("joint ")
    cell = slowest_cell(DRIVERS[seed % len(DRIVERS)], seed, folder, locked="none", seized="4,5,6")
    cell.control(agent=agent, episodes=20, eval_episodes=TARGETS, seed=seed, out=str(folder / "run"))
    cell.run(np.random.default_rng([int(joint), seed]).uniform(20, 80))
    cell.standin.seize([joint, "4", "5", "6"])
    struck = cell.now
    assert cell.run(60, until=lambda: cell.seen("seized", joints=[int(joint)]))
    return {"seconds_to_notice": round(cell.now - struck, 1)} | scored(cell)


GROUPS: dict[str, tuple[Callable[..., dict[str, Any]], list[Key]]] = {
    "hostile": (hostile, list(product(CELLS, FEEDBACK, range(5)))),
    "contact": (contact, [(*case, seed) for case in CONTACTS for seed in range(20)]),
    "no-contact": (no_contact, list(product(["random torques"], ["jaco-reach", "jaco-recover"], range(20)))),
    "standins": (
        standins,
        [*product(DRIVERS, ["emuq"], range(5)), *product(DRIVERS[:1], ["liberty", "random"], range(5))],
    ),
    "seizure": (seizure, list(product(["joint 1", "joint 2", "joint 3"], ["emuq", "random"], range(5)))),
}


def main() -> None:
    measure_grids("hardware", __doc__, GROUPS)


if __name__ == "__main__":
    main()
