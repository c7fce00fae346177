"""`standin_node`: a `Standin` behind its driver's own topics and services."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from armscout_core.config.settings import Settings
from armscout_core.description.hardware import require_kinova_msgs
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode, answer_later, run_node
from armscout_core.ros.parameters import declare, given_parameters
from sim.button_link import ButtonLink
from sim.faulty_cell import FaultyCell, add_faults
from sim.plants.button import Button
from sim.standin.arm import Reading, Standin
from sim.standin.camera import Camera
from sim.standin.config import StandinConfig

TRUTH = "standin/truth"
SERVICE_DEPTH = 10  # requests that ROS keeps for a service
RELIABLE = QoSProfile(depth=1)
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class StandinNode(ArmNode):
    """Runs a stand-in by the wall clock."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        given = given_parameters(self)
        config = given.check(StandinConfig)
        with given.naming_sources():
            self.arm = Standin(config, time.time())
        declare(self, config, ("fault", "faults", "seized", "command_loss"))
        plant = self.arm.plant
        self._faulty_cell = FaultyCell(self, plant, config) if plant.injector else None
        button = Button.of_node(plant.task, config)
        self._button = ButtonLink(self, plant, button) if button else None
        self._camera = Camera(time.time())
        if plant.object:
            self._poses = self.create_publisher(PoseStamped, topics.OBJECT_POSE, RELIABLE)
        behaviour = self.arm.behaviour
        self._states = self.create_publisher(
            JointState, behaviour.states, BEST_EFFORT if behaviour.best_effort else RELIABLE
        )
        # Made now, so that a fault does not wait for discovery.
        self._second = self.create_publisher(JointState, behaviour.states, BEST_EFFORT)
        self._truth = self.create_publisher(JointState, TRUTH, 100)
        self._mode_requests: deque[Callable[[], None]] = deque(maxlen=SERVICE_DEPTH)
        qos = BEST_EFFORT if behaviour.commands_best_effort else RELIABLE
        if behaviour.command_type == "JointTorque":
            self._serve_kinova()
        elif behaviour.command_type == "JointVelocity":
            require_kinova_msgs()
            from kinova_msgs.msg import JointVelocity

            self.create_subscription(JointVelocity, behaviour.commands, self._on_kinova, qos)
        elif behaviour.command_type == "JointTrajectory":
            self.create_subscription(JointTrajectory, behaviour.commands, self._on_trajectory, qos)
        elif behaviour.command_type == "JointState":
            self.create_subscription(JointState, behaviour.commands, self._on_named, qos)
        else:
            self.create_subscription(Float64MultiArray, behaviour.commands, self._on_array, qos)
        if behaviour.controller and behaviour.command_type != "JointVelocity":
            service = f"{behaviour.commands.rpartition('/')[0]}/get_parameters"
            self.create_service(GetParameters, service, self._on_get_parameters)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.report("standin", f"a simulated arm stands in for the driver {config.driver}")

    def state(self) -> tuple[str, bool]:
        return f"standing in for {self.arm.config.driver}; fault: {self.arm.fault}", self.arm.fault != "none"

    def poll(self, now: float) -> float:
        arm, wall = self.arm, time.time()
        while self._mode_requests and not arm.is_blocked(wall):
            self._mode_requests.popleft()()
        is_read = wall >= arm.next_reading
        for reading in arm.readings(wall):
            if arm.fault == "two_publishers":
                self._states.publish(_message(reading.picked(range(3))))
                self._second.publish(_message(reading.picked(range(3, len(reading.names)))))
            else:
                (self._second if arm.fault == "best_effort" else self._states).publish(_message(reading))
        if is_read and self._faulty_cell:
            self._faulty_cell.publish(round(wall * NANOSECONDS))
        if is_read and self._button:
            self._button.publish()
        if is_read and (block := self._camera.sight(arm.plant.exact_state().tracked, wall, arm.fault)):
            self._poses.publish(messages.pose_message(round(wall * NANOSECONDS), arm.base_frame, block))
        if is_read and self._truth.get_subscription_count():
            state = arm.plant.exact_state()
            values = state.position, state.velocity, arm.torque
            truth = _message(Reading(wall, list(arm.behaviour.joints), *(each.tolist() for each in values)))
            truth.header.frame_id = "torque mode" if arm.in_torque_mode else "position mode"
            self._truth.publish(truth)
        return arm.next_event - time.time()

    def _serve_kinova(self) -> None:
        require_kinova_msgs()
        from kinova_msgs import msg, srv

        wants_torque_mode = False

        def on_mode(request: Any, response: Any) -> Any:
            nonlocal wants_torque_mode
            wants_torque_mode = request.state != 0
            return response

        def keep(answer: Callable[[], None]) -> None:
            torque_mode = wants_torque_mode

            def serve() -> None:
                self.arm.set_mode(torque_mode)
                answer()

            self._mode_requests.append(serve)

        self.create_subscription(msg.JointTorque, self.arm.behaviour.commands, self._on_kinova, RELIABLE)
        answer_later(
            self.create_service(srv.SetTorqueControlMode, self.arm.behaviour.mode_service, on_mode), keep
        )

    def _on_kinova(self, m: Any) -> None:
        self.arm.command([m.joint1, m.joint2, m.joint3, m.joint4, m.joint5, m.joint6], time.time())

    def _on_trajectory(self, message: JointTrajectory) -> None:
        joints, names, points = self.arm.behaviour.joints, list(message.joint_names), message.points
        late = time.time() - stamp / NANOSECONDS if (stamp := messages.stamp_of(message)) else 0.0
        seconds = np.array([each.time_from_start.sec + each.time_from_start.nanosec / 1e9 for each in points])
        if sorted(names) != sorted(joints) or not points or any(points[-1].velocities):
            self.complain("bad_command", "a trajectory lacks a joint or a point, or it ends in motion")
        elif seconds[-1] <= late or (np.diff(seconds) <= 0).any():
            self.complain("bad_command", "a trajectory is already over, or its times do not rise")
        else:
            rows = np.array([each.positions for each in points])[:, [names.index(name) for name in joints]]
            self.arm.command(list(rows[seconds >= late]), time.time(), tuple(seconds[seconds >= late] - late))

    def _on_get_parameters(self, request: Any, response: Any) -> Any:
        """As its controller's own node would, which answers nothing if it lacks one."""
        behaviour = self.arm.behaviour
        own: dict[str, Any] = {"joints": [behaviour.joints[joint] for joint in self.arm.command_order]}
        if (interface := str(behaviour.controller).removeprefix("forward_")) != behaviour.controller:
            own["interface_name"] = interface
        if set(request.names) <= own.keys():
            response.values = [
                Parameter(name, value=own[name]).get_parameter_value() for name in request.names
            ]
        return response

    def _on_array(self, message: Float64MultiArray) -> None:
        behaviour = self.arm.behaviour
        expected = len(behaviour.joints) + behaviour.commands_fingers * len(behaviour.fingers)
        if len(message.data) != expected:
            self.complain("bad_command", f"a command has {len(message.data)} values, not {expected}")
        else:
            self.arm.command(message.data[: len(behaviour.joints)], time.time())

    def _on_named(self, message: JointState) -> None:
        if message.position or message.velocity:
            self.complain("bad_command", "a command has positions or velocities, which a robot would track")
        efforts = dict(zip(message.name, message.effort, strict=False))
        joints = zip(self.arm.behaviour.joints, self.arm.torque, strict=True)
        self.arm.command([efforts.get(name, old) for name, old in joints], time.time())

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in (each for each in parameters if each.name in StandinConfig.model_fields):
            try:
                changed = Settings({parameter.name: parameter.value}).check(StandinConfig)
                if parameter.name == "seized":
                    self.arm.seize(changed.seized)
                elif parameter.name == "faults":
                    add_faults(self._faulty_cell, changed.faults)
                elif parameter.name == "command_loss":
                    self.arm.command_loss = changed.command_loss
                else:
                    self.arm.strike(changed.fault)
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _message(reading: Reading) -> JointState:
    message = JointState(
        name=reading.names, position=reading.position, velocity=reading.velocity, effort=reading.effort
    )
    seconds, fraction = np.divmod(reading.time, 1)
    message.header.stamp.sec, message.header.stamp.nanosec = int(seconds), int(fraction * 1e9)
    return message


def main() -> None:
    run_node("standin_node", StandinNode)


if __name__ == "__main__":
    main()
