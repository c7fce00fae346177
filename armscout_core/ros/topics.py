"""The graph's topics, services and actions. docs/reference/ros.md lists them from here.

Each constant is a name, relative to the namespace unless it starts with a slash.
"""

from typing import Literal, NamedTuple

Kind = Literal["topic", "service", "action"]


class Interface(NamedTuple):
    """What a name stands for."""

    kind: Kind
    type: str
    meaning: str


INTERFACES: dict[str, Interface] = {}  # by name


def _declare(name: str, ros_type: str, meaning: str, kind: Kind = "topic") -> str:
    INTERFACES[name] = Interface(kind, ros_type, meaning)
    return name


_JOINTS, _STATUSES = "sensor_msgs/JointState", "diagnostic_msgs/DiagnosticArray"
_POINT, _POSE = "geometry_msgs/PointStamped", "geometry_msgs/PoseStamped"
_SET_BOOL, _TRIGGER = "std_srvs/SetBool", "std_srvs/Trigger"

JOINT_STATES = _declare("joint_states", _JOINTS, "Positions and velocities, by joint name")
TORQUE_REQUEST = _declare(
    "torque_request", _JOINTS, "N·m on top of gravity compensation, stamped as the state that it answers"
)
COMMANDS = _declare(
    "effort_controller/commands", "std_msgs/Float64MultiArray", "The guard's torques, in the profile's order"
)
TORQUE_APPLIED = _declare("torque_applied", _JOINTS, "The same, stamped, without gravity compensation")
VELOCITY_REQUEST = _declare(
    "velocity_request", _JOINTS, "rad/s in place of `torque_request`, if the arm takes angles or velocities"
)
POSITION_APPLIED = _declare("position_applied", _JOINTS, "The angles that the guard has then told the arm")
# By an arm's `request_field`: the topic of requests, and the topic and the field of what the guard sent.
REQUESTS = {"effort": TORQUE_REQUEST, "velocity": VELOCITY_REQUEST}
APPLIED = {"effort": (TORQUE_APPLIED, "effort"), "velocity": (POSITION_APPLIED, "position")}

GOAL = _declare("goal", _POINT, "A point for the hand")
GOAL_POSE = _declare("goal_pose", _POSE, "A pose for the hand")
JOINT_TRAJECTORY = _declare("joint_trajectory", "trajectory_msgs/JointTrajectory", "A trajectory to follow")
GOAL_REQUEST = _declare("goal/request", _STATUSES, "A named goal, with tolerances")
GOAL_RESULT = _declare("goal/result", _STATUSES, "Each goal's result")
CAN_REACH_REQUEST = _declare("can_reach/request", _STATUSES, "A request that moves nothing")
CAN_REACH_RESULT = _declare("can_reach/result", _STATUSES, "Its answer")

HAND_POSE = _declare("hand_pose", _POSE, "The hand, by the controller's model")
HAND_ESTIMATE = _declare(
    "hand_estimate",
    "geometry_msgs/PoseWithCovarianceStamped",
    "The same at 10 Hz, with its position's covariance",
)
PLANNED_PATH = _declare("planned_path", "geometry_msgs/PoseArray", "The points of `scout`'s present motion")
PROGRESS = _declare("progress", _STATUSES, "What the controller is doing, twice a second")
OBJECT_POSE = _declare("object_pose", _POSE, "The task's object, on the joint states' clock")
CLOSURE = _declare("gripper/closure", "std_msgs/Float64", "From 0, open, to 1")
PRACTICE_GOAL = _declare("practice_goal", _POINT, "What `at_goal` answers for. Transient-local.")
AT_GOAL = _declare("at_goal", "sensor_msgs/Joy", "`buttons[0]` is 1 while the true hand is within 5 cm")
BUTTON = _declare("button", "std_msgs/Bool", "The reward of a button task, unless `reward_topic` is set")
TRACKED_HAND = _declare("tracked_hand", _POINT, "The true hand, stamped when it was seen")
MARKER_POSE = _declare(
    "marker_pose", _POSE, "A marker on the hand, in its camera's frame. See `marker_topic`."
)
CAMERA_POSE = _declare("camera_pose", _POSE, "The fitted frame of the hand signal. Transient-local.")
TRUE_HAND = _declare("sim/true_hand", _POINT, "A faulty simulated arm's hand, for displays only")
TRUE_BUTTON = _declare(
    "sim/button", _POINT, "A simulated button's place, for displays only. Transient-local."
)
TRUE_FAULTS = _declare("sim/faults", _STATUSES, "Its faults, for displays only. Transient-local.")

EVENTS = _declare("events", _STATUSES, "What the nodes have done")
MARKERS = _declare("markers", "visualization_msgs/MarkerArray", "The scene, for RViz")
DIAGNOSTICS = _declare("/diagnostics", _STATUSES, "Each node's state, once a second")
CLOCK = _declare("/clock", "rosgraph_msgs/Clock", "The simulator's time")

ENABLE = _declare("guard/enable", _SET_BOOL, "Enables the guard and clears a stop, or disables it", "service")
STOP = _declare("guard/stop", _TRIGGER, "Holds the arm until it is enabled again", "service")
CONFIRM_REVERSED = _declare("guard/confirm_reversed", _TRIGGER, "Confirms reversed joints", "service")
CHECK = _declare("guard/check", _TRIGGER, "Internal, for `armscout check`", "service")
PULSE = _declare("guard/pulse", _TRIGGER, "Internal, for `armscout check`", "service")
CANCEL = _declare("goal/cancel", _TRIGGER, "Drops all goals, and holds the arm", "service")
SPOT_CHECK = _declare("spot_check", _TRIGGER, "With `sensing: touch`, repeats a few touches", "service")
GRIP = _declare("gripper/close", _SET_BOOL, "Closes or opens the gripper", "service")
RESET_SCENE = _declare("sim/reset_scene", _TRIGGER, "Places the simulated object anew", "service")
FOLLOW_JOINT_TRAJECTORY = _declare(
    "follow_joint_trajectory",
    "control_msgs/FollowJointTrajectory",
    "If `control_msgs` is installed",
    "action",
)
