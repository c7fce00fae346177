"""A node in the test's process that watches and pokes the graph, by the documented names."""

import json
import time
from collections import defaultdict

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from armscout_core.ros.transport import prefer_udp
from rigs.waiting import wait_until


def goal_message(point, frame="j2n6s300_link_base"):
    message = PointStamped()
    message.header.frame_id = frame
    message.point.x, message.point.y, message.point.z = map(float, point)
    return message


class Probe:
    """A node that keeps every event, and that subscribes, publishes and calls for a test."""

    def __init__(self, domain, namespace="sim"):
        prefer_udp()
        self.context = rclpy.Context()
        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"],
            context=self.context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node("probe", namespace=namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        kept = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._events, self._clients = defaultdict(list), {}
        self.node.create_subscription(DiagnosticArray, "events", self._on_event, kept)

    def close(self):
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)

    def listen(self, kind, topic, qos=100):
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def publisher(self, kind, topic, subscribers=1):
        publisher = self.node.create_publisher(kind, topic, 10)
        self.wait(lambda: publisher.get_subscription_count() >= subscribers)
        self.spin(0.5)  # the other side matches a moment later
        return publisher

    def stream(self, publisher, make_message, rate, seconds):
        start = time.monotonic()
        for number in range(round(rate * seconds)):
            time.sleep(max(start + number / rate - time.monotonic(), 0))
            publisher.publish(make_message())

    def call(self, kind, service, **fields):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        for _ in range(30):  # a node that was killed stays listed, and its successor takes time to find
            self.wait(client.service_is_ready)
            future, deadline = client.call_async(kind.Request(**fields)), time.monotonic() + 2
            self.wait(lambda: future.done() or time.monotonic() > deadline)  # noqa: B023
            if future.done():
                return future.result()
        raise AssertionError(f"{service} does not answer")

    def events(self, name, phrase=""):
        """The values of each such event so far."""
        return [event for event in self._events[name] if phrase in event["message"]]

    def _on_event(self, message):
        stamp = message.header.stamp
        for status in message.status:
            values = {pair.key: json.loads(pair.value) for pair in status.values}
            self._events[status.name].append(
                {"message": status.message, "time": stamp.sec + stamp.nanosec / 1e9} | values
            )

    def wait_for_event(self, name, phrase=""):
        return self.wait(lambda: self.events(name, phrase))[-1]

    def wait(self, condition, seconds=60):
        return wait_until(condition, seconds, pause=lambda: self.executor.spin_once(timeout_sec=0.005))

    def next_messages(self, received, count):
        """For what must hold for a while: the arm's time then counts, however slow the machine is."""
        start = len(received)
        self.wait(lambda: len(received) >= start + count)
        return received[start:]

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end, seconds + 60)
