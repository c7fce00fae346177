"""An arm with untold faults behind a stand-in, with the hardware launch's nodes in real time."""

import time

import numpy as np
from std_srvs.srv import Trigger

from armscout_core.learning.episode import target_seed
from rigs.recover import Condition, prepared
from rigs.ros.probe import goal_message
from sim.plants.referee import REST_SECONDS

GOAL_ENDS = "goal_reached", "goal_missed", "goal_refused"


def practise(rig, seconds=120):
    """As a person would: check the arm, confirm any reversed joint, and enable the guard."""
    rig.probe.wait(lambda: rig.guard["mode"])
    assert rig.check(), rig.report()
    rig.probe.call(Trigger, "guard/confirm_reversed")
    assert rig.drive(), rig.guard
    rig.probe.wait(lambda: rig.probe.events("ready") or not rig.guard["enabled"], seconds)


def goal_errors(rig, faults, seed, targets):
    """m from the true hand to each of the task's targets, which are sent as goals one after another.

    An error is infinite if the goal took longer than the task allows, or the guard has stopped the arm.
    So is each of a model that is not trusted.
    """
    if rig.probe.events("ready", "refusing every goal"):
        return np.full(targets, np.inf)
    _, twin = prepared(Condition({"faults": faults}), seed)  # which knows this arm's true geometry
    errors = []
    for number in range(1, targets + 1):
        target = twin.draw_target(np.random.default_rng(target_seed(seed, "evaluation", number)).spawn(1)[0])
        seconds = _seconds_to_serve(rig, target) if rig.guard["enabled"] else np.inf
        angles = np.array(rig.truth.position)  # the motors', and `hand_at` takes the encoders'
        error = np.linalg.norm(twin.plant.hand_at(angles + twin.plant.discs.error(angles)) - target)
        errors.append(error if seconds <= twin.task.definition.episode_seconds else np.inf)
    return np.array(errors)


def _seconds_to_serve(rig, target):
    sent = time.time()
    rig.goals.publish(goal_message(target))
    rig.probe.wait(lambda: any(rig.events_since(end, sent) for end in GOAL_ENDS) or not rig.guard["enabled"])
    rig.probe.spin(REST_SECONDS)
    return time.time() - sent
