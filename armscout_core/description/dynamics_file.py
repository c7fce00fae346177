"""The setting `dynamics`: what a simulated arm takes in place of its model's inertia and friction."""

from pathlib import Path

from pydantic import Field

from armscout_core.config.migration import FORMAT_VERSION
from armscout_core.config.run_config import JointKey
from armscout_core.config.settings import Schema, Settings, load_file
from armscout_core.config.yaml_input import parse_value
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError

MAX_DELAY = 0.25  # s


class JointDynamics(Schema):
    """One joint of a matched simulator."""

    inertia: float | None = Field(default=None, ge=0, le=1000)
    """The rotor's, in kg·m². Default: the model's."""
    friction: float | None = Field(default=None, ge=0, le=1000)
    """Dry, in N·m. Default: the model's."""
    damping: float | None = Field(default=None, ge=0, le=10_000)
    """In N·m·s/rad. Default: the model's."""
    gain: float = Field(default=1.0, ge=-10, le=10)
    """Delivered over requested torque."""


class ArmDynamics(Schema):
    """A dynamics file: how a matched simulator differs from the nominal model."""

    format_version: int = FORMAT_VERSION
    """The version of this format. Default: 1."""
    mass: float = Field(default=1.0, ge=0.1, le=10)
    """The links' masses over the model's."""
    delay: float = Field(default=0.0, ge=0, le=MAX_DELAY)
    """From a joint state until its torque acts, in s."""
    joints: dict[JointKey, JointDynamics] = Field(default_factory=dict)
    """By joint name or number, with the keys below."""

    def per_joint(self, profile: RobotProfile) -> list[JointDynamics]:
        by_index = {profile.joint_index(str(joint)): own for joint, own in self.joints.items()}
        if len(by_index) < len(self.joints):
            raise InputError("it lists a joint twice, by its name and by its number")
        return [by_index.get(index, JointDynamics()) for index in range(len(profile.joints))]


def load_dynamics(given: str, profile: RobotProfile) -> ArmDynamics:
    """From a file's path, or from the same mapping written on one line."""
    try:
        if given.lstrip().startswith("{"):
            dynamics = Settings(parse_value(given)).migrated("dynamics", "the mapping").check(ArmDynamics)
        else:
            dynamics = load_file(Path(given).expanduser(), ArmDynamics, "dynamics")
        dynamics.per_joint(profile)
    except InputError as error:
        raise InputError(str(error), "dynamics") from error
    return dynamics


def written_in_place(given: str | None, profile: RobotProfile) -> str | None:
    """The same setting without the file, so that a run outlives that."""
    return given and load_dynamics(given, profile).model_dump_json(exclude_defaults=True)
