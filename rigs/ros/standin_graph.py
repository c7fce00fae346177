"""The hardware launch's graph on a stand-in, as real processes that can be broken and started again."""

import json
import os
import shlex
import sys
import time
from contextlib import ExitStack
from itertools import count

import numpy as np
import psutil
import rclpy
from geometry_msgs.msg import PointStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from armscout.graphs.launch_arguments import graph_from_launch
from armscout.graphs.processes import running_node
from armscout_core.config.files import shipped_config
from armscout_core.ros.transport import OLD_NAME_DISTROS, PROFILE_VARIABLES
from rigs.cell import FAKES
from rigs.profiles import corrected_profile
from rigs.ros.probe import Probe
from rigs.waiting import is_gone, wait_until

STANDIN, GUARD, BACKSTOP = "standin_node", "guard_node", "backstop"
# A killed guard counts as a second commander until DDS forgets it, which otherwise takes 20 s.
SHORT_LEASE = """<builtin><discovery_config>
<leaseDuration><sec>5</sec></leaseDuration><leaseAnnouncement><sec>1</sec></leaseAnnouncement>
</discovery_config></builtin></rtps>"""


class Rig(ExitStack):
    """A running graph on a stand-in, with a probe that hears the true arm.

    `python` runs the guard and the controller. Other keywords are launch arguments.
    The guard is the child of a launcher that, like `ros2 launch`, can die and leave it running.
    """

    def __init__(self, driver, domain, folder, python=sys.executable, **arguments):
        super().__init__()
        self.driver, self.folder, self._python, self._starts = driver, folder, python, count()
        given = {"driver": driver, "standin": True, "robot": corrected_profile(folder, driver)} | arguments
        self.graph = graph_from_launch({k: str(v) for k, v in given.items()}, [], "jaco-reach", hardware=True)
        paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), FAKES]))
        self.environment = self.graph.environment | {"ROS_DOMAIN_ID": str(domain), "PYTHONPATH": paths}
        transport = folder / "fastdds.xml"
        transport.write_text(shipped_config("fastdds.xml").read_text().replace("</rtps>", SHORT_LEASE))
        self.environment[PROFILE_VARIABLES[os.environ.get("ROS_DISTRO") in OLD_NAME_DISTROS]] = str(transport)
        self.arm = self.graph.plan.task.arm
        self.carries_weight = not self.arm.driver.gravity_compensation
        self.probe = Probe(domain, self.graph.namespace)
        self.callback(self.probe.close)
        self.truth = None
        self.probe.node.create_subscription(JointState, "standin/truth", self._on_truth, 1)
        self.requests = self.probe.node.create_publisher(
            JointState, f"{'velocity' if self.arm.is_servoed else 'torque'}_request", 1
        )
        self.goals = self.probe.node.create_publisher(PointStamped, "goal", 10)
        self._launcher = folder / "launcher"
        self._launcher.write_text(f'#!/bin/sh\n{shlex.quote(python)} "$@"\nexit $?\n')
        self._launcher.chmod(0o755)
        self.nodes, self.processes, self._logs = {}, {}, {}  # what was started, and the node itself
        self.start_missing()

    def start_missing(self):
        for name, parameters in self.graph.parameters.items():
            if name not in self.nodes or self.nodes[name].poll() is not None:
                logs = self._logs[name] = self.folder / f"{next(self._starts)}-{name}"
                logs.mkdir()
                if parameters.get("learn"):
                    parameters = parameters | {"out": str(logs / "run")}
                python = {STANDIN: sys.executable, GUARD: str(self._launcher)}.get(name, self._python)
                self.nodes[name] = self.enter_context(
                    running_node(
                        name, parameters, self.graph.namespace, self.environment, logs, python=python
                    )
                )
                process = psutil.Process(self.nodes[name].pid)
                self.processes[name] = wait_until(process.children)[0] if name == GUARD else process
        self.callback(self._end_guard, self.processes[GUARD])

    def find_backstop(self):
        """The running guard's."""
        children = [each for each in self.processes[GUARD].children() if not is_gone(each)]
        self.processes[BACKSTOP] = children[0] if children else self.processes.get(BACKSTOP)
        return self.processes[BACKSTOP]

    def watch_commands(self):
        """Fills `commands` with each one's time and values, under a name that passes for a viewer's."""
        driver, self.commands = self.graph.plan.task.arm.driver, []
        kinds = {"named_efforts": JointState, "trajectory": JointTrajectory}
        kind = Float32MultiArray if driver.is_kinova else kinds.get(driver.adapter, Float64MultiArray)

        def on_command(message):
            own = message.points[-1].positions if kind is JointTrajectory else None
            self.commands.append(
                (time.time(), (own or (message.effort if kind is JointState else message.data))[:6])
            )

        self._viewer = rclpy.create_node(
            "_ros2cli_rig", namespace=self.graph.namespace, context=self.probe.context
        )
        self._viewer.create_subscription(kind, driver.commands, on_command, 10)
        self.probe.executor.add_node(self._viewer)
        # A backstop that was just replaced can take seconds to find this process, and would go unheard.
        orders, topic = (
            self.processes[BACKSTOP].cmdline()[3],
            self._viewer.resolve_topic_name(driver.commands),
        )
        name, publishers = json.loads(orders)["name"], self._viewer.get_publishers_info_by_topic
        self.probe.wait(lambda: name in [each.node_name for each in publishers(topic)])
        self.probe.spin(0.3)
        self.probe.wait(lambda: len(self.commands) > 20)

    def stop_watching(self):
        self.probe.executor.remove_node(self._viewer)
        self._viewer.destroy_node()

    def is_stop(self, torque):
        """Zero, or the arm's weight. Without feedback that is for the angles that it has coasted from."""
        if not self.carries_weight:
            return not any(torque)
        weight = self.graph.plan.task.arm.kinematics.gravity_torques(np.array(self.truth.position))
        return abs(torque[0]) < 1e-6 and np.abs(torque - weight).max() < 1  # the first joint carries none

    def _end_guard(self, process):
        if not is_gone(process):
            process.resume()
            process.terminate()
            wait_until(lambda: is_gone(process), 10)

    def events_since(self, name, since):
        return [event for event in self.probe.events(name) if event["time"] > since]

    def end(self, name):
        self.processes[name].terminate()
        self.probe.wait(lambda: self.nodes[name].poll() is not None)

    def log(self, name):
        return (self._logs[name] / f"{name}.log").read_text()

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        assert (
            self.probe.call(SetParameters, f"{STANDIN}/set_parameters", parameters=parameters)
            .results[0]
            .successful
        )

    def enable(self, data=True):
        return self.probe.call(SetBool, "guard/enable", data=data)

    def report(self):
        time.sleep(0.2)  # spinning would cost as much CPU as a node does
        return json.loads(self.probe.call(Trigger, "guard/check").message)

    def check(self):
        deadline = time.monotonic() + 30
        while not (answer := self.probe.call(Trigger, "guard/pulse")).success:
            assert time.monotonic() < deadline, answer.message
            self.probe.spin(0.2)
        report = self.probe.wait(lambda: (report := self.report())["mode"] != "checking" and report)
        return report["pulses_passed"]

    def drive(self):
        """Checks if it must, and enables the guard. Returns whether the arm then moves without a stop."""
        deadline = time.monotonic() + 90
        while (asked := time.time()) and not (answer := self.enable()).success:
            assert time.monotonic() < deadline, answer.message
            self.check() if "armscout check" in answer.message else self.probe.spin(0.2)
        self.find_backstop()
        self.probe.wait(lambda: self.guard["time"] > asked)
        self.probe.wait(
            lambda: not self.guard["enabled"] or (self.guard["mode"] == "passing" and self.speed > 0.1)
        )
        return self.guard["enabled"]

    @property
    def guard(self):
        return (self.probe.events("guard") or [{"enabled": False, "mode": None}])[-1]

    @property
    def speed(self):
        return np.abs(self.truth.velocity).max() if self.truth else 0.0

    def _on_truth(self, message):
        self.truth = message
