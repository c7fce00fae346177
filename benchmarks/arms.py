"""EMU-Q on other arms, from their drafted profiles. Usage: python -m benchmarks.arms"""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import armscout
from armscout.drafting.command import draft
from benchmarks.measurement import measurement

MODELS = {
    "panda": "python://gymnasium_robotics/envs/assets/kitchen_franka/kitchen_assets/kitchen_env_model.xml",
    "pusher": "python://gymnasium/envs/mujoco/assets/pusher_v5.xml",
    "reacher": "python://gymnasium/envs/mujoco/assets/reacher.xml",
    "fetch": "python://gymnasium_robotics/envs/assets/fetch/reach.xml",
    "desk": str(Path(__file__).parents[1] / "docs/examples/desk_arm/urdf/desk_arm.urdf"),
}
SEEDS = 5


def train_and_score(arm: str, agent: str, seed: int) -> dict[str, float | None]:
    with TemporaryDirectory() as folder:
        profile = Path(folder, f"{arm}.yaml")
        draft(MODELS[arm], profile, None, None)
        episodes = 20 if agent == "emuq" else 1
        score = armscout.evaluate(armscout.train(robot=profile, agent=agent, seed=seed, episodes=episodes))
    return {"success": score.success_rate, "chance": score.chance_rate}


def main() -> None:
    with measurement("arms", __doc__, ["arms"], selectable=False) as tables:
        table = tables["arms"]
        for key in table.missing(product(MODELS, ("emuq", "jacobian"), range(SEEDS))):
            table.add(key, train_and_score(*key))
        table.publish()
        table.print_summary()


if __name__ == "__main__":
    main()
