"""Where the arm may go in practice: near home, and well clear of the table, the box and itself."""

import mujoco
import numpy as np

from armscout_core.arrays import Array
from armscout_core.description.model import arm_spec
from armscout_core.description.scenery import add_obstacles
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import FrameCorrector
from armscout_core.robot.calibrated_model import CalibratedModel
from armscout_core.safety.law import SafetyLaw
from armscout_core.safety.limits.box import BoxLimit
from armscout_core.tasks.recover import RecoverTask

RANGE_SHARE = 0.88  # of each range about home. Nearer its ends, the safety law leaves too little torque.
END_STOP = 0.05  # rad kept from a joint's mechanical end
PATH_STEP = 0.12  # rad between the poses that are checked along a leg
FLUSH = 0.0002  # m at home, within which two links slide on each other, so that their gap says nothing
HOME_SHARE = 0.7  # of the gap that two links have at home, which is always enough


class Workspace:
    def __init__(self, task: RecoverTask) -> None:
        self._task, self._law, self._nominal = task, task.law, task.arm.new_model()
        spec = arm_spec(task.arm.profile.model, task.arm.profile.model_names)
        add_obstacles(spec, task.arm.profile)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._corrector = FrameCorrector(self._model, task.links)
        self._ends = np.array([joint.range or (-np.inf, np.inf) for joint in task.arm.profile.joints]).T
        self._watched = [self._model.body(name).id for name in task.arm.profile.safety.watched_bodies]
        self._guards_shapes = task.law.shapes.fork()
        self._true_box = BoxLimit(task.arm.profile.safety)
        self._chain: Chain | None = None
        self._home_gaps = self._gaps(task.home, within=5 * task.definition.goal_radius)

    def ranges(self, model: CalibratedModel, doubt: Array | float = 0.0) -> tuple[Array, Array]:
        """The least and the greatest angles. `doubt` is the rad by which each encoder may be further off."""
        home, limits = self._task.home, self._law.range
        ends = self._ends - model.encoder_offsets
        low = np.maximum(home + RANGE_SHARE * (limits.lower - home), ends[0] + END_STOP + doubt)
        high = np.minimum(home + RANGE_SHARE * (limits.upper - home), ends[1] - END_STOP - doubt)
        return np.minimum(low, home), np.maximum(high, home)

    def path(self, start: Array, end: Array) -> Array:
        """The poses (K, n) to check on a leg, from its end backwards."""
        count = int(np.abs(end - start).max() / PATH_STEP) + 1
        return np.asarray(end + np.arange(count)[:, None] / count * (start - end))

    def is_clear(self, poses: Array, chain: Chain, margins: Array, *, may_creep: bool = False) -> bool:
        """`margins` (K,) are the m to keep from the table and between links, by the corrected model."""
        if chain is not self._chain:
            self._chain = chain
            self._corrector.apply(chain.frame_corrections)
        safety = self._task.arm.profile.safety
        law = self._task.cell.work_law if may_creep else self._law
        for pose, hand, margin in zip(poses, chain.hands(poses), margins, strict=True):
            if hand[2] - safety.table_height < safety.clearance + margin or not self._is_lawful(pose, law):
                return False
            for links, gap in self._gaps(pose, within=margin).items():
                if (
                    gap < HOME_SHARE * self._home_gaps.get(links, np.inf)
                    and self._home_gaps.get(links, 1) > FLUSH
                ):
                    return False
            if may_creep and self._true_box.excess(np.vstack([hand, self._data.xpos[self._watched]])) > 0:
                return False
        return True

    def _is_lawful(self, pose: Array, law: SafetyLaw) -> bool:
        """The guard judges by the uncorrected model."""
        if self._guards_shapes.gaps(pose).near.min(initial=np.inf) < 0:
            return False
        hand = self._nominal.hand(pose)
        return law.box.excess(np.vstack([hand, self._nominal.data.xpos[self._watched]])) < 0

    def _gaps(self, pose: Array, within: float) -> dict[tuple[int, int], float]:
        """m between each two links that are no further apart than `within`."""
        model, data = self._model, self._data
        model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE.value
        model.opt.o_margin, data.qpos[:] = within, self._nominal.linkage.angles(pose)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        gaps: dict[tuple[int, int], float] = {}
        links = np.sort(model.body_weldid[model.geom_bodyid[data.contact.geom]], axis=1).tolist()
        for (one, other), gap in zip(links, data.contact.dist.tolist(), strict=True):
            gaps[one, other] = min(gap, gaps.get((one, other), gap))
        return gaps
