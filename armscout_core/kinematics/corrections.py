"""Where an arm's joints really are, when that is not where its model has them.

Every such error is a rigid motion between one link and the next. An arm of m hinges has m + 1 of these
frame corrections: one before each hinge, and one before the hand. They are 4×4 matrices in the base frame,
with the model at home. An encoder's offset is a correction about the joint's own axis.
"""

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND, upward
from armscout_core.kinematics.forward import Kinematics

SHORTEST_LINK = 1e-4  # m, under which a link has no direction of its own


class Links:
    """The model's m hinges and their links at home, in the base frame.

    There is a hinge for each of the n joints up to the hand, and one for each mimic.
    """

    def __init__(self, kinematics: Kinematics, home: Array) -> None:
        self.home, self.linkage = home, kinematics.linkage
        self.up = upward(kinematics.model)  # (3,), against gravity
        self.watched = kinematics.watched_points(home)[0][1:]  # (P - 1, 3) m, the watched bodies
        # (m, 3) each; and (P,), how many hinges move the hand and each watched body.
        self.axes, self.anchors, self.depths = kinematics.hinges(home)
        self.hinge_home = self.linkage.angles(home)[: len(self.axes)]  # (m,)
        hand = kinematics.hand_pose(home)
        self.hand, self.hand_turn = hand.position, hand.turn
        bodies, own = kinematics.model.jnt_bodyid, self.linkage.driven[self.linkage.driven < len(self.axes)]
        # Whether frame corrections can describe any error: no joint is beyond the hand, or shares a link.
        self.is_correctable = len(bodies) == len(self.axes) == len(set(bodies))
        ends = np.vstack([self.anchors[1:], self.hand])
        spans = ends - self.anchors
        is_short = np.linalg.norm(spans, axis=1, keepdims=True) < SHORTEST_LINK
        # Of the link that each of the n joints turns:
        self.frames: Array = kinematics.data.xmat[bodies[own]].reshape(-1, 3, 3)  # (n, 3, 3), a copy
        self.middles = ((self.anchors + ends) / 2)[own]
        self.across = np.array(
            [_across(each) for each in np.where(is_short, self.axes, spans)[own]]
        )  # (n, 2, 3)
        self.far_frames = own + 1  # the corrections at their far ends
        self.lengths = np.linalg.norm(spans, axis=1)  # (m,) m from each hinge to the next, or to the hand
        self.inertias = _pseudo_inertias(kinematics, len(self.axes))  # (m, 4, 4), as `regressors` has them
        self.moments = self.inertias[:, 3]  # (m, 4): each link's mass times its centre, and its mass
        coupling = self.linkage.matrix
        self.rotors: Array = coupling.T * kinematics.model.dof_armature @ coupling  # (n, n) kg·m²
        self.stiffness = kinematics.stiffness  # (n,) N·m per rad
        self.gravity = float(np.linalg.norm(kinematics.model.opt.gravity))  # m/s²

    def no_corrections(self) -> Array:
        return np.tile(np.eye(4), (len(self.axes) + 1, 1, 1))

    def offset_corrections(self, offsets: Array) -> Array:
        """(m, 4, 4), for each encoder's offset (n,) in rad. A mimic follows its joint's true angle."""
        return turns_about((self.linkage.matrix @ offsets)[:, None] * self.axes, self.anchors)


def turns_about(rotations: Array, pivots: Array) -> Array:
    """Rigid motions (..., 4, 4) from rotation vectors (..., 3), each about a line through its pivot."""
    angles = np.linalg.norm(rotations, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), rotations[..., None, :])
    first, second = np.sinc(angles / np.pi), np.sinc(angles / (2 * np.pi)) ** 2 / 2  # Rodrigues, safe at zero
    turn = np.eye(3) + first * cross + second * cross @ cross
    motions = np.zeros((*rotations.shape[:-1], 4, 4))
    motions[..., :3, :3], motions[..., 3, 3] = turn, 1
    motions[..., :3, 3] = pivots - (turn @ pivots[..., None])[..., 0]
    return motions


class FrameCorrector:
    """Moves the links and the hand of a compiled model, always counting from how it was at first."""

    def __init__(self, model: mujoco.MjModel, links: Links) -> None:
        self._model, self._site = model, model.site(HAND).id
        self._bodies = model.jnt_bodyid[: len(links.axes)]  # fingers and objects come after them
        data = mujoco.MjData(model)
        data.qpos[: len(links.axes)] = links.hinge_home
        mujoco.mj_kinematics(model, data)
        carriers = [*model.body_parentid[self._bodies], model.site_bodyid[self._site]]
        self._carriers = [_transform(data.xpos[body], data.xquat[body]) for body in carriers]
        self._own = [_transform(model.body_pos[body], model.body_quat[body]) for body in self._bodies]
        self._own.append(_transform(model.site_pos[self._site], model.site_quat[self._site]))
        model.site_sameframe[self._site] = 0  # or MuJoCo would skip its position

    def local_corrections(self, frame_corrections: Array) -> list[Array]:
        """Each in the frame of the body that carries its link, or the hand."""
        pairs = zip(self._carriers, frame_corrections, strict=True)
        return [np.linalg.inv(carrier) @ correction @ carrier for carrier, correction in pairs]

    def apply(self, frame_corrections: Array) -> None:
        model = self._model
        places = [(model.body_pos[body], model.body_quat[body]) for body in self._bodies]
        places.append((model.site_pos[self._site], model.site_quat[self._site]))
        for (position, quaternion), correction, own in zip(
            places, self.local_corrections(frame_corrections), self._own, strict=True
        ):
            moved = correction @ own
            position[:] = moved[:3, 3]
            mujoco.mju_mat2Quat(quaternion, moved[:3, :3].ravel())


def _transform(position: Array, quaternion: Array) -> Array:
    transform, turn = np.eye(4), np.empty(9)
    mujoco.mju_quat2Mat(turn, quaternion)
    transform[:3, :3], transform[:3, 3] = turn.reshape(3, 3), position
    return transform


def _across(direction: Array) -> Array:
    """Two unit vectors (2, 3) at right angles to `direction`, and to each other."""
    along = direction / np.linalg.norm(direction)
    first = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    first /= np.linalg.norm(first)
    return np.array([first, np.cross(along, first)])


def _pseudo_inertias(kinematics: Kinematics, hinges: int) -> Array:
    """(m, 4, 4), in the model's present configuration. What lies beyond the hand joins the last link."""
    model, inertias = kinematics.model, np.zeros((hinges + 1, 4, 4))
    depths = np.clip((model.body_jntadr + model.body_jntnum)[model.body_weldid], 0, hinges)
    frames = np.tile(np.eye(4), (model.nbody, 1, 1))
    frames[:, :3, :3], frames[:, :3, 3] = kinematics.data.ximat.reshape(-1, 3, 3), kinematics.data.xipos
    spreads = model.body_inertia.sum(axis=1, keepdims=True) / 2 - model.body_inertia
    principal = np.column_stack([spreads, model.body_mass])
    np.add.at(inertias, depths, frames * principal[:, None] @ frames.swapaxes(1, 2))
    return inertias[1:]
