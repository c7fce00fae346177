"""Turns the cell's one signal, the reward or the tracker, into sightings of the true hand."""

import numpy as np

from armscout_calibration.practice.body import Body, Script
from armscout_calibration.practice.search import HandSearch
from armscout_calibration.practice.tracker import GROUP_SECONDS, Tracker, TrackerLog, View
from armscout_core.arrays import Array
from armscout_core.config.run_config import Sensing

VOTES = 3  # readings of the reward for one goal, of which the most count
PATIENCE = {"reward": 1.0, "tracker": 3.0}  # s without a reading, after which the signal counts as silent
TOPICS = {"reward": "at_goal", "tracker": "tracked_hand"}
FAR = 20  # goal radii, at which no hand can be
LEAST_NOISE = 0.006  # of the goal's radius, added to each sighting for the encoders' noise
NO_REWARD = "no reward was found: at_goal is stuck at 0, or the hand is far from where the model has it"


class HandFinder:
    def __init__(
        self, body: Body, sensing: Sensing, latency: float, rng: np.random.Generator, *, learning: bool
    ) -> None:
        """`latency` is the reward's, in s. Unless it is `learning`, a tracker's views become no sightings."""
        self._body, self._sensing, self.latency, self._rng = body, sensing, latency, rng
        self._tracker = Tracker() if sensing == "tracker" else None
        self._log = TrackerLog(body) if learning else None
        self.view: View | None = None  # the tracker's, if one came with the latest senses
        self._last_reading: float | None = None  # s
        self._last_seconds = 0.0
        self._is_waiting = False  # for the signal to come back
        self.goal = body.task.start  # the practice goal
        self.problem: str | None = None  # with the signal, while the arm holds for it
        self.seconds_waited = 0.0
        self.has_heard = False

    @property
    def sees_in_motion(self) -> bool:
        return self._tracker is not None

    def listen(self) -> None:
        """Takes the latest senses."""
        senses = self._body.senses
        self.has_heard |= senses.has_reading
        if senses.has_reading or self._last_reading is None:
            self._last_reading = senses.seconds
        self.seconds_waited += (senses.seconds - self._last_seconds) * self._is_waiting
        self._last_seconds = senses.seconds
        if self._tracker:
            self.view = self._tracker.take(senses)
        if self._log:
            self._log.take(self.view)

    def require_signal(self) -> Script[None]:
        """Holds the arm for as long as the signal is silent, or the tracker is stuck."""
        before = self.problem, self._is_waiting
        while problem := self.outage():
            self.problem, self._is_waiting = problem, True
            yield
        self.problem, self._is_waiting = before

    def require_a_miss(self) -> Script[None]:
        """A reward that is paid for any goal would pass for a perfect model."""
        while not self._tracker and (yield from self.is_stuck_at_one()):
            self.problem = "at_goal is stuck: it is 1 for a goal that is out of the arm's reach"
            self._is_waiting = True
        self.problem, self._is_waiting = None, False

    def is_stuck_at_one(self) -> Script[bool]:
        beyond_reach = self._body.task.start + np.array([0, 0, FAR * self._body.radius])
        return (yield from self.ask(beyond_reach))[0]

    def sight(self) -> Script[None]:
        """Adds a sighting where the arm stands. It stays there until it has one."""
        if self._tracker:
            count = len(self._body.posterior.sightings)
            while len(self._body.posterior.sightings) == count:
                yield from self._body.wait(GROUP_SECONDS / 2)
                yield from self.require_signal()
            return
        failures = 0
        while not (yield from self._sight_by_reward(breadth=1 + failures % 2)):
            failures += 1
        self.problem = None

    def outage(self) -> str | None:
        last = self._last_reading
        if last is not None and self._body.senses.seconds - last > PATIENCE[self._sensing]:
            return f"{TOPICS[self._sensing]} is silent"
        if self._tracker and self._tracker.is_stuck:
            return "tracked_hand is stuck: it repeats one point while the arm moves"
        return None

    def search(self, breadth: float) -> Script[HandSearch]:
        """By the reward, until the hand is found or that is hopeless."""
        body = self._body
        expected = body.posterior.hand_errors(body.senses.position)
        search = HandSearch(expected, body.radius, breadth, self._rng)
        place = np.zeros(3)  # the goal that the arm has come to
        while not (search.is_found or search.is_hopeless):
            is_inside, hand = yield from self.ask(body.believed_hand(body.mover.leg.end) + place)
            search.take(self.goal - hand, is_inside)
            place = search.question()
        return search

    def _sight_by_reward(self, breadth: float) -> Script[bool]:
        """Returns whether it found the hand."""
        body, search = self._body, (yield from self.search(breadth))
        if search.is_found:
            angles, noise = body.senses.position, np.eye(3) * (LEAST_NOISE * body.radius) ** 2
            body.add_sighting(angles, body.believed_hand(angles) + search.mean, search.covariance + noise)
        elif search.has_had_reward:
            yield from self.require_a_miss()
        else:
            self.problem = NO_REWARD
        return search.is_found

    def ask(self, goal: Array) -> Script[tuple[bool, Array]]:
        """Returns whether the true hand is at `goal`, and where the model had the hand meanwhile."""
        body = self._body
        is_new = not np.array_equal(goal, self.goal)
        valid_from = body.senses.seconds + self.latency * is_new
        self.goal = goal
        votes: list[int] = []
        angles = []
        while len(votes) < VOTES and votes[:2] not in ([0, 0], [1, 1]):
            yield
            yield from self.require_signal()
            senses = body.senses
            if senses.has_reading and senses.seconds - senses.reading_age > valid_from:
                votes.append(int(senses.reading[0]))
                angles.append(senses.position)
        return sum(votes) > len(votes) / 2, body.believed_hand(np.mean(angles, axis=0))
