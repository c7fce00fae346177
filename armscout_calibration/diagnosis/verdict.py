"""All that `scout` says of its arm after a practice."""

import numpy as np

from armscout_calibration.diagnosis.dynamics import LEAST_WINDOWS, diagnose_dynamics
from armscout_calibration.diagnosis.geometry import diagnose_geometry
from armscout_calibration.practice.body import Body
from armscout_core.arrays import Array
from armscout_core.robot.faults import Diagnosis, FoundFault
from armscout_core.tasks.recover import RecoverTask

SURVEY_POSES = 40
SEIZED_DOUBT = 0.00033  # rad: the encoders' noise, at 90%


def diagnose(body: Body, signal_problem: str | None) -> Diagnosis:
    """`signal_problem` is what the practice ended with, if anything."""
    task, poses = body.task, survey_poses(body, body.senses.position)
    geometry = diagnose_geometry(body.posterior, task.definition.tolerance, poses)
    limits = task.law.envelope.max_torque
    dynamics = diagnose_dynamics(body.dynamics, limits, resistances(task))
    unjudged = np.flatnonzero(body.mover.is_usable & (body.dynamics.windows < LEAST_WINDOWS)) + 1
    unknown = (
        f"too little motion to judge the motor and the friction of joint {', '.join(map(str, unjudged))}"
    )
    return Diagnosis(
        faults=by_joint([*seizures(body), *geometry.faults, *dynamics.faults]),
        notes=[*geometry.notes, *dynamics.notes, *[unknown] * bool(len(unjudged))],
        problem=signal_problem or _geometry_problem(body, geometry.problem),
    )


def _geometry_problem(body: Body, of_the_fit: str | None) -> str | None:
    """A fault that strikes late in a practice leaves too few sightings to spoil the fit, but fails a test."""
    worst = max(filter(None, body.misses), default=None)
    miss = f"the hand is {1000 * worst:.0f} mm from where the model has it" if worst else body.slip
    problem = of_the_fit or (miss and f"it failed its last test, on fresh poses: {miss}")
    return (
        f"the arm seemed to change in mid-practice, and {problem}"
        if problem and body.has_changed
        else problem
    )


def survey_poses(body: Body, position: Array) -> Array:
    """Joint angles (N, n) that stand for the workspace. Joints that cannot move stay at `position`."""
    rng = np.random.default_rng(0)
    return np.where(body.mover.is_usable, [body.task.draw_pose(rng) for _ in range(SURVEY_POSES)], position)


def resistances(task: RecoverTask) -> Array:
    """The model's damping torques (n,) at a usual speed, as shares of the torque limits."""
    usual_damping = task.arm.kinematics.damping * task.law.speed.most / 2
    return np.asarray(usual_damping / task.law.envelope.max_torque)


def by_joint(faults: list[FoundFault]) -> list[FoundFault]:
    return sorted(faults, key=lambda fault: fault.joint or np.inf)


def seizures(body: Body) -> list[FoundFault]:
    sizes = body.seized_at - body.task.home
    return [
        FoundFault(kind="seized", joint=joint, size=size, interval=(size - SEIZED_DOUBT, size + SEIZED_DOUBT))
        for joint, size in enumerate(sizes.tolist(), 1)
        if not np.isnan(size)
    ]
