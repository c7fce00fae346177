"""The part of a profile that says how to drive the physical arm."""

from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from armscout_core.config.definitions import RosName
from armscout_core.config.settings import Schema
from armscout_core.errors import InputError

MAX_PHASE_LAG = 0.4  # rad at the braking bandwidth; an arm of half the model's inertia doubles it
SERVO_RATE, SERVO_DELAY = 20.0, 0.05  # Hz and s of feedback that are enough where the arm brakes by itself

InterfaceName = Literal["position", "velocity", "effort"]  # as in ros2_control, and in a JointState
Adapter = Literal[
    "kinova",
    "effort_array",
    "named_efforts",
    "kinova_velocity",
    "velocity_array",
    "position_array",
    "trajectory",
]
INTERFACES: dict[Adapter, InterfaceName] = {
    "kinova": "effort",
    "effort_array": "effort",
    "named_efforts": "effort",
    "kinova_velocity": "velocity",
    "velocity_array": "velocity",
    "position_array": "position",
    "trajectory": "position",
}


def _is_sign(value: int) -> int:
    if abs(value) != 1:
        raise ValueError("a sign is 1 or -1")
    return value


Signs = tuple[Annotated[int, AfterValidator(_is_sign)], ...]


class Driver(Schema):
    """How the guard talks to one of an arm's drivers."""

    adapter: Adapter
    """The kind of commands that the driver takes."""
    states: RosName
    """The topic of joint states."""
    commands: RosName
    """The topic of commands."""
    mode_service: RosName | None = None
    """The service for torque mode. Only `kinova` has one, and needs it."""
    gravity_compensation: bool = True
    """Whether the driver carries the arm's weight. If not, the guard does."""
    joint_names: tuple[str, ...] | None = None
    """The driver's names, in order. Default: the profile's."""
    base_frame: str | None = None
    """Its name for that frame, which goals may use too."""
    extra_values: int = Field(default=0, ge=0, le=100)
    """Zeros to append to an array of efforts or velocities, as for fingers."""
    angle_signs: Signs | None = None
    """-1 for each joint that reports against the model. Default: all 1."""
    zeros_set_by_hand: bool = False
    """As in LeRobot's calibration. `scout` then expects an offset on every joint."""
    torque_signs: Signs | None = None
    """-1 for each joint that pushes against the model. Default: all 1."""
    velocity_unit: Literal["rad/s", "deg/s"] = "rad/s"
    """Of the reported velocities, which only an arm that takes torques needs."""
    velocity_scale: PositiveFloat = 1.0
    """The true velocity over the reported one."""

    @model_validator(mode="after")
    def _has_its_service(self) -> "Driver":
        if (self.adapter == "kinova") != (self.mode_service is not None):
            raise ValueError("the kinova adapter needs a mode_service, and no other takes one")
        return self

    @model_validator(mode="after")
    def _suits_its_interface(self) -> "Driver":
        if self.interface != "effort" and (self.torque_signs or not self.gravity_compensation):
            raise ValueError("torque_signs and gravity_compensation are for a driver that takes torques")
        if self.interface == "position" and self.extra_values:
            raise ValueError(
                "extra_values would send a joint to its zero; give the arm a controller of its own"
            )
        return self

    @property
    def interface(self) -> InterfaceName:
        return INTERFACES[self.adapter]

    @property
    def is_kinova(self) -> bool:
        return self.adapter in ("kinova", "kinova_velocity")


class Hardware(Schema):
    """The settings for a physical arm, and its drivers."""

    approach_rate: PositiveFloat
    """Replaces that of `safety`, as the real arm may be heavier."""
    braking_bandwidth: PositiveFloat
    """Replaces that of `safety`, as it may be lighter, and its feedback late."""
    min_feedback_rate: PositiveFloat
    """The lowest accepted rate of joint states, in Hz. An arm that takes no torques needs 20 at most."""
    max_feedback_delay: PositiveFloat
    """Their longest accepted delay. An arm that takes no torques may always have 0.05 s."""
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

    def for_servos(self) -> "Hardware":
        """For a driver that takes angles or velocities."""
        rate, delay = min(self.min_feedback_rate, SERVO_RATE), max(self.max_feedback_delay, SERVO_DELAY)
        return self.model_copy(update={"min_feedback_rate": rate, "max_feedback_delay": delay})


def require_kinova_msgs() -> None:
    if find_spec("kinova_msgs") is None:
        raise InputError(
            "the kinova driver needs the ROS package kinova_msgs. Build kinova-ros2, and source its workspace"
        )
