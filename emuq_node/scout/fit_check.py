"""Whether a stored model still fits the arm: one short motion there and back, and a look at the hand."""

import numpy as np

from emuq_node.scout.body import Body, Script
from emuq_node.scout.hand_finder import NO_REWARD, HandFinder

SWING = 0.35  # rad that each joint turns, which gives the dynamics enough windows to be surprised by
TRIES = 20  # to find a swing that is clear
MOST_MISFIT = 1.2  # of the task's tolerance; one sighting is itself off by about a third of it


def check_fit(body: Body, finder: HandFinder, rng: np.random.Generator) -> Script[str | None]:
    """Returns what is wrong with the geometry, if the cell's signal shows anything.

    Changed dynamics show in `Dynamics.surprises`, as they do at any other time.
    """
    start = body.senses.position
    for _ in range(TRIES):
        pose = body.planner.within_ranges(start + SWING * rng.choice([-1, 1], len(start)))
        if body.planner.is_clear(start, pose):
            for end in (pose, start):
                if not (yield from body.move(end)):
                    return None
                yield from body.settle(0.3)
                if problem := (yield from _look(body, finder)):
                    return problem
            return None
        yield
    return (yield from _look(body, finder))


def _look(body: Body, finder: HandFinder) -> Script[str | None]:
    if finder.is_silent or not finder.has_heard:
        return None
    for _ in finder.sight():
        if finder.problem == NO_REWARD:
            return "the hand is not where the stored model has it, or at_goal is stuck at 0"
        if finder.problem:
            return None if finder.is_silent else finder.problem
        yield
    misfit = body.posterior.misfits()[-1]
    if misfit > MOST_MISFIT * body.task.definition.tolerance:
        return f"the hand is {1000 * misfit:.0f} mm from where the stored model has it"
    return None
