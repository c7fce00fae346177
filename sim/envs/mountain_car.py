"""Gymnasium's continuous mountain car with a goal-only reward."""

from typing import Any

from gymnasium.envs.classic_control.continuous_mountain_car import Continuous_MountainCarEnv

from armscout_core.arrays import Array


class GoalOnlyMountainCar(Continuous_MountainCarEnv):
    """Reward 1 at the flag (x ≥ 0.45) and 0 elsewhere, with no cost for effort."""

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, _, reached, truncated, _ = super().step(action)
        return observation, float(reached), reached, truncated, {"is_success": reached}
