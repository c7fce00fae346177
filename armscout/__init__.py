"""armscout: a robot arm learns its task from a goal-only reward, even when damaged.

Importing it registers the Gymnasium environments.
"""

from gymnasium import register as _register

_register("armscout/JacoReach-v0", "sim.reach_env:ReachEnv", kwargs={"task": "jaco-reach"})
_register("armscout/JacoReachWeak-v0", "sim.reach_env:ReachEnv", kwargs={"task": "jaco-reach-weak"})
_register("armscout/MountainCar-v0", "sim.mountain_car:GoalOnlyMountainCar", max_episode_steps=500)
for _task in ("fetch-reach", "fetch-push", "fetch-pick-and-place", "fetch-slide"):
    _register(
        f"armscout/{_task.title().replace('-', '')}-v0",
        "sim.fetch_env:FetchEnv",
        vector_entry_point="sim.fetch_env:FetchVectorEnv",
        kwargs={"task": _task},
    )
