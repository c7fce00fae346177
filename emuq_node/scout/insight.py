"""What `scout` shows of its work while it runs."""

import numpy as np

from armscout_calibration.diagnosis.geometry import LEAST_MEASUREMENTS
from armscout_calibration.diagnosis.joints import seizures
from armscout_calibration.diagnosis.standing_out import FaultRule
from armscout_core.arrays import Array
from armscout_core.control.context import ControlSpan
from armscout_core.control.routine import NO_PATH, Insight, RoutineSetup, Suspect
from armscout_core.robot.faults import Diagnosis
from armscout_motion.timing.time_optimal import TimedPath
from emuq_node.scout.controller import ScoutController
from emuq_node.scout.state_feed import StateFeed

PATH_POINTS = 16


class ScoutInsight(Insight):
    """The practice's progress, the faults that it has shown so far, and the planned motion."""

    def __init__(self, scout: ScoutController, feed: StateFeed, setup: RoutineSetup) -> None:
        super().__init__(setup.run, setup.agenda)
        self._scout, self._feed = scout, feed
        self.practice_span: ControlSpan | None = None  # None while another thread concludes the practice
        self._path: tuple[TimedPath | None, Array] = None, NO_PATH

    @property
    def _is_practising(self) -> bool:
        return self.practice_span is not None and not self.practice_span.is_interrupted

    def share_done(self) -> float | None:
        if not self._is_practising:
            return None
        seconds = self._feed.seconds - self._scout.sensor.seconds_waited
        return min(max(seconds / self._run.config.practice_seconds, 0.0), 1.0)

    def suspects(self) -> list[Suspect] | None:
        """By the quick fit. A motor's strength, friction and loads need the slow one, at the end."""
        if not self._is_practising:
            return None
        calibrator, home = self._scout.calibrator, self._run.arm_task.home
        seized = seizures(np.where(calibrator.is_one_way, np.nan, calibrator.seized_at), home)
        found = [Suspect(each.kind, int(each.joint or 0), each.size) for each in seized]
        found += [
            Suspect("gain", int(joint) + 1, -1.0) for joint in np.flatnonzero(calibrator.dynamics.is_reversed)
        ]
        posterior = calibrator.posterior
        if posterior.fits and len(posterior.measurements) >= LEAST_MEASUREMENTS:
            best = posterior.fits[0]
            for site in FaultRule(posterior).named(best):
                errors = best.geometry.errors[posterior.prior.numbers_of(site)]
                size = errors[0] if site.kind == "encoder_offset" else np.linalg.norm(errors)
                found.append(Suspect(site.kind, int(site.joint) + 1, float(size)))
        return sorted(found, key=lambda each: each.joint)

    def diagnosis(self) -> Diagnosis | None:
        has_practised = self._run.is_trained or not self._agenda.learn
        return self._scout.model.diagnosis if has_practised and not self._scout.practice else None

    def planned_path(self) -> Array:
        follower = self._scout.executor.controller
        motion = follower.motion
        if not (follower.is_moving and isinstance(motion, TimedPath)):
            return NO_PATH
        if motion is not self._path[0]:
            angles = [motion.at(seconds)[0] for seconds in np.linspace(0, motion.duration, PATH_POINTS)]
            self._path = motion, self._scout.model.chain.hands(np.array(angles))
        return self._path[1]
