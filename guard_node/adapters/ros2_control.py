"""ros2_control's forward position, forward velocity and trajectory controllers."""

import time
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from armscout_core.arrays import Array
from armscout_core.description.hardware import Driver
from armscout_core.robot.joints import NANOSECONDS
from guard_node.adapters.array import STOP_PERIOD, ArrayLink
from guard_node.adapters.controller_parameters import ControllerParameters
from guard_node.check.findings import Finding
from guard_node.trajectory_steps import TrajectorySteps


class VelocityArray(ArrayLink):
    """The link to a forward velocity controller. It has no time-out, so its stop is zero, repeated."""

    def __init__(self, node: Node, driver: Driver, names: list[str], states_topic: str) -> None:
        super().__init__(node, driver, names, states_topic)
        self._parameters = ControllerParameters(node, self.publisher.topic_name, driver, names)

    @property
    def knows_order(self) -> bool:
        return self._parameters.confirms_order

    def findings(self) -> list[Finding]:
        return [*super().findings(), *self._parameters.findings()]


class PositionArray(VelocityArray):
    """The link to a forward position controller, which keeps its last angles.

    Its stop repeats those briefly, and then it is silent: the arm may be moved by other means, and would
    leap back to them. A backstop has none to repeat, and its silence is the stop.
    """

    _last: Array | None = None

    def send(self, setpoint: Array) -> None:
        self._last = setpoint
        super().send(setpoint)

    def stop(self) -> None:
        super().stop()
        self.fall_silent()

    def flush(self) -> None:
        if time.monotonic() < self._repeats_until:
            super().flush()

    def _send_stop(self, now: float) -> None:
        self._next_repeat = now + STOP_PERIOD
        if self._last is not None:
            self.send(self._last)


class Trajectory(PositionArray):
    """The link to a trajectory controller. Each message is one short move that ends at rest."""

    message_type = JointTrajectory
    knows_order = True

    def start(self) -> None:
        super().start()
        self._steps = TrajectorySteps()

    def _message(self, values: list[float]) -> Any:
        """A zero stamp means now, on any clock."""
        points = [
            JointTrajectoryPoint(
                positions=row.tolist(), time_from_start=Duration(nanosec=round(at * NANOSECONDS))
            )
            for row, at in zip(*self._steps.to(np.array(values), time.monotonic()), strict=True)
        ]
        return JointTrajectory(joint_names=self._names, points=points)
