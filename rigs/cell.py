"""A stand-in, the guard and a controller in one process and in simulated time, as the nodes join them."""

import numpy as np

from armscout.training.agents import AGENTS
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.control.controller import Controller
from armscout_core.control.node_run import open_node_run
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import MalformedMessage
from armscout_core.tasks.registry import load_arm_task, with_default_task
from guard_node.check.feedback import PULSE_ROOM, WINDOW, FeedbackCheck
from guard_node.guard import Guard, Mode
from sim.standin.arm import TIMESTEP, Standin
from sim.standin.config import StandinConfig

SLOWEST = {"feedback_rate": 25, "feedback_delay": 0.014, "feedback_jitter": 0.004}  # that the check accepts


class Cell:
    def __init__(self, driver="kinova", locked="3,4,5,6", robot=None, seed=0, **standin):
        self.now, self.driver = 1000.0, driver
        given = with_default_task(Settings.given({"locked": locked, "robot": robot}, "{}"))
        self.task = load_arm_task(given.check(TaskConfig), driver)
        own = robot if self.task.profile.reach else None
        self.arm = Standin(StandinConfig(driver=driver, robot=own, **standin), self.now, seed)
        self.guard, self.listening = Guard(self.task), FeedbackCheck(self.task)
        self._assembler = StateAssembler(self.task.profile, self.task.driver)
        self.policy = lambda arm: None  # gives a state's request
        self.events, self._is_driving = [], False

    def listen(self):
        self.run(WINDOW + 0.1)
        return self.listening.findings(self.now, PULSE_ROOM)

    def check(self):
        findings = self.listen()
        if all(finding.verdict != "fix" for finding in findings):
            self.guard.feed.is_noisy = self.listening.is_noisy
            self.guard.check()
            assert self.run(60, until=lambda: self.guard.mode is not Mode.CHECKING)
            findings += self.guard.pulses.findings
        return findings

    def enabled(self):
        findings = self.check()
        assert self.guard.pulses and self.guard.pulses.passed, findings
        self.guard.enable()
        self._send()
        return self

    def control(self, **parameters):
        """Starts what a controller node would, from the same parameters."""
        given = Settings.given(
            {"driver": self.driver, "robot": self.task.definition.robot} | parameters, "{}"
        )
        opened = open_node_run(AGENTS, given)
        if opened.options.out and not opened.is_provisional:
            opened.keep()
        self.controller = Controller(
            opened.run,
            lambda event, message, **values: self.events.append((event, values)),
            learn=opened.options.learn,
            eval_episodes=opened.options.eval_episodes,
            run_without=opened.without,
            look_first=opened.is_provisional,
        )
        self.policy = lambda arm: self.controller.step(arm, paused=not self.guard.passes_requests)

    def seen(self, name, **wanted):
        return [values for event, values in self.events if event == name and wanted.items() <= values.items()]

    def score(self):
        return np.mean([end["success"] for end in self.seen("episode_end", phase="evaluation")])

    def run(self, seconds, until=lambda: False):
        end = self.now + seconds
        while self.now < end and not until():
            self.now = min(max(self.arm.next_event, self.now + TIMESTEP / 10), self.now + 2 * TIMESTEP)
            for reading in self.arm.readings(self.now):
                self._hear(reading)
            if self.guard.is_overdue(self.now):
                self._send()
        return until()

    def _hear(self, reading):
        try:
            values = reading.names, reading.position, reading.velocity, reading.effort
            state = self._assembler.take(round(reading.time * 1e9), *values)
        except MalformedMessage as error:
            self.guard.feed.refuse(str(error))
            return self.listening.refuse("bad_joint_state", str(error), self.now)
        self.listening.take(state, self.now, self.now - reading.time)
        is_news = self.guard.take_state(state, self.now, self.now - reading.time)
        if (request := self.policy(state)) is not None:
            self.guard.take_request(state.stamp, request, self.now)
        if is_news:
            self._send()

    def _send(self):
        torque = self.guard.command(self.now)
        if self.guard.drives or self._is_driving:
            signs = np.array(self.task.driver.torque_signs or 1)
            self.arm.command(signs * torque if self.guard.drives else 0 * self.task.home, self.now)
        if self.guard.drives != self._is_driving and self.arm.behaviour.mode_service:
            self.arm.set_mode(self.guard.drives)
        self._is_driving = self.guard.drives
