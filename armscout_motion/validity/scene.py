"""The corrected arm among its table and obstacles, in MuJoCo."""

import mink
import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import HAND, arm_spec
from armscout_core.description.scenery import OBSTACLE, TABLE, add_obstacles, add_table
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.kinematics.fingers import Fingers
from armscout_core.tasks.recover import RecoverTask
from armscout_motion.validity.practice_space import FLUSH, HOME_SHARE


class Scene:
    """A part is a link with all that is fixed to it, the table, or one obstacle. Gaps are in m."""

    def __init__(self, task: RecoverTask, frame_corrections: Array, furthest_sight: float) -> None:
        profile, self._linkage = task.arm.profile, task.arm.kinematics.linkage
        spec = arm_spec(profile.model, profile.model_names)
        add_table(spec, profile)
        add_obstacles(spec, profile)
        self._model = model = spec.compile()
        model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE.value
        model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_MULTICCD.value
        model.jnt_limited[:] = False  # an encoder's offset moves the ranges, so they are kept elsewhere
        self.configuration = mink.Configuration(model)
        self._data, self._hand = self.configuration.data, model.site(HAND).id
        self._watched = [model.body(name).id for name in profile.safety.watched_bodies]
        self._fingers = Fingers(profile) if profile.gripper else None
        is_scenery = [model.geom(geom).name.startswith((TABLE, OBSTACLE)) for geom in range(model.ngeom)]
        self._parts = np.where(
            is_scenery, model.nbody + np.cumsum(is_scenery), model.body_weldid[model.geom_bodyid]
        )
        self._enough = self._gaps_that_are_enough(task.home, furthest_sight)
        FrameCorrector(model, task.links).apply(frame_corrections)

    def close_fingers(self, closure: float) -> None:
        if self._fingers:
            self._fingers.pose(self._model, closure)

    def survey(self, poses: Array, sights: Array) -> tuple[Array, Array]:
        """For poses (N, n): the least gaps (N,), up to `sights` (N,), and the watched points (N, P, 3)."""
        gaps, points = sights.copy(), np.empty((len(poses), 1 + len(self._watched), 3))
        for index, angles in enumerate(self._linkage.angles(poses)):
            self._collide(angles, sights[index])
            gaps[index] = self._data.contact.dist[self._counted()].min(initial=sights[index])
            points[index, 0], points[index, 1:] = (
                self._data.site_xpos[self._hand],
                self._data.xpos[self._watched],
            )
        return gaps, points

    def near_gaps(self, pose: Array, sight: float) -> tuple[Array, Array]:
        """The gaps (k,) that are less than `sight`, and their derivatives (k, n) by the joint angles."""
        model, data = self._model, self._data
        self._collide(self._linkage.angles(pose), sight)
        mujoco.mj_comPos(model, data)
        counted, contacts = np.flatnonzero(self._counted()), data.contact
        sides = np.empty((len(counted), 2, 3, model.nv))
        for jacobians, contact in zip(sides, counted, strict=True):
            for jacobian, body in zip(jacobians, model.geom_bodyid[contacts.geom[contact]], strict=True):
                mujoco.mj_jac(model, data, jacobian, None, contacts.pos[contact], body)
        rates = np.einsum("kx,kxm->km", contacts.frame[counted, :3], sides[:, 1] - sides[:, 0])
        return contacts.dist[counted], rates @ self._linkage.matrix

    def watched_points(self) -> Array:
        """(P, 3), at the pose that was last looked at."""
        return np.vstack([self._data.site_xpos[self._hand], self._data.xpos[self._watched]])

    def nearest_thing(self, pose: Array, sight: float) -> str:
        """What the arm comes nearest to, for a person."""
        self._collide(self._linkage.angles(pose), sight)
        contacts = self._data.contact
        nearest = (
            contacts.geom[np.where(self._counted(), contacts.dist, np.inf).argmin()] if len(contacts) else []
        )
        for name in (self._model.geom(geom).name for geom in nearest):
            if name.startswith((TABLE, OBSTACLE)):
                return "the table" if name == TABLE else f"the obstacle {name.removeprefix(OBSTACLE)!r}"
        return "itself"

    def _collide(self, hinge_angles: Array, sight: float) -> None:
        self._model.opt.o_margin, self._data.qpos[:] = sight, hinge_angles
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)

    def _counted(self) -> Array:
        """For each contact, whether its gap matters."""
        contacts = self._data.contact
        geoms = contacts.geom
        return np.asarray(contacts.dist < self._enough[geoms[:, 0], geoms[:, 1]])

    def _gaps_that_are_enough(self, home: Array, sight: float) -> Array:
        """For each two shapes. Links that are always close, or that overlap at a joint, need no margin."""
        self._collide(self._linkage.angles(home), sight)
        contacts, count = self._data.contact, self._parts.max() + 1
        at_home, (ones, others) = np.full((count, count), np.inf), self._parts[contacts.geom].T
        np.minimum.at(at_home, (ones, others), contacts.dist)
        at_home = np.minimum(at_home, at_home.T)
        enough = np.where(at_home > FLUSH, HOME_SHARE * at_home, -np.inf)
        return np.asarray(enough[np.ix_(self._parts, self._parts)])
