"""`scout` in its environment."""

import gymnasium
import numpy as np
import pytest
import yaml

from armscout.drafting.command import draft
from armscout.training import rollouts
from armscout_core.learning.episode import Episode
from armscout_core.tasks.task import as_observation
from benchmarks.arms import MODELS
from rigs.recover import Condition, LimitWatch, prepared, trial
from sim.plants.fault_list import DRAWN
from tests.helpers import first_only, new_run

pytestmark = pytest.mark.slow


class Taped(gymnasium.Wrapper):
    def reset(self, **arguments):
        seen, info = super().reset(**arguments)
        self.observations, self.actions = [seen], []
        return seen, info

    def step(self, action):
        seen, *rest = super().step(action)
        self.observations.append(seen)
        self.actions.append(action)
        return seen, *rest


def test_it_learns_from_its_observations_alone():
    """A second agent has no simulator and no setting `faults`. On the first one's tape it does the same."""
    run, env = prepared(Condition({"faults": "random:3", "practice_seconds": 20}), seed=0)
    tape = Taped(env)
    run.finish(rollouts.play(tape, run, 0, "training", 1))

    blind = new_run(task="jaco-recover", agent="scout", practice_seconds=20)
    episode = Episode(blind.agent, 0, "training", 1, np.zeros(3))
    for seen, action in zip(tape.observations, tape.actions, strict=False):
        assert np.array_equal(episode.act(as_observation(seen)), action)
    blind.finish(episode)
    diagnosis = blind.agent.calibrated_model.diagnosis
    assert diagnosis.faults and diagnosis == run.agent.calibrated_model.diagnosis


@pytest.mark.parametrize("fault", first_only(*DRAWN))
def test_each_fault_is_named_and_overcome_within_the_limits(fault):
    settings = {"practice_seconds": 60 if fault == "friction" else 30}  # a rough arm's own friction varies
    row, _, diagnosis = trial(Condition(settings, one_fault=fault), seed=1000, targets=3)
    assert (row["success"], row["named_or_listed"], row["faults_claimed"]) == (1, 1, 1), diagnosis
    assert row["contacts"] == row["false_alarm"] == 0
    assert row["beyond_range_rad"] < 0 and row["speed_share"] < 1


def test_a_healthy_arm_is_called_healthy():
    assert trial(Condition({"practice_seconds": 30}), seed=1000, targets=1)[2].lines() == ["no fault found"]


@pytest.mark.release
def test_it_says_when_its_model_does_not_explain_what_it_saw():
    condition = Condition({"practice_seconds": 30, "sensing": "tracker"}, backlash=np.radians(5))
    assert "does not explain" in trial(condition, seed=1000, targets=1)[2].problem


@pytest.mark.release
@pytest.mark.parametrize("sensing", ["reward", "tracker"])
@pytest.mark.parametrize("seconds_left", first_only(1, 8))
def test_a_slip_late_in_the_practice_is_learned_or_the_model_is_not_trusted(sensing, seconds_left):
    faults = f"[{{kind: encoder_offset, joint: 2, size: 0.2, at: {40 - seconds_left}}}]"
    condition = Condition({"practice_seconds": 40, "sensing": sensing, "faults": faults})
    row, _, diagnosis = trial(condition, seed=1000, targets=1)
    assert diagnosis.problem or (row["success"], row["named"]) == (1, 1), diagnosis


@pytest.mark.release
def test_a_small_slip_in_mid_practice_is_named_and_not_smeared_over_every_frame():
    faults = "[{kind: encoder_offset, joint: 2, size: 0.05, at: 20}]"
    condition = Condition({"practice_seconds": 40, "sensing": "tracker", "faults": faults})
    row, _, diagnosis = trial(condition, seed=1000, targets=2)
    others = [note for note in diagnosis.notes if not note.startswith(("there is give", "there is backlash"))]
    assert (row["success"], row["named"], others, diagnosis.problem) == (1, 1, [], None)


def test_a_joint_that_only_creeps_is_called_neither_seized_nor_healthy(tmp_path):
    draft(MODELS["desk"], path := tmp_path / "arm.yaml", None, None)
    profile = yaml.safe_load(path.read_text())
    profile["model"]["rotor_inertias"]["elbow"] = 0.0
    path.write_text(yaml.safe_dump(profile))
    settings = {"task": "recover", "robot": str(path), "sensing": "tracker", "practice_seconds": 20}
    condition = Condition(settings | {"faults": "[{kind: friction, joint: 3, size: 3}]"})
    diagnosis = trial(condition, seed=1000, targets=1)[2]
    assert not diagnosis.faults
    assert diagnosis.lines()[-1] == "too little motion to judge the motor and the friction of joint 3"


@pytest.mark.release
def test_a_joint_that_cannot_lift_its_load_is_kept_still_and_not_called_seized():
    faults = (
        "[{kind: torque_bias, joint: 4, size: 0.96}, {kind: payload, size: 0.35}, "
        "{kind: encoder_offset, joint: 3, size: 0.15}]"
    )
    run, env = prepared(Condition({"faults": faults, "practice_seconds": 35}), seed=1000)
    run.finish(rollouts.play(env, run, 1000, "training", 1))
    model = run.agent.calibrated_model
    assert "seized" not in [fault.kind for fault in model.diagnosis.faults]
    assert any(note.startswith("joint 4 turns only one way") for note in model.diagnosis.notes)
    assert abs(model.seized_at[3] - run.arm_task.home[3]) < 0.5  # rad: the tests have not lowered it far
    assert env.plant.state().position[3] == pytest.approx(model.seized_at[3], abs=0.02)


def test_the_plain_controller_copes_with_a_weak_motor_and_not_with_an_offset():
    weak, offset = (
        trial(Condition({"faults": f"[{fault}]"}), 1000, "jacobian-integral", targets=3)[0]["success"]
        for fault in ("{kind: gain, joint: 2, size: 0.6}", "{kind: encoder_offset, joint: 2, size: 0.2}")
    )
    assert (weak, offset) == (1, 0)


def test_it_creeps_to_a_target_within_the_room_that_the_guard_leaves_for_a_wrong_model(monkeypatch, tmp_path):
    draft(MODELS["desk"], tmp_path / "arm.yaml", None, None)  # the Jaco's targets all lie higher
    settings = {"task": "recover", "robot": str(tmp_path / "arm.yaml"), "sensing": "tracker"}
    run, env = prepared(Condition(settings | {"practice_seconds": 15}), seed=1000)
    run.finish(rollouts.play(env, run, 1000, "training", 1))
    task, rng = run.arm_task, np.random.default_rng(0)
    hands = (env.plant.hand_at(task.draw_configuration(rng)) for _ in range(10_000))
    depth = task.law.box.low[2] - 0.02
    target = next(hand for hand in hands if hand[2] < depth and task.is_fair_target(hand, task.start))
    monkeypatch.setattr(env, "draw_target", lambda _: target)
    watch = LimitWatch(env.plant, task.law)
    assert rollouts.play(env, run, 1000, "evaluation", 1, watch).record().success
    assert watch.contacts == 0
