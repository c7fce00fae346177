"""Feeds the geometry's posterior with a recorded practice that had only the reward."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.reward_search import MOST_QUESTIONS, REWARD_LATENCY, VOTES, HandSearch
from armscout_calibration.recorded.evidence import Signal
from armscout_core.arrays import Array
from armscout_core.scheduler import finish

SAME_POSE = 0.03  # rad
MOST_DOUBT = 0.1  # of the goal's radius: the standard deviation up to which the hand counts as found
MOST_SIGHTINGS, EARLY_SIGHTINGS = 100, 12
Answer = tuple[Array, Array, bool]  # the joint angles, the goal, and whether the hand was there


def learn_from_rewards(calibrator: Calibrator, angles: Signal, goals: Signal, rewards: Signal) -> None:
    """As in the practice, each search starts from what the earlier ones have shown."""
    posterior, rng = calibrator.posterior, np.random.default_rng(0)
    for number, answers in enumerate(islice(_by_pose(_answers(angles, goals, rewards)), MOST_SIGHTINGS)):
        if number < EARLY_SIGHTINGS:
            finish(posterior.update(rng))
        poses, places, are_inside = map(np.array, zip(*answers, strict=True))
        places = places - posterior.geometry.chain.hands(poses)
        first = int(are_inside.argmax())
        search = HandSearch(
            posterior.hand_errors(poses[first]), calibrator.task.definition.goal_radius, 1, rng
        )
        for place, is_inside in islice(zip(places, are_inside, strict=True), first + 2 * MOST_QUESTIONS):
            search.take(place, bool(is_inside))
        if (
            np.linalg.eigvalsh(search.covariance)[-1]
            < (MOST_DOUBT * calibrator.task.definition.goal_radius) ** 2
        ):
            found = search.measurement(posterior.geometry.chain, poses[-1])
            posterior.measurements = MeasurementSet([*posterior.measurements, found])
    for _ in range(2):
        finish(posterior.update(rng))


def _answers(angles: Signal, goals: Signal, rewards: Signal) -> Iterator[Answer]:
    """The last few readings before a goal changes vote on it."""
    ends = np.append(goals.seconds[1:], rewards.seconds[-1])
    for start, end, goal in zip(goals.seconds, ends, goals.values, strict=True):
        valid = rewards.between(start + REWARD_LATENCY, end + 1e-6)
        if len(valid):
            poses = angles.between(valid.seconds[-VOTES:][0] - 0.1, end + 1e-6).values[-VOTES:]
            if len(poses):
                yield poses.mean(axis=0), goal, bool(valid.values[-VOTES:].mean() > 0.5)


def _by_pose(answers: Iterator[Answer]) -> Iterator[list[Answer]]:
    """Only those poses in which there were both answers."""
    group: list[Answer] = []
    for answer in [*answers, None]:
        if group and (answer is None or np.abs(answer[0] - group[-1][0]).max() > SAME_POSE):
            if len({is_inside for *_, is_inside in group}) == 2:
                yield group
            group = []
        if answer:
            group.append(answer)
