"""The Fetch tasks as Gymnasium environments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from armscout_core.arrays import Array
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.registry import task_from_arguments

from ..plants.fetch_plant import FetchPlants
from .arm_env import ArmEnv, GoalObservation, goal_observation_space, hooks_in

Locked = Sequence[int | str] | str | None


class FetchVectorEnv(VectorEnv[Any, Any, Any]):
    """All episodes start and time out together. The step after a time-out resets them, as Gymnasium's do.

    `start_in_hand` is the share of episodes that start with the object between the fingers, and
    `start_under_hand` a further share that start with it on the table under the open hand.
    """

    plants_type = FetchPlants

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        locked: Locked = None,
        robot: str | None = None,
        threads: int = 1,
        start_in_hand: float = 0.0,
        start_under_hand: float = 0.0,
        locked_at: Mapping[int | str, float] | None = None,
    ) -> None:
        self.task = FetchTask.of(
            task_from_arguments(task=task, locked=locked, robot=robot, locked_at=locked_at)
        )
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.plants = self.plants_type(self.task, num_envs, threads)
        self._start_in_hand = start_in_hand * self.task.has_gripper
        self._start_under_hand = start_under_hand * self.task.has_gripper
        self.single_action_space = self.task.action_space
        self.single_observation_space = goal_observation_space(self.task)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self._hooks = hooks_in(options)
        self._goals = self.task.draw_targets(self.np_random, self.num_envs)
        self.plants.reset()
        self.plants.place_objects(self.np_random)
        if self._start_in_hand or self._start_under_hand:
            lots = self.np_random.random(self.num_envs)
            self.plants.put_in_hand(is_held := lots < self._start_in_hand)
            if self._start_under_hand:
                self.plants.put_under_hand((lots > 1 - self._start_under_hand) & ~is_held, self.np_random)
        self._state = self.plants.state()
        self._applied = np.zeros_like(self._state.position)
        self._drive, self._steps = self.task.new_drive(), 0
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[GoalObservation, Array, Array, Array, dict[str, Any]]:
        task, never = self.task, np.zeros(self.num_envs, dtype=bool)
        if self._steps == task.max_steps:
            return self.reset()[0], np.zeros(self.num_envs), never, never, {}
        self._drive.decide(actions, self._state)
        for _ in range(task.periods_per_step):
            self._run_period(self._drive.request(self._state))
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

    def _run_period(self, request: Array) -> None:
        """The hooks are for the first cell."""
        law, hooks = self.task.law, self._hooks
        if hooks.refine:
            first = hooks.refine(request[0], replace(self.plants.first_state(), applied=self._applied[0]))
            request = np.vstack([first, request[1:]])
        self._applied = law.limit(request, self._state, self._applied, law.arm.period)
        self.plants.step(self._applied)
        self._state = self.plants.state()
        if hooks.watch:
            hooks.watch(self.plants.first_state())

    def _observe(self) -> GoalObservation:
        seen = self.task.observe(self._state, self._goals.copy())
        return {"observation": seen.state, "achieved_goal": seen.achieved.copy(), "desired_goal": seen.goal}


class FetchEnv(ArmEnv):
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
        return _first(self._cells.reset(options=options)[0]), {}

    def step(self, action: Array) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        observation, reward, _, timed_out, _ = self._cells.step(np.asarray(action)[None])
        return (
            _first(observation),
            float(reward[0]),
            False,
            bool(timed_out[0]),
            {"is_success": bool(reward[0])},
        )


def _first(observation: GoalObservation) -> GoalObservation:
    return {key: value[0] for key, value in observation.items()}
