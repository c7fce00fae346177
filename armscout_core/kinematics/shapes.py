"""The distances between an arm's links, and from them to the obstacles that its profile lists."""

from copy import copy
from itertools import combinations
from typing import Any

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import arm_spec, naming_model
from armscout_core.description.profile import RobotProfile
from armscout_core.description.scenery import OBSTACLE, add_obstacles
from armscout_core.kinematics.forward import Linkage
from armscout_core.kinematics.hulls import HULL, add_hulls, geom_points

FAR = 100.0  # m, beyond which a distance is not worked out


class Shapes:
    """An arm's collision pairs, and the distance across each.

    A pair is two shapes that could meet: a link's hull, and another's, a part of the base or an obstacle.

    Not thread-safe: it reuses one MuJoCo workspace. `subset` gives one with a workspace of its own.
    """

    def __init__(self, profile: RobotProfile) -> None:
        with naming_model(profile.model.file):
            fingers = profile.gripper.joints if profile.gripper else ()
            spec = arm_spec(profile.model, profile.model_names, fingers)
            self._linkage = Linkage(spec, profile.model_names)
            add_hulls(spec)
            add_obstacles(spec, profile)
            self._model = model = spec.compile()
        model.opt.disableflags = 0  # a model may ask for a collider that gives no distances
        self._data = mujoco.MjData(model)
        self._geoms = np.array(_pairs(model), dtype=int).reshape(-1, 2)  # the second is nearer the hand
        # (geoms,) joints that move each
        depths = np.maximum(model.body_jntadr + model.body_jntnum, 0)[model.body_weldid[model.geom_bodyid]]
        inner, outer = depths[self._geoms].T[..., None]
        self._is_between = (inner <= np.arange(model.nv)) & (np.arange(model.nv) < outer)  # (pairs, m)
        mujoco.mj_kinematics(model, self._data)
        radii = np.zeros((model.ngeom, model.nv))
        for geom in np.unique(self._geoms):
            radii[geom] = _radii(geom_points(model, self._data, geom), depths[geom], self._data)
        # (pairs, n) m/rad: no joint changes a distance faster, in any configuration.
        self.levers: Array = (radii[self._geoms].min(axis=1) * self._is_between) @ np.abs(
            self._linkage.matrix
        )

    def __len__(self) -> int:
        return len(self._geoms)

    def subset(self, kept: Array) -> "Shapes":
        """With the pairs for which `kept` is true."""
        subset = copy(self)
        subset._data, subset._geoms = mujoco.MjData(self._model), self._geoms[kept]
        subset._is_between, subset.levers = self._is_between[kept], self.levers[kept]
        return subset

    def obstacle(self, pair: int) -> str | None:
        """Its name, or None for a pair of the arm's own shapes."""
        name = str(self._model.geom(self._geoms[pair, 0]).name)
        return name.removeprefix(OBSTACLE) if name.startswith(OBSTACLE) else None

    def distances(self, position: Array) -> Array:
        """(pairs,) m at the joint angles (n,). They are negative where shapes overlap."""
        model, data = self._model, self._data
        data.qpos[:] = self._linkage.angles(position)
        mujoco.mj_kinematics(model, data)
        return np.array(
            [mujoco.mj_geomDistance(model, data, *two, FAR, None) for two in self._geoms.tolist()]
        )

    def measure(self, positions: Array, rows: Array, pairs: Array) -> tuple[Array, Array]:
        """K distances in m and their derivatives (K, n): of `pairs[k]` at `positions[rows[k]]`."""
        model, data, angles = self._model, self._data, self._linkage.angles(positions)
        distances, ends = np.empty(len(pairs)), np.empty((len(pairs), 6))
        jacobians, placed = np.empty((len(pairs), 3, model.nv)), None
        geoms = self._geoms[pairs]
        bodies = model.geom_bodyid[geoms[:, 1]].tolist()
        for index, (row, two, body) in enumerate(zip(rows.tolist(), geoms.tolist(), bodies, strict=True)):
            if row != placed:
                placed, data.qpos[:] = row, angles[row]
                mujoco.mj_kinematics(model, data)
                mujoco.mj_comPos(model, data)
            distances[index] = mujoco.mj_geomDistance(model, data, *two, FAR, nearest := ends[index])
            mujoco.mj_jac(model, data, jacobians[index], None, nearest[3:], body)
        apart = (ends[:, 3:] - ends[:, :3]) / np.where(distances, distances, np.inf)[:, None]
        rates = (apart[:, None] @ jacobians)[:, 0] * self._is_between[pairs]
        return distances, rates @ self._linkage.matrix


def _radii(points: Array, depth: int, data: Any) -> Array:
    """(m,) m from each joint's axis that `points` never exceed. The first `depth` joints move them."""
    anchors = data.xanchor
    along = np.cumsum(np.linalg.norm(np.diff(anchors, axis=0, prepend=anchors[:1]), axis=1))  # m of chain
    radii = np.empty(len(anchors))
    for own, side in (depth - 1, slice(depth)), (depth, slice(depth, None)):
        if 0 <= own < len(anchors):  # the joint at this end of their link
            offsets = points - anchors[own]
            radii[side] = np.linalg.norm(offsets, axis=1).max() + np.abs(along[side] - along[own])
            radii[own] = np.linalg.norm(np.cross(offsets, data.xaxis[own]), axis=1).max()
    return radii


def _pairs(model: Any) -> list[tuple[int, int]]:
    """Not a link and its parent, which meet at their joint, nor those that the model excludes."""
    weld, bodies = model.body_weldid, model.geom_bodyid
    links = [geom for geom in range(model.ngeom) if model.geom(geom).name.startswith(HULL)]
    is_solid = (model.geom_contype | model.geom_conaffinity) > 0
    fixed = np.flatnonzero(is_solid & (weld[bodies] == 0)).tolist()
    obstacles = [geom for geom in fixed if model.geom(geom).name.startswith(OBSTACLE)]
    parts = np.where(weld, weld, np.arange(model.nbody))  # each body of the base counts by itself
    excluded = [{*parts[list(divmod(signature, 2**16))]} for signature in model.exclude_signature]
    own = [(geom, link) for geom in fixed if geom not in obstacles for link in links[1:]]
    own += [
        (links[inner], links[outer])
        for inner, outer in combinations(range(len(links)), 2)
        if outer > inner + 1
    ]
    allowed = [two for two in own if {*parts[bodies[list(two)]]} not in excluded]
    return allowed + [(obstacle, link) for obstacle in obstacles for link in links]
