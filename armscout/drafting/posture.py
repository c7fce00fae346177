"""A drafted arm's home configuration, and how far its joints may go from there."""

from functools import cache
from itertools import combinations, product

import numpy as np

from armscout.drafting.anatomy import Anatomy
from armscout_core.arrays import Array
from armscout_core.kinematics.forward import Kinematics

TRAVEL = 1.0, 0.6, 0.6  # rad of the first joints; the rest have the first's
RANGE_MARGIN = 0.1  # rad between the task's travel and a joint's end
LEAST_TRAVEL_SHARE = 0.4  # that is left of it to keep the links apart
WRIST_JOINTS = 3
HOME_STEPS = 0, 1, -1, 2, -2, 3, -3  # strides from the middle of a range


def choose_home(anatomy: Anatomy, arm: Kinematics, low: Array, high: Array, reach: float) -> Array:
    """The model's own, or a bent configuration near the middle with the greatest manipulability."""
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
        angles = middle + steps * stride
        points, jacobians = arm.watched_points(angles)
        two_joints, whole_arm = (
            np.linalg.svd(jacobians[0, :, :count])[1] + 1e-9 for count in (2, before_wrist)
        )
        manipulability = np.log(two_joints).sum() + 2 * np.log(whole_arm[-1])
        travel = usual_travel(anatomy, angles)
        swing = travel * (np.arange(len(angles)) == 1)  # of the shoulder
        ends = angles + swing, angles - swing
        lowest = min(arm.watched_points(end)[0][:, 2].min() for end in ends)
        contacts = sum(len(_contacts(arm, each)) for each in (angles, *ends))
        lowness = max(0.0, 0.4 - points[0, 2] / reach) + max(0.0, 0.1 - lowest / reach)
        room = np.log(np.maximum(travel, 1e-9)).sum()
        return float(manipulability + room - 0.05 * np.dot(steps, steps) - 8 * lowness - contacts)

    # A shoulder and an elbow must move together, or the hand would get too low on the way.
    together = [*combinations(range(1, min(before_wrist, len(low))), 2), *zip(range(len(low)))]
    steps = (0,) * len(low)
    for joints in 2 * together:
        changes = (dict(zip(joints, each, strict=True)) for each in product(HOME_STEPS, repeat=len(joints)))
        steps = max((tuple(change.get(*each) for each in enumerate(steps)) for change in changes), key=merit)
    return np.asarray((middle + steps * stride).round(2) + 0.0)


def usual_travel(anatomy: Anatomy, home: Array) -> Array:
    """As much of the usual as the ranges leave."""
    low, high = np.array([joint.range or (-np.inf, np.inf) for joint in anatomy.joints]).T
    room = np.minimum(home - low, high - home)
    wanted = np.array([*TRAVEL, *[TRAVEL[0]] * len(home)])[: len(home)]
    return np.asarray(np.minimum(wanted, np.maximum(room - RANGE_MARGIN, room / 2)))


def keeping_links_apart(arm: Kinematics, home: Array, travel: Array, shares: Array) -> Array:
    """Shortens the travel of whichever joint spares the most of the angles at these `shares` (N, n) of it."""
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


def _contacts(arm: Kinematics, angles: Array) -> set[tuple[int, ...]]:
    """Pairs of links that touch, but for the base and the first link, which the simulator lets overlap."""
    arm.mass_matrix(angles)  # which also finds the contacts
    links = np.sort(arm.model.body_weldid[arm.model.geom_bodyid[arm.data.contact.geom]])
    return set(map(tuple, links.tolist())) - {(0, arm.model.jnt_bodyid[0])}
