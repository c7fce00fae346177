"""All that a recording shows of an arm."""

from dataclasses import dataclass, field

import numpy as np

from armscout_calibration.calibrator import Calibrator
from armscout_calibration.diagnosis.dynamics import GAINS
from armscout_calibration.diagnosis.joints import by_joint, seizures
from armscout_calibration.recorded import torque_findings
from armscout_calibration.recorded.effort_findings import about_efforts
from armscout_calibration.recorded.evidence import Evidence, OpenQuestion, Signal
from armscout_calibration.recorded.hand_findings import diagnose_hand
from armscout_calibration.recorded.rewarded import learn_from_rewards
from armscout_calibration.recorded.seizures import find_seized
from armscout_calibration.recorded.torque_fit import TorqueFit, fit_applied, fit_efforts
from armscout_calibration.recorded.tracked import learn_from_tracker, seems_computed, shows_orientation
from armscout_calibration.recorded.windows import cut, gravity_torques
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault
from armscout_core.tasks.recover import RecoverTask

MOST_PUSHES = 20_000  # efforts from which gravity is taken out, to look for seized joints
COMPUTED_HAND = OpenQuestion(
    "the hand's topic seems to be computed from the joint angles, so it would hide an offset or a bend",
    "track the hand with a camera or motion capture",
)
NOTHING_TO_GO_BY = "the recording shows neither the joints' dynamics nor the hand"
NOTHING_JUDGED = "no fault was found, but no joint could be judged; the open questions say why"


@dataclass
class Examination:
    evidence: Evidence
    calibrator: Calibrator
    is_judged: Array  # (n,) whether each joint's dynamics could be told
    geometry_question: OpenQuestion | None = None  # why the geometry is not known
    applied: TorqueFit | None = None
    efforts: TorqueFit | None = None
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    questions: list[OpenQuestion] = field(default_factory=list)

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

    def add(self, found: Diagnosis | None, questions: list[OpenQuestion]) -> None:
        self.questions += questions
        if found:
            self.diagnosis.faults = by_joint(self.diagnosis.faults + found.faults)
            self.diagnosis.notes += found.notes


def examine(task: RecoverTask, evidence: Evidence) -> Examination:
    """The geometry comes first, because a payload's torque depends on it."""
    exam = Examination(evidence, Calibrator(task), is_judged=np.zeros(len(task.home), bool))
    _examine_hand(exam)
    _examine_torques(exam)
    exam.add(Diagnosis(faults=_unjudged_reversals(exam)), [])
    if not (exam.knows_geometry or exam.is_judged.any() or exam.diagnosis.faults):
        exam.diagnosis.problem = NOTHING_JUDGED if exam.torques else NOTHING_TO_GO_BY
    return exam


def _examine_hand(exam: Examination) -> None:
    evidence, task, found = exam.evidence, exam.calibrator.task, None
    questions = [_no_hand(evidence.hand_problem)]
    if evidence.hand:
        is_pose = shows_orientation(exam.calibrator, evidence.angles, evidence.hand)
        for with_orientation in (True, False)[not is_pose :]:
            exam.calibrator = Calibrator(task)
            learn_from_tracker(
                exam.calibrator, evidence.angles, evidence.hand, with_orientation=with_orientation
            )
            found, questions = diagnose_hand(exam.calibrator)
            if found:
                break
        if found and seems_computed(exam.calibrator, evidence.angles, evidence.hand):
            questions.append(COMPUTED_HAND)
    elif evidence.practice_goals and evidence.rewards:
        learn_from_rewards(exam.calibrator, evidence.angles, evidence.practice_goals, evidence.rewards)
        found, questions = diagnose_hand(exam.calibrator)
    exam.geometry_question = None if found else questions[0]
    exam.calibrator = exam.calibrator if found else Calibrator(task)
    exam.add(found, questions)


def _no_hand(cause: str | None) -> OpenQuestion:
    cause = cause or "nothing says where the true hand was"
    text = f"{cause}, so an encoder's offset or a bent link goes unseen"
    return OpenQuestion(
        text, "record the hand's pose in the base frame, and name its topic with --hand-topic"
    )


def _examine_torques(exam: Examination) -> None:
    evidence, calibrator, task = exam.evidence, exam.calibrator, exam.calibrator.task
    if evidence.applied and (windows := cut(evidence, calibrator, evidence.applied)):
        exam.applied = fit_applied(task, windows, evidence.applied)
    if evidence.efforts and (windows := cut(evidence, calibrator, evidence.efforts)):
        exam.efforts = fit_efforts(task, windows, evidence.efforts)
        exam.add(*about_efforts(exam.efforts))
        if exam.applied and _judged_count(task, exam.applied) < _judged_count(task, exam.efforts) / 2:
            exam.applied = None
            exam.diagnosis.notes.append(
                "the applied torques explain little of the motion, so the efforts are used"
            )
    if exam.torques is None:
        if evidence.applied or evidence.efforts:
            text = "the torques and the joint states are too sparse or too broken to show the dynamics"
            exam.add(None, [OpenQuestion(text, "record both at 10 Hz or more")])
        return
    calibrator.dynamics.restore(exam.torques.dynamics.tensors())
    calibrator.seized_at, questions = find_seized(task, evidence, pushes(exam, MOST_PUSHES), exam.torques)
    exam.add(Diagnosis(faults=seizures(calibrator.seized_at, task.home)), questions)
    exam.is_judged = torque_findings.judged_joints(task, exam.torques) & calibrator.is_movable
    exam.add(
        *torque_findings.diagnose_torques(
            task, exam.torques, calibrator.is_movable, knows_geometry=exam.knows_geometry
        )
    )


def _unjudged_reversals(exam: Examination) -> list[FoundFault]:
    """Pulses show a joint's sign, however little it moved later. Its strength stays unknown."""
    return [
        FoundFault(kind="gain", joint=joint, size=-1, interval=(-GAINS[-1], -GAINS[0]))
        for joint in exam.evidence.pulsed_reversed
        if not (exam.applied and exam.is_judged[joint - 1])
    ]


def _judged_count(task: RecoverTask, fit: TorqueFit) -> int:
    return int(torque_findings.judged_joints(task, fit).sum())


def pushes(exam: Examination, most: int) -> Signal:
    """The torques on top of gravity compensation: those applied, or at most `most` of the efforts."""
    evidence, fit = exam.evidence, exam.efforts
    if exam.applied and evidence.applied:
        is_driven = np.interp(evidence.applied.seconds, evidence.angles.seconds, evidence.is_driven) == 1
        return Signal(evidence.applied.seconds, evidence.applied.values * is_driven[:, None])
    assert fit and fit.gravity_scale is not None and evidence.efforts
    step = len(evidence.efforts) // most + 1
    seconds, efforts = evidence.efforts.seconds[::step], evidence.efforts.values[::step]
    gravity = gravity_torques(exam.calibrator, evidence.angles.at(seconds))
    # Efforts that show a wrong gain come from the motor's current, which must carry the weight too.
    return Signal(seconds, fit.signs * efforts - fit.gravity_scale * gravity / np.abs(exam.gains))
