import mujoco
import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.description.model import HAND, arm_spec
from armscout_core.description.profile import load_profile
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.corrections import FrameCorrector, turns_about
from armscout_core.robot.arm import Arm
from armscout_core.tasks.registry import load_arm_task


def test_a_batch_agrees_with_mujoco():
    task = load_arm_task(TaskConfig(task="fetch-pick-and-place"))
    positions = task.home + np.random.default_rng(0).uniform(-2, 2, (2, 5, 9))
    states = task.arm.kinematic_state(positions)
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
        assert states.points[index] == pytest.approx(points, abs=1e-9)
        assert states.jacobians[index] == pytest.approx(jacobians, abs=1e-9)
        assert states.axes[index] == pytest.approx(axes, abs=1e-9)
        assert states.turn[index] @ at_home == pytest.approx(attitude, abs=1e-9)


def test_a_corrected_chain_agrees_with_a_corrected_mujoco_model():
    profile, rng = load_profile("jaco"), np.random.default_rng(0)
    base = Arm(profile).kinematics.model.body(1).name  # which no joint moves
    safety = profile.safety.model_copy(update={"watched_bodies": (base, *profile.safety.watched_bodies)})
    arm = Arm(profile.model_copy(update={"safety": safety}))
    links, model = arm.chain.links, arm.new_model()
    corrections = turns_about(rng.normal(0, 0.1, (7, 3)), rng.normal(0, 0.3, (7, 3)))
    FrameCorrector(model.model, links).apply(corrections)
    chain, angles = Chain(links, corrections), links.home + rng.uniform(-2, 2, (4, 6))
    points, jacobians = map(np.array, zip(*map(model.watched_points, angles), strict=True))
    assert links.depths[1] == 0
    assert chain.points(angles) == pytest.approx(points, abs=1e-9)
    assert chain.state(angles).jacobians == pytest.approx(jacobians, abs=1e-9)
    assert chain.with_joint_jacobians(angles)[1] == pytest.approx(jacobians[:, 0], abs=1e-9)
