"""What the live page says of a graph, from its events."""

import numpy as np
import pytest

from armscout.live.hands import Hand, HandTrack
from armscout.live.menu import breakages
from armscout.live.situation import KEPT_EVENTS, SILENCE, Situation
from armscout_core.robot.joints import ArmState
from armscout_core.ros.events import Event
from guard_node.watchdogs.joint_states import StateWatchdog

OFFSET = {"kind": "encoder_offset", "joint": 2, "size": 0.2}


def guard_event(message, time=1.0, driver=None, enabled=False, starting=False):
    values = {"mode": message.partition(":")[0], "enabled": enabled, "starting": starting}
    return Event(
        "guard", message, values | {"task": {"driver": driver}, "node_started": 7}, "guard_node", time=time
    )


def situation_with(event, *nodes):
    situation = Situation()
    situation.take_event(event)
    for node in ("guard_node", *nodes):
        situation.take_heartbeat(node, 0.0)
    return situation


def with_progress(**values):
    situation, nothing = Situation(), dict.fromkeys(["share_done", "suspects", "diagnosis"])
    situation.take_progress(Event("progress", "practising", nothing | values), 0.0)
    return situation


@pytest.mark.parametrize(
    ("event", "headline"),
    [
        (guard_event("disabled: the reason", starting=True), "Starting"),
        (guard_event("disabled: the reason"), "Disabled"),
        (guard_event("passing: the reason", enabled=True), "Running"),
        (guard_event("holding: the reason", enabled=True), "Holding"),
        (guard_event("holding: the reason"), "Stopped"),
        (guard_event("halted: the reason"), "Halted"),
    ],
)
def test_the_guards_state_comes_with_its_reason_and_goes_with_the_guard(event, headline):
    situation = situation_with(event)
    assert (situation.guard_state(1.0)["headline"], situation.guard_state(1.0)["lines"]) == (
        headline,
        ["The reason"],
    )
    assert situation.guard_state(SILENCE)["headline"] == "No guard"


def test_frozen_joint_states_are_not_live(task):
    watchdog = StateWatchdog(task.arm)
    for stamp in (0, 20_000_000):
        watchdog.take(ArmState(stamp, task.home, np.full(6, 0.3)), 0.0)
    assert "frozen" in situation_with(guard_event(f"halted: {watchdog.staleness(1.0)}")).staleness
    assert not situation_with(guard_event("halted: joint 1 ran away")).staleness


def test_an_older_word_of_the_guard_does_not_replace_a_halt():
    situation = situation_with(guard_event("halted: the guard has died", time=5))
    situation.take_event(guard_event("passing: requests are fresh", time=4, enabled=True))
    assert situation.guard_state(0.0)["headline"] == "Halted"


@pytest.mark.parametrize(
    ("driver", "nodes", "kind"),
    [
        (None, ["sim_node"], "simulation"),
        (None, ["player_node"], "replay"),
        (None, [], ""),
        ("kinova", ["standin_node"], "stand-in"),
        ("kinova", ["sim_node"], "physical arm"),
    ],
)
def test_a_driver_is_a_physical_arm_unless_a_standin_runs(driver, nodes, kind):
    assert situation_with(guard_event("disabled: ", driver=driver), *nodes).kind(0.0) == kind


def test_a_suspect_is_asked_and_a_found_fault_is_stated():
    suspected = with_progress(suspects=[OFFSET]).diagnosis(0.0)
    assert (suspected["headline"], suspected["lines"][0]) == (
        "Suspected so far",
        "Joint 2's encoder reads 11.5° low?",
    )
    situation = with_progress(diagnosis={"faults": [OFFSET | {"interval": [0.19, 0.21]}]})
    assert situation.diagnosis(0.0)["lines"] == ["Joint 2's encoder reads 11.5° ± 0.6° low"]
    assert [each.joint for each in situation.faults(0.0)] == [2]
    assert situation.diagnosis(SILENCE) is None and situation.faults(SILENCE) == []


def test_a_model_that_is_not_trusted_is_never_called_healthy():
    assert (
        with_progress(diagnosis={"problem": "it does not fit"}).diagnosis(0.0)["headline"]
        == "Not to be trusted"
    )


def test_only_the_latest_events_are_kept_whatever_their_order():
    situation = Situation()
    for time in np.random.default_rng(0).permutation(200):
        situation.take_event(Event("goal_reached", "", {}, time=float(time)))
    assert [each["time"] for each in situation.events()] == list(range(199, 199 - KEPT_EVENTS, -1))


def test_the_arms_motion_is_not_taken_for_an_error_of_the_hand():
    estimated, true = HandTrack(), HandTrack()
    states = [ArmState(step * 20_000_000, np.array([0.1 * step, 0, 0]), np.zeros(3)) for step in range(5)]
    for state in states:
        true.take(Hand(state.stamp, state.position, 0.0))
    estimated.take(Hand(states[1].stamp, np.add(states[1].position, [0, 0.01, 0]), 0.0))
    assert estimated.distance_to(true, 0.0) == pytest.approx(0.01)
    assert estimated.carried_to(states, lambda angles: angles, 0.0) == pytest.approx([0.4, 0.01, 0])
    assert estimated.carried_to(states, lambda angles: angles, 10.0) is None


def test_only_a_simulated_arm_has_a_menu_of_faults(task):
    assert (
        breakages(task, "physical arm", {"encoder_offset": [OFFSET]}) == breakages(task, "replay", {}) == {}
    )
    assert list(breakages(task, "simulation", {})) == ["joint 1 seizes", "joint 2 seizes"]
    assert breakages(task, "stand-in", {})["the joint states freeze"][1:] == ("fault", "frozen")
