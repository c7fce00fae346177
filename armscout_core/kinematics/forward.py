"""An arm's MuJoCo model: its masses, its weight, and the description that a `Chain` is read from."""

from collections.abc import Sequence

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND, arm_spec, couplings, named, naming_model
from armscout_core.description.profile import ModelFiles, RobotProfile
from armscout_core.kinematics.poses import HandPose


class Linkage:
    """The model's m joints from the profile's n. They are the same, unless some mimic others."""

    def __init__(self, spec: mujoco.MjSpec, driven: list[str]) -> None:
        names = [joint.name for joint in spec.joints]
        self.driven = np.array([names.index(name) for name in driven])
        self.matrix, self._offset = np.eye(len(names))[:, self.driven], np.zeros(len(names))
        for name, coupling in couplings(spec).items():
            row, (offset, factor) = names.index(name), coupling.data[:2]
            self.matrix[row, driven.index(coupling.name2)] = factor
            self._offset[row] = offset + spec.joint(name).ref - factor * spec.joint(coupling.name2).ref

    def angles(self, position: Array) -> Array:
        """(..., m) from (..., n)."""
        return np.asarray(position @ self.matrix.T + self._offset)


class Kinematics:
    """An arm's compiled MuJoCo model. Positions are in m in the base frame.

    Not thread-safe: it reuses one MuJoCo workspace.
    """

    def __init__(self, files: ModelFiles, joints: list[str], watched_bodies: Sequence[str]) -> None:
        with naming_model(files.file):
            spec = arm_spec(files, joints)
            self.model = model = spec.compile()
            watched = [named(spec.bodies, "body", name) for name in watched_bodies]
        self._site, self._bodies = model.site(HAND).id, [model.body(body.name).id for body in watched]
        self.data, self.linkage = mujoco.MjData(model), Linkage(spec, joints)
        squares = self.linkage.matrix**2
        self.damping: Array = model.dof_damping @ squares  # (n,) N·m per rad/s
        self.friction: Array = model.dof_frictionloss @ np.abs(self.linkage.matrix)  # (n,) N·m
        self.stiffness: Array = model.jnt_stiffness @ squares  # (n,) N·m per rad

    @classmethod
    def of(cls, profile: RobotProfile) -> "Kinematics":
        return cls(profile.model, profile.model_names, profile.safety.watched_bodies)

    # `Chain` is our forward kinematics. These three stay for one configuration at a time, as the guard and a
    # reach task ask in each period: `hand` takes a sixth of the chain's time, and `watched_points` a third.

    def hand(self, position: Array) -> Array:
        """The hand's position (3,) at joint angles (n,)."""
        self.data.qpos[:] = self.linkage.angles(position)
        mujoco.mj_kinematics(self.model, self.data)
        return np.array(self.data.site_xpos[self._site])

    def hand_pose(self, position: Array) -> HandPose:
        return HandPose.of_matrix(self.hand(position), self.data.site_xmat[self._site])

    def watched_points(self, position: Array) -> tuple[Array, Array]:
        """The hand and then the watched bodies: positions (P, 3) and Jacobians (P, 3, n)."""
        points = np.vstack([self.hand(position), self.data.xpos[self._bodies]])
        mujoco.mj_comPos(self.model, self.data)
        jacobians = np.empty((len(points), 3, self.model.nv))
        mujoco.mj_jacSite(self.model, self.data, jacobians[0], None, self._site)
        for jacobian, body in zip(jacobians[1:], self._bodies, strict=True):
            mujoco.mj_jacBody(self.model, self.data, jacobian, None, body)
        return points, jacobians @ self.linkage.matrix

    def hinges(self, position: Array) -> tuple[Array, Array, Array]:
        """The axes and anchors (k, 3) of the joints up to the hand, and how many move each watched point."""
        self.hand(position)
        model = self.model
        welded = model.body_weldid[[model.site_bodyid[self._site], *self._bodies]]
        depths = np.maximum(model.body_jntadr[welded] + model.body_jntnum[welded], 0)
        return self.data.xaxis[: depths[0]].copy(), self.data.xanchor[: depths[0]].copy(), depths

    def gravity_torques(self, position: Array) -> Array:
        """(n,) N·m that hold the arm still."""
        self.hand(position)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_comVel(self.model, self.data)
        torques = np.empty(self.model.nv)
        mujoco.mj_rne(self.model, self.data, 0, torques)
        return np.asarray(torques @ self.linkage.matrix)

    def mass_matrix(self, position: Array) -> Array:
        """(n, n), in kg·m²."""
        self.data.qpos[:] = self.linkage.angles(position)
        mujoco.mj_forward(self.model, self.data)
        motions = np.ascontiguousarray(self.linkage.matrix.T)
        momenta = np.empty_like(motions)
        for momentum, motion in zip(momenta, motions, strict=True):
            mujoco.mj_mulM(self.model, self.data, momentum, motion)
        return np.asarray(momenta @ self.linkage.matrix)
