"""What a simulated arm's fingers do."""

from dataclasses import dataclass

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND
from armscout_core.description.profile import RobotProfile
from armscout_core.kinematics.fingers import Fingers
from armscout_core.tasks.arm_task import ArmTask

from .part import Part

TRAVEL_SECONDS = 1.0  # from open to closed
FULL_PRESS = 0.12  # of a finger's travel, by which it lags when it presses with its whole torque
STILL = 0.02  # of a finger's travel in each s


class ServoGripper(Part):
    """The profile's gripper, whose fingers open and close under position servos."""

    def __init__(self, task: ArmTask) -> None:
        assert task.arm.profile.gripper
        self._gripper, self._period = task.arm.profile.gripper, task.arm.period
        self.fingers, first = self._gripper.joints, len(task.arm.kinematics.linkage.matrix)
        self._joints, self._open = slice(first, first + len(self.fingers)), self._gripper.positions(0)
        self._travel = self._gripper.positions(1) - self._open
        self.is_closing, self._command = False, 0.0  # the closure that the servos are told

    @property
    def closure(self) -> float:
        """From 0 for open to 1 for closed on nothing."""
        closures = (self.physics.data.qpos[self._joints] - self._open) / self._travel
        return float(np.clip(closures.mean(), 0, 1))

    @property
    def are_fingers_still(self) -> bool:
        speeds = self.physics.data.qvel[self._joints] / self._travel
        return self._command == self.is_closing and bool(np.abs(speeds).max() < STILL)

    def build(self, spec: mujoco.MjSpec) -> None:
        most = self._gripper.max_torque
        for joint, travel in zip(spec.joints[self._joints], self._travel, strict=True):
            stiffness = most / (FULL_PRESS * abs(travel))
            servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=stiffness)
            servo.forcelimited, servo.forcerange = True, [-most, most]
            # A model's fingers may have too little of either for so stiff a servo.
            joint.armature = max(joint.armature, stiffness * (4 * spec.option.timestep) ** 2)
            joint.damping[0] = max(joint.damping[0], 0.2 * most * TRAVEL_SECONDS / abs(travel))

    def reset(self) -> None:
        self.physics.data.qpos[self._joints] = self._open

    def before_period(self, torque: Array) -> Array:
        change = self._period / TRAVEL_SECONDS * (1 if self.is_closing else -1)
        self._command = min(max(self._command + change, 0.0), 1.0)
        self.physics.data.ctrl[len(torque) :] = self._gripper.positions(self._command)
        return torque


@dataclass
class ClosedFingers(Part):
    """The profile's gripper, closed and rigid, to push with."""

    profile: RobotProfile

    def build(self, spec: mujoco.MjSpec) -> None:
        model = spec.compile()
        Fingers(self.profile).pose(model, closure=1)
        for body in spec.site(HAND).parent.find_all("body"):
            body.pos, body.quat = model.body_pos[body.id], model.body_quat[body.id]
            body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


@dataclass
class FetchHand(Part):
    """Fingers that are joints of the arm, and rigid unless the task uses them. No other link collides."""

    task: ArmTask

    def build(self, spec: mujoco.MjSpec) -> None:
        arm = self.task.arm
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        joints = [spec.joint(arm.profile.joints[index].model_name) for index in arm.fingers]
        fingers = [geom.name for joint in joints for geom in joint.parent.geoms]
        if not self.task.gripper:
            for element in [*spec.actuators[len(arm.joint_names) - len(joints) :], *joints]:
                spec.delete(element)
        for geom in spec.geoms:
            geom.contype, geom.conaffinity = int(geom.name in fingers), 0
