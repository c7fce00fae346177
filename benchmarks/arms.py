"""EMU-Q on other arms, from their drafted profiles. Usage: python -m benchmarks.arms"""

from pathlib import Path
from tempfile import TemporaryDirectory

import armscout
from armscout.drafting.command import draft
from benchmarks.table import append_row, missing, summary

MODELS = {
    "panda": "python://gymnasium_robotics/envs/assets/kitchen_franka/kitchen_assets/kitchen_env_model.xml",
    "pusher": "python://gymnasium/envs/mujoco/assets/pusher_v5.xml",
    "reacher": "python://gymnasium/envs/mujoco/assets/reacher.xml",
    "fetch": "python://gymnasium_robotics/envs/assets/fetch/reach.xml",
    "desk": str(Path(__file__).parents[1] / "docs/examples/desk_arm/urdf/desk_arm.urdf"),
}
SEEDS = 5


if __name__ == "__main__":
    for key in missing(
        "arms",
        [(arm, agent, seed) for arm in MODELS for agent in ("emuq", "jacobian") for seed in range(SEEDS)],
    ):
        arm, agent, seed = key
        with TemporaryDirectory() as folder:
            draft(MODELS[arm], profile := Path(folder, f"{arm}.yaml"), None, None)
            episodes = 20 if agent == "emuq" else 1
            score = armscout.evaluate(
                armscout.train(robot=profile, agent=agent, seed=seed, episodes=episodes)
            )
        append_row("arms", key, {"success": score.success_rate, "chance": score.chance_rate})
    print("\n".join(summary("arms")))
