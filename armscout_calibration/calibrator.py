"""Measurements in, a `CalibratedModel` out. A live practice and a recording feed the same one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from armscout_calibration.diagnosis.dynamics.faults import diagnose_practice
from armscout_calibration.diagnosis.gaps import diagnose_gaps
from armscout_calibration.diagnosis.geometry import diagnose_geometry
from armscout_calibration.diagnosis.joints import by_joint, seizures
from armscout_calibration.diagnosis.touches import diagnose_touches
from armscout_calibration.diagnosis.validation import Validation
from armscout_calibration.estimation.change_point import change_point
from armscout_calibration.estimation.dynamics import DynamicsPosterior
from armscout_calibration.estimation.posterior import GeometryPosterior
from armscout_calibration.estimation.servo_log import ServoLog
from armscout_calibration.estimation.windows import LEAST_WINDOWS
from armscout_calibration.geometry import TOOL, Geometry
from armscout_calibration.measurements.measurement import Measurement, MeasurementSet
from armscout_calibration.measurements.points import HandPoint, restored_points, stored_points
from armscout_calibration.measurements.touches import (
    Touch,
    restored_poses,
    restored_touches,
    stored_touches,
    touches_in,
)
from armscout_calibration.measurements.tracker import Mounting
from armscout_core.arrays import Array
from armscout_core.kinematics.corrections import Links
from armscout_core.robot.calibrated_model import (
    DEFLECTIONS,
    SEIZED_AT,
    CalibratedModel,
    stored_diagnosis,
    stored_servos,
)
from armscout_core.robot.faults import Diagnosis
from armscout_core.robot.servo_model import ServoModel
from armscout_core.scheduler import Job, finish
from armscout_core.tasks.recover import RecoverTask

MOST_MEASUREMENTS = 1000  # that come one by one; later ones only test the model
LEAST_CHANGE = 0.6  # of the task's tolerance, by which a change must move the hand to count
SURVEY_CONFIGURATIONS = 40  # that stand for the workspace
LEAST_FOR_A_FRAME = 4  # measurements, from which a tracker's unknown pose is found
UNTIED = (
    "the camera's pose was not stated, so an offset of joint 1 cannot be told, and would turn every goal "
    "about the base; check joint 1 at its zero mark, or state the camera's pose"
)
UNTIED_TOUCHES = (
    "a table cannot show an offset of joint 1, so no goal counts as reached that one could spoil; check "
    "joint 1 at its zero mark and set joint_1_zeroed, or mark a box as touchable"
)
UNSEEN_OFFSET = np.radians(15)  # of joint 1, that is allowed for while nothing can show it
ERRORS, SENSOR_ERRORS, MOUNTING = "errors", "sensor.errors", "sensor.mounting"  # in a checkpoint


class GeometryCalibrator:
    """The part of a `Calibrator` that needs only the arm's links: its geometry, and its sensor's."""

    def __init__(self, links: Links, *, has_rough_zeros: bool = False) -> None:
        self.posterior = GeometryPosterior(links, has_rough_zeros=has_rough_zeros)

    @property
    def has_sensor_pose(self) -> bool:
        """Whether the tracker's frame was stated, or has been found."""
        posterior = self.posterior
        is_found = bool(posterior.fits) and len(posterior.measurements) >= LEAST_FOR_A_FRAME
        return posterior.mounting.pose is not None or (is_found and bool(posterior.sensor.pose[:3, 3].any()))

    def expect(self, mounting: Mounting) -> None:
        """Says which tracker the measurements will come from, before there are any."""
        self.posterior.mounting = mounting
        self.posterior.measurements = self.posterior.measurements

    def fit(self, measurements: Iterable[Measurement], rng: np.random.Generator) -> None:
        """A quick fit to these in place of all earlier ones, for a source that has them all at once."""
        self.posterior.measurements = MeasurementSet(measurements)
        finish(self.posterior.update(rng))

    def forget_measurements(self, rng: np.random.Generator) -> None:
        """The geometry stays, but becomes as uncertain as that of an arm that was never measured."""
        self.posterior.measurements = MeasurementSet()
        self.posterior.restore(self.posterior.geometry, rng)

    def hand_misfits(self) -> tuple[Array, Array]:
        """m (N,) from each measured position or touch to the profile's model, and to the calibrated.

        For the profile's, the sensor is taken as stated, or as fitted if its frame was unknown.
        """
        points, geometry = self.posterior.measurements.of_kind(HandPoint, Touch), self.posterior.geometry
        is_kept = np.arange(geometry.layout.size) >= geometry.layout.arm_size
        nominal = Geometry(
            geometry.layout, geometry.errors * is_kept * (self.posterior.mounting.pose is None)
        )
        return points.misfits(nominal), points.misfits(geometry)


class Calibrator(GeometryCalibrator):
    """Estimates one arm's geometry and dynamics, and diagnoses it."""

    def __init__(self, task: RecoverTask, *, is_zeroed: bool = False) -> None:
        """`is_zeroed` is a person's word that the first joint has no offset."""
        driver = task.arm.driver
        super().__init__(task.links, has_rough_zeros=bool(driver and driver.zeros_set_by_hand))
        self.task, self.size, self._is_zeroed = task, task.scale, is_zeroed
        self.dynamics = DynamicsPosterior(task)
        self.servo_log = ServoLog()
        self.servos: ServoModel | None = None
        self.validation = Validation(task.tolerance)
        self.seized_at = np.full(len(task.home), np.nan)  # rad; also of a joint that is too weak to move
        self.is_one_way = np.zeros(len(task.home), bool)  # it turned away from home, and not back
        self.diagnosis = Diagnosis(problem="it has not practised")
        self._has_changed = False  # in mid-calibration, so that the geometry was learned afresh

    @property
    def is_movable(self) -> Array:
        return np.asarray(self.task.law.is_free & np.isnan(self.seized_at))

    @property
    def knows_first_zero(self) -> bool:
        return self._is_zeroed or self.posterior.prior.sees_base

    @property
    def model(self) -> CalibratedModel:
        """By the last fit. Later measurements do not change it."""
        geometry = self.posterior.geometry
        return CalibratedModel(
            geometry.chain,
            geometry.errors[geometry.layout.offsets],
            replace(self.posterior.uncertainty, first_joint=UNSEEN_OFFSET * (not self.knows_first_zero)),
            self.dynamics.torques,
            self.seized_at,
            self.is_movable,
            self.diagnosis,
            self.posterior.sensor,
            self.servos,
        )

    def add(self, measurement: Measurement) -> None:
        """Before it is fitted, it tests the model."""
        posterior, scatter = self.posterior, self.posterior.scatter()
        if len(posterior.measurements) < MOST_MEASUREMENTS:
            posterior.measurements = MeasurementSet([*posterior.measurements, measurement])
        if posterior.fits and self.has_sensor_pose:
            misfits = np.linalg.norm(measurement.residuals(posterior.geometry), axis=1)
            for misfit, expected in zip(misfits, posterior.expected_misfits(measurement), strict=True):
                self.validation.take(float(misfit), float(expected), scatter)

    def update(self, rng: np.random.Generator) -> Job[None]:
        """A quick fit, in pieces of a few ms."""
        yield from self.posterior.update(rng)
        if self._forget_what_changed():
            yield from self.posterior.update(rng)

    def conclude(self, rng: np.random.Generator, position: Array, signal_problem: str | None) -> None:
        """A thorough fit and the diagnosis, which may be slow. The arm stands at the angles `position`."""
        self.posterior.settle(rng)
        if self._forget_what_changed():
            self.posterior.settle(rng)
        self.diagnosis = self._diagnose(position)
        self.diagnosis.problem = signal_problem or self.diagnosis.problem
        self.validation = Validation(self.task.tolerance)

    def tensors(self) -> dict[str, Array]:
        points = stored_points(self.posterior.measurements, len(self.seized_at))
        geometry, mounting = self.posterior.geometry, self.posterior.mounting
        of_sensor = np.concatenate(
            [geometry[each.name] for each in mounting.unknowns(1.0) if each.name != TOOL]
        )
        return (
            {ERRORS: geometry.errors[: geometry.layout.rigid_size]}
            | ({SENSOR_ERRORS: of_sensor, MOUNTING: mounting.tensor()} if of_sensor.any() else {})
            | self.model.tensors()
            | points
            | stored_touches(self.posterior.measurements, geometry)
            | self.dynamics.tensors()
        )

    def restore(self, tensors: Mapping[str, Array], rng: np.random.Generator) -> None:
        posterior = self.posterior
        posterior.mounting = Mounting.restored(tensors[MOUNTING]) if MOUNTING in tensors else Mounting()
        posterior.measurements = MeasurementSet(
            [*restored_points(tensors, posterior.mounting), *restored_touches(tensors)]
        )
        layout = posterior.geometry.layout
        errors = np.zeros(layout.size)
        errors[: layout.rigid_size] = tensors[ERRORS].reshape(layout.rigid_size)
        errors[layout.deflections], errors[layout.arm_size :] = (
            tensors.get(DEFLECTIONS, 0),
            tensors.get(SENSOR_ERRORS, 0),
        )
        posterior.restore(Geometry(layout, errors).with_values(restored_poses(tensors)), rng)
        self.dynamics.restore(tensors)
        self.seized_at = tensors[SEIZED_AT].reshape(self.seized_at.shape)
        self.diagnosis, self.servos = stored_diagnosis(tensors), stored_servos(tensors)

    def _forget_what_changed(self) -> bool:
        """Drops the measurements from before a change in the geometry. Returns whether there was one.

        Only once: an arm that seems to keep changing has something that the model lacks, such as backlash.
        """
        posterior, least_shift = self.posterior, LEAST_CHANGE * self.task.tolerance
        first = None if self._has_changed else change_point(posterior, least_shift)
        if first is not None:
            posterior.measurements, self._has_changed = posterior.measurements.since(first), True
        return first is not None

    def _diagnose(self, position: Array) -> Diagnosis:
        task, rng = self.task, np.random.default_rng(0)
        survey = np.where(
            self.is_movable, [task.draw_configuration(rng) for _ in range(SURVEY_CONFIGURATIONS)], position
        )
        geometry = diagnose_geometry(self.posterior, task.tolerance, survey)
        dynamics = self._diagnose_servos() if task.arm.is_servoed else self._diagnose_torques()
        touched = diagnose_touches(self.posterior, [*task.arm.profile.touchable], task.tolerance, survey)
        notes = [*geometry.notes, *touched.notes, *dynamics.notes]
        problem = touched.problem or geometry.problem or self.validation.failure
        if not self.knows_first_zero:
            notes.append(UNTIED_TOUCHES if touches_in(self.posterior.measurements) else UNTIED)
        for joint in np.flatnonzero(self.is_one_way & ~self.is_movable) + 1:
            notes.append(
                f"joint {joint} turns only one way, as if too weak for its load, so it is kept still"
            )
        if problem and self._has_changed:
            problem = f"the arm seemed to change in mid-practice, and {problem}"
        seized = seizures(np.where(self.is_one_way, np.nan, self.seized_at), task.home)
        faults = by_joint([*seized, *geometry.faults, *dynamics.faults])
        return Diagnosis(faults=faults, notes=notes, problem=problem)

    def _diagnose_torques(self) -> Diagnosis:
        found = diagnose_practice(self.dynamics)
        if len(unjudged := np.flatnonzero(self.is_movable & (self.dynamics.windows < LEAST_WINDOWS)) + 1):
            joints = ", ".join(map(str, unjudged))
            found.notes.append(f"too little motion to judge the motor and the friction of joint {joints}")
        return found

    def _diagnose_servos(self) -> Diagnosis:
        """It also fits their model. An arm that takes velocities shows no gaps."""
        chain = self.posterior.geometry.chain
        if (fit := self.servo_log.fit(chain)) is None:
            return Diagnosis()
        self.servos = fit.servos
        return diagnose_gaps(fit, chain, self.task.arm.peak_torque)
