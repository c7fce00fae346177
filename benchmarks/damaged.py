"""The shipped `liberty` policies on damaged arms, in one process and in simulated time.

    .venv/bin/python -m benchmarks.damaged [GROUP ...] [--resume]

In `push-faults` a seed is one arm. The servo was tuned on seeds from 100 up.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import armscout
from armscout.training import rollouts
from armscout.training.opening import open_quietly
from armscout.training.tasks import make_env
from armscout_core.config.settings import Settings
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.learning.checkpoint import load_checkpoint
from armscout_core.learning.run import Run
from armscout_core.tasks.registry import task_from_arguments
from armscout_core.tasks.task import Observation, as_observation
from benchmarks.grid import measure_grids
from benchmarks.liberty import EPISODES, FETCH
from rigs.cell import Cell
from sim.envs.fetch_env import FetchVectorEnv
from sim.plants.fault_list import as_text, draw_fault, joints_for

FETCH_JOINTS = range(1, 8)
FETCH_DAMAGE = [f"{how} {joint}" for how in ("locked", "seized") for joint in FETCH_JOINTS]
DYNAMICS = ["weak", "strong", "reversed", "friction", "torque_bias", "payload"]
PUSHERS = ["no faults", "without scout", "with scout", "scripted, with scout"]
PUSH_EPISODES, NODE_EPISODES = 50, 100
IN_MOTION = 0.5  # s into the first episode
SEIZURES = [f"{how} {joint}" for how in ("locked", "seized", "seized in motion") for joint in FETCH_JOINTS]
FAULT_STREAM = 11


def shipped_run(task: str, **settings: Any) -> Run:
    return open_quietly(Settings(settings), load_checkpoint(Path(task)))


def on_a_damaged_fetch(task: str, damage: str, seed: int, folder: Path) -> dict[str, Any]:
    """The controller is told of a lock, and not of a seizure."""
    how, joint = damage.split()
    locked = joint if how == "locked" else "none"
    envs, run = FetchVectorEnv(task, EPISODES, locked), shipped_run(task, locked=locked)
    envs.plants.seize([int(joint) - 1] if how == "seized" else [])
    runs = {
        "success": run,
        "baseline": open_quietly(Settings({"agent": "scripted", "task": task, "locked": locked})),
        "chance": Run.at_random(run.agent.task, run.config),
    }
    return {name: _success_rate(each.agent, envs, seed) for name, each in runs.items()}


def through_the_guard(task: str, damage: str, seed: int, folder: Path) -> dict[str, Any]:
    """With the node's own controller. An episode that it cuts short to test the joints counts as failed."""
    how, joint = damage.rsplit(maxsplit=1)
    locked, seized = (joint if how == each else None for each in ("locked", "seized"))
    cell = Cell(None, locked, seed=seed, task=task, seized=seized, eval_episodes=NODE_EPISODES, lockstep=True)
    cell.control().run(60, until=lambda: cell.seen("episode_start"))
    if how == "seized in motion":
        cell.run(IN_MOTION)
        cell.plant.seize([int(joint) - 1])
    assert cell.run(20 * NODE_EPISODES, until=lambda: cell.controller.is_ready)
    return {
        "success": round(len(cell.seen("episode_end", success=True)) / len(cell.seen("episode_start")), 3),
        "noticed": len(cell.seen("seized", joints=[int(joint)])),
        "cut_short": len(cell.seen("episode_start")) - len(cell.seen("episode_end")),
    }


def _success_rate(agent: Agent, envs: FetchVectorEnv, seed: int) -> float:
    """For an agent that keeps nothing from step to step."""
    agent.begin_episode(EpisodePlan(1, np.zeros(3), False, np.random.default_rng(seed)))
    seen = envs.reset(seed=seed)[0]
    for _ in range(envs.task.max_steps):
        cells = (Observation(*parts) for parts in zip(*as_observation(seen).parts(), strict=True))
        seen, rewards, *_ = envs.step(np.array([agent.act(cell) for cell in cells]))
    return float(rewards.mean())


def faults_of_arm(seed: int) -> str:
    """An encoder offset, and a fault of the dynamics. The arms take the kinds in turn."""
    task, rng = task_from_arguments(task="jaco-recover"), np.random.default_rng([seed, FAULT_STREAM])
    names = "encoder_offset", DYNAMICS[seed % len(DYNAMICS)]
    return as_text([draw_fault(name, int(rng.choice(joints_for(name, task))), task, rng) for name in names])


def on_a_damaged_jaco(case: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "faults": "none" if method == "no faults" else faults_of_arm(seed),
        "rough": True,
    }
    if method.endswith("with scout"):
        armscout.train(task="jaco-recover", seed=seed, out=folder / "practice", **settings)
        settings["self_model"] = str(folder / "practice")
    run = shipped_run(case, **settings)
    env, forces = make_env(run.config.model_copy(update={"seed": seed})), []
    if method.startswith("scripted"):
        run = open_quietly(Settings({"agent": "scripted", "task": case} | settings))
    episodes = [
        rollouts.play(env, run, seed, "evaluation", number, lambda _: forces.append(env.plant.table.force()))
        for number in range(1, PUSH_EPISODES + 1)
    ]
    return {
        "success": np.mean([episode.success for episode in episodes]),
        "seconds_on_table": round(np.count_nonzero(forces) * env.task.arm.period, 2),
        "median_table_force": round(np.median([force for force in forces if force] or 0), 1),
        "peak_table_force": round(max(forces), 1),
    }


GROUPS = {
    "fetch-damage": (on_a_damaged_fetch, list(product(FETCH, FETCH_DAMAGE, [0]))),
    "fetch-seizure": (through_the_guard, list(product(["fetch-push"], SEIZURES, [0]))),
    "push-faults": (on_a_damaged_jaco, list(product(["jaco-push"], PUSHERS, range(10)))),
}


def main() -> None:
    measure_grids("damaged", __doc__, GROUPS)


if __name__ == "__main__":
    main()
