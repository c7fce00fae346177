"""`sim_node`: the MuJoCo plant behind a driver's topics, in real time or in lock-step."""

import time

import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armscout_core.joints import MalformedMessage
from armscout_core.ros import messages
from armscout_core.ros.node import ArmNode, run_node
from sim.plant import Plant

REPEAT_PERIOD = 0.2  # s after which lock-step offers an unanswered state again, for late joiners
MAX_LAG = 0.04  # s behind the wall clock that real time makes up for


class SimNode(ArmNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        task = self.load_task()
        # Real time starts at the wall clock, so that /clock does not rewind across a restart.
        self.plant = Plant(task, task.tick_ns if self.options.lockstep else time.time_ns())
        self._period = 1 / task.profile.control_rate
        self._torque = np.zeros_like(task.home)
        self._due = time.monotonic()

        self._states = self.create_publisher(JointState, messages.JOINT_STATES, messages.RELIABLE)
        self._sim_clock = self.create_publisher(Clock, "/clock", messages.RELIABLE)
        # In lock-step too: it is how the guard knows that it drives a simulation.
        self.create_subscription(Float64MultiArray, messages.COMMANDS, self._on_command, messages.RELIABLE)
        if self.options.lockstep:
            self.create_subscription(JointState, messages.TORQUE_APPLIED, self._on_applied, messages.RELIABLE)
        locked = ",".join(str(index + 1) for index in task.locked) or "none"
        self.report(
            "sim", f"{task.profile.name} {self.state()[0]}, with joints {locked} locked", task=task.identity()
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

    def _publish_state(self) -> None:
        arm = self.plant.state()
        message = messages.effort_message(arm.stamp, self.reader.names, self.plant.effort())
        message.position, message.velocity = arm.position.tolist(), arm.velocity.tolist()
        self._states.publish(message)
        self._sim_clock.publish(Clock(clock=message.header.stamp))


def main() -> None:
    run_node("sim_node", SimNode)


if __name__ == "__main__":
    main()
