"""A bag's diagnosis as JSON fields: the faults, what stays open, each joint, the changes and the efforts."""

import numpy as np

from armscout.analysis.calibration import examine_bag
from armscout.analysis.result import Figures, Missing
from armscout.recordings.recording import Recording
from armscout_calibration.diagnosis.dynamics import LEAST_FRICTION
from armscout_calibration.estimation.dynamics import BIAS, DRY, INERTIA, VISCOUS
from armscout_calibration.recorded.comparison import compare
from armscout_calibration.recorded.examination import Examination
from armscout_calibration.recorded.torque_fit import TorqueFit, fit_efforts
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis
from armscout_core.tasks.recover import RecoverTask


def diagnosis_fields(exam: Examination | Missing) -> Figures:
    if isinstance(exam, Missing):
        return Diagnosis(problem=str(exam)).as_fields() | {"open_questions": [], "joints": [], "hand": None}
    questions = [each._asdict() | {"joints": list(each.joints)} for each in exam.questions]
    rows = [_joint_row(exam, joint) for joint in range(len(exam.is_judged))]
    return exam.diagnosis.as_fields() | {"open_questions": questions, "joints": rows, "hand": _hand(exam)}


def changes_since(earlier: Recording, exam: Examination) -> Figures:
    """Both bags are judged by this one's model."""
    try:
        comparison = compare(exam, examine_bag(earlier, exam.calibrator.task))
    except Missing as reason:
        raise Missing(f"the baseline cannot be judged: {reason}") from reason
    changes = [each._asdict() for each in comparison.changes]
    return {"bag": str(earlier.source.path), "changes": changes, "not_compared": comparison.left_out}


def _hand(exam: Examination) -> Figures | None:
    """The medians of the hand's distance from the two models."""
    if not exam.knows_geometry:
        return None
    nominal, calibrated = exam.calibrator.hand_misfits()
    return {
        "poses": len(nominal),
        "model_error_m": float(np.median(nominal)),
        "corrected_error_m": float(np.median(calibrated)),
    }


def _joint_row(exam: Examination, joint: int) -> Figures:
    """Its figures are those that the torques show if the motor delivers what it is asked for."""
    task, dynamics, number = exam.calibrator.task, exam.calibrator.dynamics, joint + 1
    faults = [str(fault) for fault in exam.diagnosis.faults if fault.joint == number]
    is_open = any(number in question.joints for question in exam.questions)
    state = "well" if exam.is_judged[joint] and not is_open else "unknown"
    row = {
        "joint": task.arm.joint_names[joint],
        "state": "faulty" if faults else state if task.law.is_free[joint] else "locked",
        "faults": faults,
        "travel_rad": float(np.ptp(exam.evidence.angles.values[:, joint])),
    } | dict.fromkeys(["inertia", "friction", "bias_nm", "scatter_nm"])
    if exam.is_judged[joint] and exam.torques:
        mean, friction = dynamics.mean[joint], dynamics.model_friction[joint]
        row["inertia"] = float(mean[INERTIA])
        row["friction"] = float(mean[DRY] / friction) if friction > LEAST_FRICTION else None
        row["bias_nm"] = float(mean[BIAS] * task.law.envelope.max_torque[joint])
        row["scatter_nm"] = float(exam.torques.scatter[joint])
    return row


def effort_prediction(exam: Examination) -> Figures:
    """Root mean square errors in N·m, on the last part of the bag, of predictions from the first."""
    if not (exam.efforts and exam.evidence.efforts):
        raise Missing("the bag has no usable efforts")
    windows, task = exam.efforts.windows, exam.calibrator.task
    count = windows.fitted_count()
    if count < 10:
        raise Missing("the arm moved too little")
    fit = fit_efforts(task, windows, exam.evidence.efforts, count)
    misfits = fit.seen - by_plain_model(task, fit, count)
    errors = {
        "model": misfits,
        "model_with_offset": misfits - misfits[:count].mean(axis=0),
        "fitted": fit.seen - fit.expected,
    }
    return {
        "gravity_scale": exam.efforts.gravity_scale,
        "tested_from_s": float(windows.starts[count]),
        "errors_nm": {
            name: _root_mean_square(each[count:, fit.is_measured]) for name, each in errors.items()
        },
    }


def by_plain_model(task: RecoverTask, fit: TorqueFit, count: int | None = None) -> Array:
    """(W, n) N·m. Without the rotors and the friction, if that suits the first `count` efforts better."""
    windows = fit.windows
    friction = windows.terms[..., DRY] / task.law.envelope.max_torque * task.arm.kinematics.friction
    of_motion = windows.terms[..., INERTIA] + windows.terms[..., VISCOUS] + friction
    if fit.gravity_scale is None:
        return np.asarray(of_motion)
    choices = windows.gravity, windows.gravity + of_motion
    return min(choices, key=lambda each: float((fit.seen - each)[:count].var(axis=0).sum()))


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
