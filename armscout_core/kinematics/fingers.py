"""A gripper's fingers in a model that holds them rigid."""

import mujoco
import numpy as np

from armscout_core.description.model import arm_spec, naming_model
from armscout_core.description.profile import RobotProfile


class Fingers:
    """Places a model's rigid fingers, by a twin of the model in which they have their joints."""

    def __init__(self, profile: RobotProfile) -> None:
        assert profile.gripper
        self._gripper = profile.gripper
        with naming_model(profile.model.file):
            self._twin = arm_spec(profile.model, profile.model_names, self._gripper.joints).compile()
        self._data = mujoco.MjData(self._twin)
        self._joints = slice(-len(self._gripper.joints), None)

    def pose(self, model: mujoco.MjModel, closure: float) -> None:
        """`closure` goes from 0, which is open, to 1."""
        twin, data = self._twin, self._data
        data.qpos[self._joints] = self._gripper.positions(closure)
        mujoco.mj_kinematics(twin, data)
        for body in twin.jnt_bodyid[self._joints]:
            parent = twin.body_parentid[body]
            into_parent = data.xmat[parent].reshape(3, 3).T
            model.body_pos[body] = into_parent @ (data.xpos[body] - data.xpos[parent])
            turn = np.ravel(into_parent @ data.xmat[body].reshape(3, 3))
            mujoco.mju_mat2Quat(model.body_quat[body], turn)
