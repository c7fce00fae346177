"""The recover tasks as Gymnasium environments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.tasks.recover import RecoverTask
from armscout_core.tasks.registry import load_arm_task

from ..plants.fault_list import load_faults
from ..plants.faulty_plant import FaultyPlant
from ..plants.hand_sensor import HandSensor
from ..plants.referee import Referee
from .arm_env import ArmEnv, GoalObservation, goal_observation_space, hooks_in
from .guarding import find_signs, motor_torque


class RecoverEnv(ArmEnv):
    """One arm, which `faults` and `arm_seed` fix. Episodes are practice until one has run to its end.

    After that each is an attempt at a target. `reset` takes the option `practice` to choose otherwise.
    """

    task: RecoverTask
    plant: FaultyPlant

    def __init__(
        self,
        task: str,
        faults: str | None = None,
        sensing: str | None = None,
        practice_seconds: float | None = None,
        arm_seed: int = 0,
        locked: Sequence[int | str] | str | None = None,
        robot: str | None = None,
        locked_at: Mapping[int | str, float] | None = None,
    ) -> None:
        arguments = {"task": task, "locked": locked, "robot": robot, "locked_at": locked_at, "faults": faults}
        given = Settings.given(
            arguments | {"sensing": sensing, "practice_seconds": practice_seconds}, "argument {}"
        )
        with given.naming_sources():
            self._config = config = given.check(RunConfig)
            self.task = RecoverTask.of(load_arm_task(config))
            self.plant = FaultyPlant(self.task, 0, load_faults(faults, self.task, arm_seed), arm_seed)
        self.action_space = self.task.action_space
        self.observation_space = goal_observation_space(self.task)
        self._law: SafetyLaw | None = None  # with what the sign test found
        self._has_practised = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[GoalObservation, dict[str, Any]]:
        super().reset(seed=seed)
        self._hooks = hooks_in(options)
        self._is_practice = bool((options or {}).get("practice", not self._has_practised))
        targets, noise, tracker = self.np_random.spawn(3)
        if self._law is None and not self._is_practice:  # the arm as a practice would have left it
            self.plant.skip(self._config.practice_seconds)
            self.plant.reset()
            self._test_signs()
        self.plant.reset(noise)
        self._began = self.plant.state().stamp
        self._motor_torque, self._relaxation = np.zeros_like(self.task.home), LimitRelaxation()
        definition = self.task.definition
        self.sensor = HandSensor(self._config.sensing, definition.goal_radius, tracker)
        self._referee = Referee(definition.tolerance, self.task.arm.period)
        self._has_had_reward = False
        if self._is_practice:
            self._test_signs()  # which takes its share of the practice
        elif self._law:  # a target may lie within the clearances, into which the guard lets an arm creep
            self._law = self._law.creeping(self.task.cell.work_law.envelope.creep_speed)
        self._goal = np.zeros(3) if self._is_practice else self.plant.draw_target(targets)
        return self._observe(self._sensed(self.plant.true_hand())), {}

    def step(self, action: Array) -> tuple[GoalObservation, float, bool, bool, dict[str, Any]]:
        """`info` holds the simulator's truth, for scoring. A learner must not read it."""
        task, action = self.task, np.asarray(action, dtype=float)
        if action.shape != self.action_space.shape:
            raise InputError(
                f"an action has {len(task.home)} torques, and then the practice goal's 3 numbers"
            )
        self.sensor.goal = task.practice_goal(action)
        request = task.torque(action, self.plant.state())
        for _ in range(task.periods_per_step):
            hand = self._run_period(request)
        state = self._sensed(hand)
        seconds = state.seconds_since(self._began) + task.arm.period / 2
        if self._is_practice:
            is_rewarded = self._config.sensing == "reward" and self.sensor.is_at_goal(hand)
            self._has_had_reward |= is_rewarded
            is_over = seconds > self._config.practice_seconds
            self._has_practised |= is_over
            return (
                self._observe(state),
                float(is_rewarded),
                False,
                is_over,
                {"is_success": self._has_had_reward},
            )
        reached = self._referee.has_reached(self._goal)
        timed_out = seconds > task.definition.episode_seconds and not reached
        info = {"is_success": reached, "error_m": self._referee.error(self._goal)}
        return self._observe(state), float(reached), reached, timed_out, info

    def _test_signs(self) -> None:
        """As the guard does before it passes a request."""
        self._law, self._motor_torque = find_signs(self.task.law, self.plant)

    def _run_period(self, request: Array) -> Array:
        """Returns the true hand."""
        law, state = self._law, self.plant.state()
        assert law
        self._motor_torque = motor_torque(law, request, state, self._motor_torque, self._relaxation)
        self.plant.step(self._motor_torque)
        hand = self.plant.true_hand()
        self._referee.watch(hand)
        if self._hooks.watch:
            self._hooks.watch(self.plant.state())
        return hand

    def _sensed(self, hand: Array) -> ArmState:
        state = self.plant.state()
        reading = self.sensor.read(hand, state.stamp) if self._is_practice else None
        return replace(state, applied=self._motor_torque, hand_reading=reading)

    def _observe(self, state: ArmState) -> GoalObservation:
        seen = self.task.observe(state, self._goal.copy(), self._began)
        return {"observation": seen.state, "achieved_goal": seen.achieved, "desired_goal": seen.goal}
