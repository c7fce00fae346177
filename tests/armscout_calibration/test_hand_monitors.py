"""The tracker's monitor on a still arm, whose readings the test makes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation
from scipy.stats import chi

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.points import HandPoint
from armscout_calibration.measurements.reward_search import EDGES, MOST_VOTES, HandSearch, Votes
from armscout_calibration.sensors.choice import new_sensor
from armscout_calibration.sensors.offsets import HEAVY_TAILS, HandOffset, OffsetFilter, Residual
from armscout_core.goals.results import CONFIDENCE, Errors
from armscout_core.kinematics.poses import HandPose
from armscout_core.robot.joints import ArmState, HandReading
from armscout_core.tasks.registry import task_from_arguments
from armscout_motion.tracking.executor import Executor

TASK, PERIOD = task_from_arguments(task="jaco-recover"), 100_000_000
NOISE = np.array([0.0015, 0.005, 0.0015])  # m


def seen(hands):
    """By a camera whose stated pose is 2° and 2 cm off."""
    return 1.004 * Rotation.from_rotvec([0.025, 0.025, 0]).apply(hands) + [0.02, 0, 0]


@pytest.fixture
def calibrator():
    calibrator, rng = Calibrator(TASK), np.random.default_rng(0)
    angles = np.array([TASK.draw_configuration(rng) for _ in range(40)])
    hands = seen([TASK.arm.kinematics.hand(each) for each in angles])
    calibrator.fit([HandPoint.of(angles, rng.normal(hands, 0.001), 0.001)], rng)
    calibrator.conclude(rng, TASK.home, None)
    return calibrator


def views_until_alarm(calibrator, shifts):
    """None if there is none. `shifts` (N, 3) are the true hand's from the model's."""
    rng, executor, calibrator.validation.slip = (
        np.random.default_rng(1),
        Executor(TASK, calibrator.model),
        None,
    )
    sensor, new_monitor = new_sensor("tracker", executor, calibrator, 0.0, None, rng, is_learning=False)
    monitor, state = new_monitor(), ArmState(0, TASK.home, np.zeros(6))
    noise = rng.normal(0, np.where(rng.random((len(shifts), 1)) < 0.03, 0.05, NOISE))
    for view, point in enumerate(seen(TASK.start + shifts) + noise):
        executor.take(replace(state, stamp=view * PERIOD, hand_reading=HandReading(view * PERIOD, point)))
        sensor.listen()
        monitor.step()
        if calibrator.validation.slip:
            return view + 1
    return None


@pytest.mark.slow
def test_a_noisy_camera_that_is_off_and_a_model_error_of_8_mm_raise_no_alarm(calibrator):
    assert views_until_alarm(calibrator, np.tile([0, 0.008, 0], (1500, 1))) is None


@pytest.mark.parametrize(("size", "most_views"), [(0.04, 5), (0.022, 20)])
def test_a_slip_is_noticed_the_sooner_the_larger_it_is(calibrator, size, most_views):
    shifts = np.repeat([[0, 0, 0], [size, 0, 0]], 40, axis=0)
    assert 40 < views_until_alarm(calibrator, shifts) <= 40 + most_views


def test_a_search_learns_how_noisy_the_reward_is_and_its_covariance_holds():
    rng, squares, odds = np.random.default_rng(0), [], np.ones(len(EDGES))
    for _ in range(10):
        hand, place = rng.normal(0, 0.01, 3), np.zeros(3)
        search = HandSearch(rng.normal(0, 0.01, (800, 3)), 0.05, 1, rng, odds)
        while not (search.is_found or search.is_hopeless):
            inside = int(
                (np.linalg.norm(rng.normal(hand, 0.005, (MOST_VOTES, 3)) - place, axis=1) < 0.05).sum()
            )
            search.take(place, Votes(inside, MOST_VOTES - inside))
            place = search.question()
        odds, error = search.edge_odds, search.mean - hand
        squares.append(error @ np.linalg.solve(search.covariance, error) / 3)
    # A logistic edge of scale s is much like a normal one of deviation 1.7 s.
    assert 1.7 * 0.05 * odds @ EDGES == pytest.approx(0.005, rel=0.2)
    assert 0.4 < np.mean(squares) < 1.8


@pytest.mark.parametrize("size", [0.0, 0.02])
def test_an_offset_is_the_hands_and_not_the_cameras_and_keeps_what_no_camera_can_see(calibrator, size):
    executor, rng = Executor(TASK, calibrator.model), np.random.default_rng(2)
    sensor, new_monitor = new_sensor("tracker", executor, calibrator, 0.0, None, rng, is_learning=False)
    monitor, state, hand = (
        new_monitor(),
        ArmState(0, TASK.home, np.zeros(6)),
        TASK.start + np.array([size, 0, 0]),
    )
    for view, point in enumerate(rng.normal(seen(hand), NOISE, (35, 3))):
        executor.take(replace(state, stamp=view * PERIOD, hand_reading=HandReading(view * PERIOD, point)))
        sensor.listen()
        monitor.step()
        offset = monitor.offset()
    assert offset.is_final and executor.hand() + offset.shift == pytest.approx(hand, abs=0.002)
    of_the_mean = (NOISE**2).sum() / 35
    assert 2 * of_the_mean < offset.covariance.trace() < 0.006**2


def test_views_at_work_give_the_posterior_of_one_regression_on_them_all(calibrator, monkeypatch):
    monkeypatch.setattr("armscout_calibration.sensors.offsets.FORGETTING", 0.0)
    posterior, rng = calibrator.posterior, np.random.default_rng(3)
    prior, offsets = posterior.moments, OffsetFilter(calibrator)
    angles, shifts = TASK.home + rng.uniform(-1.5, 1.5, (9, 6)), rng.uniform(-0.001, 0.001, (8, 3))
    for own, shift in zip(angles, shifts, strict=False):
        offsets.take(Residual(own, shift, np.diag(NOISE**2)))

    of_hands = posterior.geometry.error_jacobians(angles)
    rows = np.vstack(HandPoint.of(angles[:8], shifts).linearised(posterior.geometry)[1])
    local = calibrator.model.hand_covariances(angles) - of_hands @ prior @ of_hands.swapaxes(1, 2)
    turn = calibrator.model.sensor.pose[:3, :3]
    noise = block_diag(*(turn.T @ local[:8] @ turn + np.diag(NOISE**2 + 0.002**2)))
    shared = of_hands[8] @ prior @ rows.T
    gain = shared @ np.linalg.inv(rows @ prior @ rows.T + noise)
    left = of_hands[8] @ prior @ of_hands[8].T - gain @ shared.T + local[8]
    assert offsets.expected(angles[8]).shift == pytest.approx(gain @ shifts.ravel(), rel=1e-4)
    assert offsets.expected(angles[8]).covariance == pytest.approx(HEAVY_TAILS * left, rel=1e-4)


def test_the_margin_of_a_blind_hand_covers_an_unlikely_look_alike():
    plain, here = HandOffset(np.zeros(3), 0.001**2 * np.eye(3)), HandPose(np.zeros(3))
    rivals = np.array([[0, 0, 0], [0.012, 0.005, 0], [0, 0, 0.002]])
    alone, beside = (Errors.of(here, plain.covering(own).covariance, here) for own in (rivals[:1], rivals))
    assert alone.margin == pytest.approx(0.001 * chi.ppf(CONFIDENCE, 3), rel=0.02)
    assert 0.013 < beside.margin < 0.014
