import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from armscout_core.config.run_config import TaskConfig
from armscout_core.robot.joints import ArmState
from armscout_core.robot.velocity_loop import VelocityLoop
from armscout_core.tasks.registry import load_arm_task
from rigs.hostile import MARGINS, NEAR_WALLS, hostile_episodes
from rigs.profiles import write_profile
from sim.plants.plant import Plant

HEALTHY = load_arm_task(TaskConfig(locked="none"))
ON_HARDWARE = load_arm_task(TaskConfig(locked="none"), "kinova")
AT_WORK = load_arm_task(TaskConfig(task="jaco-recover"))
TICK = 0.02
ZERO = np.zeros(6)
shares = arrays(float, 6, elements=st.floats(-1, 1))


def law_with(gain):
    law = load_arm_task(TaskConfig(locked="none")).law
    law.response.gain, law.response.mobility = np.full(6, gain), np.eye(6) / gain
    law.response.loop = VelocityLoop(np.eye(6), gain, ZERO)
    return law


@pytest.mark.slow
@given(arrays(float, 6, elements=st.floats()), shares, shares, shares)
def test_torque_and_its_rate_are_limited_whatever_the_request(request_, position, velocity, previous):
    law = HEALTHY.law
    arm = ArmState(0, HEALTHY.home + 2 * position, 3 * velocity)
    torque = HEALTHY.law.limit(request_, arm, previous * law.torque.most, TICK)
    assert (np.abs(torque) <= [8, 8, 8, 3.4, 3.4, 3.4]).all()
    assert (np.abs(torque - previous * law.torque.most) <= law.torque_rate.most * TICK + 1e-9).all()


@given(shares)
def test_a_harmless_request_passes_unchanged(share):
    request = share * HEALTHY.law.torque.most
    assert (HEALTHY.law.limit(request, ArmState(0, HEALTHY.home, ZERO), request, TICK) == request).all()


def test_braking_near_a_limit_matches_a_hand_calculation():
    law = law_with(gain=80.0)
    state = ArmState(0, law.home + np.array([0.9, 0, 0, 0, 0, 0]), np.array([0.35, 0.6, 0, 0, 0, 0]))
    torque = law.limit(np.array([8.0, 8, 1, 0, 0, 0]), state, ZERO, TICK)
    # Joint 1 is 0.1 rad from its limit: 80 × (0.3 - 0.35). Joint 2 nears top speed: 80 × (0.6283 - 0.6).
    assert torque == pytest.approx([-4, 2.264, 1, 0, 0, 0])


def test_a_locked_joint_gets_no_torque(task):
    torque = task.law.limit(np.full(6, 3.0), ArmState(0, task.home, ZERO), ZERO, TICK)
    assert torque.tolist() == [3, 3, 0, 0, 0, 0]


def test_a_batch_equals_its_arms_one_by_one():
    rng = np.random.default_rng(0)
    law = load_arm_task(TaskConfig(locked="none")).law
    law.box.low = np.array([-0.3, -0.3, 0.4])
    position = HEALTHY.home + rng.uniform(-0.5, 0.5, (20, 6))
    velocity, previous = rng.uniform(-0.3, 0.3, (20, 6)), rng.uniform(-3, 3, (20, 6))
    requests = rng.uniform(-9, 9, (20, 6))
    singly = [
        law.limit(requests[i], ArmState(0, position[i], velocity[i]), previous[i], TICK) for i in range(20)
    ]
    assert law.limit(requests, ArmState(0, position, velocity), previous, TICK) == pytest.approx(
        np.array(singly)
    )


def test_a_slowed_law_leaves_the_original_as_it_was():
    state, push = ArmState(0, HEALTHY.home, np.array([0.5, 0, 0, 0, 0, 0])), np.array([5.0, 0, 0, 0, 0, 0])
    assert HEALTHY.law.slowed(0.5).sustained(push, state)[0] == -8
    assert HEALTHY.law.sustained(push, state)[0] == 5


def hostile_motion(task, seed):
    """States of 40 s under huge requests, each held long enough to run into a limit."""
    plant, rng, torque = Plant(task), np.random.default_rng(seed), ZERO
    for _ in range(16):
        request = rng.choice([-1e6, 1e6], 6)
        for _ in range(125):
            torque = task.law.limit(request, plant.state(), torque, TICK)
            plant.step(torque)
            yield plant.state()


@pytest.mark.parametrize("name", ["jaco-reach", pytest.param("jaco-reach-weak", marks=pytest.mark.release)])
@pytest.mark.parametrize("locked", ["3,4,5,6", "none"])
@pytest.mark.slow
def test_hostile_torques_stay_within_range_and_speed(name, locked):
    task = load_arm_task(TaskConfig(task=name, locked=locked))
    states = list(hostile_motion(task, 0))
    travel = task.joint_space.travel
    assert 0.9 < max((np.abs(arm.position - task.home) / travel).max() for arm in states) < 1.01
    assert 0.7 < max((np.abs(arm.velocity) / task.law.speed.most).max() for arm in states) < 1.02


@pytest.mark.release
def test_hostile_torques_stay_above_the_table_and_inside_the_box(tmp_path):
    safety = {"table_height": 0.35, "box_high": [0.38, 0.8, 1.2]}
    task = load_arm_task(TaskConfig(robot=write_profile(tmp_path, safety=safety), locked="none"))

    def extremes(guarded):
        states = (arm for seed in range(3) for arm in hostile_motion(guarded, seed))
        points = np.array([task.arm.kinematics.watched_points(arm.position)[0] for arm in states])
        return points[..., 2].min(), points[..., 0].max()

    lowest, furthest = extremes(task)
    assert lowest > 0.35 + 0.06 and furthest < 0.38 - 0.06  # at most 2 cm of the 8 cm clearance is used
    lowest, furthest = extremes(HEALTHY)
    assert lowest < 0.35 and furthest > 0.38


@pytest.mark.parametrize(
    ("walls", "locked", "rate"),
    [({}, "none", 25), pytest.param(NEAR_WALLS, "4,5,6", 50, marks=pytest.mark.release)],
)
@pytest.mark.slow
def test_on_hardware_hostile_torques_stay_within_the_margins(tmp_path, walls, locked, rate):
    excess = hostile_episodes(write_profile(tmp_path, safety=walls), locked, 20, rate, 0.02, seed=0)
    assert all(excess[name] <= margin for name, margin in MARGINS.items()), excess
    assert excess["range_rad"] > -0.03 and excess["clearance_m" if walls else "shapes_m"] > -0.01


@pytest.mark.parametrize(
    ("driver", "rate", "delay", "most"),
    [("kinova", 25, 0.02, 0.02), pytest.param(None, 50, 0, 0.005, marks=pytest.mark.release)],
)
@pytest.mark.slow
def test_joints_that_seize_unannounced_cost_little_clearance(tmp_path, driver, rate, delay, most):
    robot = write_profile(tmp_path, safety=NEAR_WALLS)
    excess = hostile_episodes(robot, "4,5,6", 30, rate, delay, seed=0, seizures=True, driver=driver)
    assert all(excess[name] <= margin for name, margin in MARGINS.items()), excess
    assert abs(excess["clearance_m"]) < most


def test_a_joint_gets_no_credit_for_a_motion_that_another_has_yet_to_make():
    # One point, 2 cm above the floor. Joint 1 lowers it by 0.5 m/rad, and joint 2 lifts it as much.
    law, jacobians = law_with(gain=20.0), np.zeros((1, 3, 6))
    jacobians[0, 2, :2] = -0.5, 0.5
    law.arm.watched_points = lambda _: (np.array([[0, 0, 0.1]]), jacobians)

    def torque(speed_of_joint_2):
        state = ArmState(0, law.home, np.array([0, speed_of_joint_2, 0, 0, 0, 0]))
        return law.sustained(np.array([8.0, 8, 0, 0, 0, 0]), state)

    assert torque(0)[:2] == pytest.approx([20 * (3 * 0.02) / 0.5, 8])
    assert torque(0.1)[:2] == pytest.approx([20 * (3 * 0.02 + 0.5 * 0.1) / 0.5, 8])


@given(shares, shares)
def test_the_top_rate_of_a_motion_is_where_the_walls_begin_to_slow_it(position, direction):
    law = AT_WORK.cell.work_law
    points, jacobians = law.arm.watched_points(law.home + position)
    walls, direction = law.walls(points, jacobians), np.where(abs(direction) < 0.01, 0.01, direction)[None]
    assume(law.box.excess(points) < 0)
    top = walls.top_rates(direction, 0 * direction)

    def least_share(rate):
        return walls.share_that_needs_no_help(rate * direction, rate * direction).min()

    assert least_share(0.99 * top) == 1 and least_share(1.2 * top) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [0, pytest.param(1, marks=pytest.mark.release), pytest.param(2, marks=pytest.mark.release)]
)
def test_at_work_no_request_brings_the_hand_to_the_table_fast_or_out_of_the_box(seed):
    law, plant, rng = AT_WORK.cell.work_law, Plant(AT_WORK), np.random.default_rng(seed)
    torque, sinking_at_the_table, safety = ZERO, [], law.arm.profile.safety
    for push in ([0, 0, -1], rng.standard_normal(3), [*rng.standard_normal(2), -1]):
        for _ in range(300):
            state = plant.state()
            points, jacobians = law.arm.watched_points(state.position)
            torque = law.limit(1e6 * np.array(push) @ jacobians[0], state, torque, TICK)
            plant.step(torque)
            assert law.box.excess(points) < 0.01 and law.range.excess(state.position).max() < 0.02
            if points[0, 2] < safety.table_height + 0.05:
                sinking_at_the_table.append(-jacobians[0, 2] @ state.velocity)
    assert 0.1 < max(sinking_at_the_table) < 0.2


def test_measured_inertias_set_the_gains_of_the_law_and_of_those_made_from_it():
    law, measured = ON_HARDWARE.law, np.linspace(0.1, 0.6, 6)
    derived = law.with_inertia(measured).slowed(0.5).creeping(0.1).with_seized([], law.home)
    assert derived.response.gain == pytest.approx(law.arm.hardware.braking_bandwidth * measured)


def test_an_arm_too_heavy_to_brake_at_the_profiles_rate_nears_its_limits_more_slowly():
    law = ON_HARDWARE.law
    assert law.with_inertia(law.response.inertia).approach_rate == 1.5
    assert law.with_inertia(np.full(6, 10.0)).approach_rate == pytest.approx(3.4 / (10 * 0.8377))


def test_the_hold_servos_velocities_and_torques_both_lead_to_the_target(task):
    law, target = task.law, task.home + np.array([0.5, -0.01, 0.3, 0.3, 0.3, 0.3])
    command = law.hold(target, ArmState(0, task.home, np.zeros(6)))
    assert command.velocity[0] == law.speed.most[0] and -law.speed.most[1] < command.velocity[1] < 0
    assert np.sign(command.effort).tolist() == np.sign(command.velocity).tolist() == [1, -1, 0, 0, 0, 0]
