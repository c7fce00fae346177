"""A node in the test's process that watches and pokes the graph, by the documented names."""

import json
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from tests.helpers import wait_until


class Probe:
    def __init__(self, domain):
        self.context = rclpy.Context()
        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"],
            context=self.context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node("probe", namespace="sim", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        kept = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._events = self.listen(DiagnosticArray, "events", kept)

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

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.wait(future.done)
        return future.result()

    def events(self, name, phrase=""):
        """The values of each such event so far."""
        return [
            {"message": status.message} | {pair.key: json.loads(pair.value) for pair in status.values}
            for message in self._events
            for status in message.status
            if status.name == name and phrase in status.message
        ]

    def wait_for_event(self, name, phrase=""):
        return self.wait(lambda: self.events(name, phrase))[-1]

    def wait(self, condition):
        return wait_until(condition, pause=lambda: self.executor.spin_once(timeout_sec=0.005))

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)
