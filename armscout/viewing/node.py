"""`display_node`: shows a running graph in MuJoCo's viewer, or as markers for RViz. It only listens."""

import json
import os
import time
from dataclasses import replace

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseStamped
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from armscout.viewing.backend import require_display
from armscout.viewing.shapes import Shape, marks, skeleton, surroundings
from armscout.viewing.stage import Stage
from armscout.viewing.watcher import Watcher
from armscout_core.config.node_config import DisplayConfig
from armscout_core.robot.joint_messages import StateAssembler
from armscout_core.robot.joints import ArmState, TrackedObject
from armscout_core.ros import messages, topics
from armscout_core.ros.node import LONGEST_WAIT, ArmNode, run_node
from armscout_core.tasks.registry import task_in

PERIOD = 0.04  # s between pictures
SURROUNDINGS_PERIOD = 2.0  # s; they never change, but RViz may start late


class DisplayNode(ArmNode):
    options: DisplayConfig

    def __init__(self, name: str) -> None:
        super().__init__(name)
        task = self._task = task_in(self.load_workcell(DisplayConfig))
        self._watcher, self._window = Watcher(task), None
        self._state: ArmState | None = None
        self._object: TrackedObject | None = None
        self._due = self._surrounded = -np.inf
        if self.options.viewer:
            from armscout.viewing.window import Window

            require_display()
            self._window = Window(Stage(task))
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, messages.RELIABLE)
        self._surroundings = self._as_markers(surroundings(task))
        self.listen_to_arm(
            StateAssembler(task.arm.profile, task.arm.driver), lambda state: setattr(self, "_state", state)
        )
        self.create_subscription(PoseStamped, topics.OBJECT_POSE, self._on_pose, messages.state_qos(False))
        self.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)

    def state(self) -> tuple[str, bool]:
        return "showing the arm" if self._state else "waiting for joint states", False

    def poll(self, now: float) -> float:
        if self._state is None or now < self._due:
            return LONGEST_WAIT
        seen = self._watcher.snapshot(replace(self._state, tracked=self._object))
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

    def _on_pose(self, message: PoseStamped) -> None:
        place, turn = message.pose.position, message.pose.orientation
        if self._task.has_object and message.header.frame_id == self._task.arm.profile.base_frame:
            orientation = np.array([turn.w, turn.x, turn.y, turn.z])
            self._object = TrackedObject(np.array([place.x, place.y, place.z]), orientation, np.zeros(3))

    def _on_event(self, message: DiagnosticArray) -> None:
        for status in message.status:
            values = {pair.key: json.loads(pair.value) for pair in status.values}
            self._watcher.take_event(status.name, status.message, values)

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
            markers.append(marker)
        return MarkerArray(markers=markers)


def main() -> None:
    os.nice(10)  # drawing must never delay the guard
    run_node("display_node", DisplayNode)


if __name__ == "__main__":
    main()
