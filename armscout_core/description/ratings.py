"""The limits that an arm's maker states in its model file."""

from dataclasses import dataclass

import mujoco
import numpy as np


@dataclass(frozen=True)
class RatedJoint:
    """A joint's limits as the model states them. One that it leaves out is infinite."""

    name: str
    range: tuple[float, float] | None  # rad
    torque: float  # N·m
    speed: float  # rad/s
    home: float | None  # rad, from a keyframe of that name


def rated(model: mujoco.MjModel, name: str, speed: float) -> RatedJoint:
    joint = model.joint(name)
    limits = [model.jnt_actfrcrange[joint.id]] if model.jnt_actfrclimited[joint.id] else []
    drives = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT.value) & (
        model.actuator_trnid[:, 0] == joint.id
    )
    for actuator in map(model.actuator, np.flatnonzero(drives)):
        if actuator.forcelimited[0]:
            limits.append(actuator.forcerange * actuator.gear[0])
        if actuator.ctrllimited[0] and not actuator.biastype[0]:  # a plain motor
            limits.append(actuator.ctrlrange * actuator.gainprm[0] * actuator.gear[0])
    has_home = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home") >= 0
    return RatedJoint(
        name,
        tuple(joint.range.tolist()) if joint.limited[0] else None,
        min((float(np.abs(ends).min()) or np.inf for ends in limits), default=np.inf),
        speed,
        float(model.key("home").qpos[joint.qposadr[0]]) if has_home else None,
    )
