"""A recording's diagnosis as JSON fields: faults, open questions, joints, changes and efforts."""

from itertools import compress

import numpy as np

from armscout.analysis.result import Figures, Missing
from armscout_calibration.diagnosis.dynamics.faults import model_ratios
from armscout_calibration.estimation.torque_terms import BIAS
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_calibration.recorded.comparison import compare
from armscout_calibration.recorded.prediction import held_out_errors
from armscout_core.robot.faults import Diagnosis


def diagnosis_fields(calibration: RecordedCalibration | Missing) -> Figures:
    if isinstance(calibration, Missing):
        return Diagnosis(problem=str(calibration)).as_fields() | {
            "open_questions": [],
            "joints": [],
            "hand": None,
        }
    questions = [each._asdict() | {"joints": list(each.joints)} for each in calibration.questions]
    rows = [_joint_row(calibration, joint) for joint in range(len(calibration.is_judged))]
    return calibration.diagnosis.as_fields() | {
        "open_questions": questions,
        "joints": rows,
        "hand": _hand(calibration),
    }


def changes_since(before: RecordedCalibration, now: RecordedCalibration) -> Figures:
    comparison = compare(now, before)
    return {
        "changes": [each._asdict() for each in comparison.changes],
        "notes": comparison.notes,
        "not_compared": comparison.left_out,
        "errors_nm": comparison.errors,
    }


def effort_prediction(calibration: RecordedCalibration) -> Figures:
    """On the last part of the recording, from the first."""
    fit, efforts = calibration.efforts, calibration.motion.efforts
    if not (fit and efforts):
        raise Missing("the bag has no usable efforts")
    count = fit.windows.fitted_count()
    if count < 10:
        raise Missing("the arm moved too little")
    return {
        "gravity_scale": fit.gravity_scale,
        "units": fit.units.tolist(),
        "tested_from_s": float(fit.windows.starts[count]),
        "errors_nm": held_out_errors(calibration.task, fit.windows, efforts, count),
    }


def servo_gaps(calibration: RecordedCalibration) -> Figures:
    """How the joints follow their commanded angles."""
    if not (fit := calibration.gaps):
        has_none = calibration.motion.commands is None
        raise Missing("no commanded angles were recorded" if has_none else "the joints moved too little")
    columns = calibration.task.arm.joint_names, fit.greatest_sags.tolist(), fit.servos.play.tolist()
    rows = [
        dict(zip(("joint", "sag_rad", "play_rad"), row, strict=True)) for row in zip(*columns, strict=True)
    ]
    return {"delay_s": round(fit.delay, 3), "joints": list(compress(rows, fit.is_judged))}


def _hand(calibration: RecordedCalibration) -> Figures | None:
    """The medians of the hand's distance from the two models."""
    if not calibration.knows_geometry:
        return None
    nominal, calibrated = calibration.calibrator.hand_misfits()
    return {
        "poses": len(nominal),
        "model_error_m": float(np.median(nominal)),
        "corrected_error_m": float(np.median(calibrated)),
    }


def _joint_row(calibration: RecordedCalibration, joint: int) -> Figures:
    """Its figures are those that the torques show if the motor delivers what it is asked for."""
    task, fit, number = calibration.task, calibration.torques, joint + 1
    faults = [str(fault) for fault in calibration.diagnosis.faults if fault.joint == number]
    is_open = any(number in question.joints for question in calibration.questions)
    state = "well" if calibration.is_judged[joint] and not is_open else "unknown"
    row = {
        "joint": task.arm.joint_names[joint],
        "state": "faulty" if faults else state if task.law.is_free[joint] else "locked",
        "faults": faults,
        "travel_rad": float(np.ptp(calibration.motion.angles.values[:, joint])),
    } | dict.fromkeys(["inertia", "friction", "friction_nm", "bias_nm", "scatter_nm"])
    if calibration.is_judged[joint] and fit:
        inertia, friction = model_ratios(fit, calibration.is_judged)[joint]
        row["inertia"] = inertia.value
        row["friction"] = friction.value if np.isfinite(friction.deviation) else None
        row["friction_nm"] = float(fit.friction[joint])
        row["bias_nm"] = float(fit.own[joint, BIAS])
        row["scatter_nm"] = float(fit.scatter[joint])
    return row
