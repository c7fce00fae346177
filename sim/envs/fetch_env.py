"""The Fetch tasks and `jaco-push` as Gymnasium vector environments, for training."""

from functools import cached_property
from typing import Any, cast

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from armscout_core.arrays import Array
from armscout_core.tasks.fetch import FetchTask
from armscout_core.tasks.parts.hand_velocity import HandVelocity
from armscout_core.tasks.registry import task_from_arguments

from ..plants.assembly import make_batch_plant
from .arm_env import GoalObservation, Locked, LockedAt, as_goal_observation, goal_observation_space

SQUEEZE = 0.001  # m by which each finger starts inside an object that it holds


class FetchVectorEnv(VectorEnv[Any, Any, Any]):
    """Many cells of one task, on one batched plant.

    All episodes start and time out together. The step after a time-out resets them, as Gymnasium's do.
    `start_in_hand` is the share of episodes that start with the object between the fingers, and
    `start_under_hand` a further share that start with it on the table under the open hand.
    """

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        locked: Locked = None,
        robot: str | None = None,
        threads: int = 1,
        start_in_hand: float = 0.0,
        start_under_hand: float = 0.0,
        locked_at: LockedAt = None,
    ) -> None:
        self.task = FetchTask.of(
            task_from_arguments(task=task, locked=locked, robot=robot, locked_at=locked_at)
        )
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.plants = make_batch_plant(self.task, num_envs, threads)
        self._start_in_hand, self._start_under_hand = start_in_hand, start_under_hand
        self.single_action_space = self.task.action_space
        self.single_observation_space = goal_observation_space(self.task)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self._goals = self.task.draw_targets(self.np_random, self.num_envs)
        self.plants.reset()
        self.plants.place_objects(self.np_random)
        if self.task.gripper and (self._start_in_hand or self._start_under_hand):
            self._give_head_starts(self.np_random)
        self._state = self.plants.state()
        self._applied = np.zeros_like(self._state.position)
        self._drive, self._steps = self.task.actions.new_drive(), 0
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[GoalObservation, Array, Array, Array, dict[str, Any]]:
        task, never = self.task, np.zeros(self.num_envs, dtype=bool)
        if self._steps == task.max_steps:
            return self.reset()[0], np.zeros(self.num_envs), never, never, {}
        self._drive.decide(actions, self._state)
        for _ in range(task.periods_per_step):
            request = self._drive.command(self._state).effort
            self._applied = task.law.limit(request, self._state, self._applied, task.arm.period)
            self.plants.step(self._applied)
            self._state = self.plants.state()
        self._steps += 1
        observation = self._observe()
        reached = task.reached(observation["achieved_goal"], self._goals)
        timed_out = np.full(self.num_envs, self._steps == task.max_steps)
        info = {"is_success": reached, "_is_success": ~never}
        return observation, reached.astype(float), never, timed_out, info

    def _give_head_starts(self, rng: np.random.Generator) -> None:
        task, lots = self.task, rng.random(self.num_envs)
        is_held, holding = lots < self._start_in_hand, task.home.copy()
        holding[task.arm.fingers] = self.plants.object_half_width - SQUEEZE
        self.plants.put(is_held, holding, task.start)
        if self._start_under_hand:  # which opens, and comes part of the way down
            is_under, (top, bottom) = (lots > 1 - self._start_under_hand) & ~is_held, self._open_handed
            shares = rng.random((is_under.sum(), 1))
            self.plants.put(is_under, bottom + shares * (top - bottom), task.start[:2])

    @cached_property
    def _open_handed(self) -> list[Array]:
        """The joint angles with the hand at its usual height, and at the object's."""
        task, actions = self.task, cast(HandVelocity, self.task.actions)
        return [actions.open_handed(height) for height in (task.start[2], task.goal_space.low[2])]

    def _observe(self) -> GoalObservation:
        return as_goal_observation(self.task.observe(self._state, self._goals))
