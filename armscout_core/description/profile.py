"""A robot as data: its model files, joints, hardware limits and safety settings."""

import math
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from armscout_core.arrays import Array
from armscout_core.config.definitions import Point, ReachRules
from armscout_core.config.files import shipped_config, shipped_names
from armscout_core.config.migration import FORMAT_VERSION
from armscout_core.config.settings import Schema, load_file
from armscout_core.description.hardware import Driver, Hardware
from armscout_core.errors import InputError, unknown_choice

MAX_OBSTACLES = 50


class ModelFiles(Schema):
    """The files of an arm's nominal model, and where its hand is."""

    needs_shapes: ClassVar[bool] = True

    file: str
    """MJCF or URDF: a path from the profile's folder, or `python://package/path`."""
    tool_file: str | None = None
    """The MJCF file of a tool to mount."""
    tool_mount: str | None = None
    """The site to mount it on."""
    hand_site: str | None = None
    """The site that is the hand. Give this or `hand_body`."""
    hand_body: str | None = None
    """The body or link that carries the hand."""
    hand_offset: Point = (0, 0, 0)
    """The hand's position on `hand_body`."""
    base_body: str | None = None
    """The robot's root body in a scene, whose rest is dropped."""
    gravity: Point | None = None
    """In m/s² in the base frame. Default: as the model mounts the base."""
    rotor_inertias: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """By joint, in kg·m², with the gear ratio squared."""

    @field_validator("gravity")
    @classmethod
    def _is_the_earths(cls, gravity: Point | None) -> Point | None:
        if gravity and not 9.7 <= math.hypot(*gravity) <= 9.9:
            raise ValueError("its length must be about 9.81 m/s², as in [0, 0, -9.81] for an upright base")
        return gravity

    @model_validator(mode="after")
    def _has_one_hand(self) -> "ModelFiles":
        if (self.hand_site is None) == (self.hand_body is None) or (self.hand_site and any(self.hand_offset)):
            raise ValueError("give either hand_site, or hand_body with an optional hand_offset")
        return self


class PlainModelFiles(ModelFiles):
    """A model that is only calibrated or judged, and so needs no meshes. No profile's file can ask for it."""

    needs_shapes: ClassVar[bool] = False


class Joint(Schema):
    """A driven joint, with its hardware's limits."""

    name: str
    """Its name in the joint states."""
    model_name: str
    """Its name in the model."""
    home: float
    """Its angle at the start of an episode."""
    range: tuple[float, float] | None = None
    """The lowest and highest angle. Default: continuous."""
    max_speed: PositiveFloat
    """The top speed."""
    max_torque: PositiveFloat
    """The motor's peak. A request for more stops the arm."""
    max_torque_rate: PositiveFloat
    """The fastest change of torque, in N·m/s."""

    @model_validator(mode="after")
    def _home_is_in_range(self) -> "Joint":
        if self.range and not self.range[0] < self.home < self.range[1]:
            raise ValueError(f"the home of {self.name} lies outside its range")
        return self


class Safety(Schema):
    """The settings of the safety law and the guard."""

    approach_rate: PositiveFloat
    """In 1/s: the allowed speed towards a limit, over its distance."""
    braking_bandwidth: PositiveFloat
    """In 1/s: the braking gain over the inertia. At most half `control_rate`."""
    full_dynamics: bool = False
    """Predict with damping and the whole mass matrix."""
    table_height: float
    """The z of the table, wall or ceiling that carries the base."""
    box_low: Point
    """The safety box's corners."""
    box_high: Point
    """The safety box's corners."""
    watched_bodies: tuple[str, ...]
    """Bodies whose origins, like the hand, stay above the table and in the box."""
    clearance: Annotated[float, Field(ge=0)]
    """The distance that they keep from both."""
    request_timeout: PositiveFloat
    """The age of a torque request at which the guard brakes."""
    state_timeout: PositiveFloat
    """The age at which a joint state or an object's pose is stale."""
    latch_after: PositiveFloat = 0.5
    """Requests that stay late this long stop the arm until `guard/enable`."""
    creep_speed: Annotated[float, Field(ge=0)] | None = None
    """On a recover task: the m/s allowed within the clearances. Default: the task's."""


class Obstacle(Schema):
    """A box in the workspace, parallel to the base frame's axes."""

    low: Point
    """Its corners."""
    high: Point
    """Its corners."""
    touchable: bool = False
    """With `sensing: touch`, the hand touches its sides. The guard then only slows the arm near it."""

    @model_validator(mode="after")
    def _has_a_volume(self) -> "Obstacle":
        if not np.less(self.low, self.high).all():
            raise ValueError("each of x, y and z must be less in low than in high")
        return self


class Gripper(Schema):
    """The fingers' joints, and how far they move."""

    joints: Annotated[tuple[str, ...], Field(min_length=1)]
    """The fingers' joints, as the model names and orders them."""
    open: tuple[float, ...]
    """Their positions when open."""
    closed: tuple[float, ...]
    """Their positions when closed on nothing."""
    max_torque: PositiveFloat
    """Each simulated finger's effort."""

    @model_validator(mode="after")
    def _moves_each_joint(self) -> "Gripper":
        if {len(self.open), len(self.closed)} != {len(self.joints)} or np.equal(self.open, self.closed).any():
            raise ValueError("open and closed need one value for each joint, and the two must differ")
        return self

    def positions(self, closure: float) -> Array:
        """`closure` goes from 0, which is open, to 1."""
        return np.asarray(np.add(self.open, closure * np.subtract(self.closed, self.open)))


class RobotProfile(Schema):
    """All that armscout is told about one arm."""

    format_version: int = FORMAT_VERSION
    """The version of this format. Default: 1."""
    draft: bool = False
    """Marks unconfirmed limits, which no driver may use."""
    name: str
    """The robot's name, which checkpoints record."""
    base_frame: str
    """The frame of goals."""
    model: ModelFiles
    """The model's files, and the point on it that must reach the goal."""
    joints: Annotated[tuple[Joint, ...], Field(min_length=1)]
    """The driven joints, in the model's order."""
    control_rate: Annotated[float, Field(gt=0, le=1000)]
    """Torque updates per second."""
    safety: Safety
    """The settings of the safety law and the guard."""
    obstacles: Annotated[dict[str, Obstacle], Field(max_length=MAX_OBSTACLES)] = Field(default_factory=dict)
    """Boxes that the safety law keeps every link off, and that `scout` plans around, each under a name."""
    gripper: Gripper | None = None
    """The fingers, for the simulator to move and for `scout` to keep clear."""
    reach: ReachRules | None = None
    """Defines the task `reach` for this arm."""
    hardware: Hardware | None = None
    """How to drive the physical arm."""

    @property
    def touchable(self) -> dict[str, Obstacle]:
        return {name: box for name, box in self.obstacles.items() if box.touchable}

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
        """The index of a joint given by number from 1, or by name. Runs store numbers, so a number wins."""
        numbers = [str(index + 1) for index in range(len(self.joints))]
        for choices in (numbers, self.joint_names):
            if joint in choices:
                return choices.index(joint)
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
    profile = load_file(path, RobotProfile, "profile")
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
    top, *subpackages = package.split(".")
    spec = find_spec(top) if top.isidentifier() else None  # which imports nothing, for a name with no dot
    if spec is None or not spec.submodule_search_locations:
        raise InputError(f"{name} needs the Python package '{top}', which is not installed", "robot")
    return Path(next(iter(spec.submodule_search_locations)), *subpackages, inside)
