"""The graph's topics and services, relative to its namespace."""

FORMAT_VERSION = 1  # of the topics as a bag records them

JOINT_STATES = "joint_states"
TORQUE_REQUEST = "torque_request"
TORQUE_APPLIED = "torque_applied"
COMMANDS = "effort_controller/commands"
GOAL = "goal"
OBJECT_POSE = "object_pose"
EVENTS = "events"
MARKERS = "markers"
ENABLE = "guard/enable"
STOP = "guard/stop"
CHECK = "guard/check"
PULSE = "guard/pulse"
RESET_SCENE = "sim/reset_scene"
