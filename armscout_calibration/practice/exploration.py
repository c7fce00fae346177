"""A practice by a signal: go where the hand is least certain, measure it, update the posterior, and again."""

from collections.abc import Callable

import numpy as np

from armscout_calibration.practice.practice import Practice
from armscout_calibration.practice.seizure_test import LONGEST_TEST
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.sensor import SignalSensor
from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.near_home import UNCALIBRATED

LAST_SECONDS = 0.3  # of a practice, by which the arm is at rest
SHORTEST_MOTION = 1.0  # s, about
TEST_SECONDS = 0.7  # at its end, that go to testing the model even if a measurement is unfinished
HIDDEN = 1.0  # s without a reading at a motion's end, after which the arm goes back the way that it came
PROPOSALS, TRIED = 2, 12  # batches of configurations, and how many of the best are checked for collisions
MEASUREMENT_NOISE = 0.03  # of the goal's radius, that a measurement's worth is judged by


class Exploration(Practice[SignalSensor]):
    """Near home, where the cell's signal shows the hand."""

    def run(self, new_monitor: Callable[[], HandMonitor]) -> Job[None]:
        """Its last moments test the model."""
        for _ in self._learn():
            self._pass_model_on()
            yield
            if self.seconds_left < TEST_SECONDS and not self.sensor.problem:
                break
        monitor = new_monitor()
        while True:
            yield from self.sensor.require_signal()
            monitor.step()
            yield

    def _learn(self) -> Job[None]:
        """Until there is no time for another configuration."""
        calibrator, sensor, executor = self.calibrator, self.sensor, self.executor
        yield from calibrator.update(self.rng)
        yield from sensor.self_test()
        yield from sensor.measure()
        yield from self._test_joints()
        while True:
            yield from sensor.require_signal()
            yield from calibrator.update(self.rng)
            angles = yield from self._most_informative()
            if angles is None and self.seconds_left < sensor.visit_seconds + SHORTEST_MOTION:
                return
            if angles is None:
                yield from executor.wait(LAST_SECONDS)
                continue
            sensor.aim_at(angles)
            start = executor.destination
            has_arrived = yield from executor.move(angles)
            is_explained = has_arrived or executor.weak_joint is not None
            # A test that the end cut short would leave no joint marked as seized.
            if not is_explained and self.seconds_left > LONGEST_TEST + TEST_SECONDS:
                yield from self._test_joints()
            if not sensor.measures_in_motion:
                yield from executor.settle(0.3)
                yield from sensor.measure()
            elif has_arrived and not (yield from sensor.is_heard_within(HIDDEN)):
                yield from executor.move(start)  # to wait here for the marker would be to wait for ever

    def _most_informative(self) -> Job[Array | None]:
        """The clear configuration that teaches most for the time that it takes.

        What it teaches is EMU-Q's measure: how far the posterior's uncertainty of the hand would fall.
        """
        executor, sensor, seconds_left = self.executor, self.sensor, self.seconds_left - LAST_SECONDS
        noise = MEASUREMENT_NOISE * executor.task.definition.goal_radius
        low, high = self.near_home.bounds(UNCALIBRATED)
        batches, scores = [], []
        for _ in range(PROPOSALS):
            batch = sensor.propose(low, high, self.rng)
            seconds = executor.seconds_to(batch) + sensor.visit_seconds
            information = np.linalg.slogdet(np.eye(3) + executor.model.hand_covariances(batch) / noise**2)[1]
            gains = self.rng.random(len(batch)) if self.at_random else information / seconds
            batches.append(batch)
            scores.append(np.where(seconds < seconds_left, gains, -np.inf))
            yield
        candidates, all_scores = np.vstack(batches), np.concatenate(scores)
        for index in np.argsort(-all_scores)[:TRIED]:
            angles: Array = candidates[index]
            if np.isfinite(all_scores[index]) and self.near_home.is_clear(
                executor.destination, angles, UNCALIBRATED
            ):
                return angles
            yield
        return None
