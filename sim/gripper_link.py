"""The simulated gripper's topics, and the block's pose as a camera would give it."""

from collections.abc import Callable

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64
from std_srvs.srv import SetBool

from armscout_core.robot.joints import NANOSECONDS
from armscout_core.ros import messages, topics
from armscout_core.ros.node import ArmNode, answer_later
from sim.plants.parts.hands import TRAVEL_SECONDS
from sim.plants.plant import Plant

NEWS = 0.01  # of the fingers' travel
PATIENCE = 3 * TRAVEL_SECONDS  # s after which fingers that still move are answered for anyway


class GripperLink:
    """Serves `grip` for a plant with a gripper."""

    def __init__(self, node: ArmNode, plant: Plant) -> None:
        assert plant.gripper
        self._plant, self._gripper, self._published, self._asked = plant, plant.gripper, -1.0, 0
        self._answers: list[Callable[[], None]] = []
        self._closures = node.create_publisher(Float64, topics.CLOSURE, messages.LATCHED)
        if plant.block:
            self._poses = node.create_publisher(PoseStamped, topics.OBJECT_POSE, messages.RECORDED)
        answer_later(node.create_service(SetBool, topics.GRIP, self._on_grip), self._answers.append)

    def publish(self, stamp: int) -> None:
        """With each joint state."""
        plant, gripper = self._plant, self._gripper
        is_done = self._answers and (
            gripper.are_fingers_still or stamp - self._asked > PATIENCE * NANOSECONDS
        )
        if is_done or abs(gripper.closure - self._published) > NEWS:
            self._published = gripper.closure
            self._closures.publish(Float64(data=gripper.closure))
        while is_done and self._answers:
            self._answers.pop(0)()
        if plant.block:
            self._poses.publish(
                messages.pose_message(stamp, plant.task.arm.base_frame, plant.block.tracked())
            )

    def _on_grip(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._gripper.is_closing, self._asked = request.data, self._plant.state().stamp
        response.success, response.message = True, "closed" if request.data else "open"
        return response
