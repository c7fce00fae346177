"""A launch file's graph in one process and in simulated time.

The launch's own code gives each node's parameters, and each node's own code builds its plain object from
them. Only the transport is this module's: a message arrives at once, and none is lost.
"""

import json
import shutil
import sys
import tempfile
import time
import weakref
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from armscout.graphs.graph import hardware_graph, sim_graph
from armscout.training.agents import AGENTS
from armscout_core.config.node_config import GuardConfig
from armscout_core.config.run_config import Sensing
from armscout_core.config.settings import Settings
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import NANOSECONDS, MalformedMessage
from armscout_core.safety.workcell import load_workcell
from armscout_core.wiring.loop import ControlLoop
from armscout_core.wiring.node_plan import plan_node
from guard_node.check.feedback import WINDOW
from guard_node.gates.simulator import DISCOVERY_SECONDS
from guard_node.relay import Relay
from guard_node.states import State
from rigs.cell_arms import DirectLink, SimulatedArm, StandinArm
from sim.plants.button import Button
from sim.plants.hand_sensor import CAMERA_FRAME, HandSignal

SLOWEST = {"feedback_rate": 25, "feedback_delay": 0.014, "feedback_jitter": 0.004}  # that the check accepts
MOST_FRICTION = 1.3  # a rough stand-in's `friction_scale` that gives about twice the model's friction at rest
START = 1000.0  # s on the cell's clock
PLANNING_RATE = 350  # pieces of planning in each s, which a node has time for
FAKES = str(Path(__file__).parent / "fakes")
sys.path.append(FAKES)  # a launch for a Kinova looks for its messages


class AtOnce(Executor):
    """A worker whose work takes no simulated time."""

    def submit(self, work):
        future = Future()
        future.set_result(work())
        return future


class Cell:
    """An arm behind the guard, with a `policy` or, after `control`, a controller. It is each one's host.

    The arguments are a launch file's: the hardware's with a stand-in, or without a `driver` the simulator's.
    `extras` are further parts of a stand-in's plant.
    """

    def __init__(
        self, driver="kinova", locked="3,4,5,6", robot=None, seed=0, task=None, extras=(), **arguments
    ):
        self.driver, self.events, self._arguments = driver, [], arguments
        given = _given(driver=driver, locked=locked, robot=robot, seed=seed, task=task, **arguments)
        self._graph = hardware_graph(given | _given(standin=True)) if driver else sim_graph(given)
        self.arm = (
            StandinArm(self._parameters("standin_node"), START, extras)
            if driver
            else SimulatedArm(self._parameters("sim_node"), START)
        )
        self.plant, self.standin = self.arm.plant, self.arm.standin
        self.button = Button.of_node(self.plant.task, self.arm.config)

        options = self._parameters("guard_node").check(GuardConfig)
        self.workcell = workcell = load_workcell(options, options.driver)
        self.law, profile = workcell.law, workcell.arm.profile
        self.link = DirectLink(self.arm, workcell.arm.driver, lambda: self.now)
        self._assembler = StateAssembler(profile, workcell.arm.driver)
        self.now = START - DISCOVERY_SECONDS  # so that the guard has found the simulator when that starts
        self.relay = relay = Relay(workcell, options, self._assembler, self.link, self, lambda: self.now)
        self.guard, self.gate, self.backstop = relay.guard, relay.gate, relay.backstop
        self.now = self._planned_until = START

        self.policy = lambda state: None  # gives a state's request, until `control`
        self.watch = lambda: None  # is called after each joint state
        self.spoil = lambda values: values  # a reading of the hand; None loses it
        self.signals = [self.arm.config.sensing]  # of the hand, that the cell sends
        self.clock_error = 0.0  # s by which the driver's stamps are behind
        self.planning_seconds = 0.0  # of the processor's time
        self.state = self.request = self.applied = None  # the last of each
        self.loop, self.hand_signals = None, {}
        relay.announce()

    @property
    def controller(self):
        return self.loop.controller

    def control(self, worker=None, **parameters):
        """Starts the launch's controller. With `parameters`, it starts one as `ros2 run` would."""
        own = _given(driver=self.driver, robot=self.workcell.definition.robot) | _given(**parameters)
        plan = plan_node(AGENTS, own if parameters else self._parameters(self._graph.controller))
        if plan.options.learn and "out" not in (parameters or self._arguments):
            plan = replace(plan, options=plan.options.model_copy(update={"out": self._scratch_folder()}))
        self.loop = ControlLoop(AGENTS, plan, self, worker or AtOnce())
        if self.loop.practice:
            self.hand_signals = {sensing: HandSignal(self.plant, sensing) for sensing in get_args(Sensing)}
        self._pass_on(self.seen("guard")[-1])
        return self

    def listen(self):
        """The findings of a check that moves nothing."""
        self.run(WINDOW + 0.1)
        return self.gate.findings(self.now)

    def check(self):
        """The findings of a whole check."""
        findings = self.listen()
        if not self.gate.start_pulses(self.now):
            assert self.run(60, until=lambda: self.guard.state is not State.CHECKING)
            findings = findings + self.guard.pulses.findings
        return findings

    def enabled(self):
        """As a person does it for a stand-in. For the simulator, the guard enables itself."""
        findings = self.check()
        self.gate.confirm_reversed()
        objection = self.relay.enable()
        assert not objection, (objection, findings)
        return self

    def run(self, seconds, until=lambda: False):
        """Ends as soon as `until` holds, and returns what that gives."""
        end = self.now + seconds - 1e-9 * (not self.driver)  # whole periods must not be rounded up
        while self.now < end and not until():
            self.now = self.arm.next_time(self.now)
            for message, age in self.arm.joint_messages(self.now):
                self._deliver(message, age)
            self.relay.poll()
        return until()

    def seen(self, name, **wanted):
        """The values of each such event so far."""
        return [values for event, values in self.events if event == name and wanted.items() <= values.items()]

    def score(self):
        return np.mean([end["success"] for end in self.seen("episode_end", phase="evaluation")])

    # What a node does for its plain object.

    def report(self, event, message, **values):
        values |= {"message": message, "state_stamp": self.state and self.state.stamp}
        self.events.append((event, values))
        if event == "guard" and self.loop:
            self._pass_on(values)

    def complain(self, event, message):
        self.report(event, message, problem=True)

    def note_progress(self):
        """Nothing here can stall."""

    def has_second_controller(self):
        return False

    def publish_applied(self, stamp, torque):
        self.applied = torque
        self.arm.take_applied(torque)
        if self.loop and self.loop.wants_applied:
            self.loop.take_applied(stamp, torque)

    def publish_practice_goal(self, stamp, goal):
        self.hand_signals["reward"].goal = goal

    def reset_scene(self, seed):
        return AtOnce().submit(lambda: self.arm.place_object(seed))

    # The topics.

    def _deliver(self, message, age):
        if not (state := self._assembler.read(message, self.relay.refuse_state)):
            return
        self.state = state
        if self.plant.gripper:
            self.guard.closure = round(self.plant.gripper.closure, 2)
        self.relay.take_state(state, age + self.clock_error)
        self.request = self._ask_controller(message) if self.loop else self.policy(state)
        if self.request is not None:
            self.relay.take_request(state.stamp, self.request)
        self.watch()
        if self.loop:
            self._plan_meanwhile()

    def _ask_controller(self, message):
        loop = self.loop
        stamp = round(self.now * NANOSECONDS) if self.driver else message.stamp
        if loop.practice:
            loop.practice.closure = self.guard.closure
            self._sense_hand(stamp)
        if self.button:
            loop.reward.take(float(self.button.is_pressed(self.plant)))
        if loop.tracker and (seen := self.arm.seen_object(self.now)):
            loop.tracker.take(stamp, self.arm.base_frame, seen.position, seen.orientation)
        state = loop.assembler.read(message, self.complain)
        return loop.answer(state) if state and loop.admit(state) else None

    def _sense_hand(self, stamp):
        """As it is now, which on a stand-in is a little after the joints were read."""
        for sensing in self.signals:
            reading = self.hand_signals[sensing].read(stamp)
            if reading and (values := self.spoil(reading.values)) is not None:
                with suppress(MalformedMessage):  # the link keeps the reason
                    if sensing == "reward":
                        self.loop.practice.take_reward(stamp, [int(values[0])])
                    elif sensing == "marker":
                        self.loop.practice.take_marker(stamp, CAMERA_FRAME, values)
                    else:
                        self.loop.practice.take_view(stamp, self.law.arm.base_frame, values)

    def _pass_on(self, guard_event):
        values = {key: json.dumps(value) for key, value in guard_event.items()}
        self.loop.take_guard_event(guard_event["message"], values)

    def _plan_meanwhile(self):
        seconds, self._planned_until = self.now - self._planned_until, self.now
        for _ in range(round(PLANNING_RATE * seconds)):
            began = time.process_time()
            if not self.controller.plan_a_piece():
                return
            self.planning_seconds += time.process_time() - began

    def _parameters(self, node):
        """As `ros2 launch` passes them, where an empty text means the default."""
        return _given(**{key: value for key, value in self._graph.parameters[node].items() if value != ""})

    def _scratch_folder(self):
        """In place of a new folder under `runs/`."""
        folder = tempfile.mkdtemp(prefix="armscout-cell-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return f"{folder}/run"


def _given(**values):
    return Settings.given(values, "{}")
