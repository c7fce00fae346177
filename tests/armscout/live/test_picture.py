import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from armscout.live.picture import doubt_of, link_poses
from armscout.viewing.stage import Stage
from armscout.viewing.watcher import Watcher
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.registry import task_from_arguments


def rotation(wxyz):
    return Rotation.from_quat(np.roll(wxyz, -1))


def arranged(stage, angles):
    stage.arrange(Watcher(stage.task).snapshot(ArmState(0, angles, 0 * angles)))
    return link_poses(stage)


def test_the_links_compose_to_the_arm_and_a_joint_moves_only_its_own():
    stage = Stage(task_from_arguments(task="jaco-reach"))
    angles = np.random.default_rng(0).uniform(1, 3, 6)
    links, places, turns = arranged(stage, angles), [np.zeros(3)], [Rotation.identity()]
    for link, parent in zip(links[1:], stage.model.body_parentid[1:], strict=True):
        places.append(places[parent] + turns[parent].apply(link[:3]))
        turns.append(turns[parent] * rotation(link[3:]))
    assert np.array(places) == pytest.approx(stage.data.xpos)
    assert np.array([each.as_matrix().ravel() for each in turns]) == pytest.approx(stage.data.xmat, abs=1e-9)
    changes = np.abs(arranged(stage, angles + 0.3 * np.eye(6)[1]) - links).max(axis=1)
    assert (changes > 1e-9).sum() == 1


def test_the_ellipsoid_has_the_shape_of_the_covariance():
    root = np.random.default_rng(1).normal(0, 0.02, (3, 3))
    pose, radii = doubt_of(np.zeros(3), root @ root.T)
    axes = rotation(pose.orientation).as_matrix() * radii / 2.5
    assert axes @ axes.T == pytest.approx(root @ root.T, abs=3e-6)
