"""One practice: go where the hand is least certain, find the hand, update the posterior, and again."""

from collections.abc import Callable

import numpy as np

from armscout_calibration.estimation.change_point import change_point
from armscout_calibration.practice.body import Body, Script
from armscout_calibration.practice.hand_finder import HandFinder
from armscout_calibration.practice.hand_watch import SignalWatch
from emuq_node.scout.config import ScoutConfig

STRETCH = 0.08  # rad that each joint is turned at first, to see whether it moves
SEARCH_SECONDS = 2.0  # that finding the hand by the reward usually takes
TURNING_SECONDS = 1.0  # charged for each leg with a tracker, so that the legs are long
LAST_SECONDS = 0.3  # of a practice, by which the arm is at rest
SHORTEST_LEG = 1.0  # s, about
TEST_SECONDS = 0.7  # at its end, that go to testing the model even if a search is unfinished
LEAST_CHANGE = 0.6  # of the task's tolerance, by which a change must move the hand to count


def practise(body: Body, finder: HandFinder, config: ScoutConfig, rng: np.random.Generator) -> Script[None]:
    """It never ends: the task's clock ends it."""

    def seconds_left() -> float:
        return config.practice_seconds - body.senses.seconds + finder.seconds_waited

    for _ in _learn(body, finder, rng, seconds_left, at_random=config.practice_goals == "random"):
        yield
        if seconds_left() < TEST_SECONDS and not finder.problem:
            break
    watch = SignalWatch(body, finder)
    while True:
        yield from finder.require_signal()
        watch.step()
        yield


def _learn(
    body: Body,
    finder: HandFinder,
    rng: np.random.Generator,
    seconds_left: Callable[[], float],
    *,
    at_random: bool,
) -> Script[None]:
    """Until there is no time for another pose."""
    yield from body.posterior.update(rng)
    yield from finder.require_a_miss()
    yield from finder.sight()
    yield from find_seized(body)
    while True:
        yield from finder.require_signal()
        yield from body.posterior.update(rng)
        if forget_what_changed(body):
            yield from body.posterior.update(rng)
        stay = TURNING_SECONDS if finder.sees_in_motion else SEARCH_SECONDS
        pose = yield from body.planner.practice_pose(
            rng, seconds_left() - LAST_SECONDS, stay, at_random=at_random
        )
        if pose is None and seconds_left() < stay + SHORTEST_LEG:
            return
        if pose is None:
            yield from body.wait(LAST_SECONDS)
            continue
        finder.goal = body.believed_hand(pose)
        if not (yield from body.move(pose)):
            yield from find_seized(body)
        if not finder.sees_in_motion:
            yield from body.settle(0.3)
            yield from finder.sight()


def forget_what_changed(body: Body) -> bool:
    """Drops the sightings from before a change in the geometry. Returns whether there was one.

    Only once: an arm that seems to keep changing has something that the model lacks, such as backlash.
    """
    first = None if body.has_changed else change_point(body.posterior, LEAST_CHANGE * body.task.tolerance)
    if first is not None:
        body.posterior.sightings, body.has_changed = body.posterior.sightings.since(first), True
    return first is not None


def find_seized(body: Body) -> Script[None]:
    """Turns each joint a little towards home, and the other way if that fails."""
    body.mark_seized(np.zeros_like(body.seized_at, bool))
    mover, start = body.mover, body.senses.position
    homeward, is_still = np.where(start > body.task.home, -1, 1), mover.is_usable.copy()
    for direction in (1, -1):
        mover.go_to(mover.leg.end + direction * homeward * STRETCH * is_still)
        end = body.senses.seconds + mover.leg.duration + 0.2
        while is_still.any() and body.senses.seconds < end:
            yield
            is_still &= np.abs(body.senses.position - start) < STRETCH / 10
        while not is_still.any() and mover.is_moving and body.senses.seconds < end + 1:
            yield
        mover.stay(body.senses.position)
        if not is_still.any():
            break
    body.mark_seized(is_still)
