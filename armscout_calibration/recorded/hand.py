"""The geometry that a recording shows, by a tracker's readings or a practice's rewards or touches."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.diagnosis.hand import diagnose_hand
from armscout_calibration.diagnosis.joints import by_joint
from armscout_calibration.diagnosis.questions import OpenQuestion
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_calibration.measurements.reward_search import EDGE_ODDS, MOST_QUESTIONS, HandSearch
from armscout_calibration.measurements.rewarded_motion import searches
from armscout_calibration.measurements.tracker import Mounting
from armscout_calibration.recorded.tracker import (
    fit_to_tracker,
    has_orientation,
    is_noiseless,
    is_turned_as_hand,
)
from armscout_core.robot.faults import Diagnosis
from armscout_core.tasks.recover import RecoverTask

MOST_DEVIATION = 0.1  # of the goal's radius, up to which a search has found the hand
MOST_SEARCHES, EARLY_SEARCHES = 100, 12
COMPUTED_ERROR = 0.003  # m from the nominal model, within which a noiseless hand is a driver's tool pose
COMPUTED_HAND = OpenQuestion(
    "the hand's topic seems to be computed from the joint angles, so it would hide an offset or a bend",
    "track the hand with a camera or motion capture",
)
NO_HAND = "nothing says where the true hand was"


def fit_geometry(task: RecoverTask, motion: RecordedMotion) -> tuple[Calibrator | None, list[OpenQuestion]]:
    """Without a calibrator, the first question says why the hand signal does not show the geometry."""
    text = f"{motion.hand_problem or NO_HAND}, so an encoder's offset or a bent link goes unseen"
    questions = [
        OpenQuestion(text, "record a marker on the hand, and name it with --hand-topic or --columns")
    ]
    for calibrator in _fits(task, motion):
        found, questions = diagnose_hand(task, calibrator.posterior)
        if found is None:
            continue
        calibrator.diagnosis = Diagnosis(faults=by_joint(found.faults), notes=found.notes)
        is_nominal = np.median(calibrator.hand_misfits()[0]) < COMPUTED_ERROR and motion.is_hand_in_base
        if is_nominal and motion.hand and is_noiseless(calibrator.model, motion.angles, motion.hand):
            questions.append(COMPUTED_HAND)
        return calibrator, questions
    return None, questions


def _fits(task: RecoverTask, motion: RecordedMotion) -> Iterator[Calibrator]:
    """Each takes less on trust than the one before: the orientations, and then the frame's name."""
    angles, hand = motion.angles, motion.hand
    if not hand:
        if motion.touches:
            yield _fit_to_touches(Calibrator(task), MeasurementSet(motion.touches))
        elif motion.practice_goals and motion.rewards:
            yield _fit_to_rewards(Calibrator(task), angles, motion.practice_goals, motion.rewards)
        return
    is_pose, mountings = has_orientation(hand), [Mounting.unknown()]
    if motion.is_hand_in_base:
        is_aligned = is_pose and is_turned_as_hand(task.arm.chain, angles, hand)
        mountings.insert(0, Mounting(marker_turn=np.eye(3) if is_aligned else None, is_marker_a_guess=True))
    for mounting in mountings:
        for with_orientation in [True, False][not is_pose :]:
            calibrator = Calibrator(task)
            fit_to_tracker(calibrator, angles, hand, mounting, with_orientation=with_orientation)
            yield calibrator


def _fit_to_touches(calibrator: Calibrator, touches: MeasurementSet) -> Calibrator:
    """One after another as in the practice, since each is too little to start from."""
    rng = np.random.default_rng(0)
    for count in range(len(touches)):
        calibrator.fit(touches[np.arange(len(touches)) <= count], rng)
    return calibrator


def _fit_to_rewards(calibrator: Calibrator, angles: Signal, goals: Signal, rewards: Signal) -> Calibrator:
    """As in the practice, each search starts from what the earlier ones have shown."""
    radius, rng = calibrator.task.definition.goal_radius, np.random.default_rng(0)
    found: list[Measurement] = []
    edge_odds = EDGE_ODDS
    for number, answers in enumerate(islice(searches(angles, goals, rewards), MOST_SEARCHES)):
        if number < EARLY_SEARCHES:
            calibrator.fit(found, rng)
        configurations, places, votes = zip(*answers, strict=True)
        hands = calibrator.model.readings(np.array(configurations))
        first = [each.is_inside for each in votes].index(True)
        search = HandSearch(
            calibrator.posterior.hand_errors(configurations[first]), radius, 1, rng, edge_odds
        )
        for place, own in islice(zip(places - hands, votes, strict=True), first + 2 * MOST_QUESTIONS):
            search.take(place, own)
        if np.linalg.eigvalsh(search.covariance)[-1] < (MOST_DEVIATION * radius) ** 2:
            edge_odds = search.edge_odds
            found.append(search.measurement(configurations[-1], np.zeros_like(configurations[-1]), hands[-1]))
    for _ in range(2):
        calibrator.fit(found, rng)
    return calibrator
