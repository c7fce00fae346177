import mujoco
import numpy as np
import pytest
from PIL import Image

from armscout.viewing.overlay import DIAL_RADIUS, LINES, MOST_FAULTS, Overlay, compared, fault_lines
from armscout.viewing.shapes import CYAN, GREEN, ORANGE, Snapshot
from armscout.viewing.stage import Stage
from armscout_core.robot.faults import Fault
from armscout_core.robot.joints import ArmState
from tests.helpers import recover_task

GOAL, HEIGHT = np.array([0.3, 0, 0.3]), 340


def snapshot(task, goal=GOAL, **more):
    return Snapshot(ArmState(0, task.home, np.zeros(6)), goal, np.empty((0, 3)), [], "", **more)


def topmost(picture, colour):
    """The pixel (x, y) at the top of a disc. The key's discs lie lower."""
    rows, columns = np.nonzero(np.abs(np.asarray(picture) / 255 - colour[:3]).max(axis=2) < 0.1)
    return np.array([columns[rows == rows.min()].mean(), rows.min()])


@pytest.mark.parametrize(("miss", "share"), [([0.03, 0, 0], 0.3), ([-0.03, 0.04, 0], -0.5)])
def test_the_close_up_shows_the_whole_miss_even_along_the_line_of_sight(miss, share):
    task, overlay = recover_task(), Overlay(Image.new("RGB", (420, HEIGHT)))
    overlay.close_up(task, compared(task, snapshot(task, true_hand=GOAL + miss)), np.eye(3)[[0, 2]])
    across, _ = topmost(overlay.finished(), CYAN) - topmost(overlay.finished(), ORANGE)
    assert across == pytest.approx(share * DIAL_RADIUS * HEIGHT / LINES, abs=1.5)


def test_the_miss_is_the_true_hands_and_in_a_practice_the_models():
    task = recover_task()
    target, hand, _ = compared(task, snapshot(task, true_hand=GOAL + 0.02, estimated_hand=GOAL))
    assert (target.colour, hand.name) == (ORANGE, "true hand")
    assert compared(task, snapshot(task, true_hand=GOAL, estimated_hand=GOAL + 0.02))[0].colour == GREEN
    practice = compared(task, snapshot(task, None, true_hand=GOAL, estimated_hand=GOAL))
    assert [each.name for each in practice] == ["true hand", "estimated hand"]


def test_faults_are_listed_in_the_terminals_words_and_leave_room_for_the_arm():
    task, faults = recover_task(), [Fault(kind="gain", joint=joint, size=0.5) for joint in range(6, 0, -1)]
    assert fault_lines(snapshot(task, faults=faults[:2])) == [("5", str(faults[1])), ("6", str(faults[0]))]
    lines = fault_lines(snapshot(task, faults=faults))
    assert len(lines) == MOST_FAULTS and lines[-1][1] == "and 2 more faults"


@pytest.mark.slow
def test_a_point_is_tagged_where_mujocos_camera_sees_it(task):
    stage, camera = Stage(task), mujoco.MjvCamera()
    stage.aim(camera, middle=(-0.4, 0.1))
    mujoco.mjv_updateScene(
        stage.model,
        stage.data,
        mujoco.MjvOption(),
        None,
        camera,
        0,
        scene := mujoco.MjvScene(stage.model, 10),
    )
    eye = mujoco.mjv_averageCamera(*scene.camera)
    right, up, depth = np.array([np.cross(eye.forward, eye.up), eye.up, eye.forward]) @ (GOAL - eye.pos)
    expected = np.array([right, up]) / depth * eye.frustum_near / eye.frustum_top
    assert stage.in_picture(camera, GOAL[None])[0] == pytest.approx(expected, abs=1e-4)
