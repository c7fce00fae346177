"""What every tab shows at one moment. It is worked out once, however many tabs there are."""

from typing import NamedTuple

import mujoco
import numpy as np

from armscout.viewing.shapes import Colour, Shape, Snapshot
from armscout.viewing.stage import Stage
from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose

NINETY_PERCENT = 2.5  # standard deviations, for the ellipsoid that holds that much of a normal in space
STILL = 1e-4  # m, or of a quaternion: less is a sensor's noise, and not worth a browser's time


class Ellipsoid(NamedTuple):
    """Where the hand is likely to be."""

    pose: HandPose
    radii: tuple[float, ...]  # m


class Picture(NamedTuple):
    """The arm, and what is drawn beside it."""

    seen: Snapshot
    links: Array  # (bodies, 7): each one's position and quaternion in its parent's frame
    marks: list[Shape]
    doubt: Ellipsoid | None
    is_provisional: bool  # whether the faults are only suspected
    dragged: Array | None  # (3,) m, any goal that may be sent. It is a new object whenever it has moved.
    dragged_colour: Colour


def link_poses(stage: Stage) -> Array:
    """As `Picture.links`. A joint that turns then changes one quaternion, and nothing beyond it."""
    data, parents = stage.data, stage.model.body_parentid
    poses = np.empty((len(parents), 7))
    ways = data.xpos - data.xpos[parents]
    poses[:, :3] = np.einsum("bi,bij->bj", ways, data.xmat[parents].reshape(-1, 3, 3))
    for pose, undone, own in zip(poses, data.xquat[parents] * [1, -1, -1, -1], data.xquat, strict=True):
        mujoco.mju_mulQuat(pose[3:], undone, own)
    return poses


def doubt_of(hand: Array | None, covariance: Array | None) -> Ellipsoid | None:
    """`covariance` is (3, 3) in m²."""
    if hand is None or covariance is None:
        return None
    (variances, axes), turn = np.linalg.eigh(covariance), np.empty(4)
    mujoco.mju_mat2Quat(turn, (axes * np.sign(np.linalg.det(axes))).ravel())
    radii = NINETY_PERCENT * np.sqrt(np.maximum(variances, STILL**2))
    return Ellipsoid(HandPose(hand, turn), tuple(radii.round(4).tolist()))
