"""A stand-in, the guard's relay and a controller in one process and in simulated time.

Only the transport differs from the nodes': a message arrives at once, and none is lost.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from armscout.training.agents import AGENTS
from armscout_core.config.node_config import GuardConfig
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.control.controller import Controller
from armscout_core.control.node_plan import plan_node
from armscout_core.control.node_run import NodeRun
from armscout_core.control.practice_link import PracticeLink
from armscout_core.control.routine import Agenda
from armscout_core.description.task_files import with_default_task
from armscout_core.robot.joint_messages import JointMessage, StateAssembler
from armscout_core.robot.joints import MalformedMessage
from armscout_core.safety.workcell import load_workcell
from guard_node.check.feedback import WINDOW
from guard_node.link import DriverLink, Subscriber
from guard_node.relay import Relay
from guard_node.states import State
from sim.plants.hand_sensor import HandSensor
from sim.standin.arm import TIMESTEP, Standin
from sim.standin.config import StandinConfig

SLOWEST = {"feedback_rate": 25, "feedback_delay": 0.014, "feedback_jitter": 0.004}  # that the check accepts


class DirectLink(DriverLink):
    def __init__(self, standin, driver, clock):
        super().__init__(driver)
        self._standin, self._clock = standin, clock
        self.drivers, self.commanders = [Subscriber("standin_node", b"1")], 1
        self._is_stopped = False

    def start(self):
        self._is_stopped = False
        self._set_mode(True)

    def send(self, torque):
        self._standin.command(self.for_driver(torque), self._clock())

    def stop(self):
        self._is_stopped = True
        self.send(np.zeros_like(self._standin.torque))
        self._set_mode(False)

    def fall_silent(self):
        """Only a simulator's gate asks for it."""

    def poll(self, now):
        if self._is_stopped and self.weight.share:  # only then can its stop change
            self.send(np.zeros_like(self._standin.torque))

    def subscribers(self):
        return self.drivers

    def receiver_count(self):
        return len(self.drivers)

    def has_second_commander(self):
        return self.commanders > 1

    def findings(self):
        return []

    def _set_mode(self, torque_mode):
        if self._standin.behaviour.mode_service:
            self._standin.set_mode(torque_mode)


class Cell:
    """It is also the relay's host. Other keywords describe the stand-in."""

    def __init__(self, driver="kinova", locked="3,4,5,6", robot=None, seed=0, task=None, **standin):
        self.now, self.driver, self.events = 1000.0, driver, []
        given = with_default_task(Settings.given({"locked": locked, "robot": robot, "task": task}, "{}"))
        self.workcell = workcell = load_workcell(given.check(TaskConfig), driver)
        self.law, arm = workcell.law, workcell.arm
        own = robot if arm.profile.reach else None
        self.standin = Standin(
            StandinConfig(driver=driver, robot=own, task=task, seed=seed, **standin), self.now, seed
        )
        self.link = DirectLink(self.standin, arm.driver, lambda: self.now)
        self._assembler = StateAssembler(arm.profile, arm.driver)
        options = GuardConfig(driver=driver)
        self.relay = relay = Relay(workcell, options, self._assembler, self.link, self, lambda: self.now)
        self.guard, self.gate, self.backstop = relay.guard, relay.gate, relay.backstop
        self.policy = lambda state: None  # gives a state's request
        self.applied, self.practice = None, PracticeLink(arm, self._take_practice_goal, lockstep=False)
        self.sensor = HandSensor(
            self.standin.config.sensing, workcell.definition.goal_radius, np.random.default_rng(seed)
        )
        self.spoil = lambda values: values  # a reading of the hand; None loses it
        self.clock_error = 0.0  # s by which the driver's stamps are behind

    def report(self, event, message, **values):
        self.events.append((event, {"message": message} | values))

    def complain(self, event, message):
        self.report(event, message)

    def note_progress(self):
        """Only lock-step needs it."""

    def publish_applied(self, stamp, torque):
        self.applied = torque

    def has_second_controller(self):
        return False

    def listen(self):
        self.run(WINDOW + 0.1)
        return self.gate.findings(self.now)

    def check(self):
        findings = self.listen()
        if not self.gate.start_pulses(self.now):
            assert self.run(60, until=lambda: self.guard.state is not State.CHECKING)
            findings = findings + self.guard.pulses.findings
        return findings

    def enabled(self):
        findings = self.check()
        self.gate.confirm_reversed()
        objection = self.relay.enable()
        assert not objection, (objection, findings)
        return self

    def control(self, **parameters):
        """Starts what a controller node would, from the same parameters."""
        given = {"driver": self.driver, "robot": self.workcell.definition.robot} | parameters
        plan = plan_node(AGENTS, Settings.given(given, "{}"))
        runs = NodeRun(AGENTS, plan)
        if plan.options.out:
            runs.start_saving()
        agenda = Agenda(
            plan.options.learn,
            plan.options.eval_episodes,
            practice_link=self.practice,
            same_arm=plan.options.same_arm,
        )
        self.practice.pulse_seconds = self.guard.pulses.seconds if self.guard.pulses else 0.0
        self.controller = Controller(
            runs.run, self.report, agenda, run_without=runs.without, test_first=plan.is_provisional
        )
        self.policy = lambda state: self.controller.step(state, paused=not self.guard.passes_requests)

    def seen(self, name, **wanted):
        return [values for event, values in self.events if event == name and wanted.items() <= values.items()]

    def score(self):
        return np.mean([end["success"] for end in self.seen("episode_end", phase="evaluation")])

    def run(self, seconds, until=lambda: False):
        end = self.now + seconds
        while self.now < end and not until():
            self.now = min(max(self.standin.next_event, self.now + TIMESTEP / 10), self.now + 2 * TIMESTEP)
            for reading in self.standin.readings(self.now):
                self._hear(reading)
            self.relay.poll()
        return until()

    def _hear(self, reading):
        values = reading.names, reading.position, reading.velocity, reading.effort
        message = JointMessage(round(reading.time * 1e9), *values)
        if state := self._assembler.read(message, self.relay.refuse_state):
            self.relay.take_state(state, self.now - reading.time + self.clock_error)
            if self.standin.faulty_plant:
                self._sense_hand()
            tracked = self.standin.plant.exact_state().tracked  # by a perfect camera
            if (request := self.policy(replace(state, applied=self.applied, tracked=tracked))) is not None:
                self.relay.take_request(state.stamp, request)

    def _take_practice_goal(self, stamp, goal):
        self.sensor.goal = goal

    def _sense_hand(self):
        """As it is now, which is a little after the joints were read."""
        reading = self.sensor.read(self.standin.faulty_plant.true_hand(), round(self.now * 1e9))
        if reading and (values := self.spoil(reading.values)) is not None:
            with suppress(MalformedMessage):
                if self.standin.config.sensing == "reward":
                    self.practice.take_reward(reading.stamp, [int(values[0])])
                else:
                    self.practice.take_view(reading.stamp, self.law.arm.base_frame, values)
