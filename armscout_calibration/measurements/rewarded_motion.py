"""The answers that a recorded practice got from the reward, from which its searches can be repeated."""

from collections.abc import Iterator

import numpy as np

from armscout_calibration.measurements.motion import Signal
from armscout_calibration.measurements.reward_search import LEAD, MOST_VOTES, REWARD_LATENCY, Votes
from armscout_core.arrays import Array

SAME_CONFIGURATION = 0.03  # rad
Answer = tuple[Array, Array, Votes]  # the joint angles, the goal, and the reward's readings


def searches(angles: Signal, goals: Signal, rewards: Signal) -> Iterator[list[Answer]]:
    """The answers in each configuration that got both kinds."""
    group: list[Answer] = []
    for answer in [*_answers(angles, goals, rewards), None]:
        if group and (answer is None or np.abs(answer[0] - group[-1][0]).max() > SAME_CONFIGURATION):
            if len({votes.is_inside for *_, votes in group}) == 2:
                yield group
            group = []
        if answer:
            group.append(answer)


def _answers(angles: Signal, goals: Signal, rewards: Signal) -> Iterator[Answer]:
    """The last few readings before a goal changes vote on it."""
    ends = np.append(goals.seconds[1:], rewards.seconds[-1])
    for start, end, goal in zip(goals.seconds, ends, goals.values, strict=True):
        valid = rewards.between(start + REWARD_LATENCY, end + 1e-6)
        if len(valid):
            # The goal that the arm travels to is asked about only once it has arrived.
            count = min(len(valid), MOST_VOTES) if len(valid) <= 2 * MOST_VOTES else LEAD
            held = angles.between(valid.seconds[-count] - 0.1, end + 1e-6).values[-count:]
            if len(held):
                inside = int(valid.values[-count:].sum())
                yield held.mean(axis=0), goal, Votes(inside, count - inside)
