"""A goal-only reward: for each practice goal it says whether the true hand is there."""

from itertools import cycle

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.measurements.reward_search import EDGE_ODDS, LEAD, MOST_VOTES, HandSearch, Votes
from armscout_calibration.sensors.monitor import HandMonitor
from armscout_calibration.sensors.offsets import HandOffset, Residual
from armscout_calibration.sensors.sensor import SignalSensor
from armscout_core.arrays import Array
from armscout_core.scheduler import Job
from armscout_motion.tracking.executor import Executor

FAR = 20  # goal radii, at which no hand can be
NO_REWARD = "no reward was found: at_goal is stuck at 0, or the hand is far from where the model has it"
AT_REST = 0.01  # m/s of the hand, under which the reward can locate it
SEARCHES = 3  # that may fail, when a monitor is asked for the hand's offset
DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])


class RewardSensor(SignalSensor):
    """Finds the hand of an arm at rest, by moving the practice goal and listening to `at_goal`."""

    topic, patience, visit_seconds, measures_in_motion = "at_goal", 1.0, 2.0, False

    def __init__(
        self,
        executor: Executor,
        calibrator: Calibrator,
        latency: float,
        rng: np.random.Generator,
        *,
        is_learning: bool,
    ) -> None:
        """`latency` is in s."""
        super().__init__(executor, calibrator, is_learning=is_learning)
        self.latency, self._rng = latency, rng
        self._edge_odds = EDGE_ODDS  # as the searches so far have shown them
        self.radius = executor.task.definition.goal_radius

    def self_test(self) -> Job[None]:
        while (yield from self.is_stuck_at_one()):
            self.problem = "at_goal is stuck: it is 1 for a goal that is out of the arm's reach"
            self._is_waiting = True
        self.problem, self._is_waiting = None, False

    def measure(self) -> Job[None]:
        for breadth in cycle([1, 2]):
            search = yield from self.search(breadth)
            if search.is_found:
                break
            if search.has_had_reward:
                yield from self.self_test()
            else:
                self.problem = NO_REWARD
        self.problem = None
        if self.is_learning:
            angles, directions = self._executor.state.position, self._executor.directions
            self.calibrator.add(search.measurement(angles, directions, self.hand()))

    def aim_at(self, angles: Array) -> None:
        self.goal = self._executor.model.readings(angles[None])[0]

    def hand(self) -> Array:
        """m (3,), where the reward should have it now."""
        return self.expected(self._executor.state.position, self._executor.directions)

    def is_stuck_at_one(self) -> Job[bool]:
        beyond_reach = self._executor.task.start + np.array([0, 0, FAR * self.radius])
        return (yield from self.ask(beyond_reach))[0].is_inside

    def search(self, breadth: float) -> Job[HandSearch]:
        """Until the hand is found, or that is hopeless."""
        executor = self._executor
        errors = self.calibrator.posterior.hand_errors(executor.state.position)
        search = HandSearch(errors, self.radius, breadth, self._rng, self._edge_odds)
        # It starts with the goal that the arm has come to.
        centre, place = executor.model.readings(executor.destination[None])[0], np.zeros(3)
        while not (search.is_found or search.is_hopeless):
            votes, hand = yield from self.ask(centre + place, search.lead)
            search.take(self.goal - hand, votes)
            place = search.question()
        if search.is_found:
            self._edge_odds = search.edge_odds
        return search

    def ask(self, goal: Array, lead: int = LEAD) -> Job[tuple[Votes, Array]]:
        """Until one answer leads by so many readings. Also returns where the model had the hand meanwhile."""
        is_new = not np.array_equal(goal, self.goal)
        valid_from = self._executor.state.seconds + self.latency * is_new
        self.goal, inside, angles = goal, 0, list[Array]()
        while len(angles) < MOST_VOTES and abs(2 * inside - len(angles)) < lead:
            yield
            yield from self.require_signal()
            state = self._executor.state
            reading = state.hand_reading
            if reading and state.seconds - state.seconds_since(reading.stamp) > valid_from:
                inside += int(reading.values[0])
                angles.append(state.position)
        hand = self.expected(np.mean(angles, axis=0), self._executor.directions)
        return Votes(inside, len(angles) - inside), hand


class RewardMonitor(HandMonitor):
    """Puts goals where the model is sure of a reward. At rest, their edges close in from each side."""

    _sensor: RewardSensor

    def __init__(self, sensor: RewardSensor, executor: Executor) -> None:
        super().__init__(sensor, executor)
        self._questions = self._ask_on()

    def _watch(self) -> None:
        if self._sensor.has_heard:
            next(self._questions)

    def _offset_since(self, began: float) -> HandOffset | None:
        offset, self._offset = self._offset, None
        return offset

    def _ask_on(self) -> Job[None]:
        for direction in cycle(DIRECTIONS):
            if self._is_locating():
                yield from self._locate()
            if (yield from self._probe(direction)) and (yield from self._probe(direction)):
                self._validation.report_slip(self._allowed_misfit(), at_least=True)

    def _probe(self, direction: Array) -> Job[bool]:
        """Returns whether no reward came for a goal that must have held the hand."""
        sensor, velocity = self._sensor, self._hand_velocity()
        room = max(sensor.radius - self._allowed_misfit(), 0.0)
        is_at_rest = np.linalg.norm(velocity) < AT_REST
        step = 0.95 * room * direction if is_at_rest else sensor.latency * velocity / 2
        centre = self._executor.hand() + step  # the goal, as the base has it
        farthest, asking = 0.0, sensor.ask(sensor.hand() + step)
        try:
            while True:
                farthest = max(farthest, float(np.linalg.norm(self._executor.hand() - centre)))
                yield next(asking)
        except StopIteration as end:
            return not end.value[0].is_inside and farthest < room

    def _locate(self) -> Job[None]:
        """Ends early if the arm moves, or nobody waits for the offset any more."""
        for _ in self._search_and_check():
            yield
            if not self._is_locating():
                return

    def _search_and_check(self) -> Job[None]:
        sensor = self._sensor
        for _ in range(SEARCHES):
            search = yield from sensor.search(breadth=1)
            if not search.has_had_reward:
                return self._validation.report_slip(sensor.radius, at_least=True)
            # A slip during the search would have misled it.
            if search.is_found and (yield from sensor.ask(sensor.hand() + search.mean))[0].is_inside:
                size = float(np.linalg.norm(search.mean))
                if self._is_beyond_allowed(size):
                    return self._validation.report_slip(size)
                residual = Residual(self._executor.state.position, search.mean, search.covariance)
                self._offset = self._filter.measured(residual)
                self._filter.take(residual)
                return
            if (yield from sensor.is_stuck_at_one()):
                break
        self._is_useless = True

    def _is_locating(self) -> bool:
        return self._began is not None and bool(np.linalg.norm(self._hand_velocity()) < AT_REST)
