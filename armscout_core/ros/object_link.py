"""A controller's link to the object: its tracked pose, and the simulator's service that places it."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from armscout_core.errors import RunError
from armscout_core.robot.joints import ArmState, MalformedMessage
from armscout_core.robot.tracking import Tracker
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode
from armscout_core.tasks.arm_task import ArmTask


class ObjectLink:
    def __init__(self, node: ArmNode, task: ArmTask) -> None:
        self._node, profile = node, task.arm.profile
        self.tracker = Tracker(
            task.arm.base_frame,
            1 / task.definition.decision_rate,
            profile.safety.state_timeout,
            may_jump=not task.arm.driver,
        )
        self.problem = ""  # why the last joint state had no object pose
        self._resetting: Iterator[None] | None = None
        qos = messages.state_qos(node.options.lockstep)
        node.create_subscription(PoseStamped, topics.OBJECT_POSE, self._on_pose, qos)
        self._set_parameters = node.create_client(SetParameters, "sim_node/set_parameters")
        self._reset_scene = node.create_client(Trigger, topics.RESET_SCENE)

    def with_object(self, state: ArmState) -> ArmState:
        """Leaves the object out, and says why, if its pose is missing or stale."""
        problem, before = self.tracker.problem(state.stamp), self.problem
        self.problem = problem
        if problem != before:
            text = f"holding the arm: {problem}" if problem else "object poses are fresh"
            self._node.report("object_pose", text, problem=bool(problem))
        return state if problem else replace(state, tracked=self.tracker.latest())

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
