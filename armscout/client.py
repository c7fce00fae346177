"""`armscout.Client`: a running controller, from a Python program."""

import atexit
import os
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from types import TracebackType
from typing import Any, NamedTuple, TypeVar

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import SetBool, Trigger

from armscout_core.errors import InputError, NoAnswer, RunError
from armscout_core.goals import results
from armscout_core.ros import goal_messages, messages, topics
from armscout_core.ros.transport import prefer_udp

T = TypeVar("T")
PATIENCE = 10.0  # s for a node to be found, or a service to answer
POLL = 0.005  # s


@dataclass(frozen=True)
class Result:
    """What became of a goal. The errors are the controller's belief, and None where they do not apply."""

    status: str  # reached, refused, cancelled, replaced or stopped
    reason: str
    error: float | None  # m
    orientation_error: float | None  # rad
    expected_error: float | None  # m by which `error` itself is likely to be off
    confirmed: bool = False  # whether `error` was measured, and is not from a model
    nearest_orientation: list[float] | None = None  # x, y, z, w, if the goal's own is out of reach

    @property
    def reached(self) -> bool:
        return self.status == "reached"

    def __bool__(self) -> bool:
        return self.reached

    @classmethod
    def of(cls, result: results.Result) -> "Result":
        errors = result.errors
        sizes = errors.position, errors.orientation, errors.expected
        return cls(result.status, result.reason, *sizes, errors.is_measured, result.nearest_orientation)

    def in_words(self, *, is_prediction: bool = False) -> str:
        """As `armscout goto` and the live page say it."""
        words = [f"Would be {self.status}" if is_prediction else self.status.capitalize()]
        if self.error is not None:
            words.append(f"{1000 * self.error:.1f} mm off")
        if self.orientation_error is not None:
            words.append(f"turned by {np.degrees(self.orientation_error):.1f}°")
        if self.expected_error is not None:
            about = f"about {1000 * self.expected_error:.1f} mm"
            by_model = f"by a model that is good to {about} there"
            words.append(f"as the hand signal shows, to {about}" if self.confirmed else by_model)
        return ", ".join(words) + (f": {self.reason}" if self.reason else ".")


class Pose(NamedTuple):
    """A position and an orientation."""

    position: NDArray[np.float64]  # (3,) m in the base frame
    orientation: NDArray[np.float64]  # (4,) a quaternion: x, y, z, w


class Client:
    """Sends goals to a running controller. It has its own ROS context, so it needs no `rclpy.init`."""

    def __init__(self, namespace: str = "sim") -> None:
        prefer_udp()
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"armscout_client_{os.getpid()}_{uuid.uuid4().hex[:6]}"
        try:
            node = self._node = rclpy.create_node(name, namespace=namespace, context=self._context)
        except InvalidNamespaceException as error:
            self._context.shutdown()
            raise InputError(f"{namespace!r} is no ROS namespace") from error
        self._awaited: dict[str, results.Result | None] = {}  # by the request's name
        self._goals = node.create_publisher(DiagnosticArray, topics.GOAL_REQUEST, messages.RELIABLE)
        self._questions = node.create_publisher(DiagnosticArray, topics.CAN_REACH_REQUEST, messages.RELIABLE)
        for topic in (topics.GOAL_RESULT, topics.CAN_REACH_RESULT):
            node.create_subscription(DiagnosticArray, topic, self._on_result, messages.RESULTS)
        self._cancel, self._grip = (
            node.create_client(Trigger, topics.CANCEL),
            node.create_client(SetBool, topics.GRIP),
        )
        self._poses: dict[str, PoseStamped | None] = {}  # by topic
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        self._is_open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def reach(
        self,
        position: ArrayLike,
        orientation: ArrayLike | None = None,
        tolerance: float | None = None,
        timeout: float | None = None,
        *,
        frame: str = "",
        orientation_tolerance: float | None = None,
    ) -> Result:
        """Moves the hand there, and waits for the result. A timeout, or Ctrl-C, cancels the goal.

        `position` is in m, `orientation` is a quaternion (x, y, z, w), and `frame` defaults to the base's.
        `tolerance` is in m, and `orientation_tolerance` in rad.
        """
        request = _request(position, orientation, tolerance, orientation_tolerance)
        try:
            result = self._ask(self._goals, frame, request, timeout)
        except KeyboardInterrupt:
            if self._cancel.service_is_ready():
                self.cancel()
            raise
        if result is None:
            self.cancel()
            result = results.Result("cancelled", f"it timed out after {timeout:g} s")
        return Result.of(result)

    def predict(
        self,
        position: ArrayLike,
        orientation: ArrayLike | None = None,
        tolerance: float | None = None,
        timeout: float | None = None,
        *,
        frame: str = "",
        orientation_tolerance: float | None = None,
    ) -> Result:
        """The result that `reach` would have, as far as a plan shows. Nothing moves."""
        request = _request(position, orientation, tolerance, orientation_tolerance)
        result = self._ask(self._questions, frame, request, timeout)
        if result is None:
            raise NoAnswer(
                f"it timed out after {timeout:g} s: the controller has not answered, and may be practising"
            )
        return Result.of(result)

    def can_reach(self, position: ArrayLike, orientation: ArrayLike | None = None, **options: Any) -> bool:
        """`predict`, as yes or no."""
        return self.predict(position, orientation, **options).reached

    def cancel(self) -> None:
        """Drops the goal, whoever sent it. The arm brakes and holds."""
        self._call(self._cancel, Trigger.Request(), "controller", PATIENCE)

    def grip(self, closed: bool = True, timeout: float = PATIENCE) -> None:
        """Closes or opens the gripper, and waits until its fingers have stopped."""
        answer = self._call(self._grip, SetBool.Request(data=bool(closed)), "gripper", timeout)
        if not answer.success:
            raise RunError(f"the gripper has failed: {answer.message}")

    def hand_pose(self, timeout: float = PATIENCE) -> Pose:
        """Where the controller believes the hand to be."""
        return self._next_pose(topics.HAND_POSE, "controller", timeout)

    def object_pose(self, timeout: float = PATIENCE) -> Pose:
        """From the topic of that name: a camera's, or the simulator's for its block."""
        return self._next_pose(topics.OBJECT_POSE, "camera or simulator", timeout)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._thread.join()
            self._executor.shutdown()
            self._node.destroy_node()
            self._context.shutdown()
            atexit.unregister(self.close)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _ask(
        self, requests: Any, frame: str, request: goal_messages.Request, timeout: float | None
    ) -> results.Result | None:
        """None at the timeout."""
        if timeout is not None and not timeout > 0:
            raise InputError(f"timeout must be a positive number of seconds, not {timeout}")
        end, name = time.monotonic() + (timeout or np.inf), uuid.uuid4().hex

        def is_there() -> bool:
            return bool(requests.get_subscription_count() and self._cancel.service_is_ready())

        self._require(
            is_there, f"controller listens to {requests.topic_name}", min(timeout or PATIENCE, PATIENCE)
        )
        self._awaited[name] = None
        try:
            requests.publish(goal_messages.request_message(name, frame, request))
            self._wait(lambda: self._awaited[name] or not is_there(), end - time.monotonic())
            if not self._wait(
                lambda: self._awaited[name] or is_there(), 0.5
            ):  # its last word may be on the way
                raise RunError("the controller has ended without an answer")
            return self._awaited[name]
        finally:
            del self._awaited[name]

    def _call(self, service: Any, request: Any, server: str, timeout: float) -> Any:
        name = self._node.resolve_service_name(service.srv_name)
        self._require(service.service_is_ready, f"{server} serves {name}", timeout)
        answer = service.call_async(request)
        self._require(answer.done, f"{server} answers {name}", timeout)
        return answer.result()

    def _next_pose(self, topic: str, source: str, timeout: float) -> Pose:
        if topic not in self._poses:
            self._node.create_subscription(
                PoseStamped,
                topic,
                lambda message: self._poses.update({topic: message}),
                messages.state_qos(False),
            )
        self._poses[topic], name = None, self._node.resolve_topic_name(topic)
        pose = messages.pose_of(
            self._require(lambda: self._poses[topic], f"{source} publishes {name}", timeout)
        )
        return Pose(pose.position, np.array(pose.xyzw))

    def _require(self, found: Callable[[], T | None], wanted: str, seconds: float) -> T:
        if value := self._wait(found, seconds):
            return value
        advice = "Is it running, in that namespace and with the same ROS_DOMAIN_ID?"
        raise NoAnswer(f"it timed out after {seconds:g} s: no {wanted}. {advice}")

    def _wait(self, found: Callable[[], T | None], seconds: float) -> T | None:
        end = time.monotonic() + seconds
        while self._is_open:
            if (value := found()) or time.monotonic() > end:
                return value
            time.sleep(POLL)
        raise RunError("this client has been closed")

    def _spin(self) -> None:
        while self._is_open:
            self._executor.spin_once(timeout_sec=0.05)

    def _on_result(self, message: DiagnosticArray) -> None:
        name, result = goal_messages.result_of(message)
        if name in self._awaited:
            self._awaited[name] = result


def _request(
    position: ArrayLike, orientation: ArrayLike | None, tolerance: float | None, turn: float | None
) -> goal_messages.Request:
    try:
        return goal_messages.Request.model_validate(
            {
                "position": position,
                "orientation": orientation,
                "tolerance": tolerance,
                "orientation_tolerance": turn,
            }
        )
    except ValidationError as error:
        wanted = {
            "position": "three numbers",
            "orientation": "a quaternion's x, y, z and w",
        }
        key = str(error.errors()[0]["loc"][0])
        raise InputError(f"{key} must be {wanted.get(key, 'a number')}") from error
