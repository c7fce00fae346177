"""An arm, its damage and its safety law, as a run's settings give them. The guard needs no more."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from armscout_core.arrays import Array
from armscout_core.config.definitions import (
    ArmDefinition,
    FetchDefinition,
    PushDefinition,
    ReachDefinition,
    RecoverDefinition,
    full_name,
    is_task_file,
    short_name,
)
from armscout_core.config.files import shipped_names
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.description.hardware import Driver
from armscout_core.description.profile import RobotProfile, load_profile, require_within_hardware
from armscout_core.description.scenery import require_upright
from armscout_core.description.task_files import task_definition
from armscout_core.errors import InputError
from armscout_core.robot.arm import Arm
from armscout_core.robot.damage import Damage
from armscout_core.safety.law import Envelope, SafetyLaw
from armscout_core.safety.limits.joint_range import RANGE_MARGIN

UNLIMITED = 1e6  # rad
ROUNDING = 1e-12  # rad


@dataclass(frozen=True)
class Workcell:
    """An arm with its damage and its safety laws, for one task."""

    task_name: str  # or its file's absolute path
    definition: ArmDefinition  # with `robot` resolved
    arm: Arm
    damage: Damage
    law: SafetyLaw  # the task's, under which an agent learns and is scored
    work_law: SafetyLaw  # the guard's. On a recover task it opens the whole workspace.

    def identity(self) -> dict[str, Any]:
        """What gives observations and actions their meaning, and so what nodes must agree on."""
        profile = self.arm.profile
        return {
            "robot": profile.name,
            "task": short_name(self.task_name),
            "joint_names": profile.joint_names,
            "locked": self.damage.locked_numbers,
            "control_rate": profile.control_rate,
            "decision_rate": self.definition.decision_rate,
            "home": self.law.home.tolist(),
            "max_speed": self.law.speed.most.tolist(),
            "max_torque": self.law.torque.most.tolist(),
            **self.definition.model_dump(mode="json", include=self.definition.identifying_keys),
        }

    def resolved_config(self) -> dict[str, Any]:
        """The `TaskConfig` values that were filled in or normalised."""
        locked = tuple(map(str, self.damage.locked_numbers))
        return {"task": self.task_name, "robot": self.definition.robot, "locked": locked}


def load_workcell(
    config: TaskConfig,
    driver: str | None = None,
    profile: RobotProfile | None = None,
    definition: ArmDefinition | None = None,
) -> Workcell:
    """`driver` is one of the profile's, for a physical arm. A bag brings its `profile` and `definition`."""
    name, definition = config.task, definition or task_definition(config, profile)
    robot = config.robot or definition.robot
    profile = profile or load_profile(robot)
    if robot not in shipped_names("robots"):
        robot = str(Path(robot).resolve())  # a run is opened again from other folders
    definition = definition.model_copy(update={"robot": robot})
    if definition.is_simulated_only and driver:
        raise InputError(f"{name} runs in simulation only", "task")
    if driver:
        require_within_hardware(profile)
    _require_capable(profile, name, definition)
    locked = definition.locked if config.locked is None else config.locked
    is_from_file = is_task_file(name) and config.locked is None
    with Settings(sources={"locked": name} if is_from_file else {}).naming_sources():
        damage = Damage.declared(profile, locked, config.locked_at)
    profile = profile.with_homes(damage.locked_at)  # a locked joint's home is where it stands
    link = profile.driver(driver) if driver else None
    try:
        arm, envelope = _KINDS[definition.kind](definition, profile, link)
    except InputError as error:
        raise InputError(f"{robot}: {error}", "robot") from error
    if definition.is_simulated_only and damage.locked_at:  # the other joints keep the hand at its start
        is_free = np.isin(range(len(envelope.home)), [*damage.locked, *arm.fingers], invert=True)
        start = arm.kinematics.hand(envelope.home)
        envelope = replace(envelope, home=arm.reaching(start, damage.homes(envelope.home), is_free))
    _require_usable(arm, damage, envelope, name)
    law = SafetyLaw(arm, damage, envelope)
    return Workcell(full_name(name), definition, arm, damage, law, _work_law(definition, law))


def _work_law(definition: ArmDefinition, law: SafetyLaw) -> SafetyLaw:
    if not isinstance(definition, RecoverDefinition):
        return law
    profile, declared = law.arm.profile, law.arm.profile.safety.creep_speed
    lower, upper = _short_of_the_ends(profile, law.home)
    creep_speed = definition.creep_speed if declared is None else declared
    whole = replace(law.envelope, lower=lower, upper=upper, creep_speed=creep_speed)
    return SafetyLaw(law.arm, law.damage, whole)


def _short_of_the_ends(profile: RobotProfile, home: Array) -> tuple[Array, Array]:
    """The lowest and the highest angles at which the law's margin still spares the mechanical ends."""
    ends = np.array([joint.range or (-UNLIMITED, UNLIMITED) for joint in profile.joints]).T
    return np.minimum(ends[0] + RANGE_MARGIN, home), np.maximum(ends[1] - RANGE_MARGIN, home)


def _near_home(
    definition: ReachDefinition, profile: RobotProfile, driver: Driver | None
) -> tuple[Arm, Envelope]:
    home, travel = profile.per_joint("home"), np.array(definition.joint_travel)
    envelope = Envelope(home, np.array(definition.max_torque), home - travel, home + travel, may_seize=True)
    return Arm(profile, driver), envelope


def _unlike_its_model(
    definition: RecoverDefinition, profile: RobotProfile, driver: Driver | None
) -> tuple[Arm, Envelope]:
    arm, envelope = _near_home(definition, profile, driver)
    lowest, highest = _short_of_the_ends(profile, envelope.home)
    lower, upper = np.maximum(envelope.lower, lowest), np.minimum(envelope.upper, highest)
    return arm, replace(envelope, lower=lower, upper=upper, model_error=definition.model_error)


def _whole_range(definition: FetchDefinition, profile: RobotProfile, _: None) -> tuple[Arm, Envelope]:
    home = np.array(definition.home)
    arm = Arm(profile, home=home)
    arm.fingers = list(range(arm.hinge_count, len(home)))
    lower, upper = np.array([joint.range or (-UNLIMITED, UNLIMITED) for joint in profile.joints]).T
    unused = () if definition.uses_gripper else tuple(arm.fingers)
    return arm, Envelope(
        home, np.array(definition.max_torque), lower, upper, unused, links_collide=False, on_contact="ignore"
    )


def _at_the_table(
    definition: PushDefinition, profile: RobotProfile, driver: Driver | None
) -> tuple[Arm, Envelope]:
    """The fingers work within the table's clearance, so the law can only slow them there."""
    declared, home = profile.safety.creep_speed, profile.per_joint("home")
    if declared == 0 or profile.gripper is None:
        raise InputError("pushing needs a gripper, and a creep_speed above 0 to bring it near the table")
    lowest, highest = _short_of_the_ends(profile, home)
    envelope = Envelope(
        home,
        np.array(definition.max_torque),
        lower=np.maximum(home - definition.joint_travel, lowest),
        upper=np.minimum(home + definition.joint_travel, highest),
        model_error=definition.model_error,
        creep_speed=declared or definition.creep_speed,
        on_contact="yield",
    )
    arm = Arm(profile, driver)
    require_upright(arm.kinematics.model)
    return arm, envelope


_KINDS: dict[str, Callable[[Any, RobotProfile, Any], tuple[Arm, Envelope]]] = {
    "reach": _near_home,
    "button": _near_home,
    "recover": _unlike_its_model,
    "fetch": _whole_range,
    "push": _at_the_table,
}


def _require_capable(profile: RobotProfile, name: str, definition: ArmDefinition) -> None:
    if len(profile.joints) != len(definition.max_torque):
        needed = f"{len(definition.max_torque)} joints; {profile.name} has {len(profile.joints)}"
        raise InputError(f"{name} needs {needed}", "robot")
    if profile.control_rate % definition.decision_rate:
        needed = f"a control_rate that is a multiple of {definition.decision_rate:g}"
        raise InputError(f"{name} needs {needed}", "robot")
    for joint, torque in zip(profile.joints, definition.max_torque, strict=True):
        if torque > joint.max_torque:
            raise InputError(f"{name} needs {torque:g} N·m, beyond the limits of {joint.name}", "robot")


def _require_usable(arm: Arm, damage: Damage, envelope: Envelope, name: str) -> None:
    """The joints that are left must be able to move the hand, over the whole envelope."""
    arm_joints = len(envelope.home) - len(arm.fingers)
    if not set(damage.locked).isdisjoint(arm.fingers):
        raise InputError(f"only the arm's joints, 1 to {arm_joints}, can be locked", "locked")
    if len(damage.locked) == arm_joints:
        raise InputError(f"all arm joints of {arm.profile.name} are locked; leave one free", "locked")
    for index, joint in enumerate(arm.profile.joints):
        if index in damage.locked or joint.range is None:
            continue
        lower, upper = envelope.lower[index], envelope.upper[index]
        if lower < joint.range[0] - ROUNDING or upper > joint.range[1] + ROUNDING:
            needed = f"{(upper - lower) / 2:g} rad either side of home"
            raise InputError(f"{name} needs {needed}, beyond the limits of {joint.name}", "robot")
