"""Delay, sag and play, from a motion whose gaps are worked out here from MuJoCo's own gravity torques."""

import numpy as np
import pytest

from armscout.drafting.plain import open_robot
from armscout_calibration.diagnosis.gaps import diagnose_gaps
from armscout_calibration.estimation.gaps import fit_gaps
from armscout_calibration.measurements.motion import Signal
from armscout_core.robot.arm import Arm
from benchmarks.arms import MODELS

pytestmark = pytest.mark.slow
DELAY, PLAY, SOFTNESS, TICK = 0.13, 0.03, 0.03, 2 * np.pi / 4096  # s, rad, rad per N·m and rad
TIMES = np.arange(0, 60, 1 / 30)


@pytest.fixture(scope="module")
def arm():
    return Arm(open_robot(MODELS["desk"]))


def fitted(arm, strengths=(1, 1, 1), held=0.0, travel=0.9):
    """With so many kg in the hand. Returns the true sags too."""

    def angles(times):
        return [0, 0.6, 0.9] + travel * np.sin(np.outer(times, [0.5, 0.73, 0.97]))

    later, model = angles(TIMES + DELAY), arm.kinematics
    torques = [
        model.gravity_torques(each) + 9.81 * held * model.watched_points(each)[1][0][2] for each in later
    ]
    sags = SOFTNESS * np.array(torques) / strengths
    commands = later + sags + PLAY / 2 * np.sign(angles(TIMES + DELAY + 1e-3) - later)
    return fit_gaps(
        arm.chain, Signal(TIMES, np.round(angles(TIMES) / TICK) * TICK), Signal(TIMES, commands)
    ), sags


def faults(arm, fit):
    return [(each.kind, each.joint, each.size) for each in diagnose_gaps(fit, arm.chain, np.ones(3)).faults]


def test_it_finds_the_delay_the_sag_and_the_play_and_calls_none_a_fault(arm):
    fit, sags = fitted(arm)
    assert fit.delay == pytest.approx(DELAY, abs=0.011)
    assert fit.servos.play == pytest.approx([PLAY] * 3, abs=0.004)
    assert fit.greatest_sags == pytest.approx(np.abs(sags).max(axis=0), abs=0.003)
    assert fit.greatest_sags.max() > 0.03 and not faults(arm, fit)


@pytest.mark.parametrize(("joint", "strength"), [(2, 0.6), (3, 0.3)])  # the elbow may be holding something
def test_a_weak_joint_is_named_with_its_strength(arm, joint, strength):
    fit, _ = fitted(arm, np.where(np.arange(3) == joint - 1, strength, 1))
    assert faults(arm, fit) == [("gain", joint, pytest.approx(strength, abs=0.05))]


def test_a_thing_in_the_hand_is_no_weak_joint(arm):
    assert not faults(arm, fitted(arm, held=0.15)[0])


def test_an_arm_that_hardly_moves_gives_nothing(arm):
    assert fitted(arm, travel=0.02)[0] is None
