"""What a rough arm's flaws do, measured from outside as on a test bench."""

import mujoco
import numpy as np
import pytest

from armscout_core.config.node_config import SimConfig
from armscout_core.kinematics.chain import Chain
from armscout_core.robot.faults import Fault
from armscout_core.tasks.registry import task_from_arguments
from rigs.true_arm import TrueArm
from sim.envs.recover_env import RecoverEnv
from sim.plants.assembly import make_plant
from sim.registry import node_plant
from sim.standin.arm import Standin
from sim.standin.config import StandinConfig
from tests.helpers import recover_task

TASK = recover_task()
MODEL = TASK.arm.kinematics
OUTSTRETCHED = TASK.home + np.array([0.2, 0.8, 0.7, 0.3, -0.4, 0.1])


def rough_plant(seed=1000, faults=()):
    return make_plant(TASK, 0, faults, seed, rough=True)


def weight_of(plant, angles):
    """N·m, as the slope of the potential energy."""
    data = mujoco.MjData(plant.model)

    def energy(at):
        data.qpos[:6] = at
        mujoco.mj_kinematics(plant.model, data)
        return 9.81 * plant.model.body_mass @ data.xipos[:, 2]

    return np.array(
        [(energy(angles + 1e-5 * step) - energy(angles - 1e-5 * step)) / 2e-5 for step in np.eye(6)]
    )


def friction_met(plant, joint, angles, velocity, seconds=0.0):
    """N·m: the motor's effort, less what the weight, the damping and the acceleration take."""
    plant.reset(angles)
    plant.seize(set(range(6)) - {joint})
    plant.warm(seconds)
    plant.data.qvel[joint] = velocity
    plant.advance(np.zeros(6), 1)  # for the load at this speed
    plant.warm(TASK.arm.period)
    plant.data.qvel[joint] = velocity
    plant.advance(np.sign(velocity) * 8 * np.eye(6)[joint], 1)
    momenta = np.empty(6)
    mujoco.mj_mulM(plant.model, plant.data, momenta, plant.data.qvel - velocity * np.eye(6)[joint])
    spent = momenta[joint] / plant.model.opt.timestep
    spent += weight_of(plant, angles)[joint] + MODEL.damping[joint] * velocity
    return np.sign(velocity) * (plant.effort()[joint] - spent)


def over_a_turn(plant, joint, velocity, seconds=0.0):
    turns = np.linspace(0, 2 * np.pi, 47, endpoint=False)[:, None] * np.eye(6)[joint]
    return np.array([friction_met(plant, joint, TASK.home + each, velocity, seconds) for each in turns])


def test_a_seed_draws_the_same_faults_and_spread_on_either_arm():
    smooth, rough = (
        RecoverEnv("jaco-recover", "random:3", arm_seed=1000, rough=each).plant for each in (0, 1)
    )
    assert rough.is_rough and not smooth.is_rough and rough.faults == smooth.faults
    np.testing.assert_array_equal(rough.physics.rotors, smooth.physics.rotors)
    np.testing.assert_array_equal(rough.physics.friction, smooth.physics.friction)


def test_a_friction_faults_size_is_that_of_a_cold_unloaded_joint_at_speed():
    plant = rough_plant(faults=[Fault(kind="friction", joint=1, size=2)])
    moving, creeping, warm = (over_a_turn(plant, 0, *each) for each in [(0.5,), (0.01,), (0.5, 7200)])
    assert moving.mean() == pytest.approx(2 * MODEL.friction[0], rel=0.01)
    assert 0.1 < np.abs(moving / moving.mean() - 1).max() < 0.16
    assert 1.2 < creeping.mean() / moving.mean() < 1.5
    assert 0.85 < warm.mean() / moving.mean() < 0.9


def test_a_load_adds_more_friction_when_it_is_lifted_than_when_it_is_lowered():
    light, heavy = rough_plant(), rough_plant(faults=[Fault(kind="payload", size=1)])
    load = (weight_of(heavy, OUTSTRETCHED) - weight_of(light, OUTSTRETCHED))[1]
    lifting, lowering = (
        (friction_met(heavy, 1, OUTSTRETCHED, speed) - friction_met(light, 1, OUTSTRETCHED, speed))
        / abs(load)
        for speed in 0.4 * np.sign([load, -load])
    )
    assert 0.85 * 0.12 < lowering < lifting - 0.005 < 1.15 * 0.2


def test_gravity_compensation_goes_by_the_model_and_the_masses_do_not():
    shares = []
    for plant in map(rough_plant, range(1000, 1004)):
        plant.reset(OUTSTRETCHED)
        modelled = MODEL.gravity_torques(OUTSTRETCHED)
        assert plant.effort() == pytest.approx(modelled, abs=0.15)  # the frames and the sag move the weight
        shares.append(weight_of(plant, OUTSTRETCHED)[1:3] / modelled[1:3])
    assert 0.02 < np.abs(np.array(shares) - 1).max() < 0.12


def test_a_stand_ins_mass_scale_takes_the_errors_with_it():
    plain, heavy = (Standin(StandinConfig(rough=True, mass_scale=each), 0.0).plant for each in (1, 2))
    assert weight_of(heavy, TASK.home) == pytest.approx(2 * weight_of(plain, TASK.home), rel=0.02, abs=0.05)


def test_a_payload_bends_the_joints_by_their_stiffness_and_the_encoders_do_not_see_it():
    light, heavy = rough_plant(), rough_plant(faults=[Fault(kind="payload", size=1)])
    for plant in light, heavy:
        plant.reset(OUTSTRETCHED)
    jacobian = MODEL.watched_points(OUTSTRETCHED)[1][0]
    sag = 9.81 * (jacobian[2] ** 2 / np.repeat([2000, 800], 3)).sum()
    assert 0.7 * sag < (light.true_hand() - heavy.true_hand())[2] < 1.3 * sag
    np.testing.assert_array_equal(heavy.exact_state().position, OUTSTRETCHED)


def test_the_contacts_and_the_hand_at_rest_follow_the_sag():
    plant = rough_plant()
    elsewhere = plant.hand_at(OUTSTRETCHED + plant.discs.error(OUTSTRETCHED))
    plant.reset(OUTSTRETCHED)
    plant.step(np.zeros(6))
    assert plant.true_hand() == pytest.approx(elsewhere, abs=5e-5)
    assert plant.true_pose().position == pytest.approx(plant.data.site("armscout/hand").xpos, abs=1e-5)
    rigid = Chain(TASK.links, plant.frame_corrections).hand(OUTSTRETCHED)
    assert 0.002 < (rigid - elsewhere)[2] < 0.012


@pytest.mark.parametrize(("joint", "least", "most"), [(0, 0.05, 0.2), (1, 0, 0.002)])
def test_backlash_shows_between_opposite_approaches_unless_a_load_takes_it_up(joint, least, most):
    plant, hands = rough_plant(), []
    for side in (-1, 1):
        plant.reset(OUTSTRETCHED + side * 0.004 * np.eye(6)[joint])
        plant.seize(range(6))
        plant.data.qpos[:6] = OUTSTRETCHED
        for _ in range(3):
            plant.step(np.zeros(6))
        hands.append(plant.true_hand())
    lever = np.linalg.norm(MODEL.watched_points(OUTSTRETCHED)[1][0][:, joint])
    assert least <= np.degrees(np.linalg.norm(hands[0] - hands[1]) / lever) <= 1.02 * most


def test_the_frames_put_the_hand_2_to_4_mm_off_and_an_offset_comes_on_top():
    angles = TASK.home + np.random.default_rng(0).uniform(-1, 1, (300, 6))
    healthy, offset = (
        Chain(TASK.links, rough_plant(faults=faults).frame_corrections)
        for faults in ([], [Fault(kind="encoder_offset", joint=2, size=0.2)])
    )
    errors = np.linalg.norm(healthy.hands(angles) - Chain(TASK.links).hands(angles), axis=1)
    assert 0.0019 < np.sqrt(np.mean(errors**2)) < 0.0045
    assert offset.hands(angles) == pytest.approx(healthy.hands(angles + 0.2 * np.eye(6)[1]), abs=1e-9)


def test_the_simulator_and_a_stand_in_read_the_same_coarse_and_eccentric_encoders():
    plant, standin = rough_plant(0), Standin(StandinConfig(driver="gazebo", rough=True), 0.0)
    simulated, reported = [], []
    for now in np.arange(150) * 0.01:
        plant.reset()
        simulated.append(plant.state().position)
        reported += [reading.position[:6] for reading in standin.readings(now)]
    errors = np.mean(simulated, axis=0) - TASK.home
    assert np.mean(reported, axis=0) - TASK.home == pytest.approx(errors, abs=1.5e-4)
    assert 0.01 < np.degrees(np.abs(errors).max()) < 0.033
    counts = np.array(simulated + reported) * 2**14 / (2 * np.pi)
    assert counts == pytest.approx(np.rint(counts), abs=1e-6)


@pytest.mark.parametrize(("gain", "is_strong_enough"), [(0.3, False), (0.8, True)])
def test_the_benchmarks_judge_knows_whether_a_joint_can_start(gain, is_strong_enough):
    plant = rough_plant(faults=[Fault(kind="gain", joint=2, size=gain)])
    assert plant.physics.friction[1] < 8 * gain  # so that a smooth one could
    assert TrueArm(plant).can_take(OUTSTRETCHED) == is_strong_enough
    for push in (-8, 8):
        plant.reset(OUTSTRETCHED)
        for _ in range(25):
            plant.step(push * np.eye(6)[1])
        assert (abs(plant.exact_state().velocity[1]) > 0.02) == is_strong_enough


def test_an_episode_does_not_depend_on_those_before_it():
    env, paths = RecoverEnv("jaco-recover", "none", rough=True), []
    for _ in range(2):
        env.reset(seed=1, options={"practice": False})
        paths.append([env.step(np.r_[np.full(6, 0.8), 0, 0, 0])[0]["observation"] for _ in range(20)])
    np.testing.assert_array_equal(*paths)


def test_a_matched_simulator_and_the_model_of_a_reach_task_stay_smooth():
    matched = {"task": "jaco-recover", "rough": True, "dynamics": "{mass: 1.2}"}
    assert node_plant(TASK, SimConfig(task="jaco-recover", rough=True)).is_rough
    assert not node_plant(TASK, SimConfig(**matched)).is_rough
    assert not Standin(StandinConfig(**matched), 0.0).plant.is_rough
    assert not node_plant(task_from_arguments(task="jaco-reach"), SimConfig(rough=True)).is_rough
