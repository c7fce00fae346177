"""A MuJoCo model's visible shapes as triangles, one mesh for each body and colour."""

from collections import defaultdict
from typing import NamedTuple

import mujoco
import numpy as np
import trimesh
from trimesh import creation

from armscout_core.arrays import Array

VISIBLE_GROUPS = 3  # as in MuJoCo's viewer, whose later groups hold collision shapes
UNSET_COLOUR = 0.5, 0.5, 0.5, 1.0  # of a shape that takes its material's
_GEOM = mujoco.mjtGeom


class BodyMesh(NamedTuple):
    """In its body's frame."""

    body: int
    rgba: tuple[float, ...]
    vertices: Array  # (V, 3) m
    faces: Array  # (F, 3)


def body_meshes(model: mujoco.MjModel) -> list[BodyMesh]:
    """Without planes, which have no end."""
    parts: dict[tuple[int, tuple[float, ...]], list[trimesh.Trimesh]] = defaultdict(list)
    for geom in range(model.ngeom):
        material = model.geom_matid[geom]
        has_own = material < 0 or (model.geom_rgba[geom] != UNSET_COLOUR).any()
        rgba = model.geom_rgba[geom] if has_own else model.mat_rgba[material]
        if model.geom_group[geom] < VISIBLE_GROUPS and rgba[3] > 0 and (mesh := _mesh(model, geom)):
            pose = trimesh.transformations.quaternion_matrix(model.geom_quat[geom])
            pose[:3, 3] = model.geom_pos[geom]
            parts[int(model.geom_bodyid[geom]), tuple(rgba.tolist())].append(mesh.apply_transform(pose))
    joined = {key: trimesh.util.concatenate(meshes) for key, meshes in parts.items()}
    return [BodyMesh(*key, np.asarray(mesh.vertices), np.asarray(mesh.faces)) for key, mesh in joined.items()]


def _mesh(model: mujoco.MjModel, geom: int) -> trimesh.Trimesh | None:
    kind, size = model.geom_type[geom], model.geom_size[geom]
    if kind == _GEOM.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
        return trimesh.Trimesh(vertices.copy(), faces.copy(), process=False)
    if kind == _GEOM.mjGEOM_BOX:
        return creation.box(2 * size)
    if kind == _GEOM.mjGEOM_CYLINDER:
        return creation.cylinder(size[0], 2 * size[1])
    if kind == _GEOM.mjGEOM_CAPSULE:
        return creation.capsule(2 * size[1], size[0], count=[12, 24])
    if kind in (_GEOM.mjGEOM_SPHERE, _GEOM.mjGEOM_ELLIPSOID):
        return creation.icosphere(2).apply_scale(size[0] if kind == _GEOM.mjGEOM_SPHERE else size)
    return None
