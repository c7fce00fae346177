"""`sim_node`: the MuJoCo plant behind a driver's topics, in real time or in lock-step."""

import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from armscout_core.config.node_config import SimConfig
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.robot.joints import MalformedMessage
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode, run_node
from armscout_core.ros.parameters import given_parameters
from armscout_core.tasks.registry import task_in
from sim.button_link import ButtonLink
from sim.faulty_cell import FaultyCell, add_faults
from sim.gripper_link import GripperLink
from sim.plants.button import Button
from sim.registry import node_plant

REPEAT_PERIOD = 0.2  # s after which lock-step offers an unanswered state again, for late joiners
MAX_LAG = 0.04  # s behind the wall clock that real time makes up for


class SimNode(ArmNode):
    """Publishes a plant's joint states, and applies the guard's torques to it."""

    options: SimConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        task = self.task = task_in(self.load_workcell(SimConfig, ("scene_seed", "seized", "faults")))
        # Real time starts at the wall clock, so that /clock does not rewind across a restart.
        start = task.arm.period_ns if self.options.lockstep else time.time_ns() - task.arm.period_ns
        with given_parameters(self).naming_sources():
            self.plant = plant = node_plant(task, self.options, start)
        self._faulty_cell = FaultyCell(self, plant, self.options) if plant.injector else None
        self._gripper = GripperLink(self, plant) if plant.gripper else None
        button = Button.of_node(task, self.options)
        self._button = ButtonLink(self, plant, button) if button else None
        self._base_frame, self._scene_seed = task.arm.profile.base_frame, self.options.scene_seed
        self._period = task.arm.period
        self._torque = np.zeros_like(task.home)
        self._due = time.monotonic()
        if self.options.driver:
            raise InputError("sim_node takes no driver; standin_node imitates one")

        self._states = self.create_publisher(JointState, topics.JOINT_STATES, messages.RECORDED)
        self._sim_clock = self.create_publisher(Clock, topics.CLOCK, messages.RELIABLE)
        # In lock-step too: it is how the guard knows that it drives a simulation.
        self.create_subscription(Float64MultiArray, topics.COMMANDS, self._on_command, messages.RELIABLE)
        if self.options.lockstep:
            self.create_subscription(JointState, topics.TORQUE_APPLIED, self._on_applied, messages.RELIABLE)
        if task.scene:
            self._poses = self.create_publisher(PoseStamped, topics.OBJECT_POSE, messages.RECORDED)
            self.create_service(Trigger, topics.RESET_SCENE, self._on_reset_scene)
            self._place_object()
        self.add_on_set_parameters_callback(self._on_parameters)
        locked = ",".join(map(str, task.damage.locked_numbers)) or "none"
        self.report(
            "sim",
            f"{task.arm.profile.name} {self.state()[0]}, locked joints: {locked}",
            task=task.identity(),
        )

    def state(self) -> tuple[str, bool]:
        return f"simulated in {'lock-step' if self.options.lockstep else 'real time'}", False

    def poll(self, now: float) -> float:
        self.require_progress(now, "torque_applied for the last joint state")
        if now >= self._due:
            if self.options.lockstep:
                self._due = now + REPEAT_PERIOD
            else:
                self._due = max(self._due, now - MAX_LAG) + self._period
                self.plant.step(self._torque)
            self._publish_state()
        return self._due - time.monotonic()

    def _on_command(self, message: Float64MultiArray) -> None:
        """As with ros2_control, the last good command stays until the next."""
        try:
            self._torque = self.reader.values(self.reader.names, message.data, "command")
        except MalformedMessage as error:
            self.complain("bad_command", f"ignored a command: {error}")

    def _on_applied(self, message: JointState) -> None:
        if messages.stamp_of(message) != self.plant.state().stamp:
            return
        try:
            self.plant.step(self.reader.values(message.name, message.effort, "effort"))
        except MalformedMessage as error:
            self.complain("bad_command", f"ignored a torque_applied: {error}")
            return
        self.note_progress()
        self._due = time.monotonic() + REPEAT_PERIOD
        self._publish_state()

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in (each for each in parameters if each.name in SimConfig.model_fields):
            try:
                changed = Settings({parameter.name: parameter.value}).check(SimConfig)
                if parameter.name == "seized":
                    self.plant.seize([self.task.arm.profile.joint_index(each) for each in changed.seized])
                elif parameter.name == "faults":
                    add_faults(self._faulty_cell, changed.faults)
                else:
                    self._scene_seed = changed.scene_seed
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_reset_scene(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._place_object()
        response.success, response.message = True, f"placed the object by scene_seed {self._scene_seed}"
        return response

    def _place_object(self) -> None:
        self.plant.place_object(np.random.default_rng(self._scene_seed))

    def _publish_state(self) -> None:
        state = self.plant.state()
        if self._faulty_cell:
            self._faulty_cell.publish(state.stamp)
        if self._button:
            self._button.publish()
        if self._gripper:
            self._gripper.publish(state.stamp)
        if state.tracked:
            self._poses.publish(messages.pose_message(state.stamp, self._base_frame, state.tracked))
        message = messages.field_message(state.stamp, self.reader.names, self.plant.effort())
        message.position, message.velocity = state.position.tolist(), state.velocity.tolist()
        self._states.publish(message)
        self._sim_clock.publish(Clock(clock=message.header.stamp))


def main() -> None:
    run_node("sim_node", SimNode)


if __name__ == "__main__":
    main()
