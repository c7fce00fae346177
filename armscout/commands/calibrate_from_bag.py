"""`armscout train --agent scout --from-bag`: a recording in place of a practice."""

from typing import Any

import numpy as np

from armscout.analysis.calibration import calibrate_recording, signal_warnings
from armscout.analysis.result import Missing
from armscout.recordings.recording import Recording
from armscout.recordings.runs import task_settings
from armscout.training.opening import open_quietly
from armscout_calibration.recorded.calibration import RecordedCalibration
from armscout_core.config.run_config import OWN_RECOVER_TASK
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.learning.run import Run
from armscout_core.learning.run_folder import RunFolder
from armscout_core.tasks.recover import RecoverTask
from emuq_node.scout.agent import Scout

PRACTICE_SECONDS = 5, 3600  # the least and the most that the setting takes
WITHOUT_TORQUES = (
    "without torque_applied, the joints' dynamics stay the model's, "
    "and scout will not notice a change in them"
)


def calibrate_from_bag(given: Settings, recording: Recording, folder: RunFolder) -> Run:
    for key in {"episodes", "practice_seconds"} & given.values.keys():
        raise InputError(f"{given.sources[key]}: scout learns from the whole bag")
    given = _defaults(recording) | given
    run = open_quietly(given)
    if "faults" not in given.values:  # nobody knows them, as after a practice on a physical arm
        run.config = run.config.model_copy(update={"faults": None})
    task, scout = RecoverTask.of(run.arm_task), run.agent
    assert isinstance(scout, Scout)
    if recording.names != task.arm.profile.joint_names:
        raise InputError(f"{recording.source.path} is of another robot than {task.arm.profile.name}")
    calibration = _calibrated(recording, task)
    calibration.keep_dynamics_for_control()
    scout.controller.adopt(calibration.calibrator)

    warnings = recording.warnings + signal_warnings(recording, calibration.motion)
    run.warnings += [f"{recording.source.path}: {text}" for text in warnings]
    run.warnings += [] if calibration.applied else [WITHOUT_TORQUES]
    record = EpisodeRecord(
        phase="training", episode=1, steps=len(calibration.motion.angles), success=True, goal=[]
    )
    run.count_episode(record, [])
    run.keep_in(folder)
    folder.append(record)
    return run


def _calibrated(recording: Recording, task: RecoverTask) -> RecordedCalibration:
    try:
        calibration = calibrate_recording(recording, task)
    except Missing as reason:
        raise InputError(f"cannot learn from {recording.source.path}: {reason}") from reason
    if why := calibration.geometry_question:
        raise InputError(f"cannot learn from {recording.source.path}: {why.text}; {why.settled_by}")
    return calibration


def _defaults(recording: Recording) -> Settings:
    """The recorded task, and for `eval` the recorded simulation's arm: its seed and its true faults."""
    seconds = float(recording.seconds(recording.states.stamps[-1]))
    camera = "tracker" if recording.hand.is_in_base else "marker"
    values: dict[str, Any] = {
        "sensing": camera if recording.hand.series else "touch" if recording.named("touch") else "reward",
        "practice_seconds": float(np.clip(round(seconds), *PRACTICE_SECONDS)),
    }
    if recording.runs:
        values |= task_settings(recording.runs[-1]) | {"seed": recording.runs[-1].config.seed}
        if (true_faults := RunFolder(recording.source.path.resolve().parent).faults).is_file():
            values["faults"] = str(true_faults)
    has_own_task = recording.profile is not None and recording.profile.reach is not None
    values["task"] = OWN_RECOVER_TASK if has_own_task else "jaco-recover"
    return Settings.given(values, str(recording.source.path))
