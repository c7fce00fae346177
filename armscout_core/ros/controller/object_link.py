"""A controller's link to the object: its tracked pose, and the simulator's service that places it."""

from collections.abc import Iterator
from concurrent.futures import Future

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from armscout_core.errors import RunError
from armscout_core.robot.joints import MalformedMessage
from armscout_core.robot.tracking import Tracker
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode


class ObjectLink:
    """Feeds the object's poses to a tracker, and asks the simulator to place it."""

    def __init__(self, node: ArmNode, tracker: Tracker) -> None:
        self._node, self.tracker = node, tracker
        self._resetting: Iterator[None] | None = None
        qos = messages.state_qos(node.options.lockstep)
        node.create_subscription(PoseStamped, topics.OBJECT_POSE, self._on_pose, qos)
        self._set_parameters = node.create_client(SetParameters, "sim_node/set_parameters")
        self._reset_scene = node.create_client(Trigger, topics.RESET_SCENE)

    def reset(self, seed: int) -> Future[None]:
        done: Future[None] = Future()
        self._resetting = self._reset(seed, done)
        return done

    def poll(self) -> None:
        if self._resetting:
            next(self._resetting, None)

    def awaited(self) -> str:
        return f"answer from {topics.RESET_SCENE}" if self._resetting else topics.OBJECT_POSE

    def _reset(self, seed: int, done: Future[None]) -> Iterator[None]:
        while not (self._set_parameters.service_is_ready() and self._reset_scene.service_is_ready()):
            waiting = f"waiting for {topics.RESET_SCENE}, which training and evaluation episodes need"
            self._node.complain("no_scene_reset", waiting, once=True)
            yield
        parameter = Parameter("scene_seed", value=str(seed))  # a seed may not fit ROS's signed integers
        calls = (
            (self._set_parameters, SetParameters.Request(parameters=[parameter.to_parameter_msg()])),
            (self._reset_scene, Trigger.Request()),
        )
        for client, request in calls:
            answer = client.call_async(request)
            while not answer.done():
                yield
        if not answer.result().success:
            raise RunError(f"{topics.RESET_SCENE} failed: {answer.result().message}")
        self._resetting = None
        done.set_result(None)

    def _on_pose(self, message: PoseStamped) -> None:
        position = np.array([getattr(message.pose.position, axis) for axis in "xyz"])
        orientation = np.array([getattr(message.pose.orientation, axis) for axis in "wxyz"])
        try:
            self.tracker.take(messages.stamp_of(message), message.header.frame_id, position, orientation)
        except MalformedMessage as error:
            self._node.complain("bad_object_pose", f"ignored a malformed object pose: {error}")
