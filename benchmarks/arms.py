"""Arms as their makers ship them, each with the profile that `armscout draft` writes and no edit.

    ARMSCOUT_ARMS=FOLDER .venv/bin/python -m benchmarks.arms [GROUP ...] [--resume]

FOLDER holds a clone of each repository in benchmarks/makers.py. The draft was tuned with seeds from 100 up.
"""

import os
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import armscout
from armscout.drafting.command import draft
from armscout.drafting.rehearsal import Rehearsal
from armscout.training.rollouts import BASELINE
from armscout_core.tasks.registry import task_from_arguments
from benchmarks.grid import measure_grids
from benchmarks.makers import ARMS
from rigs.recover import Condition, trial

# Those that come with our dependencies, for tests and for `benchmarks.recover`.
MODELS = {
    "panda": "python://gymnasium_robotics/envs/assets/kitchen_franka/kitchen_assets/kitchen_env_model.xml",
    "pusher": "python://gymnasium/envs/mujoco/assets/pusher_v5.xml",
    "reacher": "python://gymnasium/envs/mujoco/assets/reacher.xml",
    "fetch": "python://gymnasium_robotics/envs/assets/fetch/reach.xml",
    "desk": str(Path(__file__).parents[1] / "docs/examples/desk_arm/urdf/desk_arm.urdf"),
}
FOLDER = "ARMSCOUT_ARMS"
REACH_TARGETS, RECOVER_TARGETS = 50, 10
HOSTILE_EPISODES, HOSTILE_SECONDS = 20, 10


def drafted(arm: str, folder: Path) -> str:
    """The path of its profile."""
    if FOLDER not in os.environ:
        raise SystemExit(f"Set {FOLDER} to the folder with the makers' repositories; see --help")
    source, profile = ARMS[arm], folder / "arm.yaml"
    file = Path(os.environ[FOLDER], source.repository.partition("/")[2], source.file)
    draft(str(file), profile, None, None, source.arguments.split())
    return str(profile)


def reaching(arm: str, agent: str, seed: int, folder: Path) -> dict[str, Any]:
    policy = armscout.train(
        robot=drafted(arm, folder), agent=agent, seed=seed, episodes=20 if agent == "emuq" else 1
    )
    score = armscout.evaluate(policy, episodes=REACH_TARGETS)
    return {"success": score.success_rate, "chance": score.chance_rate}


def relearning(arm: str, agent: str, seed: int, folder: Path) -> dict[str, Any]:
    arm_and_fault = {"task": "recover", "robot": drafted(arm, folder), "faults": "random:1"}
    condition = Condition(arm_and_fault | {"sensing": "tracker"})
    own, baseline, chance = (
        trial(condition, seed, each, RECOVER_TARGETS)[0] for each in (agent, BASELINE, "random")
    )
    kept = {key: own[key] for key in ("success", "contacts", "beyond_range_rad", "speed_share")}
    return kept | {"baseline": baseline["success"], "chance": chance["success"]}


def under_hostile_torques(arm: str, method: str, seed: int, folder: Path) -> dict[str, Any]:
    """The worst of all episodes and joints."""
    task = task_from_arguments(task="reach", robot=drafted(arm, folder), locked="none")
    rehearsal, rng = Rehearsal(task), np.random.default_rng([seed, 1])
    motions = [rehearsal.under_hostile_torques(HOSTILE_SECONDS, rng) for _ in range(HOSTILE_EPISODES)]
    speed, angle = np.max([rehearsal.excesses(motion) for motion in motions], axis=(0, 2))
    points = np.array([task.arm.watched_points(pose)[0] for motion in motions for pose in motion.positions])
    return {
        "speed_share": round(speed, 3),
        "range_rad": round(angle, 4),
        "clearance_m": round(task.law.box.excess(points), 4),
        "episodes_with_contact": sum(bool(motion.touching) for motion in motions),
    }


GROUPS = {
    "arms": (reaching, [*product(ARMS, ["emuq"], range(3)), *product(ARMS, ["jacobian"], [0])]),
    "arms-scout": (relearning, list(product(ARMS, ["scout"], range(5)))),
    "arms-hostile": (under_hostile_torques, list(product(ARMS, ["hostile"], [0]))),
}


def main() -> None:
    measure_grids("arms", __doc__, GROUPS)


if __name__ == "__main__":
    main()
