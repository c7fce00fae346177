"""A MuJoCo model's visible shapes as triangles, one mesh for each body and colour."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose

VISIBLE_GROUPS = 3  # as in MuJoCo's viewer, whose later groups hold collision shapes
UNSET_COLOUR = 0.5, 0.5, 0.5, 1.0  # of a shape that takes its material's
SIDES = 24  # of a round shape
_GEOM = mujoco.mjtGeom


class BodyMesh(NamedTuple):
    """In its body's frame."""

    body: int
    rgba: tuple[float, ...]
    vertices: Array  # (V, 3) m
    faces: Array  # (F, 3)


def body_meshes(model: mujoco.MjModel) -> list[BodyMesh]:
    """Without planes, which have no end."""
    triangles: dict[tuple[int, tuple[float, ...]], list[tuple[Array, Array]]] = defaultdict(list)
    for geom in range(model.ngeom):
        material = model.geom_matid[geom]
        has_own = material < 0 or (model.geom_rgba[geom] != UNSET_COLOUR).any()
        rgba = model.geom_rgba[geom] if has_own else model.mat_rgba[material]
        if model.geom_group[geom] < VISIBLE_GROUPS and rgba[3] > 0 and (mesh := _mesh(model, geom)):
            turn = HandPose(model.geom_pos[geom], model.geom_quat[geom]).turn
            placed = mesh[0] @ turn.T + model.geom_pos[geom]
            triangles[int(model.geom_bodyid[geom]), tuple(rgba.tolist())].append((placed, mesh[1]))
    return [BodyMesh(*key, *_joined(parts)) for key, parts in triangles.items()]


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    faces = [own + start for (_, own), start in zip(parts, starts, strict=False)]
    return np.vstack([vertices for vertices, _ in parts]), np.vstack(faces)


def _mesh(model: mujoco.MjModel, geom: int) -> tuple[Array, Array] | None:
    """Its vertices and faces. Not by trimesh, whose import would keep the page waiting."""
    if model.geom_type[geom] == _GEOM.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return (
            model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]],
            model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]],
        )
    if (points := _outline(_GEOM(int(model.geom_type[geom])), model.geom_size[geom])) is None:
        return None
    faces = ConvexHull(points).simplices
    is_inward = np.linalg.det(points[faces]) < 0  # the shape surrounds its origin
    return points, np.where(is_inward[:, None], faces[:, ::-1], faces)


def _outline(kind: mujoco.mjtGeom, size: Array) -> Array | None:
    """(k, 3) points whose hull is that primitive."""
    if kind == _GEOM.mjGEOM_BOX:
        return np.asarray(np.array(list(product([-1, 1], repeat=3))) * size)
    around = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
    circle, up = np.stack([np.cos(around), np.sin(around), 0 * around], axis=1), np.array([0, 0, 1])
    latitudes = np.linspace(-np.pi / 2, np.pi / 2, SIDES // 2 + 1)
    ball = np.vstack([np.cos(each) * circle + np.sin(each) * up for each in latitudes])
    if kind in (_GEOM.mjGEOM_SPHERE, _GEOM.mjGEOM_ELLIPSOID):
        return np.asarray(ball * (size[0] if kind == _GEOM.mjGEOM_SPHERE else size))
    if kind in (_GEOM.mjGEOM_CYLINDER, _GEOM.mjGEOM_CAPSULE):
        end = size[0] * (circle if kind == _GEOM.mjGEOM_CYLINDER else ball)
        return np.vstack([end - size[1] * up, end + size[1] * up])
    return None
