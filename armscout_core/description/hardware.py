"""The part of a profile that says how to drive the physical arm."""

from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from armscout_core.config.definitions import RosName
from armscout_core.config.settings import Schema
from armscout_core.errors import InputError

MAX_PHASE_LAG = 0.4  # rad at the braking bandwidth; an arm of half the model's inertia doubles it


def _is_sign(value: int) -> int:
    if abs(value) != 1:
        raise ValueError("a sign is 1 or -1")
    return value


Signs = tuple[Annotated[int, AfterValidator(_is_sign)], ...]


class Driver(Schema):
    """How the guard talks to one of an arm's drivers."""

    adapter: Literal["kinova", "effort_array", "named_efforts"]
    """For `JointTorque`, `Float64MultiArray` or `JointState` commands."""
    states: RosName
    """The topic of joint states."""
    commands: RosName
    """The topic of torques."""
    mode_service: RosName | None = None
    """The service for torque mode. Only `kinova` has one, and needs it."""
    gravity_compensation: bool = True
    """Whether the driver carries the arm's weight. If not, the guard does."""
    joint_names: tuple[str, ...] | None = None
    """The driver's names, in order. Default: the profile's."""
    base_frame: str | None = None
    """Its name for that frame, which goals may use too."""
    extra_values: int = Field(default=0, ge=0, le=100)
    """Zeros to append to an effort array, as for fingers."""
    angle_signs: Signs | None = None
    """-1 for each joint that reports against the model. Default: all 1."""
    torque_signs: Signs | None = None
    """-1 for each joint that pushes against the model. Default: all 1."""
    velocity_unit: Literal["rad/s", "deg/s"] = "rad/s"
    """Of the reported velocities."""
    velocity_scale: PositiveFloat = 1.0
    """The true velocity over the reported one."""

    @model_validator(mode="after")
    def _has_its_service(self) -> "Driver":
        if (self.adapter == "kinova") != (self.mode_service is not None):
            raise ValueError("the kinova adapter needs a mode_service, and no other takes one")
        return self


class Hardware(Schema):
    """The settings for a physical arm, and its drivers."""

    approach_rate: PositiveFloat
    """Replaces that of `safety`, as the real arm may be heavier."""
    braking_bandwidth: PositiveFloat
    """Replaces that of `safety`, as it may be lighter, and its feedback late."""
    min_feedback_rate: PositiveFloat
    """The lowest accepted rate of joint states, in Hz."""
    max_feedback_delay: PositiveFloat
    """Their longest accepted delay."""
    drivers: Annotated[dict[str, Driver], Field(min_length=1)]
    """Each under the name that the setting `driver` takes."""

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
