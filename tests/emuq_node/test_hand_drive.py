"""The hand's drive, against finite differences, a general optimiser and the simulator."""

import numpy as np
import pytest
from scipy.optimize import minimize

from armscout.drafting.command import draft
from armscout_core.robot.joints import ArmState
from armscout_core.tasks.registry import task_from_arguments
from benchmarks.arms import MODELS
from emuq_node.hand_drive import DAMPING, POSTURE_RATE, HandDrive
from sim.plants.plant import Plant
from tests.helpers import first_only

RESPONSE_TIME = 0.8
NOWHERE = np.zeros(3)


@pytest.fixture(scope="module")
def jaco():
    return task_from_arguments(task="jaco-reach", locked=[3])


@pytest.fixture(scope="module")
def panda(tmp_path_factory):
    """Its joints' damping outweighs their inertia, where the Jaco has almost none."""
    profile = tmp_path_factory.mktemp("panda") / "panda.yaml"
    draft(MODELS["panda"], profile, None, None)
    return task_from_arguments(task="reach", robot=str(profile), locked="none")


def numerical_jacobian(task, angles):
    hand, nudges = task.arm.kinematics.hand, 1e-6 * np.eye(len(angles))[task.law.free]
    return np.array([hand(angles + nudge) - hand(angles - nudge) for nudge in nudges]).T / 2e-6


def one_decision(task, drive, hand_velocity, state):
    """The observations before and after it, and the joints' velocities after it."""
    plant, before = Plant(task), task.observe(state, NOWHERE)
    plant.place(state)
    torque = drive.command(hand_velocity, before).effort
    for _ in range(task.periods_per_step):
        plant.step(torque)
    return before, task.observe(plant.state(), NOWHERE), plant.state().velocity


def test_the_hands_velocity_is_the_derivative_of_its_position(jaco):
    rng = np.random.default_rng(0)
    angles, velocity = (
        jaco.joint_space.configuration(rng.uniform(-1, 1, 5)),
        rng.uniform(-0.5, 0.5, 6) * jaco.law.is_free,
    )
    seen = jaco.observe(ArmState(0, angles, velocity), NOWHERE)
    expected = numerical_jacobian(jaco, angles) @ velocity[jaco.law.free]
    assert HandDrive(jaco, RESPONSE_TIME).hand_velocity(seen) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shares", [[0, 0, 0, 0, 0], [0.5, -0.3, 0.2, 0.7, -0.9], [1, -1, 0.98, -1, 1]])
@pytest.mark.parametrize("wanted", [[0.05, 0, -0.02], [-0.3, 0.4, 0.3]])
def test_the_joint_velocities_solve_the_stated_problem(jaco, shares, wanted):
    angles, free = jaco.joint_space.configuration(np.array(shares)), jaco.law.free
    jacobian, homeward = numerical_jacobian(jaco, angles), POSTURE_RATE * (jaco.home - angles)[free]
    weight = DAMPING * jaco.definition.goal_radius

    def cost(velocity):
        return np.sum((jacobian @ velocity - wanted) ** 2) / weight**2 + np.sum((velocity - homeward) ** 2)

    bounds = np.transpose(jaco.law.allowed_velocities(angles))[free]
    best = minimize(cost, np.zeros(5), bounds=bounds, tol=1e-14).x
    assert HandDrive(jaco, RESPONSE_TIME).joint_velocity(np.array(wanted), angles) == pytest.approx(
        best, abs=1e-3
    )


@pytest.mark.parametrize("arm", first_only("jaco", "panda"))
def test_a_moving_joint_closes_its_share_of_the_gap_in_one_decision(arm, request):
    task = request.getfixturevalue(arm)
    drive, free = HandDrive(task, RESPONSE_TIME), task.law.free
    state, wanted = ArmState(0, task.home, 0.2 * task.law.is_free), np.array([0.05, -0.1, 0.08])
    gap = drive.joint_velocity(wanted, task.home) - 0.2
    before, _, velocities = one_decision(task, drive, wanted, state)
    after = velocities[free]
    assert after - 0.2 == pytest.approx(gap * drive.decision_time / RESPONSE_TIME, abs=0.015)
    assert after == pytest.approx(drive.command(wanted, before).velocity[free], abs=0.015)


def test_a_recorded_step_gives_back_the_velocity_that_was_asked_for(jaco):
    drive, wanted = HandDrive(jaco, RESPONSE_TIME), np.array([0.05, -0.1, 0.08])
    before, after, _ = one_decision(jaco, drive, wanted, ArmState(0, jaco.home, 0.2 * jaco.law.is_free))
    assert drive.velocity_behind(before, after) == pytest.approx(wanted, abs=0.015)
