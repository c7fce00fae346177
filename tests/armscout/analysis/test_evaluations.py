import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from armscout.analysis import off_policy
from armscout.analysis.calibration import calibrate_recording, recover_task
from armscout.analysis.result import Missing
from armscout.analysis.transitions import steps_by_episode
from armscout.recordings.bag.reader import read_bag
from armscout.training import rollouts
from armscout_calibration.diagnosis.seizures import find_seized
from armscout_core.learning.run_folder import RunFolder
from rigs.bags import EPOCH, HOME, MS, NAMES, Event, Joints, lock_step, swinging, write
from tests.helpers import assert_refused, new_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("recorded")]


@pytest.fixture(autouse=True)
def _fewer_targets(monkeypatch):
    monkeypatch.setattr(off_policy, "TARGETS", 30)
    monkeypatch.setattr(off_policy, "RESAMPLES", 10)


@pytest.fixture(scope="module")
def steps(recorded):
    return [steps for _, steps in steps_by_episode(read_bag(recorded.bag), recorded.run.agent.task)]


def margins(result):
    return {(row["limit"], row["joint"][-1:]): row["margin"] for row in result["limits"]["closest"]}


@pytest.mark.usefixtures("without_simulator")
def test_the_policy_that_drove_a_bag_gives_its_actions_and_its_successes(recorded, replay):
    result = replay(recorded.bag, "--policy", recorded.out, "--min-agreement", 1, "--tolerance", 0)
    records = RunFolder(recorded.out).records()
    episodes = result["audit"]["episodes"]
    assert [(e["success"], e["steps"]) for e in episodes] == [(r.success, r.steps) for r in records]
    assert [e["time_to_goal_s"] for e in episodes] == pytest.approx(
        [r.steps / 5 if r.success else None for r in records]
    )
    assert result["regression"]["same"] == sum(r.steps for r in records if r.phase == "evaluation")
    assert result["audit"]["never_moved"] == NAMES[2:] and result["audit"]["stops"] == []
    assert [result["audit"]["delays_ms"][key]["max"] for key in ("state_to_request", "state_to_torque")] == [
        1,
        2,
    ]
    assert max(max(joint["error"]) for joint in result["drift"]["joints"]) < 1e-4
    assert margins(result)["torque", "1"] == 0


def test_no_part_of_a_healthy_arms_training_shows_a_fault(recorded):
    """Full torques to and fro can leave a joint where it is."""
    recording = read_bag(recorded.bag)
    whole = calibrate_recording(recording, recover_task(recording))
    for end in np.arange(5, whole.motion.angles.seconds[-1], 0.2):
        part = whole.motion.until(end)
        assert np.isnan(find_seized(whole.task, part, part.applied)[0]).all(), end
    assert whole.diagnosis.faults == [] and whole.is_judged[:2].all()


@pytest.mark.usefixtures("without_calibration")
def test_another_policy_fails_the_threshold(recorded, armscout):
    status, out, _ = armscout("replay", recorded.bag, "--policy", "jaco-reach", "--min-agreement", 0.95)
    assert status == 1 and "FAILED" in out and "says nothing of success" in out


@pytest.mark.usefixtures("without_calibration")
def test_success_is_judged_from_the_states_and_not_from_the_events(recorded, replay, tmp_path):
    boasting = [
        replace(each, values=each.values | {"success": True}) if each.name == "episode_end" else each
        for each in recorded.messages[:6000]
    ]
    training = replay(write(tmp_path / "bag", boasting))["audit"]["phases"]["training"]
    truth = sum(record.success for record in RunFolder(recorded.out).records()[: training["episodes"]])
    assert training["successes"] == truth < training["reported_successes"] == training["episodes"]


def test_the_audit_finds_gaps_limits_and_stops(replay, tmp_path, task):
    states = list(swinging(400))
    del states[300:320]
    states[100] = replace(states[100], velocity=[0, -0.7283, 0, 0, 0, 0])
    guard = [
        ("passing", True, False),
        ("holding", True, True),
        ("passing", True, False),
        ("halted", False, True),
    ]
    events = [
        Event(
            "/events",
            EPOCH + second * 1000 * MS + 3 * MS,
            "guard",
            f"{mode}!",
            {"mode": mode, "enabled": on},
            bad,
        )
        for second, (mode, on, bad) in zip([0, 1, 2, 3.5], guard, strict=True)
    ]
    result = replay(write(tmp_path / "bag", [*states, *(replace(e, heard=round(e.heard)) for e in events)]))
    rate = result["joint_states"]
    assert (rate["count"], rate["gaps"], rate["longest_gap_ms"]) == (380, 1, 210)
    assert rate["rate_hz"] == pytest.approx(379 / 3.99)
    assert result["audit"]["delays_ms"]["stamp_to_recorder"]["median"] == 3
    assert result["audit"]["stops"] == [
        {"time_s": pytest.approx(3.5), "mode": "halted", "reason": "halted!", "ended_by_itself": False}
    ]
    safe = result["verdict"]["safe"]
    assert safe["answer"] == "no" and f"{NAMES[1]} reached 0.7283 rad/s at 1.0 s" in safe["text"]
    assert result["audit"]["brief_brakings"] == 1
    lowest = min(task.arm.kinematics.watched_points(state.position)[0][:, 2].min() for state in states)
    expected = {
        ("speed", "2"): -0.1,
        ("mechanical range", "2"): HOME[1] - 0.1 - 0.8203,
        ("clearance to the table", ""): lowest - 0.08,
    }
    assert {key: margins(result)[key] for key in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.usefixtures("without_calibration")
def test_a_run_through_a_listed_obstacle_was_not_safe(recorded, replay, tmp_path, task):
    bag = write(tmp_path / "bag", recorded.messages[:3000])
    hands = np.array([task.arm.kinematics.hand(each) for each in read_bag(bag).position])
    far = hands[np.linalg.norm(hands - hands[0], axis=1).argmax()]
    profile = task.arm.profile.model_dump(mode="json")
    profile["obstacles"] = {"cup": {"low": (far - 0.02).tolist(), "high": (far + 0.02).tolist()}}
    (tmp_path / "cell.yaml").write_text(json.dumps(profile))
    assert replay(bag)["verdict"]["safe"]["answer"] == "yes"
    safe = replay(bag, "--robot", "cell.yaml")["verdict"]["safe"]
    assert safe["answer"] == "no" and "into an obstacle" in safe["text"].partition(";")[0]


def test_each_evaluation_says_what_it_lacks(replay, armscout, tmp_path):
    bag = write(tmp_path / "bag", swinging())
    result = replay(bag, "--policy", "jaco-reach")
    assert "torque_applied" in result["drift"]["missing"]
    assert all("torque_request" in result[name]["missing"] for name in ("regression", "estimate"))
    assert_refused(
        armscout("replay", bag, "--policy", "jaco-reach", "--min-agreement", 0.5), "cannot be judged"
    )
    unknown = replay(write(tmp_path / "ur5", [replace(state, name=list("abcdef")) for state in swinging()]))
    assert unknown["audit"]["never_moved"] == list("cdef") and "--robot" in unknown["limits"]["missing"]


def test_a_policy_for_another_robot_or_damage_is_refused(recorded, armscout, tmp_path):
    bare = write(tmp_path / "bag", swinging())
    assert_refused(armscout("replay", bare, "--policy", "fetch-reach"), "another robot than fetch")
    assert_refused(armscout("replay", recorded.bag, "--policy", "fetch-reach"), "robot fetch, not jaco")
    armscout("train", "--agent", "random", "--locked", "4,5,6", "--episodes", 1, "--out", "three")
    assert_refused(armscout("replay", recorded.bag, "--policy", "three"), "locked [4, 5, 6]")


@pytest.mark.usefixtures("without_calibration")
def test_drift_shows_an_arm_that_is_heavier_than_its_model(replay, tmp_path):
    messages, _ = lock_step(mass=2, agent="random", episodes=2)
    for joint in replay(write(tmp_path / "bag", messages))["drift"]["joints"]:
        assert 0.1 * joint["motion"][0] < joint["error"][0] < joint["error"][-1]


@pytest.mark.usefixtures("without_calibration")
def test_drift_takes_torques_at_another_rate(recorded, replay, tmp_path):
    """Each torque becomes two, 2 N·m above and below it."""
    messages = []
    for each in recorded.messages[:2000]:
        is_torque = isinstance(each, Joints) and each.topic.endswith("applied")
        halves = [(0, 2), (10 * MS, -2)]
        messages += (
            [replace(each, stamp=each.stamp + t, effort=each.effort + d) for t, d in halves]
            if is_torque
            else [each]
        )
    assert (
        max(max(joint["error"]) for joint in replay(write(tmp_path / "bag", messages))["drift"]["joints"])
        < 1e-4
    )


@pytest.mark.release
@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({"episodes": 2}, marks=pytest.mark.release),
        {"episodes": 10},
        pytest.param({"agent": "rffq", "episodes": 5}, marks=pytest.mark.release),
    ],
)
def test_the_estimate_is_near_the_true_score(steps, settings):
    run = new_run(seed=101, **settings)
    list(rollouts.train(run))
    truth = np.mean([record.success for record in rollouts.evaluate(run, 30, 101)])
    result = off_policy.estimate_from(steps, run)
    assert result["interval"][0] <= truth <= result["interval"][1]
    assert result["success_rate"] == pytest.approx(truth, abs=0.15)


def test_the_fit_equals_walks_from_neighbour_to_neighbour(steps):
    run, rng = new_run(agent="jacobian", hand_gain=0.6), np.random.default_rng(0)
    table, task = off_policy.RecordedSteps(steps, run.agent.task), run.agent.task
    fit = off_policy.Fit(table, run.agent, 0, 1)
    goal, choices = run.agent.plan.goal, {}

    def walk():
        row = -1
        for _ in range(task.max_steps):
            if row not in choices:
                seen = replace(table.after[row], goal=goal)
                distances, rows = table.nearest([seen.state], [run.agent.act(seen)])
                weights = (distances[0] + off_policy.SAME_PLACE) ** -2
                choices[row] = rows[0], np.cumsum(weights) / weights.sum()
            row = choices[row][0][np.searchsorted(choices[row][1], rng.random())]
            if np.linalg.norm(table.achieved[row] - goal) <= 0.05:
                return True
        return False

    walked = np.mean([walk() for _ in range(1500)])
    assert 0.1 < walked < 0.9 and fit.success(np.ones((1, len(table.episode)))) == pytest.approx(
        walked, abs=0.04
    )


@pytest.mark.release
def test_the_estimate_is_refused_where_the_bag_does_not_cover_the_policy(steps, recorded):
    with pytest.raises(Missing, match="of the task's targets"):
        off_policy.estimate_from(steps[:3], recorded.run)
    with pytest.raises(Missing, match="of the steps that this policy would take"):
        off_policy.estimate_from(steps, new_run(agent="jacobian", hand_gain=0.5))


@pytest.mark.release
def test_replay_needs_neither_ros_nor_torch(recorded, tmp_path):
    script = (
        "from armscout.cli import *\ntry: main()\nfinally: assert not {'rclpy', 'torch'} & set(sys.modules)"
    )
    bag = write(tmp_path / "bag", recorded.messages[:3000])
    arguments = ["replay", bag, "--policy", recorded.out, "--out", tmp_path / "out", "--json"]
    result = json.loads(subprocess.check_output([sys.executable, "-c", script, *arguments]))
    assert result["joint_states"]["rate_hz"] == pytest.approx(50)
