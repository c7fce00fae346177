"""`display_node`: shows a running graph in MuJoCo's viewer, or as markers for RViz. It only listens."""

import os
import time
from contextlib import suppress

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseStamped
from rcl_interfaces.msg import ParameterEvent
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from armscout.simulator import sim
from armscout.viewing.backend import require_display
from armscout.viewing.feed import ArmFeed
from armscout.viewing.shapes import Shape, label_lines, marks, skeleton, surroundings
from armscout.viewing.stage import Stage
from armscout.viewing.watcher import Watcher
from armscout_core.config.node_config import DisplayConfig
from armscout_core.errors import InputError
from armscout_core.ros import messages, topics
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from armscout_core.tasks.registry import task_in

PERIOD = 0.04  # s between pictures
LABEL_HEIGHT = 0.6  # goal radii, of a line of text
SURROUNDINGS_PERIOD = 2.0  # s; they never change, but RViz may start late


class DisplayNode(ArmNode):
    """Draws what it hears of a graph, and publishes only markers."""

    options: DisplayConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        task = self._task = task_in(self.load_workcell(DisplayConfig))
        self._watcher, self._window = Watcher(task, self._true_arm()), None
        self._due = self._surrounded = -np.inf
        if self.options.viewer:
            from armscout.viewing.window import Window

            require_display()
            self._window = Window(Stage(task), whole_box=task.practice is not None)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, messages.RELIABLE)
        self._surroundings = self._as_markers(surroundings(task))
        self._feed = ArmFeed(self, task, self._watcher)
        self.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)
        if task.practice:
            self.create_subscription(PoseStamped, topics.HAND_POSE, self._on_hand, messages.state_qos(False))
            self.create_subscription(
                ParameterEvent, "/parameter_events", self._on_parameters, messages.RELIABLE
            )

    def state(self) -> tuple[str, bool]:
        return "showing the arm" if self._feed.states else "waiting for joint states", False

    def poll(self, now: float) -> float:
        if now < self._due or (state := self._feed.state) is None:
            return LONGEST_WAIT
        seen = self._watcher.snapshot(state)
        if self._window and self._window.is_open:
            self._window.show(seen)
        if self._markers.get_subscription_count():
            self._markers.publish(
                self._as_markers([*skeleton(self._task, seen.state), *marks(self._task, seen)])
            )
            if now - self._surrounded > SURROUNDINGS_PERIOD:
                self._surrounded = now
                self._markers.publish(self._surroundings)
        done = time.monotonic()
        self._due = done + max(PERIOD, done - now)  # a slow window must leave time for the messages
        return LONGEST_WAIT

    def finish(self) -> None:
        if self._window:
            self._window.close()

    def _true_arm(self) -> sim.Plant | None:
        if self.options.faults is None:
            return None
        if not self._task.fault_model:
            raise InputError(f"the arm of {self._task.name} takes no faults", "faults")
        task, seed = self._task, self.options.seed
        faults = sim.load_faults(self.options.faults, task, seed)
        return sim.make_plant(task, 0, faults, seed, rough=self.options.rough)

    def _on_hand(self, message: PoseStamped) -> None:
        self._watcher.estimated_hand = messages.pose_of(message).position

    def _on_parameters(self, message: ParameterEvent) -> None:
        """A simulated arm can be given new faults while it runs."""
        true_arm, namespace = self._watcher.true_arm, message.node.rpartition("/")[0] or "/"
        for parameter in message.changed_parameters if true_arm and namespace == self.get_namespace() else ():
            if true_arm and true_arm.injector and parameter.name == "faults":
                with suppress(InputError):  # a file that only the simulator can read
                    true_arm.injector.add(
                        sim.load_faults(parameter.value.string_value, true_arm.task, self.options.seed)
                    )

    def _on_event(self, message: DiagnosticArray) -> None:
        for status in message.status:
            self._watcher.take_event(status.name, status.message, messages.values_of(status))

    def _as_markers(self, shapes: list[Shape]) -> MarkerArray:
        """With no stamps, so that RViz needs neither the simulator's clock nor a transform."""
        markers = []
        for shape in shapes:
            marker = Marker(
                ns=shape.name,
                type=Marker.LINE_LIST if shape.is_lines else Marker.SPHERE_LIST,
                action=Marker.ADD if len(shape.points) else Marker.DELETE,
                color=ColorRGBA(**dict(zip("rgba", shape.colour, strict=True))),
                points=[Point(x=x, y=y, z=z) for x, y, z in shape.points.reshape(-1, 3).tolist()],
            )
            marker.header.frame_id, marker.scale.x = self._task.arm.base_frame, shape.width
            marker.scale.y = marker.scale.z = 0.0 if shape.is_lines else shape.width
            markers += [marker, *self._as_texts(shape, marker)]
        return MarkerArray(markers=markers)

    def _as_texts(self, shape: Shape, marker: Marker) -> list[Marker]:
        """They last only a moment, so that one of a fault that is gone goes too."""
        texts = []
        for number, (text, point) in enumerate(zip(shape.labels, marker.points, strict=False)):
            label = Marker(
                header=marker.header,
                ns=f"{shape.name} in words",
                id=number,
                type=Marker.TEXT_VIEW_FACING,
                text="\n".join(label_lines(text, in_ascii=True)),
                color=marker.color,
            )
            label.pose.position, label.lifetime.sec = point, 1
            label.scale.z = LABEL_HEIGHT * self._task.definition.goal_radius
            texts.append(label)
        return texts


def main() -> None:
    os.nice(10)  # drawing must never delay the guard
    run_node("display_node", DisplayNode)


if __name__ == "__main__":
    main()
