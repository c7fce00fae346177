"""An arm's MuJoCo model, with gravity-compensated torque motors and some joints locked."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.dynamics_file import ArmDynamics
from armscout_core.description.model import HAND, arm_spec
from armscout_core.errors import InputError
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.joints import NANOSECONDS
from armscout_core.tasks.arm_task import ArmTask

FINE_TIMESTEP, COARSE_TIMESTEP = 0.005, 0.01  # s; each is half the time constant of its model's contacts
RIGID = 0.9999  # a constraint's impedance; with less, it creeps
JAMMED = 1000.0  # N·m of friction
JAMMED_ROTOR = 200.0  # timesteps' worth of the strongest damping, as a jammed joint's least rotor inertia
JAMMED_WEIGHT = 1.0  # 1/(kg·m²) at most. MuJoCo's friction creeps in proportion to a joint's inverse inertia.


class Physics:
    """A compiled model and its data, with the joints' dynamics in a form that can be changed."""

    def __init__(self, task: ArmTask, model: mujoco.MjModel) -> None:
        self.task, self.model, self.data = task, model, mujoco.MjData(model)
        self._linkage, self.rigid = task.arm.kinematics.linkage, rigid_fingers(task, model)
        self.driven = driven = self._linkage.driven[: len(task.law.home) - self.rigid]  # each motor's hinge
        self.hinges = slice(len(self._linkage.matrix) - self.rigid)  # the arm's come first in the model
        self.coupling = self._linkage.matrix[self.hinges]  # (m, n): each hinge's speed from the joints'
        self.start = task.law.home.copy()  # (n,) rad, where a reset puts the arm
        self.friction: Array = model.dof_frictionloss[driven]  # (n,) N·m; `jam` applies a change
        self.rotors: Array = model.dof_armature[driven]  # (n,) kg·m²; `refresh` applies a change
        self.modelled_friction, self.modelled_damping = self.friction.copy(), model.dof_damping[driven]
        self.seized: set[int] = set()  # for good, by a fault
        self.is_link: Array = model.body_gravcomp > 0  # the arm's bodies, and not what it carries
        self._jammed: Collection[int] = ()
        self._jamming: Array = np.zeros(len(driven))  # (n,) N·m
        self._rubbing: Array | None = None
        self._hand = model.site(HAND).id
        self._softness, self._weights = model.dof_solimp[driven, :2], model.dof_invweight0[driven]
        # MuJoCo applies damping after friction, so a light joint would give way whenever another moved.
        self._jammed_rotor = JAMMED_ROTOR * model.opt.timestep * model.dof_damping[driven].max()

    def put(self, configuration: Array, data: mujoco.MjData | None = None) -> None:
        """Sets the joint angles (n,), and those of their mimics."""
        (data or self.data).qpos[self.hinges] = self._linkage.angles(configuration)[self.hinges]

    def hand_at(self, configuration: Array) -> Array:
        """(3,) m. The arm itself does not move."""
        self.put(configuration, self._scratch)
        mujoco.mj_kinematics(self.model, self._scratch)
        return np.array(self._scratch.site_xpos[self._hand])

    def pose_at(self, configuration: Array) -> HandPose:
        return HandPose.of_matrix(self.hand_at(configuration), self._scratch.site_xmat[self._hand])

    def weight_at(self, configuration: Array) -> Array:
        """(n,) N·m that hold the arm and its payload at rest there."""
        self.hand_at(configuration)
        mujoco.mj_comPos(self.model, self._scratch)
        mujoco.mj_rne(self.model, self._scratch, 0, self._scratch.qfrc_bias)
        return np.asarray(self._scratch.qfrc_bias[self.hinges] @ self.coupling)

    def can_take(self, configuration: Array) -> bool:
        """Whether these joint angles are within the mechanical ends, and free of contact."""
        self.hand_at(configuration)
        angles, (lower, upper) = self._scratch.qpos[self.hinges], self.model.jnt_range[self.hinges].T
        if (self.model.jnt_limited[self.hinges] & ((angles < lower) | (angles > upper))).any():
            return False
        mujoco.mj_collision(self.model, self._scratch)
        return not self._scratch.ncon

    def jam(self, joints: Collection[int]) -> None:
        """Holds exactly these joints, and any that have `seized`, where they stand."""
        require_arm_joints(self.task, joints)
        model, driven, self._jammed = self.model, self.driven, joints
        jammed = np.isin(np.arange(len(driven)), [*joints, *self.seized])
        self._jamming = jammed * JAMMED
        self.rub(self._rubbing)
        model.dof_solimp[driven, :2] = np.where(jammed[:, None], RIGID, self._softness)
        model.dof_armature[driven] = np.maximum(self.rotors, jammed * self._jammed_rotor)
        model.dof_invweight0[driven] = np.minimum(self._weights, np.where(jammed, JAMMED_WEIGHT, np.inf))

    def rub(self, friction: Array | None) -> None:
        """Gives the joints that are not jammed this dry friction (n,) in N·m, or else their plain one."""
        self._rubbing, friction = friction, self.friction if friction is None else friction
        self.model.dof_frictionloss[self.driven] = np.maximum(friction, self._jamming)

    def scale(self, mass: float, friction: float) -> None:
        """`mass` also scales the rotors' inertia."""
        self._scale_links(mass)
        self.model.dof_armature *= mass
        self.rotors *= mass
        self.friction *= friction
        self.refresh()

    def match(self, dynamics: ArmDynamics) -> None:
        """Takes these in place of the model's."""
        model, nominal = self.model, self.task.arm.kinematics.model
        self._scale_links(dynamics.mass)
        for joint, own in enumerate(dynamics.per_joint(self.task.arm.profile)):
            hinge = self.driven[joint]
            self.rotors[joint] = nominal.dof_armature[hinge] if own.inertia is None else own.inertia
            self.friction[joint] = nominal.dof_frictionloss[hinge] if own.friction is None else own.friction
            model.dof_damping[hinge] = nominal.dof_damping[hinge] if own.damping is None else own.damping
            model.actuator_gainprm[joint, 0] = own.gain
        self.modelled_friction, self.modelled_damping = self.friction.copy(), model.dof_damping[self.driven]
        self.refresh()

    def refresh(self) -> None:
        """After a change of masses or frames."""
        self.model.dof_armature[self.driven] = self.rotors
        mujoco.mj_setConst(self.model, self._scratch)
        self._weights = self.model.dof_invweight0[self.driven]
        self.jam(self._jammed)

    def _scale_links(self, factor: float) -> None:
        for masses in self.model.body_mass, self.model.body_inertia:
            masses[self.is_link] *= factor

    @cached_property
    def _scratch(self) -> mujoco.MjData:
        return mujoco.MjData(self.model)


def rigid_fingers(task: ArmTask, model: mujoco.MjModel) -> int:
    """How many of the profile's joints the model lacks. They are its last, and read zero."""
    names = {model.joint(index).name for index in range(model.njnt)}
    return sum(joint.model_name not in names for joint in task.arm.profile.joints)


def require_arm_joints(task: ArmTask, joints: Collection[int]) -> None:
    if not set(joints).isdisjoint(task.arm.fingers):
        raise InputError(f"only the arm's joints, 1 to {task.arm.fingers[0]}, can seize")


def timesteps_per_period(task: ArmTask, max_timestep: float) -> int:
    return math.ceil(task.arm.period_ns / NANOSECONDS / max_timestep)


def driven_spec(task: ArmTask, max_timestep: float, fingers: Sequence[str] = ()) -> mujoco.MjSpec:
    """The arm alone. `fingers` are the model's names for those that are not rigid."""
    spec = arm_spec(task.arm.profile.model, task.arm.profile.model_names, fingers)
    spec.option.timestep = task.arm.period_ns / NANOSECONDS / timesteps_per_period(task, max_timestep)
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
            lock.data[:5] = [task.law.home[index] - spec.joint(joint.model_name).ref, 0, 0, 0, 0]
    for constraint in spec.equalities:  # locks and mimics
        constraint.solref, constraint.solimp[:2] = [2 * max_timestep, 1], RIGID
    return spec


def exclude_overlaps(spec: mujoco.MjSpec, task: ArmTask) -> None:
    """Links' shapes often overlap at their joints. MuJoCo forgives a parent and its child, but not a base."""
    model, data = task.arm.kinematics.model, task.arm.kinematics.data
    task.arm.kinematics.mass_matrix(task.law.home)  # which also finds the contacts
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
