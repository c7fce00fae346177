"""An arm in MuJoCo, with gravity-compensated torque motors and some joints locked."""

import math
from collections import deque
from collections.abc import Collection, Sequence
from itertools import combinations

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.dynamics_file import ArmDynamics
from armscout_core.description.model import arm_spec
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.tasks.arm_task import ArmTask

from .plant import Plant

MAX_TIMESTEP = 0.005  # s; half the time constant of the model's contacts
RIGID = 0.9999  # a constraint's impedance; with less, it creeps
JAMMED = 1000.0  # N·m of friction
JAMMED_ROTOR = 200.0  # timesteps' worth of the strongest damping, as a jammed joint's least rotor inertia
JAMMED_WEIGHT = 1.0  # 1/(kg·m²) at most. MuJoCo's friction creeps in proportion to a joint's inverse inertia.


class ReachPlant(Plant):
    _fingers: tuple[str, ...] = ()  # the model's names for those that are not rigid

    def __init__(self, task: ArmTask, start_stamp: int = 0) -> None:
        self.task = task
        self._stamp = start_stamp
        tick = task.arm.period_ns / NANOSECONDS
        self._substeps = math.ceil(tick / MAX_TIMESTEP)
        spec = driven_spec(task, MAX_TIMESTEP, self._fingers)
        spec.option.timestep = tick / self._substeps
        _exclude_overlaps(spec, task)
        self._furnish(spec)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._linkage, self._driven = task.arm.kinematics.linkage, task.arm.kinematics.linkage.driven
        self._hinges = slice(len(self._linkage.matrix))  # the arm's joints come first in the model
        self.friction: Array = self.model.dof_frictionloss[self._driven]  # (n,) N·m; `seize` applies a change
        self._softness = self.model.dof_solimp[self._driven, :2]
        self._weights = self.model.dof_invweight0[self._driven]
        self.rotors: Array = self.model.dof_armature[self._driven]  # (n,) kg·m²; likewise
        # MuJoCo applies damping after friction, so a light joint would give way whenever another moved.
        self._jammed_rotor = JAMMED_ROTOR * spec.option.timestep * self.model.dof_damping[self._driven].max()
        self.delay = 0.0  # s until a torque acts
        self._on_the_way: deque[Array] = deque()  # a torque for each timestep of it
        self.reset()

    def reset(self) -> None:
        """Puts the arm at home and at rest. Time goes on."""
        mujoco.mj_resetData(self.model, self.data)
        self._on_the_way.clear()
        self.data.qpos[self._hinges] = self._linkage.angles(self.task.home)

    def place(self, state: ArmState) -> None:
        self.reset()
        is_free = self.task.law.is_free
        self.data.qpos[self._hinges] = self._linkage.angles(np.where(is_free, state.position, self.task.home))
        self.data.qvel[self._hinges] = self._linkage.matrix @ np.where(is_free, state.velocity, 0)

    def place_object(self, rng: np.random.Generator) -> None:
        """There is none."""

    def scale(self, mass: float, friction: float) -> None:
        """Makes the arm differ from its model. `mass` also scales the rotors' inertia."""
        self._scale_links(mass)
        self.model.dof_armature *= mass
        self.rotors *= mass
        self._recompute_constants(self.data)
        self.friction *= friction
        self.seize([])
        self.reset()

    def match(self, dynamics: ArmDynamics) -> None:
        model, nominal = self.model, self.task.arm.kinematics.model
        self._scale_links(dynamics.mass)
        for joint, own in enumerate(dynamics.per_joint(self.task.arm.profile)):
            hinge = self._driven[joint]
            self.rotors[joint] = nominal.dof_armature[hinge] if own.inertia is None else own.inertia
            self.friction[joint] = nominal.dof_frictionloss[hinge] if own.friction is None else own.friction
            model.dof_damping[hinge] = nominal.dof_damping[hinge] if own.damping is None else own.damping
            model.actuator_gainprm[joint, 0] = own.gain
        self.delay = dynamics.delay
        self._recompute_constants(mujoco.MjData(model))
        self.seize([])

    def _scale_links(self, factor: float) -> None:
        for masses in self.model.body_mass, self.model.body_inertia:
            masses[self.model.body_gravcomp > 0] *= factor  # the arm's, and not what it carries

    def presend(self, torques: Array) -> None:
        """After `place`: the torques (k, n) of the k timesteps before, which a delay has yet to deliver."""
        self._on_the_way = deque(torques)

    @property
    def delayed_steps(self) -> int:
        return round(float(self.delay / self.model.opt.timestep))

    def advance(self, torque: Array, timesteps: int) -> None:
        """Unlike `step`, it leaves the stamp."""
        if not self.delayed_steps:
            self.data.ctrl[: len(torque)] = torque
            mujoco.mj_step(self.model, self.data, timesteps)
            return
        for _ in range(timesteps):
            self._on_the_way.append(np.array(torque))
            is_due = len(self._on_the_way) > self.delayed_steps
            self.data.ctrl[: len(torque)] = self._on_the_way.popleft() if is_due else 0
            mujoco.mj_step(self.model, self.data)

    def seize(self, joints: Collection[int]) -> None:
        """Frees any that were jammed before."""
        jammed = np.isin(np.arange(len(self._driven)), list(joints))
        self.model.dof_frictionloss[self._driven] = np.where(jammed, JAMMED, self.friction)
        self.model.dof_solimp[self._driven, :2] = np.where(jammed[:, None], RIGID, self._softness)
        self.model.dof_armature[self._driven] = np.maximum(self.rotors, jammed * self._jammed_rotor)
        self.model.dof_invweight0[self._driven] = np.minimum(
            self._weights, np.where(jammed, JAMMED_WEIGHT, np.inf)
        )

    def state(self) -> ArmState:
        return self.exact_state()

    def exact_state(self) -> ArmState:
        return ArmState(self._stamp, self.data.qpos[self._driven], self.data.qvel[self._driven])

    def effort(self) -> Array:
        return np.asarray(
            (self.data.qfrc_actuator + self.data.qfrc_gravcomp)[self._hinges] @ self._linkage.matrix
        )

    def step(self, torque: Array) -> None:
        self.advance(torque, self._substeps)
        self._stamp += self.task.arm.period_ns

    def _recompute_constants(self, scratch: mujoco.MjData) -> None:
        """After a change of masses or frames. `seize` must follow."""
        self.model.dof_armature[self._driven] = self.rotors
        mujoco.mj_setConst(self.model, scratch)
        self._weights = self.model.dof_invweight0[self._driven]

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        """Adds to the scene before it is compiled."""


def reach_spec(task: ArmTask) -> mujoco.MjSpec:
    """The arm alone, for drawing."""
    return arm_spec(task.arm.profile.model, task.arm.profile.model_names)


def driven_spec(task: ArmTask, timestep: float, fingers: Sequence[str] = ()) -> mujoco.MjSpec:
    spec = arm_spec(task.arm.profile.model, task.arm.profile.model_names, fingers)
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for index, joint in enumerate(task.arm.profile.joints):
        spec.add_actuator(
            target=joint.model_name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            ctrllimited=True,
            ctrlrange=[-joint.max_torque, joint.max_torque],
        )
        if index in task.damage.locked:
            lock = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=joint.model_name)
            lock.data[:5] = [task.home[index] - spec.joint(joint.model_name).ref, 0, 0, 0, 0]
    for constraint in spec.equalities:  # locks and mimics
        constraint.solref, constraint.solimp[:2] = [2 * timestep, 1], RIGID
    return spec


def _exclude_overlaps(spec: mujoco.MjSpec, task: ArmTask) -> None:
    """Links' shapes often overlap at their joints. MuJoCo forgives a parent and its child, but not a base."""
    model, data = task.arm.kinematics.model, task.arm.kinematics.data
    task.arm.kinematics.mass_matrix(task.home)  # which also finds the contacts
    weld, first = model.body_weldid, model.jnt_bodyid[0]
    touching = {(0, first), *(tuple(sorted(weld[model.geom_bodyid[pair]])) for pair in data.contact.geom)}
    known = {frozenset([each.bodyname1, each.bodyname2]) for each in spec.excludes}
    bodies = spec.bodies
    for one, other in combinations(range(model.nbody), 2):
        if tuple(sorted(weld[[one, other]])) in touching:
            for index in (one, other):
                bodies[index].name = bodies[index].name or f"armscout/{index}"
            if frozenset(names := (bodies[one].name, bodies[other].name)) not in known:
                spec.add_exclude(bodyname1=names[0], bodyname2=names[1])
