"""Whether a stored model still fits the arm: one short motion there and back, and a look at the hand."""

from collections.abc import Callable

import numpy as np

from armscout_calibration.practice.body import Body, Script
from armscout_core.learning.abilities import HandWatch

SWING = 0.35  # rad that each joint turns, which gives the dynamics enough windows to be surprised by
TRIES = 20  # to find a swing that is clear


def check_fit(body: Body, watch: Callable[[], HandWatch], rng: np.random.Generator) -> Script[None]:
    """What is wrong shows in `Dynamics.surprises` and in `Body.slip`, as it does at any other time."""
    start = body.senses.position
    for _ in range(TRIES):
        pose = body.planner.within_ranges(start + SWING * rng.choice([-1, 1], len(start)))
        if body.planner.is_clear(start, pose):
            if (yield from body.move(pose)):
                yield from body.settle(0.3)
                while not (watch().measure() or watch().is_blind):
                    yield
                yield from body.move(start)
                yield from body.settle(0.3)
            return
        yield
