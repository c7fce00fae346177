"""What `sim_node` and `standin_node` add on a recover task: the hand signal, and the truth for a person.

The truth goes to the log, to a file, and to the topics under `sim/`, to which no controller subscribes.
"""

import json
from pathlib import Path

import numpy as np
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import Joy

from armscout_core.config.files import may_write, write_replaceable
from armscout_core.config.node_config import FaultyArmConfig
from armscout_core.errors import InputError
from armscout_core.robot.joints import HandReading
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode
from sim.plants.fault_list import DRAWN, NEEDS_RECOVER, as_text, draw_fault, joints_for, load_faults
from sim.plants.hand_sensor import CAMERA_FRAME, HandSignal
from sim.plants.plant import Plant

SIGNALS = {
    "reward": (Joy, topics.AT_GOAL),
    "tracker": (PointStamped, topics.TRACKED_HAND),
    "marker": (PoseStamped, topics.MARKER_POSE),
}


class FaultyCell:
    """The topics of a plant that takes faults."""

    def __init__(self, node: ArmNode, plant: Plant, config: FaultyArmConfig) -> None:
        self._node, self._plant, self._config = node, plant, config
        self._sensor = HandSignal(plant, config.sensing)
        if config.sensing in SIGNALS:
            self._signal = node.create_publisher(*SIGNALS[config.sensing], messages.RECORDED)
        self._is_about_the_hand = plant.object is None  # and not about a block to push
        self._known = len(plant.faults)
        self._last_stamp: int | None = None
        if config.faults_out and not may_write(Path(config.faults_out), self._faults_file()):
            raise InputError(f"the true faults would replace {config.faults_out}; move it", "faults_out")
        self._save_faults()
        self._true_hands = node.create_publisher(PointStamped, topics.TRUE_HAND, messages.RELIABLE)
        self._true_faults = node.create_publisher(DiagnosticArray, topics.TRUE_FAULTS, messages.LATCHED)
        self._examples = self._draw_examples()
        self._publish_faults()
        node.create_subscription(PointStamped, topics.PRACTICE_GOAL, self._on_goal, messages.LATCHED)
        node.create_subscription(DiagnosticArray, topics.EVENTS, self._on_event, messages.EVENT_QOS)

    def publish(self, stamp: int) -> None:
        """Once for each joint state. One that is offered again must not answer for a newer practice goal."""
        if stamp == self._last_stamp:
            return
        plant, self._last_stamp = self._plant, stamp
        if len(plant.faults) > self._known:
            self._tell(f"a fault has struck: {'; '.join(map(str, plant.faults[self._known :]))}")
            self._known = len(plant.faults)
            self._save_faults()
            self._publish_faults()
        if self._is_about_the_hand and (reading := self._sensor.read(stamp)):
            self._signal.publish(self._message(reading))
        if self._true_hands.get_subscription_count():
            self._true_hands.publish(
                messages.point_message(stamp, plant.task.arm.base_frame, plant.true_hand())
            )

    def add_faults(self, given: str | None) -> None:
        assert self._plant.injector
        self._plant.injector.add(load_faults(given, self._plant.task, self._config.seed))

    def _message(self, reading: HandReading) -> Joy | PointStamped | PoseStamped:
        if self._config.sensing == "marker":
            return messages.pose_message(reading.stamp, CAMERA_FRAME, self._sensor.marker_pose(reading))
        if self._config.sensing == "tracker":
            return messages.point_message(reading.stamp, self._plant.task.arm.base_frame, reading.values)
        message = Joy(buttons=[int(reading.values[0])])
        message.header.stamp = messages.as_time(reading.stamp)
        return message

    def _draw_examples(self) -> dict[str, list[object]]:
        """For a menu: by the name of its kind, a fault of a usual size for each joint that can have it."""
        task, rng = self._plant.task, np.random.default_rng(self._config.seed)
        joints = {name: joints_for(name, task)[: 1 if name == "payload" else None] for name in DRAWN}
        drawn = {name: [draw_fault(name, joint, task, rng) for joint in joints[name]] for name in DRAWN}
        return {name: json.loads(as_text(faults)) for name, faults in drawn.items()}

    def _publish_faults(self) -> None:
        faults, corrections = self._plant.faults, self._plant.frame_corrections
        assert corrections is not None
        values = {
            "faults": json.loads(as_text(faults)),
            "frame_corrections": corrections.tolist(),
            "examples": self._examples,
        }
        stamp, text = self._node.get_clock().now().to_msg(), "; ".join(map(str, faults)) or "none"
        self._true_faults.publish(
            messages.status_message(
                stamp, "faults", self._node.get_name(), text, problem=False, values=values
            )
        )

    def _faults_file(self) -> bytes:
        struck = json.loads(as_text(self._plant.faults))
        return yaml.safe_dump(struck, default_flow_style=None, sort_keys=False).encode()

    def _save_faults(self) -> None:
        if self._config.faults_out:
            path = Path(self._config.faults_out)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_replaceable({path: self._faults_file()})

    def _on_goal(self, message: PointStamped) -> None:
        self._sensor.goal = messages.point_of(message)

    def _on_event(self, message: DiagnosticArray) -> None:
        for status in message.status:
            values = messages.values_of(status)
            if status.name == "diagnosis":
                self._tell(f"the true faults: {'; '.join(map(str, self._plant.faults)) or 'none'}")
            elif status.name == "episode_end" and values["phase"] != "training" and self._is_about_the_hand:
                error = np.linalg.norm(self._plant.true_hand() - values["goal"])
                self._tell(f"the true hand is {1000 * error:.1f} mm from that target")

    def _tell(self, truth: str) -> None:
        self._node.get_logger().info(truth)


def add_faults(cell: FaultyCell | None, given: str | None) -> None:
    """Takes a new value of the parameter `faults`."""
    if cell is None:
        raise InputError(NEEDS_RECOVER)
    cell.add_faults(given)
