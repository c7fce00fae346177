"""EMU-Q on a recover task, which the product does not offer. It is a baseline for `scout`."""

from dataclasses import replace

import numpy as np

from armscout.training.agents import AGENTS
from armscout_core.config.definitions import shipped_definition
from armscout_core.config.settings import Settings
from armscout_core.learning.agent import Agent, EpisodePlan
from armscout_core.learning.catalogue import resolve_config
from armscout_core.robot.joints import ArmState
from armscout_core.safety.workcell import load_workcell
from armscout_core.tasks.reach import ReachTask
from armscout_core.tasks.recover import Senses
from armscout_core.tasks.task import Transition


class EmuqOnRecover(Agent):
    """An EMU-Q agent that plays `jaco-reach` over this task's wider range, with no reset between episodes.

    In practice its reward is `at_goal`. At a target it does what its node does: once the model has the hand
    within the goal's radius, a servo takes the arm to the model's configuration for that target.
    """

    def __init__(self, task, config):
        super().__init__(task, config)
        cell = load_workcell(config)
        wider = {"joint_travel": cell.definition.joint_travel}
        definition = shipped_definition("jaco-reach").model_copy(update=wider)
        self._reach = ReachTask(replace(cell, definition=definition))
        own = resolve_config(AGENTS, Settings({"agent": "emuq", "locked": "none", "seed": config.seed}))
        self._emuq = AGENTS["emuq"].build(self._reach, own)

    def begin_episode(self, plan):
        super().begin_episode(plan)
        self._periods, self._episodes, self._held = 0, 0, None
        self._begin(self._reach.draw_target(plan.rng) if plan.learning else plan.goal)

    def act(self, observation):
        senses = Senses.of(observation.state)
        state = ArmState(0, senses.position, senses.velocity)
        if self._periods % self._reach.periods_per_step == 0 and self._held is None:
            self._decide(state, is_rewarded=bool(senses.reading[0]))
        self._periods += 1
        law = self._reach.law
        torque = self._torque if self._held is None else law.hold(self._held, state).effort
        return np.concatenate([np.clip(torque / law.torque.most, -1, 1), self._goal])

    def end_episode(self):
        return self._emuq.end_episode()

    def _begin(self, goal):
        self._episodes += 1
        self._goal, self._steps, self._last = goal, 0, None
        self._emuq.begin_episode(EpisodePlan(self._episodes, goal, self.plan.learning, self.plan.rng))

    def _decide(self, state, is_rewarded):
        seen = self._reach.observe(state, self._goal)
        if not self.plan.learning and self._reach.reached(seen.achieved, self._goal):
            self._held = self._reach.holding_configuration(self._goal, state.position)
            return
        if self.plan.learning and self._last:
            self._emuq.learn(Transition(*self._last, float(is_rewarded), seen, is_rewarded))
            if is_rewarded or self._steps == self._reach.max_steps:
                self._emuq.end_episode()
                self._begin(self._reach.draw_target(self.plan.rng))
                seen = self._reach.observe(state, self._goal)
        self._last, self._steps = (seen, self._emuq.act(seen)), self._steps + 1
        self._torque = self._reach.torque(self._last[1], state)
