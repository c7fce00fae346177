"""Finding the true hand from a goal-only reward, while the arm stands still.

Each practice goal is a question: is the hand within the goal's radius? Positions here are errors, in m from
where the model expects the reward to have the hand.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from armscout_calibration.measurements.points import HandPoint
from armscout_core.arrays import Array

WRONG_ANSWER = 0.01  # the probability allowed for
REWARD_LATENCY = 0.13  # s from a new goal until the reward answers for it, unless a setting says otherwise
LEAD, MOST_VOTES = 2, 9  # readings of the reward by which one answer must lead, and for one goal at most
CANDIDATES = 24
PARTICLES = 500
# As shares of the goal's radius:
PRECISION = 0.028  # the standard deviation at which the hand counts as found
EDGES = np.array([0.006, 0.025, 0.06])  # over which an answer may go either way, by a camera's noise
LEAST_SPREAD = 0.08  # added to the prior, so that a measurement owes next to nothing to it
ENCODER_NOISE = 0.006  # added to each measurement
STRAYS = 1.0, 2.5  # standard deviations of errors that the posterior does not expect
MOST_MISSES, MOST_QUESTIONS = 60, 30  # before the first reward, and after it
SAME_ANSWERS = 10  # in a row to questions that halve the uncertainty, which show that the signal is stuck
EDGE_ODDS = np.ones(len(EDGES)) / len(EDGES)


class Votes(NamedTuple):
    """The readings of the reward for one goal."""

    inside: int
    outside: int

    @property
    def is_inside(self) -> bool:
        return self.inside > self.outside


class HandSearch:
    """Until the first reward it asks where the hand most probably is. Then it asks what halves the volume."""

    def __init__(
        self,
        expected: Array,
        radius: float,
        breadth: float,
        rng: np.random.Generator,
        edge_odds: Array = EDGE_ODDS,
    ) -> None:
        """`expected` are samples (S, 3) of the error. `breadth` widens the search beyond them.

        `edge_odds` are those of `EDGES`.
        """
        self._radius, self._rng = radius, rng
        self.edge_odds = self._first_edge_odds = (
            edge_odds + WRONG_ANSWER
        )  # so that none is ruled out for good
        strays = [breadth * radius * scale * rng.standard_normal((len(expected) // 2, 3)) for scale in STRAYS]
        # A linear model is off by about a tenth of a large error.
        blur = 0.1 * np.linalg.norm(expected, axis=1, keepdims=True) * rng.standard_normal(expected.shape)
        self._particles = np.vstack([expected + blur, *strays])
        self._weights = np.where(np.arange(len(self._particles)) < len(expected), 1.0, 0.08)
        self._asked: list[Array] = []
        self._answers: list[Votes] = []
        self._prior: tuple[Array, Array] | None = None  # its centre and whitener, from the first reward on
        self._misses = 0
        self.mean, self.covariance = self._moments()

    @property
    def has_had_reward(self) -> bool:
        return self._prior is not None

    @property
    def is_found(self) -> bool:
        if not self.has_had_reward or self.is_hopeless:
            return False
        is_precise = np.linalg.eigvalsh(self.covariance)[-1] < (PRECISION * self._radius) ** 2
        return bool(is_precise or len(self._asked) - self._misses >= MOST_QUESTIONS)

    @property
    def is_hopeless(self) -> bool:
        if not self.has_had_reward:
            return self._misses >= MOST_MISSES
        latest = self._answers[self._misses :][-SAME_ANSWERS:]
        return len(latest) == SAME_ANSWERS and len({votes.is_inside for votes in latest}) == 1

    @property
    def lead(self) -> int:
        """For the next question. More readings pay once the hand is known about as well as the edge is."""
        return LEAD + 2 * bool(np.linalg.eigvalsh(self.covariance)[-1] < (3 * self._edge) ** 2)

    @property
    def _edge(self) -> float:
        """m."""
        return float(self._radius * np.average(EDGES, weights=self.edge_odds))

    def question(self) -> Array:
        """Where to put the next goal."""
        weights = self._weights / self._weights.sum()
        if not self.has_had_reward:
            places = self._particles[self._rng.choice(len(weights), CANDIDATES, p=weights)]
            return np.asarray(places[(self._covers(places) @ weights).argmax()])
        variances, directions = np.linalg.eigh(self.covariance)
        direction = directions[:, -1] * self._rng.choice([-1, 1])
        distances = self._radius + np.linspace(-1.5, 0.5, 11) * np.sqrt(variances[-1])
        places = self.mean + distances[:, None] * direction
        return np.asarray(places[np.abs(self._covers(places) @ weights - 0.5).argmin()])

    def take(self, place: Array, votes: Votes) -> None:
        self._asked.append(place)
        self._answers.append(votes)
        if self.has_had_reward:
            self._weights = self._weights * (self.edge_odds @ self._likelihoods(last=1))
            self._redraw()
        elif votes.is_inside:
            self._weights = self._weights * (self._covers(place[None])[0] + 1e-12)
            self._narrow_to_ball(place)
        else:
            self._misses += 1
            self._weights = self._weights * (self.edge_odds @ self._likelihoods(last=1))

    def measurement(self, angles: Array, directions: Array, hand: Array) -> HandPoint:
        """What the answers have shown at the angles (n,), where the errors count from that `hand` (3,)."""
        noise = np.eye(3) * (ENCODER_NOISE * self._radius) ** 2
        return HandPoint.single(angles, hand + self.mean, self.covariance + noise, directions=directions)

    def _narrow_to_ball(self, place: Array) -> None:
        """The few samples that are left give way to a smooth prior with wide tails."""
        self.mean, covariance = self._moments()
        effective = self._weights.sum() ** 2 / (self._weights**2).sum()
        if effective < 15 or np.linalg.norm(self.mean - place) > self._radius:
            self.mean, covariance = place, np.eye(3) * (self._radius / 2) ** 2
        self.covariance = covariance + np.eye(3) * (LEAST_SPREAD * self._radius) ** 2
        self._prior = self.mean, np.linalg.inv(np.linalg.cholesky(self.covariance))
        self._draw_about(self.mean, self.covariance)

    def _redraw(self) -> None:
        mean, covariance = self._moments()
        self._draw_about(mean, covariance + 0.1 * self.covariance)  # few samples understate the spread

    def _draw_about(self, mean: Array, covariance: Array) -> None:
        """Importance sampling of the posterior, from a wider Student's t."""
        assert self._prior
        tails = 4
        unit = self._rng.standard_normal((PARTICLES, 3)) / np.sqrt(
            self._rng.chisquare(tails, (PARTICLES, 1)) / tails
        )
        self._particles = mean + 1.2 * unit @ np.linalg.cholesky(covariance).T
        from_prior = (self._particles - self._prior[0]) @ self._prior[1].T
        density = _student(from_prior, tails=3) / _student(unit, tails)
        weights = self._first_edge_odds[:, None] * density * self._likelihoods(last=len(self._asked))
        self._weights, self.edge_odds = weights.sum(axis=0), weights.sum(axis=1) / weights.sum()
        self.mean, self.covariance = self._moments()

    def _moments(self) -> tuple[Array, Array]:
        weights = self._weights / self._weights.sum()
        mean = weights @ self._particles
        apart = self._particles - mean
        return mean, (apart.T * weights) @ apart + np.eye(3) * (EDGES[0] * self._radius) ** 2

    def _covers(self, places: Array) -> Array:
        """(len(places), particles)."""
        return np.asarray(_distances(places, self._particles) <= self._radius)

    def _likelihoods(self, last: int) -> Array:
        """(edges, particles), of the `last` answers together, up to a factor."""
        depths = 1 - _distances(np.array(self._asked[-last:]), self._particles) / self._radius
        inside, outside = np.array(self._answers[-last:]).T[..., None]
        chances = WRONG_ANSWER + (1 - 2 * WRONG_ANSWER) * expit(depths / EDGES[:, None, None])
        ratios = np.exp(inside * np.log(2 * chances) + outside * np.log(2 - 2 * chances))  # to a coin's
        return np.asarray((ratios + 2**LEAD * WRONG_ANSWER).prod(axis=1))  # a late reward spoils all votes


def _distances(some: Array, others: Array) -> Array:
    squares = (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * some @ others.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _student(whitened: Array, tails: int) -> Array:
    """Its density in three dimensions, up to a constant."""
    return np.asarray((1 + (whitened**2).sum(axis=1) / tails) ** (-(tails + 3) / 2))
