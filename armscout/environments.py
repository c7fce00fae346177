"""Registers the Gymnasium environments on import."""

from gymnasium import register

_ENVS = "armscout._sim.envs"

register("armscout/JacoReach-v0", f"{_ENVS}.reach_env:ReachEnv", kwargs={"task": "jaco-reach"})
register("armscout/JacoReachWeak-v0", f"{_ENVS}.reach_env:ReachEnv", kwargs={"task": "jaco-reach-weak"})
register("armscout/Reach-v0", f"{_ENVS}.reach_env:ReachEnv", kwargs={"task": "reach"})  # needs `robot`
register("armscout/JacoRecover-v0", f"{_ENVS}.recover_env:RecoverEnv", kwargs={"task": "jaco-recover"})
register("armscout/Recover-v0", f"{_ENVS}.recover_env:RecoverEnv", kwargs={"task": "recover"})  # likewise
for _task in ("fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"):
    register(
        f"armscout/{_task.title().replace('-', '')}-v0",
        f"{_ENVS}.fetch_env:FetchEnv",
        vector_entry_point=f"{_ENVS}.fetch_env:FetchVectorEnv",
        kwargs={"task": _task},
    )

register(
    "armscout/JacoPush-v0",
    f"{_ENVS}.push_env:PushEnv",
    vector_entry_point=f"{_ENVS}.push_env:PushVectorEnv",
    kwargs={"task": "jaco-push"},
)

ARMLESS_TASKS = {"mountain-car": "armscout/MountainCar-v0", "chain": "armscout/Chain-v0"}  # ids by name
register("armscout/MountainCar-v0", f"{_ENVS}.mountain_car:GoalOnlyMountainCar", max_episode_steps=500)
register("armscout/Chain-v0", f"{_ENVS}.chain:ChainEnv", max_episode_steps=1000)
for _task in (
    *("single-pendulum", "mountain-car-hard", "double-pendulum", "cartpole-swing-up"),
    *("lunar-lander", "reacher", "hopper"),
):
    _class = _task.title().replace("-", "")
    ARMLESS_TASKS[_task] = f"armscout/{_class}-v0"
    register(ARMLESS_TASKS[_task], f"{_ENVS}.goal_only:{_class}", max_episode_steps=500)
