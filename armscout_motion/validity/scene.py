"""An arm among its table and obstacles, in MuJoCo."""

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import arm_spec
from armscout_core.description.scenery import OBSTACLE, TABLE, add_obstacles, add_table
from armscout_core.kinematics.chain import Chain, cross
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.kinematics.fingers import Fingers
from armscout_core.safety.limits.shape import FLUSH
from armscout_core.tasks.recover import RecoverTask

LONGEST_QUERY = 0.203  # m, beyond which no gap is asked for
CLOSE = 0.04  # m at home, under which two links are built to pass each other closely
HOME_SHARE = 0.7  # of the gap that two parts have at home, which is always enough


class PlanningScene:
    """The geometry for collision checks. It is slow to build, serves any model, and is not thread-safe.

    A part is a link with all that is fixed to it, the table, or one obstacle. Gaps are in m.
    """

    def __init__(self, task: RecoverTask, *, has_table: bool = True) -> None:
        self.task, profile, self._linkage = task, task.arm.profile, task.links.linkage
        self.is_continuous = np.array([joint.range is None for joint in profile.joints])
        self.end_stops = np.array([joint.range or (-np.inf, np.inf) for joint in profile.joints]).T  # (2, n)

        spec = arm_spec(profile.model, profile.model_names)
        if has_table:
            add_table(spec, profile)
        add_obstacles(spec, profile)
        self._model = model = spec.compile()
        model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE.value
        model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_MULTICCD.value
        self._data, self._corrector = mujoco.MjData(model), FrameCorrector(model, task.links)
        self._chain = task.arm.chain  # that the links are placed by
        self._fingers = Fingers(profile) if profile.gripper else None
        is_scenery = [model.geom(geom).name.startswith((TABLE, OBSTACLE)) for geom in range(model.ngeom)]
        self._is_obstacle = np.array(
            [model.geom(geom).name.startswith(OBSTACLE) for geom in range(model.ngeom)]
        )
        parts = np.where(
            is_scenery, model.nbody + np.cumsum(is_scenery), model.body_weldid[model.geom_bodyid]
        )
        self._parts, is_link = parts, np.logical_not(is_scenery)
        self._at_home = self._gaps_at_home(LONGEST_QUERY * task.scale)
        self._enough = _enough(self._at_home)
        is_close = (self._at_home > FLUSH) & (self._at_home < CLOSE * task.scale)
        self._is_close = is_close & np.outer(is_link, is_link)

    def close_fingers(self, closure: float) -> None:
        if self._fingers:
            self._fingers.pose(self._model, closure)

    def least_gaps(self, chain: Chain, configurations: Array, within: Array, swing: float = 0.0) -> Array:
        """(N,), for configurations (N, n). A gap beyond `within` (N,) is given as that.

        A gap to an obstacle allows for the whole arm being turned by `swing` rad about its first joint.
        """
        gaps = within.copy()
        for index, angles in enumerate(self._linkage.angles(chain.link_angles(configurations))):
            gaps[index] = self._contact_gaps(chain, angles, within[index], swing).min(initial=within[index])
        return gaps

    def near_gaps(
        self, chain: Chain, configuration: Array, within: float, swing: float = 0.0
    ) -> tuple[Array, Array]:
        """The gaps (k,) that are less than `within`, and their derivatives (k, n) by the joint angles."""
        model, data = self._model, self._data
        gaps = self._contact_gaps(
            chain, self._linkage.angles(chain.link_angles(configuration)), within, swing
        )
        mujoco.mj_comPos(model, data)
        counted, contacts = np.flatnonzero(gaps < within), data.contact
        sides = np.empty((len(counted), 2, 3, model.nv))
        for jacobians, contact in zip(sides, counted, strict=True):
            for jacobian, body in zip(jacobians, model.geom_bodyid[contacts.geom[contact]], strict=True):
                mujoco.mj_jac(model, data, jacobian, None, contacts.pos[contact], body)
        gradients = np.einsum("kx,kxm->km", contacts.frame[counted, :3], sides[:, 1] - sides[:, 0])
        return gaps[counted], gradients @ self._linkage.matrix

    def nearest_thing(self, chain: Chain, configuration: Array, within: float, swing: float = 0.0) -> str:
        """What the arm comes nearest to, for a person."""
        gaps = self._contact_gaps(
            chain, self._linkage.angles(chain.link_angles(configuration)), within, swing
        )
        nearest = self._data.contact.geom[gaps.argmin()] if len(gaps) else []
        for name in (self._model.geom(geom).name for geom in nearest):
            if name.startswith((TABLE, OBSTACLE)):
                return "the table" if name == TABLE else f"the obstacle {name.removeprefix(OBSTACLE)!r}"
        return "itself"

    def _contact_gaps(self, chain: Chain, hinge_angles: Array, within: float, swing: float) -> Array:
        """One for each of MuJoCo's contacts, and infinite where it does not matter."""
        swing *= self._is_obstacle.any()
        self._collide(chain, hinge_angles, within + swing * self.task.links.lengths.sum())
        if not self._data.ncon:
            return np.zeros(0)
        contacts, links = self._data.contact, self.task.links
        gaps, geoms = contacts.dist, contacts.geom
        is_counted = gaps < self._enough[geoms[:, 0], geoms[:, 1]]
        if swing:
            radii = np.linalg.norm(cross(links.axes[0], contacts.pos - links.anchors[0]), axis=1)
            gaps = gaps - swing * radii * self._is_obstacle[geoms].any(axis=1)
        return np.where(is_counted, gaps, np.inf)

    def _collide(self, chain: Chain, hinge_angles: Array, within: float) -> None:
        if chain is not self._chain:
            self._chain = chain
            self._corrector.apply(chain.frame_corrections)
            if self._is_close.any():  # a bend may bring such links nearer in every pose, and must not bar all
                bent = np.minimum(self._at_home, self._gaps_at_home(CLOSE * self.task.scale))
                self._enough = _enough(np.where(self._is_close, bent, self._at_home))
        self._model.opt.o_margin, self._data.qpos[:] = within, hinge_angles
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)

    def _gaps_at_home(self, within: float) -> Array:
        """For each two shapes: that of their parts, or infinity if it is beyond `within`."""
        self._collide(self._chain, self.task.links.hinge_home, within)
        contacts, parts, count = self._data.contact, self._parts, self._parts.max() + 1
        at_home, (ones, others) = np.full((count, count), np.inf), parts[contacts.geom].T
        np.minimum.at(at_home, (ones, others), contacts.dist)
        return np.asarray(np.minimum(at_home, at_home.T)[np.ix_(parts, parts)])


def _enough(at_home: Array) -> Array:
    """Links that are always close, or that overlap at a joint, need no margin."""
    return np.where(at_home > FLUSH, HOME_SHARE * at_home, -np.inf)
