"""A camera or motion capture, whose readings of the hand come while the arm moves."""

from collections import deque
from collections.abc import Callable

import numpy as np

from armscout_calibration.diagnosis.validation import Validation
from armscout_calibration.measurements.measurement import Measurement
from armscout_calibration.measurements.points import GROUP_SECONDS, NOISE, STRAY, HandPoint, averaged
from armscout_calibration.sensors.monitor import HandMonitor, HandOffset
from armscout_calibration.sensors.sensor import Sensor
from armscout_core.arrays import Array
from armscout_core.robot.joints import NANOSECONDS, ArmState
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

HISTORY = 200  # joint states that are kept for readings that come late
STUCK_ANGLE = 0.05  # rad that the arm may turn while a tracker repeats one point
SLIP_VIEWS = 4  # in a row, which show that the hand is not where the model has it
STAMP_ERROR = 0.1  # s by which a camera's stamp may be off
LEAST_VIEWS, EARLIER, ENOUGH = 3, 0.5, 3.0  # for an offset; s before its start that count; s that end it
GIVE_UP = 10.0  # s of views that do not agree

View = tuple[Array, Array]  # the joint angles at a reading's stamp, and the hand that it shows


class TrackerSensor(Sensor):
    """Makes a measurement of each group of readings on `tracked_hand`."""

    topic, patience, measures_in_motion = "tracked_hand", 3.0, True
    visit_seconds = 1.0  # charged for each motion, so that the motions are long

    def __init__(self, executor: Executor, record: Callable[[Measurement], None] | None) -> None:
        super().__init__(executor, record)
        self.view: View | None = None  # if one came with the latest joint state
        self._history: deque[tuple[float, Array]] = deque(maxlen=HISTORY)
        self._last: View | None = None  # with the joint angles at which that reading first came
        self._is_stuck = False
        self._group: list[tuple[float, Array, Array]] = []  # the time, and the view
        self._recorded = 0

    def listen(self) -> None:
        super().listen()
        state = self._executor.state
        self.view = self._new_view(state)
        if self._group and state.seconds - self._group[0][0] > GROUP_SECONDS:
            self._close_group()
        if self.view and self._record:
            self._group.append((state.seconds, *self.view))

    def outage(self) -> str | None:
        stuck = "tracked_hand is stuck: it repeats one point while the arm moves"
        return super().outage() or (stuck if self._is_stuck else None)

    def measure(self) -> Job[None]:
        before = self._recorded
        while self._recorded == before:
            yield from self._executor.wait(GROUP_SECONDS / 2)
            yield from self.require_signal()

    def _new_view(self, state: ArmState) -> View | None:
        self._history.append((state.seconds, state.position))
        reading = state.hand_reading
        if reading is None or reading.stamp / NANOSECONDS < self._history[0][0]:
            return None
        if self._last is not None and np.array_equal(reading.values, self._last[1]):
            self._is_stuck |= bool(np.abs(state.position - self._last[0]).max() > STUCK_ANGLE)
            return None
        self._last, self._is_stuck = (state.position, reading.values), False
        return self._angles_at(reading.stamp / NANOSECONDS), reading.values

    def _angles_at(self, seconds: float) -> Array:
        later = self._history[-1]
        for earlier in reversed(self._history):
            if earlier[0] <= seconds:
                share = (seconds - earlier[0]) / max(later[0] - earlier[0], 1e-9)
                return np.asarray(earlier[1] + min(share, 1) * (later[1] - earlier[1]))
            later = earlier
        return later[1]

    def _close_group(self) -> None:
        _, angles, hands = map(np.array, zip(*self._group, strict=True))
        self._group = []
        middle, hand, count = averaged(self._executor.model.chain, angles, hands)
        if self._record and count >= 2:
            self._record(HandPoint.single(middle, hand, np.eye(3) * NOISE**2 / count))
            self._recorded += 1


class TrackerMonitor(HandMonitor):
    """Compares each of a tracker's views with the model."""

    _sensor: TrackerSensor

    def __init__(
        self, sensor: TrackerSensor, executor: Executor, validation: Validation, scatter: float
    ) -> None:
        super().__init__(sensor, executor, validation, scatter)
        self._views: deque[tuple[float, Array]] = deque(maxlen=1000)  # s, and the true hand less the model's
        self._misses: list[Array] = []  # of the latest views, as far back as each was too large

    def _watch(self) -> None:
        if self._sensor.view is None:
            return
        angles, hand = self._sensor.view
        shift = hand - self._executor.model.chain.hand(angles)
        self._views.append((self._executor.state.seconds, shift))
        allowed = self._allowed_misfit() + STAMP_ERROR * np.linalg.norm(self._hand_velocity())
        self._misses = [*self._misses[1 - SLIP_VIEWS :], shift] if np.linalg.norm(shift) > allowed else []
        if len(self._misses) == SLIP_VIEWS:
            size = float(np.linalg.norm(np.mean(self._misses, axis=0)))
            if np.ptp(self._misses, axis=0).max() < STRAY * NOISE + size / 3:  # strays do not agree
                self._validation.report_slip(size)

    def _offset_since(self, began: float) -> HandOffset | None:
        seconds = self._executor.state.seconds - began
        self._is_useless = seconds > GIVE_UP
        if self._misses or not self._views or self._views[-1][0] < began:
            return None
        since = max(began, self._views[-1][0] - GIVE_UP) - EARLIER
        shifts = np.array([shift for time, shift in self._views if time >= since])
        agrees = np.linalg.norm(shifts - np.median(shifts, axis=0), axis=1) < STRAY * NOISE
        if not agrees[-1] or agrees.sum() < LEAST_VIEWS:
            return None
        kept, self._is_useless = shifts[agrees], False
        variance = np.maximum(kept.var(axis=0), NOISE**2).sum() / len(kept)
        return HandOffset(kept.mean(axis=0), float(np.sqrt(variance)), is_final=seconds > ENOUGH)
