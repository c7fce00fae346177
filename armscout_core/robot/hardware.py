"""The part of a profile that says how to drive the physical arm."""

from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from armscout_core.config.settings import Schema
from armscout_core.errors import InputError

MAX_PHASE_LAG = 0.4  # rad at the braking bandwidth; an arm of half the model's inertia doubles it


def _is_sign(value: int) -> int:
    if abs(value) != 1:
        raise ValueError("a sign is 1 or -1")
    return value


Signs = tuple[Annotated[int, AfterValidator(_is_sign)], ...]
RosName = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]


class Driver(Schema):
    adapter: Literal["kinova", "effort_array", "named_efforts"]
    states: RosName
    """The topic of its joint states."""
    commands: RosName
    """The topic that takes torques."""
    mode_service: RosName | None = None
    """Switches a Kinova between torque and position control."""
    joint_names: tuple[str, ...] | None = None
    """Its names for the profile's joints, in order, if they differ."""
    base_frame: str | None = None
    """Its name for the profile's base frame, if it differs."""
    extra_values: int = Field(default=0, ge=0, le=100)
    """Zeros that an effort array carries after the arm's torques, as for fingers."""
    angle_signs: Signs | None = None
    """-1 for a joint whose reported angle runs against the model's."""
    torque_signs: Signs | None = None
    """-1 for a joint that a positive torque turns against the model's direction."""
    velocity_unit: Literal["rad/s", "deg/s"] = "rad/s"
    velocity_scale: PositiveFloat = 1.0
    """The true velocity over the reported one."""

    @model_validator(mode="after")
    def _has_its_service(self) -> "Driver":
        if (self.adapter == "kinova") != (self.mode_service is not None):
            raise ValueError("the kinova adapter needs a mode_service, and no other takes one")
        return self


class Hardware(Schema):
    approach_rate: PositiveFloat
    """1/s. Replaces the simulation's, for an arm that may be heavier than its model."""
    braking_bandwidth: PositiveFloat
    """1/s. Replaces the simulation's, for an arm that may be lighter, and is heard late."""
    min_feedback_rate: PositiveFloat
    """Hz."""
    max_feedback_delay: PositiveFloat
    """s from a joint state's stamp to its arrival."""
    trunk: Annotated[tuple[tuple[float, float, float] | str, ...], Field(min_length=2)]
    """A line through the base and the upper arm: fixed points, and watched bodies."""
    trunk_clearance: Annotated[dict[str, PositiveFloat], Field(min_length=1)]
    """m that `hand`, or a watched body, keeps from that line."""
    drivers: Annotated[dict[str, Driver], Field(min_length=1)]

    @model_validator(mode="after")
    def _braking_is_stable(self) -> "Hardware":
        most = MAX_PHASE_LAG / (0.5 / self.min_feedback_rate + self.max_feedback_delay)
        if self.braking_bandwidth > most * (1 + 1e-9):
            raise ValueError(
                f"braking is unstable with such slow feedback; lower braking_bandwidth to {most:.3g}, or "
                "raise min_feedback_rate"
            )
        return self


def require_kinova_msgs() -> None:
    if find_spec("kinova_msgs") is None:
        raise InputError(
            "the kinova driver needs the ROS package kinova_msgs. Build kinova-ros2, and source its workspace"
        )
