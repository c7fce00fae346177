"""Many simulated arms, stepped together in one call."""

from collections.abc import Collection, Sequence
from functools import cached_property
from importlib.util import find_spec

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.errors import InputError
from armscout_core.robot.joints import NANOSECONDS, ArmState, TrackedObject
from armscout_core.tasks.arm_task import ArmTask

from .parts.flaws import Spread
from .parts.part import Part
from .parts.props import OBJECT
from .physics import COARSE_TIMESTEP, JAMMED, RIGID, driven_spec, require_arm_joints, timesteps_per_period


class BatchPlant:
    """Many copies of an arm and its props, with arrays (count, ...). The safety law is the caller's job."""

    def __init__(
        self,
        task: ArmTask,
        count: int,
        threads: int,
        props: Sequence[Part],
        delays: Sequence[Part] = (),
        spread: Spread | None = None,
    ) -> None:
        """`props` only build the model, and `delays` only pass the torques on."""
        if find_spec("mujoco.batch") is None:  # colcon checks no versions
            raise InputError(f"{task.name} needs MuJoCo 3.17 or later, not {mujoco.__version__}; upgrade it")
        from mujoco.batch import Batch

        self._task, self._count, self._delays = task, count, delays
        self._timesteps = timesteps_per_period(task, COARSE_TIMESTEP)
        spec = driven_spec(task, COARSE_TIMESTEP)
        for prop in props:
            prop.build(spec)
        self.batch = Batch(spec.compile(), count, threads)
        self._joints = joints = self.batch.model.nu  # fewer than the profile's if the fingers are rigid
        factors = spread.factors((count, joints)) if spread else ()
        for name, factor in zip(("dof_armature", "dof_frictionloss"), factors, strict=False):
            self.batch.expand(name)[:, :joints] = factor * getattr(self.batch.model, name)[:joints]
        self._stamp = 0
        self.reset()

    def reset(self) -> None:
        """Puts each arm at home and at rest, and each object aside."""
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        self.batch.qpos[:, : self._joints] = self._task.home[: self._joints]
        self._object_before = self._object[:, :3].copy()
        for delay in self._delays:
            delay.reset()

    def place_objects(self, rng: np.random.Generator) -> None:
        """At rest on the table."""
        if scene := self._task.scene:
            self._object[:] = scene.draw_poses(rng, self._count)
            self.batch.qvel[:, self._joints :] = 0
            self._object_before = self._object[:, :3].copy()

    def put(self, chosen: Array, configurations: Array, places: Array) -> None:
        """Gives the chosen cells these joint angles, and their objects these first coordinates."""
        axes = slice(places.shape[-1])
        self.batch.qpos[chosen, : self._joints] = configurations
        self._object[chosen, axes] = self._object_before[chosen, axes] = places

    @cached_property
    def object_half_width(self) -> float:
        return float(self.batch.model.geom(OBJECT).size[1])

    def seize(self, joints: Collection[int]) -> None:
        """In every cell, where they stand. Frees any that were jammed before."""
        require_arm_joints(self._task, joints)
        model, motors = self.batch.model, self._joints
        jammed = np.isin(np.arange(motors), list(joints))
        friction, softness = model.dof_frictionloss[:motors], model.dof_solimp[:motors, :2]
        self.batch.expand("dof_frictionloss")[:, :motors] = np.where(jammed, JAMMED, friction)
        self.batch.expand("dof_solimp")[:, :motors, :2] = np.where(jammed[:, None], RIGID, softness)

    def state(self) -> ArmState:
        position, velocity = np.zeros((2, self._count, len(self._task.home)))
        position[:, : self._joints] = self.batch.qpos[:, : self._joints]
        velocity[:, : self._joints] = self.batch.qvel[:, : self._joints]
        if not self._task.scene:
            return ArmState(self._stamp, position, velocity)
        place, orientation = self._object[:, :3].copy(), self._object[:, 3:].copy()
        object_velocity = (place - self._object_before) / (self._task.arm.period_ns / NANOSECONDS)
        return ArmState(self._stamp, position, velocity, TrackedObject(place, orientation, object_velocity))

    def step(self, torque: Array) -> None:
        """Holds `torque` (count, n) N·m for one control period."""
        for delay in self._delays:
            torque = delay.before_period(torque)
        self._object_before = self._object[:, :3].copy()
        self.batch.ctrl[:] = torque[:, : self._joints]
        self.batch.step(nstep=self._timesteps)
        self._stamp += self._task.arm.period_ns

    @property
    def _object(self) -> Array:
        return np.asarray(self.batch.qpos[:, self._joints :])
