"""The settings of a replay over ROS."""

from pydantic import Field

from armscout_core.config.node_config import NodeConfig
from armscout_core.config.settings import Schema


class ReplayConfig(Schema):
    bag: str
    """The bag to play."""
    policy: str
    """The policy to run: a run folder, a checkpoint file, or the task of a shipped policy."""
    topic: str | None = None
    """The bag's joint-state topic, if several fit."""
    robot: str | None = None
    """The path of the robot's profile, if it has moved since training."""
    speed: float = Field(1.0, ge=0)
    """The playback speed, as a multiple of the recorded one. 0 is as fast as the nodes answer."""


class PlayerConfig(ReplayConfig, NodeConfig):
    listeners: int = Field(0, ge=0)
    """Internal: the subscribers to wait for, so that a recorder does not miss the start."""
