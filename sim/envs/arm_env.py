"""A task on one arm as a Gymnasium environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from armscout_core.arrays import Array
from armscout_core.config.run_config import ROUGH
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.arm_task import ArmTask
from armscout_core.tasks.registry import task_from_arguments
from armscout_core.tasks.task import Observation

from ..plants.assembly import make_plant
from ..plants.fault_list import load_faults
from ..plants.plant import Plant
from .guarding import LimitedPlant

GoalObservation = dict[str, Array]
Step = tuple[GoalObservation, float, bool, bool, dict[str, Any]]
Locked = Sequence[int | str] | str | None
LockedAt = Mapping[int | str, float] | None
HOMING_SECONDS = 8.0, 3.0  # to where the arm is clear of the scene, and from there to home


@dataclass(frozen=True)
class PeriodHooks:
    """Functions for every control period of a step. Pass them to `reset`, as its option `hooks`."""

    refine: Callable[[Array, ArmState], Array] | None = None  # as `Agent.refine`
    watch: Callable[[ArmState], None] | None = None  # gets the state after the period


class GoalEnv(gymnasium.Env[Any, Any]):
    """An arm with the safety law in its loop. Observations follow Gymnasium-Robotics' goal environments."""

    def __init__(self, plant: Plant) -> None:
        self.plant, self._arm = plant, LimitedPlant(plant)
        self.action_space = plant.task.action_space
        self.observation_space = goal_observation_space(plant.task)

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Array:
        """For hindsight relabelling by other libraries."""
        return self.plant.task.reached(achieved_goal, desired_goal).astype(float)

    def true_goal(self, told: Array) -> Array:
        """(3,) m, for a picture of an episode whose agent was `told` this goal."""
        return told


class ArmEnv(GoalEnv):
    """An environment whose episodes each have one target.

    On a task with a fault model, `faults`, `arm_seed` and `rough` fix the arm.
    """

    def __init__(
        self,
        task: str,
        locked: Locked = None,
        robot: str | None = None,
        locked_at: LockedAt = None,
        faults: str | None = None,
        arm_seed: int = 0,
        rough: bool = ROUGH,
    ) -> None:
        self.task = task_from_arguments(task=task, locked=locked, robot=robot, locked_at=locked_at)
        self._faults = load_faults(faults, self.task, arm_seed)
        is_rough = rough and bool(self.task.fault_model)
        super().__init__(make_plant(self.task, 0, self._faults, arm_seed, rough=is_rough))
        self._start: Array | None = None  # where homing has left an arm that differs from its model

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        plant, rng = self.plant, self.np_random
        if plant.injector and self._start is None:
            plant.injector.skip(
                max((fault.at for fault in self._faults), default=0)
            )  # so that all have struck
            self._start = self._go_home()
        self._goal, self._hooks = self.task.draw_target(rng), hooks_in(options)
        if plant.encoders:
            plant.encoders.rng = np.random.default_rng(rng.integers(2**62))
        plant.reset(self._start)
        plant.place_object(rng)
        self._arm.begin()
        self._drive, self._steps = self.task.actions.new_drive(), 0
        return self._observe(), {}

    def step(self, action: Array) -> Step:
        task, arm, hooks = self.task, self._arm, self._hooks
        self._drive.decide(np.asarray(action, dtype=float), arm.state)
        for _ in range(task.periods_per_step):
            request = self._drive.command(arm.state).effort
            arm.step(
                hooks.refine(request, replace(arm.state, applied=arm.applied)) if hooks.refine else request
            )
            if hooks.watch:
                hooks.watch(arm.state)
        self._steps += 1
        observation = self._observe()
        reached = self._is_reached(observation)
        terminated = task.goal_test.terminates(reached)
        timed_out = self._steps >= task.max_steps and not terminated
        return observation, float(reached), terminated, timed_out, {"is_success": reached}

    def _is_reached(self, observation: GoalObservation) -> bool:
        return bool(self.task.reached(observation["achieved_goal"], self._goal))

    def _go_home(self) -> Array:
        """As the nodes do, after the guard's test of each joint's sign. Returns the joint angles."""
        actions, arm = self.task.actions, self._arm
        self.plant.reset()
        arm.begin()
        arm.find_signs(self.task.law)
        for configuration, seconds in zip((actions.clear, actions.home), HOMING_SECONDS, strict=True):
            for _ in range(round(seconds / self.task.arm.period)):
                arm.step(actions.hold(actions.clear if actions.problem else configuration, arm.state).effort)
        return self.plant.exact_state().position

    def _observe(self) -> GoalObservation:
        return as_goal_observation(self.task.observe(self._arm.state, self._goal))


def hooks_in(options: dict[str, Any] | None) -> PeriodHooks:
    return (options or {}).get("hooks") or PeriodHooks()


def as_goal_observation(seen: Observation) -> GoalObservation:
    return {
        "observation": seen.state,
        "achieved_goal": seen.achieved.copy(),
        "desired_goal": seen.goal.copy(),
    }


def goal_observation_space(task: ArmTask) -> Dict:
    """Only in joint space are the points known to stay inside the safety box."""
    safety, point = task.arm.profile.safety, Box(-np.inf, np.inf, (3,), np.float64)
    if task.joint_space:
        point = Box(np.array(safety.box_low), np.array(safety.box_high), dtype=np.float64)
    return Dict(observation=task.state_space, achieved_goal=point, desired_goal=point)
