"""One practice: go where the hand is least certain, find the hand, update the posterior, and again."""

import numpy as np

from emuq_node.scout.body import Body, Script
from emuq_node.scout.config import ScoutConfig
from emuq_node.scout.hand_finder import HandFinder

STRETCH = 0.08  # rad that each joint is turned at first, to see whether it moves
SEARCH_SECONDS = 2.0  # that finding the hand by the reward usually takes
TURNING_SECONDS = 1.0  # charged for each leg with a tracker, so that the legs are long
LAST_SECONDS = 0.3  # of a practice, by which the arm is at rest


def practise(body: Body, finder: HandFinder, config: ScoutConfig, rng: np.random.Generator) -> Script[None]:
    """It never ends: the task's clock ends it."""
    yield from body.posterior.update(rng)
    yield from finder.require_a_miss()
    yield from finder.sight()
    yield from find_seized(body)
    while True:
        yield from finder.require_signal()
        yield from body.posterior.update(rng)
        seconds_practised = body.senses.seconds - finder.seconds_waited
        pose = yield from body.planner.practice_pose(
            rng,
            config.practice_seconds - seconds_practised - LAST_SECONDS,
            stay=TURNING_SECONDS if finder.sees_in_motion else SEARCH_SECONDS,
            at_random=config.practice_goals == "random",
        )
        if pose is None:
            yield from body.wait(LAST_SECONDS)
            continue
        finder.goal = body.believed_hand(pose)
        if not (yield from body.move(pose)):
            yield from find_seized(body)
        if not finder.sees_in_motion:
            yield from body.settle(0.3)
            yield from finder.sight()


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
