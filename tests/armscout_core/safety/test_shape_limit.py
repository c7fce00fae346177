import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from armscout_core.config.run_config import TaskConfig
from armscout_core.description.profile import load_profile
from armscout_core.kinematics.shapes import Shapes
from armscout_core.safety.limits.relaxation import LimitRelaxation
from armscout_core.tasks.registry import load_arm_task
from rigs.hostile import MARGINS, OBSTACLES, furnished_plant, hostile_episodes
from rigs.profiles import write_profile

AT_WORK = load_arm_task(TaskConfig(task="jaco-recover"))
SHAPES = AT_WORK.arm.shapes
turns = arrays(float, 6, elements=st.floats(-3, 3))
PLANAR = """<mujoco><worldbody>
  <body><joint name="one"/><geom type="capsule" size="0.03" fromto="0 0 0 0.3 0 0"/>
    <body pos="0.3 0 0"><joint name="two"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
      <body pos="0.2 0 0"><joint name="three"/><site name="tip" pos="0.2 0 0"/>
        <geom size="0.04" pos="0.2 0 0" contype="0" conaffinity="0"/>
</body></body></body></worldbody></mujoco>"""


def test_distances_match_a_hand_calculation_for_solid_visual_and_missing_shapes(tmp_path):
    (tmp_path / "arm.xml").write_text(PLANAR)
    jaco = load_profile("jaco")
    joints = [jaco.joints[0].model_copy(update={"model_name": name}) for name in ("one", "two", "three")]
    model = type(jaco.model)(file=str(tmp_path / "arm.xml"), hand_site="tip")
    wall = {"wall": {"low": [1, -1, -1], "high": [2, 1, 1]}}
    obstacles = load_profile(write_profile(tmp_path, obstacles=wall)).obstacles
    changes = {"model": model, "joints": joints, "gripper": None, "obstacles": obstacles}
    shapes = Shapes(jaco.model_copy(update=changes))
    # The links go along x, along y and back along x, so the ball's centre is at (0.1, 0.2).
    expected = [0.2 - 0.03 - 0.04, 1 - 0.33, 1 - 0.31, 1 - 0.14]
    assert shapes.distances(np.array([0, np.pi / 2, np.pi / 2])) == pytest.approx(expected, abs=1e-3)


@given(turns, turns)
def test_no_distance_changes_faster_than_its_levers_say(start, way):
    before, after = (np.maximum(SHAPES.distances(angles), 0) for angles in (start, start + way / 20))
    assert (np.abs(after - before) <= SHAPES.levers @ np.abs(way / 20) + 1e-5).all()


def test_the_rates_of_the_distances_match_their_differences():
    pairs = np.arange(len(SHAPES))
    for angles in AT_WORK.home + np.random.default_rng(0).uniform(-1, 1, (10, 6)):
        steps = [
            SHAPES.distances(angles + step) - SHAPES.distances(angles - step) for step in 1e-4 * np.eye(6)
        ]
        rates = SHAPES.measure(angles[None], 0 * pairs, pairs)[1]
        assert rates == pytest.approx(np.transpose(steps) / 2e-4, abs=5e-3)


def test_every_configuration_in_which_the_simulated_arm_touches_itself_is_beyond_the_limit():
    plant, limit, touching = furnished_plant(AT_WORK), AT_WORK.cell.work_law.shapes.fork(), 0
    ranges = np.array([joint.range or (-np.pi, np.pi) for joint in AT_WORK.arm.profile.joints]).T
    for angles in np.random.default_rng(0).uniform(*ranges, (2000, 6)):
        plant.data.qpos[:] = angles
        mujoco.mj_fwdPosition(plant.model, plant.data)
        touching += plant.data.ncon > 0
        assert not plant.data.ncon or limit.gaps(angles).near.min() < 0
    assert touching > 50


def test_skipping_far_pairs_changes_no_gap():
    limit, rng = AT_WORK.cell.work_law.shapes.fork(), np.random.default_rng(0)
    for angles in AT_WORK.home + np.cumsum(rng.normal(0, 0.05, (200, 5, 6)), axis=0):
        remembering, afresh = limit.gaps(angles, 0.1), limit.fork().gaps(angles, 0.1)
        assert all(map(np.array_equal, remembering, afresh))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("driver", "rate", "delay"), [("kinova", 25, 0.02), pytest.param(None, 50, 0, marks=pytest.mark.release)]
)
@pytest.mark.parametrize(
    ("obstacles", "locked"), [pytest.param({}, "5,6", marks=pytest.mark.release), (OBSTACLES, "none")]
)
def test_hostile_torques_strike_neither_the_arm_nor_an_obstacle(
    tmp_path, obstacles, locked, driver, rate, delay
):
    robot = write_profile(tmp_path, obstacles=obstacles)
    excess = hostile_episodes(robot, locked, 12, rate, delay, seed=0, driver=driver)
    assert all(excess[name] <= margin for name, margin in MARGINS.items()), excess
    assert excess["shapes_m"] > -0.01


@pytest.mark.parametrize("name", ["jaco-reach", "jaco-recover"])
def test_a_steady_push_ends_just_short_of_a_listed_obstacle(tmp_path, name):
    robot = write_profile(tmp_path, obstacles={"post": OBSTACLES["post"]})
    task = load_arm_task(TaskConfig(task=name, robot=robot))
    law, plant, torque, relaxation = task.cell.work_law, furnished_plant(task), np.zeros(6), LimitRelaxation()
    for _ in range(250):
        request = law.hold(task.home + 2 * np.eye(6)[0], plant.state()).effort
        plant.step(torque := law.limit(request, plant.state(), torque, 0.02, relaxation))
        assert not plant.data.ncon
    assert law.shapes.gaps(plant.state().position, within=1).near.min() < 0.025


@pytest.mark.slow
@pytest.mark.parametrize(("is_touchable", "speed"), [(True, 0.15), (False, None)])
def test_only_a_touchable_box_may_be_entered_and_only_at_the_creep_speed(tmp_path, is_touchable, speed):
    box = {"low": [0.3, -0.2, 0], "high": [0.7, 0.2, 0.3], "touchable": is_touchable}
    task = load_arm_task(
        TaskConfig(task="jaco-recover", robot=write_profile(tmp_path, obstacles={"box": box}))
    )
    swept = np.linspace([0, 4.0, 1.6, 4.3, 1.5, 1.3], [6.2, 4.0, 1.6, 4.3, 1.5, 1.3], 30)
    law = task.cell.work_law
    is_box = np.array([law.shapes.shapes.obstacle(pair) == "box" for pair in range(len(law.shapes.shapes))])
    least = (
        law.approach_rate * law.shapes.gaps(swept).near[:, is_box].min()
    )  # m/s that are allowed towards it
    assert least == pytest.approx(speed) if is_touchable else least < 0
    assert task.law.shapes.least_gaps.max() < 0  # a law that does not let the arm creep
