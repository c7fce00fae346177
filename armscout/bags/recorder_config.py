"""The parameters of `recorder_node`."""

from armscout_core.config.node_config import NodeConfig
from armscout_core.description.hardware import RosName
from armscout_core.ros import topics


class RecorderConfig(NodeConfig):
    record: str
    """A new or empty folder for the bag."""
    states: RosName = topics.JOINT_STATES
    """The topic of the joint states."""
    practice: bool = False
    """Also record `practice_goal`, `at_goal` and `tracked_hand`. A launch sets it on a recover task."""
