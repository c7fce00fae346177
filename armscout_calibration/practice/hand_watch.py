"""Tests a finished model against the cell's signal: at the end of a practice, and all the time at work."""

from collections import deque
from itertools import cycle

import numpy as np

from armscout_calibration.practice.body import Body, Script
from armscout_calibration.practice.hand_finder import HandFinder
from armscout_calibration.practice.tracker import NOISE, STRAY
from armscout_core.arrays import Array
from armscout_core.learning.abilities import HandOffset, HandWatch

SLIP_VIEWS = 4  # in a row, which show that the hand is not where the model has it
STAMP_ERROR = 0.1  # s by which a camera's stamp may be off
AT_REST = 0.01  # m/s of the hand, under which the reward can locate it
LEAST_VIEWS, EARLIER, ENOUGH = 3, 0.5, 3.0  # for a measurement; s before its start that count; s that end it
GIVE_UP = 10.0  # s of views that do not agree
SEARCHES = 3  # that may fail
DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])


class SignalWatch(HandWatch):
    """What it finds goes to `body.slip`."""

    def __init__(self, body: Body, finder: HandFinder) -> None:
        self._body, self._finder, self._scatter = body, finder, body.posterior.scatter()
        self._is_asked = self._is_useless = False
        self._began: float | None = None  # s, of the present measurement
        self._offset: HandOffset | None = None  # that the reward has shown
        self._views: deque[tuple[float, Array]] = deque(maxlen=1000)  # s, and the true hand less the model's
        self._misses: list[Array] = []  # of the latest views, as far back as each was too large
        self._questions = self._ask_on()

    @property
    def is_blind(self) -> bool:
        return self._is_useless or self._finder.outage() is not None

    @property
    def sees(self) -> bool:
        return self._finder.has_heard and not self.is_blind

    def step(self) -> None:
        """Once for each joint state, after the finder has listened."""
        if not self._is_asked:
            self._began, self._offset, self._is_useless = None, None, False
        self._is_asked = False
        if self._finder.view:
            self._take_view(*self._finder.view)
        elif self._finder.has_heard and not self._finder.sees_in_motion:
            next(self._questions)

    def measure(self) -> HandOffset | None:
        self._is_asked = True
        if self._began is None:
            self._began = self._body.senses.seconds
        if self._finder.sees_in_motion:
            return self._mean_view(self._began)
        offset, self._offset = self._offset, None
        return offset

    def _take_view(self, angles: Array, hand: Array) -> None:
        body = self._body
        shift = hand - body.believed_hand(angles)
        self._views.append((body.senses.seconds, shift))
        allowed = self._allowed() + STAMP_ERROR * np.linalg.norm(self._hand_velocity())
        self._misses = [*self._misses[1 - SLIP_VIEWS :], shift] if np.linalg.norm(shift) > allowed else []
        if len(self._misses) == SLIP_VIEWS:
            size = float(np.linalg.norm(np.mean(self._misses, axis=0)))
            if np.ptp(self._misses, axis=0).max() < STRAY * NOISE + size / 3:  # strays do not agree
                self._note_slip(size)

    def _mean_view(self, began: float) -> HandOffset | None:
        seconds = self._body.senses.seconds - began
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

    def _ask_on(self) -> Script[None]:
        """Puts goals where the model is sure of a reward. At rest, their edges close in from each side."""
        for direction in cycle(DIRECTIONS):
            if self._is_locating():
                yield from self._locate()
            if (yield from self._probe(direction)) and (yield from self._probe(direction)):
                self._note_slip(self._allowed(), "over ")

    def _probe(self, direction: Array) -> Script[bool]:
        """Returns whether no reward came for a goal that must have held the hand."""
        body, velocity = self._body, self._hand_velocity()
        room = max(body.radius - self._allowed(), 0.0)
        is_at_rest = np.linalg.norm(velocity) < AT_REST
        goal = self._hand() + (0.95 * room * direction if is_at_rest else self._finder.latency * velocity / 2)
        farthest, asking = 0.0, self._finder.ask(goal)
        try:
            while True:
                farthest = max(farthest, float(np.linalg.norm(self._hand() - goal)))
                yield next(asking)
        except StopIteration as end:
            return not end.value[0] and farthest < room

    def _locate(self) -> Script[None]:
        """Ends early if the arm moves, or nobody waits for the measurement any more."""
        for _ in self._search_and_check():
            yield
            if not self._is_locating():
                return

    def _search_and_check(self) -> Script[None]:
        finder = self._finder
        for _ in range(SEARCHES):
            search = yield from finder.search(breadth=1)
            if not search.has_had_reward:
                return self._note_slip(self._body.radius, "over ")
            # A slip during the search would have misled it.
            if search.is_found and (yield from finder.ask(self._hand() + search.mean))[0]:
                if (size := float(np.linalg.norm(search.mean))) > self._allowed():
                    return self._note_slip(size)
                self._offset = HandOffset(search.mean, float(np.sqrt(search.covariance.trace())), True)
                return
            if (yield from finder.is_stuck_at_one()):
                break
        self._is_useless = True

    def _is_locating(self) -> bool:
        return self._began is not None and bool(np.linalg.norm(self._hand_velocity()) < AT_REST)

    def _allowed(self) -> float:
        """m by which the model may be off here."""
        body = self._body
        doubt = float(body.posterior.hand_doubts(body.senses.position[None])[0])
        return body.allowed_misfit(doubt, self._scatter)

    def _hand(self) -> Array:
        return self._body.believed_hand(self._body.senses.position)

    def _hand_velocity(self) -> Array:
        """(3,) m/s that is asked of it, which has no noise."""
        angles, velocity, _ = self._body.mover.reference()
        return np.asarray(self._body.posterior.geometry.with_joint_jacobians(angles[None])[1][0] @ velocity)

    def _note_slip(self, size: float, bound: str = "") -> None:
        body = self._body
        body.slip = body.slip or f"the hand is {bound}{1000 * size:.0f} mm from where the model has it"
