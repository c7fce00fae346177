"""`recorder_node`: writes the graph's topics to a bag. No other node waits for it."""

import time
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState, Joy
from trajectory_msgs.msg import JointTrajectory

from armscout.recordings.bag.writer import BagWriter
from armscout.recordings.config import RecorderConfig
from armscout_core.errors import RunError
from armscout_core.ros import messages, topics
from armscout_core.ros.controller.reward_topic import TYPES, offered_types
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from armscout_core.ros.parameters import declare, given_parameters

FLUSH_PERIOD = 0.5  # s
BACKLOG = 5000  # messages of one topic that may wait for a slow disk
QUIET = 0.3  # s without a message from our nodes, after which they have ended
LINGER = 2.5  # s that the guard may take to brake and exit


class RecorderNode(ArmNode):
    """Keeps each message as it came, and flushes them to the bag twice a second."""

    options: RecorderConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.options = options = given_parameters(self).check(RecorderConfig)
        declare(self, options)
        reliable = QoSProfile(depth=BACKLOG)
        any_driver = QoSProfile(depth=BACKLOG, reliability=ReliabilityPolicy.BEST_EFFORT)
        sensors = reliable if options.lockstep else any_driver
        self._foreign = {
            self.resolve_topic_name(each) for each in (options.states, options.reward_topic) if each
        }
        self._sensors = sensors
        self._bag = BagWriter(Path(options.record), {}, self._offered)
        self._durabilities: dict[str, DurabilityPolicy] = {}
        of_practice = [
            (topics.PRACTICE_GOAL, PointStamped, messages.EVENT_QOS),
            (topics.AT_GOAL, Joy, sensors),
            (topics.TRACKED_HAND, PointStamped, sensors),
            (options.marker_topic, PoseStamped, sensors),
        ]
        for topic, kind, qos in (
            (options.states, JointState, sensors),
            (topics.OBJECT_POSE, PoseStamped, sensors),
            (topics.REQUESTS[options.request_field], JointState, reliable),
            (topics.APPLIED[options.request_field][0], JointState, reliable),
            (topics.GOAL, PointStamped, any_driver),
            (topics.GOAL_POSE, PoseStamped, any_driver),
            (topics.JOINT_TRAJECTORY, JointTrajectory, any_driver),
            (topics.GOAL_RESULT, DiagnosticArray, messages.EVENT_QOS),
            *(of_practice if options.practice else ()),
            (topics.EVENTS, DiagnosticArray, messages.EVENT_QOS),
        ):
            self._record(topic, kind, qos)
        self._waiting: list[tuple[str, int, bytes]] = []
        self._last_flush = self._last_message = time.monotonic()
        self._signalled: float | None = None
        self._is_broken = False
        self.report("recording", self.state()[0])

    def state(self) -> tuple[str, bool]:
        return f"recording to {Path(self.options.record).resolve()}", False

    def poll(self, now: float) -> float:
        if now - self._last_flush > FLUSH_PERIOD:
            self._last_flush = now
            self._save()
            self._look_for_reward()
        if self._signalled:
            self.is_done = (
                now - max(self._last_message, self._signalled) > QUIET or now - self._signalled > LINGER
            )
        return LONGEST_WAIT

    def wind_down(self) -> None:
        self._signalled = self._signalled or time.monotonic()

    def finish(self) -> None:
        if not self._is_broken:
            self._save()
            self._bag.close()

    def _record(self, topic: str, kind: type, qos: QoSProfile) -> None:
        resolved = self.resolve_topic_name(topic)
        self._bag.add_topic(resolved, f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}")
        self._durabilities[resolved] = qos.durability
        self.create_subscription(kind, topic, partial(self._on_message, resolved), qos, raw=True)

    def _look_for_reward(self) -> None:
        """Only its publisher tells its type."""
        if (topic := self.options.reward_topic) and self.resolve_topic_name(topic) not in self._durabilities:
            known = [TYPES[each] for each in offered_types(self, topic) if each in TYPES]
            if known:
                self._record(topic, known[0], self._sensors)

    def _offered(self, topic: str) -> list[QoSProfile]:
        """By the publishers that we can hear. One that has left is taken to have been reliable."""
        asked = self._durabilities[topic]
        offers = [each.qos_profile for each in self.get_publishers_info_by_topic(topic)]
        if asked == DurabilityPolicy.TRANSIENT_LOCAL:
            offers = [each for each in offers if each.durability == asked]
        return offers or [QoSProfile(depth=BACKLOG, durability=asked)]

    def _on_message(self, topic: str, data: bytes) -> None:
        self._waiting.append((topic, time.time_ns(), data))
        if topic not in self._foreign:  # those go on after our nodes have ended
            self._last_message = time.monotonic()

    def _save(self) -> None:
        try:
            for message in self._waiting:
                self._bag.write(*message)
            self._waiting.clear()
            self._bag.flush()
        except OSError as error:
            self._is_broken = True
            self._bag.abandon()
            reason = (
                f"the recording stopped, and the arm goes on: {error.strerror}. The bag is readable so far"
            )
            self.report("recording", reason, problem=True)
            raise RunError(reason) from error


def main() -> None:
    run_node("recorder_node", RecorderNode)


if __name__ == "__main__":
    main()
