"""A simulator that matches a recording: fitted to its first part, and tested on the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from armscout.bags.recording import Missing, Recording
from armscout.bags.series import Series
from armscout.replay.drift import drift_of
from armscout.replay.identification import identify, sensor_zeros
from armscout.simulator import sim
from armscout_core.robot.dynamics_file import ArmDynamics
from armscout_core.robot.faults import SIZES, Fault
from armscout_core.robot.joints import NANOSECONDS
from emuq_node.scout.recorded.effort_findings import leaves_rotors_out
from emuq_node.scout.recorded.examination import Examination, pushes

DYNAMICS_FILE, FAULTS_FILE = "fitted_dynamics.yaml", "found_faults.yaml"
IN_THE_DYNAMICS = "gain", "friction"
MOST_WINDOWS = 60  # of drift, for each of the two simulators
MOST_EFFORTS = 100_000


@dataclass(frozen=True)
class Match:
    dynamics: ArmDynamics
    faults: list[Fault]  # that the dynamics do not hold
    figures: dict[str, Any]

    def files(self) -> dict[str, str]:
        faults = [fault.model_dump(mode="json", exclude_defaults=True) for fault in self.faults]
        contents = {DYNAMICS_FILE: self.dynamics.model_dump(mode="json"), FAULTS_FILE: faults}
        return {
            name: yaml.safe_dump(content, default_flow_style=None, sort_keys=False)
            for name, content in contents.items()
        }


def match_simulator(recording: Recording, exam: Examination) -> Match:
    fit, task = exam.torques, exam.body.task
    if fit is None:
        raise Missing("the bag has neither torque_applied nor usable efforts")
    if leaves_rotors_out(fit):
        raise Missing("its efforts show neither the rotors nor the friction; record torque_applied")
    if not exam.is_judged.any():
        raise Missing("no joint moved far enough, both ways and in free space")
    count = fit.windows.fitted_count()
    dynamics, faults = identify(exam, fit, count), _other_faults(exam)
    plain, matched = sim.ReachPlant(task), sim.FaultyPlant(task, 0, faults)
    matched.match(dynamics)
    seized = np.flatnonzero(~np.isnan(exam.body.seized_at))
    plain.seize(seized.tolist())  # so that the fit gets no credit for that
    torques, start = pushes(exam, MOST_EFFORTS), float(fit.windows.starts[count])
    stamps = recording.states.stamps[0] + np.round(torques.seconds * NANOSECONDS).astype(np.int64)
    driving = Series(stamps, stamps, torques.values - sensor_zeros(exam, fit, count))
    is_tested = recording.seconds(recording.states.stamps) >= start
    before, after = (
        drift_of(recording, task, plant, driving, is_tested, MOST_WINDOWS) for plant in (plain, matched)
    )
    figures = {
        "dynamics": dynamics.model_dump(mode="json"),
        "tested_from_s": start,
        "before": before,
        "after": after,
        "drift_before_rad": _overall(before),
        "drift_after_rad": _overall(after),
    }
    return Match(dynamics, faults, figures)


def _other_faults(exam: Examination) -> list[Fault]:
    found = (fault for fault in exam.diagnosis.faults if fault.kind not in IN_THE_DYNAMICS)
    return [
        Fault(
            kind=fault.kind,
            joint=fault.joint,
            size=round(float(np.clip(fault.size, *SIZES[fault.kind][:2])), 4),
            axis=fault.axis,
        )
        for fault in found
    ]


def _overall(drift: dict[str, Any]) -> float:
    """The root mean square over the joints, at the longest horizon."""
    return float(np.sqrt(np.mean([joint["error"][-1] ** 2 for joint in drift["joints"]])))
