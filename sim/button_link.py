"""A simulated button on its topic."""

from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from std_msgs.msg import Bool

from armscout_core.ros import messages, topics
from sim.plants.button import Button
from sim.plants.plant import Plant


class ButtonLink:
    """Publishes whether the button is pressed, and for a person where it is."""

    def __init__(self, node: Node, plant: Plant, button: Button) -> None:
        self._plant, self._button = plant, button
        self._readings = node.create_publisher(Bool, topics.BUTTON, messages.RELIABLE)
        place = messages.point_message(0, plant.task.arm.base_frame, button.place)
        node.create_publisher(PointStamped, topics.TRUE_BUTTON, messages.LATCHED).publish(place)

    def publish(self) -> None:
        self._readings.publish(Bool(data=self._button.is_pressed(self._plant)))
