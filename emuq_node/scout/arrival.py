"""Judging a hand that has arrived, and correcting it where the hand signal shows that the model is off."""

from dataclasses import replace

from armscout_calibration.sensors.offsets import HandOffset
from armscout_core.arrays import Array
from armscout_core.goals.results import Errors
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import Job
from armscout_motion.server import MotionServer
from armscout_motion.tracking.execution import Plan
from emuq_node.scout.controller import ScoutController

WORTH_CORRECTING = 0.15  # of the tolerance


def aimed_plan(
    scout: ScoutController, server: MotionServer, goal: HandPose, tolerance: Tolerance
) -> Job[Plan]:
    """By what the hand signal has shown of the model's errors so far."""
    return server.plan(goal, tolerance, lambda angles: scout.monitor.expected_offset(angles).shift)


def errors_at(
    scout: ScoutController, angles: Array, goal: HandPose, offset: HandOffset | None = None
) -> Errors:
    """At the joint angles (n,), by a measured `offset`, or else by the one that is expected there."""
    known, hand = offset or scout.monitor.expected_offset(angles), scout.model.hand_pose(angles)
    hand = replace(hand, position=hand.position + known.shift)
    return Errors.of(hand, known.covariance, goal, is_measured=offset is not None)


class Arrival:
    """The errors of one goal. Ask for each joint state at which the hand has arrived.

    An offset is the posterior's, so a correction takes out the model's error and not the sensor's.
    """

    def __init__(self, scout: ScoutController, server: MotionServer | None = None) -> None:
        """Without a `server`, it corrects nothing."""
        self._scout, self._server = scout, server
        self._corrected: HandPose | None = None  # the goal for which it has, which it does once
        self._offset: HandOffset | None = None  # that it corrected by, until the hand has arrived again

    def errors(self, goal: HandPose, tolerance: Tolerance) -> Errors | None:
        """By the hand signal if there is one. None while that is measured, or the hand is corrected."""
        monitor, angles = self._scout.monitor, self._scout.executor.angles
        offset = self._offset if self._offset and goal is self._corrected else monitor.offset()
        self._offset = None
        if offset is None:
            return errors_at(self._scout, angles, goal) if monitor.is_blind else None
        errors = errors_at(self._scout, angles, goal, offset)
        if not errors.excess(tolerance):
            return errors
        if not (offset.is_final or monitor.is_blind):
            return None
        is_worth_it = (errors.position or 0.0) > WORTH_CORRECTING * tolerance.position
        if not (self._server and is_worth_it) or goal is self._corrected:
            return errors
        self._corrected, self._offset = goal, offset
        self._server.correct(offset.shift)
        return None
