"""What a task on an arm is made of, as a file in config/tasks/ or a profile's `reach` section gives it."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from armscout_core.config.run_config import JointList
from armscout_core.config.settings import Schema


class ArmRules(Schema):
    locked: JointList
    """The joints that are locked unless a run says otherwise."""
    max_torque: tuple[PositiveFloat, ...]
    """The largest torque in N·m that an agent may ask of each joint, on top of gravity compensation."""
    decision_rate: PositiveFloat
    """How often the agent chooses an action, in Hz. `control_rate` must be a multiple of it."""
    episode_seconds: PositiveFloat
    """The longest that an episode lasts, in s."""
    goal_radius: PositiveFloat
    """The distance in m within which a goal counts as reached."""


class ReachRules(ArmRules):
    joint_travel: tuple[PositiveFloat, ...]
    """How far each joint may move either side of home, in rad. It must fit in the joint's range."""
    target_travel: Annotated[float, Field(gt=0, le=1)]
    """Targets are the hand's positions in poses within this fraction of `joint_travel`."""
    min_target_distance: PositiveFloat
    """The least distance in m between a target and the hand's position at home."""


class ArmDefinition(ArmRules):
    robot: str


class ReachDefinition(ReachRules, ArmDefinition):
    pass
