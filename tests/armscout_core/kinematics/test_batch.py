import mujoco
import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.description.model import HAND, arm_spec
from armscout_core.tasks.registry import load_arm_task


def test_batched_kinematics_agree_with_mujoco():
    task = load_arm_task(TaskConfig(task="fetch-pick-and-place"))
    positions = task.home + np.random.default_rng(0).uniform(-2, 2, (2, 5, 9))
    poses = task.arm.pose(positions)
    model = arm_spec(task.arm.profile.model, task.arm.profile.model_names).compile()
    data, hand = mujoco.MjData(model), model.site(HAND).id

    def attitude_and_axes(position):
        data.qpos[:], axes = position, np.zeros((3, 9))
        mujoco.mj_forward(model, data)
        mujoco.mj_jacSite(model, data, None, axes, hand)
        return data.site_xmat[hand].reshape(3, 3).copy(), axes

    at_home = attitude_and_axes(task.home)[0]
    for index in np.ndindex(2, 5):
        points, jacobians = task.arm.kinematics.watched_points(positions[index])
        attitude, axes = attitude_and_axes(positions[index])
        assert poses.points[index] == pytest.approx(points, abs=1e-9)
        assert poses.jacobians[index] == pytest.approx(jacobians, abs=1e-9)
        assert poses.axes[index] == pytest.approx(axes, abs=1e-9)
        assert poses.turn[index] @ at_home == pytest.approx(attitude, abs=1e-9)
