"""A faulty arm with fingers that move, and perhaps a block on the table for them."""

from collections.abc import Sequence

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import naming_model
from armscout_core.description.scenery import require_upright
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import TrackedObject
from armscout_core.tasks.recover import RecoverTask

from .faulty_plant import FaultyPlant

TRAVEL_SECONDS = 1.0  # from open to closed
FULL_PRESS = 0.12  # of a finger's travel, by which it lags when it presses with its whole torque
STILL = 0.02  # of a finger's travel in each s
BLOCK = "armscout/block"
BLOCK_EDGE, BLOCK_DENSITY = 1.0, 500.0  # goal radii, and kg/m³: 5 cm and 62 g on the Jaco


class GrippingPlant(FaultyPlant):
    def __init__(
        self,
        task: RecoverTask,
        start_stamp: int = 0,
        faults: Sequence[Fault] = (),
        seed: int = 0,
        block: tuple[float, float] | None = None,
    ) -> None:
        """`block` is its x and y in m."""
        assert task.arm.profile.gripper
        if block:
            require_upright(task.arm.kinematics.model)
        self._gripper, self._block = task.arm.profile.gripper, block
        self._fingers, first = self._gripper.joints, len(task.links.axes)
        self._finger_joints = slice(first, first + len(self._fingers))
        self._open, self._travel = (
            self._gripper.positions(0),
            self._gripper.positions(1) - self._gripper.positions(0),
        )
        self.is_closing, self._command = False, 0.0  # the closure that the servos are told
        with naming_model(task.arm.profile.model.file):
            super().__init__(task, start_stamp, faults, seed)

    @property
    def closure(self) -> float:
        """From 0 for open to 1 for closed on nothing."""
        return float(
            np.clip(np.mean((self.data.qpos[self._finger_joints] - self._open) / self._travel), 0, 1)
        )

    @property
    def are_fingers_still(self) -> bool:
        speeds = self.data.qvel[self._finger_joints] / self._travel
        return self._command == self.is_closing and bool(np.abs(speeds).max() < STILL)

    def block(self) -> TrackedObject | None:
        if self._block is None:
            return None
        return TrackedObject(
            self.data.qpos[-7:-4].copy(), self.data.qpos[-4:].copy(), self.data.qvel[-6:-3].copy()
        )

    def reset(self, noise: np.random.Generator | None = None) -> None:
        super().reset(noise)
        self.data.qpos[self._finger_joints] = self._open

    def step(self, torque: Array) -> None:
        change = self.task.arm.period / TRAVEL_SECONDS * (1 if self.is_closing else -1)
        self._command = min(max(self._command + change, 0.0), 1.0)
        self.data.ctrl[len(torque) :] = self._gripper.positions(self._command)
        super().step(torque)

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        super()._furnish(spec)
        most = self._gripper.max_torque
        for joint, travel in zip(spec.joints[self._finger_joints], self._travel, strict=True):
            stiffness = most / (FULL_PRESS * abs(travel))
            servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=stiffness)
            servo.forcelimited, servo.forcerange = True, [-most, most]
            # A model's fingers may have too little of either for so stiff a servo.
            joint.armature = max(joint.armature, stiffness * (4 * spec.option.timestep) ** 2)
            joint.damping[0] = max(joint.damping[0], 0.2 * most * TRAVEL_SECONDS / abs(travel))
        if self._block:
            half = BLOCK_EDGE * self.task.definition.goal_radius / 2
            block = spec.worldbody.add_body(
                name=BLOCK, pos=[*self._block, self.task.arm.profile.safety.table_height + half]
            )
            block.add_freejoint()
            block.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                size=[half] * 3,
                density=BLOCK_DENSITY,
                condim=4,
                conaffinity=3,
            )
