"""A camera or motion capture, whose readings of the hand come while the arm moves."""

from collections import deque
from dataclasses import replace
from itertools import islice

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.points import HandPoint
from armscout_calibration.measurements.tracked_motion import (
    GROUP_SECONDS,
    STRAY,
    ReadingNoise,
    Views,
    averaged,
    is_typical,
    middle_view,
)
from armscout_calibration.measurements.tracker import Mounting
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.offsets import HandOffset, Residual
from armscout_calibration.sensors.sensor import CANDIDATES, SignalSensor
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

HISTORY = 200  # joint states that are kept for readings that come late
STUCK_ANGLE = 0.05  # rad that the arm may turn while a tracker repeats one point
BLIND_SWING = 0.35  # rad from home, within which the joints stay until the camera has been located
LEAST_UNPLACED, MOST_UNPLACED = 10, 25  # measurements that wait until then
LEAST_SPREAD = 0.03  # m on the Jaco: their standard deviation off any one line, that locates it
SLIP_VIEWS = 4, 16  # in a row, which show a large slip, and one that is not much over the noise
SLIP_DEVIATIONS = 5.0  # of their noise, by which they must be beyond the model's allowed error
STAMP_ERROR = 0.1  # s by which a camera's stamp may be off, besides its fitted delay
LEAST_VIEWS, EARLIER, ENOUGH = 3, 0.5, 3.0  # for an offset; s before its start that count; s that end it
NEW_PLACE = 0.08  # m on the Jaco, that the hand must move before its views teach something new
GIVE_UP = 10.0  # s of views that do not agree

View = tuple[Array, Array, Array, Array]  # one row of `Views`


class TrackerSensor(SignalSensor):
    """Makes a measurement of each group of readings on `tracked_hand`."""

    topic, patience, measures_in_motion = "tracked_hand", 3.0, True
    visit_seconds = 1.0  # charged for each motion, so that the motions are long

    def __init__(self, executor: Executor, calibrator: Calibrator, *, is_learning: bool) -> None:
        super().__init__(executor, calibrator, is_learning=is_learning)
        self.view: View | None = None  # if one came with the latest joint state
        self.noise = ReadingNoise()
        self._mounting = Mounting()
        self._history: deque[tuple[float, Array]] = deque(maxlen=HISTORY)  # s, and the first three of a view
        self._last: tuple[Array, Array] | None = None  # the joint angles when a point first came, and that
        self._is_stuck = False
        self._group: list[View] = []
        self._group_began = self._delay = 0.0  # s; the delay stays the same throughout a group
        self._groups = 0
        self._unplaced: list[HandPoint] = []
        self._least_spread = LEAST_SPREAD * executor.task.scale

    def listen(self) -> None:
        super().listen()
        state = self._executor.state
        if self._group and state.seconds - self._group_began > GROUP_SECONDS:
            self._close_group()
        if not self._group:
            self._group_began, self._delay = state.seconds, self._executor.model.sensor.delay
        self.view = self._new_view(state)
        if self.view and self.is_learning:
            self._group.append(self.view)

    def outage(self) -> str | None:
        stuck = f"{self.topic} is stuck: it repeats one point while the arm moves"
        return super().outage() or (stuck if self._is_stuck else None)

    def measure(self) -> Job[None]:
        before = self._groups
        while self._groups == before:
            yield from self._executor.wait(GROUP_SECONDS / 2)
            yield from self.require_signal()

    def _new_view(self, state: ArmState) -> View | None:
        self._history.append(
            (state.seconds, np.array([state.position, state.velocity, self._executor.directions]))
        )
        reading = state.hand_reading
        if reading is None or (shown := reading.stamp / NANOSECONDS - self._delay) < self._history[0][0]:
            return None
        if self._last is not None and np.array_equal(reading.values, self._last[1]):
            self._is_stuck |= bool(np.abs(state.position - self._last[0]).max() > STUCK_ANGLE)
            return None
        self._last, self._is_stuck = (state.position, reading.values), False
        angles, velocities, directions = self._joints_at(shown)
        return angles, velocities, directions, reading.values

    def _joints_at(self, seconds: float) -> Array:
        later = self._history[-1]
        for earlier in reversed(self._history):
            if earlier[0] <= seconds:
                share = (seconds - earlier[0]) / max(later[0] - earlier[0], 1e-9)
                return np.asarray(earlier[1] + min(share, 1) * (later[1] - earlier[1]))
            later = earlier
        return later[1]

    def _close_group(self) -> None:
        views, self._group = Views(*map(np.array, zip(*self._group, strict=True))), []
        if len(views.points) < 2:
            return
        if not self.calibrator.has_sensor_pose:
            self._hold_back(middle_view(views, self._delay, self._mounting))
        elif point := averaged(self._executor.model, views, self._delay, self.noise, self._mounting):
            self.calibrator.add(point)
        else:
            return
        self._groups += 1

    def _hold_back(self, point: HandPoint) -> None:
        """Until there are enough, and they are far enough from one line, to show the camera's pose."""
        self._unplaced.append(point)
        points = np.vstack([each.hands for each in self._unplaced])
        is_spread = (
            len(points) >= LEAST_UNPLACED and np.linalg.eigvalsh(np.cov(points.T))[1] > self._least_spread**2
        )
        if is_spread or len(points) >= MOST_UNPLACED or len(self.calibrator.posterior.measurements):
            for each in self._unplaced:
                self.calibrator.add(each)
            self._unplaced = []


class MarkerSensor(TrackerSensor):
    """A detector's view of a marker that is anywhere on the hand, from a camera that may be anywhere.

    It uses no orientation. That of a flat marker often flips, and with the marker's mounting unknown it
    would show no further error.
    """

    topic = "marker_pose"

    def listen(self) -> None:
        reading = self._executor.state.hand_reading
        if reading and self.is_learning and not self.has_heard:
            self._mounting = Mounting(marker=None) if reading.is_in_base else Mounting.unknown()
            self.calibrator.expect(self._mounting)
        super().listen()

    def propose(self, low: Array, high: Array, rng: np.random.Generator) -> Array:
        """Until the camera has been located, no reading could warn that the hand is far from the model's."""
        if self.calibrator.has_sensor_pose:
            return super().propose(low, high, rng)
        swings = rng.uniform(-BLIND_SWING, BLIND_SWING, (CANDIDATES, len(low)))
        return np.asarray(np.clip(self._executor.task.home + swings, low, high))


class TrackerMonitor(HandMonitor):
    """Compares each of a tracker's views with the model."""

    _sensor: TrackerSensor

    def __init__(self, sensor: TrackerSensor, executor: Executor) -> None:
        super().__init__(sensor, executor)
        # s; the reading less the model's; and how much of that an error of the stamp could explain, in m.
        self._views: deque[tuple[float, Array, float]] = deque(maxlen=1000)
        self._batch: list[Array] = []  # the joint angles of the views that it has not yet learned from
        self._learned_at = np.full(3, np.inf)  # m, the hand where it last did

    def _watch(self) -> None:
        if self._sensor.view is None:
            return
        angles, _, directions, point = self._sensor.view
        shift = point - self._sensor.expected(angles, directions)
        speed = float(np.linalg.norm(self._hand_velocity()))
        self._views.append((self._executor.state.seconds, shift, STAMP_ERROR * speed))
        self._batch.append(angles)
        if len(self._batch) == SLIP_VIEWS[0]:
            self._learn()
        if np.linalg.norm(shift) > self._least_allowed:
            for count in SLIP_VIEWS:
                self._look_for_slip(count)

    def _learn(self) -> None:
        """The noise from each batch of views, and the model's errors from those in a new place."""
        (shifts, _), noise = self._latest(len(self._batch)), self._sensor.noise
        angles, self._batch = np.mean(self._batch, axis=0), []
        is_kept, hand = is_typical(shifts, noise.deviation), self._executor.hand()
        noise.take(shifts[is_kept])
        if is_kept.all() and np.linalg.norm(hand - self._learned_at) > NEW_PLACE * self._executor.task.scale:
            self._learned_at, shift = hand, shifts.mean(axis=0)
            if not self._is_beyond_allowed(float(np.linalg.norm(shift))):
                self._filter.take(Residual(angles, shift, noise.covariance / len(shifts)))

    def _look_for_slip(self, count: int) -> None:
        """Most of the last `count` views must agree on it, which strays do not."""
        (shifts, blur), deviation = self._latest(count), self._sensor.noise.deviation
        median = np.median(shifts, axis=0)
        agrees = np.linalg.norm(shifts - median, axis=1) < STRAY * deviation + np.linalg.norm(median) / 3
        if agrees.sum() > 0.75 * count:
            size = float(np.linalg.norm(shifts[agrees].mean(axis=0)))
            if self._is_beyond_allowed(size - blur - SLIP_DEVIATIONS * deviation / np.sqrt(count)):
                self._validation.report_slip(size)

    def _latest(self, count: int) -> tuple[Array, float]:
        """The shifts (count, 3) of the last views, and what their stamps could explain on average."""
        _, shifts, blurs = zip(*islice(reversed(self._views), count), strict=True)
        return np.array(shifts), float(np.mean(blurs))

    def _offset_since(self, began: float) -> HandOffset | None:
        seconds = self._executor.state.seconds - began
        if self._sensor.view is not None and seconds > 0:
            self._offset = self._mean_offset(began + max(seconds - GIVE_UP, 0) - EARLIER, seconds > ENOUGH)
        self._is_useless = seconds > GIVE_UP and self._offset is None
        return self._offset

    def _mean_offset(self, since: float, is_final: bool) -> HandOffset | None:
        """By the views from that time in s on. None unless the newest agrees with them."""
        shifts, noise = (
            np.array([shift for time, shift, _ in self._views if time >= since]),
            self._sensor.noise,
        )
        agrees = np.linalg.norm(shifts - np.median(shifts, axis=0), axis=1) < STRAY * noise.deviation
        if not agrees[-1] or agrees.sum() < LEAST_VIEWS:
            return None
        shift = shifts[agrees].mean(axis=0)
        if not is_final and max(np.linalg.norm([shift, shifts[-1]], axis=1)) > self._least_allowed:
            return None  # more views may show a slip
        residual = Residual(self._executor.state.position, shift, noise.covariance / agrees.sum())
        return replace(self._filter.measured(residual), is_final=is_final)
