"""`lerobot_node`: a LeRobot follower arm as a driver that takes angles."""

import termios
import time
from contextlib import suppress

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from armscout.lerobot.config import BridgeConfig
from armscout.lerobot.follower import BadCommand, Follower
from armscout.lerobot.robots import make_robot, one_line
from armscout.lerobot.servos import ServoFollower, has_servos
from armscout_core.errors import InputError, RunError
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode, run_node
from armscout_core.ros.parameters import declare, given_parameters

COMMANDS = "lerobot/commands"
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # it hears any publisher
LONGEST_SILENCE = 2.0  # s without a reading, after which the arm is gone
# A lost packet, a servo's own error, a reply that is cut short, and an unplugged port
BUS_ERRORS = OSError, RuntimeError, IndexError, termios.error


class BridgeNode(ArmNode):
    """Publishes the arm's angles, and passes commands on. Limits and stops are the guard's."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        given = given_parameters(self)
        config = given.check(BridgeConfig)
        with given.naming_sources():
            robot = make_robot(config)
            self._arm = (ServoFollower if has_servos(robot) else Follower)(robot, config)
        try:
            self._arm.connect()
        except BUS_ERRORS as error:
            raise InputError(f"LeRobot cannot connect to the {config.type}: {one_line(error)}") from error
        declare(self, config, writable=["joints"])
        self.undeclare_parameter("joints")  # the guard reads it as an array
        self.declare_parameter(
            "joints", self._arm.joints, ParameterDescriptor(read_only=True), ignore_override=True
        )
        self._period, self._due = 1 / config.rate, 0.0
        self._failing_since: float | None = None
        self._states = self.create_publisher(JointState, topics.JOINT_STATES, messages.RELIABLE)
        self.create_subscription(Float64MultiArray, COMMANDS, self._on_command, NEWEST)
        self.report("connected", f"connected to the {config.type}: {', '.join(self._arm.joints)}")

    def state(self) -> tuple[str, bool]:
        return ("connected", False) if self._failing_since is None else ("the arm does not answer", True)

    def poll(self, now: float) -> float:
        if now >= self._due:
            self._due = max(self._due + self._period, now + self._period / 2)  # no burst after a stall
            self._publish_state(now)
        return self._due - time.monotonic()

    def finish(self) -> None:
        with suppress(*BUS_ERRORS):
            self._arm.disconnect()
        self.report("disconnected", "the torque stays as it is. Support the arm before you cut its power")

    def _publish_state(self, now: float) -> None:
        """A failed read publishes nothing, so that the guard's watchdog sees it."""
        stamp = time.time_ns()
        try:
            angles = self._arm.read()
        except BUS_ERRORS as error:
            self._failing_since = self._failing_since or now
            if now - self._failing_since > LONGEST_SILENCE:
                raise RunError(
                    f"the arm has not answered for {LONGEST_SILENCE:g} s: {one_line(error)}"
                ) from error
            self.complain("read_failed", f"could not read the arm: {one_line(error)}")
            return
        self._failing_since = None
        message = JointState(name=self._arm.joints, position=angles.tolist())
        message.header.stamp = messages.as_time(stamp)
        self._states.publish(message)

    def _on_command(self, message: Float64MultiArray) -> None:
        try:
            self._arm.command(message.data)
        except BadCommand as error:
            self.complain("bad_command", f"ignored a command: {error}")
        except BUS_ERRORS as error:
            self.complain("write_failed", f"could not send a command: {one_line(error)}")


def main() -> None:
    run_node("lerobot", BridgeNode)


if __name__ == "__main__":
    main()
