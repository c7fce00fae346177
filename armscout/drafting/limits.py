"""A home, limits and gains that suit an arm's size and inertia. Lengths are scaled from the Jaco's task."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np

from armscout.drafting.anatomy import Anatomy
from armscout_core.arrays import Array
from armscout_core.robot.kinematics import Kinematics

FULL_SIZE = 0.7  # m of reach from which an arm gets the Jaco's goal radius
HAND_SPEED = 0.35  # m/s from one joint, so that a step between decisions is about a goal's width
TOP_SPEED = 0.8  # rad/s
RISE_TIME = 0.3  # s in which the task's torque reaches top speed. Sooner, one joint would fling the next.
TRAVEL = 1.0, 0.6, 0.6  # rad of the first joints; the rest have the first's
RANGE_MARGIN = 0.1  # rad between the task's travel and a joint's end
BANDWIDTH, APPROACH_RATE = 20.0, 3.0  # 1/s, at most
ROTOR_SHARE = 0.5  # of the most inertia that a joint's links have, for a motor that the model leaves out
WRIST_ROTOR_SHARE = 0.2  # of the largest rotor, for the smallest
ROTOR_PER_FRICTION = 0.4  # kg·m² for each N·m, at least: both come from the gears. The Jaco has 2.
LEAST_TRAVEL_SHARE = 0.4  # that is left of it to keep the links apart
WRIST_JOINTS = 3
HOME_STEPS = 0, 1, -1, 2, -2, 3, -3  # strides from the middle of a range
CONTROL_RATES = 50, 100, 200  # Hz


@dataclass(frozen=True)
class Limits:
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
    shoulder_height: float


def draft_limits(anatomy: Anatomy) -> Limits:
    names = [joint.name for joint in anatomy.joints]
    arm = Kinematics(anatomy.files, names, anatomy.links[2:])
    low, high = np.array([joint.range or (-np.pi, np.pi) for joint in anatomy.joints]).T
    poses = np.random.default_rng(0).uniform(low, high, (1000, len(low)))
    reach = max(float(np.linalg.norm(arm.hand(pose))) for pose in poses)
    size = min(1.0, reach / FULL_SIZE)
    home = _home(anatomy, arm, low, high, reach)
    travel = _travel(anatomy, home)

    # What the default damage leaves of the workspace must lie above the table.
    points, jacobians = arm.watched_points(home)
    table = min(_underside(arm), points[:, 2].min() - 0.15 * size)
    corners = [np.pad(ends, (0, len(home)))[: len(home)] for ends in product((-1, 0, 1), repeat=2)]
    while (
        min(arm.watched_points(home + travel * each)[0][:, 2].min() for each in corners) < table + 0.1 * size
    ):
        travel[:2] *= 0.9

    shares = 2 * (poses - low) / (high - low) - 1
    travel = _keeping_links_apart(arm, home, travel, np.clip(2 * shares, -1, 1))
    nearby = home + travel * shares[:50]
    rotors = {names[joint]: inertia for joint, inertia in _add_rotors(arm, nearby).items()}
    inertia, levers = arm.mass_matrix(home).diagonal(), np.linalg.norm(jacobians[0], axis=0)
    friction = arm.model.dof_frictionloss[arm.linkage.driven]
    rated_speed, rated_torque = np.array([(joint.speed, joint.torque) for joint in anatomy.joints]).T
    speed = np.minimum(rated_speed, HAND_SPEED * size / np.maximum(levers, HAND_SPEED * size / TOP_SPEED))
    needed = (inertia / RISE_TIME + 1.3 * arm.damping) * speed + 2 * friction + arm.stiffness * travel
    torque = np.minimum(rated_torque, needed + _drag_of_the_others(arm, nearby, speed))
    stable = {rate: _stable_bandwidth(arm, inertia, nearby, rate) for rate in CONTROL_RATES}
    rate = next((each for each in stable if stable[each] >= BANDWIDTH / 2), CONTROL_RATES[-1])
    bandwidth = min(BANDWIDTH, stable[rate])
    stopping = ((torque + arm.damping * speed) / inertia / speed).min()  # 1/s that the motors can keep up
    return Limits(
        *(reach, size, home, rotors, travel, speed, torque, rate, bandwidth),
        approach_rate=min(APPROACH_RATE, bandwidth / 4, stopping),
        table_height=float(table),
        shoulder_height=float(arm.hinges(home)[1][:2, 2].max()),
    )


def _travel(anatomy: Anatomy, home: Array) -> Array:
    """As much of the usual as the ranges leave."""
    low, high = np.array([joint.range or (-np.inf, np.inf) for joint in anatomy.joints]).T
    room = np.minimum(home - low, high - home)
    wanted = np.array([*TRAVEL, *[TRAVEL[0]] * len(home)])[: len(home)]
    return np.asarray(np.minimum(wanted, np.maximum(room - RANGE_MARGIN, room / 2)))


def _keeping_links_apart(arm: Kinematics, home: Array, travel: Array, shares: Array) -> Array:
    """Shortens the travel of whichever joint spares the most of the poses at these `shares` (N, n) of it."""
    always, least = _contacts(arm, home), LEAST_TRAVEL_SHARE * travel

    def touching(travel: Array, shares: Array) -> Array:
        return shares[[bool(_contacts(arm, home + travel * each) - always) for each in shares]]

    while len(hits := touching(travel, shares)):
        options = [travel * (1 - 0.15 * each) for each in np.eye(len(home))]
        options = [option for option in options if (option >= least).all()]
        counts = [len(touching(option, hits[:40])) for option in options]
        if min(counts, default=np.inf) >= len(hits[:40]):
            break
        travel = options[int(np.argmin(counts))]
    return travel


def _add_rotors(arm: Kinematics, poses: Array) -> dict[int, float]:
    """By joint. Links alone make a wrist almost weightless, and let joints in line spin against each other.

    No geared arm is like that, and no brake that acts joint by joint could hold it.
    """
    guesses = ROTOR_SHARE * np.max([arm.mass_matrix(pose).diagonal() for pose in poses], axis=0)
    guesses = np.maximum(guesses, WRIST_ROTOR_SHARE * guesses.max())
    guesses = np.maximum(guesses, ROTOR_PER_FRICTION * arm.friction)
    lacking = np.flatnonzero(arm.model.dof_armature[arm.linkage.driven] == 0)
    arm.model.dof_armature[arm.linkage.driven[lacking]] = guesses[lacking]
    return {int(joint): float(guesses[joint]) for joint in lacking}


def _drag_of_the_others(arm: Kinematics, poses: Array, speed: Array) -> Array:
    """N·m (n,) with which a joint must resist the others' acceleration and spin, on average over `poses`."""
    masses = np.abs([arm.mass_matrix(pose) for pose in poses]).mean(axis=0)
    return np.asarray((masses - np.diag(masses.diagonal())) @ (speed / RISE_TIME / 2 + speed**2))


def _stable_bandwidth(arm: Kinematics, inertia: Array, poses: Array, rate: int) -> float:
    """1/s. Each joint brakes by its own `inertia`, which can overshoot where joints are coupled."""
    masses = np.array([arm.mass_matrix(pose) for pose in poses]) + np.diag(arm.damping) / rate
    return float(rate / np.linalg.eigvals(np.linalg.inv(masses) * inertia).real.max())


def _home(anatomy: Anatomy, arm: Kinematics, low: Array, high: Array, reach: float) -> Array:
    """The model's own, or a bent pose near the middle in which the joints move the hand most freely."""
    if None not in (given := [joint.home for joint in anatomy.joints]):
        margin = 0.05 * (high - low)
        return np.asarray(np.clip(np.array(given, float), low + margin, high - margin).round(3))
    middle, stride = (
        np.where((low < -1.2) & (high > 1.2), 0, (low + high) / 2),
        np.minimum((high - low) / 8, 0.5),
    )

    before_wrist = max(len(low) - WRIST_JOINTS, 3)  # a wrist's offsets would hide a straight elbow

    @cache
    def merit(steps: tuple[int, ...]) -> float:
        pose = middle + steps * stride
        points, jacobians = arm.watched_points(pose)
        two_joints, whole_arm = (
            np.linalg.svd(jacobians[0, :, :count])[1] + 1e-9 for count in (2, before_wrist)
        )
        freedom = np.log(two_joints).sum() + 2 * np.log(whole_arm[-1])
        travel = _travel(anatomy, pose)
        swing = travel * (np.arange(len(pose)) == 1)  # of the shoulder
        ends = pose + swing, pose - swing
        lowest = min(arm.watched_points(end)[0][:, 2].min() for end in ends)
        contacts = sum(len(_contacts(arm, each)) for each in (pose, *ends))
        lowness = max(0.0, 0.4 - points[0, 2] / reach) + max(0.0, 0.1 - lowest / reach)
        room = np.log(np.maximum(travel, 1e-9)).sum()
        return float(freedom + room - 0.05 * np.dot(steps, steps) - 8 * lowness - contacts)

    # A shoulder and an elbow must move together, or the hand would get too low on the way.
    together = [*combinations(range(1, min(before_wrist, len(low))), 2), *zip(range(len(low)))]
    steps = (0,) * len(low)
    for joints in 2 * together:
        changes = (dict(zip(joints, each, strict=True)) for each in product(HOME_STEPS, repeat=len(joints)))
        steps = max((tuple(change.get(*each) for each in enumerate(steps)) for change in changes), key=merit)
    return np.asarray((middle + steps * stride).round(2) + 0.0)


def _contacts(arm: Kinematics, pose: Array) -> set[tuple[int, ...]]:
    """Pairs of links that touch, but for the base and the first link, which the simulator lets overlap."""
    arm.mass_matrix(pose)  # which also finds the contacts
    links = np.sort(arm.model.body_weldid[arm.model.geom_bodyid[arm.data.contact.geom]])
    return set(map(tuple, links.tolist())) - {(0, arm.model.jnt_bodyid[0])}


def _underside(arm: Kinematics) -> float:
    """Where the base ends, for an arm whose origin is at its shoulder. Most are at the table."""
    model, data = arm.model, arm.data
    is_low = (model.body_weldid[model.geom_bodyid] <= model.jnt_bodyid[0]) & (model.geom_bodyid > 0)
    upward = data.geom_xmat.reshape(-1, 3, 3)[:, 2]
    centres, halves = model.geom_aabb[:, :3], model.geom_aabb[:, 3:]
    bottoms = data.geom_xpos[:, 2] + (upward * centres - np.abs(upward) * halves).sum(axis=1)
    lowest = float(bottoms[is_low].min(initial=0))
    return lowest if lowest < -0.1 else 0.0
