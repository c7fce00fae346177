"""The settings of a replay over ROS."""

from pydantic import Field

from armscout_core.config.node_config import NodeConfig
from armscout_core.config.settings import Schema


class ReplayConfig(Schema):
    bag: str
    """The bag to play."""
    policy: str
    """A run folder, a checkpoint file or a shipped policy's task."""
    topic: str | None = None
    """The bag's joint-state topic, if several fit."""
    robot: str | None = None
    """The robot's profile, if it has moved."""
    speed: float = Field(1.0, ge=0)
    """Times the recorded pace. 0 is as fast as the nodes answer."""


class PlayerConfig(ReplayConfig, NodeConfig):
    pass
