"""Limits and gains that suit an arm's size and inertia. Lengths are scaled from the Jaco's task."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from armscout.drafting.anatomy import Anatomy
from armscout.drafting.posture import choose_home, keeping_links_apart, usual_travel
from armscout_core.arrays import Array
from armscout_core.description.model import upward
from armscout_core.kinematics.forward import Kinematics

GRAVITY = 9.81  # m/s²
FULL_SIZE = 0.7  # m of reach from which an arm gets the Jaco's goal radius
HAND_SPEED = 0.35  # m/s from one joint, so that a step between decisions is about a goal's width
TOP_SPEED = 0.8  # rad/s
RISE_TIME = 0.3  # s in which the task's torque reaches top speed. Sooner, one joint would fling the next.
# Of a joint's greatest load: real gears lose up to 23% of it, and gravity compensation misses some.
WEIGHT_SHARE = 0.35
BANDWIDTH, APPROACH_RATE = 20.0, 3.0  # 1/s, at most
ROTOR_SHARE = 0.5  # of the most inertia that a joint's links have, for a motor that the model leaves out
WRIST_ROTOR_SHARE = 0.2  # of the largest rotor, for the smallest
ROTOR_PER_FRICTION = 0.4  # kg·m² for each N·m, at least: both come from the gears. The Jaco has 2.
CONTROL_RATES = 50, 100, 200  # Hz


@dataclass(frozen=True)
class Limits:
    """The home, the limits and the gains that a draft prosamples. Joint arrays are (n,)."""

    reach: float  # m from the base
    size: float  # 1 for an arm as long as the Jaco, or longer
    home: Array
    rotors: dict[str, float]  # kg·m², of the joints whose model has none
    travel: Array
    speed: Array
    torque: Array  # of the task
    control_rate: int
    bandwidth: float
    approach_rate: float
    table_height: float
    gravity: Array  # m/s² in the base frame


def draft_limits(anatomy: Anatomy) -> Limits:
    names = [joint.name for joint in anatomy.joints]
    arm = Kinematics(anatomy.files, names, anatomy.links[2:])
    low, high = np.array([joint.range or (-np.pi, np.pi) for joint in anatomy.joints]).T
    samples = np.random.default_rng(0).uniform(low, high, (1000, len(low)))
    reach = max(float(np.linalg.norm(arm.hand(each))) for each in samples)
    size = min(1.0, reach / FULL_SIZE)
    home = choose_home(anatomy, arm, low, high, reach)
    travel = usual_travel(anatomy, home)

    # What the default damage leaves of the workspace must lie above the table.
    points, jacobians = arm.watched_points(home)
    table = min(_underside(arm), points[:, 2].min() - 0.15 * size)
    corners = [np.pad(ends, (0, len(home)))[: len(home)] for ends in product((-1, 0, 1), repeat=2)]
    while (
        min(arm.watched_points(home + travel * each)[0][:, 2].min() for each in corners) < table + 0.1 * size
    ):
        travel[:2] *= 0.9

    shares = 2 * (samples - low) / (high - low) - 1
    travel = keeping_links_apart(arm, home, travel, np.clip(2 * shares, -1, 1))
    nearby = home + travel * shares[:50]
    rotors = {names[joint]: inertia for joint, inertia in _add_rotors(arm, nearby).items()}
    inertia, levers = arm.mass_matrix(home).diagonal(), np.linalg.norm(jacobians[0], axis=0)
    friction = arm.model.dof_frictionloss[arm.linkage.driven]
    rated_speed, rated_torque = np.array([(joint.speed, joint.torque) for joint in anatomy.joints]).T
    speed = np.minimum(rated_speed, HAND_SPEED * size / np.maximum(levers, HAND_SPEED * size / TOP_SPEED))
    needed = (inertia / RISE_TIME + 1.3 * arm.damping) * speed + 2 * friction + arm.stiffness * travel
    for_weight = WEIGHT_SHARE * np.abs([arm.gravity_torques(each) for each in nearby]).max(axis=0)
    # Where it carries little, a joint speeds up with that torque instead.
    needed += _drag_of_the_others(arm, nearby, speed, speed / RISE_TIME + for_weight / inertia)
    torque = np.minimum(rated_torque, needed + for_weight)
    stable = {rate: _stable_bandwidth(arm, inertia, nearby, rate) for rate in CONTROL_RATES}
    rate = next((each for each in stable if stable[each] >= BANDWIDTH / 2), CONTROL_RATES[-1])
    bandwidth = min(BANDWIDTH, stable[rate])
    braking = np.minimum(torque, needed) + arm.damping * speed
    stopping = (braking / inertia / speed).min()  # 1/s that the motors can keep up
    return Limits(
        *(reach, size, home, rotors, travel, speed, torque, rate, bandwidth),
        approach_rate=min(APPROACH_RATE, bandwidth / 4, stopping),
        table_height=float(table),
        gravity=(-GRAVITY * upward(arm.model)).round(3) + 0.0,
    )


def _add_rotors(arm: Kinematics, samples: Array) -> dict[int, float]:
    """By joint. Links alone make a wrist almost weightless, and let joints in line spin against each other.

    No geared arm is like that, and no brake that acts joint by joint could hold it.
    """
    guesses = ROTOR_SHARE * np.max([arm.mass_matrix(each).diagonal() for each in samples], axis=0)
    guesses = np.maximum(guesses, WRIST_ROTOR_SHARE * guesses.max())
    guesses = np.maximum(guesses, ROTOR_PER_FRICTION * arm.friction)
    lacking = np.flatnonzero(arm.model.dof_armature[arm.linkage.driven] == 0)
    arm.model.dof_armature[arm.linkage.driven[lacking]] = guesses[lacking]
    return {int(joint): float(guesses[joint]) for joint in lacking}


def _drag_of_the_others(arm: Kinematics, samples: Array, speed: Array, acceleration: Array) -> Array:
    """N·m (n,) with which a joint must resist the others' acceleration and spin, as a mean over `samples`."""
    masses = np.abs([arm.mass_matrix(each) for each in samples]).mean(axis=0)
    return np.asarray((masses - np.diag(masses.diagonal())) @ (acceleration / 2 + speed**2))


def _stable_bandwidth(arm: Kinematics, inertia: Array, samples: Array, rate: int) -> float:
    """1/s. Each joint brakes by its own `inertia`, which can overshoot where joints are coupled."""
    masses = np.array([arm.mass_matrix(each) for each in samples]) + np.diag(arm.damping) / rate
    return float(rate / np.linalg.eigvals(np.linalg.inv(masses) * inertia).real.max())


def _underside(arm: Kinematics) -> float:
    """Where the base ends, for an arm whose origin is at its shoulder. Most are at the table."""
    model, data = arm.model, arm.data
    is_low = (model.body_weldid[model.geom_bodyid] <= model.jnt_bodyid[0]) & (model.geom_bodyid > 0)
    upward = data.geom_xmat.reshape(-1, 3, 3)[:, 2]
    centres, halves = model.geom_aabb[:, :3], model.geom_aabb[:, 3:]
    bottoms = data.geom_xpos[:, 2] + (upward * centres - np.abs(upward) * halves).sum(axis=1)
    lowest = float(bottoms[is_low].min(initial=0))
    return lowest if lowest < -0.1 else 0.0
