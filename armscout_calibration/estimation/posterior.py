"""What the measurements say of the arm's geometry and of its sensors."""

from itertools import combinations

import numpy as np

from armscout_calibration.estimation.fit import Fit, fitted
from armscout_calibration.estimation.hypotheses import BACKGROUND, Prior
from armscout_calibration.estimation.screening import Screening, normal_samples, tempered_counts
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
UNLIKELY = 10.0  # the log probability below the best's, from which a set of faults is not fitted
TOO_FAR = 0.03  # rad or m, for a linearisation
Starts = dict[int, tuple[Array, dict[str, float]]]  # errors and spreads, by the index of a set of faults


class GeometryPosterior:
    """A mixture over the sets of faults that the arm may have, with the most probable geometry under each."""

    def __init__(self, links: Links) -> None:
        self.mounting = Mounting()  # of the latest tracker
        self.geometry = Geometry.nominal(ErrorLayout(links))  # the most probable
        self.fits: list[Fit] = []  # the likeliest first
        self.prior = Prior(self.geometry.layout)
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
            self.prior = Prior(self.geometry.layout, sees_base=sees_base)
            self._take_samples(self.geometry.errors[None])

    @property
    def sensor(self) -> SensorModel:
        return self.mounting.fitted(self.geometry)

    def update(self, rng: np.random.Generator, new_sets: int = 4, kept: int = 2) -> Job[None]:
        """Fits the `kept` likeliest sets of faults again, and those that now look best."""
        measurements, about = self.measurements, self._started()
        yield
        screening = self._rough(measurements, about)
        starts = _proposed(screening, new_sets)
        if about is self.geometry:
            starts |= {fit.faults: (fit.geometry.errors, fit.spreads) for fit in self.fits[:kept]}
        prior, fits = self.prior, []
        for faults, (errors, spreads) in starts.items():
            fits.append((yield from fitted(prior, faults, measurements, errors, spreads)))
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
        for new_sets in (4, 12):
            finish(self.update(rng, new_sets, kept=new_sets))
        for _ in range(2):
            best, screening = self.fits[0], Screening.near(self.prior, self.fits[0])
            starts = _proposed(screening, 12)
            # A wider background may explain the same without one of the faults.
            named = self.prior.fault_sets[best.faults]
            for fewer in map(self.prior.fault_sets.index, combinations(named, max(len(named) - 1, 0))):
                starts[fewer] = best.geometry.errors, best.spreads
            known = {fit.faults for fit in self.fits if fit.log_weight > best.log_weight - UNLIKELY}
            new = (
                fitted(self.prior, key, self.measurements, *own)
                for key, own in starts.items()
                if key not in known
            )
            self._keep([*self.fits, *map(finish, new)])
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
        return np.asarray(self._error_samples @ self._view(angles).linearised(self.geometry)[1][0].T)

    def expected_misfits(self, measurement: Measurement) -> Array:
        """m (N,): the root mean square by which the geometry may miss these, apart from their noise."""
        jacobians = measurement.linearised(self.geometry)[1]
        return np.asarray(np.sqrt((jacobians @ self._moments * jacobians).sum(axis=(1, 2)).clip(0)))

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
        """Over the usual background of an arm, because a wider one may have swallowed a fault."""
        spreads = self.fits[0].spreads if self.fits else {}
        of_sensors = {name: own for name, own in spreads.items() if name not in BACKGROUND}
        return Screening.rough(self.prior, of_sensors, measurements, about.in_layout(self.prior.layout))

    def _keep(self, fits: list[Fit]) -> None:
        """The best for each set of faults."""
        best = {fit.faults: fit for fit in sorted(fits, key=lambda fit: fit.log_weight)}
        self.fits = sorted(best.values(), key=lambda fit: -fit.log_weight)
        self.geometry = self.fits[0].geometry

    def _sample_fits(self, rng: np.random.Generator) -> None:
        counts = tempered_counts(np.array([fit.log_weight for fit in self.fits]), SAMPLES, rng)
        drawn = zip(self.fits, counts, strict=True)
        self._take_samples(
            np.vstack(
                [fit.geometry.errors + normal_samples(fit.covariance, count, rng) for fit, count in drawn]
            )
        )

    def _take_samples(self, errors: Array) -> None:
        self._error_samples = samples = errors - self.geometry.errors  # (S, P)
        self._moments = moments = samples.T @ samples / len(samples)
        twists, offsets = self.geometry.twists, np.sqrt(moments.diagonal()[self.prior.layout.offsets])
        self.uncertainty = Uncertainty(twists @ moments @ twists.T, offsets, self._unexplained())

    def _unexplained(self) -> float:
        """m of noise beyond what the points stated, which may be the arm's own."""
        worst = 0.0
        for batch in self.measurements.of_kind(HandPoint) if self.fits else ():
            stated = np.median((np.linalg.inv(batch.whiteners) ** 2).sum(axis=(1, 2)))
            worst = max(worst, stated * np.expm1(2 * self.fits[0].spreads.get(batch.source, 0.0)))
        return float(np.sqrt(worst))


def _proposed(screening: Screening, count: int) -> Starts:
    return {each: (screening.mean(each), screening.spreads) for each in screening.likeliest(count, UNLIKELY)}
