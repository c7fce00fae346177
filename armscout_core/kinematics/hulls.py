"""One convex shape for each moving link, so that a distance costs the same however detailed the model is."""

from itertools import product
from typing import Any

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from armscout_core.arrays import Array
from armscout_core.description.model import HAND

HULL = "armscout/hull/"
BARE_RADIUS = 0.01  # m, of a link that has no shape
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_LATITUDES, _LONGITUDES = np.meshgrid(np.radians(np.arange(-90, 91, 15)), np.radians(np.arange(0, 360, 15)))
BALL = (
    np.stack(
        [
            np.cos(_LATITUDES) * np.cos(_LONGITUDES),
            np.cos(_LATITUDES) * np.sin(_LONGITUDES),
            np.sin(_LATITUDES),
        ]
    )
    .reshape(3, -1)
    .T
)  # points on the unit sphere, whose hull is at most 2% smaller
RIM = BALL[BALL[:, 2] == 0]


def add_hulls(spec: mujoco.MjSpec) -> None:
    """Adds a geom to each link from the base to the hand. The hand's holds its fingers, open or closed."""
    model = spec.compile()
    data, bodies, (links, owners) = mujoco.MjData(model), spec.bodies, carriers(model)
    clouds: dict[int, list[Array]] = {link: [] for link in links}
    is_finger = ~np.isin(model.jnt_bodyid, links)
    for fingers in (model.qpos0, *model.jnt_range.T)[: 3 if is_finger.any() else 1]:
        data.qpos[:] = np.where(is_finger, fingers, model.qpos0)
        mujoco.mj_kinematics(model, data)
        for link in links:
            clouds[link].append(link_points(model, data, link, owners))
    for link in links:
        points = np.vstack(clouds[link])
        points = points[ConvexHull(points).vertices]
        own = (points - data.xpos[link]) @ data.xmat[link].reshape(3, 3)
        name = spec.add_mesh(name=f"{HULL}{link}", uservert=own.ravel(), scale=[1, 1, 1]).name
        geom = bodies[link].add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, mass=0)
        geom.pos, geom.quat, geom.fromto[0], geom.contype = (
            [0, 0, 0],
            [1, 0, 0, 0],
            np.nan,
            1,
        )  # not the defaults'
        geom.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def carriers(model: Any) -> tuple[list[int], Array]:
    """The body of each link from the base to the hand, and which of those carries each body."""
    links: list[int] = []
    link = model.body_weldid[model.site(HAND).bodyid[0]]
    while link:
        links, link = [link, *links], model.body_weldid[model.body_parentid[link]]
    owners = np.zeros(model.nbody, dtype=int)
    for body in range(1, model.nbody):
        owners[body] = body if body in links else owners[model.body_parentid[body]]
    return links, owners


def geom_points(model: Any, data: Any, geom: int) -> Array:
    """(k, 3) m in the base frame, whose convex hull is the geom's."""
    return np.asarray(_own_points(model, geom) @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])


def link_points(model: Any, data: Any, link: int, owners: Array) -> Array:
    """(k, 3) m in the base frame: of its collision shapes, or else its visual ones, or else its joints."""
    geoms = np.flatnonzero(owners[model.geom_bodyid] == link)
    solid = geoms[(model.geom_contype | model.geom_conaffinity)[geoms] > 0]
    if len(geoms):
        return np.vstack(
            [geom_points(model, data, geom) for geom in (solid if len(solid) else geoms).tolist()]
        )
    joints = (model.jnt_bodyid == link) | (owners[model.body_parentid[model.jnt_bodyid]] == link)
    hand = [data.site(HAND).xpos] * int(owners[model.site(HAND).bodyid[0]] == link)
    return np.vstack([end + BARE_RADIUS * BALL for end in [*data.xanchor[joints], *hand]])


def _own_points(model: Any, geom: int) -> Array:
    """(k, 3) m in its own frame."""
    kinds, size, mesh = mujoco.mjtGeom, model.geom_size[geom], model.geom_dataid[geom]
    ends = [0, 0, size[1]], [0, 0, -size[1]]
    match kinds(model.geom_type[geom]):
        case kinds.mjGEOM_MESH:
            return np.array(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]])
        case kinds.mjGEOM_SPHERE:
            return np.asarray(size[0] * BALL)
        case kinds.mjGEOM_ELLIPSOID:
            return np.asarray(size * BALL)
        case kinds.mjGEOM_CAPSULE:
            return np.vstack([size[0] * BALL + end for end in ends])
        case kinds.mjGEOM_CYLINDER:
            return np.vstack([size[0] * RIM + end for end in ends])
    return np.asarray(model.geom_aabb[geom, :3] + model.geom_aabb[geom, 3:] * CORNERS)
