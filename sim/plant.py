"""An arm in MuJoCo, with gravity-compensated torque motors and some joints locked."""

import math
from collections.abc import Collection

import mujoco
import numpy as np

from armscout_core.arm_task import ArmTask
from armscout_core.arrays import Array
from armscout_core.joints import NANOSECONDS, ArmState
from armscout_core.model import arm_spec

MAX_TIMESTEP = 0.005  # s; half the time constant of the model's contacts
JAMMED = 1000.0  # N·m of friction


class Plant:
    """Moves as told, up to the motors' peak torque. The safety law is the caller's job."""

    def __init__(self, task: ArmTask, start_stamp: int = 0) -> None:
        self._task = task
        self._stamp = start_stamp
        tick = task.tick_ns / NANOSECONDS
        self._substeps = math.ceil(tick / MAX_TIMESTEP)
        spec = driven_spec(task, MAX_TIMESTEP)
        spec.option.timestep = tick / self._substeps
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.friction: Array = self.model.dof_frictionloss.copy()  # (n,) N·m; `seize` applies a change
        self._softness = self.model.dof_solimp[:, :2].copy()
        self.reset()

    def reset(self) -> None:
        """Puts the arm at home and at rest. Time goes on."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = self._task.home

    def place(self, arm: ArmState) -> None:
        """Puts the free joints into a recorded state."""
        self.reset()
        free = self._task.free
        self.data.qpos[free], self.data.qvel[free] = arm.position[free], arm.velocity[free]

    def scale(self, mass: float, friction: float) -> None:
        """Makes the arm differ from its model. `mass` also scales the rotors' inertia."""
        for inertia in self.model.body_mass, self.model.body_inertia, self.model.dof_armature:
            inertia *= mass
        mujoco.mj_setConst(self.model, self.data)
        self.friction *= friction
        self.seize([])
        self.reset()

    def seize(self, joints: Collection[int]) -> None:
        """Jams exactly these joints where they stand, and frees any that were jammed before."""
        jammed = np.isin(np.arange(self.model.nv), list(joints))
        self.model.dof_frictionloss[:] = np.where(jammed, JAMMED, self.friction)
        self.model.dof_solimp[:, :2] = np.where(jammed[:, None], 0.9999, self._softness)  # or they creep

    def state(self) -> ArmState:
        return ArmState(self._stamp, self.data.qpos.copy(), self.data.qvel.copy())

    def effort(self) -> Array:
        """N·m at each joint, gravity included, as a driver reports it."""
        return np.asarray(self.data.qfrc_actuator + self.data.qfrc_gravcomp)

    def step(self, torque: Array) -> None:
        """Holds `torque` (n,) N·m for one control period."""
        self.data.ctrl[:] = torque
        mujoco.mj_step(self.model, self.data, self._substeps)
        self._stamp += self._task.tick_ns


def driven_spec(task: ArmTask, timestep: float) -> mujoco.MjSpec:
    spec = arm_spec(task.profile)
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for index, joint in enumerate(task.profile.joints):
        spec.add_actuator(
            target=joint.model_name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            ctrllimited=True,
            ctrlrange=[-joint.max_torque, joint.max_torque],
        )
        if index in task.locked:
            lock = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=joint.model_name)
            lock.data[:5] = [task.home[index] - spec.joint(joint.model_name).ref, 0, 0, 0, 0]
            lock.solref = [2 * timestep, 1]
            lock.solimp[:2] = 0.9999
    return spec
