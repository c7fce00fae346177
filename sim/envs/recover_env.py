"""The recover tasks as Gymnasium environments."""

from dataclasses import replace
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import ROUGH, RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.tasks.recover import RecoverTask, Senses
from armscout_core.tasks.registry import load_arm_task

from ..plants.assembly import make_plant
from ..plants.fault_list import load_faults
from ..plants.hand_sensor import HandCamera, HandSignal
from ..plants.referee import Referee, draw_target
from .arm_env import GoalEnv, GoalObservation, Locked, LockedAt, Step, as_goal_observation, hooks_in


class RecoverEnv(GoalEnv):
    """One arm, which `faults`, `arm_seed` and `rough` fix.

    Episodes are practice until one has run to its end, and after that each is an attempt at a target.
    `reset` takes the option `practice` to choose otherwise.
    """

    def __init__(
        self,
        task: str,
        faults: str | None = None,
        sensing: str | None = None,
        practice_seconds: float | None = None,
        arm_seed: int = 0,
        locked: Locked = None,
        robot: str | None = None,
        locked_at: LockedAt = None,
        rough: bool = ROUGH,
    ) -> None:
        arguments = {"task": task, "locked": locked, "robot": robot, "locked_at": locked_at, "faults": faults}
        given = Settings.given(
            arguments | {"sensing": sensing, "practice_seconds": practice_seconds}, "argument {}"
        )
        with given.naming_sources():
            self._config = config = given.check(RunConfig)
            self.task = RecoverTask.of(load_arm_task(config))
            drawn = load_faults(faults, self.task, arm_seed)
            super().__init__(make_plant(self.task, 0, drawn, arm_seed, rough=rough))
        self._knows_signs = self._has_practised = False
        self.camera = HandCamera.of(self.plant, config.sensing)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        task, plant, arm = self.task, self.plant, self._arm
        assert plant.injector and plant.encoders
        self._hooks = hooks_in(options)
        self._is_practice = bool((options or {}).get("practice", not self._has_practised))
        targets, noise, tracker = self.np_random.spawn(3)
        if not (self._knows_signs or self._is_practice):  # the arm as a practice would have left it
            plant.injector.skip(self._config.practice_seconds)
            plant.reset()
            arm.begin()
            arm.find_signs(task.law)
        plant.encoders.rng = noise
        plant.reset()
        plant.warm(0 if self._is_practice else self._config.practice_seconds)
        arm.begin()
        self._began, self._knows_signs, self._has_had_reward = arm.state.stamp, True, False
        self.sensor = HandSignal(plant, self._config.sensing, tracker, self.camera)
        self._referee = Referee(task.tolerance, task.arm.period)
        if self._is_practice:
            # The pulses take their share of the practice. The table lies beyond the task's range.
            arm.find_signs(task.cell.work_law if self._config.sensing == "touch" else task.law)
        else:  # a target may lie within the clearances, into which the guard lets an arm creep
            arm.law = arm.law.creeping(task.cell.work_law.envelope.creep_speed)
        self._goal = np.zeros(3) if self._is_practice else self.draw_target(targets)
        return self._observe(), {}

    def draw_target(self, rng: np.random.Generator) -> Array:
        """One (3,) that the true arm can reach."""
        return draw_target(self.task, self.plant, rng)

    def step(self, action: Array) -> Step:
        """`info` holds the simulator's truth, for scoring. A learner must not read it."""
        task, arm, action = self.task, self._arm, np.asarray(action, dtype=float)
        if action.shape != self.action_space.shape:
            raise InputError(
                f"an action has {len(task.home)} torques, and then the practice goal's 3 numbers"
            )
        self.sensor.goal = task.practice_goal(action)
        request = task.torque(action, arm.state)
        for _ in range(task.periods_per_step):
            arm.step(request)
            self._referee.watch(self.plant.true_hand())
            if self._hooks.watch:
                self._hooks.watch(arm.state)
        observation, seconds = self._observe(), arm.state.seconds_since(self._began) + task.arm.period / 2
        if self._is_practice:
            is_rewarded = self._config.sensing == "reward" and bool(
                Senses.of(observation["observation"]).reading[0]
            )
            self._has_had_reward |= is_rewarded
            is_over = seconds > self._config.practice_seconds
            self._has_practised |= is_over
            return observation, float(is_rewarded), False, is_over, {"is_success": self._has_had_reward}
        reached = self._referee.has_reached(self._goal)
        timed_out = seconds > task.definition.episode_seconds and not reached
        info = {"is_success": reached, "error_m": self._referee.error(self._goal)}
        return observation, float(reached), reached, timed_out, info

    def _observe(self) -> GoalObservation:
        arm = self._arm
        reading = self.sensor.read(arm.state.stamp) if self._is_practice else None
        state = replace(arm.state, applied=arm.applied, hand_reading=reading)
        return as_goal_observation(self.task.observe(state, self._goal, self._began))
