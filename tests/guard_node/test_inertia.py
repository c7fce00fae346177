"""The check's measurement of inertia, and the gains that follow from it."""

import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from armscout_core.robot.joints import ArmState
from guard_node.check.inertia import Pulse, fit_inertia
from guard_node.states import Mode
from rigs.cell import SLOWEST
from tests.guard_node.cells import WatchedCell, desk_arm

pytestmark = pytest.mark.slow


def integrated_pulse(inertia, friction, stiction, delay, rng, period=0.02):
    """Of a lone joint, by SciPy. Unlike in MuJoCo, it needs more torque to start than to go on."""
    sent, states, now, ended = [], [], np.zeros(2), None

    def slope(time, state):
        torque = sent[int((time - delay) // period)] if time > delay else 0
        is_stuck = state[1] <= 0 and torque < stiction * friction
        return [0, 0] if is_stuck else [state[1], (torque - friction) / inertia]

    while ended is None or len(sent) < ended + 10 or now[1] > 0:
        time, (angle, velocity) = period * len(sent), rng.normal(now, [0.0002, 0.004])
        states.append(ArmState(round(time * 1e9), np.eye(6)[0] * angle, np.eye(6)[0] * velocity))
        ended = ended or (len(sent) if now[0] > 0.012 else None)
        sent.append(0.0 if ended else 8 * time)
        now = solve_ivp(slope, (time, time + period), now, max_step=0.002, atol=1e-6).y[:, -1]
    return Pulse(0, 1.0, states, sent[:-1])


@pytest.mark.parametrize(("stiction", "tolerance"), [(1, 0.15), (1.2, 0.35)])
@pytest.mark.parametrize(
    "inertia", [pytest.param(0.4, marks=pytest.mark.release), 4, pytest.param(20, marks=pytest.mark.release)]
)
def test_the_fit_finds_the_inertia_of_an_integrated_joint(task, inertia, stiction, tolerance):
    rng = np.random.default_rng(1000)
    fitting = fit_inertia(
        [integrated_pulse(inertia, 2, stiction, 0.013, rng) for _ in range(2)], task.arm.kinematics
    )
    with pytest.raises(StopIteration) as end:
        while True:
            next(fitting)
    assert end.value.value.inertia == pytest.approx(inertia, rel=tolerance)


def assert_drives_calmly(cell, joint=0):
    """Full torque into the end of the range, and then a stop."""
    law = cell.guard.law
    cell.angles, cell.velocities = [], []
    cell.policy = lambda state: law.torque.most * np.eye(len(law.home))[joint]
    cell.run(7)
    assert cell.guard.mode is Mode.PASSING, cell.guard.reason
    assert (np.abs(cell.velocities).max(axis=0) < 1.1 * law.speed.most).all()
    assert np.max(cell.angles, axis=0)[joint] - law.home[joint] > 0.5
    assert np.max(cell.angles, axis=0)[joint] < law.range.upper[joint] + 0.02
    cell.relay.stop("asked to")
    cell.run(2)
    assert np.abs(cell.velocities[-10:]).max() < 0.02


@pytest.mark.parametrize("task", ["jaco-reach", "jaco-recover"])
@pytest.mark.parametrize("mass", [0.15, pytest.param(5, marks=pytest.mark.release)])
def test_a_jaco_far_from_its_model_is_measured_and_keeps_its_limits(mass, task):
    arm = {"mass_scale": mass, "friction_scale": 1, "rough": mass < 1}  # such a weight would jam rough gears
    cell = WatchedCell("kinova", "none", task=task, **arm, **SLOWEST).enabled()
    model = cell.standin.plant.model
    true = model.dof_M0[:6]  # the diagonal at MuJoCo's own pose; the rotors outweigh the links
    assert cell.guard.pulses.inertia == pytest.approx(true, rel=0.25)
    assert cell.seen("guard")[-1]["inertia"] == pytest.approx(cell.guard.pulses.inertia)
    if task == "jaco-reach":
        assert_drives_calmly(cell)


@pytest.mark.parametrize("rotors", [pytest.param(0.03, marks=pytest.mark.release), 8])
def test_a_drafted_arm_with_wrongly_guessed_rotors_is_measured_and_keeps_its_limits(tmp_path, rotors):
    robot, guesses = desk_arm(tmp_path, "ros2_control")
    dynamics = json.dumps({"joints": {name: {"inertia": rotors * each} for name, each in guesses.items()}})
    cell = WatchedCell("ros2_control", "none", robot, dynamics=dynamics).enabled()
    true = cell.law.response.inertia + (rotors - 1) * np.array(list(guesses.values()))
    assert cell.guard.pulses.inertia == pytest.approx(true, rel=0.3)
    assert_drives_calmly(cell)


def test_an_arm_within_the_laws_margins_keeps_the_models_gains():
    cell = WatchedCell("ros2_control", seized="6").enabled()
    assert cell.guard.pulses.inertia[:5] == pytest.approx(1.6 * cell.law.response.inertia[:5], rel=0.15)
    assert cell.guard.law.response.gain == pytest.approx(cell.law.response.gain)
