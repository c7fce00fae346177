"""The torque model and its diagnosis, on torques from MuJoCo's inverse dynamics and made-up gears."""

import copy
from dataclasses import replace
from functools import cache

import mujoco
import numpy as np
import pytest
from scipy.stats import multivariate_normal

from armscout_calibration.diagnosis.dynamics.drives import BESIDE_THE_MODEL, NAMED, Ratio, weigh_drives
from armscout_calibration.estimation.dynamics import DynamicsPosterior
from armscout_calibration.estimation.linear import Equations, Gaussian
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_calibration.recorded.calibration import calibrate
from armscout_calibration.recorded.comparison import compare
from armscout_core.description.model import HAND
from armscout_core.kinematics.regressors import Regressors
from armscout_core.robot.joints import ArmState
from armscout_core.robot.torque_model import TorqueModel
from tests.helpers import recover_task

SECONDS, SWING = np.arange(0, 30, 0.02), np.array([0.9, 0.8, 0.8, 1.1, 1.1, 1.1])
RATES = np.array(
    [[0.55, 0.75, 0.95, 0.65, 0.85, 1.05], [0.8, 0.6, 0.7, 1.0, 0.5, 0.9]]
)  # rad/s, of two tours
MASSES = (1.1, 0.9, 1.12, 0.88, 1.05, 0.95)  # of each link, over the model's


@cache
def task():
    return recover_task()


@cache
def rigid_torques(tour=0, masses=(1,) * 6, payload=0.0):
    """The states (3, N, n); and the torques (N, n) of the links' weight, their motion and the rotors."""
    phases, model = SECONDS[:, None] * RATES[tour], copy.copy(task().arm.kinematics.model)
    turns = SWING * np.sin(phases)
    states = np.array([task().home + turns, SWING * RATES[tour] * np.cos(phases), -turns * RATES[tour] ** 2])
    scales = np.append(1, masses)[np.maximum(model.body_jntadr[model.body_weldid] + 1, 0)]
    model.body_mass[:], model.body_inertia[:] = scales * model.body_mass, scales[:, None] * model.body_inertia
    data, parts, jacobians = mujoco.MjData(model), np.zeros((2, *turns.shape)), np.zeros((len(turns), 3, 6))
    for row, (angles, speeds, accelerations) in enumerate(states.swapaxes(0, 1)):
        for moves in 0, 1:
            data.qpos, data.qvel, data.qacc = angles, moves * speeds, moves * accelerations
            for step in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel:
                step(model, data)
            mujoco.mj_rne(model, data, 1, parts[moves, row])
        mujoco.mj_jacSite(model, data, jacobians[row], None, model.site(HAND).id)
    of_hand = np.gradient(np.einsum("wxj,wj->wx", jacobians, states[1]), SECONDS, axis=0)  # m/s²
    parts += payload * 9.81 * jacobians[:, 2]
    parts[1] += payload * np.einsum("wxj,wx->wj", jacobians, of_hand)
    return states, parts[0], parts[1] - parts[0], model.dof_armature * states[2]


def efforts(tour=0, masses=MASSES, payload=0.0, friction=1.0):
    """At the motors, whose gears lose a share of their load, and stick at low speed."""
    states, weight, moving, rotors = rigid_torques(tour, masses, payload)
    model, speeds = task().arm.kinematics, states[1]
    dry = model.friction * (1 + 0.3 / (1 + (speeds / 0.08) ** 2)) + 0.15 * np.abs(weight + moving)
    gears = friction * (dry * np.tanh(speeds / 0.005) + model.damping * speeds)
    return weight + moving + rotors + gears + np.random.default_rng(tour).normal(0, 0.05, speeds.shape)


def calibrated(torques, tour=0, shift=0.0):
    """Each torque is stamped half a period early, as it is taken to last until the next."""
    angles, speeds, _ = rigid_torques(tour)[0]
    is_driven = np.ones(len(SECONDS), bool)
    return calibrate(
        task(),
        RecordedMotion(
            Signal(SECONDS, angles + shift), speeds, is_driven, efforts=Signal(SECONDS - 0.01, torques)
        ),
    )


@cache
def baseline():
    return calibrated(efforts(1), 1)


def sites(faults):
    return {(each.kind, each.joint): each.size for each in faults}


def says(calibration, words):
    return any(
        words in text
        for text in [*calibration.diagnosis.notes, *(each.text for each in calibration.questions)]
    )


def test_the_regressors_give_mujocos_torques_and_mass_matrices():
    (angles, speeds, accelerations), weight, moving, rotors = rigid_torques()
    chain, model = task().nominal_model().chain, task().arm.kinematics
    regressors, nominal = Regressors(chain, angles), TorqueModel.nominal(model, chain.links)
    assert regressors.weights(chain.links.moments) == pytest.approx(weight, abs=1e-9)
    assert regressors.lifts == pytest.approx((rigid_torques(payload=1.0)[1] - weight) / 9.81, abs=1e-9)
    friction = model.friction * np.sign(speeds) + model.damping * speeds
    assert nominal.torques(chain, angles, speeds, accelerations) == pytest.approx(moving + rotors + friction)
    assert nominal.mass_matrices(chain, angles[[77]])[0] == pytest.approx(model.mass_matrix(angles[77]))


def test_a_regression_agrees_with_the_marginal_gaussian_of_its_data():
    rng = np.random.default_rng(0)
    rows, targets, weights = rng.normal(size=(9, 5)), rng.normal(size=9), rng.uniform(0.5, 2, 9)
    spread, deviations = rng.normal(size=(3, 2)), np.array([0.7, 0.0])  # so two directions are fixed
    first = Gaussian(rng.normal(size=3), spread @ spread.T)
    whole = Gaussian(np.append(first.mean, [0, 0]), np.diag(np.append([0, 0, 0], deviations**2)))
    whole.covariance[:3, :3] = first.covariance
    of_data = rows @ whole.covariance @ rows.T + np.diag(weights**-2)
    gain = whole.covariance @ rows.T @ np.linalg.inv(of_data)
    constant = np.log(weights / np.sqrt(2 * np.pi)).sum()
    expected = multivariate_normal(rows @ whole.mean, of_data).logpdf(targets) - constant

    equations = Equations.of(rows, targets, weights)
    posterior, evidence = equations.solve(whole)
    assert posterior.mean == pytest.approx(whole.mean + gain @ (targets - rows @ whole.mean))
    assert posterior.covariance == pytest.approx(whole.covariance - gain @ rows @ whole.covariance)
    (means,), (variances,), (beyond,) = equations.beyond(first).solve_each(deviations[None])
    assert (evidence, beyond) == pytest.approx((expected, expected))
    assert [*means, *variances] == pytest.approx([*posterior.mean[3:], *np.diag(posterior.covariance)[3:]])


@pytest.mark.parametrize(
    ("inertias", "frictions", "expected"),
    [
        ([1.2, 0.8, 1, 1.3, 0.9, 1], [0.9, 1.2, 1, 0.85, 1.1, 1], {}),
        ([1.1, 0.9, 1, 1, 1, 1], [1, 1.1, 1.9, 0.9, 1, 1], {("friction", 3): 1.9}),
        ([1.1, 0.9, 1.9, 1, 1, 1], [1, 1.1, 1.9, 0.9, 1, 1], {("gain", 3): 1 / 1.9}),
        ([1.1, 0.9, 1, 1, 1, 1], [1.8, 1.9, 1.9, 1.7, 1.8, 2], {}),  # a cold arm
        (
            [1.2, 1.1, 1.1, 0.5, 0.6, 0.5],
            [27, 25, 11, 4, 4.3, 4],
            {},
        ),  # a UR10e, were its friction stated as 1
    ],
)
def test_a_drive_is_at_fault_only_if_it_stands_out(inertias, frictions, expected):
    ratios = {
        joint: (Ratio(own[0], 0.03), Ratio(own[1], 0.04))
        for joint, own in enumerate(zip(inertias, frictions, strict=True))
    }
    named = [
        each.fault for each in weigh_drives(ratios, BESIDE_THE_MODEL).values() if each.probability > NAMED
    ]
    assert sites(named) == pytest.approx(expected, rel=0.05)


@pytest.mark.slow
def test_practice_learns_torques_that_hold_on_another_tour():
    def requests(tour):
        return efforts(tour, payload=0.3) - rigid_torques(tour)[1]  # compensated by the model's masses

    dynamics, chain = DynamicsPosterior(task()), task().nominal_model().chain
    torques = (requests(0) + np.roll(requests(0), -1, axis=0)) / 2  # each acts until the next state
    for tick, (angles, speeds, torque) in enumerate(zip(*rigid_torques()[0][:2], torques, strict=True)):
        state = ArmState(tick * task().arm.period_ns, angles, speeds, applied=torque)
        dynamics.take(state, torque, chain, learning=True)
    states, filtered = rigid_torques(1)[0], dynamics.torques
    dynamics.settle()
    restored = DynamicsPosterior(task())
    restored.restore(dynamics.tensors())
    nominal, *learned = (
        np.sqrt(np.mean((each.torques(chain, *states) - requests(1))[np.abs(states[1]) > 0.05] ** 2))
        for each in (task().nominal_model().dynamics, filtered, restored.torques)
    )
    assert nominal > 0.5 and max(learned) < 0.09  # N·m, of which the noise is 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "units", [[1] * 6, [4, 4, 4, 1, 1, 1], [1, 1, 1, 3, 3, 3], [-80, -80, -95, 110, 110, 110]]
)
def test_efforts_in_any_units_are_no_fault(units):
    calibration = calibrated(efforts() * units)
    assert calibration.diagnosis.faults == [] and calibration.is_judged.all()
    found = calibration.efforts.units / units  # the wrist's little weight tells less
    assert found[:3] == pytest.approx(1, rel=0.15) and found[3:] == pytest.approx(1, rel=0.5)
    assert says(calibration, "another unit") == (units != [1] * 6)


@pytest.mark.slow
def test_efforts_without_gravity_still_show_a_payload():
    calibration = calibrated(efforts(masses=(1,) * 6, payload=0.4) - rigid_torques()[1])
    assert sites(calibration.diagnosis.faults) == pytest.approx({("payload", None): 0.4}, abs=0.1)
    assert says(calibration, "show no gravity") and not calibration.efforts.has_other_units


@pytest.mark.slow
def test_efforts_after_the_gears_are_no_strong_motors():
    calibration = calibrated(
        sum(rigid_torques(masses=MASSES)[1:3]) + np.random.default_rng(0).normal(0, 0.05, (1500, 6))
    )
    assert calibration.diagnosis.faults == [] and calibration.is_judged.all()
    assert says(calibration, "after the gears")


@pytest.mark.slow
@pytest.mark.parametrize("joint", [1, 2])
def test_an_offset_without_the_hand_is_a_question_about_that_joint(joint):
    calibration = calibrated(efforts(masses=(1,) * 6), shift=0.15 * np.eye(6)[joint])
    assert calibration.diagnosis.faults == [] and says(
        calibration, f"as if joint {joint + 1}'s encoder reads"
    )


@pytest.mark.slow
def test_a_payload_for_half_of_the_time_is_no_fault():
    calibration = calibrated(np.where(SECONDS[:, None] < 15, efforts(), efforts(payload=0.6)))
    assert calibration.diagnosis.faults == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("torques", "expected"),
    [
        (lambda: efforts(friction=np.array([1.2, 1.25, 1.2, 1.15, 1.2, 1.22])), {}),
        (lambda: efforts(friction=np.array([1, 1, 1.1, 1, 1, 1])), {}),
        (lambda: efforts(friction=np.array([1, 1, 1.4, 1, 1, 1])), {("friction", 3): 1.4}),
        (lambda: efforts() / [1, 0.6, 1, 1, 1, 1], {("gain", 2): 0.6}),
        (lambda: efforts(payload=0.2), {("payload", None): 0.2}),
    ],
    ids=["a cold arm", "a cold joint", "wear", "a weak motor's current", "a payload"],
)
def test_a_baseline_tells_a_change_from_another_day(torques, expected):
    assert sites(compare(calibrated(torques()), baseline()).changes) == pytest.approx(expected, rel=0.08)


@pytest.mark.slow
def test_a_baseline_predicts_another_tour_in_its_own_units():
    def in_amperes(calibration):
        signal = calibration.motion.efforts
        return calibrate(
            task(), replace(calibration.motion, efforts=Signal(signal.seconds, signal.values / 12))
        )

    comparison = compare(in_amperes(calibrated(efforts())), in_amperes(baseline()))
    assert comparison.changes == [] and comparison.errors["baseline"] < 0.06 < comparison.errors["model"] / 5


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.release) for seed in range(6, 60))]
)
def test_no_spoilt_recording_of_a_healthy_arm_raises_or_is_given_a_fault(seed):
    rng, (angles, speeds, _), torques = np.random.default_rng(seed), rigid_torques()[0], efforts()
    joints, rows = rng.random(6) < 0.4, slice(rng.choice([30, 200, 1500, 1500]))
    torques = [
        np.where(joints, rng.normal(size=torques.shape), torques),
        np.where(joints, 0, torques) * 10.0 ** rng.integers(-5, 6),
        torques + 1e5 * (rng.random(torques.shape) < 3e-4),
        np.round(torques * 3) / 3,
        np.abs(torques),
        rng.normal(size=torques.shape) * 10.0 ** rng.integers(-5, 6),
    ][seed % 6]
    signal = Signal(SECONDS[rows], torques[rows])
    motion = RecordedMotion(
        Signal(SECONDS[rows], angles[rows]), speeds[rows], np.ones(len(signal), bool), efforts=signal
    )
    calibration = calibrate(task(), motion)
    assert calibration.diagnosis.faults == []
    compare(calibration, baseline())
    compare(baseline(), calibration)
