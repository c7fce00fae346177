"""What a task on an arm is made of, as a file in config/tasks/ or a profile's `reach` section gives it."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from armscout_core.config.run_config import JointList
from armscout_core.config.settings import Schema


class ArmRules(Schema):
    locked: JointList
    """The joints that are locked unless a run says otherwise."""
    max_torque: tuple[PositiveFloat, ...]
    """N·m that an agent may ask of each joint."""
    decision_rate: PositiveFloat
    episode_seconds: PositiveFloat
    goal_radius: PositiveFloat


class ReachRules(ArmRules):
    joint_travel: tuple[PositiveFloat, ...]
    """rad that each joint may move from home."""
    target_travel: Annotated[float, Field(gt=0, le=1)]
    """The share of `joint_travel` that targets' poses are drawn from."""
    min_target_distance: PositiveFloat


class ArmDefinition(ArmRules):
    robot: str


class ReachDefinition(ReachRules, ArmDefinition):
    pass
