"""Hears a running graph's episodes end, from its events."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from armscout.graphs.graph import Graph
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.ros import messages, topics
from armscout_core.ros.transport import prefer_udp


class EpisodeListener:
    """A node in this process that collects the episodes of a graph's events."""

    def __init__(self, context: rclpy.Context, namespace: str) -> None:
        self._node = rclpy.create_node("armscout_demo", namespace=namespace, context=context)
        self._node.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self._node)
        self._heard: list[EpisodeRecord] = []

    def wait(self, seconds: float) -> list[EpisodeRecord]:
        """Returns at the next event, or after `seconds`, with any episode that has ended."""
        self._executor.spin_once(timeout_sec=seconds)
        heard, self._heard = self._heard, []
        return heard

    def _on_event(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name == "episode_end":
                values = {pair.key: json.loads(pair.value) for pair in status.values}
                self._heard.append(EpisodeRecord.model_validate(values))


@contextmanager
def listening_to(graph: Graph, domain: int) -> Iterator[EpisodeListener]:
    """This process then looks for other nodes only as far as the graph's do."""
    os.environ.update(graph.environment)
    prefer_udp()
    context = rclpy.Context()
    rclpy.init(
        args=["--ros-args", "--disable-external-lib-logs"],
        context=context,
        domain_id=domain,
        signal_handler_options=SignalHandlerOptions.NO,  # the demo stops its nodes in order on Ctrl-C
    )
    try:
        yield EpisodeListener(context, graph.namespace)
    finally:
        rclpy.shutdown(context=context)
