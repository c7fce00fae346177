"""A simulator that matches a recording, with the drift that a fit to its first part has on the rest."""

from dataclasses import dataclass, replace

import numpy as np

from armscout.analysis.drift import drift_of
from armscout.analysis.result import Figures, Missing
from armscout.recordings.recording import Recording
from armscout.recordings.series import Series
from armscout.simulator import sim
from armscout_calibration.diagnosis.dynamics.faults import leaves_rotors_out
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.recorded.calibration import RecordedCalibration, calibrate
from armscout_calibration.recorded.identification import identify, sensor_zeros
from armscout_core.description.dynamics_file import ArmDynamics
from armscout_core.robot.faults import SIZES, Fault
from armscout_core.robot.joints import NANOSECONDS

IN_THE_DYNAMICS = "gain", "friction"
MOST_WINDOWS = 60  # of drift, for each of the two simulators
MOST_EFFORTS = 100_000


@dataclass(frozen=True)
class Match:
    """The settings and faults that make the simulator behave as the recorded arm did."""

    dynamics: ArmDynamics
    faults: list[Fault]  # that the dynamics do not hold
    figures: Figures


def match_simulator(recording: Recording, calibration: RecordedCalibration) -> Match:
    fit = _usable_fit(calibration)
    start = float(fit.windows.starts[fit.windows.fitted_count()])
    first_part = calibrate(calibration.task, calibration.motion.until(start))
    before, after = _drifts(recording, replace(first_part, motion=calibration.motion), start)
    dynamics = identify(calibration, fit)
    figures = {
        "dynamics": dynamics.model_dump(mode="json"),
        "tested_from_s": start,
        "before": before,
        "after": after,
        "drift_before_rad": _overall(before),
        "drift_after_rad": _overall(after),
    }
    return Match(dynamics, _other_faults(calibration), figures)


def _usable_fit(calibration: RecordedCalibration) -> TorqueFit:
    if calibration.torques is None:
        raise Missing("the bag has neither torque_applied nor usable efforts")
    if leaves_rotors_out(calibration.torques):
        raise Missing("its efforts show neither the rotors nor the friction; record torque_applied")
    if not np.all(calibration.torques.is_measured):
        raise Missing("a joint has no efforts")
    if not calibration.is_judged.any():
        raise Missing("no joint moved far enough, both ways and in free space")
    return calibration.torques


def _drifts(recording: Recording, calibration: RecordedCalibration, start: float) -> list[Figures]:
    """Of the plain simulator and of the one that matches `calibration`, from `start` s on."""
    fit, task = _usable_fit(calibration), calibration.task
    plain, matched = sim.Plant(task), sim.make_plant(task, 0, _other_faults(calibration))
    matched.match(identify(calibration, fit))
    plain.seize(
        np.flatnonzero(~np.isnan(calibration.calibrator.seized_at)).tolist()
    )  # so the fit gets no credit for that
    torques = calibration.net_torques(MOST_EFFORTS, calibration.payload)
    stamps = recording.states.stamps[0] + np.round(torques.seconds * NANOSECONDS).astype(np.int64)
    driving = Series(stamps, stamps, torques.values - sensor_zeros(calibration, fit))
    is_tested = recording.seconds(recording.states.stamps) >= start
    return [drift_of(recording, task, plant, driving, is_tested, MOST_WINDOWS) for plant in (plain, matched)]


def _other_faults(calibration: RecordedCalibration) -> list[Fault]:
    found = (fault for fault in calibration.diagnosis.faults if fault.kind not in IN_THE_DYNAMICS)
    return [
        Fault(
            kind=fault.kind,
            joint=fault.joint,
            size=round(float(np.clip(fault.size, *SIZES[fault.kind][:2])), 4),
            axis=fault.axis,
        )
        for fault in found
    ]


def _overall(drift: Figures) -> float:
    """The root mean square over the joints, at the longest horizon."""
    return float(np.sqrt(np.mean([joint["error"][-1] ** 2 for joint in drift["joints"]])))
