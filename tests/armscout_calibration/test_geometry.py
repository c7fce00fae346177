"""scout's own kinematics and evidence, against MuJoCo, finite differences and a plain Gaussian."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from armscout_calibration.estimation.fit import NOISE_DOUBT
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.geometry import ErrorLayout, Geometry
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.points import HandPoint, HandTurn
from armscout_calibration.measurements.reward_search import HandSearch, Votes
from armscout_calibration.measurements.sockets import Socket
from armscout_calibration.measurements.tracker import Mounting
from armscout_core.kinematics.chain import Chain
from armscout_core.kinematics.posed import nearest_rigid
from armscout_core.robot.faults import Fault
from rigs.true_arm import TrueArm
from sim.plants.assembly import make_plant
from tests.helpers import recover_task

RADIUS = 0.05


@pytest.fixture(scope="module")
def task():
    return recover_task()


def poses(task, count, seed=0):
    rng = np.random.default_rng(seed)
    return np.array([task.draw_configuration(rng) for _ in range(count)])


def rigid_geometry(task):
    layout = ErrorLayout(task.links)
    errors = np.random.default_rng(0).normal(0, 0.05, layout.size)
    errors[layout.deflections] = 0
    return Geometry(layout, errors)


def test_the_hand_is_where_mujoco_has_it_for_any_errors(task):
    geometry = rigid_geometry(task)
    plant = make_plant(task)
    plant.injector.misalign(geometry.chain.frame_corrections)
    angles = poses(task, 10)
    assert geometry.chain.hands(angles) == pytest.approx(
        np.array([plant.hand_at(each) for each in angles]), abs=1e-9
    )


def test_the_jacobians_are_the_finite_differences(task):
    layout, angles, step = ErrorLayout(task.links), poses(task, 3), 1e-6
    errors = np.zeros(layout.size)
    errors[layout.offsets] = 0.2
    geometry = Geometry(layout, errors)
    hands = geometry.chain.hands(angles)
    by_joint = [geometry.chain.hands(angles + step * unit) - hands for unit in np.eye(6)]
    by_error = [
        Geometry(layout, errors + step * unit).chain.hands(angles) - hands for unit in np.eye(layout.size)
    ]
    exact = [*layout.offsets, *layout.shifts[-1]]
    assert geometry.chain.with_joint_jacobians(angles)[1] == pytest.approx(
        np.dstack(by_joint) / step, abs=1e-5
    )
    jacobians, differences = geometry.error_jacobians(angles), np.dstack(by_error) / step
    assert jacobians[..., exact] == pytest.approx(differences[..., exact], abs=1e-5)

    unbent = Geometry(layout, np.zeros(layout.size))
    by_error = [
        Geometry(layout, step * unit).chain.hands(angles) - unbent.chain.hands(angles)
        for unit in np.eye(layout.size)
    ]
    assert unbent.error_jacobians(angles) == pytest.approx(np.dstack(by_error) / step, abs=1e-5)


def test_the_hands_orientation_is_mujocos(task):
    geometry, angles = rigid_geometry(task), poses(task, 5)
    plant = make_plant(task)
    plant.injector.misalign(geometry.chain.frame_corrections)
    turns = [TrueArm(plant).pose(each).turn for each in angles]
    assert geometry.chain.hand_frames(angles)[1] == pytest.approx(np.array(turns), abs=1e-9)


def test_a_joint_gives_in_proportion_to_mujocos_gravity_torque(task):
    angles, give = poses(task, 30), np.full(6, 0.01)
    torques = np.array([task.arm.kinematics.gravity_torques(each) for each in angles])
    chain = Chain(task.links, deflections=np.array([give, 0 * give]))
    sags = chain.link_angles(angles) - angles
    compliances = -(sags * torques).sum(axis=0)[1:] / (torques**2).sum(axis=0)[1:]
    assert sags[:, 1:] == pytest.approx(-compliances * torques[:, 1:], abs=1e-9)
    assert (compliances[:3] > 0).all() and np.abs(sags[:, 0]).max() < 1e-9
    assert 0.005 < np.abs(sags).max() <= 0.01
    hands = [task.arm.kinematics.hand(each) for each in angles + sags]
    assert chain.hands(angles) == pytest.approx(np.array(hands), abs=1e-9)


def test_the_nearest_rigid_chain_takes_up_most_of_the_sag(task):
    corrections, angles = rigid_geometry(task).chain.frame_corrections, poses(task, 100)
    chain = Chain(task.links, corrections, np.array([[0.01] * 6, [0.002] * 6]))
    nearest = nearest_rigid(chain, angles[:50])
    left, sag = (
        np.linalg.norm(each.hands(angles[50:]) - chain.hands(angles[50:]), axis=1).mean()
        for each in (nearest, Chain(task.links, corrections))
    )
    assert nearest.is_rigid and left < 0.5 * sag
    assert np.array_equal(nearest.frame_corrections[0], corrections[0])


def test_a_loaded_joint_rests_on_gravitys_side_of_its_play_and_an_upright_one_trails_its_motion(task):
    angles, play = poses(task, 30), np.full(6, 0.01)
    torques = np.array([task.arm.kinematics.gravity_torques(each)[1] for each in angles])
    angles = angles[[np.abs(torques).argmax()]]
    chain, side = Chain(task.links, deflections=np.array([0 * play, play])), -np.sign(max(torques, key=abs))
    for direction in (-1, 1):
        turned = chain.link_angles(angles, np.full((1, 6), direction)) - angles
        assert turned[0, :2] == pytest.approx([-0.01 * direction, 0.01 * side], abs=1e-6)
        assert chain.lag(angles, np.full((1, 6), direction))[0, :2] == pytest.approx(
            [-0.01 * direction, 0], abs=1e-6
        )


@pytest.mark.parametrize("kind", ["stated", "unknown", "turn", "socket"])
def test_a_measurements_jacobians_are_the_finite_differences(task, kind):
    rng, angles, step = np.random.default_rng(0), poses(task, 4), 1e-7
    hands, turns = task.arm.chain.hand_frames(angles)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = turns[0], (1, 2, 3)
    others = {"velocities": rng.normal(size=(4, 6)), "directions": rng.choice([-1.0, 1.0], (4, 6))}
    others["mounting"] = Mounting.unknown() if kind == "unknown" else Mounting(pose, np.array([0.1, 0, 0.2]))
    apart = np.linalg.norm(hands[0] + hands[1] - hands[2] - hands[3]) / 2
    measurement = {
        "turn": HandTurn.of(angles, turns, **others),
        "socket": Socket.of(task.links, angles, np.array(list("aabb")), apart),
    }.get(kind, HandPoint.of(angles, hands, **others))
    layout = ErrorLayout(task.links, measurement.unknowns(1.0))
    geometry = Geometry(layout, rng.normal(0, 0.4, layout.size) * (np.arange(layout.size) >= layout.arm_size))
    if kind == "turn":  # whose Jacobian is that of a small residual
        sensor, posed = measurement.mounting.fitted(geometry), measurement.posed(geometry)
        measurement = HandTurn.of(angles, sensor.pose[:3, :3].T @ posed.turns @ sensor.marker_turn, **others)
    residuals, jacobians = measurement.linearised(geometry)
    moved = [
        measurement.residuals(Geometry(layout, geometry.errors + step * unit)) for unit in np.eye(layout.size)
    ]
    assert jacobians == pytest.approx((residuals[..., None] - np.dstack(moved)) / step, abs=1e-5)


def posterior_of(task, faults, noise=0.001, stray=0.0):
    plant, rng = make_plant(task, faults=faults), np.random.default_rng(1)
    posterior = GeometryPosterior(task.links)
    for index, angles in enumerate(poses(task, 12)):
        seen = rng.normal(plant.hand_at(angles), noise) + stray * (index == 5)
        posterior.measurements = MeasurementSet(
            [*posterior.measurements, HandPoint.single(angles, seen, noise**2 * np.eye(3))]
        )
    posterior.settle(rng)
    return posterior


@pytest.mark.parametrize("stray", [0, 0.1])
def test_the_likeliest_hypothesis_is_the_true_one_despite_a_stray_measurement(task, stray):
    faults = [Fault(kind="encoder_offset", joint=4, size=-0.2), Fault(kind="bent_link", joint=2, size=0.1)]
    posterior = posterior_of(task, faults, stray=stray)
    best = posterior.fits[0]
    assert set(posterior.prior.fault_sets[best.faults]) == {
        ("encoder_offset", 3),
        ("bent_link", 1),
    }
    assert best.geometry.errors[3] == pytest.approx(-0.2, abs=0.01)


def test_a_hypothesis_weighs_as_much_as_its_gaussian_evidence(task, monkeypatch):
    """Laplace's approximation is exact for Gaussian noise, and the model is nearly linear in small errors."""
    monkeypatch.setattr("armscout_calibration.estimation.fit.TAILS", 1e9)
    monkeypatch.setattr("armscout_calibration.estimation.screening.UNLIKELY", 10)
    posterior = posterior_of(task, [], noise=0.001)
    [points] = posterior.measurements

    def log_weight(fit):
        residuals, jacobians = points.linearised(fit.geometry)
        rows = np.vstack(jacobians)
        misfits = residuals.ravel() + rows @ (fit.geometry.errors - fit.means)
        prior, noise = posterior.prior, 0.001 * np.exp(fit.spreads[points.source])
        covariance = rows * fit.variances @ rows.T + noise**2 * np.eye(len(rows))
        doubts = dict(zip(prior.names, prior.doubts, strict=True)) | {points.source: NOISE_DOUBT}
        of_spreads = sum((fit.spreads[name] / doubt) ** 2 for name, doubt in doubts.items() if doubt)
        return (
            multivariate_normal(cov=covariance).logpdf(misfits) + prior.log_odds[fit.faults] - of_spreads / 2
        )

    best, *others = posterior.fits
    assert len(others) >= 3
    for other in others:
        expected = log_weight(other) - log_weight(best)
        assert other.log_weight - best.log_weight == pytest.approx(expected, abs=0.2)


def search_error(seed):
    """m, or None if it gave up."""
    rng = np.random.default_rng(seed)
    hand = rng.normal(0, 0.04, 3)
    search, place = HandSearch(rng.normal(0, 0.03, (800, 3)), RADIUS, 1, rng), np.zeros(3)
    while not (search.is_found or search.is_hopeless):
        search.take(place, Votes(2, 0) if np.linalg.norm(place - hand) <= RADIUS else Votes(0, 2))
        place = search.question()
    return np.linalg.norm(search.mean - hand) if search.is_found else None


def test_yes_or_no_answers_mostly_find_the_hand_and_never_a_wrong_place():
    errors = [error for seed in range(20) if (error := search_error(seed)) is not None]
    assert len(errors) >= 16 and max(errors) < 0.004
