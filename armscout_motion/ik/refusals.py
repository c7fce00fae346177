"""Why no allowed pose puts the hand at a goal."""

import numpy as np

from armscout_core.arrays import Array
from armscout_core.kinematics.poses import HandPose, Tolerance
from armscout_core.scheduler import Job
from armscout_motion.ik.solutions import Destinations
from armscout_motion.validity.checker import SIGHT, Rule, StateValidityChecker


def why_not(
    goal: HandPose,
    here: Array,
    tolerance: Tolerance,
    arm: Destinations,
    healthy: Destinations,
    names: list[str],
) -> Job[str]:
    if poses := (yield from arm.regardless(goal, here, tolerance)):
        slacks = arm.freedom.survey(np.array(poses)).slacks
        return broken_rule(poses[int(slacks.min(axis=1).argmax())], arm.freedom, names)
    if poses := (yield from arm.regardless(goal, here, tolerance, to_the_ends=True)):
        joint = names[int(np.abs(poses[0] - np.clip(poses[0], *arm.freedom.bounds(here))).argmax())]
        is_damage = yield from healthy.regardless(goal, here, tolerance)
        verdict = "out of reach through damage" if is_damage else "outside the guard's limits"
        return f"it is {verdict}: {joint} would come too near the end of its range"
    if (yield from healthy.regardless(goal, here, tolerance, to_the_ends=True)):
        still = [name for name, is_usable in zip(names, arm.freedom.is_usable, strict=True) if not is_usable]
        cause = f"{' and '.join(still)} cannot move" if still else "the arm's shape differs from its model"
        return f"it is out of reach through damage: {cause}"
    turned = "" if goal.orientation is None else " with that orientation"
    return f"it is out of reach{turned}, for a healthy arm too"


def broken_rule(
    pose: Array, freedom: StateValidityChecker, names: list[str], rule: Rule | None = None
) -> str:
    """In words: the `rule`, or else one that `pose` breaks."""
    survey = freedom.survey(pose[None])
    if rule is None:  # the guard keeps shapes apart too, but a contact says more
        rule = Rule.CONTACT if survey.slacks[0, Rule.CONTACT] < 0 else Rule(int(survey.slacks[0].argmin()))
    if rule is Rule.CONTACT:
        margin = float(freedom.margins(pose[None])[0])
        thing = freedom.scene.nearest_thing(pose, margin + SIGHT * freedom.size)
        return f"it is in collision: the arm would touch {thing}, or come within {1000 * margin:.0f} mm"
    if rule is Rule.BOX:
        return "it is outside the box: a part of the arm would come nearer to a wall than its clearance"
    if rule is Rule.GUARD:
        return "it is outside the guard's limits, which the guard judges by the uncorrected model"
    weakest = names[int(freedom.spare_strength(survey.loads)[0].argmin())]
    return f"it is out of reach through damage: {weakest} is too weak to lift the arm back from there"
