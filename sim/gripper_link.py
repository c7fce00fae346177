"""The simulated gripper's topics, and the block's pose as a camera would give it."""

from collections.abc import Callable

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64
from std_srvs.srv import SetBool

from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode, answer_later
from sim.plants.gripping_plant import TRAVEL_SECONDS, GrippingPlant

NEWS = 0.01  # of the fingers' travel
PATIENCE = 3 * TRAVEL_SECONDS  # s after which fingers that still move are answered for anyway


class GripperLink:
    def __init__(self, node: ArmNode, plant: GrippingPlant) -> None:
        self._plant, self._published, self._asked = plant, -1.0, 0
        self._answers: list[Callable[[], None]] = []
        self._closures = node.create_publisher(Float64, topics.CLOSURE, messages.LATCHED)
        if plant.block():
            self._poses = node.create_publisher(PoseStamped, topics.OBJECT_POSE, messages.RECORDED)
        answer_later(node.create_service(SetBool, topics.GRIP, self._on_grip), self._answers.append)

    def publish(self, stamp: int) -> None:
        """With each joint state."""
        plant = self._plant
        is_done = self._answers and (plant.are_fingers_still or stamp - self._asked > PATIENCE * NANOSECONDS)
        if is_done or abs(plant.closure - self._published) > NEWS:
            self._published = plant.closure
            self._closures.publish(Float64(data=plant.closure))
        while is_done and self._answers:
            self._answers.pop(0)()
        if block := plant.block():
            self._poses.publish(messages.pose_message(stamp, plant.task.arm.base_frame, block))

    def _on_grip(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._plant.is_closing, self._asked = request.data, self._plant.state().stamp
        response.success, response.message = True, "closed" if request.data else "open"
        return response
