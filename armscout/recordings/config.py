"""The parameters of `recorder_node` and `player_node`."""

from pydantic import Field

from armscout_core.config.definitions import RosName
from armscout_core.config.node_config import NodeConfig
from armscout_core.config.settings import Schema
from armscout_core.robot.command import RequestField
from armscout_core.ros import topics


class RecorderConfig(NodeConfig):
    """Where and what `recorder_node` records."""

    record: str
    """A new or empty folder for the bag."""
    states: RosName = topics.JOINT_STATES
    """The topic of the joint states."""
    request_field: RequestField = "effort"
    """`velocity` for an arm that takes angles or velocities."""
    practice: bool = False
    """Also record a practice's topics."""
    marker_topic: RosName = topics.MARKER_POSE
    """Among those, the topic of a marker's pose."""
    reward_topic: RosName | None = None
    """Also record this reward, once it has a publisher."""


class ReplayConfig(Schema):
    """What `replay.launch.py` plays, and to which policy."""

    bag: str
    """The bag to play."""
    policy: str
    """A run folder, a checkpoint, or a shipped policy's task."""
    topic: str | None = None
    """The bag's joint-state topic, if several fit."""
    robot: str | None = None
    """The path of the robot's profile, if it has moved since training."""
    speed: float = Field(1.0, ge=0)
    """Over the recorded speed. 0 is as fast as the nodes answer."""


class PlayerConfig(ReplayConfig, NodeConfig):
    """The parameters of `player_node`."""

    listeners: int = Field(0, ge=0)
    """Internal: the subscribers to wait for, so that a recorder does not miss the start."""
