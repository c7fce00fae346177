"""A recorded motion in, and out all that it shows of the arm."""

from dataclasses import dataclass, field

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.diagnosis.dynamics.drives import LOGS
from armscout_calibration.diagnosis.dynamics.efforts import about_efforts
from armscout_calibration.diagnosis.dynamics.recorded import diagnose_torques, judged_joints
from armscout_calibration.diagnosis.gaps import diagnose_gaps
from armscout_calibration.diagnosis.joints import by_joint, seizures
from armscout_calibration.diagnosis.questions import OpenQuestion
from armscout_calibration.diagnosis.seizures import find_seized
from armscout_calibration.estimation.gaps import GapFit, fit_gaps
from armscout_calibration.estimation.recorded_torques import fit_applied, fit_efforts
from armscout_calibration.estimation.torque_fit import TorqueFit
from armscout_calibration.estimation.windows import cut, why_no_windows
from armscout_calibration.measurements.motion import RecordedMotion, Signal
from armscout_calibration.recorded.hand import NO_HAND, fit_geometry
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault
from armscout_core.tasks.recover import RecoverTask

MOST_EFFORTS = 20_000  # from which gravity is taken out, to look for seized joints
BATCH = 2000  # efforts whose weight is worked out at once, to bound the memory
NOTHING_JUDGED = "no fault was found, but no joint could be judged; the open questions say why"


@dataclass
class RecordedCalibration:
    """A calibrator that has taken a whole motion, with the fits of its torques and what stays open."""

    motion: RecordedMotion
    calibrator: Calibrator
    is_judged: Array  # (n,) whether each joint's dynamics could be told
    geometry_question: OpenQuestion | None = None  # why the geometry is not known
    applied: TorqueFit | None = None
    efforts: TorqueFit | None = None
    gaps: GapFit | None = None  # between the commanded angles and the measured ones
    questions: list[OpenQuestion] = field(default_factory=list)

    @property
    def task(self) -> RecoverTask:
        return self.calibrator.task

    @property
    def diagnosis(self) -> Diagnosis:
        return self.calibrator.diagnosis

    @property
    def knows_geometry(self) -> bool:
        return self.geometry_question is None

    @property
    def torques(self) -> TorqueFit | None:
        """The fit that the diagnosis is from."""
        return self.applied or self.efforts

    @property
    def gains(self) -> Array:
        """(n,) as diagnosed."""
        named = {fault.joint: fault.size for fault in self.diagnosis.faults if fault.kind == "gain"}
        return np.array([named.get(joint + 1, 1.0) for joint in range(len(self.is_judged))])

    @property
    def payload(self) -> float:
        """kg, as diagnosed."""
        return sum(fault.size for fault in self.diagnosis.faults if fault.kind == "payload")

    def add(self, found: Diagnosis, questions: list[OpenQuestion]) -> None:
        self.questions += questions
        self.diagnosis.faults = by_joint(self.diagnosis.faults + found.faults)
        self.diagnosis.notes += found.notes

    def net_torques(self, most: int, payload: float) -> Signal:
        """Those on top of gravity compensation: the applied ones, or at most `most` of the efforts.

        Of the weight in the efforts, that of `payload` kg at the hand stays in.
        """
        motion, fit = self.motion, self.efforts
        if self.applied and motion.applied:
            is_driven = np.interp(motion.applied.seconds, motion.angles.seconds, motion.is_driven) == 1
            return Signal(motion.applied.seconds, motion.applied.values * is_driven[:, None])
        assert fit and motion.efforts
        efforts = motion.efforts.thinned(most)
        angles, chain = motion.angles.at(efforts.seconds), self.calibrator.model.chain
        weights = [
            fit.weights_at(chain, own, payload) for own in np.array_split(angles, len(angles) // BATCH + 1)
        ]
        return Signal(efforts.seconds, efforts.values / fit.units - np.concatenate(weights))

    def keep_dynamics_for_control(self) -> None:
        """Only applied torques say what to ask of a motor, and only where they fit one model."""
        if fit := self.applied:
            is_sound = self.is_judged | ~fit.has_moved_enough
            self.calibrator.dynamics.adopt(fit, is_sound)


def calibrate(task: RecoverTask, motion: RecordedMotion) -> RecordedCalibration:
    """The geometry comes first, because a payload's torque depends on it."""
    calibrator, questions = fit_geometry(task, motion)
    calibration = RecordedCalibration(motion, calibrator or Calibrator(task), np.zeros(len(task.home), bool))
    calibration.questions = questions
    if calibrator is None:
        calibration.calibrator.diagnosis, calibration.geometry_question = Diagnosis(), questions[0]
    _fit_torques(calibration)
    _diagnose_torques(calibration)
    _diagnose_servos(calibration)
    calibration.add(Diagnosis(faults=_unjudged_reversals(calibration)), _about_missing_torques(calibration))
    is_any_judged = calibration.knows_geometry or calibration.is_judged.any() or calibration.gaps
    if not (is_any_judged or calibration.diagnosis.faults):
        calibration.diagnosis.problem = NOTHING_JUDGED if calibration.torques else _why_unused(calibration)
    return calibration


def _fit_torques(calibration: RecordedCalibration) -> None:
    motion, task, chain = calibration.motion, calibration.task, calibration.calibrator.model.chain
    if motion.applied and (windows := cut(chain, motion, motion.applied)):
        calibration.applied = fit_applied(task, windows, motion.applied)
    if motion.efforts and (windows := cut(chain, motion, motion.efforts)):
        calibration.efforts = efforts = fit_efforts(task, windows, motion.efforts)
        calibration.add(*about_efforts(efforts))
        applied = calibration.applied
        if applied and judged_joints(applied).sum() < judged_joints(efforts).sum() / 2:
            calibration.applied = None
            note = "the applied torques explain little of the motion, so the efforts are used"
            calibration.diagnosis.notes.append(note)


def _diagnose_torques(calibration: RecordedCalibration) -> None:
    calibrator, task, fit = calibration.calibrator, calibration.task, calibration.torques
    torques = calibration.net_torques(MOST_EFFORTS, fit.payload) if fit else None
    calibrator.seized_at, questions = find_seized(task, calibration.motion, torques, fit)
    calibration.add(Diagnosis(faults=seizures(calibrator.seized_at, task.home)), questions)
    if fit is None:
        return
    calibration.is_judged = judged_joints(fit) & calibrator.is_movable
    unsure_chain = None if calibration.knows_geometry else calibrator.model.chain
    calibration.add(*diagnose_torques(fit, calibrator.is_movable, unsure_chain))


def _diagnose_servos(calibration: RecordedCalibration) -> None:
    """Torques tell a weak joint better, where there are any."""
    motion, calibrator = calibration.motion, calibration.calibrator
    chain = calibrator.model.chain
    if motion.commands and (fit := fit_gaps(chain, motion.angles, motion.commands)):
        calibration.gaps, calibrator.servos = fit, fit.servos
        found = diagnose_gaps(fit, chain, calibration.task.arm.peak_torque)
        calibration.add(Diagnosis(notes=found.notes) if calibration.is_judged.any() else found, [])


def _unjudged_reversals(calibration: RecordedCalibration) -> list[FoundFault]:
    """Pulses show a joint's sign, however little it moved later. Its strength stays unknown."""
    return [
        FoundFault(kind="gain", joint=joint, size=-1, interval=(-np.exp(-LOGS[0]), -np.exp(-LOGS[-1])))
        for joint in calibration.motion.pulsed_reversed
        if not (calibration.applied and calibration.is_judged[joint - 1])
    ]


def _about_missing_torques(calibration: RecordedCalibration) -> list[OpenQuestion]:
    motion = calibration.motion
    if calibration.torques:
        return []
    if motion.applied or motion.efforts:
        text = "the torques and the joint states are too sparse or too broken to show the dynamics"
        return [OpenQuestion(text, "record both at 10 Hz or more")]
    unseen = "friction and small loads" if calibration.gaps else "friction, strength and loads"
    return [OpenQuestion(f"{_why_no_torques(motion)}, so {unseen} go unseen", "record either")]


def _why_no_torques(motion: RecordedMotion) -> str:
    if motion.applied or motion.efforts:
        return why_no_windows(motion)
    return f"{motion.efforts_problem or 'there are no efforts'}, and there is no torque_applied"


def _why_unused(calibration: RecordedCalibration) -> str:
    """Why neither the torques nor the hand signal gave anything."""
    motion, question = calibration.motion, calibration.geometry_question
    has_signal = motion.hand or (motion.practice_goals and motion.rewards)
    of_hand = question.text if has_signal and question else motion.hand_problem or NO_HAND
    return f"{_why_no_torques(motion)}; {of_hand}"
