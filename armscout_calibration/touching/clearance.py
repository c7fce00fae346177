"""How far the hand is from a face by the model so far, and how wrong that may be. Lengths are in m."""

from functools import cached_property

import numpy as np

from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.estimation.screening import Screening
from armscout_calibration.measurements.measurement import MeasurementSet
from armscout_calibration.measurements.touches import Touch, touches_in, unknowns_of
from armscout_calibration.touching.faces import Face
from armscout_core.arrays import Array
from armscout_core.kinematics.outline import Outline

SAMPLES, COVERED = 400, 0.97  # of the errors that the touches leave open, and the share that a doubt covers
LEAST_DOUBT, MOST_DOUBT = 0.004, 0.25  # on the Jaco
CARELESS = 1.8, 2.3  # the logarithms of the factors on a body's shift and turn, for one that is misplaced
LINK_GAP, LINK_LEVER, MOST_TURN = 0.01, 0.25, 0.4  # the latter in rad, by which the wrist may be off
COMPASS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])


class Clearance:
    """By one fit. The doubt allows for any three faults more, which the `evidence` does not rule out."""

    def __init__(
        self,
        posterior: GeometryPosterior,
        evidence: MeasurementSet,
        outline: Outline,
        scale: float,
        rng: np.random.Generator,
    ) -> None:
        self.geometry, self.chain = posterior.geometry, posterior.geometry.chain
        self._outline, self._scale = outline, scale
        self.touched = set(touches.bodies.tolist()) if (touches := touches_in(evidence)) else set()
        spreads = {
            name: own for body in self.touched for name, own in zip(unknowns_of(body), CARELESS, strict=True)
        }
        self._errors = Screening.of_changes(posterior.prior, spreads, evidence, self.geometry).samples(
            SAMPLES, rng
        )
        self._likely = posterior.error_samples[:: len(posterior.error_samples) // SAMPLES + 1]

    @cached_property
    def open_moments(self) -> Array:
        """(P, P): the second moments of the errors that the doubt allows for."""
        return np.asarray(self._errors.T @ self._errors / SAMPLES)

    def lowest(self, face: Face, angles: Array) -> tuple[Array, Array]:
        """The hand's heights (N,) above the face, and its lowest corners (N, 3) in its own frame."""
        plane, hand = face.plane.fitted(self.geometry), self._outline.hand
        places, turns = self.chain.hand_frames(angles)
        offsets = plane.normal @ turns @ hand.T
        return plane.heights(places) + offsets.min(axis=1), hand[offsets.argmin(axis=1)]

    def heights(self, face: Face, angles: Array) -> Array:
        return self.lowest(face, angles)[0]

    def rows(self, face: Face, angles: Array, corners: Array) -> Array:
        """(N, P): the derivatives of the lowest `corners`' heights by the errors."""
        touch = Touch.on(face.plane, angles, corners[:, None])
        return np.asarray(touch.jacobians(self.geometry, touch.posed(self.geometry))[:, 0])

    def heights_and_doubts(self, face: Face, angles: Array) -> tuple[Array, Array]:
        heights, corners = self.lowest(face, angles)
        return heights, self.doubts(self.rows(face, angles, corners))

    def doubts(self, rows: Array) -> Array:
        """(N,) by which the true heights may differ, from their `rows`."""
        if not self.touched:
            return np.full(len(rows), MOST_DOUBT * self._scale)
        possible = np.quantile(np.abs(rows @ self._errors.T), COVERED, axis=1)
        likely = np.abs(rows @ self._likely.T).max(axis=1)
        doubts = LEAST_DOUBT * self._scale + np.maximum(possible, likely)
        return np.asarray(np.minimum(doubts, MOST_DOUBT * self._scale))

    def table_slacks(self, table: Face, angles: Array) -> Array:
        """(N,) by which the whole arm is above the table, whatever its faults."""
        others = table.plane.fitted(self.geometry).heights(self._outline.of_other_links(self.chain, angles))
        heights, doubts = self.heights_and_doubts(table, angles)
        # A link near the base is hardly moved by any fault.
        shares = np.linspace(0, 1, others.shape[1]) ** 2
        of_links = (others - shares * doubts[:, None]).min(axis=1, initial=np.inf)
        return np.asarray(np.minimum(heights - doubts, of_links))

    def link_slacks(self, face: Face, angles: Array, doubts: Array) -> Array:
        """(N,) by which the other links stay off the face as the hand touches it, if the wrist is askew."""
        normal, lever = face.plane.normal, LINK_LEVER * self._scale
        hand, others = (
            self._outline.of_hand(self.chain, angles),
            self._outline.of_other_links(self.chain, angles),
        )
        middle = hand.mean(axis=1, keepdims=True)
        aside = (others - middle) * (normal == 0)  # a fault near the base tilts the arm little
        near = others - aside * (1 - lever / np.maximum(np.linalg.norm(aside, axis=2, keepdims=True), lever))
        across = COMPASS @ np.eye(3)[normal == 0]
        normals = (
            normal[:, None] + np.minimum(doubts / lever, MOST_TURN)[:, None, None] * across.T
        )  # (N, 3, 8)
        above = (near @ normals - (hand @ normals).min(axis=1, keepdims=True)).min(axis=2)
        beside = np.linalg.norm(face.overhangs(others, 0.0), axis=2) - doubts[:, None]
        return np.asarray(np.maximum(above, beside).min(axis=1, initial=np.inf) - LINK_GAP * self._scale)
