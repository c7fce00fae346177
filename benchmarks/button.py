"""`jaco-button` through the guard, in one process and in simulated time.

    .venv/bin/python -m benchmarks.button [GROUP ...] [--resume]

A seed is one place of the button. Settings were tuned on seeds from 100 up. The arm's time includes its way
to each start, and none of the computer's. Each policy is then scored in simulation, from new starts.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from armscout.training import rollouts
from armscout.training.opening import open_quietly
from armscout_core.arrays import Array
from armscout_core.config.files import shipped_config
from armscout_core.config.settings import Settings
from armscout_core.learning.agent import Agent
from armscout_core.learning.run import Run
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.task import Observation, Transition
from benchmarks.grid import measure_grids
from rigs.cell import Cell

TASK, LOCKED, SECONDS, STARTS = "jaco-button", "4,5,6", 600, 10
SIMULATOR, DRIVERS = "simulator", ["kinova", "ros2_control_position"]
METHODS = {
    "emuq": {},
    "random": {"exploration": "random", "actions": "torque", "features": 500, "eta": 0.9},
    "rffq": {"agent": "rffq"},
    "sweep": {"agent": "benchmarks.button:Sweep"},
}
SLOW_METHODS, SLOW_SECONDS = {"liberty": {"agent": "liberty", "learn": True}}, 2400  # with its own steps
LANES, ARRIVED = 7, 0.1  # for each of joints 2 and 3, which sets them about 7 cm apart; and rad


class Sweep(Agent):
    """Swings joint 1 along one lane after another. Once rewarded, it goes straight back to that pose."""

    acts_every_period = True

    def __init__(self, task: ReachTask, config: Any) -> None:
        super().__init__(task, config)
        self._space, self._law, lanes = task.joint_space, task.law, np.linspace(-1, 1, LANES)
        shares = [
            (end * (-1) ** (LANES * row + lane), lanes[row], lanes[lane] * (-1) ** row)
            for row, lane, end in product(range(LANES), range(LANES), (-1, 1))
        ]
        self._way = [
            self._space.configuration(task.definition.target_travel * np.array(each)) for each in shares
        ]
        self._next, self._found = 0, None

    def act(self, observation: Observation) -> Array:
        return np.zeros(len(self._space.free))

    def refine(self, request: Array, state: ArmState) -> Array:
        if self._found is None and np.abs(state.position - self._way[self._next]).max() < ARRIVED:
            self._next = (self._next + 1) % len(self._way)
        aim = self._way[self._next] if self._found is None else self._found
        return self._law.hold(aim, state).effort

    def learn(self, transition: Transition) -> None:
        if transition.reward and self._found is None:
            self._found = self._space.configuration(transition.after.state[: len(self._space.free)])


def pressing(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """The sweep is one long episode, and needs no more once it has found the button."""
    task, seconds = TASK, SECONDS if method in METHODS else SLOW_SECONDS
    settings = SLOW_METHODS.get(method) or {"episodes": 50} | METHODS[method]
    if method == "sweep":
        text = shipped_config("tasks", f"{TASK}.yaml").read_text()
        (path := folder / "long.yaml").write_text(
            text.replace("episode_seconds: 10", f"episode_seconds: {SECONDS}")
        )
        task, settings = str(path), settings | {"until_goal": True}
    cell = Cell(None if case == SIMULATOR else case, LOCKED, seed=seed, task=task, **settings)
    cell = (cell.enabled() if cell.driver else cell).control()
    run, began = cell.controller.run, cell.now
    run.folder = None  # saving after each episode would take most of the time
    is_found = cell.run(seconds, until=lambda: cell.seen("episode_end", success=True))
    first = cell.now - began
    cell.run(seconds - first, until=lambda: run.is_trained)
    config = open_quietly(Settings({"task": TASK, "agent": "random", "seed": seed})).config
    scored = Run(run.agent, config)
    return {
        "success": np.mean([each.success for each in rollouts.evaluate(scored, STARTS, seed)]),
        "chance": np.mean([each.success for each in rollouts.evaluate_chance(scored, STARTS, seed)]),
        "found": int(bool(is_found)),
        "first_seconds": round(first, 1),
        "seconds": round(cell.now - began),
        "stops": int(not cell.guard.passes_requests),
    }


def main() -> None:
    groups = {
        "button": (pressing, list(product([SIMULATOR], METHODS, range(20)))),
        "button-liberty": (pressing, list(product([SIMULATOR], SLOW_METHODS, range(5)))),
        "button-standins": (pressing, list(product(DRIVERS, ["emuq"], range(2)))),
    }
    measure_grids("button", __doc__, groups)


if __name__ == "__main__":
    main()
