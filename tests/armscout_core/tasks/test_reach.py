import numpy as np
import pytest

from armscout_core.config.run_config import TaskConfig
from armscout_core.description.profile import load_profile
from armscout_core.errors import InputError
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.registry import load_arm_task
from rigs.profiles import write_profile


def test_the_observation_holds_the_free_joints_as_shares_of_their_limits():
    task = load_arm_task(TaskConfig(locked="1,j2n6s300_joint_3,4,6"))
    arm = ArmState(0, task.home + 0.3, np.array([0, 0.31415, 0, 0, -0.8377, 0]))
    assert task.observe(arm, task.start).state == pytest.approx([0.5, 0.3, 0.5, -1])
    assert task.torque(np.array([0.5, -7]), arm).tolist() == [0, 4, 0, 0, -3.4, 0]


def test_the_goal_test_is_five_centimetres(task):
    hands = np.array([[0.049, 0, 0], [0.03, 0.03, 0.03]])
    assert task.reached(hands, np.zeros(3)).tolist() == [True, False]


def test_targets_are_within_reach_and_away_from_the_start(task):
    rng = np.random.default_rng(0)
    for target in (task.draw_target(rng) for _ in range(50)):
        assert np.linalg.norm(target - task.start) >= 0.15
        assert task.distance_from_reach(target) < 1e-3


def test_jacobians_match_finite_differences(task):
    position = task.home + 0.2
    points, jacobians = task.arm.kinematics.watched_points(position)
    for joint, nudge in enumerate(1e-7 * np.eye(6)):
        slope = (task.arm.kinematics.watched_points(position + nudge)[0] - points) / 1e-7
        assert jacobians[..., joint] == pytest.approx(slope, abs=1e-5)


def test_coverage_counts_cells_of_a_ten_by_ten_grid(task):
    states = np.array([[-1, -1, 0, 0], [-0.81, -0.81, 1, 1], [-0.79, -1, 0, 0], [1, 1, 0, 0]])
    assert task.cells(states) == {0, 1, 99}


def weaker_joints():
    return [joint.model_dump(mode="json") | {"max_torque": 5} for joint in load_profile("jaco").joints]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"joints": weaker_joints()}, "beyond the limits of j2n6s300_joint_1"),
        ({"joints": weaker_joints()[:5], "hardware": None}, "needs 6 joints"),
        ({"model": {"hand_site": "palm"}}, "palm"),
        ({"model": {"file": "missing.xml"}}, "missing.xml"),
        ({"safety": {"table_height": 0.6}}, "outside its safety box"),
        ({"safety": {"braking_bandwidth": 100}}, "unstable"),
        ({"control_rate": "fast"}, r"robot.yaml, line \d+: control_rate cannot be 'fast'"),
    ],
)
def test_a_profile_that_cannot_serve_the_task_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_arm_task(TaskConfig(robot=write_profile(tmp_path, **changes)))
