"""The faults file, and what each fault does to the simulated arm."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from armscout.drafting.command import draft
from armscout_core.errors import InputError
from armscout_core.robot.faults import SIZES, Fault
from armscout_core.safety.sign_test import SignTest
from armscout_core.tasks.registry import task_from_arguments
from benchmarks.arms import MODELS
from sim.plants.assembly import make_plant
from sim.plants.fault_list import as_text, load_faults
from tests.helpers import recover_task

TASK = recover_task()
POSE = TASK.home + np.array([0.3, -0.2, 0.25, 0.5, -0.4, 0.1])


def plant_with(**fault):
    return make_plant(TASK, faults=[Fault(**fault)] if fault else [])


def acceleration(plant, torque, joint=0):
    """rad/s², after the torque's delay."""
    speeds = []
    for _ in range(6):
        plant.step(torque * np.eye(6)[joint])
        speeds.append(plant.exact_state().velocity[joint])
    return (speeds[-1] - speeds[1]) / (4 * TASK.arm.period)


def test_an_encoder_offset_is_the_true_angle_less_the_reported_one():
    plant = plant_with(kind="encoder_offset", joint=2, size=0.2)
    assert plant.hand_at(POSE) == pytest.approx(TASK.arm.kinematics.hand(POSE + 0.2 * np.eye(6)[1]))


def test_a_bend_turns_the_hand_about_the_middle_of_its_link():
    model = TASK.arm.new_model()
    hand, (_, anchors, _) = model.hand(POSE), model.hinges(POSE)
    frame = model.data.xmat[model.model.jnt_bodyid[1]].reshape(3, 3)
    middle, turn = anchors[1:3].mean(axis=0), Rotation.from_rotvec(0.1 * frame[:, 0])
    plant = plant_with(kind="bent_link", joint=2, size=0.1, axis=(2, 0, 0))
    assert plant.hand_at(POSE) == pytest.approx(middle + turn.apply(hand - middle))


@pytest.mark.parametrize(
    ("fault", "same_as"),
    [
        ({"kind": "gain", "size": 0.5}, 3),
        ({"kind": "gain", "size": -1}, -6),
        ({"kind": "torque_bias", "size": 1.5}, 7.5),
    ],
)
def test_a_gain_or_a_bias_acts_as_another_torque(fault, same_as):
    healthy = acceleration(plant_with(), same_as)
    assert acceleration(plant_with(joint=1, **fault), 6) == pytest.approx(healthy, rel=0.01)


def test_friction_and_a_payload_take_their_torques():
    healthy, sticky = plant_with(), plant_with(kind="friction", joint=1, size=2)
    extra = 2 * TASK.arm.kinematics.friction[0] - healthy.physics.friction[0]
    assert acceleration(sticky, 7) == pytest.approx(acceleration(healthy, 7 - extra), rel=0.05)

    loaded = plant_with(kind="payload", size=0.5)
    weight = 0.5 * 9.81 * TASK.arm.kinematics.watched_points(TASK.home)[1][0, 2, 2]
    assert acceleration(loaded, 6 + weight, 2) == pytest.approx(acceleration(plant_with(), 6, 2), rel=0.1)


def test_a_joint_seizes_where_it_is_told_or_in_mid_run_where_it_is():
    plant = plant_with(kind="seized", joint=1, size=0.2)
    assert abs(acceleration(plant, 8)) < 0.01
    assert plant.exact_state().position[0] == pytest.approx(TASK.home[0] + 0.2, abs=1e-3)

    plant = plant_with(kind="seized", joint=1, size=0, at=0.5)
    speeds = [acceleration(plant, 8) and plant.exact_state().velocity[0] for _ in range(12)]
    assert speeds[3] > 0.2 and abs(speeds[-1]) < 0.01 and plant.faults[0].size > 0.05


def test_backlash_leaves_the_link_behind_by_half_the_play():
    plant = plant_with(kind="backlash", joint=1, size=0.02)
    for _ in range(5):
        acceleration(plant, 8)
    behind = plant.exact_state().position - 0.01 * np.eye(6)[0]
    assert plant.true_hand() == pytest.approx(TASK.arm.kinematics.hand(behind), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_the_sign_test_finds_just_the_reversed_and_seized_joints_among_any_faults(seed):
    faults = load_faults("random:5", TASK, seed)
    plant = make_plant(TASK, faults=faults, seed=seed)
    test, start = SignTest(TASK.law, plant.state()), plant.state().position
    while not test.is_done:
        plant.step(test.torque(plant.state()))
        assert np.abs(plant.state().position - start).max() < 0.15
    assert test.seized == [each.joint - 1 for each in faults if each.kind == "seized"]
    assert test.reversed == [each.joint - 1 for each in faults if each.kind == "gain" and each.size < 0]


@pytest.mark.slow
def test_a_neighbours_jerk_does_not_decide_the_sign_of_a_light_joint(tmp_path):
    draft(MODELS["desk"], tmp_path / "arm.yaml", None, None)
    task = task_from_arguments(task="recover", robot=str(tmp_path / "arm.yaml"))
    for seed in (1013, 1030, 1103, 1166):
        plant = make_plant(task, faults=load_faults("random:3", task, seed), seed=seed)
        test = SignTest(task.law, plant.state())
        while not test.is_done:
            plant.step(test.torque(plant.state()))
        assert test.reversed == [each.joint - 1 for each in plant.faults if each.size == -1]


@given(st.integers(0, 2**32 - 1), st.integers(0, 6))
@pytest.mark.slow
def test_random_faults_are_valid_repeat_by_seed_and_survive_as_text(seed, count):
    faults = load_faults(f"random:{count}", TASK, seed)
    assert len(faults) == count and faults == load_faults(as_text(faults), TASK, 0)
    assert faults == load_faults(f"random:{count}", TASK, seed)
    assert not any(each.joint == 6 for each in faults if each.kind in ("encoder_offset", "bent_link"))
    assert count > 5 or len({each.joint for each in faults}) == count


SCALARS = st.none() | st.booleans() | st.integers(-2, 8) | st.floats() | st.sampled_from([*SIZES, "", "é"])
KEYS = st.sampled_from(["kind", "joint", "size", "axis", "at", "other"])


@given(st.lists(st.dictionaries(KEYS, SCALARS | st.lists(SCALARS, max_size=4)) | SCALARS, max_size=3))
def test_any_list_gives_faults_or_one_clear_error(items):
    try:
        faults = load_faults(yaml.safe_dump(items, default_flow_style=True), TASK, 0)
    except InputError as error:
        assert str(error).startswith("fault ") and "\n" not in str(error)
    else:
        assert len(faults) == len(items)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{kind: encoder_ofset, joint: 2, size: 0.2}", "encoder_offset"),
        ("{kind: gain, joint: 7, size: 0.5}", "7"),
        ("{kind: encoder_offset, joint: 2, size: 11}", "from -1 to 1 rad"),
        ("{kind: payload, size: .nan}", "size"),
        ("{kind: torque_bias, joint: 5, size: 4}", "3.4 N·m"),
        ("{kind: friction, size: 2}", "needs one"),
    ],
)
def test_a_bad_fault_exits_2_naming_its_line(armscout, tmp_path, line, words):
    (tmp_path / "f.yaml").write_text(f"# mine\n- {{kind: payload, size: 0.5}}\n- {line}\n")
    status, _, error = armscout("train", "--task", "jaco-recover", "--faults", "f.yaml", "--out", "run")
    assert status == 2 and "f.yaml, line 3" in error and words in error, error
    assert not (tmp_path / "run").exists()


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric)")
def test_the_environment_gives_a_signal_in_practice_and_none_at_a_target():
    make = partial(gymnasium.make, "armscout/JacoRecover-v0", faults="random:3", practice_seconds=5)
    rough = make().unwrapped
    assert rough.plant.is_rough
    check_env(rough, skip_render_check=True)
    env = make(rough=False).unwrapped  # whose reward has a sharp edge
    env.reset(seed=0)
    for miss, reward in (0.045, 1), (0.055, 0):
        seen, paid, *_ = env.step(np.append(np.zeros(6), env.plant.true_hand() + np.array([miss, 0, 0])))
        assert seen["observation"][-3] == paid == reward
    while not env.step(np.zeros(9))[3]:
        pass
    seen, _ = env.reset(seed=1)
    assert np.linalg.norm(seen["desired_goal"] - env.plant.true_hand()) >= 0.149
    seen, paid, *_ = env.step(np.append(np.zeros(6), env.plant.true_hand()))
    assert paid == 0 and not seen["observation"][-5:].any()


@pytest.mark.slow
def test_a_light_joint_that_has_seized_stays_put_under_full_torques(tmp_path):
    draft(MODELS["panda"], tmp_path / "arm.yaml", None, None)
    task = task_from_arguments(task="recover", robot=str(tmp_path / "arm.yaml"))
    plant = make_plant(task, 0, [Fault(kind="seized", joint=3, size=0.1)])
    for _ in range(100):
        plant.step(0.8 * task.law.torque.most)
    assert plant.exact_state().position[2] == pytest.approx(task.home[2] + 0.1, abs=5e-4)


@pytest.mark.parametrize(("size", "words"), [(0.0018, "0.0018 kg"), (0.45, "0.45 kg")])
def test_a_small_arms_payload_is_not_shown_as_nothing(size, words):
    assert str(Fault(kind="payload", size=size)) == f"the hand carries {words}"
