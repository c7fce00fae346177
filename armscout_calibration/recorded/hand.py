"""Feeds a calibrator with a recorded hand signal: a tracker's readings, or a practice's rewards."""

from itertools import islice

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.measurement import Measurement
from armscout_calibration.measurements.motion import Signal
from armscout_calibration.measurements.reward_search import MOST_QUESTIONS, HandSearch
from armscout_calibration.measurements.rewarded_motion import searches
from armscout_calibration.measurements.tracked_motion import best_lag, distinct_groups, group_measurements

LEVER = 0.15  # m on the Jaco: an orientation counts as two more points, so far from the hand
MOST_DEVIATION = 0.1  # of the goal's radius, up to which a search has found the hand
MOST_SEARCHES, EARLY_SEARCHES = 100, 12


def fit_to_tracker(calibrator: Calibrator, angles: Signal, hand: Signal, *, with_orientation: bool) -> None:
    """A better model gives a better lag and better measurements, so it goes round a few times."""
    groups, rng = distinct_groups(angles, hand), np.random.default_rng(0)
    levers = np.vstack([np.zeros(3), np.eye(3)[: 2 * with_orientation] * LEVER * calibrator.size])
    for _ in range(3):
        chain = calibrator.model.chain
        lag = best_lag(chain, angles, hand)
        calibrator.fit([group_measurements(chain, angles, groups, lag, lever) for lever in levers], rng)


def fit_to_rewards(calibrator: Calibrator, angles: Signal, goals: Signal, rewards: Signal) -> None:
    """As in the practice, each search starts from what the earlier ones have shown."""
    radius, rng = calibrator.task.definition.goal_radius, np.random.default_rng(0)
    found: list[Measurement] = []
    for number, answers in enumerate(islice(searches(angles, goals, rewards), MOST_SEARCHES)):
        if number < EARLY_SEARCHES:
            calibrator.fit(found, rng)
        configurations, places, are_inside = map(np.array, zip(*answers, strict=True))
        chain, first = calibrator.model.chain, int(are_inside.argmax())
        search = HandSearch(calibrator.posterior.hand_errors(configurations[first]), radius, 1, rng)
        asked = zip(places - chain.hands(configurations), are_inside, strict=True)
        for place, is_inside in islice(asked, first + 2 * MOST_QUESTIONS):
            search.take(place, bool(is_inside))
        if np.linalg.eigvalsh(search.covariance)[-1] < (MOST_DEVIATION * radius) ** 2:
            found.append(search.measurement(chain, configurations[-1]))
    for _ in range(2):
        calibrator.fit(found, rng)
