"""What the measurements say of the arm's geometry and of its sensors."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from armscout_calibration.estimation.fit import Fit, fitted
from armscout_calibration.estimation.hypotheses import BACKGROUND, Prior
from armscout_calibration.estimation.linear import Gaussian
from armscout_calibration.estimation.screening import UNLIKELY, Screening, drawn_counts, normal_samples
from armscout_calibration.geometry import ErrorLayout, Geometry
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.points import HandPoint, Tracked
from armscout_calibration.measurements.tracker import Mounting
from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import Links
from armscout_core.robot.calibrated_model import Uncertainty
from armscout_core.robot.sensor_model import SensorModel
from armscout_core.scheduler import Job, finish

SAMPLES = 800
KEPT, NEW, RIVALS = 2, 4, 12  # sets of faults that an update fits again and anew, and a thorough one anew
MOST_ROUNDS = 4
RIVAL = np.log(100)  # the log probability below the best fit's, from which another counts as ruled out
TOO_FAR = 0.03  # rad or m, for a linearisation


class GeometryPosterior:
    """A mixture over the sets of faults that the arm may have, with the most probable geometry under each."""

    def __init__(self, links: Links, *, has_rough_zeros: bool = False) -> None:
        self._new_prior = partial(Prior, has_rough_zeros=has_rough_zeros)
        self.mounting = Mounting()  # of the latest tracker
        self.geometry = Geometry.nominal(ErrorLayout(links))  # the most probable
        self.fits: list[Fit] = []  # the likeliest first
        self.prior = self._new_prior(self.geometry.layout)
        self.measurements = MeasurementSet()

    @property
    def measurements(self) -> MeasurementSet:
        return self._measurements

    @measurements.setter
    def measurements(self, measurements: MeasurementSet) -> None:
        """The error vector takes on the unknowns that they declare."""
        self._measurements, layout = measurements, self.geometry.layout
        self.mounting = [
            self.mounting,
            *(each.mounting for each in measurements if isinstance(each, Tracked)),
        ][-1]
        sources = [*measurements] or [self._view(layout.links.home)]
        declared = self.mounting.unknowns(layout.length)
        declared += [unknown for each in sources for unknown in each.unknowns(layout.length)]
        sees_base = any(each.sees_base for each in sources)
        if {each.name: each for each in declared} != layout.declared or sees_base != self.prior.sees_base:
            self.geometry, self.fits = self.geometry.in_layout(ErrorLayout(layout.links, declared)), []
            self.prior = self._new_prior(self.geometry.layout, sees_base=sees_base)
            self._take_samples(self.geometry.errors[None])

    @property
    def sensor(self) -> SensorModel:
        return self.mounting.fitted(self.geometry)

    def update(self, rng: np.random.Generator) -> Job[None]:
        """Fits the likeliest sets of faults again, and those that now look best."""
        prior, measurements, about = self.prior, self.measurements, self._started()
        yield
        screening = self._rough(measurements, about)
        kept = self.fits[:KEPT] if about is self.geometry else []
        fits = []
        for fit in kept:
            fits.append(
                (yield from fitted(prior, fit.faults, measurements, fit.geometry.errors, fit.spreads))
            )
        for faults in screening.likeliest(NEW):
            if faults not in [fit.faults for fit in kept] and not (
                fits and _adds_nothing(prior, faults, fits[0])
            ):
                spreads = _narrowed(fits[0].spreads) if fits else screening.spreads
                fits.append((yield from fitted(prior, faults, measurements, screening.mean(faults), spreads)))
        best = max(fits, key=lambda fit: fit.log_weight).geometry
        if np.abs(best.errors - about.errors).max() > TOO_FAR:
            yield
            screening = self._rough(measurements, best)
        yield
        if prior is self.prior:  # or else a new kind of measurement came meanwhile
            self._keep(fits)
            self._take_samples(screening.samples(SAMPLES, rng))
        yield

    def settle(self, rng: np.random.Generator) -> None:
        """A thorough update, which may be slow. The uncertainty is then that of the fits themselves."""
        finish(self.update(rng))
        # Sizes that were learned from the first few measurements may have stuck.
        best = self.fits[0]
        self._keep(
            [*self.fits, finish(fitted(self.prior, best.faults, self.measurements, best.geometry.errors, {}))]
        )
        for _ in range(MOST_ROUNDS):
            best, known = self.fits[0], {fit.faults for fit in self.fits if self._is_likely(fit)}
            starts = [each for each in self._rivals(best).items() if each[0] not in known]
            new = [finish(fitted(self.prior, faults, self.measurements, *own)) for faults, own in starts]
            self._keep([*self.fits, *new])
            if self.fits[0] is best:
                break
        self._sample_fits(rng)

    def restore(self, geometry: Geometry, rng: np.random.Generator) -> None:
        """Takes a stored geometry as the most probable, and finds from the measurements how sure that is."""
        self.geometry, self.fits = geometry, []
        if len(self.measurements):
            self.settle(rng)
            self.geometry = geometry
            self._sample_fits(rng)
        else:
            self._take_samples(self._rough(self.measurements, geometry).samples(SAMPLES, rng))

    def misfits(self) -> Array:
        """m (N,) between each measurement and the most probable geometry."""
        return self.measurements.misfits(self.geometry)

    def scatter(self) -> float:
        """m: the root mean square of the misfits, without the worst tenth."""
        misfits = np.sort(self.misfits())
        kept = misfits[: len(misfits) - len(misfits) // 10]
        return float(np.sqrt(np.mean(kept**2))) if len(kept) else 0.0

    def hand_errors(self, angles: Array) -> Array:
        """Samples (S, 3) of the tracker's reading less the most probable one, at the joint angles (n,)."""
        return np.asarray(self.error_samples @ self._view(angles).linearised(self.geometry)[1][0].T)

    def rival_shifts(self, angles: Array) -> Array:
        """m (K, 3): the hand at the angles (n,) by each fit that is not ruled out, less the most probable."""
        rivals = [fit.geometry for fit in self.fits if fit.log_weight > self.fits[0].log_weight - RIVAL]
        hands = np.array([each.chain.hand(angles) for each in (self.geometry, *rivals)])
        return np.asarray(hands - hands[0])

    def expected_misfits(self, measurement: Measurement) -> Array:
        """m (N,): the root mean square by which the geometry may miss these, apart from their noise."""
        jacobians = measurement.linearised(self.geometry)[1]
        return np.asarray(np.sqrt((jacobians @ self.moments * jacobians).sum(axis=(1, 2)).clip(0)))

    def _view(self, angles: Array) -> HandPoint:
        return HandPoint.of(angles[None], np.zeros((1, 3)), mounting=self.mounting)

    def _started(self) -> Geometry:
        """With a closed-form start for each sensor that is far from where the geometry has it."""
        geometry = self.geometry
        for batch in self.measurements:
            if values := batch.start(geometry):
                geometry = geometry.with_values(values)
        return geometry if np.abs(geometry.errors - self.geometry.errors).max() > TOO_FAR else self.geometry

    def _rough(self, measurements: MeasurementSet, about: Geometry) -> Screening:
        spreads = self.fits[0].spreads if self.fits else {}
        of_sensors = {name: own for name, own in spreads.items() if name not in BACKGROUND}
        return Screening.rough(self.prior, of_sensors, measurements, about.in_layout(self.prior.layout))

    def _rivals(self, best: Fit) -> dict[int, tuple[Array, dict[str, float]]]:
        """The errors and the spreads to start from, for each set of faults that may do as well."""
        sets, near = self.prior.fault_sets, Screening.near(self.prior, best)
        named, far = sets[best.faults], self._rough(self.measurements, best.geometry)
        starts = {each: (near.mean(each), best.spreads) for each in near.likeliest(RIVALS)}
        for each in far.likeliest(2 * RIVALS):
            if not set(named) <= set(sets[each]):  # those that only add a fault are near
                starts[each] = far.mean(each), _narrowed(best.spreads)
        # A wider background may explain the same without one of the faults.
        for fewer in combinations(named, max(len(named) - 1, 0)):
            if fewer in sets:
                starts[sets.index(fewer)] = best.geometry.errors, best.spreads
        return starts

    def _is_likely(self, fit: Fit) -> bool:
        """An unlikely fit may have started badly, and gets another try."""
        return fit.log_weight > self.fits[0].log_weight - 2 * UNLIKELY

    def _keep(self, fits: list[Fit]) -> None:
        """The best for each set of faults."""
        best = {fit.faults: fit for fit in sorted(fits, key=lambda fit: fit.log_weight)}
        self.fits = sorted(best.values(), key=lambda fit: -fit.log_weight)
        self.geometry = self.fits[0].geometry

    def _sample_fits(self, rng: np.random.Generator) -> None:
        counts = drawn_counts(np.array([fit.log_weight for fit in self.fits]), SAMPLES, rng)
        drawn = zip(self.fits, counts, strict=True)
        self._take_samples(
            np.vstack(
                [fit.geometry.errors + normal_samples(fit.covariance, count, rng) for fit, count in drawn]
            )
        )

    def _take_samples(self, errors: Array) -> None:
        self.error_samples = samples = errors - self.geometry.errors  # (S, P)
        self.moments = moments = samples.T @ samples / len(samples)  # (P, P)
        self.since_fit = Gaussian(np.zeros(len(moments)), moments)  # a monitor learns more at work
        twists, offsets = self.geometry.twists, np.sqrt(moments.diagonal()[self.prior.layout.offsets])
        self.uncertainty = Uncertainty(twists @ moments @ twists.T, offsets, self._unexplained())

    def _unexplained(self) -> float:
        """m of noise beyond what the points stated, which may be the arm's own."""
        worst = 0.0
        for batch in self.measurements.of_kind(HandPoint) if self.fits else ():
            stated = np.median((np.linalg.inv(batch.whiteners) ** 2).sum(axis=(1, 2)))
            worst = max(worst, stated * np.expm1(2 * self.fits[0].spreads.get(batch.source, 0.0)))
        return float(np.sqrt(worst))


def _adds_nothing(prior: Prior, faults: int, fit: Fit) -> bool:
    """Whether that set has the fit's faults and more, for which the fit leaves no room."""
    if not set(prior.fault_sets[fit.faults]) < set(prior.fault_sets[faults]):
        return False
    near = Screening.near(prior, replace(fit, spreads=_narrowed(fit.spreads)))
    return bool(near.log_weights[faults] < near.log_weights[fit.faults] - UNLIKELY)


def _narrowed(spreads: dict[str, float]) -> dict[str, float]:
    """With no wider a background than a usual arm's, because a wider one may have swallowed a fault."""
    return {name: min(own, 0.0) if name in BACKGROUND else own for name, own in spreads.items()}
