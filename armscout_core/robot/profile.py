"""A robot as data: its model files, joints, hardware limits and safety settings."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from armscout_core.arrays import Array
from armscout_core.config.definitions import Point, ReachRules
from armscout_core.config.files import shipped_config, shipped_names
from armscout_core.config.settings import Schema, load_file
from armscout_core.errors import InputError, unknown_choice
from armscout_core.robot.hardware import Driver, Hardware

FORMAT_VERSION = 1


class ModelFiles(Schema):
    file: str
    """MJCF or URDF of the arm: a path from the profile's folder, or `python://package/path`."""
    tool_file: str | None = None
    """MJCF of a hand to mount on the arm."""
    tool_mount: str | None = None
    """The arm's site that carries the hand."""
    hand_site: str | None = None
    """The site that must reach the goal."""
    hand_body: str | None = None
    """Or the body that must, as for URDF, which has no sites."""
    hand_offset: Point = (0, 0, 0)
    """The hand's place in `hand_body`."""
    base_body: str | None = None
    """The robot's root, if the file is a whole scene. It moves to the origin, and the rest is dropped."""

    @model_validator(mode="after")
    def _has_one_hand(self) -> "ModelFiles":
        if (self.hand_site is None) == (self.hand_body is None) or (self.hand_site and any(self.hand_offset)):
            raise ValueError("give either hand_site, or hand_body with an optional hand_offset")
        return self


class Joint(Schema):
    name: str
    """As in the driver's joint states."""
    model_name: str
    home: float
    range: tuple[float, float] | None = None
    """rad. None for a continuous joint."""
    max_speed: PositiveFloat
    max_torque: PositiveFloat
    max_torque_rate: PositiveFloat

    @model_validator(mode="after")
    def _home_is_in_range(self) -> "Joint":
        if self.range and not self.range[0] < self.home < self.range[1]:
            raise ValueError(f"the home of {self.name} lies outside its range")
        return self


class Safety(Schema):
    approach_rate: PositiveFloat
    """1/s. The allowed speed towards a limit is this times the distance to it."""
    braking_bandwidth: PositiveFloat
    """1/s. A joint's braking gain is this times its inertia at home."""
    full_dynamics: bool = False
    """Predict motion with the model's damping and whole mass matrix, not each joint's inertia alone."""
    table_height: float
    box_low: Point
    box_high: Point
    watched_bodies: tuple[str, ...]
    """Bodies whose origins, like the hand, stay above the table and inside the box."""
    clearance: Annotated[float, Field(ge=0)]
    """m between a watched point and the table or a wall."""
    request_timeout: PositiveFloat
    """s after which a torque request is stale."""
    state_timeout: PositiveFloat
    """s after which a joint state, or an object's pose, is stale."""
    latch_after: PositiveFloat = 0.5
    """s of braking for stale requests after which the stop stays until the guard is enabled again."""


class RobotProfile(Schema):
    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    draft: bool = False
    """Its limits are guesses that nobody has confirmed, so no driver may use it."""
    name: str
    base_frame: str
    model: ModelFiles
    joints: Annotated[tuple[Joint, ...], Field(min_length=1)]
    control_rate: Annotated[float, Field(gt=0, le=1000)]
    """Hz at which torques update."""
    safety: Safety
    reach: ReachRules | None = None
    """The task `reach` on this arm."""
    hardware: Hardware | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> "RobotProfile":
        if len(set(self.joint_names)) < len(self.joints):
            raise ValueError("two joints have the same name")
        if self.safety.braking_bandwidth > self.control_rate / 2:
            raise ValueError("braking_bandwidth above half the control_rate makes braking unstable")
        if self.reach and {len(self.reach.max_torque), len(self.reach.joint_travel)} != {len(self.joints)}:
            raise ValueError(f"max_torque and joint_travel of reach need {len(self.joints)} values each")
        return self

    @model_validator(mode="after")
    def _hardware_fits(self) -> "RobotProfile":
        if self.hardware is None:
            return self
        for body in (*self.hardware.trunk, *self.hardware.trunk_clearance):
            if isinstance(body, str) and body not in ("hand", *self.safety.watched_bodies):
                raise ValueError(f"the trunk's settings name {body}, which is not among the watched_bodies")
        for name, driver in self.hardware.drivers.items():
            for key in ("joint_names", "angle_signs", "torque_signs"):
                if (values := getattr(driver, key)) is not None and len(values) != len(self.joints):
                    raise ValueError(f"{key} of the driver {name} needs {len(self.joints)} values")
        return self

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def model_names(self) -> list[str]:
        return [joint.model_name for joint in self.joints]

    def per_joint(self, attribute: str) -> Array:
        return np.array([getattr(joint, attribute) for joint in self.joints], dtype=float)

    def with_homes(self, angles: Mapping[int, float]) -> "RobotProfile":
        """A copy in which these joints, by index, have other homes."""
        joints = tuple(
            joint.model_copy(update={"home": angles.get(index, joint.home)})
            for index, joint in enumerate(self.joints)
        )
        return self.model_copy(update={"joints": joints})

    def driver(self, name: str) -> Driver:
        if self.hardware is None:
            raise InputError(f"the profile of {self.name} has no hardware section, so no driver", "driver")
        if self.draft:
            remedy = "Check each line marked CONFIRM against the real arm, and then delete 'draft: true'"
            raise InputError(f"the profile of {self.name} is a draft. {remedy}", "robot")
        if name not in self.hardware.drivers:
            raise InputError(unknown_choice("driver", name, self.hardware.drivers), "driver")
        return self.hardware.drivers[name]

    def joint_index(self, joint: str) -> int:
        """The index of a joint given by name, or by number from 1."""
        for index, name in enumerate(self.joint_names):
            if joint in (name, str(index + 1)):
                return index
        raise InputError(
            f"{self.name} has no joint '{joint}'. Valid choices: 1 to {len(self.joints)}, "
            f"or {', '.join(self.joint_names)}",
            "locked",
        )


def load_profile(robot: str) -> RobotProfile:
    """Loads a shipped robot by name, or a profile by path, with its model paths made absolute."""
    shipped = shipped_names("robots")
    path = shipped_config("robots", f"{robot}.yaml") if robot in shipped else Path(robot)
    if not path.is_file():
        raise InputError(unknown_choice("robot", robot, [*shipped, "the path of a profile"]), "robot")
    profile = load_file(path, RobotProfile, FORMAT_VERSION)
    files = {"file": profile.model.file, "tool_file": profile.model.tool_file}
    located = {key: str(locate(name, path)) for key, name in files.items() if name}
    return profile.model_copy(update={"model": profile.model.model_copy(update=located)})


def require_within_hardware(profile: RobotProfile) -> None:
    """A shipped profile states its arm's hardware limits. A copy may tighten them, but not loosen them."""
    for original in map(load_profile, shipped_names("robots")):
        if original.name != profile.name and original.model.file != profile.model.file:
            continue
        for joint, most in zip(profile.joints, original.joints, strict=False):
            low, high = joint.range or (-np.inf, np.inf)
            excesses = {
                "max_torque": joint.max_torque > most.max_torque,
                "max_speed": joint.max_speed > most.max_speed,
                "range": most.range and (low < most.range[0] or high > most.range[1]),
            }
            for key in (key for key, is_beyond in excesses.items() if is_beyond):
                raise InputError(
                    f"{joint.name} has {key} {getattr(joint, key)}, beyond the hardware's; "
                    f"keep it within {getattr(most, key)}",
                    "robot",
                )


def locate(name: str, profile_path: Path) -> Path:
    if not name.startswith("python://"):
        return profile_path.resolve().parent / name
    package, _, inside = name.removeprefix("python://").partition("/")
    spec = find_spec(package)  # not imported: dm_control warns when there is no display
    if spec is None or spec.origin is None:
        raise InputError(f"{profile_path}: its model needs the Python package '{package}'")
    return Path(spec.origin).parent / inside
