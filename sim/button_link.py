"""A simulated button on its topic."""

from rclpy.node import Node
from std_msgs.msg import Bool

from armscout_core.ros import messages, topics
from sim.plants.button import Button
from sim.plants.plant import Plant


class ButtonLink:
    """Publishes whether the button is pressed."""

    def __init__(self, node: Node, plant: Plant, button: Button) -> None:
        self._plant, self._button = plant, button
        self._readings = node.create_publisher(Bool, topics.BUTTON, messages.RELIABLE)

    def publish(self) -> None:
        self._readings.publish(Bool(data=self._button.is_pressed(self._plant)))
