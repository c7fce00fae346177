"""Registers the Gymnasium environments on import."""

from gymnasium import register

register("armscout/JacoReach-v0", "sim.envs.reach_env:ReachEnv", kwargs={"task": "jaco-reach"})
register("armscout/JacoReachWeak-v0", "sim.envs.reach_env:ReachEnv", kwargs={"task": "jaco-reach-weak"})
register("armscout/Reach-v0", "sim.envs.reach_env:ReachEnv", kwargs={"task": "reach"})  # needs `robot`
for _task in ("fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"):
    register(
        f"armscout/{_task.title().replace('-', '')}-v0",
        "sim.envs.fetch_env:FetchEnv",
        vector_entry_point="sim.envs.fetch_env:FetchVectorEnv",
        kwargs={"task": _task},
    )

ARMLESS_TASKS = {"mountain-car": "armscout/MountainCar-v0", "chain": "armscout/Chain-v0"}  # ids by name
register("armscout/MountainCar-v0", "sim.envs.mountain_car:GoalOnlyMountainCar", max_episode_steps=500)
register("armscout/Chain-v0", "sim.envs.chain:ChainEnv", max_episode_steps=1000)
for _task in (
    *("single-pendulum", "mountain-car-hard", "double-pendulum", "cartpole-swing-up"),
    *("lunar-lander", "reacher", "hopper"),
):
    _class = _task.title().replace("-", "")
    ARMLESS_TASKS[_task] = f"armscout/{_class}-v0"
    register(ARMLESS_TASKS[_task], f"sim.envs.goal_only:{_class}", max_episode_steps=500)
