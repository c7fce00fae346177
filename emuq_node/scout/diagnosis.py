"""All that `scout` says of its arm after a practice."""

import numpy as np

from armscout_core.robot.faults import Diagnosis, FoundFault
from emuq_node.scout.body import Body
from emuq_node.scout.dynamics_diagnosis import diagnose_dynamics
from emuq_node.scout.geometry_diagnosis import diagnose_geometry

SURVEY_POSES = 40
SEIZED_DOUBT = 0.00033  # rad: the encoders' noise, at 90%


def diagnose(body: Body, signal_problem: str | None) -> Diagnosis:
    """`signal_problem` is what the practice ended with, if anything."""
    task, rng = body.task, np.random.default_rng(0)
    drawn = [task.draw_pose(rng) for _ in range(SURVEY_POSES)]
    poses = np.where(body.mover.is_usable, drawn, body.senses.position)
    geometry = diagnose_geometry(body.posterior, task.definition.tolerance, poses)
    limits = task.law.envelope.max_torque
    usual_damping = task.arm.kinematics.damping * task.law.speed.most / 2
    dynamics = diagnose_dynamics(body.dynamics, limits, usual_damping / limits)
    faults = [*_seizures(body), *geometry.faults, *dynamics.faults]
    return Diagnosis(
        faults=sorted(faults, key=lambda fault: fault.joint or len(limits) + 1),
        notes=[*geometry.notes, *dynamics.notes],
        problem=signal_problem or geometry.problem,
    )


def _seizures(body: Body) -> list[FoundFault]:
    sizes = body.seized_at - body.task.home
    return [
        FoundFault(kind="seized", joint=joint, size=size, interval=(size - SEIZED_DOUBT, size + SEIZED_DOUBT))
        for joint, size in enumerate(sizes.tolist(), 1)
        if not np.isnan(size)
    ]
