"""The bridge's parameters."""

from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, model_validator

from armscout_core.config.settings import Schema


def _names(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _mapping(value: Any) -> Any:
    try:
        return yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        raise ValueError("write it as {key: value, key: value}") from None


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class BridgeConfig(Schema):
    """The parameters of `lerobot_node`."""

    type: str = "so101_follower"
    """LeRobot's `--robot.type`."""
    port: str | None = None
    """LeRobot's `--robot.port`."""
    id: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    """LeRobot's `--robot.id`, which names the calibration file."""
    calibration_dir: str | None = None
    """That file's folder. Default: LeRobot's."""
    options: Annotated[dict[str, Any], BeforeValidator(_mapping)] = Field(default_factory=dict)
    """Other keys of `--robot`, as in `-p "options:='max_relative_target: 5'"`."""
    joints: Names = ()
    """The URDF's names, in the order of a command. Default: all motors but the gripper."""
    motors: Names = ()
    """LeRobot's names for `joints`, if they differ."""
    rate: float = Field(50.0, ge=30, le=500)
    """Joint states a second."""
    at_rest: bool = False
    """For other motors than Feetech's or Dynamixel's: the arm cannot fall while LeRobot connects."""
    unit: Literal["deg", "rad"] | None = None
    """For those motors too: the unit of LeRobot's positions."""

    @model_validator(mode="after")
    def _names_pair_up(self) -> "BridgeConfig":
        if self.motors and len(self.motors) != len(self.joints):
            raise ValueError(f"motors has {len(self.motors)} names, and joints has {len(self.joints)}")
        for names in self.joints, self.motors:
            for name in (name for name in names if names.count(name) > 1):
                raise ValueError(f"{name} is listed twice")
        return self
