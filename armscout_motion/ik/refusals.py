"""Why no valid configuration puts the hand at a goal."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import Job
from armscout_motion.ik.seeds import IkSeedTable
from armscout_motion.ik.solutions import GoalSampler
from armscout_motion.ik.solver import IkRequest
from armscout_motion.validity.checker import Constraint

SeededSampler = tuple[GoalSampler, IkSeedTable]


def why_not(
    goal: HandPose, tolerance: Tolerance, start: Array, own: SeededSampler, healthy: SeededSampler
) -> Job[str]:
    """It drops the constraints, then the room at the ends of the ranges, and then the damage."""

    def solutions(arm: SeededSampler, *, to_the_stops: bool = False) -> Job[Array]:
        sampler, table = arm
        bounds = sampler.checker.mechanical_bounds(start) if to_the_stops else sampler.checker.bounds(start)
        return sampler.within(IkRequest(goal, *bounds), tolerance, table.near(goal))

    checker = own[0].checker
    names = checker.scene.task.arm.joint_names
    if len(found := (yield from solutions(own))):
        slacks = checker.clearances(found).slacks
        # Where only weakness is in the way, a healthy arm would get there.
        is_only_weak = (np.delete(slacks, Constraint.STRENGTH, axis=1) >= 0).all(axis=1)
        return checker.reason(found[np.lexsort([slacks.min(axis=1), is_only_weak])[-1]])
    if len(found := (yield from solutions(own, to_the_stops=True))):
        excess = np.abs(found - np.clip(found, *checker.bounds(start)))
        joint = names[excess[excess.max(axis=1).argmin()].argmax()]
        is_damage = len((yield from solutions(healthy)))
        verdict = "out of reach through damage" if is_damage else "outside the guard's limits"
        return f"it is {verdict}: {joint} would come too near the end of its range"
    if len((yield from solutions(healthy, to_the_stops=True))):
        still = [names[joint] for joint in np.flatnonzero(~checker.model.is_movable)]
        cause = f"{' and '.join(still)} cannot move" if still else "the arm's shape differs from its model"
        return f"it is out of reach through damage: {cause}"
    turned = "" if goal.orientation is None else " with that orientation"
    return f"it is out of reach{turned}, for a healthy arm too"
