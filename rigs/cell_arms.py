"""The two kinds of arm in a cell, each built as its node builds it, and the guard's link to either."""

from collections import deque

import numpy as np

from armscout_core.config.node_config import SimConfig
from armscout_core.robot.joint_messages import JointMessage
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.safety.workcell import load_workcell
from armscout_core.tasks.registry import task_in
from guard_node.link import DriverLink, Subscriber
from guard_node.trajectory_steps import TrajectorySteps
from guard_node.watchdogs.punctuality import PAUSE
from sim.registry import node_plant
from sim.standin.arm import TIMESTEP, Standin
from sim.standin.camera import Camera
from sim.standin.config import StandinConfig
from sim.standin.controllers import KINOVA_STEP


class StandinArm:
    """What `standin_node` runs. Unlike the node's, its noise follows the seed."""

    node_name = "standin_node"

    def __init__(self, parameters, now, extras):
        self.config = parameters.check(StandinConfig)
        self.standin, self._camera = Standin(self.config, now, self.config.seed, extras), Camera(now)
        self.plant, self.base_frame = self.standin.plant, self.standin.base_frame
        self.task, self.steps = self.plant.task, TrajectorySteps()
        self.watch = lambda: None  # is called every few ms, whatever becomes of the joint states

    def next_time(self, now):
        return min(max(self.standin.next_event, now + TIMESTEP / 10), now + 2 * TIMESTEP)

    def joint_messages(self, now):
        """Each with its age in s."""
        self.watch()
        for each in self.standin.readings(now):
            values = each.names, each.position, each.velocity, each.effort
            yield JointMessage(round(each.time * NANOSECONDS), *values), now - each.time

    def seen_object(self, now):
        return self._camera.sight(self.plant.exact_state().tracked, now, self.standin.fault)

    def place_object(self, seed):
        self.plant.place_object(np.random.default_rng(seed))

    def command(self, values, now):
        kind = self.standin.behaviour.command_type
        values, seconds = self.steps.to(values, now) if kind == "JointTrajectory" else (values, ())
        self.standin.command(np.degrees(values) if kind == "JointVelocity" else values, now, seconds)

    def set_mode(self, torque_mode):
        if self.standin.behaviour.mode_service:
            self.standin.set_mode(torque_mode)

    def take_applied(self, torque):
        """Only the simulator runs in lock-step."""


class SimulatedArm:
    """What `sim_node` runs. In lock-step it offers a joint state again until the guard has answered it."""

    node_name = "sim_node"
    standin = None

    def __init__(self, parameters, now):
        self.config = config = parameters.check(SimConfig)
        self.task = task = task_in(load_workcell(config))
        self.plant, self.base_frame = node_plant(task, config, round(now * NANOSECONDS)), task.arm.base_frame
        self.place_object(config.scene_seed)
        self._torque = None if config.lockstep else np.zeros_like(task.home)
        self._began, self._periods = now, 0

    def next_time(self, now):
        """The guard must be polled more often than some arms send a state."""
        return min(self._due, now + 0.75 * PAUSE)

    def joint_messages(self, now):
        """Each with its age in s."""
        if now < self._due:
            return
        self._periods += 1
        if self._torque is not None:
            self.plant.step(self._torque)
        if self.config.lockstep:
            self._torque = None
        state, names = self.plant.state(), self.task.arm.joint_names
        yield JointMessage(state.stamp, names, state.position, state.velocity, self.plant.effort()), 0.0

    def seen_object(self, now):
        return self.plant.state().tracked

    def place_object(self, seed):
        self.plant.place_object(np.random.default_rng(seed))

    def command(self, torque, now):
        if not self.config.lockstep:
            self._torque = torque

    def set_mode(self, torque_mode):
        """It always takes torques."""

    def take_applied(self, torque):
        if self.config.lockstep:
            self._torque = torque

    @property
    def _due(self):
        return self._began + (self._periods + 1) * self.task.arm.period


class DirectLink(DriverLink):
    """The guard's link to an arm in this process. A test may change who else is on the commands' topic."""

    knows_order = False

    def __init__(self, arm, driver, clock):
        super().__init__(driver)
        self._arm, self._clock, self._zero = arm, clock, np.zeros_like(arm.task.home)
        self.drivers, self.commanders = [Subscriber(arm.node_name, b"1")], 1
        self._is_stopped, self._is_paced = False, bool(driver and driver.adapter == "kinova_velocity")
        self._last, self._due = self._zero, 0.0
        self.sent = deque(maxlen=5000)  # each command as the driver got it, with its time

    def start(self):
        self._is_stopped, self._arm.steps = False, TrajectorySteps()
        self._arm.set_mode(True)

    def send(self, setpoint):
        self._last = self.for_driver(setpoint)
        if not self._is_paced or self._is_stopped:
            self._publish()

    def stop(self):
        self._is_stopped = True
        if self._interface != "position":
            self.send(self._zero)
        self._arm.set_mode(False)

    def fall_silent(self):
        """Nothing repeats its stop for ever."""

    def poll(self, now):
        if self._is_stopped and self.weight.share:  # only then can its stop change
            self.send(self._zero)
        if self._is_paced and self._last.any() and now >= self._due:
            self._due = max(self._due, now - KINOVA_STEP) + KINOVA_STEP
            self._publish()

    def _publish(self):
        self.sent.append((self._clock(), self._last))
        self._arm.command(self._last, self._clock())

    def subscribers(self):
        return self.drivers

    def receiver_count(self):
        return len(self.drivers)

    def has_second_commander(self):
        return self.commanders > 1

    def findings(self):
        return []
