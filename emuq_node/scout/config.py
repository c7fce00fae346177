"""The settings of `scout`."""

from typing import Literal

from pydantic import Field

from armscout_calibration.measurements.reward_search import REWARD_LATENCY
from armscout_core.config.run_config import RunConfig


class ScoutConfig(RunConfig):
    """How `scout` practises."""

    practice_goals: Literal["uncertainty", "random"] = "uncertainty"
    """Where it practises: where its model of the arm is least certain, or at random as a baseline."""
    reward_latency: float = Field(REWARD_LATENCY, ge=0, le=2)
    """The longest time in s from a new `practice_goal` until `at_goal` answers for it."""
    joint_1_zeroed: bool = False
    """Your word that joint 1 is at its zero mark when it reads zero. A table alone cannot show that."""
    touch_speed: float | None = Field(None, ge=0.005, le=0.05)
    """The hand's top speed towards a touch, in m/s. Default: 0.05 by torques, and else 0.02."""
