"""The Fetch tasks as Gymnasium environments, with the safety law in the loop as on the ROS graph."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from armscout_core.arrays import Array
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.registry import task_from_arguments
from sim.plants.fetch_plant import FetchPlants

GoalObservation = dict[str, Array]
Locked = Sequence[int | str] | str | None


class FetchVectorEnv(VectorEnv[Any, Any, Any]):
    """All episodes start and time out together. The step after a time-out resets them, as Gymnasium's do.

    `start_in_hand` is the share of episodes that start with the object between the fingers.
    """

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        locked: Locked = None,
        robot: str | None = None,
        threads: int = 1,
        start_in_hand: float = 0.0,
    ) -> None:
        loaded = task_from_arguments(task=task, locked=locked, robot=robot)
        assert isinstance(loaded, FetchTask)
        self.task, self.num_envs = loaded, num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.plants = FetchPlants(self.task, num_envs, threads)
        self._start_in_hand = start_in_hand * self.task.definition.uses_gripper
        point = Box(-np.inf, np.inf, (3,), np.float64)
        self.single_action_space = self.task.action_space
        self.single_observation_space = Dict(
            observation=self.task.state_space, achieved_goal=point, desired_goal=point
        )
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self._goals = self.task.draw_targets(self.np_random, self.num_envs)
        self.plants.reset()
        self.plants.place_objects(self.np_random)
        if self._start_in_hand:
            self.plants.put_in_hand(self.np_random.random(self.num_envs) < self._start_in_hand)
        self._arm = self.plants.state()
        self._applied = np.zeros_like(self._arm.position)
        self._steps = 0
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[GoalObservation, Array, Array, Array, dict[str, Any]]:
        task, never = self.task, np.zeros(self.num_envs, dtype=bool)
        if self._steps == task.max_steps:
            return self.reset()[0], np.zeros(self.num_envs), never, never, {}
        request = task.torque(actions, self._arm)
        for _ in range(task.ticks_per_decision):
            self._applied = task.safe_torque(request, self._arm, self._applied, 1 / task.profile.control_rate)
            self.plants.step(self._applied)
            self._arm = self.plants.state()
        self._steps += 1
        observation = self._observe()
        reached = task.reached(observation["achieved_goal"], self._goals)
        timed_out = np.full(self.num_envs, self._steps == task.max_steps)
        return (
            observation,
            reached.astype(float),
            never,
            timed_out,
            {"is_success": reached, "_is_success": ~never},
        )

    def _observe(self) -> GoalObservation:
        seen = self.task.observe(self._arm, self._goals.copy())
        return {"observation": seen.state, "achieved_goal": seen.achieved.copy(), "desired_goal": seen.goal}


class FetchEnv(gymnasium.Env[Any, Any]):
    """One cell of the vector environment."""

    def __init__(self, task: str, locked: Locked = None, robot: str | None = None) -> None:
        self._cells = FetchVectorEnv(task, 1, locked, robot)
        self.task = self._cells.task
        self.action_space = self._cells.single_action_space
        self.observation_space = self._cells.single_observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self._cells.np_random = self.np_random
        return _first(self._cells.reset()[0]), {}

    def step(self, action: Array) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        observation, reward, _, timed_out, _ = self._cells.step(np.asarray(action)[None])
        return (
            _first(observation),
            float(reward[0]),
            False,
            bool(timed_out[0]),
            {"is_success": bool(reward[0])},
        )

    @property
    def last_ticks(self) -> list[ArmState]:
        """After each control period of the last step."""
        return [self._cells.plants.first_state()] * self.task.ticks_per_decision

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Array:
        """For hindsight relabelling by other libraries."""
        return self.task.reached(achieved_goal, desired_goal).astype(float)


def _first(observation: GoalObservation) -> GoalObservation:
    return {key: value[0] for key, value in observation.items()}
