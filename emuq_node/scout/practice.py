"""One practice: go where the hand is least certain, find the hand, update the posterior, and again."""

import numpy as np

from armscout_core.arrays import Array
from emuq_node.scout.body import Body, Script
from emuq_node.scout.config import ScoutConfig
from emuq_node.scout.search import HandSearch
from emuq_node.scout.tracking import TrackerLog

STRETCH = 0.08  # rad that each joint is turned at first, to see whether it moves
VOTES = 3  # readings of the reward for one goal, of which the most count
SEARCH_SECONDS = 2.0  # that finding the hand usually takes
SILENCE = 1.0  # s without a reward's reading, and three times that without a tracker's
FAR = 20  # goal radii, at which no hand can be
LEAST_NOISE = 0.006  # of the goal's radius, added to each sighting for the encoders' noise


class Practice:
    def __init__(self, body: Body, config: ScoutConfig, rng: np.random.Generator) -> None:
        self._body, self._config, self._rng = body, config, rng
        self._tracker = TrackerLog(body.posterior) if config.sensing == "tracker" else None
        self._last_reading = 0.0  # s
        self.goal = body.task.start
        self.problem: str | None = None  # with the signal, while the arm holds for it
        self.script = self._practise()

    def listen(self) -> None:
        """Takes the latest senses."""
        senses = self._body.senses
        if senses.has_reading:
            self._last_reading = senses.seconds
        if self._tracker:
            self._tracker.take(senses)

    def _practise(self) -> Script[None]:
        body, posterior = self._body, self._body.posterior
        self._last_reading = body.senses.seconds
        yield from posterior.update(self._rng)
        yield from self._find_seized()
        if not self._tracker:
            yield from self._require_a_miss()
            yield from self._find_hand()
        while True:
            yield from self._require_readings()
            yield from posterior.update(self._rng)
            pose = yield from body.planner.practice_pose(
                self._rng,
                self._config.practice_seconds - body.senses.seconds - 0.3,
                stay=1.0 if self._tracker else SEARCH_SECONDS,
                at_random=self._config.practice_goals == "random",
            )
            if pose is None:
                yield from self._wait(0.3)
                continue
            self.goal = body.believed_hand(pose)
            yield from body.move(pose)
            if not self._tracker:
                yield from body.settle(0.3)
                yield from self._find_hand()

    def _find_seized(self) -> Script[None]:
        """Turns each joint a little towards home, and the other way if that fails."""
        body = self._body
        body.mark_seized(np.zeros_like(body.seized_at, bool))
        is_free, start = body.driver.is_usable, body.senses.position
        is_still = is_free.copy()
        for direction in (1, -1):
            homeward = np.where(start > body.task.home, -1, 1)
            body.driver.go_to(body.driver.leg.end + direction * homeward * STRETCH * is_still)
            end = body.senses.seconds + body.driver.leg.duration + 0.2
            while is_still.any() and body.senses.seconds < end:
                yield
                is_still &= np.abs(body.senses.position - start) < STRETCH / 10
            while not is_still.any() and body.driver.is_moving and body.senses.seconds < end + 1:
                yield
            body.driver.stay(body.senses.position)
            if not is_still.any():
                break
        body.mark_seized(is_still)

    def _find_hand(self) -> Script[None]:
        body = self._body
        search = HandSearch(body.posterior.hand_errors(body.senses.position), body.radius, self._rng)
        place = np.zeros(3)  # the goal that the arm has come to
        while not (search.is_found or search.is_hopeless):
            is_inside, hand = yield from self._ask(body.believed_hand(body.driver.leg.end) + place)
            search.take(self.goal - hand, is_inside)
            place = search.question()
        if search.is_found:
            angles, noise = body.senses.position, np.eye(3) * (LEAST_NOISE * body.radius) ** 2
            sighting = angles, body.believed_hand(angles) + search.mean, search.covariance + noise
            body.posterior.sightings = body.posterior.sightings.plus(*sighting)

    def _ask(self, goal: Array) -> Script[tuple[bool, Array]]:
        """Returns whether the true hand is at `goal`, and where the model had the hand meanwhile."""
        body = self._body
        is_new = not np.array_equal(goal, self.goal)
        valid_from = body.senses.seconds + self._config.reward_latency * is_new
        self.goal, votes, angles = goal, [], []
        while len(votes) < VOTES and votes[:2] not in ([0, 0], [1, 1]):
            yield
            yield from self._require_readings()
            senses = body.senses
            if senses.has_reading and senses.seconds - senses.reading_age > valid_from:
                votes.append(int(senses.reading[0]))
                angles.append(senses.position)
        return sum(votes) > len(votes) / 2, body.believed_hand(np.mean(angles, axis=0))

    def _require_a_miss(self) -> Script[None]:
        """A reward that is paid for any goal would pass for a perfect model."""
        while (yield from self._ask(self._body.task.start + np.array([0, 0, FAR * self._body.radius])))[0]:
            self.problem = "at_goal is stuck: it is 1 for a goal that is out of the arm's reach"
        self.problem = None

    def _require_readings(self) -> Script[None]:
        """Holds the arm for as long as its signal is silent or stuck."""
        topic, patience = ("tracked_hand", 3 * SILENCE) if self._tracker else ("at_goal", SILENCE)
        before = self.problem
        while self._body.senses.seconds - self._last_reading > patience:
            self.problem = f"{topic} is silent"
            yield
        while self._tracker and self._tracker.is_stuck:
            self.problem = "tracked_hand is stuck: it repeats one point while the arm moves"
            yield
        self.problem = before

    def _wait(self, seconds: float) -> Script[None]:
        end = self._body.senses.seconds + seconds
        while self._body.senses.seconds < end:
            yield
