"""A home, limits and gains that suit an arm's size and inertia. Lengths are scaled from the Jaco's task."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from armscout.drafting.anatomy import Anatomy
from armscout_core.arrays import Array
from armscout_core.robot.kinematics import Kinematics

FULL_SIZE = 0.7  # m of reach from which an arm gets the Jaco's goal radius
HAND_SPEED = 0.35  # m/s from one joint, so that a step between decisions is about a goal's width
TOP_SPEED = 0.8  # rad/s
RISE_TIME = 0.1  # s in which the task's torque reaches top speed
TRAVEL = 1.0, 0.6, 0.6  # rad of the first joints; the rest have the first's
RANGE_MARGIN = 0.1  # rad between the task's travel and a joint's end
BANDWIDTH, APPROACH_RATE = 20.0, 3.0  # 1/s, at most
CONTROL_RATES = 50, 100, 200  # Hz


@dataclass(frozen=True)
class Limits:
    reach: float  # m from the base
    size: float  # 1 for an arm as long as the Jaco, or longer
    home: Array
    travel: Array
    speed: Array
    torque: Array  # of the task
    control_rate: int
    bandwidth: float
    approach_rate: float
    table_height: float
    shoulder_height: float


def draft_limits(anatomy: Anatomy, arm: Kinematics) -> Limits:
    low, high = np.array([joint.range or (-np.pi, np.pi) for joint in anatomy.joints]).T
    poses = np.random.default_rng(0).uniform(low, high, (1000, len(low)))
    reach = max(float(np.linalg.norm(arm.hand(pose))) for pose in poses)
    size = min(1.0, reach / FULL_SIZE)
    home = _home(anatomy, arm, low, high, reach)
    room = np.where([j.range is None for j in anatomy.joints], np.inf, np.minimum(home - low, high - home))
    wanted = np.array([*TRAVEL, *[TRAVEL[0]] * len(home)])[: len(home)]
    travel = np.minimum(wanted, np.maximum(room - RANGE_MARGIN, room / 2))

    # What the default damage leaves of the workspace must lie above the table.
    points, jacobians = arm.watched_points(home)
    table = min(_underside(arm), points[:, 2].min() - 0.15 * size)
    corners = [np.pad(ends, (0, len(home)))[: len(home)] for ends in product((-1, 0, 1), repeat=2)]
    while (
        min(arm.watched_points(home + travel * each)[0][:, 2].min() for each in corners) < table + 0.1 * size
    ):
        travel[:2] *= 0.9

    inertia, levers = arm.mass_matrix(home).diagonal(), np.linalg.norm(jacobians[0], axis=0)
    friction = arm.model.dof_frictionloss[arm.linkage.driven]
    rated_speed, rated_torque = np.array([(joint.speed, joint.torque) for joint in anatomy.joints]).T
    speed = np.minimum(rated_speed, HAND_SPEED * size / np.maximum(levers, HAND_SPEED * size / TOP_SPEED))
    needed = (inertia / RISE_TIME + 1.3 * arm.damping) * speed + 2 * friction + arm.stiffness * travel
    torque = np.minimum(rated_torque, needed)
    nearby = home + travel * (2 * (poses[:50] - low) / (high - low) - 1)
    stable = {rate: _stable_bandwidth(arm, inertia, nearby, rate) for rate in CONTROL_RATES}
    rate = next((each for each in stable if stable[each] >= BANDWIDTH / 2), CONTROL_RATES[-1])
    bandwidth = min(BANDWIDTH, stable[rate])
    stopping = ((torque + arm.damping * speed) / inertia / speed).min()  # 1/s that the motors can keep up
    return Limits(
        *(reach, size, home, travel, speed, torque, rate, bandwidth),
        approach_rate=min(APPROACH_RATE, bandwidth / 4, stopping),
        table_height=float(table),
        shoulder_height=float(arm.hinges(home)[1][:2, 2].max()),
    )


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

    def merit(steps: Array) -> float:
        pose = middle + steps * stride
        points, jacobians = arm.watched_points(pose)
        spreads = [np.linalg.svd(jacobians[0, :, :count])[1][:3].prod() for count in (2, len(pose))]
        arm.mass_matrix(pose)  # which also finds the contacts
        lowness = max(0.0, 0.4 - points[0, 2] / reach) + max(0.0, -points[:, 2].min() / reach)
        return float(np.log(np.add(spreads, 1e-9)).sum() - 0.05 * steps @ steps - 8 * lowness - arm.data.ncon)

    steps = np.zeros(len(low))
    for _, joint in product(range(3), range(len(low))):
        steps = max(
            (np.where(np.arange(len(low)) == joint, k, steps) for k in (0, 1, -1, 2, -2, 3, -3)), key=merit
        )
    return np.asarray((middle + steps * stride).round(2) + 0.0)


def _underside(arm: Kinematics) -> float:
    """Where the base ends, for an arm whose origin is at its shoulder. Most are at the table."""
    model, data = arm.model, arm.data
    is_low = (model.body_weldid[model.geom_bodyid] <= model.jnt_bodyid[0]) & (model.geom_bodyid > 0)
    upward = data.geom_xmat.reshape(-1, 3, 3)[:, 2]
    centres, halves = model.geom_aabb[:, :3], model.geom_aabb[:, 3:]
    bottoms = data.geom_xpos[:, 2] + (upward * centres - np.abs(upward) * halves).sum(axis=1)
    lowest = float(bottoms[is_low].min(initial=0))
    return lowest if lowest < -0.1 else 0.0
