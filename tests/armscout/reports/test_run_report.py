"""What a run's report says, and what it must not claim."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from armscout import load
from armscout.commands.report_run import _deviations, _stages
from armscout.reports.pages.opening import CHECKS, fault_rows, repairs
from armscout.reports.runs.outcome import Outcome
from armscout.training.rollouts import Scores, train
from armscout_core.learning.episode import EpisodeRecord
from armscout_core.robot.faults import SIZES
from tests.helpers import ROOT, new_run

OFFSET = {"kind": "encoder_offset", "joint": 3, "size": 0.1, "interval": [0.09, 0.11]}
BEND = {"kind": "bent_link", "joint": 3, "size": 0.1}


def episodes(reached, missed, phase="evaluation"):
    outcomes = [True] * reached + [False] * missed
    return [EpisodeRecord(phase=phase, episode=1, steps=1, success=each, goal=[]) for each in outcomes]


def grades(task, records=(), scores=None):
    return [each["answer"] for each in Outcome(None, task, records, scores).verdict().values()]


@pytest.mark.parametrize(
    ("own", "chance", "expected"),
    [
        ((20, 0), (5, 15), ["yes", "yes"]),
        ((2, 0), (0, 2), ["yes", "unknown"]),
        ((9, 11), (7, 13), ["partly", "unknown"]),
        ((0, 50), (20, 30), ["no", "no"]),
    ],
)
def test_it_beats_chance_only_beyond_doubt(task, own, chance, expected):
    assert grades(task, scores=Scores(episodes(*own), episodes(*chance))) == expected


def test_only_episodes_after_the_last_training_are_a_score(task):
    trained = [*episodes(5, 0), *episodes(5, 0, "training")]
    assert grades(task, trained) == ["unknown"]
    assert grades(task, [*trained, *episodes(0, 2, "goal")]) == ["no"]


def test_each_named_fault_stands_beside_the_true_one_and_a_missed_one_is_shown():
    found = [OFFSET | {"look_alikes": [BEND]}, OFFSET | {"joint": 2}]
    truth = [{"kind": "payload", "size": 0.5}, BEND]
    rows = fault_rows({"diagnosis": found, "diagnosis_problem": None, "true_faults": truth})
    assert [row["true"] for row in rows] == [
        "the link after joint 3 is bent by 5.7°",
        "no such fault",
        "the hand carries 0.50 kg",
    ]
    assert "nearly as well" in rows[0]["sure"] and rows[2]["fault"] == "not found"


def test_only_a_trusted_model_asks_for_repairs():
    trusted = {"diagnosis": [OFFSET], "diagnosis_problem": None}
    assert ["joint 3" in step.action for step in repairs(trusted)] == [True] and CHECKS.keys() == SIZES.keys()
    doubted = trusted | {"diagnosis_problem": "it failed its last test"}
    assert not list(repairs(doubted)) and fault_rows(doubted)[0]["sure"].startswith("unsure")


@pytest.mark.release
def test_an_arm_that_was_not_simulated_is_not_scored_on_a_simulated_one(armscout):
    shutil.copytree(ROOT / "tests/formats/v1/scout", "run", ignore=shutil.ignore_patterns("faults.yaml"))
    _, out, error = armscout("report", "run", "--targets", 1, "--json")
    result = json.loads(out)
    assert result["targets"] == 0 and "--targets is ignored" in error
    assert "in simulation" not in Path(result["report"]).read_text()


@pytest.mark.slow
def test_an_earlier_stage_is_the_agent_of_a_shorter_run(trained):
    stages = _stages(load(trained)._run)
    shorter = new_run(steps=min(stages))
    list(train(shorter))
    assert _deviations(stages[min(stages)]) == pytest.approx(_deviations(shorter), rel=1e-3)
    means = [_deviations(stage).mean() for stage in stages.values()]
    assert means == sorted(means, reverse=True)


@pytest.mark.parametrize(
    ("flags", "targets", "pictures"),
    [
        pytest.param("--episodes 2", ["--targets", 1], 9, marks=pytest.mark.release),
        ("--episodes 2", [], 5),
        ("--agent rffq --task chain", [], 1),
    ],
)
@pytest.mark.slow
def test_a_run_has_a_report(armscout, flags, targets, pictures):
    armscout("train", *flags.split(), "--out", "run")
    _, out, progress = armscout("report", "run", *targets, "--json")
    assert "drawing" in progress and ("curve: 7/7 episodes" in progress) == bool(targets)
    result = json.loads(out)
    page = Path(result["report"]).read_text()
    assert page.count("<img") == pictures and "What is wrong" not in page and "<script" not in page
    assert ("On unseen targets" in page) == ("learned" in result["verdict"]) == bool(targets)
    with Image.open(result["plot"]) as sheet:
        assert sheet.width == 600 * min(pictures, 3)
